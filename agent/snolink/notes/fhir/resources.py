"""FHIR DocumentReference, DiagnosticReport and Bundle, in JSON."""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product

from snolink.notes.events import BY_URL, Identifier, Note, Reading, Rejected, Skipped, Withdrawal
from snolink.notes.fhir.body import body_of, conclusion_start
from snolink.notes.fhir.references import Json, References, literal, objects, server_of, string, strings
from snolink.notes.identity import unnamed_document
from snolink.notes.labels import strictest
from snolink.notes.refusal import Refusal
from snolink.notes.statuses import NoteStatus, known_status, unknown_status
from snolink.notes.times import Moment, written_time
from snolink.notes.versions import FINAL, UNKNOWN, Version, report_stage, stamped_withdrawal, version_at
from snolink.settings.reading import ReadingSettings

REFERRED = "snolinkReferredEntry"
"""In a Bundle that was cut from a larger one, the other entries that its own refers to."""
_MAX_BUNDLE_DEPTH = 8
_REPORT = "DiagnosticReport"
_NOTE_TYPES = ("DocumentReference", _REPORT)
_NOTE_ADDRESS = re.compile(r"(?:^|/)((?:DocumentReference|DiagnosticReport)[/?].*)")
_DATES = (
    *("date", "created", "effectiveDateTime", "effectivePeriod.start", "issued", "indexed"),
    *("content.attachment.creation", "presentedForm.creation", "context.period.start"),
)
_NOT_A_NOTE = Skipped("not-a-note")


def read_fhir(resource: Json, settings: ReadingSettings) -> list[Reading]:
    return _read(resource, "", References(settings), depth=0)


def _read(resource: Json, full_url: str, references: References, depth: int) -> list[Reading]:
    kind = string(resource, "resourceType")
    try:
        if kind == "Bundle":
            return read_bundle([resource], references.settings, depth)
        if kind in _NOTE_TYPES:
            return _read_document(resource, full_url, references)
        if kind == "Composition":
            raise Refusal("unsupported", "a Composition is not read; send the note as a DocumentReference")
    except Refusal as refusal:
        return [refusal.rejected]
    return [_NOT_A_NOTE]


def read_bundle(pieces: Iterable[Json], settings: ReadingSettings, depth: int = 0) -> list[Reading]:
    """`pieces` is the Bundle, or the small ones that it was cut into."""
    if depth >= _MAX_BUNDLE_DEPTH:
        raise Refusal("too-deep", f"Bundles nest more than {_MAX_BUNDLE_DEPTH} levels deep")
    readings: list[Reading] = []
    scans = []
    for entry, references in _entries(pieces, settings):
        if request := _read_request(entry, references):
            readings.append(request)
        for resource in objects(entry, "resource"):
            found = _read(resource, _address(entry), references, depth + 1)
            if string(resource, "resourceType") in _NOTE_TYPES and _is_unsupported(found[0]):
                scans.append(len(readings))
            readings += found
    if any(isinstance(reading, Note) for reading in readings):  # as a scan beside a note's text does not reject it
        for place in scans:
            readings[place] = Skipped("unsupported-attachment")
    # A whole-patient Bundle holds hundreds of other resources, and they are not inputs of their own.
    return _without_twins([reading for reading in readings if reading != _NOT_A_NOTE]) or [_NOT_A_NOTE]


def _entries(pieces: Iterable[Json], settings: ReadingSettings) -> Iterator[tuple[Json, References]]:
    for bundle in pieces:
        entries = objects(bundle, "entry")
        references = References(settings, _by_address(entries + objects(bundle, REFERRED)))
        yield from ((entry, references) for entry in entries)


def _address(entry: Json) -> str:
    """The request names the resource for certain, but only `fullUrl` names its server."""
    full_url, requested = string(entry, "fullUrl"), literal(string(entry, "request.url"))
    return requested if requested and requested != literal(full_url) else full_url


def _by_address(entries: list[Json]) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for entry in entries:
        for resource, address in product(objects(entry, "resource"), addresses_of(entry)):
            is_patient = address.startswith("urn:") and string(resource, "resourceType") == "Patient"
            if is_patient and found.get(address, resource) != resource:
                raise Refusal("malformed", "two patients in the Bundle have the same fullUrl")
            found[address] = resource
    return found


def addresses_of(entry: Json) -> list[str]:
    """Those by which another entry of its Bundle may refer to it."""
    kind, name = string(entry, "resource.resourceType"), string(entry, "resource.id")
    relative = f"{kind}/{name}" if name and kind in ("Binary", "Observation") else ""
    return [address for address in (string(entry, "fullUrl"), relative) if address]


def may_concern_a_note(entry: Json) -> bool:
    is_read = string(entry, "resource.resourceType") in (*_NOTE_TYPES, "Bundle", "Composition")
    return is_read or _NOTE_ADDRESS.search(string(entry, "request.url")) is not None


def _read_request(entry: Json, references: References) -> Withdrawal | Rejected | None:
    """A change to a note that is not followed must be refused, or its Conditions would stand unnoticed."""
    method, url = string(entry, "request.method").upper(), string(entry, "request.url")
    if method not in ("DELETE", "PATCH") or not (target := _NOTE_ADDRESS.search(url)):
        return None
    if method == "PATCH":
        return Rejected("unsupported", "a PATCH of a note is not read; send the whole resource")
    if (document := references.named_document(target[1])) is None:
        return Rejected("no-document-id", "a DELETE must name its note by id or by identifier")
    deleted = _moment(entry, references.settings, "response.lastModified")
    version = stamped_withdrawal(deleted.seconds if deleted else None)
    return Withdrawal(source="fhir", document=document, version=version, reason="cancelled")


def _is_unsupported(reading: Reading) -> bool:
    return isinstance(reading, Rejected) and reading.reason == "unsupported"


def _without_twins(readings: list[Reading]) -> list[Reading]:
    """US Core has a server offer one note both as a report and as a DocumentReference. The report stands for both."""

    def content(note: Note) -> tuple[object, ...]:
        return (note.patient, note.encounter or (note.date or "")[:10], note.attached_text)

    notes = [(place, reading) for place, reading in enumerate(readings) if isinstance(reading, Note)]
    reports = {content(note): (place, note) for place, note in notes if _REPORT in note.types}
    for place, note in notes:
        if _REPORT not in note.types and content(note) in reports:
            report_place, report = reports[content(note)]
            parents = tuple(each for each in note.replaces if each != report.document)
            readings[place] = dataclasses.replace(note, is_twin=True, replaces=parents, unread_attachments=0)
            readings[report_place] = dataclasses.replace(
                report,
                types=tuple(dict.fromkeys(report.types + note.types)),
                confidentiality=tuple(dict.fromkeys(report.confidentiality + note.confidentiality)),
            )
    return readings


def _read_document(resource: Json, full_url: str, references: References) -> list[Reading]:
    settings = references.settings
    document = references.own_id(resource, full_url)
    status = _status(resource, settings)
    if status.withdraws:
        if document is None:
            raise Refusal("no-document-id", "the withdrawn resource has neither an id nor an identifier")
        return [_withdrawal(resource, document, status.value, references)]
    replaces = tuple(parent for parent in _related(resource, "replaces", references) if parent != document)
    obsolete: list[Reading] = [
        Withdrawal(source="fhir", document=parent, version=FINAL, reason="replaced") for parent in replaces
    ]
    try:
        body = body_of(resource, references)
        if not body.text:
            return obsolete or [Skipped(BY_URL if body.unread_attachments else "no-text")]
        patient = references.patient(resource)
    except Refusal as refusal:
        return [refusal.rejected, *obsolete]
    moment = _moment(resource, settings, *_DATES)
    date = moment.fhir if moment else None
    concepts = [each for path in ("type", "code", "category") for each in objects(resource, path)]
    types = [name for each in concepts for name in strings(each, "coding.code", "coding.display", "text")]
    note = Note(
        source="fhir",
        document=document or unnamed_document(patient, body.text, date),
        version=_version(resource, status, settings),
        patient=patient,
        text=body.text,
        encounter=references.encounter(resource),
        date=date,
        types=tuple(dict.fromkeys([*types, string(resource, "resourceType")])),
        draft=status is NoteStatus.DRAFT,
        confidentiality=_labels(resource),
        replaces=replaces,
        adds_to=next(iter(_related(resource, "appends", references)), None),
        is_edit=status is NoteStatus.CORRECTED,
        server=server_of(full_url),
        unread_attachments=body.unread_attachments,
        conclusion_start=conclusion_start(body.text, resource, settings),
    )
    return [note]


def _related(resource: Json, code: str, references: References) -> list[Identifier]:
    relations = (each for each in objects(resource, "relatesTo") if code in strings(each, "code", "code.coding.code"))
    targets = (references.document(target) for relation in relations for target in objects(relation, "target"))
    return list(filter(None, targets))


def _withdrawal(resource: Json, document: Identifier, reason: str, references: References) -> Withdrawal:
    """It holds without a patient or a text. With them, it can be told from another server's of the same id."""
    patient = text = None
    with suppress(Refusal):
        patient = references.patient(resource) if resource.get("subject") else None
        text = body_of(resource, references).text or None
    version = stamped_withdrawal(*_stamps(resource, references.settings))
    return Withdrawal(source="fhir", document=document, version=version, reason=reason, patient=patient, text=text)


def _labels(resource: Json) -> tuple[tuple[str, str], ...]:
    codings = [coding for label in objects(resource, "securityLabel") for coding in objects(label, "coding") or [label]]
    labels = [
        (string(each, "system"), string(each, "code", "display", "text"))
        for each in codings + objects(resource, "meta.security")
    ]
    loose = strictest(code for system, code in labels if not system)
    return tuple(dict.fromkeys((*filter(all, labels), *loose)))


def _moment(resource: Json, settings: ReadingSettings, *paths: str) -> Moment | None:
    text = string(resource, *paths)
    return written_time(text, settings) if text else None


def _stamps(resource: Json, settings: ReadingSettings) -> tuple[float | None, float | None]:
    """When the server stored it, and as which version."""
    updated, number = _moment(resource, settings, "meta.lastUpdated"), string(resource, "meta.versionId")
    return (updated.seconds if updated else None, float(number[:15]) if number.isdecimal() else None)


def _status(resource: Json, settings: ReadingSettings) -> NoteStatus:
    """Of `status` and `docStatus`, the one that allows less. Servers call a note superseded once there is a later."""
    words = [word for word in strings(resource, "status", "docStatus") if word.lower() != "superseded"]
    statuses = [known_status(word, settings) for word in words]
    if withdrawn := next((status for status in statuses if status and status.withdraws), None):
        return withdrawn
    if None in statuses:
        raise unknown_status("the resource's status")
    return next((status for status in (NoteStatus.DRAFT, NoteStatus.CORRECTED) if status in statuses), NoteStatus.FINAL)


def _version(resource: Json, status: NoteStatus, settings: ReadingSettings) -> Version:
    """The server's own stamps, then the date of issue. One version may have stamps that another lacks."""
    updated, number = _stamps(resource, settings)
    issued = version_at(_moment(resource, settings, "issued", "date", "indexed"))
    if not (issued or updated or number):
        return UNKNOWN
    stage = report_stage(is_draft=status is NoteStatus.DRAFT, is_corrected=status is NoteStatus.CORRECTED)
    return dataclasses.replace(issued, updated=updated, number=number, stage=int(stage))
