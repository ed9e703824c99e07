"""Cuts a CSV table into plain JSON notes, and tells its rows from filler and from stray lines of text."""

import csv
import io
import itertools
import re
from collections.abc import Iterator

import orjson

from snolink.notes.events import Rejected
from snolink.notes.files.columns import TableHeader, find_header
from snolink.notes.files.cutting import Cut
from snolink.notes.files.numbered_rows import PlacedRow, with_lines_joined
from snolink.notes.files.rows import RowFields, note_of_row
from snolink.notes.files.streams import Chunks, as_file
from snolink.notes.refusal import Refusal, oversized
from snolink.notes.words import name_key
from snolink.settings.reading import ReadingSettings

_DIGIT = re.compile(r"\d")
_ROW_COUNT = re.compile(r"\(?\d+ rows?(?: affected| selected)?[.)]?|Completion time: .*")
_BROKEN_TEXT = Rejected("malformed", "a text seems to go on over several lines without quotation marks; quote it")


def cut_table(chunks: Chunks, header: TableHeader, settings: ReadingSettings) -> Iterator[Cut]:
    if missing := [field for field in settings.csv_columns if not header.columns[field]]:
        raise Refusal("malformed", f"the table has no column {settings.csv_columns[missing[0]]!r}; see --csv-columns")
    for place, note in with_lines_joined(_notes(chunks, header, settings), settings):
        yield (place, b"", note) if isinstance(note, Rejected) else (place, orjson.dumps(note), None)


def _notes(chunks: Chunks, header: TableHeader, settings: ReadingSettings) -> Iterator[PlacedRow]:
    """A row without quotation marks waits for the next line, which may prove to be the rest of its text."""
    waiting: PlacedRow | None = None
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
) -> Iterator[tuple[str, RowFields | Rejected, bool]]:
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
            note = note_of_row(row, header, settings)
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
