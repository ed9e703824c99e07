"""From a reading to the ledger's events. They hold digests and findings, but no text."""

import re
import zlib
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from snolink.fhir.findings import Finding
from snolink.fhir.header import Header
from snolink.fhir.identity import document_key, join, reference, scope
from snolink.fhir.subjects import Subject
from snolink.ledger.records import (
    DISCHARGE,
    MERGE,
    Content,
    Discharged,
    Event,
    GroupedDocument,
    LinkedPart,
    Merged,
    digest,
)
from snolink.notes.events import Discharge, Identifier, Merge, Note, Part, Signature, Withdrawal
from snolink.settings.output import OutputSettings

NewEvent = Callable[..., Event]
"""Makes an event that already names its input and model."""
_SENTENCE = re.compile(r"\b\w++ ++\w[^.:\r\n]*+")
_SENTENCES_KEPT = 24


def content_of(note: Note, header: Header, findings: list[Finding], skipped: str | None) -> Content:
    encounter = note.encounter and note.encounter.value
    return Content(
        digest=digest(header.scope, note.text, encounter, note.date, note.types, note.draft, note.confidentiality),
        draft=note.draft,
        skipped=skipped,
        header=header,
        findings=findings,
        sent=note.sent,
        version=note.version,
        text_digest=_text_digest(note.text),
        is_edit=note.is_edit,
        extent=note.extent,
        parts=_linked_parts(note.parts, findings),
        server=note.server,
        written=note.written,
        types=[digest(name.casefold()) for name in note.types] if note.source == "plain" else [],
        sentences=_first_sentences(note.text) if note.source == "plain" else [],
        row_number=note.row_number and digest(note.row_number),
        row_count=note.row_count,
        may_lack_rows=note.may_lack_rows,
        parent=document_key(note.source, note.adds_to) if note.adds_to and note.adds_to != note.document else None,
    )


def of_note(note: Note, content: Content, new_event: NewEvent) -> list[Event]:
    """The note's own event comes last, so that what makes way for it, or stands in its place, is known by then."""
    key = document_key(note.source, note.document)
    events = [
        new_event(
            kind="parent",
            document=document_key(note.source, parent),
            version=note.version,
            scope=scope(note.source, parent, note.patient),
            names_any_patient=True,
        )
        for parent in dict.fromkeys(note.replaces)
        if parent != note.document
    ]
    if note.version_set and note.version.number is not None:
        group = scope(f"{note.source}-set", note.version_set, note.patient)
        member = GroupedDocument(key, content.header.scope, note.version.number)
        events.append(new_event(kind="set", document=f"set|{digest(group)}", member=member))
    if note.source == "fhir" and note.text:
        occasion = note.encounter.value if note.encounter else (note.date or "")[:10]
        group = join(note.patient.authority, note.patient.value, occasion, _text_digest(note.attached_text))
        member = GroupedDocument(key, content.header.scope, _twin_rank(note, content), content.text_digest)
        events.append(
            new_event(kind="twins", document=f"twins|{digest(group)}", member=member, labels=_twin_labels(note))
        )
    own = new_event(kind="note", document=key, version=note.version, content=content)
    return [*events, replace(own, unread_attachments=note.unread_attachments, needs_earlier_note=note.replaces_unnamed)]


def without_text(reading: Withdrawal | Signature, new_event: NewEvent) -> Event:
    event = new_event(
        kind="signature",
        document=document_key(reading.source, reading.document),
        version=reading.version,
        scope=reading.patient and scope(reading.source, reading.document, reading.patient),
        server=reading.server,
        # An HL7 document id belongs to its sender, so it is no other patient's, though the patient's id may be new.
        names_any_patient=reading.source == "hl7v2",
    )
    if isinstance(reading, Signature):
        return event
    parts = _linked_parts(reading.parts, [])
    text_digest = _text_digest(reading.text) if reading.text else None
    row_number = reading.row_number and digest(reading.row_number)
    return replace(
        event, kind="withdrawal", reason=reading.reason, text_digest=text_digest, parts=parts, row_number=row_number
    )


def of_patient(reading: Merge | Discharge, settings: OutputSettings, new_event: NewEvent) -> Event:
    """Its key is a digest, since the audit shows keys and must name no patient."""

    def subject(patient: Identifier) -> Subject:
        return Subject(join(patient.authority, patient.value), reference("Patient", patient, settings.references))

    if isinstance(reading, Merge):
        merge = Merged(subject(reading.retired), subject(reading.survivor), reading.recorded or 0)
        return new_event(kind="merge", document=MERGE + digest(merge), merge=merge)
    encounter = reading.encounter.value if reading.encounter else None
    discharge = Discharged(subject(reading.patient), encounter, reading.time, reading.recorded or 0, reading.cancelled)
    return new_event(kind="discharge", document=DISCHARGE + digest(discharge), discharge=discharge)


def _text_digest(text: str) -> str:
    return digest("".join(text.split()))


def _first_sentences(text: str) -> list[int]:
    """A rough cut will do, since all that is asked is whether two texts have any in common."""
    sentences = (" ".join(found[0].lower().split()) for found in _SENTENCE.finditer(text))
    return [zlib.crc32(each.encode(errors="replace")) for each in islice(sentences, _SENTENCES_KEPT)]


def _twin_rank(note: Note, content: Content) -> int:
    """A report stands for the DocumentReference with its text, unless only that one is excluded."""
    is_excluded = not note.is_twin and content.skipped is not None
    return 2 * is_excluded + ("DiagnosticReport" in note.types)


def _twin_labels(note: Note) -> list[tuple[str, str]]:
    """Those of a confidential DocumentReference, for a report in another record. One in its own has them already."""
    is_secret = any(code not in ("U", "L", "M", "N") for _, code in note.confidentiality)
    return list(note.confidentiality) if is_secret and not (note.is_twin or "DiagnosticReport" in note.types) else []


def _linked_parts(parts: tuple[Part, ...], findings: list[Finding]) -> list[LinkedPart]:
    starts = [part.start for part in parts]
    codes: list[set[str]] = [set() for _ in parts]
    for finding in findings if parts else ():
        for offset, _ in finding.spans:
            codes[max(bisect_right(starts, offset) - 1, 0)].add(finding.code)
    # A part's name is the sender's own text.
    return [
        LinkedPart(digest(part.name), part.lines, part.may_be_excerpt, sorted(own), part.message_has_gaps)
        for part, own in zip(parts, codes, strict=True)
        if part.name is not None
    ]
