"""What the paper argues for and never measured: when the leaf is wrong, how much of the traversal is still true."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from snolink.nlp.engine import Engine
from snolink_training.paper.data.corpus import Mention
from snolink_training.paper.data.hierarchy import Hierarchy
from snolink_training.paper.data.storage import replacing
from snolink_training.paper.data.vocabulary import UNKNOWN
from snolink_training.paper.networks.network import Network

TRAVERSALS = "traversals.pt"
"""In a study's folder: the tested mentions with their gold ids, and each decoder's verdicts."""
_MOST_STEPS_BACK, _DEEPEST = 5, 8


class PathTruth(NamedTuple):
    """On one mention's traversal. Depths leave out the root, which is true of everything."""

    is_right: bool
    depth: int
    true_depth: int
    """Of the last node that is the gold concept, or lies above it by any path."""

    def is_true_after(self, steps_back: int) -> bool:
        """Backing off stops at the first node, since the root says nothing."""
        return self.true_depth >= max(self.depth - steps_back, 1)


def judge_traversal(traversal: Sequence[int], gold: Container[int], true: Container[int]) -> PathTruth:
    """`true` holds the gold concept and all above it."""
    true_depth = max((depth for depth, node in enumerate(traversal, 1) if node in true), default=0)
    return PathTruth(bool(traversal) and traversal[-1] in gold, len(traversal), true_depth)


def with_one_concept(mentions: Iterable[Mention]) -> list[Mention]:
    return [mention for mention in mentions if len(mention.concepts) == 1 and UNKNOWN not in mention.concepts]


def decoder_verdicts(network: Network, mentions: Sequence[Mention], graph: Hierarchy) -> list[PathTruth]:
    """The best traversal is judged even where the decoder is too unsure of it to answer."""
    verdicts = []
    for mention, (ends, _) in zip(mentions, network.read([m.written_out for m in mentions]), strict=True):
        lineage = network.hierarchy.lineages[ends[0]] if ends else ()
        # All of HPO lies under "Phenotypic abnormality", which so says no more than the root.
        traversal = [node for node in lineage if graph.sizes[node] < len(graph) - 1]
        verdicts.append(judge_traversal(traversal, mention.concepts, graph.lineages[min(mention.concepts)]))
    return verdicts


def agent_verdicts(engine: Engine, phrases: Sequence[str], gold_codes: Sequence[Collection[str]]) -> list[PathTruth]:
    """In the repository's own hierarchy. Any of a phrase's codes is right."""
    concepts, verdicts = engine.concepts, []
    for mention, codes in zip(engine.lookup(phrases), gold_codes, strict=True):
        gold = {concepts.index(code) for code in codes}
        traversal = [concepts.index(step.code) for step in mention.traversal[1:]]
        verdicts.append(judge_traversal(traversal, gold, frozenset[int]().union(*map(concepts.ancestors, gold))))
    return verdicts


def summary(verdicts: Sequence[PathTruth]) -> dict[str, str]:
    """Cells of a table, by their column."""
    wrong = [verdict for verdict in verdicts if not verdict.is_right]
    cells = {"Wrong leaves": f"{len(wrong)} of {len(verdicts)}"}
    if wrong:
        cells["True one step back"] = f"{fmean(verdict.is_true_after(1) for verdict in wrong):.0%}"
        cells["First node true"] = f"{fmean(verdict.true_depth > 0 for verdict in wrong):.0%}"
        cells["Mean true depth"] = f"{fmean(v.true_depth for v in wrong):.1f} of {fmean(v.depth for v in wrong):.1f}"
    return cells


def draw_traversals(systems: Mapping[str, Sequence[PathTruth]], path: Path) -> None:
    figure = Figure(figsize=(8.5, 3.6), layout="constrained")
    figure.suptitle("When the leaf is wrong, how much of the traversal is true?")
    upwards, downwards = figure.subplots(1, 2, sharey=True)
    upwards.set(xlabel="Steps back from the wrong leaf", ylabel="Traversals with a true node there", ylim=(0, 1.02))
    downwards.set(xlabel="Steps down from the root")
    steps, depths = range(_MOST_STEPS_BACK + 1), range(1, _DEEPEST + 1)
    for (name, verdicts), marker in zip(systems.items(), "os^vD", strict=False):
        if wrong := [verdict for verdict in verdicts if not verdict.is_right]:
            shares = [fmean(verdict.is_true_after(step) for verdict in wrong) for step in steps]
            upwards.plot(steps, shares, marker=marker, label=f"{name} ({len(wrong)} wrong)")
            shares = [fmean(verdict.true_depth >= depth for verdict in wrong) for depth in depths]
            downwards.plot(depths, shares, marker=marker)
    for axes in (upwards, downwards):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
    upwards.legend(loc="lower right")
    with replacing(path) as file:
        figure.savefig(file, dpi=90, format="png")
