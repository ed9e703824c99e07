"""A document's retractions are remembered, so that `--republish` can repeat them for a consumer that lost them."""

from snolink.fhir import resources
from snolink.fhir.identity import Json
from snolink.ledger.entry import GoneResource, LedgerEntry, Retracted
from snolink.ledger.records import ResourceKey


def retract_all(entry: LedgerEntry) -> list[Json]:
    return retract_except(entry, set())


def retract_except(entry: LedgerEntry, kept: set[ResourceKey]) -> list[Json]:
    """Moves the other live resources to the entry's `retracted`, and returns their retractions."""
    if entry.header is None:
        return []
    gone = [
        GoneResource(live.code, live.display, live.relative, live.category)
        for live in entry.live
        if live.key not in kept
    ]
    if not gone:
        return []
    entry.live = [live for live in entry.live if live.key in kept]
    retracted = Retracted(entry.header, gone)
    entry.retracted.append(retracted)
    return _as_resources(retracted)


def forget_republished(entry: LedgerEntry) -> None:
    """A resource that stands again, for the same patient, is no longer retracted."""
    standing = {live.key for live in entry.live}
    for retracted in entry.retracted:
        if entry.is_published_under(retracted.header.scope):
            retracted.gone = [gone for gone in retracted.gone if gone.key not in standing]
    entry.retracted = [retracted for retracted in entry.retracted if retracted.gone]


def remembered(entry: LedgerEntry) -> list[Json]:
    """Every retraction that still holds, oldest first."""
    return [resource for retracted in entry.retracted for resource in _as_resources(retracted)]


def _as_resources(retracted: Retracted) -> list[Json]:
    return [
        resources.retracted(retracted.header, gone.code, gone.display, gone.relative, gone.category)
        for gone in retracted.gone
    ]
