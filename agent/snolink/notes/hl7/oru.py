"""ORU: one report for each filler order number."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile

from snolink.notes.events import Extent, Identifier, Note, Part, Reading, Signature, Skipped, Withdrawal
from snolink.notes.hl7 import observations, tables
from snolink.notes.hl7.header import MessageHeader, confidentiality
from snolink.notes.hl7.narrative import ADDENDUM, Narrative, comment_text, read_narrative
from snolink.notes.hl7.syntax import Segment
from snolink.notes.identity import unnamed_document
from snolink.notes.refusal import Refusal
from snolink.notes.statuses import unknown_status
from snolink.notes.times import Moment, latest_of
from snolink.notes.versions import hl7_version, hl7_withdrawal_version, report_stage

_REPORT_HEADING = re.compile(r"\W*(?:impression|findings?|conclusion|assessment|final diagnosis|signed)\b", re.I)


@dataclass(slots=True)
class _Order:
    """An OBR with the segments that belong to it."""

    pid: Segment | None
    pv1: Segment | None
    orc: Segment | None
    obr: Segment
    status: str
    restrictions: list[Segment]
    """The ARV segments of its patient, and of the whole message."""
    segments: list[Segment] = field(default_factory=list)
    texts: list[Segment] = field(default_factory=list)
    """Those of its OBX that may hold text."""

    @property
    def cancelled(self) -> bool:
        if self.orc and not self.status:
            return not tables.CANCELLED_ORDERS.isdisjoint((self.orc.code(1), self.orc.code(5)))
        return self.status in tables.VOID_VALUES

    @property
    def unverified(self) -> bool:
        if self.status:
            return self.status in tables.UNVERIFIED_RESULTS
        return any(obx.raw(11) in tables.UNVERIFIED_VALUES for obx in self.texts)

    @property
    def corrected(self) -> bool:
        return self.status in ("B", "C", "M") or any(obx.raw(11) in tables.CORRECTED_VALUES for obx in self.texts)

    @property
    def results(self) -> list[Segment]:
        """Before there are any, text is about the order, unless its own status says that it is a result."""
        if self.status in tables.NO_RESULTS:
            return [obx for obx in self.texts if obx.raw(11) not in ("", self.status)]
        return self.texts

    @property
    def report_in_comments(self) -> list[Segment]:
        return [] if self.status in tables.NO_RESULTS else observations.report_in_comments(self.segments)

    @property
    def may_be_signed(self) -> bool:
        """To HL7, `S` is a procedure that is scheduled. Some senders mean a report that is signed."""
        lines = (line for obx in self.texts for line in obx.text(5).splitlines())
        return self.status == "S" and not self.results and any(map(_REPORT_HEADING.match, lines))


def read_oru(segments: Sequence[Segment], header: MessageHeader) -> list[Reading]:
    readings: list[Reading] = []
    has_gaps = observations.has_gaps(segments)
    for document, orders in _reports(segments, header):
        try:
            readings.append(_read_report(document, orders, has_gaps, header))
        except Refusal as refusal:
            readings.append(refusal.rejected)
    return [reading for reading in readings if not isinstance(reading, Skipped)] or [Skipped("no-text")]


def _reports(segments: Sequence[Segment], header: MessageHeader) -> list[tuple[Identifier | None, list[_Order]]]:
    """Orders that share a number are parts of one report: as separate notes, each would supersede the last."""
    reports: dict[Identifier | int, list[_Order]] = {}
    pid = pv1 = orc = order = None
    of_message: list[Segment] = []
    restrictions = of_message
    for place, segment in enumerate(segments):
        if segment.name == "PID":
            pid, pv1, orc, order = segment, None, None, None
            restrictions = list(of_message)
        elif segment.name == "ARV":
            restrictions.append(segment)
        elif segment.name == "PV1":
            pv1 = segment
        elif segment.name == "ORC":
            orc = segment
        elif segment.name == "OBR":
            status = observations.result_status(segment, 25, header.settings)
            order = _Order(pid, pv1, orc, segment, status, restrictions)
            reports.setdefault(_order_number([segment, orc] if orc else [segment], header) or place, []).append(order)
            orc = None
        elif order:
            order.segments.append(segment)
            order.texts += observations.text_observations([segment], header.settings)
    if not reports:
        raise Refusal("malformed", "the ORU message has no OBR segment")
    return [(key if isinstance(key, Identifier) else None, orders) for key, orders in reports.items()]


def _order_number(segments: list[Segment], header: MessageHeader) -> Identifier | None:
    """The filler's, else the placer's. The two count separately, so the same digits are not the same report."""
    filler, placer = (next(filter(None, (header.document(each, n) for each in segments)), None) for n in (3, 2))
    return filler or (placer and replace(placer, authority=f"{placer.authority} (placer)"))


def _read_report(document: Identifier | None, orders: list[_Order], has_gaps: bool, header: MessageHeader) -> Reading:
    changed = latest_of(*(_changed(order, header) for order in orders))
    live = [order for order in orders if not order.cancelled]
    texts = [obx for order in live for obx in order.results]
    is_deleted = len(live) < len(orders) or bool(observations.void_text(texts))
    not_resent = any(obx.raw(11) == "U" and not obx.raw(5) for obx in texts)
    comments = [] if is_deleted or not_resent else [nte for order in live for nte in order.report_in_comments]
    narrative = read_narrative(texts, has_gaps, header.settings)
    has_text = not observations.POINTER.fullmatch(narrative.text) if comments else bool(narrative.text.strip())
    has_values = any(each.name == "OBX" for order in live for each in order.segments)
    has_only_values = has_values and not (has_text or comments)
    if not has_only_values and any(order.status == observations.UNKNOWN_STATUS for order in live):
        raise unknown_status("OBR-25")
    if any(order.may_be_signed for order in live):
        raise Refusal(
            "unknown-status", "OBR-25 S means scheduled, but a report came; if signed, set --statuses S=final"
        )
    if is_deleted and not has_text:
        if document is None:
            raise Refusal("no-document-id", "OBR-3 does not say which report is cancelled")
        return Withdrawal(
            source="hl7v2",
            document=document,
            version=hl7_withdrawal_version(changed, header.sent_at),
            reason="cancelled",
            patient=header.named_patient(orders[0].pid),
            parts=observations.void_parts(texts, has_gaps) if len(live) == len(orders) else (),
        )

    is_corrected = is_deleted or any(order.corrected for order in live)
    unverified = any(order.unverified for order in live)
    version = hl7_version(changed, header.sent_at, report_stage(is_draft=unverified, is_corrected=is_corrected))
    if has_text:
        is_partial = is_corrected and len(live) == len(orders) and observations.may_be_partial(texts, has_gaps)
        narrative, extent = _with_extent(_with_added_comments(narrative, live, header), texts, is_partial, unverified)
    elif comments and (text := comment_text(comments, header.settings)).strip():
        # Each replaces the last. But a mere remark, sent after a report in OBX, must not take that report's place.
        narrative, extent = Narrative(text, 0, (Part("NTE", 0, 1),)), "addendum"
    elif document and not_resent:
        return Signature(source="hl7v2", document=document, version=version, patient=header.named_patient(live[0].pid))
    else:
        return Skipped("no-text")
    if document is None and any(order.status in ("C", "M") for order in live):
        raise Refusal("no-document-id", "OBR-3 does not say which report is corrected")
    note = _note(document, live, narrative, header)
    return replace(note, version=version, is_edit=is_corrected, extent=extent)


def _with_added_comments(narrative: Narrative, orders: list[_Order], header: MessageHeader) -> Narrative:
    """Beside a report, a comment is read only from where it calls itself an addendum."""
    comments = (nte for order in orders for nte in order.segments if nte.name == "NTE")
    if not (added := list(dropwhile(lambda nte: not ADDENDUM.match(nte.text(3)), comments))):
        return narrative
    return replace(narrative, text=f"{narrative.text}\n\n{comment_text(added, header.settings)}")


def _with_extent(
    narrative: Narrative, texts: list[Segment], is_partial: bool, unverified: bool
) -> tuple[Narrative, Extent]:
    """An addendum may come under its report's number, with or without the report."""
    subjects = [observations.subject(obx) for obx in texts[:1]]
    if not unverified and any(ADDENDUM.match(words) for words in (narrative.text, *subjects)):
        return replace(narrative, parts=()), "addendum"
    return narrative, "correction" if is_partial and narrative.parts else "whole"


def _note(document: Identifier | None, orders: list[_Order], narrative: Narrative, header: MessageHeader) -> Note:
    first = orders[0]
    patient = header.patient(first.pid)
    if any(header.patient(order.pid) != patient for order in orders[1:]):
        raise Refusal("malformed", "two patients share one order number in OBR-3")
    moment = header.time(first.obr, 7, 22) or header.sent_at
    date = moment.fhir if moment else None
    names = (name for order in orders for name in order.obr.components(4)[:2] + order.obr.components(4)[3:5])
    return Note(
        source="hl7v2",
        document=document or unnamed_document(patient, narrative.text, date),
        patient=patient,
        text=narrative.text,
        parts=narrative.parts,
        encounter=header.encounter(first.pv1),
        date=date,
        written=moment.seconds if moment else None,
        types=tuple(dict.fromkeys(filter(None, (*names, first.obr.value(24))))),
        draft=any(order.unverified or order.status == "M" for order in orders),
        confidentiality=confidentiality(each for order in orders for each in (order.orc, *order.restrictions)),
        unread_attachments=narrative.unread_attachments,
        sent=header.sent,
    )


def _changed(order: _Order, header: MessageHeader) -> Moment | None:
    """Without OBR-22, a preliminary report is as old as its observation, however late it is sent."""
    observed = header.latest(order.obr, 7) if order.unverified else None
    return header.latest(order.obr, 22) or observed or header.sent_at
