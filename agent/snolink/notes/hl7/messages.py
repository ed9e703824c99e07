"""From a record of HL7 v2 messages to readings."""

from snolink.notes.events import NOT_PRODUCTION, Note, Reading, Skipped
from snolink.notes.hl7.adt import read_adt
from snolink.notes.hl7.header import MessageHeader
from snolink.notes.hl7.mdm import read_mdm
from snolink.notes.hl7.oru import read_oru
from snolink.notes.hl7.syntax import Segment, parse, split_messages
from snolink.notes.refusal import Refusal
from snolink.settings.reading import ReadingSettings

_READERS = {"ADT": read_adt, "MDM": read_mdm, "ORU": read_oru}
_UP_TO_THE_VALUE = 6
"""The name of an OBX and its first five fields."""


def read_hl7(data: bytes, settings: ReadingSettings) -> list[Reading]:
    """One message or a batch. A bad message does not take the others with it."""
    readings: list[Reading] = []
    for message in split_messages(data):
        try:
            readings += _read_message(message, settings)
        except Refusal as refusal:
            readings.append(refusal.rejected)
    return readings or [Skipped("empty")]


def _read_message(message: bytes, settings: ReadingSettings) -> list[Reading]:
    try:
        segments = parse(message)
        readings = _read_segments(segments, settings)
        if _is_cut_short(message, segments) and any(isinstance(reading, Note) for reading in readings):
            raise Refusal("malformed", "the message breaks off in its last OBX; raise the sender's limit on its size")
        return readings
    except Refusal as refusal:
        if refusal.rejected.reason != "undecodable":
            raise
        # A stray byte, most often in a name, matters only to a note's text. Latin-1 has a letter for every byte.
        readings = _read_segments(parse(message, "latin-1"), settings)
        if any(isinstance(reading, Note) for reading in readings):
            raise
        return readings


def _is_cut_short(message: bytes, segments: list[Segment]) -> bool:
    """HL7 has no end mark. But a last value lacks both its segment's end and the status that all others have."""
    *before, last = segments
    statuses = [segment.raw(11) for segment in before if segment.name == "OBX"]
    is_open = last.name == "OBX" and len(last.fields) <= _UP_TO_THE_VALUE and message[-1:] not in b"\r\n\x1c>"
    return is_open and bool(statuses) and all(statuses)


def _read_segments(segments: list[Segment], settings: ReadingSettings) -> list[Reading]:
    kind = segments[0].code(9)[:3]
    if len(kind) < 3 or not kind[0].isalpha():
        raise Refusal("malformed", "MSH-9 names no message type")
    if kind not in _READERS:
        return [Skipped("not-a-note")]
    if not {"*", segments[0].code(11)[:1] or "P"} & set(settings.processing_ids):
        return [Skipped(NOT_PRODUCTION)]
    if any(segment.name == "DSC" and segment.value(1) for segment in segments):
        raise Refusal("unsupported", "the message continues in another (DSC); join them in the interface engine")
    return _READERS[kind](segments, MessageHeader(segments[0], settings))
