"""Finds the headings and labels in a line of a note.

A heading opens a section ("Family history"). A label only names a value within one ("Pulse:").
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

_WORD = re.compile(r"[^\W\d_]+")
_TITLE_BEFORE_DASH = re.compile(r"[\W\d]{0,6}+([A-Za-z][A-Za-z/& ]{0,41}+)(?:[-–—=;] |(?<= )[-–—]|-(?=[A-Z]))")
"""As in "FHx - gout" or "3. Plan - rest"."""
_BARE_TITLE = re.compile(
    r"\s{0,8}+(O/E|PMHx?|Pmhx?|FHx|Fhx|SHx|DHx|HPC|HPI|Imp|IMP|Plan|PLAN|DDx|ROS|"
    r"(?:[A-Z]{2,12}+ ){1,3}HISTORY|ALLERGIES)\b"
)
"""The few titles that are known without any punctuation: "PMH asthma, gout"."""
_GOES_ON_AS_PROSE = (":", "of ", "was ", "is ", "reviewed")
"""After a title, these make it part of a sentence ("FAMILY HISTORY was reviewed"). A colon is read later."""
_LABEL_START = re.compile(r"(?:.*(?:[.;:,|!?]\s|\s\s|\t|[.;|](?=[A-Z][A-Za-z])))?[\W\d]*", re.S)
"""All that stands before a label: up to the last punctuation or wide gap, and any bullet or number."""
_PLAIN_LABEL_START = re.compile(r"[\W\d]*+(?=[A-Z][a-z]*+(?: [A-Z][a-z]++)*+\Z)")
"""The same where the label is only capitalised words. That is the commonest, and quick to match."""
_REMARK = re.compile(r"\([^()]*\)\W*$")
"""As in "Family history (reviewed)"."""
_YES_OR_NO = re.compile(r"\s{0,3}(?:yes|no|not|present|absent)\b", re.I)
_MEASUREMENT = re.compile(r"\W{0,4}(?:\d{2,3}\b(?! ?y)|heard|present|regular)", re.I)
_LONGEST_HEADING, _MOST_WORDS_OF_A_TITLE = 60, 4
# Also words or diagnoses: these are headings only before a colon.
_AMBIGUOUS = frozenset({"a", "p", "s", "o", "all", "pe", "ap", "dd", "ex", "cc", "pph", "bg", "screening", "ppx"})


@dataclass(slots=True)
class Heading:
    start: int
    end: int
    kind: str | None
    """A kind of section, `label`, or `member` for a relative ("Mother:"). None for a title that is not listed."""
    alone: bool
    """Whether nothing follows it on its line."""

    @property
    def opens_section(self) -> bool:
        return self.kind not in (None, "member", "label")


class HeadingFinder:
    def __init__(self, groups: Mapping[str, list[str]]) -> None:
        """`groups` lists the titles of each kind of section, and under `system` those of the body's systems."""
        self._kinds = {title: kind for kind, titles in groups.items() if kind != "system" for title in titles}
        self._body_systems = frozenset(groups["system"])

    def kind_of(self, title: str) -> str | None:
        return self._kinds.get(_key(_REMARK.sub("", title) if "(" in title else title))

    def is_body_system(self, title: str) -> bool:
        return _key(title) in self._body_systems

    def find(self, offset: int, line: str) -> list[Heading]:
        """The headings and labels of one line, in order. `offset` is where the line starts in its note."""
        whole_line = self._whole_line(offset, line)
        if whole_line and whole_line.kind:
            return [whole_line]
        opening, after_opening = self._opening_title(offset, line)
        without_colon = [heading for heading in (whole_line, opening) if heading]
        return [*without_colon, *self._before_colons(offset, line, after_opening)]

    def _whole_line(self, offset: int, line: str) -> Heading | None:
        """A short line without a colon is a heading if it is a listed title, or is in capitals."""
        title = line.strip()
        if ":" in line[:_LONGEST_HEADING] or len(title) > _LONGEST_HEADING:
            return None
        kind = None if _is_list_item(title) else self._section_of(title)
        is_in_capitals = title.isupper() and title[0].isalpha() and title[-1].isalpha()
        return Heading(offset, offset + len(line), kind, alone=True) if kind or is_in_capitals else None

    def _opening_title(self, offset: int, line: str) -> tuple[Heading | None, int]:
        """The heading that opens the line without a colon, if any, and where the rest of the line starts."""
        found = _TITLE_BEFORE_DASH.match(line)
        if not found or not self._section_of(found[1]):
            found = _BARE_TITLE.match(line)
        if not found:
            return None, 0
        title, rest = found[1].rstrip(), line[found.end() : found.end() + 20]
        kind = self._section_of(title)
        if not kind or rest.lstrip().lower().startswith(_GOES_ON_AS_PROSE) or _is_fetal_heart(title, rest):
            return None, 0
        start = offset + found.start(1)
        return Heading(start, start + len(title), kind, alone=False), found.end()

    def _before_colons(self, offset: int, line: str, first: int) -> Iterator[Heading]:
        """The title before each colon from `first` on."""
        while (colon := line.find(":", first)) >= 0:
            earliest, first = max(first, colon - _LONGEST_HEADING), colon + 1
            if line[colon - 1 : colon].isdigit():  # "10:30"
                continue
            start, kind = self._title_before(line, earliest, colon)
            title, rest = line[start:colon], line[colon + 1 : colon + 30]
            # "Pain: yes" is a mention, and the "A:" after a question is no assessment.
            is_answered = (kind == "label" or title == "A") and _YES_OR_NO.match(rest)
            if title and not is_answered and not (kind and _is_fetal_heart(title, rest)):
                yield Heading(offset + start, offset + colon, kind, alone=not rest.strip(" \t*_"))

    def _title_before(self, line: str, earliest: int, colon: int) -> tuple[int, str | None]:
        """Where the title that ends at `colon` starts, and its kind. It may be empty."""
        plain = _PLAIN_LABEL_START.match(line, earliest, colon)
        lead = plain or _LABEL_START.match(line, earliest, colon)
        start = lead.end() if lead else earliest
        title = line[start:colon]
        kind = self.kind_of(title)
        if "#" in line[earliest:start] and (kind == "label" or _key(title) in _AMBIGUOUS):
            return start, None  # "# PE:" names a problem
        if kind or plain:
            return start, kind
        skipped, kind = self._title_at_end(title)
        return start + skipped, kind

    def _title_at_end(self, text: str) -> tuple[int, str | None]:
        """In a note that lost its line breaks, the start and kind of the title in "no rash FAMILY HISTORY"."""
        later_words = list(_WORD.finditer(_REMARK.sub("", text)))[1:]
        for word in later_words[-_MOST_WORDS_OF_A_TITLE:]:
            before, title = text[: word.start()], text[word.start() :]
            stands_out = title[:2].isupper() or (title[0].isupper() and before.split()[-1].islower())
            kind = self._section_of(title) if stands_out else None
            # "HISTORY" alone is the present illness, but "DENTAL HISTORY" is one title that is not listed.
            if kind and not (kind == "present_illness" and text.isupper()):
                return word.start(), kind
        return 0, None

    def _section_of(self, title: str) -> str | None:
        """The kind of a title that is a heading even without a colon."""
        kind = self.kind_of(title)
        return None if not kind or kind == "label" or _key(title) in _AMBIGUOUS else kind


def _is_list_item(title: str) -> bool:
    """A bullet or a one-word sentence, such as "- allergies" in a list of problems."""
    return (title[0] in "-•" and title[-1] != "-") or (title[-1] in ".," and not title.isupper())


def _is_fetal_heart(title: str, rest: str) -> bool:
    """In obstetrics FH is the fetal heart or the fundal height."""
    return title.lower() == "fh" and _MEASUREMENT.match(rest) is not None


@lru_cache(maxsize=4096)
def _key(title: str) -> str:
    """The title as it is listed: in lower case, without punctuation, numbers or "and"."""
    return " ".join(word for word in _WORD.findall(title.lower()) if word != "and")
