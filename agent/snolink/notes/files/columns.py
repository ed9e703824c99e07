"""Finds a CSV table's header, and which column holds what."""

from dataclasses import dataclass

from snolink.notes.fields import field_names
from snolink.notes.files.header_lines import header_lines
from snolink.settings.reading import ReadingSettings

_HEAD_BYTES = 16384


@dataclass(frozen=True, slots=True)
class TableHeader:
    line: int
    """Counted from 1."""
    delimiter: str
    padded: bool
    """A space follows each delimiter."""
    names: list[str]
    columns: dict[str, list[int]]
    """For each field of the plain note, its columns, best first."""


def find_header(head: bytes, settings: ReadingSettings, *, is_table: bool = False) -> TableHeader | None:
    """A line that names a text column and, unless the file is known to be a table, enough others to be no prose."""
    names = field_names(settings)
    lines = head[:_HEAD_BYTES].removeprefix(b"\xef\xbb\xbf").splitlines()
    found = []
    for number, text, delimiter, cells in header_lines(line.decode(errors="ignore") for line in lines):
        if delimiter in text or is_table:
            columns = {field: [cells.index(name) for name in each if name in cells] for field, each in names.items()}
            if columns["text"] and (is_table or _is_no_prose(cells, columns, number)):
                found.append(TableHeader(number, delimiter, f"{delimiter} " in text, cells, columns))
    # A title such as "Report" also names a text column, but fewer others than the header below it.
    return max(found, key=lambda header: sum(map(bool, header.columns.values())), default=None)


def _is_no_prose(cells: list[str], columns: dict[str, list[int]], line: int) -> bool:
    """A note may hold a table of its own, such as "Date | Patient | Note", and all above it would pass for a title."""
    ids = bool(columns["id"]) + bool(columns["patient"])
    if line == 1:
        return ids > 0
    return ids == 2 or (ids == 1 and "text" in cells[columns["text"][0]] and sum(map(bool, columns.values())) > 2)
