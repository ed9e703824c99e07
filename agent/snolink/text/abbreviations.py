"""Writes out a note's abbreviations, each in the sense that the note itself, the section and nearby words favour."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from snolink.text.definitions import find_definitions
from snolink.text.tokens import LINE, PARAGRAPH, Tokens, tokenize
from snolink.text.words import stem

_NEAR, _FAR = 10, 60
"""In tokens, to either side."""
# By how much each sign multiplies the odds of a sense.
_NEAR_ODDS, _FAR_ODDS = 4.0, 1.6  # for each of its cues
_SPELLED_OUT_ODDS = 3.0  # the note also has its words in full
_HEADING_ODDS = 30.0  # it is no finding, and stands as a heading does: "PE:"
_FINDING_SECTION_ODDS = 5.0  # it is a finding, in a section that lists findings
_FINDING_SECTIONS = ("past_history", "family_history", "problem_list", "review_of_systems")


@dataclass(frozen=True, slots=True)
class Sense:
    meanings: tuple[str, ...]
    """Several for a shorthand that lists findings (n/v/d); none for the ordinary word (ALL, AS)."""
    share: float = 1.0
    """How often the abbreviation has this sense, before any context."""
    cues: frozenset[str] = frozenset()
    """Stems that tend to stand near this sense."""
    is_finding: bool = True


_AS_WRITTEN = Sense(meanings=())


class Abbreviations:
    def __init__(self, senses: Mapping[str, Sequence[Sense]], names: Mapping[str, Sequence[Sequence[str]]]) -> None:
        """Keys of `senses` are exact spellings: the build lists each letter case that is safe to read as one.

        `names` has, by an abbreviation's stem, the other stems of each name that holds it as it is: "ST depression".
        """
        self.senses, self.names = senses, names

    def expand(self, text: str, section_at: Callable[[int], str | None] = lambda _: None) -> Tokens:
        """The note's tokens, with the words of each abbreviation in its place."""
        defined = find_definitions(text)
        tokens = _with_hyphens_joined(tokenize(text), text, defined)
        expanded = Tokens([], [], [])
        for index, (word, start, end) in enumerate(zip(tokens.words, tokens.starts, tokens.ends, strict=True)):
            sense, probability = _AS_WRITTEN, 1.0
            if word in defined:
                sense = Sense((defined[word],))
            elif word in self.senses and not self._is_in_name(tokens.words, index):
                sense, probability = self._choose(tokens.words, index, section_at(start))
            if sense.meanings:
                _write_out(sense, probability, word, start, expanded)
            else:
                expanded.append(word, start, end)
        return expanded

    def _is_in_name(self, words: list[str], index: int) -> bool:
        """Whether its neighbours make a name with it as it stands: "ST depression", "anti-GBM disease"."""
        hyphens = 1 if "-" in (words[index - 1], *words[index + 1 : index + 2]) else 0
        return any(
            _stems_around(words, index, reach=len(others) + hyphens).issuperset(others)
            for others in self.names.get(stem(words[index]), ())
        )

    def _choose(self, words: list[str], index: int, section: str | None) -> tuple[Sense, float]:
        """The likeliest sense, and its probability. Each sign for a sense multiplies its odds."""
        senses = self.senses[words[index]]
        if len(senses) == 1:
            return senses[0], 1.0
        near = _stems_around(words, index, _NEAR) - {stem(words[index])}
        far = _stems_around(words, index, _FAR) - {stem(words[index])}
        opens_a_sentence = index == 0 or words[index - 1] in (LINE, PARAGRAPH, ".")
        is_heading = opens_a_sentence and words[index + 1 : index + 2] == [":"]
        weights = []
        for sense in senses:
            if sense.meanings:
                near_cues, far_cues = len(sense.cues & near), len(sense.cues & (far - near))
                weight = sense.share * _NEAR_ODDS**near_cues * _FAR_ODDS**far_cues
                if " " in sense.meanings[0] and far.issuperset(map(stem, sense.meanings[0].split())):
                    weight *= _SPELLED_OUT_ODDS
            else:
                weight = _ordinary_word_weight(words, index)
            if sense.is_finding and section in _FINDING_SECTIONS:
                weight *= _FINDING_SECTION_ODDS
            if is_heading and not sense.is_finding:
                weight *= _HEADING_ODDS
            weights.append(weight)
        return senses[weights.index(max(weights))], max(weights) / sum(weights)


def _stems_around(words: list[str], index: int, reach: int) -> set[str]:
    return {stem(word) for word in words[max(index - reach, 0) : index + reach + 1]}


def _with_hyphens_joined(tokens: Tokens, text: str, defined: Mapping[str, str]) -> Tokens:
    """Makes one token of each "A-T" that the note defines."""
    if not any("-" in short for short in defined):
        return tokens
    joined, first = Tokens([], [], []), 0
    while first < len(tokens.words):
        start, last = tokens.starts[first], first + 2
        if last < len(tokens.words) and tokens.words[first + 1] == "-" and text[start : tokens.ends[last]] in defined:
            joined.append(text[start : tokens.ends[last]], start, tokens.ends[last])
            first = last + 1
        else:
            joined.append(tokens.words[first], start, tokens.ends[first])
            first += 1
    return joined


def _ordinary_word_weight(words: list[str], index: int) -> float:
    """Capitals mark "ALL" as an abbreviation only among words that are not in capitals."""
    around = [word for word in words[max(index - 4, 0) : index + 5] if word.isalpha()]
    if any(word.islower() for word in around):
        return 0.05
    # Among capitals, "HISTORY OF ALL." is the disease and "ALL WELL" is not.
    ends_an_item = not "".join(words[index + 1 : index + 2]).isalnum()
    return 0.5 if ends_an_item else 20.0


def _write_out(sense: Sense, probability: float, short: str, start: int, target: Tokens) -> None:
    """Appends the words of the sense to `target`. Each member of n/v/d gets the offsets of its own letter."""
    members = [member.span() for member in re.finditer(r"[^/&]+", short)]
    if len(members) != len(sense.meanings):
        members = [(0, len(short))] * len(sense.meanings)
    for position, (meaning, (first, last)) in enumerate(zip(sense.meanings, members, strict=True)):
        if position:
            target.append(",", start + first, start + last)
        # The capitals stay, so that the tagger can tell "the DMD gene" from a disease that is spelt out.
        for word in tokenize(meaning.upper() if short.isupper() else meaning).words:
            if probability < 1:
                target.sense_probabilities[len(target.words)] = probability
            target.append(word, start + first, start + last)
