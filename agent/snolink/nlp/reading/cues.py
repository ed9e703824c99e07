"""Finds cues: words such as "denies", "history of" or "mother", which often bear on a finding near them."""

from collections.abc import Mapping
from typing import NamedTuple

from snolink.text.tokens import tokenize

_GOVERNING = {"denial", "negation", "doubt", "workup", "condition", "risk", "precaution", "discussed", "family"}
"""The groups of cues that govern the words after them."""
_OF_THE_PAST = {"history", "past"}


class CueMatch(NamedTuple):
    start: int
    end: int
    group: str
    """What the words usually do, such as `denial`; or in capitals, who a person is, such as `MTH`."""

    @property
    def is_person(self) -> bool:
        return self.group.isupper()

    def opens_scope(self, within: "CueMatch | None") -> bool:
        """Whether it governs the words after it, where it stands `within` another cue's scope or none.

        "Denies a history of" is still a denial, so a cue of the past yields to any other.
        """
        if self.group in _OF_THE_PAST:
            return within is None or within.group in _OF_THE_PAST
        return self.is_person or self.group in _GOVERNING


class CueFinder:
    def __init__(self, groups: Mapping[str, str]) -> None:
        """`groups` gives the group of each phrase, which is its lower-case tokens joined by spaces."""
        self._groups = groups
        self._beginnings = {
            " ".join(words[:length]) for words in map(str.split, groups) for length in range(1, len(words) + 1)
        }

    def find(self, text: str) -> list[CueMatch]:
        """In order and without overlap. The longest phrase wins."""
        tokens = tokenize(text)
        words = [word.lower() for word in tokens.words]
        matches, first = [], 0
        while first < len(words):
            stop, group = self._longest_at(words, first)
            if group:
                matches.append(CueMatch(tokens.starts[first], tokens.ends[stop - 1], group))
            first = stop
        return matches

    def _longest_at(self, words: list[str], first: int) -> tuple[int, str | None]:
        """Where the longest phrase from `first` stops, and its group; None for a word that begins none."""
        longest: tuple[int, str | None] = (first + 1, None)
        phrase, stop = words[first], first + 1
        while phrase in self._beginnings:
            if phrase in self._groups:
                longest = (stop, self._groups[phrase])
            if stop == len(words):
                break
            phrase, stop = f"{phrase} {words[stop]}", stop + 1
        return longest
