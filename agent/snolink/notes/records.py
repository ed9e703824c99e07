"""One record of any format, to readings."""

import io
import itertools
import re
from dataclasses import replace
from typing import Any

import orjson

from snolink.errors import SnolinkError
from snolink.notes.cda.document import read_cda
from snolink.notes.content.attachments import attachment_text, readable_text
from snolink.notes.content.characters import decode
from snolink.notes.content.pdf import UNREAD_PAGE
from snolink.notes.envelopes import content_of, envelope_of
from snolink.notes.events import Note, Reading, Rejected, Skipped
from snolink.notes.fhir.resources import read_bundle, read_fhir
from snolink.notes.fields import Fields
from snolink.notes.files.bundles import LARGE_BUNDLE, cut_bundle
from snolink.notes.files.columns import find_header
from snolink.notes.files.cutting import TOO_DEEP, cut_json_lines
from snolink.notes.hl7.messages import read_hl7
from snolink.notes.plain import plain_status, read_plain
from snolink.notes.refusal import Refusal, check_length, oversized
from snolink.notes.schema_registry import is_framed, without_frame
from snolink.notes.sniffing import content_start, sniff
from snolink.settings.reading import ReadingSettings

_ANOTHER_OBJECT = re.compile(rb"\}\s*[\r\n]\{")
_EMBEDDED_MESSAGE = re.compile(rb'MSH\|\^~|[\r\n](?:OBX|PID)\|\d*\||[\r\n]\{"|"(?:text|resourceType|patient)" ?: ?"')
_MESSAGE_AS_TEXT = re.compile(r'[\s\x0b]*(?:(?:MSH|FHS|BHS)\|\^~|\{\s*"resourceType")')
_MOST_ENVELOPES = 8


def read_record(data: bytes | None, settings: ReadingSettings, name: str | None = None) -> list[Reading]:
    """Finds the format by content. Never returns an empty list, and raises only what a schema registry causes.

    `name` is the document id of a record that is only a note's body: text, HTML, RTF, PDF or Word.
    """
    try:
        return [_checked(reading, settings) for reading in _read(data, settings, name, depth=0)]
    except Refusal as refusal:
        return [refusal.rejected]
    except (MemoryError, SnolinkError):
        raise
    except Exception as error:  # a parser's own failure: as a dead letter it blocks nothing, and can be sent again
        return [Rejected("internal-error", f"the reader failed with {type(error).__name__}; please report this")]


def _read(data: bytes | None, settings: ReadingSettings, name: str | None, depth: int) -> list[Reading]:
    """`depth` counts the envelopes around the data."""
    if data is None or (not name and content_start(data) == len(data)):
        return [Skipped("empty")]
    if len(data) > settings.max_record_bytes:
        raise oversized(settings.max_record_bytes)
    if is_framed(data):
        return _read_content(without_frame(data, settings), settings, depth)
    given, media_type = data, ""
    if sniff(data) == "text":  # the other formats name their own character set
        data, media_type = decode(data).encode(), "charset=utf-8"
    match sniff(data):
        case "json":
            data = data[content_start(data) :]
            if not _ANOTHER_OBJECT.search(data):
                return _read_json(data, settings, depth)
            lines = cut_json_lines(iter([data]), len(data))
            return [each for _, line, bad in lines for each in ([bad] if bad else _read_json(line, settings, depth))]
        case "hl7":
            return read_hl7(data, settings)
        case "xml":
            return read_cda(given[content_start(given) :], settings)
        case "text" if _EMBEDDED_MESSAGE.search(data):
            raise Refusal("malformed", "the record holds HL7 or JSON but does not start as a message does")
        case "text" if find_header(data, settings):
            raise Refusal("unsupported", "the record is a CSV table; give it to link or replay as a file")
    text = attachment_text(data, media_type, settings)
    return [read_plain(Fields({"id": name, "text": text}, settings), text, settings)]


def _read_json(data: bytes, settings: ReadingSettings, depth: int) -> list[Reading]:
    if len(data) > LARGE_BUNDLE and b'"Bundle"' in data:
        pieces = (orjson.loads(piece) for _, piece in cut_bundle(io.BytesIO(data)))
        if first := next(pieces, None):
            return read_bundle(itertools.chain([first], pieces), settings)
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        if "UTF-8" in error.msg:
            return [Rejected("undecodable", "the JSON is not UTF-8; save it as UTF-8")]
        if "depth" in error.msg or "recursion" in error.msg:
            return [TOO_DEEP]
        return [Rejected("malformed", f"the JSON is broken or cut short at character {error.pos + 1:,}")]
    return _read_value(value, settings, depth)


def _read_value(value: Any, settings: ReadingSettings, depth: int) -> list[Reading]:
    readings: list[Reading] = []
    for item in value if isinstance(value, list) else [value]:
        try:
            readings += _read_object(item, settings, depth)
        except Refusal as refusal:
            readings.append(refusal.rejected)
    return readings or [Skipped("empty")]


def _read_object(value: Any, settings: ReadingSettings, depth: int) -> list[Reading]:
    if not isinstance(value, dict):
        raise Refusal("malformed", "the JSON is not an object")
    if "resourceType" in value:
        return read_fhir(value, settings)
    if envelope_of(value):
        return _read_content(content_of(value), settings, depth)
    fields = Fields(value, settings)
    if fields.text and _MESSAGE_AS_TEXT.match(fields.text):
        return _read_message_in_text(fields, settings, depth)
    if fields.is_later_line and fields.word("id"):  # as a note, it would supersede the lines before it
        raise Refusal("malformed", "the record is one numbered line of a note; join the lines, or rename line")
    return [read_plain(fields, fields.text and readable_text(fields.text, settings), settings)]


def _read_content(content: Any, settings: ReadingSettings, depth: int) -> list[Reading]:
    """What an envelope holds."""
    if depth >= _MOST_ENVELOPES:
        raise Refusal("too-deep", f"envelopes nest more than {_MOST_ENVELOPES} levels deep")
    if content is None or isinstance(content, str | bytes):
        return _read(content.encode() if isinstance(content, str) else content, settings, None, depth + 1)
    return _read_value(content, settings, depth + 1)


def _read_message_in_text(row: Fields, settings: ReadingSettings, depth: int) -> list[Reading]:
    """A table that logs an interface holds whole messages. Each speaks for itself, unless its row contradicts it."""
    if plain_status(row, settings).withdraws:
        raise Refusal("unsupported", "a deleted row holds a message, which only a message can withdraw")
    readings = _read_content(row.text, settings, depth)
    patients = {reading.patient.value.removeprefix("Patient/") for reading in readings if isinstance(reading, Note)}
    if row.word("patient") and patients - {row.word("patient").removeprefix("Patient/")}:
        raise Refusal("malformed", "the note's text is a message about another patient id; send the message alone")
    return [replace(each, types=each.types + row.types) if isinstance(each, Note) else each for each in readings]


def _checked(reading: Reading, settings: ReadingSettings) -> Reading:
    if not isinstance(reading, Note):
        return reading
    try:
        check_length(len(reading.text), settings.max_note_characters)
    except Refusal as refusal:
        return replace(refusal.rejected, note=replace(reading, text=""))
    scanned_pages = reading.text.count(UNREAD_PAGE)
    return replace(reading, unread_attachments=reading.unread_attachments + scanned_pages) if scanned_pages else reading
