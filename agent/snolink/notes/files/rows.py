"""One row of a table as a plain JSON note. A cell that a spreadsheet spoiled rejects it."""

import re
from contextlib import suppress
from typing import Any

from snolink.notes.content.characters import decode
from snolink.notes.fields import FROM_ANY_COLUMN, is_true
from snolink.notes.files.columns import TableHeader
from snolink.notes.files.workbooks import UNCALCULATED
from snolink.notes.refusal import Refusal
from snolink.notes.times import written_time
from snolink.notes.words import unless_null
from snolink.settings.reading import ReadingSettings

RowFields = dict[str, Any]
_IDS = ("id", "patient", "encounter")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
# As pandas writes a column with gaps, and as exports keep Excel from dropping leading zeros.
_DRESSED_NUMBER = re.compile(r"""(\d+)\.0|="([^"]+)"|'(\d+)""")
_CELL_ERROR = re.compile(r"#(?:NAME\?|REF!|VALUE!|DIV/0!|NULL!|NUM!|SPILL!|ERROR!)")
_LONGEST_EXCEL_CELL = 32_767
_JSON_NAMES = {
    "error": "iserror",
    "operation": "op",
    "position": "sourcepos",
    "active": "isactive",
    "table": "sourcetable",
}
"""For the fields whose own names are not among those that a JSON note may use."""


def note_of_row(row: list[str], header: TableHeader, settings: ReadingSettings) -> RowFields:
    cells = _decoded_cells(row, header)
    note: RowFields = {"text": cells[header.columns["text"][0]]}
    for field, places in header.columns.items():
        values = [cells[place].strip() for place in (places if field in FROM_ANY_COLUMN else places[:1])]
        values = list(filter(unless_null, values))
        _refuse_spoiled(field, values)
        if field == "error":
            values = list(filter(is_true, values))
        if field != "text" and values:
            note[_JSON_NAMES.get(field, field)] = values if field == "type" and values[1:] else values[0]
    for field in note.keys() & {*_IDS, "line", "seq", "cdcoperation"}:
        if dressed := _DRESSED_NUMBER.fullmatch(note[field]):
            note[field] = next(filter(None, dressed.groups()))
    if len(note["text"]) == _LONGEST_EXCEL_CELL:
        raise Refusal("malformed", f"the text has {_LONGEST_EXCEL_CELL:,} characters, so Excel has cut it short")
    if header.columns["line"]:  # or a row without its number would supersede the rows before it
        note.setdefault("line", "1")
    if "date" in note:  # the agent that reads a topic does not know this table's order of day and month
        note["date"] = written_time(note["date"], settings).spelling
    with suppress(Refusal, KeyError):
        note["updated"] = written_time(note["updated"], settings).spelling
    return note


def _decoded_cells(row: list[str], header: TableHeader) -> list[str]:
    """At least one for each column. `row` holds the file's bytes as Latin-1."""
    text_place, surplus = header.columns["text"][0], row[len(header.names) :]
    # A bare comma in the text moves every cell after it, even if only an empty one falls off the end.
    is_shifted = surplus and any(place > text_place for places in header.columns.values() for place in places)
    is_short = len(row) <= max([text_place, *header.columns["patient"][:1]])
    if is_shifted or is_short or any(cell.strip() for cell in surplus):
        raise Refusal("malformed", f"the row has {len(row)} cells and the header {len(header.names)}; quote the text")
    cells = decode("\x1f".join(row).encode("latin-1")).split("\x1f")
    if len(cells) != len(row):
        raise Refusal("malformed", "the row holds binary data")
    return cells + [""] * len(header.names)


def _refuse_spoiled(field: str, values: list[str]) -> None:
    if UNCALCULATED in values:
        raise Refusal("malformed", f"the {field} column has a formula without its result; save the file in Excel")
    if any(map(_CELL_ERROR.fullmatch, values)):
        raise Refusal("malformed", f"a spreadsheet put an error in the {field} column; export it as text")
    if field in _IDS and any(map(_ROUNDED.fullmatch, values)):
        raise Refusal("malformed", f"a spreadsheet rounded the {field} column; export it as text")
