"""Finds the spans of notes that may be findings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from snolink.inference.runtime import Runtime
from snolink.nlp.detection.dictionary import Hit
from snolink.nlp.detection.lexicon import GAP
from snolink.nlp.detection.patterns import find_patterns
from snolink.nlp.detection.phrases import Phrase, PhraseBuilder
from snolink.nlp.detection.spans import TokenSpan, find_token_spans, trimmed
from snolink.nlp.detection.tagging import REACH, TokenFeaturizer, tag
from snolink.terminology.tables import Terminology
from snolink.text.sections import Sections
from snolink.text.tokens import Tokens
from snolink.text.words import Stems, stem

_PADDING = [GAP] * REACH
_OF_A_PATTERN = 0.99
"""Stands in for the probabilities of the tagger, which never saw such a span."""
_TITLES = frozenset(["Dr", "Mr", "Mrs", "Ms", "Mx", "Miss", "Prof", "Professor", "Doctor"])
_TITLES_IN_CAPITALS = frozenset(["DR", "MRS", "MISS", "DOCTOR"])
"""MR and MS are findings too."""


class Span(NamedTuple):
    start: int
    end: int
    stems: Stems
    """What to link: abbreviations written out, shared words and body site filled in."""
    inside: float = 1.0
    """The tagger's probability that this is a mention."""
    whole: float = 1.0
    """Its probability that the span is neither too short nor too long."""
    sense: float = 1.0
    """The probability that its abbreviations were read rightly."""
    discontinuous: bool = False
    """Whether `stems` were put together from words that do not stand together in the note."""
    concept: int | None = None
    """Set where the site's own alias settles it."""


class SpanFinder:
    def __init__(self, runtime: Runtime, terminology: Terminology) -> None:
        self._runtime, self._terminology = runtime, terminology
        self._featurize = TokenFeaturizer(terminology)

    def find(self, texts: Sequence[str], sections: Sequence[Sections]) -> list[list[Span]]:
        """For each note, its spans in order. May raise `Outage`."""
        if not texts:
            return []
        expand = self._terminology.abbreviations.expand
        notes = [expand(text, its_sections.at) for text, its_sections in zip(texts, sections, strict=True)]
        padded = [_PADDING + tokens.words + _PADDING for tokens in notes]
        features, hits = zip(*map(self._featurize, padded), strict=True)
        # The tagger is asked once for all the notes.
        note_ends = np.cumsum([len(words) for words in padded])
        tags = np.split(tag(self._runtime, np.concatenate(features)), note_ends[:-1])

        found = []
        for note, its_sections in enumerate(sections):
            phrases = self._phrases(padded[note], tags[note], hits[note])
            spans = (_span(notes[note], phrase, inside, whole) for phrase, inside, whole in phrases)
            in_text = (span for span in spans if span.start < span.end)
            found.append(sorted(span for span in in_text if not its_sections.in_heading(span.start, span.end)))
        return found

    def _phrases(
        self, words: Sequence[str], tags: NDArray[np.float32], hits: Sequence[Hit]
    ) -> Iterator[tuple[Phrase, float, float]]:
        """One note's phrases, each with its `inside` and `whole`. A pattern replaces the spans that it overlaps."""
        stems = [stem(word) for word in words]
        in_a_pattern: set[int] = set()
        for phrase in find_patterns(self._terminology, stems):
            in_a_pattern.update(range(phrase.first, phrase.stop))
            yield phrase, _OF_A_PATTERN, _OF_A_PATTERN

        builder = PhraseBuilder(self._terminology, words, stems)
        free_from = 0  # the tokens before this one belong to earlier spans
        for span in find_token_spans(self._terminology, words, tags, hits):
            own = _before_pattern(words, span, in_a_pattern)
            if own is None or own.first < free_from or _is_surname(words, own.first, own.stop):
                continue
            built = builder.phrase(own, free_from)
            free_from = own.stop
            if built:
                yield built, span.inside, span.whole
                if not built.discontinuous:
                    free_from = built.stop  # "diabetes, type II" takes in the next span


def _before_pattern(words: Sequence[str], span: TokenSpan, in_a_pattern: set[int]) -> TokenSpan | None:
    """What is left of the span: "breast cancer" of "breast cancer metastatic to bone"."""
    covered = in_a_pattern.intersection(range(span.first, span.stop))
    if not covered:
        return span
    bounds = trimmed(words, span.first, min(covered))
    return span._replace(stop=bounds[1], hit=None) if bounds else None


def _span(tokens: Tokens, phrase: Phrase, inside: float, whole: float) -> Span:
    """The phrase with the note's offsets in place of its places among the padded tokens."""
    first, stop = phrase.first - len(_PADDING), phrase.stop - len(_PADDING)
    start, end = tokens.starts[first], tokens.ends[stop - 1]
    return Span(start, end, phrase.stems, inside, whole, tokens.sureness(first, stop), phrase.discontinuous)


def _is_surname(words: Sequence[str], first: int, stop: int) -> bool:
    """Dr. Parkinson is no diagnosis."""
    before = words[first - 2] if words[first - 1] == "." else words[first - 1]
    titles = _TITLES_IN_CAPITALS if words[first].isupper() else _TITLES
    return stop - first == 1 and before in titles and words[first][0].isupper()
