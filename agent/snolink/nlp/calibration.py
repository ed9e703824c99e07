"""From what the models say of a mention to the probability that each step of its traversal is true.

That is the product of two logistic models: that the words are a finding at all, and that the concept is then right.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from snolink.errors import SetupError
from snolink.nlp.anatomy import PLACEABLE
from snolink.nlp.detection.finder import Span
from snolink.nlp.linking.features import FEATURES
from snolink.nlp.linking.traversal import Traversal
from snolink.nlp.reading.context import Context

Evidence = dict[str, float]

_SUREST = 0.9995
# The ranker's features that tell how well the best name matches. A site's own alias has no name, and gets these values.
_PERFECT_MATCH = {
    "exact": 1.0,
    "by_alias": 1.0,
    "commonness": 1.0,
    "has_code": 1.0,
    "similarity": 1.0,
    "words_missed": 0.0,
    "words_added": 0.0,
    "phrase_length": 0.0,
    "narrows": 0.0,
    "any_exact": 1.0,
    "exact_but_qualifiers": 1.0,
    "exact_loose": 0.0,
    "has_head": 1.0,
    "respelt": 0.0,
    "is_fallback": 0.0,
    "shares_no_word": 0.0,
}


def logit(probability: float) -> float:
    """Near 0 and 1 the models' own certainty tells nothing more."""
    clipped = min(max(probability, 1 - _SUREST), _SUREST)
    return math.log(clipped / (1 - clipped))


def record_key(stems: Sequence[str], code: str) -> str:
    return " ".join((code, *stems))


@dataclass(frozen=True)
class Calibration:
    """Weights are by the feature's name, and a feature without one counts for nothing."""

    finding: Mapping[str, float] = field(default_factory=lambda: {"reader": 1.0})
    concept: Mapping[str, float] = field(default_factory=lambda: {"mass": 1.0})
    """Only `mass` differs between the steps of a path. Its weight is positive, so confidence never rises down it."""
    temperature: float = 1.0
    """Divides the reader's logits of the assertions."""
    precisions: Sequence[Sequence[float]] = ()
    """Rising thresholds, each with the share of published mentions that were true, on notes used for nothing else."""
    record: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """How often a phrase's best concept was right, and wrong, in the training notes: "ectopic" has several senses."""

    def features(self, span: Span, traversal: Traversal, code: str, context: Context, is_repeated: bool) -> Evidence:
        """`code` is that of the best candidate."""
        right, wrong = self.record.get(record_key(span.stems, code), (0, 0))
        match = dict(zip(FEATURES, traversal.match, strict=True)) if traversal.match else _PERFECT_MATCH
        return {name: match[name] for name in _PERFECT_MATCH} | {
            "bias": 1.0,
            "reader": logit(context.finding),
            "glossed": context.concept is not None,
            "gloss": 0.0 if context.concept is None else logit(context.concept),
            "tagger": logit(span.inside),
            "boundaries": logit(span.whole),
            "abbreviation": math.log(span.sense),
            "was_right": math.log(1 + right),
            "was_wrong": math.log(1 + wrong),
            "discontinuous": span.discontinuous,
            # "Swelling": the note may mean something narrower.
            "bare": len(span.stems) == 1 and span.stems[0] in PLACEABLE,
            "short": span.end - span.start < 4,
            "repeated": is_repeated,
        }

    def is_finding(self, features: Evidence) -> float:
        return _sigmoid(_weighted(self.finding, features))

    def concept_odds(self, features: Evidence) -> float:
        """The log odds that all steps share, before each one's mass."""
        return _weighted(self.concept, features)

    def confidence(self, is_finding: float, concept_odds: float, mass: float) -> float:
        return round(is_finding * _sigmoid(concept_odds + self.concept["mass"] * logit(mass)), 4)

    def threshold_for(self, precision: float) -> float:
        for threshold, measured in self.precisions:
            if measured >= precision:
                return threshold
        highest = max((measured for _, measured in self.precisions), default=0)
        raise SetupError(f"--precision: this model reaches at most {highest:.3f} on held-out notes; ask for less")


def _weighted(weights: Mapping[str, float], features: Evidence) -> float:
    return sum(weight * features.get(name, 0.0) for name, weight in weights.items())


def _sigmoid(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
