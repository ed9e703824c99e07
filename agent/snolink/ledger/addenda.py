"""An addendum with an id of its own takes back what it rules out, in its parent and in the addenda before it.

A document's entry cannot see another's. So each entry that an addendum connects keeps a summary of all the addenda,
and passes any news on to its neighbours: its parent, its own addenda, and a twin that stands for it.
"""

from dataclasses import replace

from snolink.fhir.findings import Finding
from snolink.fhir.subjects import subject_of
from snolink.ledger.entry import LedgerEntry
from snolink.ledger.records import Addendum, Content, Event
from snolink.notes.events import Rejected

_MOST = 50
_TOO_MANY = Rejected("too-large", f"its parent has more than {_MOST} addenda, and keeps what this one takes back")


def hear(first: LedgerEntry, news: list[Addendum]) -> Rejected | None:
    """Keeps the latest revision of each summary, in the entry and in its namesakes."""
    latest = {each.name: each for each in sorted([*first.addenda, *news], key=lambda each: each.revision)}
    if len(latest) > _MOST:
        return _TOO_MANY
    for entry in (first, *first.namesakes):
        entry.addenda = sorted(latest.values(), key=lambda each: each.name)
    return None


def summarize(first: LedgerEntry, document: str) -> None:
    """After an event, revises the summary of the document itself, if it is an addendum."""
    for namesake, entry in enumerate((first, *first.namesakes)):
        if entry.parent is None:
            continue
        notes = entry.notes
        summary = Addendum(
            document=document,
            namesake=namesake,
            parent=entry.parent,
            patient=_patient(entry.at_home(notes[0])) if notes else "",
            time=_time(notes[0]) if notes else 0,
            denials=[denial for note in notes for denial in note.denials],
        )
        known = next((each for each in first.addenda if each.name == summary.name), None)
        if known is None:
            hear(first, [summary])
        elif replace(summary, revision=known.revision) != known:
            hear(first, [replace(summary, revision=known.revision + 1)])


def news_for_neighbours(first: LedgerEntry, event: Event) -> list[Event]:
    """All that the entry knows, for each neighbour. One that learns nothing from it passes nothing on."""
    own = event.document
    neighbours = {each.parent for each in first.addenda if each.document == own}
    neighbours |= {each.document for each in first.addenda if each.parent == own}
    neighbours |= {entry.twin.document for entry in (first, *first.namesakes) if entry.twin and first.addenda}
    return [event.sequel("addenda", document, addenda=first.addenda) for document in sorted(neighbours)]


def taken_back(entry: LedgerEntry, content: Content) -> list[Finding]:
    """Those of its findings that another document takes back. `content` is the entry's, under its surviving patient."""
    denials = [denial for each in entry.addenda if _has_a_say(each, entry, content) for denial in each.denials]
    return [finding for finding in content.findings if any(map(finding.is_taken_back_by, denials))]


def _has_a_say(addendum: Addendum, entry: LedgerEntry, content: Content) -> bool:
    if addendum.patient != _patient(content):
        return False
    if entry.parent is None or entry.scopes[-1].startswith(f"{addendum.parent}|"):
        return True
    return bool(entry.notes) and addendum.time > _time(entry.notes[0])


def _patient(content: Content) -> str:
    return subject_of(content.header).source_name


def _time(note: Content) -> float:
    return note.written or note.version.time or 0
