"""Documents with different ids that stand for one note: a CDA document's versions, or a FHIR report and its twin.

A document's entry cannot see another's. So each member also reports to an entry for the group, which tells the
members that must give way.
"""

from dataclasses import replace

from snolink.ledger.entry import LedgerEntry
from snolink.ledger.ordering import REPLACED
from snolink.ledger.records import Event, GroupedDocument
from snolink.notes.labels import keep_strictest

_MOST_MEMBERS = 64


def join(group: LedgerEntry, event: Event, member: GroupedDocument) -> list[Event]:
    """What the members must hear now that this one has reported."""
    members_before, labels_before = group.members, with_labels(group.twin_labels, [])
    events = _add(group, event, member)
    group.twin_labels = labels = with_labels(labels_before, event.labels)
    unlabelled = [each for each in group.members if labels != labels_before or each not in members_before]
    reports = [each for each in unlabelled if labels and each.rank > 0]
    return [event.sequel("twin-labels", each.document, scope=each.scope, labels=labels) for each in reports] + events


def with_labels(known: list[tuple[str, str]], more: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A label is never lifted, so the order of arrival does not matter."""
    return sorted(keep_strictest([*known, *more]))


def _add(group: LedgerEntry, event: Event, member: GroupedDocument) -> list[Event]:
    """Adds the member, and returns an event for each member that is outranked. Only the best are remembered."""
    if member in group.members or any(
        other.document == member.document and other.rank > member.rank for other in group.members
    ):
        return []
    members = [*(other for other in group.members if other.document != member.document), member]
    best = max(members, key=lambda each: each.rank)
    group.members = [each for each in members if each.rank == best.rank][-_MOST_MEMBERS:]
    events = [_give_way(event, each, best) for each in members if each.rank < best.rank]
    if events and best is member and event.kind == "twins":  # it may have given way itself, before it was excluded
        events.insert(0, replace(_give_way(event, member, best), text_digest=None, member=None))
    return events


def _give_way(event: Event, outranked: GroupedDocument, best: GroupedDocument) -> Event:
    addressed = replace(event, document=outranked.document, scope=outranked.scope)
    if event.kind == "set":
        return replace(addressed, kind="parent", member=None)
    return replace(addressed, kind="duplicate", text_digest=outranked.text_digest, member=best)


def status_for_twin(entry: LedgerEntry, twin: GroupedDocument, event: Event) -> Event:
    """A document has published nothing if its twin stands for it, so the twin must hear when it goes or returns."""
    is_withdrawn = entry.withdrawn not in (None, REPLACED)
    text_digest = twin.text_digest if is_withdrawn else None
    return event.sequel("twin-status", twin.document, version=entry.version, scope=twin.scope, text_digest=text_digest)
