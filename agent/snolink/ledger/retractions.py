"""A document's retractions are remembered, so that `--republish` can repeat them for a consumer that lost them."""

from snolink.fhir import resources
from snolink.fhir.identity import Json
from snolink.ledger.entry import LedgerEntry, Retracted


def retract(entry: LedgerEntry, kept: set[tuple[str, str | None]]) -> list[Json]:
    """Withdraws the resources that stand, except those whose code and relative are in `kept`."""
    if entry.header is None:
        return []
    gone = [
        (code, display, relative, category)
        for code, display, relative, _, category in entry.live
        if (code, relative) not in kept
    ]
    entry.live = [live for live in entry.live if (live[0], live[2]) in kept]
    if gone:
        entry.retracted.append(Retracted(entry.header, gone))
    return [resources.retracted(entry.header, *resource) for resource in gone]


def forget_republished(entry: LedgerEntry) -> None:
    """A resource that stands again is no longer retracted."""
    standing = {(code, relative) for code, _, relative, *_ in entry.live}
    for each in entry.retracted:
        if entry.header and each.header.scope == entry.header.scope:
            each.gone = [gone for gone in each.gone if (gone[0], gone[2]) not in standing]
    entry.retracted = [each for each in entry.retracted if each.gone]


def remembered(entry: LedgerEntry) -> list[Json]:
    """Every retraction that still holds, oldest first."""
    return [resources.retracted(each.header, *resource) for each in entry.retracted for resource in each.gone]
