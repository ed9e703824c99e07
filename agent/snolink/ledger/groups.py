"""Documents with different ids that stand for one note: a CDA document's versions, or a FHIR report and its twin.

A document's entry cannot see another's. So each member also reports to an entry for the group, which tells the
members that must give way.
"""

from dataclasses import replace

from snolink.ledger.entry import Entry
from snolink.ledger.ordering import REPLACED
from snolink.ledger.records import Event, GroupedDocument

_MOST_MEMBERS = 64


def join(group: Entry, event: Event, member: GroupedDocument) -> list[Event]:
    """Adds the member, and returns an event for each member that is outranked. Only the best are remembered."""
    if member in group.members or any(
        other.document == member.document and other.rank > member.rank for other in group.members
    ):
        return []
    members = [*(other for other in group.members if other.document != member.document), member]
    best = max(members, key=lambda each: each.rank)
    group.members = [each for each in members if each.rank == best.rank][-_MOST_MEMBERS:]
    events = [_give_way(event, each, best) for each in members if each.rank < best.rank]
    if events and best is member and event.kind == "twins":  # it may have given way itself, before it was labelled
        events.insert(0, replace(_give_way(event, member, best), text_digest=None, member=None))
    return events


def _give_way(event: Event, outranked: GroupedDocument, best: GroupedDocument) -> Event:
    addressed = replace(event, document=outranked.document, scope=outranked.scope)
    if event.kind == "set":
        return replace(addressed, kind="parent", member=None)
    return replace(addressed, kind="duplicate", text_digest=outranked.text_digest, member=best)


def status_for_twin(entry: Entry, twin: GroupedDocument, event: Event) -> Event:
    """A document has published nothing if its twin stands for it, so the twin must hear when it goes or returns."""
    is_withdrawn = entry.withdrawn not in (None, REPLACED)
    return Event(
        kind="twin-status",
        document=twin.document,
        version=entry.version,
        origin=event.origin,
        input_sha256=event.input_sha256,
        model=event.model,
        aliases=event.aliases,
        scope=twin.scope,
        text_digest=twin.text_digest if is_withdrawn else None,
    )
