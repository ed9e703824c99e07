"""Turns the rows of a CSV table into plain JSON notes."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from snolink.notes.content.characters import decode
from snolink.notes.events import Rejected
from snolink.notes.fields import FROM_ANY_COLUMN, is_true
from snolink.notes.files.columns import TableHeader, find_header
from snolink.notes.files.cutting import Cut
from snolink.notes.files.streams import Chunks, as_file
from snolink.notes.refusal import Refusal, oversized
from snolink.notes.times import written_time
from snolink.notes.words import name_key, unless_null
from snolink.settings.reading import ReadingSettings

_DIGIT = re.compile(r"\d")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
# As pandas writes a column with gaps, and as exports keep Excel from dropping leading zeros.
_DRESSED_NUMBER = re.compile(r"""(\d+)\.0|="([^"]+)"|'(\d+)""")
_CELL_ERROR = re.compile(r"#(?:NAME\?|REF!|VALUE!|DIV/0!|NULL!|NUM!|SPILL!|ERROR!)")
_LONGEST_EXCEL_CELL = 32_767
_ROW_COUNT = re.compile(r"\(?\d+ rows?(?: affected| selected)?[.)]?|Completion time: .*")
_BROKEN_TEXT = Rejected("malformed", "a text seems to go on over several lines without quotation marks; quote it")
_JSON_NAMES = {
    "error": "iserror",
    "operation": "op",
    "position": "sourcepos",
    "active": "isactive",
    "table": "sourcetable",
}
_Fields = dict[str, Any]
_Row = tuple[str, _Fields | Rejected]
"""A row's place in the table, and its note."""


def cut_table(chunks: Chunks, header: TableHeader, settings: ReadingSettings) -> Iterator[Cut]:
    if missing := [field for field in settings.csv_columns if not header.columns[field]]:
        raise Refusal("malformed", f"the table has no column {settings.csv_columns[missing[0]]!r}; see --csv-columns")
    for _, group in itertools.groupby(_notes(chunks, header, settings), _numbered_note):
        for place, note in _joined(group, settings.max_record_bytes):
            yield (place, b"", note) if isinstance(note, Rejected) else (place, orjson.dumps(note), None)


def _numbered_note(row: _Row) -> object:
    """Warehouses keep a long note in numbered rows. As notes of their own, each would supersede the one before."""
    place, note = row
    return (note.get("id", place),) if isinstance(note, dict) and "line" in note else place


def _joined(rows: Iterator[_Row], limit: int) -> Iterator[_Row]:
    """The notes that the numbered rows of one id make: one for each version."""
    numbered: list[tuple[str, _Fields]] = []
    size = 0
    for place, row in rows:
        if isinstance(row, Rejected) or "line" not in row:
            yield place, row
            return
        numbered.append((place, row))
        if (size := size + len(row["text"].encode()) + 1) > limit:
            yield numbered[0][0], oversized(limit).rejected
            return
    # Without a column for the version, only their dates tell two rows with one number apart.
    has_repeats = len({row["line"] for _, row in numbered}) < len(numbered)
    versions: dict[object, list[tuple[str, _Fields]]] = {}
    for place, row in numbered:
        versions.setdefault(row.get("version") or (has_repeats and row.get("date")), []).append((place, row))
    for version in versions.values():
        yield version[0][0], _one_note([row for _, row in version])


def _one_note(rows: list[_Fields]) -> _Fields | Rejected:
    texts = {row["line"]: row["text"] for row in rows}
    numbers = [str(number) for number in range(1, len(rows) + 1)]
    if texts.keys() != set(numbers) or len({row.get("patient") for row in rows}) > 1:
        return Rejected("malformed", "the note's lines do not count from 1; sort by id and line, or rename line")
    first = next(row for row in rows if row["line"] == "1")
    return first | {"text": " ".join(texts[number] for number in numbers)}


def _notes(chunks: Chunks, header: TableHeader, settings: ReadingSettings) -> Iterator[_Row]:
    """A row without quotation marks waits for the next line, which may prove to be the rest of its text."""
    waiting: _Row | None = None
    try:
        for place, note, is_quoted in _rows(chunks, header, settings):
            if waiting:
                yield (waiting[0], note) if note is _BROKEN_TEXT else waiting
            waiting = None if is_quoted or isinstance(note, Rejected) else (place, note)
            if waiting is None:
                yield place, note
    except Exception:  # the file breaks off, and that is reported after its last whole row
        yield from filter(None, [waiting])
        raise
    yield from filter(None, [waiting])


def _rows(
    chunks: Chunks, header: TableHeader, settings: ReadingSettings
) -> Iterator[tuple[str, _Fields | Rejected, bool]]:
    """Each row's place and note, and whether its text was in quotation marks."""
    limit = settings.max_record_bytes
    csv.field_size_limit(max(limit, csv.field_size_limit()))
    # Latin-1 keeps each byte as it is, so rows are cut before they are decoded and a bad one spoils only itself.
    file = io.TextIOWrapper(as_file(chunks), "latin-1", newline="")
    last_line = ""

    def lines() -> Iterator[str]:
        nonlocal last_line
        for last_line in itertools.islice(_bounded_lines(file, limit), header.line, None):  # noqa: UP028
            yield last_line

    rows = csv.reader(lines(), delimiter=header.delimiter, strict=True, skipinitialspace=header.padded)
    within_broken_row = False
    while True:
        place = f"line {header.line + rows.line_num + 1}"
        try:
            row = next(rows, None)
        except csv.Error as error:
            detail = f"a quotation mark is unclosed or not doubled, up to line {header.line + rows.line_num}"
            yield place, oversized(limit).rejected if "limit" in str(error) else Rejected("malformed", detail), False
            within_broken_row = True
            continue
        if row is None:
            return
        if _is_filler(row) or _is_header(row, header):
            continue
        if _is_another_header(row, header, settings):
            detail = "a table with other columns begins here, and was not read; give it a file of its own"
            yield place, Rejected("malformed", detail), False
            return
        within_broken_row = within_broken_row and not _starts_a_row(row, header)
        if within_broken_row or _is_prose(row, header):
            yield place, _BROKEN_TEXT, False
            continue
        try:
            note = _note(row, header, settings)
        except Refusal as refusal:
            yield place, refusal.rejected, False
        else:
            ending = row[header.columns["text"][0]][-20:].rpartition("\n")[2].replace('"', '""')
            yield place, note, f'{ending}"' in last_line


def _is_filler(row: list[str]) -> bool:
    """An empty row, a rule under the header, or the count of rows that a database's client prints."""
    return not any(cell.strip(" \t\x1a-") for cell in row) or (len(row) == 1 and bool(_ROW_COUNT.fullmatch(row[0])))


def _is_header(row: list[str], header: TableHeader) -> bool:
    """Files that were joined keep theirs."""
    return len(row) == len(header.names) and all(
        name_key(cell) == name for cell, name in zip(row, header.names, strict=True)
    )


def _is_another_header(row: list[str], header: TableHeader, settings: ReadingSettings) -> bool:
    """Read under the first header, its note ids could pass for patients."""
    if len(row) < 2 or any(_DIGIT.search(cell) or not cell.isprintable() for cell in row):
        return False
    return find_header(header.delimiter.join(row).encode("latin-1"), settings) is not None


def _is_prose(row: list[str], header: TableHeader) -> bool:
    """A later line of a text without quotation marks: "has fever, cough, gout" is no note about a patient "cough"."""
    has_spaced_commas = not header.padded and all(cell.startswith(" ") for cell in row[1:])
    if len(row) < len(header.names):
        starts_with_id = len(row) > 1 and _DIGIT.search(row[0]) and " " not in row[0].strip()
        return not starts_with_id and (len(row) <= header.columns["text"][0] or " " in row[0].strip())
    if not has_spaced_commas:
        return False
    ids = [row[place].strip() for place in header.columns["id"][:1] + header.columns["patient"][:1]]
    return bool(ids) and (any(" " in each for each in ids) or not any(map(_DIGIT.search, ids)))


def _starts_a_row(row: list[str], header: TableHeader) -> bool:
    """The rest of a broken row's text must not pass for a note: "BP 120/80, HR 70, no fever" has three cells too."""
    ids = header.columns["id"] + header.columns["patient"]
    return len(row) == len(header.names) and all(" " not in row[place].strip() for place in ids) and row[-1][:1] != " "


def _bounded_lines(file: io.TextIOWrapper, limit: int) -> Iterator[str]:
    while line := file.readline(limit + 1):
        if len(line) > limit:
            raise Refusal("too-large", oversized(limit).rejected.detail + "; the rest of the table was not read")
        yield line


def _note(row: list[str], header: TableHeader, settings: ReadingSettings) -> _Fields:
    (text_place, *_), surplus = header.columns["text"], row[len(header.names) :]
    patient_places = header.columns["patient"][:1]
    # A bare comma in the text moves every cell after it, even if only an empty one falls off the end.
    shifted = surplus and any(place > text_place for places in header.columns.values() for place in places)
    if shifted or any(cell.strip() for cell in surplus) or len(row) <= max([text_place, *patient_places]):
        raise Refusal("malformed", f"the row has {len(row)} cells and the header {len(header.names)}; quote the text")
    cells = decode("\x1f".join(row).encode("latin-1")).split("\x1f")
    if len(cells) != len(row):
        raise Refusal("malformed", "the row holds binary data")
    cells += [""] * len(header.names)
    note: _Fields = {"text": cells[text_place]}
    for field, places in header.columns.items():
        values = [cells[place].strip() for place in (places if field in FROM_ANY_COLUMN else places[:1])]
        values = list(filter(unless_null, values))
        if field == "error":
            values = list(filter(is_true, values))
        if field != "text" and values:
            note[_JSON_NAMES.get(field, field)] = values if field == "type" and values[1:] else values[0]
    for field in note.keys() & {"id", "patient", "encounter"}:
        if _ROUNDED.fullmatch(note[field]):
            raise Refusal("malformed", f"a spreadsheet rounded the {field} column; export it as text")
        if dressed := _DRESSED_NUMBER.fullmatch(note[field]):
            note[field] = next(filter(None, dressed.groups()))
    if any(_CELL_ERROR.fullmatch(note.get(field, "")) for field in ("id", "patient", "text")):
        raise Refusal("malformed", "a spreadsheet put an error in place of the id, patient or text; export it as text")
    if len(note["text"]) == _LONGEST_EXCEL_CELL:
        raise Refusal("malformed", f"the text has {_LONGEST_EXCEL_CELL:,} characters, so Excel has cut it short")
    if header.columns["line"]:  # or a row without its number would supersede the rows before it
        note.setdefault("line", "1")
    if "date" in note:  # the agent that reads a topic does not know this table's order of day and month
        note["date"] = written_time(note["date"], settings).spelling
    with suppress(Refusal, KeyError):
        note["updated"] = written_time(note["updated"], settings).spelling
    return note
