"""The sheets of an Excel workbook (.xlsx), each as the CSV that the table reader takes."""

import csv
import datetime
import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

from snolink.notes.refusal import Refusal

_EXACT_DIGITS = 15
_FEWEST_CELLS = 3
_SENTENCE = re.compile(r"[a-z] \w+[ .]")


def sheets_as_csv(workbook: bytes) -> Iterator[tuple[int, bytes]]:
    """Each visible sheet's number and rows. A row is one line, so that a message names the row that Excel shows."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not needed
            sheets = openpyxl.load_workbook(io.BytesIO(workbook), read_only=True, data_only=True).worksheets
        for number, sheet in enumerate(sheets, 1):
            if sheet.sheet_state == "visible":
                yield number, _as_csv(sheet)
    except MemoryError:
        raise
    except Exception:  # openpyxl meets damage with errors of every type
        raise Refusal("malformed", "the Excel file is damaged") from None


def may_hold_notes(sheet: bytes, columns: int) -> bool:
    """Whether a sheet without a header has a row with so many cells and some words, unlike a cover or a summary."""
    rows = (line[1:-1].split('","') for line in sheet.decode().split("\r\n"))
    return any(sum(map(bool, row)) >= min(columns, _FEWEST_CELLS) and any(map(_SENTENCE.search, row)) for row in rows)


def _as_csv(sheet: Any) -> bytes:
    sheet.reset_dimensions()  # some programs state too few rows
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    width = 0
    for row in sheet.iter_rows():
        cells = [_shown(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        writer.writerow(cells + [""] * (width - len(cells)))
    return out.getvalue().encode()


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.date().isoformat() if value.time() == datetime.time() else value.isoformat()
    if type(value) in (int, float) and value == int(value):
        if abs(value) >= 10**_EXACT_DIGITS:
            return f"{value:E}"  # Excel has dropped its last digits, and the table reader will say so
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0  # leading zeros are only a format
        return f"{int(value):0{digits}}"
    # A vertical tab is Office's own break within a line, and is read as one.
    return "" if value is None else str(value).replace("\r\n", "\v").replace("\r", "\v").replace("\n", "\v")
