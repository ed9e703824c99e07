"""The onset of a finding that stands apart from its time: "She slipped on Monday. Her knee swelled at once."

The nearest times before and after the finding are its candidates. Their features are weighed by logistic regression,
and `benchmarks/onsets.py fit` writes the weights.
"""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from snolink.nlp.details.onset_features import RULED_OUT, DatedFinding, in_earlier_sentence, in_own_sentence
from snolink.nlp.details.phrase import Sentence, sentence_bounds
from snolink.nlp.details.time_cues import MAY_NAME_A_TIME, TimeCue, time_cues
from snolink.text.sentences import Sentences

WEIGHTS_FILE = Path(__file__).with_name("onset_weights.json")
_WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
_LEAST_PROBABILITY = 0.6
_FARTHEST = 3
"""In sentences."""


class OnsetCandidate(NamedTuple):
    cue: TimeCue
    features: set[str]

    @property
    def probability(self) -> float:
        return 1 / (1 + math.exp(-math.fsum(_WEIGHTS.get(name, 0) for name in self.features)))


class NoteTimes:
    """That of one note."""

    def __init__(self, text: str, sentences: Sentences) -> None:
        self._text, self._sentences = text, sentences
        self._cues: dict[int, list[TimeCue]] = {}

    def onset_of(self, subject: DatedFinding, offset: int) -> OnsetCandidate | None:
        """The likeliest candidate, if it is likely enough. `offset` is the finding's."""
        best = max(self.candidates(subject, offset), key=lambda each: each.probability, default=None)
        return best if best and best.probability >= _LEAST_PROBABILITY else None

    def candidates(self, subject: DatedFinding, offset: int) -> list[OnsetCandidate]:
        return [each for each in self._nearest_times(subject, offset) if RULED_OUT.isdisjoint(each.features)]

    def _nearest_times(self, subject: DatedFinding, offset: int) -> Iterator[OnsetCandidate]:
        start = sentence_bounds(self._sentences, offset)[0]
        own = self._cues_at(start)
        before = [cue for cue in own if cue.words.stop <= subject.words.start][-1:]
        after = [cue for cue in own if cue.words.start >= subject.words.stop][:1]
        nearest = min(before + after, key=lambda cue: _distance(subject.words, cue.words), default=None)
        for cue in before + after:
            if cue.when:
                yield OnsetCandidate(cue, in_own_sentence(subject, cue, is_nearest=cue is nearest))
        if not before and (earlier := self._last_before(start)):
            cue, distance = earlier
            yield OnsetCandidate(cue, in_earlier_sentence(subject, cue, distance, has_own_time=bool(own)))

    def _last_before(self, start: int) -> tuple[TimeCue, int] | None:
        """The paragraph's last time before this sentence, and how many sentences back it is."""
        for distance in range(1, _FARTHEST + 1):
            if start == 0:
                break
            start, end = sentence_bounds(self._sentences, start - 1)
            if "\n" in self._text[start:end].lstrip():
                break
            if cues := self._cues_at(start):
                return (cues[-1], distance) if cues[-1].when else None
        return None

    def _cues_at(self, start: int) -> list[TimeCue]:
        if start not in self._cues:
            end = sentence_bounds(self._sentences, start)[1]
            may_have_one = MAY_NAME_A_TIME.search(self._text, start, end)
            self._cues[start] = time_cues(Sentence(self._text, start, end, [])) if may_have_one else []
        return self._cues[start]


def _distance(one: range, other: range) -> int:
    return max(one.start - other.stop, other.start - one.stop)
