"""The ranker: a probability for each candidate of a phrase. What is left of 1 belongs to "none of these"."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from snolink.errors import SetupError
from snolink.nlp.linking.features import FEATURES, Features
from snolink.terminology.concepts import Concepts

_KEPT_BY_A_MISPLACED = 0.2
"""The share of its probability that a candidate keeps if its body site is not the phrase's."""
_TAKEN_BY_FALLBACK = 0.9
"""The share that the fallback takes from its rivals, and from "none of these", where no rival is likely."""
_LIKELY = 0.5


class Candidates(NamedTuple):
    """A phrase's candidate concepts, each with its features."""

    concepts: list[int]
    features: list[Features]


class Ranker:
    """One hidden layer beside a linear one. It reads only the features that it was trained on."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._hidden, self._hidden_bias = np.array(weights["hidden"]), np.array(weights["hidden_bias"])
        self._output, self._linear = np.array(weights["output"]), np.array(weights["linear"])
        self._bias = weights["bias"]
        # A ranker that the first release trained does not list its features: they are the first ones.
        known = weights.get("features", FEATURES[: len(self._linear)])
        if unknown := sorted(set(known) - set(FEATURES)):
            raise SetupError(f"the model's ranker needs features that this snolink lacks ({unknown}): upgrade it")
        self._known_features = attrgetter(*known)

    def probabilities(self, candidates: Candidates) -> list[float]:
        features = np.array([self._known_features(row) for row in candidates.features], np.float64)
        hidden = np.tanh(features @ self._hidden.T + self._hidden_bias)
        odds = np.exp(hidden @ self._output + features @ self._linear + self._bias)
        probabilities: list[float] = (odds / (odds.sum() + 1)).tolist()  # "none of these" has odds of 1
        return probabilities


def corrected_by_rules(concepts: Concepts, candidates: Candidates, probabilities: Sequence[float]) -> list[float]:
    """The ranker's probabilities, moved away from sites that the phrase does not give, and to its fallback."""
    by_concept = dict(zip(candidates.concepts, probabilities, strict=True))
    features = dict(zip(candidates.concepts, candidates.features, strict=True))
    misplaced = [concept for concept, row in features.items() if row.adds_a_site or row.is_elsewhere]
    _demote(concepts, misplaced, by_concept)
    fallback = next((concept for concept, row in features.items() if row.is_fallback), None)
    if fallback is not None:
        _promote(concepts, fallback, by_concept)
    return list(by_concept.values())


def _demote(concepts: Concepts, misplaced: Sequence[int], probabilities: dict[int, float]) -> None:
    """Each passes most of its probability to its deepest ancestor among the other candidates, if it has one."""
    for concept in misplaced:
        lost = probabilities[concept] * (1 - _KEPT_BY_A_MISPLACED)
        probabilities[concept] -= lost
        # What spoke for an ulcer of the mouth still speaks for an ulcer.
        if above := [each for each in probabilities if each in concepts.ancestors(concept) and each not in misplaced]:
            deepest = max(above, key=lambda each: concepts.depths[each])
            probabilities[deepest] += lost


def _promote(concepts: Concepts, fallback: int, probabilities: dict[int, float]) -> None:
    """Its rivals are the candidates that are no kind of it. Unless one is a good answer, it takes most of theirs."""
    rivals = [concept for concept in probabilities if fallback not in concepts.ancestors(concept)]
    if any(_is_good_answer(concepts, rival, probabilities) for rival in rivals):
        return
    for rival in rivals:
        probabilities[rival] *= 1 - _TAKEN_BY_FALLBACK
    probabilities[fallback] += _TAKEN_BY_FALLBACK * (1 - sum(probabilities.values()))


def _is_good_answer(concepts: Concepts, candidate: int, probabilities: Mapping[int, float]) -> bool:
    """Whether it is likely, counting its kinds, and has a code or a parent with one."""
    mass = sum(share for concept, share in probabilities.items() if candidate in concepts.ancestors(concept))
    return mass >= _LIKELY and any(concepts.informative[each] for each in (candidate, *concepts.parents[candidate]))
