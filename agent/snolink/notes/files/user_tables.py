"""Reads a small table that a user saved from a spreadsheet or typed, by the names of its columns."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from snolink.errors import SetupError
from snolink.notes.content.characters import decode
from snolink.notes.files.header_lines import cells_of, header_with
from snolink.notes.refusal import Refusal


def read_user_table(path: Path, *names: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The line of each row that is not empty, and those of the named cells that it has. Raises `SetupError`."""
    try:
        lines = io.StringIO(decode(path.read_bytes()), newline=None).readlines()
    except OSError as error:
        raise SetupError(f"cannot read {path}: {error.strerror}") from None
    except Refusal:
        raise SetupError(f"{path} is not text: save the table as CSV, or unpack it") from None
    number = 0
    try:
        if (header := header_with(names, lines)) is None:
            raise SetupError(f"{path} has no header with the columns {', '.join(names[:-1])} and {names[-1]}")
        places = dict(zip(names, header.places(names), strict=True))
        for number, cells in _rows(lines, header.number, header.delimiter):
            if any(cell.strip() for cell in cells):
                yield number, {name: " ".join(cells[at].split()) for name, at in places.items() if at < len(cells)}
    except csv.Error as error:
        raise SetupError(f"{path}, after line {number}: {error}") from None


def _rows(lines: list[str], header: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter == "\t":  # such files often leave a quotation mark unclosed, which must not swallow the next rows
        for number, line in enumerate(lines[header:], header + 1):
            yield number, cells_of(line, delimiter)
    else:
        reader = csv.reader(lines[header:], delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            yield header + reader.line_num, cells
