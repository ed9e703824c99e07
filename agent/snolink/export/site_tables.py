"""Reads columns from a site's OMOP tables: Athena's downloads, or a database's export."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from snolink.errors import SetupError
from snolink.notes.files.header_lines import header_with
from snolink.notes.words import name_key

_LONGEST_CELL = 1 << 27
_WHOLE_NUMBER = re.compile(r"(\d{1,18})(?:\.0)?")


def read_columns(path: Path, *names: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and its cells in these columns. Raises `SetupError`."""
    csv.field_size_limit(max(_LONGEST_CELL, csv.field_size_limit()))  # the NOTE table holds whole notes
    # Only ids and codes are used, so a name in another character set does no harm.
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        if (header := header_with(names, file)) is None:
            columns = ", ".join(names)
            raise SetupError(f"{path} has no header with the columns {columns}; it must be a CSV file in UTF-8")
        above, delimiter, places = header.number, header.delimiter, header.places(names)
        # Athena's files have tabs and no quoting, and some names in them begin with a quotation mark.
        lines = file if delimiter != "\t" or "note_id" in names else (line.replace('"', "") for line in file)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            for row in reader:
                cells = [row[place].strip() if place < len(row) else "" for place in places]
                if any(cells) and name_key(cells[0]) != name_key(names[0]):
                    yield above + reader.line_num, cells
        except csv.Error as error:
            raise SetupError(f"{path}, line {above + reader.line_num}: {error}") from None


def whole_number(cell: str, path: Path, line: int) -> int:
    if number := _WHOLE_NUMBER.fullmatch(cell):
        return int(number[1])
    raise SetupError(f"{path}, line {line}: an id or a code is no whole number; export the table without a spreadsheet")
