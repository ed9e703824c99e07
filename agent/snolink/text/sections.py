"""The sections of a note, found by their headings.

A section is "run-in" if its text begins on its heading's line: "PMH: gout".
"""

import re
from bisect import bisect_right
from dataclasses import dataclass

from snolink.text.headings import Heading, HeadingFinder
from snolink.text.lines import WIDEST_WRAP, has_blank_line, split_lines
from snolink.text.word_lists import WordLists

_SAYS_NONE = re.compile(r"\W*(?:nil|none|nkd?a|no known (?:drug )?allergies|non-?contributory|unknown|nad)\W*$", re.I)
_OPENS_WITH_NONE = re.compile(r"[:\s-]{1,4}(?:nil|none|nkda|non-?contributory)(?: \w+){0,2}\. ", re.I)
"""After a heading: "PMH: none of note. Fell today"."""
_LIST_GOES_ON = re.compile(r"[ \t]+\S|[-*•(]|\d[.)]|[a-z]++(?!:|/e\b)")
"""A line that is indented, bulleted or numbered, or begins in lower case without being a label."""
_REACTION = re.compile(r"[\w/]{3,20}(?: \w+)?(?: [-–] | ?\(|: | causes? )[^.]{0,40}\.?\s*$")
"""A line of a list of allergies: "Penicillin - rash", "codeine causes nausea"."""
_NARRATIVE = re.compile(
    r"(?:[\r\n]|\. +)((?:(?:(?P<pronoun>s?he)|(?:the )?patient|pt|this [\w -]{5,30}) (?:now |was |is )?)?"
    r"(?:present(?:s|ed|ing)|comes in|came in|attend(?:s|ed)|arrived|admitted (?:today|with|from)|brought in|biba|"
    r"c/o|complain\w+ of)|(?P<now>now)|today|currently c/o|o/e|on (?:exam\w*|arrival|admission|presentation|review)|"
    r"(?:physical )?exam\w*|vitals|in the ed)\b",
    re.I,
)
"""The start of a sentence about today's visit."""
_SHORTEST_WRAPPED_LINE, _LONGEST_FAMILY_ITEM = 50, 30

_BACKGROUND = frozenset(
    {"past_history", "family_history", "family_social_history", "allergies", "immunizations", "resolved_problems"}
)
"""These also end where the note turns to today."""
_BOUNDED = _BACKGROUND | {"consent", "risks", "return_precautions", "differential"}
"""These change the meaning of all that they hold, so they end with their content, even before the next heading."""
_RESUMED = frozenset({"plan", "assessment", "course", "instructions"})
"""These go on after a one-line section, such as "DDx: ...", inside them."""


@dataclass(frozen=True, slots=True)
class Sections:
    """Section `i` begins at `starts[i]` and is of `kinds[i]`. The first begins at 0, and None is no known kind."""

    starts: list[int]
    kinds: list[str | None]
    heading_starts: list[int]
    heading_ends: list[int]

    def at(self, offset: int) -> str | None:
        """The kind of section that holds `offset`: a group of the list of headings."""
        return self.kinds[bisect_right(self.starts, offset) - 1]

    def around(self, offset: int, length: int) -> tuple[int, int]:
        """The bounds of the section that holds `offset`, in a text of this length."""
        index = bisect_right(self.starts, offset)
        return self.starts[index - 1], self.starts[index] if index < len(self.starts) else length

    def between(self, start: int, end: int) -> "Sections":
        """Those of the text between these offsets, as if that were the note."""
        first, stop = bisect_right(self.starts, start) - 1, bisect_right(self.starts, end)
        headings = slice(bisect_right(self.heading_ends, start), bisect_right(self.heading_starts, end))
        return Sections(
            [max(offset - start, 0) for offset in self.starts[first:stop]],
            self.kinds[first:stop],
            [offset - start for offset in self.heading_starts[headings]],
            [offset - start for offset in self.heading_ends[headings]],
        )

    def in_heading(self, start: int, end: int) -> bool:
        """Whether the span is a heading or a label, and so no mention. "Asthma: No" and "# Gout:" are mentions."""
        index = bisect_right(self.heading_starts, start) - 1
        return index >= 0 and end <= self.heading_ends[index]


def find_sections(text: str, lists: WordLists) -> Sections:
    """A heading stands alone on its line or before a colon or dash; the same words in a sentence open nothing."""
    builder = _SectionBuilder(text, lists.heading_finder)
    offset = 0
    for line in split_lines(text):
        if line and not line.isspace():
            builder.read_line(offset, line)
        offset += len(line) + 1
    return builder.sections


class _SectionBuilder:
    """Reads a note line by line, and keeps track of the section that is open."""

    def __init__(self, text: str, headings: HeadingFinder) -> None:
        self._text, self._headings = text, headings
        self.sections = Sections([0], [None], [], [])
        self._kind: str | None = None
        self._outer: str | None = None
        """The kind that goes on when the open section ends without a new heading."""
        self._is_run_in = False
        self._last_line, self._last_end = "", 0
        """The latest line, without any heading of a section, and where it ends."""

    def read_line(self, offset: int, line: str) -> None:
        if self._kind in _BOUNDED and self._is_run_in and self._run_in_ends(self._text[self._last_end : offset], line):
            self._begin(offset, self._outer)
        self._last_line, self._last_end = line, offset + len(line)
        position = offset
        for heading in self._headings.find(offset, line):
            self._end_background(position, heading.start)
            self._read_heading(heading)
            position = heading.end
        self._end_background(position, self._last_end)

    def _begin(self, offset: int, kind: str | None) -> None:
        self.sections.starts.append(offset)
        self.sections.kinds.append(kind)
        self._kind = kind

    def _read_heading(self, heading: Heading) -> None:
        if heading.opens_section or heading.kind == "label":
            self.sections.heading_starts.append(heading.start)
            self.sections.heading_ends.append(heading.end)
        if heading.opens_section:
            self._is_run_in = not heading.alone
            is_an_aside = heading.kind in _BOUNDED and self._is_run_in
            if not is_an_aside:
                self._outer = heading.kind if heading.kind in _RESUMED else None
            self._begin(heading.start, heading.kind)
            # No more is copied than shows whether it wraps: one line may hold a whole note.
            self._last_line = self._text[heading.end : min(self._last_end, heading.end + WIDEST_WRAP + 1)]
        elif self._kind in _BOUNDED and self._ends_section(heading):
            self._begin(heading.start, self._outer)

    def _end_background(self, start: int, end: int) -> None:
        """Ends such a section if this text turns to today without a heading: "PMH: gout. Presented with a cough"."""
        if self._kind not in _BACKGROUND:
            return
        if self._is_run_in and (none := _OPENS_WITH_NONE.match(self._text, start, end)):
            self._begin(none.end(), self._outer)
            return
        found = _NARRATIVE.search(self._text, max(0, start - 1), end)
        # In a family history, "he presented" and "now" go on about a relative.
        if found and not (self._kind == "family_history" and (found["pronoun"] or found["now"])):
            self._begin(max(start, found.start(1)), self._outer)

    def _run_in_ends(self, gap: str, line: str) -> bool:
        """Whether the open run-in section ends before this line. `gap` is the space between it and the last."""
        last = self._last_line.rstrip()
        if has_blank_line(gap) or _SAYS_NONE.match(last):
            return True
        if _LIST_GOES_ON.match(line) or last.endswith((",", ";", ":", " and", " or")):
            return False
        if self._kind == "allergies":
            return not _REACTION.match(line)
        is_wrapped = not last.endswith(".") and _SHORTEST_WRAPPED_LINE <= len(last) <= WIDEST_WRAP
        is_family_item = self._kind == "family_history" and len(line) <= _LONGEST_FAMILY_ITEM and ":" not in line
        return not (is_wrapped or is_family_item)

    def _ends_section(self, heading: Heading) -> bool:
        """Whether a label or unknown title ends the section. "Diabetes: mother" and "Penicillin: rash" do not."""
        title = self._text[heading.start : heading.end]
        if heading.kind == "member" or title.lower().startswith("reaction"):
            return False
        # A full past history is often ordered by problem ("# Gout:") or by body system.
        is_full_history = self._kind == "past_history" and not self._is_run_in
        if "#" in self._text[max(0, heading.start - 2) : heading.start]:
            return not is_full_history
        if heading.kind == "label" or self._headings.is_body_system(title):
            return not is_full_history and self._kind != "risks"
        # Outside a past history, three words before a colon are more likely a title than an item.
        may_be_a_title = heading.alone or (self._kind != "past_history" and title.count(" ") > 1)
        return may_be_a_title and self._stands_apart(heading)

    def _stands_apart(self, heading: Heading) -> bool:
        """An unknown title follows a blank line, and is not the first thing under the heading before it."""
        before = self._text[max(0, heading.start - 200) : heading.start].replace("\r\n", "\n").replace("\r", "\n")
        above = before.rstrip()
        gap, line_above = before[len(above) :], above.rpartition("\n")[2]
        if not has_blank_line(gap) or self._headings.kind_of(line_above) == self._kind:
            return False
        # Among capitals, a line in capitals is no sign of a title.
        return self._text.startswith(":", heading.end) or not above[-40:].isupper()
