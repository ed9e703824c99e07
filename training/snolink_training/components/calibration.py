"""Fits the calibration on labelled notes that no model was trained on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from snolink.nlp.back_off import back_off
from snolink.nlp.calibration import Calibration, Evidence, logit, record_key
from snolink.nlp.engine import Analysis, Engine
from snolink.nlp.gloss import deepest_coded
from snolink.nlp.reading.context import CHARTED, CURRENT, Assertion
from snolink.nlp.reading.reader import ToRead
from snolink.terminology.concepts import Concepts
from snolink_training.components.unlisted import link_unlisted
from snolink_training.corpora.labelled import Label, LabelledNote
from snolink_training.corpora.verdicts import Answer, answer_for, is_true_of
from snolink_training.evaluation.matching import touching

_ANCESTOR_WEIGHT, _UNLISTED_WEIGHT = 0.3, 0.7
_UNLISTED_SHARE = 1 / 3
_OF_FINDING = (
    *("bias", "reader", "gloss", "glossed", "tagger", "boundaries", "short", "bare", "repeated"),
    *("exact", "similarity", "words_missed", "commonness", "was_right", "was_wrong"),
)
_TEMPERATURES = [tenths / 10 for tenths in range(7, 26)]
_THRESHOLDS = [percent / 100 for percent in (*range(30, 90, 5), *range(90, 100))]
_FEWEST_FOR_PRECISION = 50

Row = tuple[Evidence, bool, float]
"""What a logistic model sees, the truth, and the row's weight."""


@dataclass(frozen=True)
class Outcome:
    """A span that the engine found, beside what the labels say of it."""

    analysis: Analysis
    answer: Answer
    labels: list[Label]


def outcomes_of(engine: Engine, notes: Sequence[LabelledNote]) -> list[Outcome]:
    """Labels must carry this repository's codes."""
    outcomes = []
    for number, analysis in engine.analyse([note.text for note in notes]):
        note, span = notes[number], analysis.span
        if answer := answer_for(note, span.start, span.end):
            outcomes.append(Outcome(analysis, answer, touching(note.labels, span.start, span.end)))
    return outcomes


def fit_calibration(
    engine: Engine, notes: Sequence[LabelledNote], support: Sequence[LabelledNote] = (), ridge: float = 1.0
) -> Calibration:
    """`ridge` draws it towards the engine's present calibration, whose precisions no longer hold and are left out.

    A few notes hold too few wrong concepts to weigh the features by. `support` notes, labelled more strictly or
    loosely, help with that through a bias of their own, and leave the level of confidence to `notes`. Some come again
    without their concepts, since a site's notes name more that the terminology lacks than any labelled ones do.
    """
    outcomes, supporting, old = outcomes_of(engine, notes), outcomes_of(engine, support), engine.calibration
    findings: list[Row] = [
        ({name: outcome.analysis.features[name] for name in _OF_FINDING}, outcome.answer.is_finding, 1.0)
        for outcome in outcomes
    ]
    groups = ((outcomes, 0.0, 1.0), (supporting, 1.0, 1.0), (_unlisted(engine, support), 1.0, _UNLISTED_WEIGHT))
    steps = [
        (features | {"support": is_support}, is_true, share * weight)
        for group, is_support, share in groups
        for outcome in group
        for features, is_true, weight in _telling_steps(outcome, engine.concepts)
    ]
    concept = _fit_logistic(steps, old.concept, ridge)
    concept.pop("support", None)
    return replace(
        old,
        finding=_fit_logistic(findings, old.finding, ridge),
        concept=concept | {"mass": max(concept["mass"], 0.05)},
        temperature=round(old.temperature * _fit_temperature(outcomes), 2),
        precisions=(),
    )


def measure_precisions(engine: Engine, notes: Sequence[LabelledNote]) -> list[tuple[float, float]]:
    """For `Calibration.precisions`. Nothing may have been fitted on `notes`, not even the calibration."""
    outcomes, precisions = outcomes_of(engine, notes), []
    for threshold in _THRESHOLDS:
        verdicts = [verdict for o in outcomes if (verdict := is_true_on_chart(engine, o, threshold)) is not None]
        if len(verdicts) >= _FEWEST_FOR_PRECISION:
            precisions.append((threshold, round(sum(verdicts) / len(verdicts), 4)))
    return precisions


def is_true_on_chart(engine: Engine, outcome: Outcome, threshold: float) -> bool | None:
    """Whether the mention's Condition would be true. None if it would make none, or if the labels cannot tell."""
    analysis, answer = outcome.analysis, outcome.answer
    path = engine.steps(analysis, engine.is_finding(analysis))[: analysis.traversal.depth]
    published = back_off(path, analysis.context, threshold)
    if not published or analysis.context.assertion not in CHARTED:
        return None
    is_active = published.status_is_sure and analysis.context.assertion is Assertion.PRESENT
    if not answer.is_finding or (answer.assertion and answer.assertion not in (CURRENT if is_active else CHARTED)):
        return False
    return is_true_of(published.step.code, outcome.labels, engine.concepts)


def track_record(engine: Engine, notes: Sequence[LabelledNote]) -> dict[str, tuple[int, int]]:
    """For `Calibration.record`. `notes` must not be those that the calibration is fitted on."""
    concepts, counts = engine.concepts, Counter[tuple[str, bool | None]]()
    for note in notes:
        [spans] = engine.finder.find([note.text], [engine.sections(note.text)])
        for span, traversal in zip(spans, engine.traversals(spans), strict=True):
            if (concept := deepest_coded(traversal, concepts)) is not None:
                # Where the span says more than its label ("without complication"), a narrower concept may be right.
                labels = touching(note.labels, span.start, span.end)
                labels = [replace(label, is_broad=label.is_broad or span.end > label.end) for label in labels]
                verdict = is_true_of(concepts.codes[concept], labels, concepts)
                counts[record_key(span.stems, concepts.codes[traversal.best]), verdict] += 1
    keys = sorted({key for key, verdict in counts if verdict is not None})
    return {key: (counts[key, True], counts[key, False]) for key in keys}


def _telling_steps(outcome: Outcome, concepts: Concepts) -> Iterator[Row]:
    """The deepest step that could be published, and each above it that holds clearly more mass."""
    traversal, mass_below = outcome.analysis.traversal, None
    for place in reversed(range(traversal.depth)):
        node, mass = traversal.nodes[place], traversal.masses[place]
        if not concepts.publishable[node]:
            continue
        is_true = is_true_of(concepts.codes[node], outcome.labels, concepts)
        if is_true is not None and (mass_below is None or mass > mass_below + 0.1):
            weight = 1.0 if mass_below is None else _ANCESTOR_WEIGHT
            yield outcome.analysis.features | {"mass": logit(mass)}, is_true, weight
        mass_below = mass


def _unlisted(engine: Engine, notes: Sequence[LabelledNote]) -> Iterator[Outcome]:
    """Some of the notes' spans, linked and read as if the terminology lacked their own concepts."""
    for note in notes:
        sections = engine.sections(note.text)
        [spans] = engine.finder.find([note.text], [sections])
        unlisted = link_unlisted(note, spans, _UNLISTED_SHARE, engine)
        traversals = [unlisted.get(number, own) for number, own in enumerate(engine.traversals(spans))]
        [contexts] = engine.reader.read([ToRead(note.text, sections, list(map(engine.candidate, spans, traversals)))])
        for number, traversal in unlisted.items():
            span = spans[number]
            analysis = engine.analysis(span, traversal, contexts[number], is_repeated=False)
            yield Outcome(analysis, Answer(is_finding=True), touching(note.labels, span.start, span.end))


def _fit_logistic(rows: Sequence[Row], prior: Mapping[str, float], ridge: float) -> dict[str, float]:
    """Newton's method, with a ridge around `prior`."""
    if not rows:
        return dict(prior)
    names = list(rows[0][0])
    table = np.array([[features[name] for name in names] for features, _, _ in rows], np.float64)
    truths = np.array([is_true for _, is_true, _ in rows], np.float64)
    weights = np.array([weight for _, _, weight in rows])
    centre = np.array([prior.get(name, 0.0) for name in names])
    fitted = np.zeros_like(centre)
    for _ in range(25):
        predicted = 1 / (1 + np.exp(-table @ fitted))
        gradient = table.T @ (weights * (predicted - truths)) + ridge * (fitted - centre)
        curvature = (table.T * weights * predicted * (1 - predicted)) @ table + ridge * np.eye(len(names))
        fitted -= np.linalg.solve(curvature, gradient)
    return dict(zip(names, fitted.round(6).tolist(), strict=True))


def _fit_temperature(outcomes: Sequence[Outcome]) -> float:
    """The one under which the labelled assertions are likeliest."""
    known = [(o.analysis.context.probabilities, o.answer.assertion) for o in outcomes if o.answer.assertion]
    if not known:
        return 1.0
    logits = np.log([[max(probabilities[a], 1e-30) for a in Assertion] for probabilities, _ in known])
    labelled = logits[np.arange(len(known)), [list(Assertion).index(assertion) for _, assertion in known]]

    def likelihood(temperature: float) -> float:
        return float((labelled / temperature - np.log(np.exp(logits / temperature).sum(axis=1))).sum())

    return max(_TEMPERATURES, key=likelihood)
