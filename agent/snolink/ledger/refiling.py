"""A note under the wrong patient is refiled: it is cancelled, and sent again for the right patient.

The refiled note keeps its old dates, so by its version it seems older than the cancellation that it follows. Events
that name different patients are therefore ordered by when they were sent. Only HL7 messages say that.
"""

from snolink.ledger import amendments
from snolink.ledger.entry import REPLACED, LedgerEntry
from snolink.ledger.records import Content
from snolink.notes.versions import Version


def follows_cancellation(entry: LedgerEntry, arriving: Content) -> bool:
    """Of a note for a withdrawn document: whether it is for a new patient, and was not sent before the withdrawal."""
    is_for_new_patient = bool(entry.scopes) and arriving.header.scope not in entry.scopes
    sent = arriving.version if arriving.sent is None else _sent_at(arriving.sent)
    return is_for_new_patient and not sent.is_older_than(entry.version)


def make_way(entry: LedgerEntry, arriving: Content) -> None:
    """Before a note for another patient is accepted as the newest."""
    # If the note that gives way was sent later, it may be the refiled one, and this an edit that it overtook.
    if entry.notes and _sent_at(arriving.sent).is_older_than(_sent_at(entry.notes[-1].sent)):
        entry.refiled = amendments.combined(entry.notes)
    # With its old dates, the note must not fall to a cancellation or edit that it only seems to precede.
    entry.history = [
        step
        for step in entry.history
        if step.version.is_older_than(arriving.version) or (isinstance(step, Content) and step.only_adds)
    ]


def keep_if_refiled(entry: LedgerEntry, stale: Content) -> None:
    """Lets a stale note for a new patient wait: the cancellation that makes way for it may still be on its way."""
    is_for_new_patient = bool(entry.scopes) and stale.header.scope not in entry.scopes
    if not is_for_new_patient or stale.sent is None or stale.only_adds:
        return
    later_one_waits = entry.refiled and _sent_at(stale.sent).is_older_than(_sent_at(entry.refiled.sent))
    if not later_one_waits:
        entry.refiled = stale


def take_waiting_note(entry: LedgerEntry, cancelled_scope: str | None) -> Content | None:
    """Once the document is withdrawn: the note that waited for that, if it now stands. It waits no longer anyway."""
    waiting, entry.refiled = entry.refiled, None
    if waiting is None or entry.withdrawn == REPLACED:
        return None
    if waiting.header.scope in (cancelled_scope, entry.current_scope):  # it is itself what was cancelled
        return None
    sent = _sent_at(waiting.sent)
    was_sent_after_note = _sent_at(entry.sent).is_older_than(sent)
    was_sent_before_withdrawal = sent.is_older_than(entry.version)
    return waiting if was_sent_after_note and not was_sent_before_withdrawal else None


def follows_late_event(entry: LedgerEntry, late: Version, late_scope: str | None) -> bool:
    """Whether the standing note was refiled after a late edit or cancellation, which must then leave it alone.

    It was if it is another patient's, and its own dates are no newer than that event, but it was sent no earlier.
    """
    if not entry.notes:
        return False
    note = entry.notes[0]
    if note.only_adds or late_scope in (None, note.header.scope):
        return False
    has_newer_dates = late.is_older_than(note.version)
    was_sent_earlier = _sent_at(note.sent).is_older_than(late)
    return not (has_newer_dates or was_sent_earlier)


def overtook_cancellation(entry: LedgerEntry, cancelled: Version, cancelled_scope: str) -> bool:
    """Whether the newest note was sent, for another patient, after the cancellation that only now arrives."""
    if entry.sent is None or cancelled_scope == entry.current_scope:
        return False
    sent = _sent_at(entry.sent)
    if cancelled.is_older_than(sent):
        return True
    if sent.is_older_than(cancelled):
        return False
    # They tie, as when a refiling sends both within a second. If the note has been the cancelled patient's, this is
    # that refiling. If not, the cancellation may mean the standing note under another id of its patient, and wins.
    return cancelled_scope in entry.scopes


def _sent_at(seconds: float | None) -> Version:
    """The time at which a note was sent, as a version. One that is unknown ties with every other."""
    return Version(time=seconds)
