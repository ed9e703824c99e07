"""The reader: an encoder that judges each candidate mention in its window of text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from snolink.inference.repository import READER
from snolink.inference.runtime import Runtime
from snolink.nlp.reading.context import CHARTED, Assertion, Context, Cue, Role
from snolink.nlp.reading.explanation import Explanation
from snolink.nlp.reading.guard import never_charted
from snolink.nlp.reading.scores import ASSERTIONS, CONCEPT, DIAGNOSIS, FINDING, SCORES
from snolink.nlp.reading.windows import WIDTH, CandidateSpan, Column, Outline, WindowCutter
from snolink.text.sections import Sections
from snolink.text.word_lists import WordLists

READER_TABLE, READER_TOKENIZER = "reader.json", "reader_tokenizer.json"
_CHARTED_SCORES = [ASSERTIONS.index(assertion) for assertion in CHARTED]
_LONGEST_LIST = 12
_OVERRULED = 4.0
"""By so many logits a guard puts its assertion above those that are charted."""


class ToRead(NamedTuple):
    text: str
    sections: Sections
    candidates: Sequence[CandidateSpan]
    """Sorted by start. They may overlap."""


class MentionReader:
    def __init__(self, runtime: Runtime, lists: WordLists) -> None:
        self._runtime, self._lists = runtime, lists
        repository = runtime.repository
        tokenizer = Tokenizer.from_file(str(repository.table(READER_TOKENIZER)))
        self._cutter = WindowCutter(repository.json(READER_TABLE), tokenizer)

    def read(self, notes: Sequence[ToRead], temperature: float = 1.0) -> list[list[Context]]:
        """For each note, the context of each candidate. May raise `Outage`."""
        outlines = [Outline(note.text, note.sections, self._lists, self._cutter.cues) for note in notes]
        contexts = []
        for note, outline, scores in zip(notes, outlines, self._scores(notes, outlines), strict=True):
            scores[:, : len(ASSERTIONS)] /= temperature
            for number, assertion in never_charted(outline, note.candidates).items():
                _overrule(scores[number], assertion)
            contexts.append([_context(note, outline, number, own) for number, own in enumerate(scores)])
        return contexts

    def _scores(self, notes: Sequence[ToRead], outlines: Sequence[Outline]) -> list[NDArray[np.float64]]:
        """For each note, a row for each candidate. One without a gloss has no score for its concept."""
        scores = [np.full((len(note.candidates), SCORES), np.nan) for note in notes]
        windows = [
            (window, note_scores)
            for note, outline, note_scores in zip(notes, outlines, scores, strict=True)
            for window in self._cutter.cut(outline, note.candidates)
        ]
        if not windows:
            return scores
        batch = np.zeros((len(windows), WIDTH, len(Column)), np.int32)
        for padded, (window, _) in zip(batch, windows, strict=True):
            padded[: len(window.rows)] = window.rows
        answers = self._runtime.run(READER, batch)["piece_scores"]
        for piece_scores, (window, note_scores) in zip(answers, windows, strict=True):
            for number, place in window.places.items():
                note_scores[number, :CONCEPT] = piece_scores[place, :CONCEPT].mean(axis=0)
            for number, place in window.glosses.items():
                note_scores[number, CONCEPT] = piece_scores[place, CONCEPT].mean()
        return scores


def _overrule(scores: NDArray[np.float64], assertion: Assertion) -> None:
    """Lowers the logits of the charted assertions until this one is far above them."""
    ceiling = scores[ASSERTIONS.index(assertion)] - _OVERRULED
    scores[_CHARTED_SCORES] = scores[_CHARTED_SCORES].clip(max=ceiling)


def _context(note: ToRead, outline: Outline, number: int, scores: NDArray[np.float64]) -> Context:
    candidate, *following = note.candidates[number : number + _LONGEST_LIST]
    logits = scores[: len(ASSERTIONS)]
    odds = np.exp(logits - logits.max())
    probabilities = dict(zip(ASSERTIONS, (odds / odds.sum()).tolist(), strict=True))
    assertion = _likeliest(probabilities)
    explanation = Explanation(outline, candidate, assertion, following)
    cue = explanation.cue()
    return Context(
        finding=_probability(scores[FINDING]),
        concept=None if np.isnan(scores[CONCEPT]) else _probability(scores[CONCEPT]),
        assertion=assertion,
        probabilities=probabilities,
        role=Role.DIAGNOSIS if assertion in CHARTED and scores[DIAGNOSIS] > 0 else Role.FINDING,
        cue=Cue(cue.start, cue.end, note.text[cue.start : cue.end]) if cue else None,
        section=outline.sections.at(candidate.start),
        relative=explanation.relative(),
        course=explanation.course(),
    )


def _probability(log_odds: float) -> float:
    return float(1 / (1 + np.exp(-log_odds)))


def _likeliest(probabilities: dict[Assertion, float]) -> Assertion:
    """First whether the finding belongs on the chart, then how: doubt between present and historical denies nothing."""
    is_charted = sum(probabilities[assertion] for assertion in ASSERTIONS if assertion in CHARTED) > 0.5
    return max((a for a in ASSERTIONS if (a in CHARTED) == is_charted), key=probabilities.__getitem__)
