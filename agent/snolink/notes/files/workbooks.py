"""The sheets of an Excel workbook (.xlsx), each as the CSV that the table reader takes."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from snolink.notes.content.office import WORKBOOK
from snolink.notes.refusal import Refusal

UNCALCULATED = "#UNCALCULATED!"
"""Stands for a formula whose result was not saved, as programs other than Excel write them."""
_EXACT_DIGITS = 15
_FEWEST_CELLS = 3
_SENTENCE = re.compile(r"[a-z] \w+[ .]")


def sheets_as_csv(workbook: bytes) -> Iterator[tuple[int, bytes]]:
    """Each visible sheet's number and rows. A row is one line, so that a message names the row that Excel shows."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not needed
            sheets = openpyxl.load_workbook(io.BytesIO(workbook), read_only=True, data_only=True).worksheets
            # One view of a workbook has either the results or the formulas.
            formula_sheets = openpyxl.load_workbook(io.BytesIO(workbook), read_only=True).worksheets
        # Some programs save 0 as each result, and ask Excel to calculate when it opens the file.
        is_stale = b'fullCalcOnLoad="1"' in zipfile.ZipFile(io.BytesIO(workbook)).read(WORKBOOK)
        no_results = (None, 0) if is_stale else (None,)
        for number, (sheet, formulas) in enumerate(zip(sheets, formula_sheets, strict=True), 1):
            if sheet.sheet_state == "visible":
                yield number, _as_csv(sheet, formulas, no_results)
    except MemoryError:
        raise
    except Exception:  # openpyxl meets damage with errors of every type
        raise Refusal("malformed", "the Excel file is damaged") from None


def may_hold_notes(sheet: bytes, columns: int) -> bool:
    """Whether a sheet without a header has a row with so many cells and some words, unlike a cover or a summary."""
    rows = (line[1:-1].split('","') for line in sheet.decode().split("\r\n"))
    return any(sum(map(bool, row)) >= min(columns, _FEWEST_CELLS) and any(map(_SENTENCE.search, row)) for row in rows)


def _as_csv(sheet: Any, formulas: Any, no_results: tuple[int | None, ...]) -> bytes:
    def shown(cell: Any, typed: Any) -> str:
        is_uncalculated = typed.data_type == "f" and cell.data_type == "n" and cell.value in no_results
        return UNCALCULATED if is_uncalculated else _shown(cell)

    sheet.reset_dimensions()  # some programs state too few rows
    formulas.reset_dimensions()
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    width = 0
    for row, typed_row in zip(sheet.iter_rows(), formulas.iter_rows(), strict=True):
        cells = list(map(shown, row, typed_row))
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
