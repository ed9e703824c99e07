"""What the dictionary and the tagger need to know of each token, worked out once for each spelling."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

from snolink.memo import Memo
from snolink.nlp import anatomy
from snolink.terminology.tables import Terminology
from snolink.text.tokens import LINE, PARAGRAPH
from snolink.text.words import COPULAS, FILLERS, SIDES_AND_DEGREES, stem, word_key

GAP = " "
"""No note has this token. It stands between notes, and ends any name."""
COORDINATORS = frozenset([",", "and", "or", "nor", "/", "&"])
SENTENCE_ENDS = frozenset([".", ";", "?", "!", "•", LINE, PARAGRAPH, GAP])

COLUMNS = 6
"""The tagger's ids for a token: word, prefix, two suffixes, shape with familiarity, and its place in a name."""
BUCKETS = 1 << 15
"""All columns share one table of ids: 0 pads, shapes count from 1, and the next two constants begin the others."""
FIRST_DICTIONARY_ID = 32
_FIRST_HASHED_ID = 64

_SKIPPABLE = SIDES_AND_DEGREES | COPULAS | {":"}
_NAMES_OF_A_HEAD = 5
"""A word that ends so many common names, as "pain" does, is `ENDS_COMMON_NAMES`."""


class Familiarity(IntEnum):
    """A word that no name has is seldom a finding, however medical it looks. One that ends many names mostly is."""

    UNKNOWN = 0
    IN_A_NAME = 1
    IN_A_COMMON_NAME = 2
    ENDS_COMMON_NAMES = 3


class Lexeme(NamedTuple):
    """A token, apart from its context."""

    text: str
    stem: str
    key: int
    """Its share of a name's `bag_key`. Zero for a word that no name depends on, such as "of"."""
    in_names: bool
    """Whether any name has this stem."""
    tagger_ids: tuple[int, ...]
    """All of `COLUMNS` but the last, which depends on the neighbours."""

    @property
    def is_skippable(self) -> bool:
        """Whether it may interrupt a name: "swelling of the left ankle", "ankle is very swollen"."""
        return self.stem in _SKIPPABLE

    @property
    def is_site(self) -> bool:
        return self.stem in anatomy.SITES

    @property
    def is_coordinator(self) -> bool:
        return self.stem in COORDINATORS


class LexemeReader:
    def __init__(self, terminology: Terminology) -> None:
        common_names = terminology.common_names()
        self._familiarity = dict.fromkeys(terminology.names.words, Familiarity.IN_A_NAME)
        for word in " ".join(common_names).split():
            self._familiarity[word] = Familiarity.IN_A_COMMON_NAME
        for head, count in Counter(name.split()[-1] for name in common_names).items():
            if count >= _NAMES_OF_A_HEAD:
                self._familiarity[head] = Familiarity.ENDS_COMMON_NAMES
        self._lexemes = Memo(self._describe, 50_000)

    def read(self, words: Sequence[str]) -> list[Lexeme]:
        return [self._lexemes[word] for word in words]

    def _describe(self, token: str) -> Lexeme:
        if token == GAP:
            return Lexeme(GAP, GAP, word_key(GAP), in_names=False, tagger_ids=(0,) * (COLUMNS - 1))
        stemmed = stem(token)
        familiarity = self._familiarity.get(stemmed, Familiarity.UNKNOWN)
        shape_id = 1 + len(Familiarity) * _shape(token) + familiarity
        return Lexeme(
            text=token,
            stem=stemmed,
            key=0 if stemmed in FILLERS or token == "-" else word_key(stemmed),
            in_names=familiarity != Familiarity.UNKNOWN,
            tagger_ids=(*_spelling_ids(token), shape_id),
        )


def _spelling_ids(token: str) -> list[int]:
    """Hashes of the stem, its first and last letters, and the token's own ending. Numbers differ only by length."""
    spelling = b"0" * min(len(token), 4) if token.isdigit() else stem(token).encode(errors="replace")
    ending = token[-2:].lower().encode(errors="replace")
    features = [b"w" + spelling, b"p" + spelling[:5], b"s" + spelling[-4:], b"e" + ending]
    return [_FIRST_HASHED_ID + crc32(feature) % (BUCKETS - _FIRST_HASHED_ID) for feature in features]


def _shape(token: str) -> int:
    """Which of these tests it passes first, or 5 for punctuation."""
    tests = [token.islower(), token.istitle(), token.isupper(), token.isdigit(), token.isalnum()]
    return tests.index(True) if any(tests) else len(tests)
