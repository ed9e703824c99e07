"""A release's inferred is-a graph, and where its inactive concepts went."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from snolink_training.terminology.snomed.rf2 import ASSOCIATIONS, RELATIONSHIPS, File, Rf2Row, active_rows

IS_A, INFERRED = "116680003", "900000000000011006"
SAME_AS, REPLACED_BY, POSSIBLY_EQUIVALENT_TO = "900000000000527005", "900000000000526001", "900000000000523009"
_SOURCE, _DESTINATION, _CHARACTERISTIC = 4, 5, 8

Edges = Mapping[str, Sequence[str]]


def read_parents(files: Sequence[File], known: Container[str], active: Container[str]) -> dict[str, list[str]]:
    """Between active concepts. Raises `SetupError` for a cycle, or for a concept that no file holds."""
    rows: dict[tuple[str, str], Rf2Row] = {}
    for row in active_rows(RELATIONSHIPS, files, ("typeId", {IS_A})):
        if row.cells[_CHARACTERISTIC] == INFERRED:
            child, parent = row.cells[_SOURCE], row.cells[_DESTINATION]
            if child not in known or parent not in known:
                raise row.fault(
                    f"no concept file holds {parent if child in known else child}. An extension needs the release "
                    "that it depends on: give --snomed for each"
                )
            if child in active and parent in active:
                rows[child, parent] = row
    parents = defaultdict(list)
    for child, parent in sorted(rows):
        parents[child].append(parent)
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        cycle = error.args[1]
        raise rows[cycle[1], cycle[0]].fault(f"is-a runs in a circle: {' > '.join(cycle)}") from None
    return dict(parents)


def inverted(edges: Edges) -> dict[str, list[str]]:
    inverse = defaultdict(list)
    for source, targets in edges.items():
        for target in targets:
            inverse[target].append(source)
    return dict(inverse)


def reachable(starts: Iterable[str], edges: Edges) -> set[str]:
    """The starts and all that the edges lead to from them."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        for code in edges.get(waiting.pop(), ()):
            if code not in found:
                found.add(code)
                waiting.append(code)
    return found


def read_successors(files: Sequence[File], active: Container[str]) -> tuple[dict[str, str], dict[str, list[str]]]:
    """For inactive concepts: the one active concept that it became, or else those that it may have meant.

    A successor may be inactive in its turn. WAS A and the like name a broader concept, and are not followed.
    """
    sure, any_kind = defaultdict(list), defaultdict(list)
    for row in active_rows(ASSOCIATIONS, files, ("refsetId", {SAME_AS, REPLACED_BY, POSSIBLY_EQUIVALENT_TO})):
        kind, old, new = row.cells[4:]
        if old not in active:
            any_kind[old].append(new)
            if kind != POSSIBLY_EQUIVALENT_TO:
                sure[old].append(new)
    successors, meanings = {}, {}
    for old in sorted(any_kind):
        if len(certain := [code for code in reachable([old], sure) if code in active]) == 1:
            successors[old] = certain[0]
        else:
            meanings[old] = sorted(code for code in reachable([old], any_kind) if code in active)
    return successors, meanings
