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

_MOST_ADDENDA = 50
_TOO_MANY = Rejected(
    "too-large", f"its parent has more than {_MOST_ADDENDA} addenda, and keeps what this one takes back"
)


def keep_summaries(first: LedgerEntry, news: list[Addendum]) -> Rejected | None:
    """Keeps the latest revision of each summary, in the entry and in its namesakes."""
    oldest_first = sorted([*first.addenda, *news], key=lambda summary: summary.revision)
    latest = {summary.name: summary for summary in oldest_first}
    if len(latest) > _MOST_ADDENDA:
        return _TOO_MANY
    for entry in first.with_namesakes:
        entry.addenda = sorted(latest.values(), key=lambda summary: summary.name)
    return None


def revise_own_summaries(first: LedgerEntry, document: str) -> None:
    """After an event, brings the summary up to date of each document under the key that is itself an addendum."""
    for namesake, entry in enumerate(first.with_namesakes):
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
            keep_summaries(first, [summary])
        elif replace(summary, revision=known.revision) != known:
            keep_summaries(first, [replace(summary, revision=known.revision + 1)])


def news_for_neighbours(first: LedgerEntry, event: Event) -> list[Event]:
    """All the entry's summaries, for each neighbour. One that learns nothing from them passes nothing on."""
    if not first.addenda:
        return []
    parents = {summary.parent for summary in first.addenda if summary.document == event.document}
    own_addenda = {summary.document for summary in first.addenda if summary.parent == event.document}
    twins = {entry.twin.document for entry in first.with_namesakes if entry.twin}
    neighbours = sorted(parents | own_addenda | twins)
    return [event.sequel("addenda", neighbour, addenda=first.addenda) for neighbour in neighbours]


def taken_back(entry: LedgerEntry, content: Content) -> list[Finding]:
    """Those of its findings that another document takes back. `content` is the entry's, under its surviving patient."""
    denials = [denial for each in entry.addenda if _can_take_back(each, entry, content) for denial in each.denials]
    return [finding for finding in content.findings if any(map(finding.is_taken_back_by, denials))]


def _can_take_back(addendum: Addendum, entry: LedgerEntry, content: Content) -> bool:
    """An addendum speaks of its own patient's original note, of its parent, and of the addenda written before it."""
    if addendum.patient != _patient(content):
        return False
    if entry.parent is None:  # the original note, or the twin that stands for it
        return True
    is_its_parent = (entry.current_scope or "").startswith(f"{addendum.parent}|")  # a scope starts with its key
    is_earlier_addendum = bool(entry.notes) and _time(entry.notes[0]) < addendum.time
    return is_its_parent or is_earlier_addendum


def _patient(content: Content) -> str:
    return subject_of(content.header).source_name


def _time(note: Content) -> float:
    return note.written or note.version.time or 0
