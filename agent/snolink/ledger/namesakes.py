"""Documents of different patients that share an id, as when two tables both count from 1.

Each has an entry of its own: the first under the id, and the others among its `namesakes`. So a note for a new patient
moves nothing, unless its source calls it an edit or its text shows that it is the same note.
"""

import datetime

from snolink.ledger.entry import REPLACED, LedgerEntry
from snolink.ledger.records import Content, Event
from snolink.notes.events import Rejected

_MOST_PATIENTS = 100
_CLASH = "id-clash"
_WHOSE = Rejected(_CLASH, "several patients have a document with this id, and this event is for none of them")
_OTHER_PATIENT = Rejected(_CLASH, "the document with this id is another patient's; name that patient, or send the text")
_TOO_MANY = Rejected(
    _CLASH, f"more than {_MOST_PATIENTS} patients have a document with this id; give each note its own"
)
_OTHER_SERVER = Rejected(_CLASH, "another server or table has sent the document with this id; give each a ledger")
_OTHER_NOTE = Rejected(_CLASH, "the patient has an unrelated note with this id; give it its own, or the status amended")
_OTHER_ROW = Rejected(_CLASH, "the note goes on in another row; join its rows or sort them by id, or mark it amended")
_TELLING_SENTENCES = 3
"""Two versions of a note with this many sentences would share one."""
_DAYS_TO_CORRECT = 30
"""A short note's correction shares no sentence with it, and may have no mark but a later date, up to so much later."""


def entry_for(first: LedgerEntry, event: Event) -> LedgerEntry | Rejected:
    """The entry that the event is about, or why that cannot be known. It may add a new namesake to `first`."""
    entries = first.with_namesakes
    if own := _entry_of_patient(entries, event.named_scope):
        return _why_not_its_own(own, event) or own
    if not first.scopes:  # no patient has this id yet
        return first

    # The event names a patient who is new to this id, or names none.
    meant = _meant_by_note(entries, event, event.content) if event.content else _meant_without_note(entries, event)
    if isinstance(meant, Rejected):
        return meant
    if len(meant) > 1:
        return _WHOSE
    if meant:
        return meant[0]
    if len(entries) >= _MOST_PATIENTS:
        return _TOO_MANY
    return _add_namesake(first, event)


def _entry_of_patient(entries: list[LedgerEntry], scope: str | None) -> LedgerEntry | None:
    """The entry that is, has been, or waits to become this patient's."""
    if scope is None:
        return None
    current = [entry for entry in entries if entry.current_scope == scope]
    earlier = [entry for entry in entries if scope in entry.scopes]
    waiting = [entry for entry in entries if entry.refiled and entry.refiled.header.scope == scope]
    return next(iter(current + earlier + waiting), None)


def _why_not_its_own(entry: LedgerEntry, event: Event) -> Rejected | None:
    """Why an event with the entry's id and patient may be about another document all the same."""
    if _is_from_another_server(entry, event):
        return _OTHER_SERVER
    return _clash_with(entry, event.content) if event.content else None


def _meant_by_note(entries: list[LedgerEntry], event: Event, note: Content) -> list[LedgerEntry]:
    """The entries whose document a note for a new patient may be: by its text, or else by what its source says."""
    if with_its_text := [entry for entry in entries if note.text_digest in entry.text_digests]:
        return with_its_text
    return [entry for entry in _of_same_server(entries, event) if _is_another_version(entry, note)]


def _meant_without_note(entries: list[LedgerEntry], event: Event) -> list[LedgerEntry] | Rejected:
    """The entries that a withdrawal or signature may be about. With none, it has overtaken a namesake's note."""
    candidates = _of_same_server(entries, event)
    if not candidates:
        return _OTHER_SERVER
    if with_its_text := [entry for entry in entries if event.text_digest in entry.text_digests]:
        return with_its_text
    if event.scope is None or event.names_any_patient:
        # One that gives nothing but the id may be a resend, for the very document that is already withdrawn.
        says_more_than_id = event.scope or event.server
        if len(candidates) > 1 and says_more_than_id:
            return [entry for entry in candidates if not entry.withdrawn]
        return candidates
    # It names another patient. Without a text, nothing shows that it is not meant for resources that stand.
    if event.text_digest is None and any(entry.live for entry in entries):
        return _OTHER_PATIENT
    return []


def _add_namesake(first: LedgerEntry, event: Event) -> LedgerEntry:
    namesake = LedgerEntry(addenda=first.addenda)
    if event.content:
        # Its addenda may have come first, and been kept as strays in another patient's history.
        scope = event.content.header.scope
        for entry in first.with_namesakes:
            strays = [step for step in entry.history if isinstance(step, Content) and step.header.scope == scope]
            namesake.history += strays
            entry.history = [step for step in entry.history if step not in strays]
    elif event.scope:
        namesake.scopes = [event.scope]  # so that the note, when it comes, finds this entry
    first.namesakes.append(namesake)
    return namesake


def _is_another_version(entry: LedgerEntry, content: Content) -> bool:
    """Whether a note with a new patient and a new text is a version of the entry's document all the same."""
    if content.is_edit:
        return True
    # An addendum and its note belong together whichever comes first, even if one of them names the wrong patient.
    if (content.only_adds and entry.history) or entry.has_only_addenda:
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
    return {live.code for live in entry.live} == {finding.code for finding in content.findings}


def _is_another_revision(entry: LedgerEntry, content: Content) -> bool:
    """Two servers both count revisions, so another number shows an edit only if the note's date has stayed."""
    known, arriving = entry.version.number, content.version.number
    if known is None or arriving is None or known == arriving or not entry.notes:
        return False
    return content.header.date is not None and content.header.date == entry.notes[-1].header.date


def _of_same_server(entries: list[LedgerEntry], event: Event) -> list[LedgerEntry]:
    return [entry for entry in entries if not _is_from_another_server(entry, event)]


def _is_from_another_server(entry: LedgerEntry, event: Event) -> bool:
    """Only if both name their FHIR server or table. A text that the entry knows is its own, wherever it comes from."""
    arriving = event.content or event
    known_servers = {step.server for step in entry.history if isinstance(step, Content) and step.server}
    if arriving.server is None or not known_servers or arriving.server in known_servers:
        return False
    return arriving.text_digest not in entry.text_digests


def _clash_with(entry: LedgerEntry, content: Content) -> Rejected | None:
    """Why a plain note with the patient and id of another may be no version of it, as when two tables count from 1."""
    if not entry.notes or content.text_digest in entry.text_digests:
        return None
    known = entry.notes[0]
    if not _have_nothing_in_common(known, content):
        return None
    if known.row_number != content.row_number:
        return _OTHER_ROW
    if not (known.sentences and content.sentences):  # only a plain note has them
        return None
    return _OTHER_NOTE if _are_of_different_occasions(known, content) else None


def _are_of_different_occasions(known: Content, other: Content) -> bool:
    """Of two notes that share no sentence: whether their types, encounters or dates set them apart."""
    old, new = known.header, other.header
    if known.types and other.types and set(known.types).isdisjoint(other.types):
        return True
    if old.encounter and new.encounter and old.encounter != new.encounter:
        return True
    if min(len(known.sentences), len(other.sentences)) >= _TELLING_SENTENCES:
        return old.date is None or old.date != new.date
    return _days_between(old.date, new.date) > _DAYS_TO_CORRECT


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
