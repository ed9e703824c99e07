"""The experiments of section 4, as Markdown tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from snolink_training.paper.experiments.figure import draw_embeddings
from snolink_training.paper.experiments.study import Study
from snolink_training.paper.experiments.systems import FLAT, SEQUENCE, SIEVE, System, first_network, sieve_linker
from snolink_training.paper.experiments.traversals import TRAVERSALS, decoder_verdicts, with_one_concept
from snolink_training.paper.networks import scoring
from snolink_training.paper.networks.design import Design
from snolink_training.paper.networks.scoring import Score
from snolink_training.paper.networks.training import dev_scores, read_checkpoint, write_checkpoint
from snolink_training.paper.sieve.rules import SIEVES
from snolink_training.paper.sieve.synthetic import WindowLabeller, as_stems

_COLUMNS = ("Synthetic", "Gold corpus", "New concepts", "New concepts, relaxed")
_PAPER = {
    SIEVE.name: ("100 / 100 / 100", "99 / 91 / 95", "98 / 8 / 15", "98 / 8 / 15"),
    FLAT.name: ("96 / 94 / 95", "80 / 72 / 76", "40 / 25 / 31", "60 / 33 / 43"),
    SEQUENCE.name: ("93 / 94 / 93", "40 / 7 / 13", "10 / 2 / 3", "22 / 10 / 14"),
}


class Result(NamedTuple):
    columns: list[tuple[float, float]]
    """The precision and recall in each column of Table 1."""
    overlapping: float
    unseen: float
    """The accuracy on gold mentions whose words no training mention has."""
    cpu_seconds: float
    peak_bytes: int
    dev_scores: dict[int, float]
    """Of a network: by step, its F1 on the synthetic dev spans."""
    verdicts: list[tuple[bool, int, int]]
    """Of a network: on its traversal for each gold mention of one concept."""


def paper_table() -> Iterator[str]:
    yield "## The paper\n"
    yield "Its data differ (SNOMED CT, UMLS, MIMIC-III, ShARe/CLEF), so compare patterns and not figures."
    yield "Every cell is precision / recall / F1.\n"
    yield from _table(("System", *_COLUMNS), ((name, *cells) for name, cells in _PAPER.items()))


def report(study: Study, systems: Sequence[System]) -> Iterator[str]:
    """Trains what the work folder lacks. Each row of Table 1 comes as soon as it is known."""
    vocabulary, examples, results = study.vocabulary, study.examples, dict[str, Result]()
    yield f"## {study.benchmark.name}, {'dev' if study.plan.on_dev else 'test'}\n"
    yield (
        f"{len(vocabulary.codes) - 1:,} concepts with {sum(1 for _ in vocabulary.named()):,} names. "
        f"{len(study.tested):,} mentions are scored, {len(_unseen(study)):,} of them unseen in training. "
        f"Training has {len(study.gold):,} gold mentions, or {len(study.gold_of_others):,} for new concepts.\n"
        f"Synthetic data: {len(examples):,} spans of {len({e.concept for e in examples}):,} concepts, "
        f"{sum(e.met > 0 for e in examples):,} of them met in raw text; {len(study.synthetic_test):,} are scored.\n"
        f"Windows against gold spans: {scoring.window_score(WindowLabeller(study.sieve), study.documents)} "
        "(the paper: 89.4 / 56.5).\n"
    )

    def rows() -> Iterator[Sequence[str]]:
        for system in systems:
            results[system.name] = _remembered(study, system)
            yield system.name, *(str(Score(*column)) for column in results[system.name].columns)

    yield from _table(("System", *_COLUMNS), rows())
    header = ("System", "Gold accuracy", "Any gold id", "Unseen mentions", "CPU seconds", "Peak GB")
    yield from _table(header, (_details(name, result) for name, result in results.items()))
    yield from _table(("After sieve", "Accuracy", "Precision"), _sieve_rows(study))
    curves = ((name, _curve(result.dev_scores)) for name, result in results.items() if result.dev_scores)
    yield from _table(("System", "F1 on synthetic dev spans (step)"), curves)
    _keep_traversals(study, results)
    network, _, _ = first_network(Design(), study, FLAT.name, study.plan.steps)
    draw_embeddings(network, study.folder / "figure4.png")
    yield f"Figure 4: {study.folder / 'figure4.png'}\n"


def _remembered(study: Study, system: System) -> Result:
    plan = study.plan
    path = study.path(f"{system.name} result", ".pt", plan.steps, plan.encoder, study.words, study.gold, study.tested)
    if not path.exists():
        write_checkpoint(path, {"result": tuple(_measure(study, system))})
    return Result(*read_checkpoint(path)["result"])


def _measure(study: Study, system: System) -> Result:
    stages, tested = system.stages(study, system.name, system.share * study.plan.steps), study.tested
    first = next(stages)
    synthetic = scoring.strict(study.synthetic_test, first.link(study.synthetic_test))
    second = next(stages)
    new = second.link(tested)
    third = next(stages)
    gold, unseen, costs = third.link(tested), _unseen(study), (first.cost, second.cost, third.cost)
    verdicts = decoder_verdicts(third.network, with_one_concept(tested), study.graph) if third.network else []
    columns = (synthetic, *(scoring.strict(tested, r) for r in (gold, new)), scoring.relaxed(tested, new, study.graph))
    return Result(
        [(column.precision, column.recall) for column in columns],
        scoring.overlapping(tested, gold).recall,
        scoring.strict([tested[place] for place in unseen], [gold[place] for place in unseen]).recall,
        sum(cost.cpu_seconds for cost in costs),
        max(cost.peak_bytes for cost in costs),
        dev_scores(first.run) if first.run else {},
        [(verdict.is_right, verdict.depth, verdict.true_depth) for verdict in verdicts],
    )


def _keep_traversals(study: Study, results: Mapping[str, Result]) -> None:
    """So that any model repository can be set beside the two decoders, without training them again."""
    mentions = [(m.written_out, study.vocabulary.codes[min(m.concepts)]) for m in with_one_concept(study.tested)]
    verdicts = {name: result.verdicts for name, result in results.items() if name in (FLAT.name, SEQUENCE.name)}
    write_checkpoint(study.folder / TRAVERSALS, {"mentions": mentions, "verdicts": verdicts})


def _curve(scores: Mapping[int, float]) -> str:
    return ", ".join(f"{100 * score:.1f} ({step})" for step, score in scores.items())


def _unseen(study: Study) -> list[int]:
    seen = {as_stems(text) for mention in study.gold for text in (mention.text, mention.written_out)}
    return [i for i, m in enumerate(study.tested) if seen.isdisjoint([as_stems(m.text), as_stems(m.written_out)])]


def _details(name: str, result: Result) -> Sequence[str]:
    accuracies = (f"{100 * share:.1f}" for share in (result.columns[1][1], result.overlapping, result.unseen))
    cost = (f"{result.cpu_seconds:.0f}", f"{result.peak_bytes / 1e9:.1f}") if result.peak_bytes else ("", "")
    return name, *accuracies, *cost


def _sieve_rows(study: Study) -> Iterator[Sequence[str]]:
    sieve = study.sieve.taught(study.gold)
    for last in SIEVES:
        score = scoring.strict(study.tested, sieve_linker(sieve, last)(study.tested))
        yield last, f"{100 * score.recall:.1f}", f"{100 * score.precision:.1f}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield f"| {' | '.join(header)} |\n{'|---' * len(header)}|"
    yield from (f"| {' | '.join(row)} |" for row in rows)
    yield ""
