"""The path from the root to a phrase's best candidate, with the mass of the candidates under each node."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from snolink.terminology.concepts import Concepts

_MOST_RUNNERS_UP = 3
_WORTH_SHOWING, _NEGLIGIBLE = 0.02, 1e-3
"""A candidate must be likelier than the first to be a runner-up, and than the second to add to any mass."""


class Traversal(NamedTuple):
    """What a phrase means, apart from any note. The first `depth` nodes are the path, and the rest are runners-up."""

    nodes: tuple[int, ...]
    masses: list[float]
    """For each node, the summed probability of the candidates that are it or a kind of it."""
    edges: list[str | None]
    """For each node of the path, the source of the is-a edge that leads to it."""
    depth: int
    match: Sequence[float]
    """The ranker's features of the best candidate; none where a site's alias decided."""

    @property
    def best(self) -> int:
        return self.nodes[self.depth - 1]


def traverse(
    concepts: Concepts, candidates: Sequence[int], probabilities: Sequence[float], match: Sequence[float] = ()
) -> Traversal:
    """Each candidate counts once at each of its ancestors, over all paths, so mass never rises on the way down."""
    ranked = sorted(zip(probabilities, candidates, strict=True), key=lambda pair: -pair[0])
    (best_probability, best), *rest = ranked
    rivals = [(probability, concepts.ancestors(rival)) for probability, rival in rest if probability > _NEGLIGIBLE]

    def mass_of_rivals(node: int) -> float:
        return sum(probability for probability, ancestors in rivals if node in ancestors)

    def mass(node: int) -> float:
        return mass_of_rivals(node) + (best_probability if node in concepts.ancestors(best) else 0)

    path = _path_from_root(concepts, best, mass_of_rivals)
    others = [rival for probability, rival in rest if probability > _WORTH_SHOWING and rival not in path]
    runners_up = others[:_MOST_RUNNERS_UP]
    sources = [concepts.edge_sources[child][concepts.parents[child].index(parent)] for parent, child in pairwise(path)]
    nodes = (*path, *runners_up)
    edges = [None, *sources, *[None] * len(runners_up)]
    return Traversal(nodes, [mass(node) for node in nodes], edges, len(path), match)


def _path_from_root(concepts: Concepts, concept: int, mass_of_rivals: Callable[[int], float]) -> list[int]:
    """Of several parents it takes the one that back-off would rather land on; of equals, the first: the usual class."""

    def worth(parent: int) -> tuple[float, bool]:
        return round(mass_of_rivals(parent), 1), concepts.publishable[parent]

    path = [concept]
    while parents := concepts.parents[path[-1]]:
        path.append(max(parents, key=worth))
    return path[::-1]
