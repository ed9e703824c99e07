"""MDM: one document, and one thing that has happened to it."""

from collections.abc import Sequence

from snolink.notes.events import Extent, Identifier, Note, Part, Reading, Signature, Skipped, Withdrawal
from snolink.notes.hl7 import observations, tables
from snolink.notes.hl7.header import MessageHeader, confidentiality
from snolink.notes.hl7.narrative import ADDENDUM, Narrative, comment_text, read_narrative
from snolink.notes.hl7.syntax import Segment
from snolink.notes.identity import unnamed_document
from snolink.notes.refusal import Refusal
from snolink.notes.statuses import NoteStatus, known_status, site_status, unknown_status
from snolink.notes.times import Moment, latest_of
from snolink.notes.versions import VersionStage, hl7_version, hl7_withdrawal_version, version_at
from snolink.settings.reading import ReadingSettings

_EVENTS = {f"T{number:02}" for number in range(1, 12)}
_ORIGINALS = {"T01", "T02"}
_STATUS_CHANGES = {"T03", "T04"}
_ADDENDA = {"T05", "T06"}
_EDITS = {"T07", "T08"}
_REPLACEMENTS = {"T09", "T10"}
_WITH_CONTENT = {"T02", "T06", "T08", "T10"}
"""Without a text in OBX, their NTE segments hold it. On a change of status, an NTE is a remark."""


def read_mdm(segments: Sequence[Segment], header: MessageHeader) -> list[Reading]:
    evn, pid, pv1, txa = (_only(segments, name) for name in ("EVN", "PID", "PV1", "TXA"))
    event = segments[0].value(9, 2).upper() or (evn.code(1) if evn else "")
    if event not in _EVENTS:
        raise Refusal("unsupported", "MSH-9 names no MDM event from T01 to T11")
    if txa is None:
        raise Refusal("malformed", "the MDM message has no TXA segment")
    document = header.document(txa, 12)
    parent = header.document(txa, 13, beside=12)
    has_parent = parent not in (None, document)
    # Some senders replace or add to a document under its own id.
    is_original = event in _ORIGINALS or (event in _ADDENDA | _REPLACEMENTS and has_parent)
    changed = _changed(is_original, txa, evn, header)

    def withdrawal(target: Identifier | None, reason: str, parts: tuple[Part, ...] = ()) -> Withdrawal:
        if target is None:
            raise Refusal("no-document-id", "TXA-12 does not say which document is withdrawn")
        version, patient = hl7_withdrawal_version(changed, header.sent_at), header.named_patient(pid)
        return Withdrawal(source="hl7v2", document=target, version=version, reason=reason, patient=patient, parts=parts)

    replaces = (parent,) if parent and has_parent and event in _REPLACEMENTS else ()
    # The parent is obsolete even where its replacement brings no text, or none that can be used.
    obsolete: list[Reading] = [withdrawal(target, "replaced") for target in replaces]
    status = NoteStatus.CANCELLED if event == "T11" else _status(txa, header.settings)
    if status.withdraws:
        return [withdrawal(document, status.value), *obsolete]

    signed = bool(txa.code(17)) and status is not NoteStatus.DRAFT
    version = hl7_version(changed, header.sent_at, VersionStage.FIRST if is_original else VersionStage.SECOND, signed)
    texts, has_gaps = observations.text_observations(segments, header.settings), observations.has_gaps(segments)
    try:
        narrative = read_narrative(texts, has_gaps, header.settings)
        if not narrative.text.strip():
            if void := observations.void_parts(texts, has_gaps):
                return [withdrawal(document, "cancelled", void), *obsolete]
            if event in _WITH_CONTENT and (comments := observations.report_in_comments(segments)):
                narrative = Narrative(comment_text(comments, header.settings), 0, ())
        if not narrative.text.strip():
            if event in _STATUS_CHANGES and signed and document:
                return [
                    Signature(source="hl7v2", document=document, version=version, patient=header.named_patient(pid))
                ]
            if event in _REPLACEMENTS and parent is None:
                raise Refusal("no-document-id", "TXA-13 does not say which document is replaced")
            return obsolete or [Skipped("no-text")]
        if document is None and event in _EDITS:
            raise Refusal("no-document-id", "TXA-12 does not say which document is edited")
        patient = header.patient(pid)
    except Refusal as refusal:
        return [refusal.rejected, *obsolete]

    extent: Extent = "whole"
    if event in _ADDENDA and not has_parent:
        extent = "addendum"
    elif not is_original and narrative.parts and observations.may_be_partial(texts, has_gaps):
        extent = "correction"
    is_unverified = not txa.code(17) and any(obx.raw(11) in tables.UNVERIFIED_VALUES for obx in texts)
    moment = header.time(txa, 4, 6, 7, 8) or header.sent_at
    date = moment.fhir if moment else None
    types = tuple(filter(None, txa.components(2)[:2] + txa.components(2)[3:5]))
    is_addendum = event in _ADDENDA or any(map(ADDENDUM.match, (narrative.text, *types)))
    note = Note(
        source="hl7v2",
        document=document or unnamed_document(patient, narrative.text, date),
        version=version,
        patient=patient,
        text=narrative.text,
        encounter=header.encounter(pv1),
        date=date,
        types=types,
        draft=status is NoteStatus.DRAFT or is_unverified,
        confidentiality=confidentiality(segments),
        replaces=replaces,
        adds_to=parent if has_parent and is_addendum and not replaces else None,
        replaces_unnamed=event in _REPLACEMENTS and parent is None,
        unread_attachments=narrative.unread_attachments,
        sent=header.sent,
        written=version.time if event in _ADDENDA else version_at(moment).time,
        is_edit=not is_original and extent != "addendum",
        extent=extent,
        parts=() if extent == "addendum" else narrative.parts,
    )
    return [note]


def _status(txa: Segment, settings: ReadingSettings) -> NoteStatus:
    """Of TXA-17 (how complete it is) and TXA-19 (whether it may be used), the one that allows less."""
    statuses = {
        field: site_status(code, settings) or tables.DOCUMENT_STATUSES.get(code) or known_status(code, settings)
        for field, code in ((19, txa.code(19)), (17, txa.code(17)))
    }
    if withdrawn := next((status for status in statuses.values() if status and status.withdraws), None):
        return withdrawn
    if unknown := next((field for field, status in statuses.items() if status is None), None):
        raise unknown_status(f"TXA-{unknown}")
    return NoteStatus.DRAFT if NoteStatus.DRAFT in statuses.values() else NoteStatus.FINAL


def _only(segments: Sequence[Segment], name: str) -> Segment | None:
    found = [segment for segment in segments if segment.name == name]
    if len(found) > 1 and name in ("PID", "TXA"):
        raise Refusal("malformed", f"the MDM message has several {name} segments; send one document a message")
    return found[0] if found else None


def _changed(is_original: bool, txa: Segment, evn: Segment | None, header: MessageHeader) -> Moment | None:
    """When the document took this form. An original is as old as its own dates, however late it is sent."""
    written = latest_of(header.latest(txa, 4, 6, 7), header.latest(txa, 22, component=15))
    changed = header.latest(txa, 8)
    if changed is None and (not is_original or written is None):
        changed = (header.latest(evn, 2) if evn else None) or header.sent_at
    # A change that gives only its day came after what was written on that day.
    return written if changed is None or version_at(changed).is_older_than(version_at(written)) else changed
