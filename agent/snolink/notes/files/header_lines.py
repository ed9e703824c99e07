"""The ways to read the top of a delimited file as its header. Every reader of a table chooses among them."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from snolink.notes.words import name_key

_TITLE_LINES = 30
_DELIMITERS = ",;\t|"


class HeaderLine(NamedTuple):
    number: int
    """Counted from 1."""
    text: str
    delimiter: str
    names: list[str]
    """The `name_key` of each cell."""

    def places(self, names: Sequence[str]) -> list[int]:
        return [self.names.index(name_key(name)) for name in names]


def header_lines(lines: Iterable[str]) -> Iterator[HeaderLine]:
    """Each of the first lines, since a title may stand above the header, with each delimiter."""
    for number, text in enumerate(islice(lines, _TITLE_LINES), 1):
        for delimiter in _DELIMITERS:
            if delimiter in text or delimiter == ",":  # a table may have one column
                yield HeaderLine(number, text, delimiter, list(map(name_key, cells_of(text, delimiter))))


def header_with(names: Sequence[str], lines: Iterable[str]) -> HeaderLine | None:
    """The first that has all these columns. No line after it is read."""
    wanted = set(map(name_key, names))
    return next((header for header in header_lines(lines) if wanted.issubset(header.names)), None)


def cells_of(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
