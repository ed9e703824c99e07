"""What each kind of event does to its document. The functions change the entry, and then have it reconciled."""

from dataclasses import replace

from snolink.ledger import amendments, excerpts, groups, history, ordering, refiling
from snolink.ledger.entry import REPLACED, LedgerEntry
from snolink.ledger.outcomes import STRAY, Decision
from snolink.ledger.reconcile import reconcile, retract_unsaid
from snolink.ledger.records import Content, Deletion, Event
from snolink.ledger.retractions import retract_all
from snolink.notes.events import Rejected
from snolink.settings.output import OutputSettings

_SOME_LINES = Rejected(
    "partial-correction", "the correction may hold only the changed lines of a text; send the whole report again"
)
_NO_PARENT = Rejected("no-document-id", "TXA-13 does not say which document is replaced")


def decide(entry: LedgerEntry, event: Event, settings: OutputSettings) -> Decision:
    """Changes the entry to what it is after the event."""
    withdrawn_before, twin_before = entry.withdrawn, entry.twin
    if event.content:
        decision = _on_note(entry, event, event.content, settings)
    elif event.kind == "signature":
        decision = _on_signature(entry, event, settings)
    elif event.kind == "twin-labels":
        decision = _on_labels_of_twin(entry, event, settings)
    elif event.kind in ("duplicate", "twin-status"):
        decision = _on_status_of_twin(entry, event, settings)
    else:  # `withdrawal` or `parent`
        decision = _on_withdrawal(entry, event, settings)

    has_gone_or_returned = entry.withdrawn != withdrawn_before
    is_gone_with_new_twin = entry.withdrawn and entry.twin != twin_before
    if entry.twin and (has_gone_or_returned or is_gone_with_new_twin):
        return replace(decision, forwarded=[groups.status_for_twin(entry, entry.twin, event)])
    return decision


def _on_note(entry: LedgerEntry, event: Event, content: Content, settings: OutputSettings) -> Decision:
    if event.needs_earlier_note and entry.digest is None:
        return Decision.refusing(_NO_PARENT)
    if rejected := excerpts.why_note_is_rejected(entry, content):
        return Decision.refusing(rejected)
    ordering.remember(entry, content)
    if _is_stray_addendum(entry, content):
        return _on_stray_addendum(entry, event, content, settings)
    if why := ordering.why_stale(entry, content):
        return _on_stale_note(entry, content, why, settings)
    if amendments.is_ambiguous(entry.notes, content):
        return Decision.refusing(_SOME_LINES)

    reason = _reason_to_retract(entry, content)
    if _adds_to_format_1(entry, content):
        # The note that it adds to was not kept. One without a text or findings stands in for it.
        stand_in = Content(
            entry.digest or "", draft=False, skipped=None, header=content.header, findings=[], version=entry.version
        )
        entry.history = [stand_in]
    if event.kind == "outline":
        return _on_outline(entry, content)
    ordering.accept(entry, content)
    return reconcile(entry, settings, reason=reason)


def _reason_to_retract(entry: LedgerEntry, content: Content) -> str | None:
    """How the note differs from the one before it. Asked before it is accepted."""
    if entry.digest is None:
        return None
    if entry.current_scope != content.header.scope:
        return "patient-changed"
    return "linked-again" if entry.digest == content.digest else "edited"


def _adds_to_format_1(entry: LedgerEntry, content: Content) -> bool:
    is_of_format_1 = bool(entry.live) and not entry.notes
    return is_of_format_1 and content.extent == "addendum" and entry.current_scope == content.header.scope


def _on_outline(entry: LedgerEntry, outline: Content) -> Decision:
    """A note that is too large only retracts. Its findings have no evidence, so none is kept to be published."""
    ordering.accept(entry, replace(outline, findings=[]))
    said = [*outline.findings, *amendments.combined(entry.notes).findings]
    return Decision("skipped", outline.skipped, retracted=retract_unsaid(entry, entry.at_home(outline), said))


def _is_stray_addendum(entry: LedgerEntry, content: Content) -> bool:
    return content.only_adds and any(note.header.scope != content.header.scope for note in entry.notes)


def _on_stray_addendum(entry: LedgerEntry, event: Event, addendum: Content, settings: OutputSettings) -> Decision:
    """It takes its place in the history, where it counts once an edit moves the document to its patient.

    It is also rejected, unless it is older than the standing note, or turns out to count at once.
    """
    is_older_than_note = addendum.version.is_older_than(entry.notes[0].version)
    entry.version = entry.version.or_newer(addendum.version)
    decision = _on_stale_note(entry, addendum, ordering.OLDER, settings)
    if is_older_than_note or decision.outcome != "stale":
        return decision
    return Decision(STRAY, forwarded=[event.sequel("stray", event.document)])


def _on_stale_note(entry: LedgerEntry, content: Content, why: str, settings: OutputSettings) -> Decision:
    """It may still be the note that an addendum, a correction or a deletion, which came first, belongs to."""
    refiling.keep_if_refiled(entry, content)
    scope = content.header.scope
    was_refiled_since = scope in entry.scopes and refiling.follows_late_event(entry, content.version, scope)
    cannot_count = was_refiled_since or content.skipped == "too-large" or why == REPLACED
    if cannot_count or not entry.history:
        return Decision("stale", why)
    notes_before = entry.notes
    ordering.take_late(entry, content)
    is_resend_of_note_in_force = content in notes_before  # which `--republish` must publish again
    if entry.notes != notes_before or is_resend_of_note_in_force:
        return reconcile(entry, settings)
    return Decision("stale", why)


def _on_signature(entry: LedgerEntry, event: Event, settings: OutputSettings) -> Decision:
    is_now_final = ordering.sign(entry, event.version)
    if is_now_final and not entry.notes[-1].skipped:
        return reconcile(entry, settings, outcome="signed")
    return Decision("signed")


def _on_withdrawal(entry: LedgerEntry, event: Event, settings: OutputSettings) -> Decision:
    deletion = Deletion(event.version, event.parts)
    reason = event.reason or REPLACED  # a `parent` event gives none
    if reason != REPLACED and event.version.is_older_than(entry.version):
        return _on_stale_withdrawal(entry, deletion, event.scope, settings)
    if rejected := excerpts.why_withdrawal_is_rejected(entry, event):
        return Decision.refusing(rejected)
    if correction := history.as_correction(entry.notes, deletion):  # only some parts are deleted
        if amendments.is_ambiguous(entry.notes, correction):
            return Decision.refusing(_SOME_LINES)
        entry.version = entry.version.or_newer(event.version)
        entry.history = history.with_step(entry.history, deletion)
        return reconcile(entry, settings, reason="edited")
    if not ordering.withdraw(entry, deletion, reason, event.scope):
        return Decision("stale", ordering.OLDER)

    decision = Decision("withdrawn", entry.withdrawn, retracted=retract_all(entry))
    if refiled := refiling.take_waiting_note(entry, event.scope):
        ordering.accept(entry, replace(refiled, version=entry.version))
        return replace(decision, findings=reconcile(entry, settings).findings)
    return decision


def _on_stale_withdrawal(
    entry: LedgerEntry, deletion: Deletion, scope: str | None, settings: OutputSettings
) -> Decision:
    """What overtook it may be only an addendum or a correction, and the note before it must still go."""
    notes_before = entry.notes
    is_overtaken = any(deletion.version.is_older_than(step.version) for step in entry.history)
    if is_overtaken and not refiling.follows_late_event(entry, deletion.version, scope):
        ordering.take_late(entry, deletion)
    if entry.notes == notes_before:
        return Decision("stale", ordering.OLDER)
    return reconcile(entry, settings, reason="edited")


def _on_labels_of_twin(entry: LedgerEntry, event: Event, settings: OutputSettings) -> Decision:
    entry.twin_labels = groups.with_labels(entry.twin_labels, event.labels)
    return reconcile(entry, settings) if entry.notes else Decision("unchanged")


def _on_status_of_twin(entry: LedgerEntry, event: Event, settings: OutputSettings) -> Decision:
    """The event names the text that must publish nothing here, or names none to lift that."""
    notes = entry.notes
    was_left_to_twin = any(map(entry.is_left_to_twin, notes))
    if event.kind == "duplicate":
        entry.duplicate, entry.twin = event.text_digest, event.member
    elif not event.version.is_older_than(entry.twin_version):
        entry.withdrawn_by_twin, entry.twin_version = event.text_digest, event.version
    is_left_to_twin = any(map(entry.is_left_to_twin, notes))
    return reconcile(entry, settings) if was_left_to_twin or is_left_to_twin else Decision("unchanged")
