"""Chooses how one file is cut into records."""

import codecs
import re
from collections.abc import Iterator

from snolink.notes.content.office import WORKBOOK, open_package
from snolink.notes.events import Rejected
from snolink.notes.files.columns import find_header
from snolink.notes.files.cutting import Cut, cut_hl7, cut_json_array, cut_json_lines, finish
from snolink.notes.files.streams import Chunks, Piece, peek
from snolink.notes.files.tables import cut_table
from snolink.notes.files.workbooks import may_hold_notes, sheets_as_csv
from snolink.notes.refusal import Refusal
from snolink.notes.sniffing import content_start, sniff
from snolink.settings.reading import ReadingSettings

_STREAMED = re.compile(rb'\{\s*"|\[\s*\{|MSH\|')
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_NO_TEXT_COLUMN = "no header names a text column; name it with --csv-columns text=COLUMN"
_LATER_JSON = re.compile(rb'[\r\n]\{"')
_LATER_HL7 = re.compile(rb"[\r\n\x0b]MSH\|\^~")


def cut_file(name: str, chunks: Chunks, settings: ReadingSettings) -> Iterator[Cut]:
    """By content. The name's ending only decides what unrecognised text is: a note, or a broken table or feed."""
    head, chunks = peek(chunks, _is_streamed)
    limit, suffix, kind = settings.max_record_bytes, name[name.rfind(".") :].lower(), sniff(head)
    is_table, start = suffix in (".csv", ".tsv"), content_start(head)
    if not head and suffix in (".xlsx", ".docx", ".pdf"):  # as a blank note, it would withdraw the file's findings
        raise Refusal("malformed", "the file is empty, as after an export that failed")
    if kind == "zip":
        yield from _cut_office_file(_whole(chunks, limit), settings)
    elif head.startswith(_UTF_16_MARKS) and not head[2:].lstrip(b"\0").startswith(b"<"):  # XML names its own encoding
        yield from cut_file(name, (text.encode() for text in codecs.iterdecode(chunks, "utf-16")), settings)
    elif kind == "text" and b"\0" in head[:16]:  # binary data has no lines to cut at
        if is_table:
            raise Refusal("undecodable", "the table is not in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8")
        yield _whole(chunks, limit)
    elif (
        kind in ("text", "json")
        and not _is_streamed(head)
        and (header := find_header(head, settings, is_table=is_table))
    ):
        yield from cut_table(chunks, header, settings)
    elif kind == "hl7" or (kind == "text" and (suffix == ".hl7" or _LATER_HL7.search(head))):
        yield from cut_hl7(chunks, limit)
    elif is_table and not _is_streamed(head):
        if start < len(head):
            raise Refusal("malformed", _NO_TEXT_COLUMN)
    elif kind == "json" and head.startswith(b"[", start):
        yield from cut_json_array(_after(start, chunks), limit)
    elif kind == "json" or (kind == "text" and (suffix in (".json", ".jsonl", ".ndjson") or _LATER_JSON.search(head))):
        yield from cut_json_lines(chunks, limit)
    else:
        yield _whole(chunks, limit)


def _cut_office_file(whole: Cut, settings: ReadingSettings) -> Iterator[Cut]:
    """A Word file is one note. Of a workbook, each sheet that has a column of text is a table."""
    _, data, rejected = whole
    if not rejected:
        with open_package(data, 4 * settings.max_record_bytes) as package:
            is_workbook = WORKBOOK in package.namelist()
    if rejected or not is_workbook:
        yield whole
        return
    sheets = [(number, sheet) for number, sheet in sheets_as_csv(data) if sheet.strip()]
    headers = [find_header(sheet, settings, is_table=len(sheets) == 1) for _, sheet in sheets]
    if not any(headers):
        raise Refusal("malformed", _NO_TEXT_COLUMN)
    narrowest = min(len(header.names) for header in headers if header)
    for (number, sheet), header in zip(sheets, headers, strict=True):
        if header:
            for place, row, refused in cut_table(iter([sheet]), header, settings):
                yield f"sheet {number}, {place.replace('line', 'row')}", row, refused
        elif may_hold_notes(sheet, narrowest):
            yield f"sheet {number}", b"", Rejected("malformed", _NO_TEXT_COLUMN)


def _whole(chunks: Chunks, limit: int) -> Cut:
    piece = Piece(limit)
    while piece.size <= limit and (chunk := next(chunks, None)) is not None:
        piece.add(chunk)
    return finish(piece, "", limit)


def _is_streamed(head: bytes) -> bool:
    return _STREAMED.match(head, content_start(head)) is not None


def _after(start: int, chunks: Chunks) -> Chunks:
    yield next(chunks)[start:]
    yield from chunks
