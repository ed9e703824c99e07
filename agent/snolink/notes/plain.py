"""The plain note: a JSON object, a table's row, or a file that holds nothing but a note's body."""

from contextlib import suppress
from dataclasses import replace

from snolink.notes.events import Note, Reading, Signature, Skipped, Withdrawal
from snolink.notes.fields import BEFORE_IMAGE, Fields
from snolink.notes.identity import choose_patient, plain_id, unnamed_document
from snolink.notes.labels import strictest
from snolink.notes.refusal import Refusal
from snolink.notes.statuses import NoteStatus, status_of
from snolink.notes.times import written_time
from snolink.notes.versions import FINAL, UNKNOWN, Version, stamped_withdrawal, version_at
from snolink.settings.reading import ReadingSettings

# Debezium sends this, or its base64, in place of a long value that an update has left as it was.
_TEXT_NOT_SENT = ("__debezium_unavailable_value", "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")


def read_plain(fields: Fields, text: str | None, settings: ReadingSettings) -> Reading:
    """`text` is that of the fields, made readable."""
    if fields.operation == BEFORE_IMAGE:
        return Skipped(BEFORE_IMAGE)
    status = plain_status(fields, settings)
    if status.withdraws:
        return _withdrawal(fields, text, status, settings)
    if text is None:
        raise Refusal("malformed", 'the JSON is neither a FHIR resource nor a note whose "text" is a string, not null')
    name, named_patient, encounter, date = map(fields.word, ("id", "patient", "encounter", "date"))
    moment = written_time(date, settings) if date else None
    version = replace(_stamps(fields, settings), **version_at(moment).as_dict())
    if named_patient:
        patient = plain_id(named_patient, "patient", settings)
    else:
        patient = choose_patient((), settings, 'the "patient" of a JSON note or CSV row')
    if text in _TEXT_NOT_SENT:
        if not name or status is NoteStatus.DRAFT:
            return Skipped("no-text")
        return Signature(
            source="plain",
            document=plain_id(name, "document", settings),
            version=version,
            patient=patient,
            server=fields.word("table") or None,
        )
    day = moment.fhir if moment else None
    return Note(
        source="plain",
        document=plain_id(name or unnamed_document(patient, fields.text or "", day).value, "document", settings),
        version=version,
        patient=patient,
        text=text,
        encounter=plain_id(encounter, "encounter", settings) if encounter else None,
        date=day,
        written=moment.seconds if moment else None,
        types=fields.types,
        draft=status is NoteStatus.DRAFT,
        is_edit=status is NoteStatus.CORRECTED or fields.operation == "u",
        confidentiality=strictest([fields.confidentiality]),
        row_number=fields.row_number,
        row_count=fields.row_count,
        may_lack_rows=fields.may_lack_rows,
        server=fields.word("table") or None,
    )


def plain_status(fields: Fields, settings: ReadingSettings) -> NoteStatus:
    if fields.is_flagged or fields.deletion:
        return NoteStatus.IN_ERROR
    status = status_of(fields.word("status"), "the note's status", settings)
    if fields.is_inactive and not fields.word("status"):
        raise Refusal("unknown-status", "the row is not active, so either deleted or an old version; give its status")
    return NoteStatus.DRAFT if fields.is_draft and not status.withdraws else status


def _withdrawal(fields: Fields, text: str | None, status: NoteStatus, settings: ReadingSettings) -> Withdrawal:
    # Of a deleted row a database may give only the key, with nothing or 0 in the other columns.
    name, patient, date = (fields.word(field) for field in ("id", "patient", "date"))
    if not name:
        raise Refusal("no-document-id", 'a withdrawal needs the "id" of the note that it withdraws')
    stamps = _stamps(fields, settings)
    if stamps.updated or stamps.number:
        version = replace(stamped_withdrawal(stamps.updated, stamps.number), position=stamps.position)
    elif fields.deletion:
        version = UNKNOWN
    else:
        version = version_at(written_time(date, settings)) if date not in ("", "0") else FINAL
    version = replace(version, log_place=stamps.log_place)
    return Withdrawal(
        source="plain",
        document=plain_id(name, "document", settings),
        version=version,
        reason=fields.deletion or status.value,
        patient=plain_id(patient, "patient", settings) if patient not in ("", "0") else None,
        text=None if text in _TEXT_NOT_SENT else text,
        row_number=fields.row_number if fields.deletion else None,
        server=fields.word("table") or None,
    )


def _stamps(fields: Fields, settings: ReadingSettings) -> Version:
    """When a database stored the row, and as which version. A column of such a name may hold something else."""
    updated = None
    with suppress(Refusal):
        updated = version_at(written_time(stamp, settings)).time if (stamp := fields.word("updated")) else None
    position, number = _count(fields, "position"), _count(fields, "version")
    return Version(log_place=fields.log_place, updated=updated, position=position, number=number)


def _count(fields: Fields, field: str) -> int | None:
    with suppress(Refusal):
        if (word := fields.word(field)).isdecimal():
            return int(word[:18]) or None
    return None
