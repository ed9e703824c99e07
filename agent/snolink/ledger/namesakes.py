"""Documents of different patients that share an id, as when two tables both count from 1.

Each has an entry of its own: the first under the id, and the others among its `namesakes`. So a note for a new patient
moves nothing, unless its source calls it an edit or its text shows that it is the same note.
"""

import datetime

from snolink.ledger.entry import LedgerEntry
from snolink.ledger.ordering import REPLACED
from snolink.ledger.records import Content, Event
from snolink.notes.events import Rejected

_MOST = 100
_CLASH = "id-clash"
_WHOSE = Rejected(_CLASH, "several patients have a document with this id, and this event is for none of them")
_OTHER_PATIENT = Rejected(_CLASH, "the document with this id is another patient's; name that patient, or send the text")
_TOO_MANY = Rejected(_CLASH, f"more than {_MOST} patients have a document with this id; give each note its own")
_OTHER_SERVER = Rejected(_CLASH, "another server or table has sent the document with this id; give each a ledger")
_OTHER_NOTE = Rejected(_CLASH, "the patient has an unrelated note with this id; give it its own, or the status amended")
_OTHER_ROW = Rejected(_CLASH, "the note goes on in another row; join its rows or sort them by id, or mark it amended")
_TELLING_SENTENCES = 3
_DAYS_TO_CORRECT = 30
"""A short note's correction shares no sentence with it, and may have no mark but a later date, up to so much later."""


def entry_for(first: LedgerEntry, event: Event) -> LedgerEntry | Rejected:
    """The entry that the event is about, which may be a new namesake of `first`, or why that cannot be known."""
    entries = [first, *first.namesakes]
    content = event.content
    scope = content.header.scope if content else event.scope
    text_digest = content.text_digest if content else event.text_digest
    if own := _patients_own(entries, scope):
        if _is_from_another_server(own, event):
            return _OTHER_SERVER
        return (_clash_with(own, content) if content else None) or own
    if not first.scopes:
        return first
    related = [entry for entry in entries if not _is_from_another_server(entry, event)]
    if not (related or content):
        return _OTHER_SERVER
    meant = [entry for entry in entries if text_digest in entry.text_digests]
    if content:
        meant = meant or [entry for entry in related if _is_another_version(entry, content)]
    elif not meant and (scope is None or event.names_any_patient):
        is_specific = len(related) > 1 and (scope or event.server)
        meant = [entry for entry in related if not entry.withdrawn] if is_specific else related
    elif not meant and text_digest is None and any(entry.live for entry in entries):
        return _OTHER_PATIENT
    if len(meant) > 1:
        return _WHOSE
    if meant:
        return meant[0]
    if len(entries) >= _MOST:
        return _TOO_MANY
    namesake = LedgerEntry(scopes=[scope] if scope and not content else [], addenda=first.addenda)
    for entry in entries if content else ():  # its addenda may have come first, and been kept as strays
        strays = [step for step in entry.history if isinstance(step, Content) and step.header.scope == scope]
        namesake.history += strays
        entry.history = [step for step in entry.history if step not in strays]
    first.namesakes.append(namesake)
    return namesake


def _patients_own(entries: list[LedgerEntry], scope: str | None) -> LedgerEntry | None:
    """The entry that is, has been, or waits to become this patient's."""
    current = [entry for entry in entries if entry.scopes[-1:] == [scope]]
    earlier = [entry for entry in entries if scope in entry.scopes]
    waiting = [entry for entry in entries if entry.refiled and entry.refiled.header.scope == scope]
    return next(iter(current + earlier + waiting), None)


def _is_another_version(entry: LedgerEntry, content: Content) -> bool:
    """Whether a note with a new patient and a new text is a version of the entry's document all the same."""
    if content.is_edit or (content.only_adds and entry.history) or entry.has_only_addenda:
        return True
    if entry.digest is None:
        return _is_meant_by_early_withdrawal(entry, content)
    if _is_original_of_early_edit(entry, content):
        return True
    if not entry.text_digests:  # format 1 kept nothing of the text, so only the findings can be compared
        return _has_same_findings(entry, content)
    return _is_another_revision(entry, content)


def _is_meant_by_early_withdrawal(entry: LedgerEntry, content: Content) -> bool:
    """Of an entry that has no note yet. A replacement holds for any patient. So does a withdrawal among messages,
    which alone say when they were sent: their ids belong to the sender, while those of tables may clash.
    """
    is_message = content.sent is not None
    return entry.withdrawn == REPLACED or is_message


def _is_original_of_early_edit(entry: LedgerEntry, content: Content) -> bool:
    """Only edits have come so far, and this note is older. One of them corrected its patient."""
    return not entry.has_original and content.version.is_older_than(entry.version)


def _has_same_findings(entry: LedgerEntry, content: Content) -> bool:
    return {code for code, *_ in entry.live} == {finding.code for finding in content.findings}


def _is_another_revision(entry: LedgerEntry, content: Content) -> bool:
    """Two servers both count revisions, so another number shows an edit only if the note's date has stayed."""
    known, arriving = entry.version.number, content.version.number
    if known is None or arriving is None or known == arriving or not entry.notes:
        return False
    return content.header.date is not None and content.header.date == entry.notes[-1].header.date


def _is_from_another_server(entry: LedgerEntry, event: Event) -> bool:
    sent = event.content or event
    servers = {step.server for step in entry.history if isinstance(step, Content) and step.server}
    is_elsewhere = sent.server is not None and bool(servers) and sent.server not in servers
    return is_elsewhere and sent.text_digest not in entry.text_digests


def _clash_with(entry: LedgerEntry, content: Content) -> Rejected | None:
    """Why a plain note with the patient and id of another may be no version of it, as when two tables count from 1."""
    known = next(iter(entry.notes), None)
    if known is None or content.text_digest in entry.text_digests or not _have_nothing_in_common(known, content):
        return None
    if known.row_number != content.row_number:
        return _OTHER_ROW
    if not (known.sentences and content.sentences):  # only a plain note has them
        return None
    old, new = known.header, content.header
    is_other_type = bool(known.types and content.types) and set(known.types).isdisjoint(content.types)
    is_other_encounter = bool(old.encounter and new.encounter) and old.encounter != new.encounter
    if min(len(known.sentences), len(content.sentences)) >= _TELLING_SENTENCES:
        is_other_time = old.date is None or old.date != new.date
    else:
        is_other_time = _days_between(old.date, new.date) > _DAYS_TO_CORRECT
    return _OTHER_NOTE if is_other_type or is_other_encounter or is_other_time else None


def _have_nothing_in_common(known: Content, other: Content) -> bool:
    """Of two notes for one patient: nothing calls either an edit, and they share no sentence."""
    if any(note.is_edit or note.draft for note in (known, other)):
        return False
    if known.version.number != other.version.number or known.header.scope != other.header.scope:
        return False
    return set(known.sentences).isdisjoint(other.sentences)


def _days_between(one: str | None, other: str | None) -> int:
    """0 unless both dates name their day."""
    try:
        first, second = (datetime.date.fromisoformat((date or "")[:10]) for date in (one, other))
    except ValueError:
        return 0
    return abs((second - first).days)
