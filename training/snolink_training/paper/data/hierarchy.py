"""The is-a graph, and the tree that the paper makes of it (section 3.1.1)."""

from collections import Counter
from collections.abc import Sequence

from snolink.terminology.concepts import ROOT
from snolink_training.paper.data.vocabulary import Vocabulary


class Hierarchy:
    """Parents stand before their children."""

    def __init__(self, parents: Sequence[Sequence[int]]) -> None:
        self.parents = parents
        self.children: list[list[int]] = [[] for _ in parents]
        self.lineages: list[tuple[int, ...]] = []
        """Each concept with all above it but the root, from the top down. In a tree, that is its traversal."""
        for concept, above in enumerate(parents):
            for parent in above:
                self.children[parent].append(concept)
            lineage = {concept}.union(*(self.lineages[parent] for parent in above))
            self.lineages.append(tuple(sorted(lineage - {ROOT})))
        self.sizes = Counter(node for lineage in self.lineages for node in lineage)
        """Of each concept but the root, how many concepts are it or lie under it."""

    def __len__(self) -> int:
        return len(self.parents)

    def near(self, concept: int, steps: int) -> set[int]:
        """The concepts at most `steps` edges away, up or down."""
        reached = {concept}
        for _ in range(steps):
            reached |= {other for node in reached for other in (*self.parents[node], *self.children[node])}
        return reached


def as_tree(vocabulary: Vocabulary) -> Hierarchy:
    """Each concept keeps the parent with the most leaves under it; of equals, the one with the smallest code."""
    graph = Hierarchy(vocabulary.parents)
    leaves = Counter(
        node for leaf, below in enumerate(graph.children) if not below for node in (ROOT, *graph.lineages[leaf])
    )
    return Hierarchy([sorted(above, key=lambda p: (-leaves[p], vocabulary.codes[p]))[:1] for above in graph.parents])
