"""A table may keep a note in several numbered rows, while change data capture sends only the rows that changed.

Such an excerpt must not supersede the note. The ledger keeps no text to put it into, so it is rejected.
"""

from snolink.ledger import ordering
from snolink.ledger.entry import LedgerEntry
from snolink.ledger.records import Content, Event
from snolink.notes.events import Rejected

_CURE = "send all of its rows in a table, or its whole text without line or seq"
_SOME_ROWS = Rejected("partial-correction", f"the change may hold only some of the note's rows; {_CURE}")
_OVERTAKEN = Rejected("partial-correction", f"a later change, which came first, may lack rows of this note; {_CURE}")


def why_note_is_rejected(entry: LedgerEntry, arriving: Content) -> Rejected | None:
    """Asked before the entry remembers the arriving text."""
    if not (notes := entry.notes):
        return None
    standing = notes[0]
    if not ordering.why_stale(entry, arriving):
        return _SOME_ROWS if _may_be_excerpt(arriving, of=standing) else None
    # An excerpt that overtook its note has passed for all of it. As merely stale, the rest would be lost unnoticed.
    is_new_text = arriving.text_digest not in entry.text_digests
    return _OVERTAKEN if is_new_text and _may_be_excerpt(standing, of=arriving) else None


def _may_be_excerpt(change: Content, *, of: Content) -> bool:
    if not change.may_lack_rows or change.text_digest == of.text_digest:
        return False
    if of.row_count is None:  # it was joined before it was sent, from who knows how many rows
        return True
    has_fewer_rows = (change.row_count or 0) < of.row_count
    # A `seq` may also count a note's versions, but those have sentences in common.
    is_another_row = change.row_number != of.row_number and set(change.sentences).isdisjoint(of.sentences)
    return has_fewer_rows or is_another_row


def why_withdrawal_is_rejected(entry: LedgerEntry, withdrawal: Event) -> Rejected | None:
    """A note that gets shorter loses its last rows. Only the deletion of its first row withdraws it."""
    if withdrawal.row_number is None or not entry.notes:
        return None
    note = entry.notes[0]
    is_another_row = note.row_number not in (None, withdrawal.row_number)
    return _SOME_ROWS if is_another_row and withdrawal.text_digest != note.text_digest else None
