"""The span tagger's input and output.

It gives each token three probabilities: that it is outside a mention, begins one, or continues one.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from snolink.inference.repository import TAGGER
from snolink.inference.runtime import Runtime
from snolink.nlp.detection.coordination import with_elided
from snolink.nlp.detection.dictionary import Hit, longest_hits
from snolink.nlp.detection.lexicon import COLUMNS, FIRST_DICTIONARY_ID, LexemeReader
from snolink.terminology.names import Kind
from snolink.terminology.tables import Terminology

OUTSIDE, BEGINS, CONTINUES = range(3)
WINDOW = 256
REACH = 8
"""How far the tagger sees to either side of a token. So many gaps keep one note's tags apart from the next note."""


class _HitKind(IntEnum):
    """What the tagger is told of a name, to judge how likely it is to be a finding before any context."""

    ALIAS = 0
    COMMON_CONCEPT = 1
    RARE_CONCEPT = 2
    WITHOUT_CODE = 3
    UNINFORMATIVE = 4
    ELIDED = 5


class _PlaceInHit(IntEnum):
    ONLY = 0
    FIRST = 1
    MIDDLE = 2
    LAST = 3


class TokenFeaturizer:
    def __init__(self, terminology: Terminology) -> None:
        self._terminology, self._lexemes = terminology, LexemeReader(terminology)

    def __call__(self, words: Sequence[str]) -> tuple[NDArray[np.int32], list[Hit]]:
        """The tagger's input and the dictionary's hits. `words` must begin and end with `REACH` gaps."""
        tokens = self._lexemes.read(words)
        hits = with_elided(self._terminology, tokens, longest_hits(self._terminology.names, tokens))
        features = np.zeros((len(tokens), COLUMNS), np.int32)
        features[:, :-1] = [token.tagger_ids for token in tokens]
        for hit in hits:
            # The last column has one id for each kind of hit and place in it.
            first_id = FIRST_DICTIONARY_ID + len(_PlaceInHit) * self._kind_of(hit)
            features[hit.first : hit.stop, -1] = [first_id + place for place in _places(hit.stop - hit.first)]
        return features, hits

    def _kind_of(self, hit: Hit) -> _HitKind:
        names, concepts = self._terminology.names, self._terminology.concepts
        concept = names.concepts[hit.name]
        if hit.extent:
            return _HitKind.ELIDED
        if not concepts.informative[concept]:
            has_snomed_code = concepts.codes[concept].isdigit()
            return _HitKind.UNINFORMATIVE if has_snomed_code else _HitKind.WITHOUT_CODE
        if names.kinds[hit.name] == Kind.ALIAS:
            return _HitKind.ALIAS
        return _HitKind.COMMON_CONCEPT if concepts.commonness[concept] else _HitKind.RARE_CONCEPT


def _places(length: int) -> list[_PlaceInHit]:
    if length == 1:
        return [_PlaceInHit.ONLY]
    return [_PlaceInHit.FIRST, *[_PlaceInHit.MIDDLE] * (length - 2), _PlaceInHit.LAST]


def tag(runtime: Runtime, tokens: NDArray[np.int32]) -> NDArray[np.float32]:
    """Three probabilities for each token. Windows overlap, so that each is tagged with `REACH` to either side."""
    step = WINDOW - 2 * REACH
    starts = range(0, len(tokens), step)
    padded = np.zeros((len(starts) * step + 2 * REACH, COLUMNS), np.int32)
    padded[REACH : REACH + len(tokens)] = tokens
    windows = np.stack([padded[start : start + WINDOW] for start in starts])
    tags: NDArray[np.float32] = runtime.run(TAGGER, windows)["tags"][:, REACH:-REACH].reshape(-1, 3)
    return tags[: len(tokens)]
