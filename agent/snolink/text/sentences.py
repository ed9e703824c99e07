"""Where a note's sentences begin. A list item or a line of a form is a sentence; a wrapped line is not."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from snolink.text.lines import WIDEST_WRAP, has_blank_line, split_lines
from snolink.text.word_lists import WordLists

# Each place where a sentence may end. One class of characters comes first, so that the search skips quickly.
# An empty named group tells which kind matched; a match without one is left to `Sentences._ends_sentence`.
_BREAK = r"""[\n\r\u2028\f.!?•|/]
    (?: (?<=\s) \s* (?P<line_break>)
      | (?<=[^.]\.) {no_abbreviation}                         # a plain stop, within a line or at its end
        (?: [ ]++ (?=\w) (?P<plain_stop>) | [\r\n] \s*+ (?P<stop_at_line_end>) )
      | (?<=[.!?]) ["”’')\]]* (?: [ \t\xa0]+ | (?=[\r\n]) )   # any other stop
      | (?<=[.!?]) (?=[A-Z][A-Za-z])                          # a stop that lost its space
      | (?<=[•|]) | (?<=/)/ )                                 # a bullet, a bar or "//" within a line"""
_ITEM = re.compile(r"[-*•·▪◦●○■–—>#☐☑☒✓✔✗]|\d{1,2}[.)](?!\d)|\(?[a-z]\)|\[[ xX✓]?\]|\([-+ xX]\)|o[ \t]")
"""The bullet, number or tick box that begins an item of a list."""
_LABEL = re.compile(r"[A-Za-z][\w/&' -]{0,35}:")
_ANSWER = re.compile(r"(?:a(?:nswer)?: *)?(?:(?:no|n|yes|y|none|denie[sd])\b|not (?:at all|any ?more)|[\[☐☒])", re.I)
"""The answer to a question on a form. It belongs to the question's sentence."""
_ANSWERED = re.compile(r"(?:[:=?/.-] ?|  |\t)(?:no|denie[sd])\Z", re.I)
"""In "Fever: no" the last word is an answer, and denies nothing on the next line."""
_FIRST_WORD = re.compile(r"\S{1,30}")
_SHORTEST_WRAPPED_LINE, _LONG_LINE = 38, 55
_FULL_LINE = 0.8
"""A line that the next word would bring to this share of the note's width had no room for that word."""


class _OpenList(NamedTuple):
    """The list that is being read."""

    lead_in: tuple[int, int]
    is_bulleted: bool


class Sentences:
    """The sentences of one note, found in a single pass."""

    def __init__(self, text: str, section_starts: Sequence[int], lists: WordLists) -> None:
        """`section_starts` is sorted and begins with 0. No sentence or list goes on into another section."""
        self._text, self._word_kinds = text, lists.sentence_end_kinds
        self._width = max(map(len, split_lines(text)))
        self._section_starts = section_starts
        self._lead_ins: dict[int, tuple[int, int]] = {}
        """By the start of each sentence that has one."""
        self._own_starts = [0]
        """Those that punctuation and line breaks give, whatever the sections."""
        self._split(_break_pattern(lists))
        self._edges = sorted({*self._own_starts, *section_starts, len(text)})

    @property
    def starts(self) -> list[int]:
        return self._edges[:-1]

    def around(self, offset: int) -> tuple[int, int]:
        """The bounds of the sentence that holds `offset`, which is in the text."""
        index = bisect_right(self._edges, offset)
        return self._edges[index - 1], self._edges[index]

    def lead_in(self, offset: int) -> tuple[int, int] | None:
        """The bounds of the words, such as "Call us if you have:", that introduce the list holding `offset`."""
        if not self._lead_ins:
            return None
        sentence_start = self._own_starts[bisect_right(self._own_starts, offset) - 1]
        section_start = self._section_starts[bisect_right(self._section_starts, offset) - 1]
        lead_in = self._lead_ins.get(sentence_start)
        return lead_in if lead_in and section_start < lead_in[1] else None

    def _split(self, breaks: re.Pattern[str]) -> None:
        """Records the start and the lead-in of each sentence."""
        text, line_start = self._text, 0
        open_list: _OpenList | None = None
        for found in breaks.finditer(text):
            kind, next_start = found.lastgroup, found.end()
            if kind == "stop_at_line_end" and not open_list:
                line_start = next_start  # after a stop, the line neither wraps nor leads in
            elif kind in ("stop_at_line_end", "line_break"):
                line_end = found.start() if kind == "line_break" else found.start() + 1
                line, line_start = text[line_start:line_end].rstrip(), next_start
                blank_follows = has_blank_line(found[0])
                item_follows = _ITEM.match(text, next_start) is not None
                if not (blank_follows or item_follows) and self._wraps(line, next_start):
                    continue
                # A lead-in ends in a colon, or breaks off before the first item: "She denies".
                if line.endswith(":") or (item_follows and not open_list and self._is_unfinished(line)):
                    open_list = _OpenList(lead_in=(self._own_starts[-1], line_end), is_bulleted=item_follows)
                elif open_list:
                    # Bullets show how far their list goes. A list without them ends at a blank line or a label.
                    is_set_apart = blank_follows or _LABEL.match(text, next_start)
                    goes_on = item_follows if open_list.is_bulleted else not is_set_apart
                    open_list = open_list if goes_on else None
            elif kind != "plain_stop" and not self._ends_sentence(found.start(), next_start):
                continue
            self._own_starts.append(next_start)
            if open_list:
                self._lead_ins[next_start] = open_list.lead_in

    def _ends_sentence(self, mark: int, next_start: int) -> bool:
        """Whether the punctuation at the offset `mark` does."""
        text = self._text
        if text[mark] == "?":
            # A question mark also marks doubt ("Imp: ? gout"), or precedes the answer on a form ("Fever? No").
            is_question = text[mark - 1 : mark].isalpha() and text[next_start - 1].isspace()
            return is_question and not _ANSWER.match(text, next_start)
        if text[mark] == "|":  # "Fever | No"
            next_cell = next_start + 1 if text.startswith(" ", next_start) else next_start
            return not _ANSWER.match(text, next_cell)
        if text[mark] != ".":
            return True
        if text[mark - 1 : mark] == ".":  # the dotted line between a question and its answer
            return not _ANSWER.match(text, next_start)
        kind = self._word_kinds.get(_last_word(text[max(0, mark - 8) : mark]))
        return kind != "abbreviation" and not (kind == "short" and text[next_start : next_start + 1].islower())

    def _wraps(self, line: str, next_start: int) -> bool:
        """Whether the sentence that ends `line` goes on at `next_start`."""
        found = _FIRST_WORD.match(self._text, next_start)
        if not found or line.endswith((".", ":", "!")):
            return False
        if line.endswith("?"):
            return _ANSWER.match(self._text, next_start) is not None
        next_word, label_follows = found[0], _LABEL.match(self._text, next_start)
        if label_follows and not next_word.islower():
            return False
        if self._is_unfinished(line):
            return len(line) > 3 or not next_word.istitle()  # "No" alone, above a new sentence, is an answer
        if next_word.lower() in ("or", "and", "nor", "of"):
            return True
        if len(line) < _SHORTEST_WRAPPED_LINE or (label_follows and next_word.endswith(":")):
            return False
        # The words do not tell, so the length of the line must.
        is_full = len(line) + len(next_word) >= _FULL_LINE * self._width and self._width <= WIDEST_WRAP
        if next_word[0].islower():
            return is_full or _LONG_LINE <= len(line) <= WIDEST_WRAP
        is_capitalised = next_word[0].isupper() and next_word[1:2].islower()
        return is_full and len(line) >= _LONG_LINE and not is_capitalised

    def _is_unfinished(self, line: str) -> bool:
        """Whether it ends as no sentence does: in a comma, or in a word such as "of" or "denies"."""
        if line.endswith((",", "/", "&", "(")):
            return True
        return self._word_kinds.get(_last_word(line[-12:])) == "unfinished" and not _ANSWERED.search(line[-8:])


def _last_word(text: str) -> str:
    return split_lines(text)[-1].rpartition(" ")[2].lstrip("(").lower()


@lru_cache(maxsize=4)
def _break_pattern(lists: WordLists) -> re.Pattern[str]:
    """`_BREAK`, with the abbreviations after which a stop is not plain."""
    # A look behind has one width, so there is one for each length of abbreviation.
    by_length = defaultdict(list)
    for word, kind in lists.sentence_end_kinds.items():
        if kind != "unfinished":
            by_length[len(word)].append(re.escape(word))
    tests = (rf"(?<!\b(?i:{'|'.join(words)})\.)" for words in by_length.values())
    return re.compile(_BREAK.format(no_abbreviation="".join(tests)), re.VERBOSE)
