"""What an event does to its document: which resources are published, and which retracted."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from snolink.fhir.findings import Finding
from snolink.fhir.header import Header
from snolink.fhir.identity import Json
from snolink.fhir.resources import own_category
from snolink.ledger import addenda, amendments, groups, history, moves, ordering
from snolink.ledger.entry import LedgerEntry
from snolink.ledger.records import Content, Deletion, Event, digest
from snolink.ledger.retractions import forget_republished, retract
from snolink.notes.events import Rejected
from snolink.settings.output import OutputSettings

_SOME_LINES = Rejected(
    "partial-correction", "the correction may hold only the changed lines of a text; send the whole report again"
)
_NO_PARENT = Rejected("no-document-id", "TXA-13 does not say which document is replaced")
STRAY = "stray"
"""The outcome of an addendum that is kept, and then rejected by an event of this kind."""
_Resource = tuple[str, str | None]
"""A resource's code and relative, which tell it from the others of its note."""


@dataclass(frozen=True, slots=True)
class Decision:
    outcome: str
    reason: str | None = None
    findings: list[Finding] = field(default_factory=list)
    """To publish, under the entry's header."""
    retracted: list[Json] = field(default_factory=list)
    forwarded: list[Event] = field(default_factory=list)
    rejected: Rejected | None = None

    @classmethod
    def refusing(cls, rejected: Rejected) -> "Decision":
        return cls("rejected", rejected.reason, rejected=rejected)


def decide(entry: LedgerEntry, event: Event, settings: OutputSettings) -> Decision:
    """Changes the entry to what it is after the event."""
    was_withdrawn, twin_before = entry.withdrawn, entry.twin
    if event.content:
        decision = _on_note(entry, event, event.content, settings)
    elif event.kind == "signature":
        is_now_final = ordering.sign(entry, event.version) and not entry.notes[-1].skipped
        decision = _bring_up_to_date(entry, settings, "signed", None) if is_now_final else Decision("signed")
    elif event.kind in ("duplicate", "twin-status", "twin-labels"):
        decision = _on_word_of_twin(entry, event, settings)
    else:
        decision = _on_withdrawal(entry, event, settings)
    if entry.twin and (entry.withdrawn != was_withdrawn or (entry.withdrawn and entry.twin != twin_before)):
        return replace(decision, forwarded=[groups.status_for_twin(entry, entry.twin, event)])
    return decision


def follow_merges(entry: LedgerEntry, settings: OutputSettings) -> Decision | None:
    """Moves what stands published to the patient's surviving id. None if it is there already."""
    as_sent = moves.standing(entry)
    if as_sent is None or _is_same_patient(entry, content := entry.at_home(as_sent)):
        return None
    if not entry.notes:
        entry.earlier = as_sent  # or its own patient would be forgotten
    live, retracted = entry.live, retract(entry, set())
    entry.header, entry.live = content.header, live
    entry.result = entry.result and _result(content, entry.unsigned, settings)
    forget_republished(entry)
    return Decision("linked", "merged", content.findings, retracted)


def follow_addenda(entry: LedgerEntry, settings: OutputSettings) -> Decision:
    """Retracts what addenda with ids of their own take back, and publishes again what they no longer do."""
    if entry.notes:
        return _bring_up_to_date(entry, settings, "linked", "edited")
    if (stored_by_format_1 := moves.standing(entry)) is None:
        return Decision("unchanged")
    content = entry.at_home(stored_by_format_1)
    gone = addenda.taken_back(entry, content)
    kept = {(finding.code, finding.relative) for finding in content.findings if finding not in gone}
    return Decision("linked", "edited", retracted=retract(entry, kept)) if gone else Decision("unchanged")


def _on_note(entry: LedgerEntry, event: Event, content: Content, settings: OutputSettings) -> Decision:
    if event.needs_earlier_note and entry.digest is None:
        return Decision.refusing(_NO_PARENT)
    ordering.remember(entry, content)
    if ordering.is_stray(entry, content):
        return _on_stray_addendum(entry, event, content, settings)
    if why := ordering.why_stale(entry, content):
        return _on_stale_note(entry, content, why, settings)
    if amendments.is_ambiguous(entry.notes, content):
        return Decision.refusing(_SOME_LINES)
    cause = _cause(entry, content)
    if content.extent == "addendum" and entry.live and not entry.notes and entry.scopes[-1] == content.header.scope:
        # Format 1 did not keep the note that it adds to. One without a text stands in for that.
        stand_in = Content(entry.digest or "", False, None, content.header, [], version=entry.version)
        entry.history = [stand_in]
    if event.kind == "outline":  # its findings have no evidence, so they are not kept, lest they be published
        ordering.accept(entry, replace(content, findings=[]))
        said = [*content.findings, *amendments.combined(entry.notes).findings]
        return Decision("skipped", content.skipped, retracted=_retract_unsaid(entry, entry.at_home(content), said))
    ordering.accept(entry, content)
    return _bring_up_to_date(entry, settings, "linked", cause)


def _on_stray_addendum(entry: LedgerEntry, event: Event, content: Content, settings: OutputSettings) -> Decision:
    """It takes its place in the history all the same, where it counts once the document proves to be its patient's."""
    is_from_before = content.version.is_older_than(entry.notes[0].version)
    entry.version = entry.version.or_newer(content.version)
    decision = _on_stale_note(entry, content, ordering.OLDER, settings)
    if is_from_before or decision.outcome != "stale":
        return decision
    return Decision(STRAY, forwarded=[event.sequel("stray", event.document)])


def _on_stale_note(entry: LedgerEntry, content: Content, why: str, settings: OutputSettings) -> Decision:
    """It may still be the note that an addendum, a correction or a deletion, which came first, belongs to."""
    ordering.keep_if_refiled(entry, content)
    scope = content.header.scope
    was_refiled = scope in entry.scopes and ordering.was_refiled_after(entry, content.version, scope)
    if was_refiled or content.skipped == "too-large" or why == ordering.REPLACED or not entry.history:
        return Decision("stale", why)
    before = entry.notes
    ordering.take_late(entry, content)
    if entry.notes == before and content not in before:
        return Decision("stale", why)
    return _bring_up_to_date(entry, settings, "linked", None)


def _on_withdrawal(entry: LedgerEntry, event: Event, settings: OutputSettings) -> Decision:
    deletion, reason = Deletion(event.version, event.parts), event.reason or ordering.REPLACED
    if reason != ordering.REPLACED and event.version.is_older_than(entry.version):
        return _on_stale_withdrawal(entry, deletion, event.scope, settings)
    if correction := history.as_correction(entry.notes, deletion):
        if amendments.is_ambiguous(entry.notes, correction):
            return Decision.refusing(_SOME_LINES)
        entry.version = entry.version.or_newer(event.version)
        entry.history = history.with_step(entry.history, deletion)
        return _bring_up_to_date(entry, settings, "linked", "edited")
    if not ordering.withdraw(entry, deletion, reason, event.scope):
        return Decision("stale", ordering.OLDER)
    decision = Decision("withdrawn", entry.withdrawn, retracted=retract(entry, set()))
    if refiled := ordering.take_refiled(entry, event.scope):
        ordering.accept(entry, replace(refiled, version=entry.version))
        return replace(decision, findings=_bring_up_to_date(entry, settings, "linked", None).findings)
    return decision


def _on_stale_withdrawal(
    entry: LedgerEntry, deletion: Deletion, scope: str | None, settings: OutputSettings
) -> Decision:
    """What overtook it may be only an addendum or a correction, and the note before it must still go."""
    before = entry.notes
    is_overtaken = any(deletion.version.is_older_than(step.version) for step in entry.history)
    if is_overtaken and not ordering.was_refiled_after(entry, deletion.version, scope):
        ordering.take_late(entry, deletion)
    if entry.notes == before:
        return Decision("stale", ordering.OLDER)
    return _bring_up_to_date(entry, settings, "linked", "edited")


def _on_word_of_twin(entry: LedgerEntry, event: Event, settings: OutputSettings) -> Decision:
    notes = entry.notes
    if event.kind == "twin-labels":
        entry.twin_labels = groups.with_labels(entry.twin_labels, event.labels)
        return _bring_up_to_date(entry, settings, "linked", None) if notes else Decision("unchanged")
    had_given_way = any(map(entry.is_left_to_twin, notes))
    if event.kind == "duplicate":
        entry.duplicate, entry.twin = event.text_digest, event.member
    elif not event.version.is_older_than(entry.twin_version):
        entry.withdrawn_by_twin, entry.twin_version = event.text_digest, event.version
    if had_given_way or any(map(entry.is_left_to_twin, notes)):
        return _bring_up_to_date(entry, settings, "linked", None)
    return Decision("unchanged")


def _cause(entry: LedgerEntry, content: Content) -> str | None:
    """Why a note may retract anything. Asked before it is accepted."""
    if entry.digest is None:
        return None
    if entry.scopes[-1] != content.header.scope:
        return "patient-changed"
    return "linked-again" if entry.digest == content.digest else "edited"


def _bring_up_to_date(entry: LedgerEntry, settings: OutputSettings, outcome: str, reason: str | None) -> Decision:
    """Makes what stands published agree with the entry's notes."""
    if not entry.notes:  # a late event shows that a deletion took the last part
        entry.withdrawn, entry.unsigned, entry.result = "cancelled", False, None
        return Decision("withdrawn", entry.withdrawn, retracted=retract(entry, set()))
    content = entry.at_home(entry.combined())
    if gone := addenda.taken_back(entry, content):
        content = replace(content, findings=[finding for finding in content.findings if finding not in gone])
    if skipped := "duplicate" if entry.is_left_to_twin(content) else content.skipped:
        entry.result = None
        return Decision("skipped", skipped, retracted=retract(entry, set()))
    if entry.unsigned and settings.hold_drafts:
        # An unsigned correction adds nothing, but what it no longer says must not stand while it waits.
        return Decision("held", reason, retracted=_retract_unsaid(entry, content, content.findings))
    result = _result(content, entry.unsigned, settings)
    if result == entry.result and not settings.republish:
        return Decision("unchanged")
    overwritten = {(finding.code, finding.relative) for finding in content.findings}
    kept = _beneath_addendum(entry, content) - overwritten
    retracted = retract(entry, overwritten | kept if _is_same_patient(entry, content) else set())
    entry.result, entry.header = result, content.header
    entry.live = [live for live in entry.live if (live[0], live[2]) in kept]
    entry.live += [
        (each.code, each.display, each.relative, each.assertion, own_category(each, settings.canonical_base))
        for each in content.findings
    ]
    forget_republished(entry)
    return Decision(outcome, reason, content.findings, retracted)


def _beneath_addendum(entry: LedgerEntry, content: Content) -> set[_Resource]:
    """Where format 1 stored the note that an addendum adds to, its live resources are all that is known of it."""
    if len(entry.notes) == 1 or entry.notes[0].text_digest is not None or not _is_same_patient(entry, content):
        return set()
    findings = [moves.bare_finding(*live[:4]) for live in entry.live]
    return {(each.code, each.relative) for each in findings if not amendments.taken_back_by(each, entry.notes)}


def _result(content: Content, unsigned: bool, settings: OutputSettings) -> str:
    findings = [_compared(finding) for finding in content.findings]
    form = "conditions" if settings.format == "problems" else settings.format
    return digest(_compared(content.header), findings, not unsigned, form, settings.canonical_base)


def _compared(record: Header | Finding) -> dict[str, Any]:
    """The fields for whose change a resent note is published again. One at its default counts as missing, so
    that a release which adds a field still knows the notes in a ledger.
    """
    values = ((each, getattr(record, each.name)) for each in fields(record) if each.compare)
    return {each.name: value for each, value in values if value != each.default}


def _is_same_patient(entry: LedgerEntry, content: Content) -> bool:
    return entry.header is not None and entry.header.scope == content.header.scope


def _retract_unsaid(entry: LedgerEntry, content: Content, said: list[Finding]) -> list[Json]:
    """For a note that is not published: only the resources stay that it says again, with the same assertion."""
    again = {(each.code, each.relative, each.assertion) for each in said} if _is_same_patient(entry, content) else set()
    kept = {(code, relative) for code, _, relative, assertion, _ in entry.live if (code, relative, assertion) in again}
    entry.result = None
    return retract(entry, kept | _beneath_addendum(entry, content))
