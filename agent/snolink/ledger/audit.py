"""The audit record. It holds no note text, no patient id and no time of day."""

from collections.abc import Sequence

import orjson

from snolink.fhir.identity import Json
from snolink.notes.versions import UNKNOWN, Version
from snolink.program import program_version

FORMAT_VERSION = 1


def audit_record(
    *,
    origin: str,
    input_sha256: str,
    model: str,
    aliases: str | None = None,
    outcome: str,
    reason: str | None,
    event: str | None = None,
    document: str | None = None,
    document_version: Version = UNKNOWN,
    unread_attachments: int = 0,
    published: Sequence[str] = (),
    withdrawn: Sequence[str] = (),
) -> bytes:
    record: Json = {
        "format_version": FORMAT_VERSION,
        "origin": origin,
        "sha256": input_sha256,
        "event": event,
        "document": document,
        "outcome": outcome,
        "reason": reason,
        "versions": {
            "snolink": program_version(),
            "model": model,
            "aliases": aliases,
            "document": document_version.as_dict(),
        },
        "unread_attachments": unread_attachments,
        "published": published,
        "withdrawn": withdrawn,
    }
    return orjson.dumps(record)
