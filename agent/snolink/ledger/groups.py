"""Documents with different ids that stand for one note: a CDA document's versions, or a FHIR report and its twin.

A document's entry cannot see another's. So each member also reports to an entry for the group, which tells the
members that must give way to one of a higher rank. A CDA document's rank is its version number. Of twins, the report
outranks the DocumentReference, whose rank is 0, and one of an excluded type outranks both.
"""

from dataclasses import replace

from snolink.ledger.entry import REPLACED, LedgerEntry
from snolink.ledger.records import Event, GroupedDocument
from snolink.notes.labels import keep_strictest

_MOST_MEMBERS = 64


def join(group: LedgerEntry, event: Event, member: GroupedDocument) -> list[Event]:
    """Adds the member to the group's entry, and returns what the members must now hear: labels first."""
    members_before = group.members
    to_outranked = _add_member(group, event, member)
    return _share_labels(group, event, members_before) + to_outranked


def _share_labels(group: LedgerEntry, event: Event, members_before: list[GroupedDocument]) -> list[Event]:
    """Adds the event's security labels to the group's, and sends them to each report that lacks any."""
    labels_before = with_labels(group.twin_labels, [])  # JSON has made them lists, which equal no tuples
    group.twin_labels = labels = with_labels(labels_before, event.labels)
    if not labels:
        return []
    reports = [each for each in group.members if each.rank > 0]
    if labels == labels_before:
        reports = [each for each in reports if each not in members_before]
    return [event.sequel("twin-labels", each.document, scope=each.scope, labels=labels) for each in reports]


def with_labels(known: list[tuple[str, str]], more: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A label is never lifted, so the order of arrival does not matter."""
    return sorted(keep_strictest([*known, *more]))


def _add_member(group: LedgerEntry, event: Event, member: GroupedDocument) -> list[Event]:
    """Returns an event for each member that is now outranked. Only those of the highest rank are remembered."""
    has_ranked_higher = any(other.document == member.document and other.rank > member.rank for other in group.members)
    if member in group.members or has_ranked_higher:
        return []
    members = [*(other for other in group.members if other.document != member.document), member]
    best = max(members, key=lambda each: each.rank)
    group.members = [each for each in members if each.rank == best.rank][-_MOST_MEMBERS:]
    events = [_give_way(event, each, best) for each in members if each.rank < best.rank]
    if events and best is member and event.kind == "twins":
        # It may itself have given way, before it was excluded. A `duplicate` that names no text lifts that.
        lift = replace(
            event, kind="duplicate", document=member.document, scope=member.scope, text_digest=None, member=None
        )
        return [lift, *events]
    return events


def _give_way(event: Event, outranked: GroupedDocument, best: GroupedDocument) -> Event:
    """An older CDA version is replaced for good. A twin only leaves this one text to the best."""
    addressed = replace(event, document=outranked.document, scope=outranked.scope)
    if event.kind == "set":
        return replace(addressed, kind="parent", member=None)
    return replace(addressed, kind="duplicate", text_digest=outranked.text_digest, member=best)


def status_for_twin(entry: LedgerEntry, twin: GroupedDocument, event: Event) -> Event:
    """A document has published nothing if its twin stands for it, so the twin must hear when it goes or returns."""
    is_withdrawn = entry.withdrawn not in (None, REPLACED)
    text_digest = twin.text_digest if is_withdrawn else None
    return event.sequel("twin-status", twin.document, version=entry.version, scope=twin.scope, text_digest=text_digest)
