"""Cuts a note into words, punctuation and line breaks. The note itself is never changed."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from snolink.text.lines import has_blank_line

LINE, PARAGRAPH = "\n", "\n\n"

WORD = r"[^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*(?:['’][sS]\b)?"
"""Letters and digits, with any possessive. An accent may be a code point of its own."""
_NUMBER_OR_LETTERS = r"\d+(?:[./]\d+)+ | \d{4}-\d\d(?:-\d\d)? | \d+ | [^\W\d_]+(?:['’][sS]\b)?"
_ANY_TOKEN = r"""[A-Za-z](?:[/&][A-Za-z])+(?![^\W_])   # n/v/d, s/p
    | {word}
    | [\r\n]\s*   # a line break, with any that follow it
    | _+          # a blank on a form
    | \S"""
_TOKEN = re.compile(_ANY_TOKEN.format(word=WORD), re.VERBOSE)
_TOKEN_WITH_NUMBERS = re.compile(_ANY_TOKEN.format(word=_NUMBER_OR_LETTERS), re.VERBOSE)
_WRAPPED_WIDTHS = range(56, 101)


@dataclass(frozen=True, slots=True)
class Tokens:
    """`words[i]` stands for `text[starts[i]:ends[i]]`. The words of an expanded abbreviation share its offsets."""

    words: list[str]
    starts: list[int]
    ends: list[int]
    sense_probabilities: dict[int, float] = field(default_factory=dict)
    """For a word that came from an ambiguous abbreviation, the probability of that reading."""

    def within(self, start: int, end: int) -> tuple[int, int]:
        """The first word that these characters touch, and the one after the last."""
        return bisect_right(self.ends, start), bisect_left(self.starts, end)

    def sureness(self, first: int, stop: int) -> float:
        """The probability that the abbreviations among these words were read rightly."""
        return min((self.sense_probabilities.get(index, 1.0) for index in range(first, stop)), default=1.0)

    def append(self, word: str, start: int, end: int) -> None:
        self.words.append(word)
        self.starts.append(start)
        self.ends.append(end)


def tokenize(text: str, *, whole_numbers: bool = False) -> Tokens:
    """A line break that only wraps a sentence is no token.

    With `whole_numbers`, a date or a decimal is one token, and "x2d" is three.
    """
    tokens, line_start = Tokens([], [], []), 0
    matches = list((_TOKEN_WITH_NUMBERS if whole_numbers else _TOKEN).finditer(text))
    words = [match[0] for match in matches]
    for index, match in enumerate(matches):
        word, (start, end) = words[index], match.span()
        if word[0] in "\r\n":
            word, width, line_start = _line_break(word), start - line_start, end
            if word == LINE and _is_wrap(words, index, width):
                continue
        tokens.append(word, start, end)
    return tokens


def _line_break(token: str) -> str:
    """One line break becomes `LINE`, and several become `PARAGRAPH`, whichever system wrote them."""
    return PARAGRAPH if has_blank_line(token) else LINE


def _is_wrap(words: list[str], index: int, width: int) -> bool:
    """Whether the sentence goes on after this line break. `width` is the length of the line that it ends."""
    if not 0 < index < len(words) - 1:
        return False
    before, after = words[index - 1], words[index + 1]
    if after.islower():
        return True
    # Letter case says nothing in a note in capitals, or before an eponym: there a full line tells.
    return width in _WRAPPED_WIDTHS and before.isalpha() and after.isalpha() and words[index + 2 : index + 3] != [":"]
