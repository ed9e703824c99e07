"""Mends one slip of the finger: a letter missed, added, mistaken or swapped. The first letter is taken as meant."""

from collections.abc import Collection, Iterable, Sequence

_LENGTHS = range(5, 41)
"""Of the words that may be mended. One slip often turns a shorter word into another."""


def is_misspelt(words: Sequence[str], name: Sequence[str]) -> bool:
    """Whether the words are the name but for one slip, of a letter or of a space."""
    typed = "".join(word for word in words if word not in name)
    meant = "".join(word for word in name if word not in words)
    return bool(typed) and abs(len(typed) - len(meant)) < 2 and not _slips(typed).isdisjoint(_slips(meant))


class Speller:
    def __init__(self, wanted: Iterable[str], known: Collection[str]) -> None:
        """Only `wanted` words are suggested, and `known` ones are never mended."""
        self._known = known
        self._meant: dict[str, set[str]] = {}
        """By each of their `_slips`, the wanted words."""
        for word in {word for word in wanted if len(word) in _LENGTHS}:
            for slip in _slips(word):
                self._meant.setdefault(slip, set()).add(word)

    def respelt(self, word: str) -> str | None:
        """The word that was meant. None if it is known, is near no word, or could stand for two: "hyporglycemia"."""
        if word in self._known or len(word) not in _LENGTHS:
            return None
        meant = {each for slip in _slips(word) for each in self._meant.get(slip, ())}
        return meant.pop() if len(meant) == 1 else None


def _slips(word: str) -> frozenset[str]:
    """The word, and the word without any one letter. Two words that are one slip apart share one of these."""
    gaps = range(1, len(word)) if len(word) in _LENGTHS else ()
    return frozenset([word, *[word[:gap] + word[gap + 1 :] for gap in gaps]])
