"""Walks FHIR JSON that may have any shape, and resolves its references."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from snolink.notes.events import Identifier
from snolink.notes.identity import Kind, SourceId, choose_patient
from snolink.notes.refusal import Refusal
from snolink.notes.words import unless_null
from snolink.settings.reading import ReadingSettings

Json = Mapping[str, Any]

_LITERAL = re.compile(r"(?:(https?://\S+)/)?(([A-Z][A-Za-z]+)/[^/\s?]+)(?:/_history/[^/\s]+)?")
_DATA_URL = re.compile(r"data:([^,]*);base64,")
_CONDITIONAL = re.compile(r"[A-Za-z]+\?identifier=(?:([^|&]*)\|)?([^|&]+)")


def _at(node: Json, path: str) -> list[Any]:
    """A list and a single value are alike, since STU3 and R4 disagree on which an element is."""
    found: list[Any] = [node]
    for key in path.split("."):
        values = (each.get(key) for each in found if isinstance(each, dict))
        found = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return found


def objects(node: Json, path: str) -> list[Json]:
    return [each for each in _at(node, path) if isinstance(each, dict)]


def strings(node: Json, *paths: str) -> list[str]:
    return [str(each) for path in paths for each in _at(node, path) if type(each) in (str, int) and each != ""]


def string(node: Json, *paths: str) -> str:
    return next(iter(strings(node, *paths)), "")


def literal(url: str) -> str | None:
    """`Type/id`, without a server or a version."""
    match = _LITERAL.fullmatch(url)
    return match[2] if match else None


def server_of(url: str) -> str | None:
    match = _LITERAL.fullmatch(url)
    return match[1].partition("://")[2].lower() if match and match[1] else None


def _contained(owner: Json) -> dict[str, Json]:
    return {f"#{string(each, 'id')}": each for each in objects(owner, "contained")}


def _source_ids(node: Json, path: str) -> list[SourceId]:
    return [
        SourceId(value, string(each, "system"), type=string(each, "type.coding.code"))
        for each in objects(node, path)
        if (value := unless_null(string(each, "value").strip()))
    ]


@dataclass(frozen=True, slots=True)
class References:
    settings: ReadingSettings
    bundled: Mapping[str, Json] = field(default_factory=dict)
    """The resources of the surrounding Bundle, by `fullUrl`."""

    def own_id(self, resource: Json, full_url: str) -> Identifier | None:
        """The server is no part of it: a resource sent bare must be the one that was sent in a Bundle."""
        if name := string(resource, "id"):
            relative = f"{string(resource, 'resourceType')}/{name}"
            return Identifier(relative, reference=relative)
        if addressed := literal(full_url):
            return Identifier(addressed, reference=addressed)
        if ids := _source_ids(resource, "masterIdentifier") or _source_ids(resource, "identifier"):
            return ids[0].resolve("document", self.settings)  # a fullUrl may be made afresh for each Bundle
        return Identifier(full_url, system="urn:ietf:rfc:3986") if full_url else None

    def document(self, reference: Json) -> Identifier | None:
        url = string(reference, "reference")
        if url in self.bundled:
            return self.own_id(self.bundled[url], url)
        return self.named_document(url) or self._target(reference, {}, "document") or (Identifier(url) if url else None)

    def named_document(self, url: str) -> Identifier | None:
        """By its address, or by a search for its identifier."""
        if relative := literal(url):
            return Identifier(relative, reference=relative)
        return self._target({"reference": url}, {}, "document")

    def with_data(self, attachment: Json, owner: Json) -> Json:
        """A URL is never followed out of the record, but it may name a Binary that came along, as in IHE MHD."""
        url = string(attachment, "url")
        if not url or attachment.get("data"):
            return attachment
        if inline := _DATA_URL.match(url):
            return {"contentType": inline[1], **attachment, "data": url[inline.end() :]}
        binary = _contained(owner).get(url) or self.bundled.get(url.partition("/_history/")[0]) or {}
        if string(binary, "resourceType") != "Binary":
            return attachment
        return {
            "contentType": binary.get("contentType"),
            **attachment,
            "data": binary.get("data", binary.get("content")),
        }

    def observation(self, reference: Json, owner: Json) -> Json:
        """Empty unless it came along, in its report or in their Bundle."""
        url = string(reference, "reference")
        return _contained(owner).get(url) or self.bundled.get(url.partition("/_history/")[0]) or {}

    def patient(self, resource: Json) -> Identifier:
        subject = next(iter(objects(resource, "subject")), {})
        if patient := self._target(subject, resource, "patient"):
            return patient
        if resource.get("subject"):  # it names somebody, who may not be the default patient
            raise Refusal("no-patient", "the subject is not a Patient that has an id or an identifier")
        return choose_patient((), self.settings, "subject")

    def encounter(self, resource: Json) -> Identifier | None:
        paths = ("encounter", "context.encounter", "context")
        found = (self._target(each, resource, "encounter") for path in paths for each in objects(resource, path))
        return next(filter(None, found), None)

    def _target(self, reference: Json, owner: Json, kind: Kind) -> Identifier | None:
        url, wanted = string(reference, "reference").strip(), kind.title()
        contained = _contained(owner)
        target = contained.get(url) or self.bundled.get(url) or {}
        if match := _LITERAL.fullmatch(url):
            server, relative, named = match.groups()
            address = f"{server}/{relative}" if server else relative
            return Identifier(relative, server or "", reference=address) if named == wanted else None
        if kind != "document" and (string(target, "resourceType") or string(reference, "type") or wanted) != wanted:
            return None
        if url not in contained and string(target, "id"):
            return self.own_id(target, url)
        ids = _source_ids(target, "identifier") or _source_ids(reference, "identifier")
        if not ids and (match := _CONDITIONAL.fullmatch(unquote(url))):
            ids = [SourceId(match[2], match[1] or "")]
        if not ids and url.startswith("urn:") and kind != "document":
            ids = [SourceId(url, "urn:ietf:rfc:3986")]
        if not ids:
            return None
        return (
            choose_patient(ids, self.settings, "subject") if kind == "patient" else ids[0].resolve(kind, self.settings)
        )
