"""Cuts a large FHIR Bundle into small ones, each with one note and the entries that it refers to."""

from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

import orjson

from snolink.notes.fhir.references import strings
from snolink.notes.fhir.resources import REFERRED, addresses_of, may_concern_a_note
from snolink.notes.files.nesting import Nesting
from snolink.notes.files.streams import chunks_of

LARGE_BUNDLE = 1 << 20
"""In bytes. Parsed at once, a Bundle takes several times its size in memory."""
_Span = tuple[int, int]
_ENTRY_DEPTH = 3
_REFERENCES = (
    *("subject.reference", "encounter.reference", "context.encounter.reference", "context.reference"),
    *("relatesTo.target.reference", "content.attachment.url", "presentedForm.url", "result.reference"),
)
# A panel's members, in R4 and STU3. The panel may be contained in the entry's resource.
_MEMBERS = (
    *("hasMember.reference", "related.target.reference"),
    *("contained.hasMember.reference", "contained.related.target.reference"),
)


def cut_bundle(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each with the number of its entry. Gives nothing unless the file is a sound, uncut Bundle that holds a note."""
    try:
        spans = _entry_spans(file)
        by_address: dict[str, list[_Span]] = defaultdict(list)
        notes = []
        for number, span in enumerate(spans, 1):
            entry = orjson.loads(_bytes_at(file, span))
            for address in addresses_of(entry):
                by_address[address].append(span)
            if may_concern_a_note(entry):
                notes.append((number, span))
    except orjson.JSONDecodeError:
        return
    for number, span in notes:
        data = _bytes_at(file, span)
        others = b",".join(_bytes_at(file, other) for other in _referred_spans(file, data, by_address))
        yield number, b'{"resourceType":"Bundle","entry":[%b],"%b":[%b]}' % (data, REFERRED.encode(), others)


def _referred_spans(file: IO[bytes], note: bytes, by_address: dict[str, list[_Span]]) -> list[_Span]:
    """Of the entries that the note refers to, and of the members of any panels among them."""
    found: set[_Span] = set()
    waiting = _urls(note, _REFERENCES + _MEMBERS)
    while waiting:
        for span in by_address.get(waiting.pop(), ()):
            if span not in found:
                found.add(span)
                waiting += _urls(_bytes_at(file, span), _MEMBERS)
    return sorted(found)


def _urls(entry: bytes, paths: tuple[str, ...]) -> list[str]:
    urls = strings(orjson.loads(entry), *(f"resource.{path}" for path in paths))
    return [url.strip().partition("/_history/")[0] for url in urls]


def _entry_spans(file: IO[bytes]) -> list[_Span]:
    """Parses the Bundle with each object at the depth of an entry replaced by where it lies."""
    file.seek(0)
    nesting, outline = Nesting(), bytearray()
    chunk_start, entry_start = 0, None
    for chunk in chunks_of(file.read):
        used = 0
        for offset, opens in nesting.brackets(chunk):
            if opens and nesting.depth == _ENTRY_DEPTH and chunk[offset] == ord("{"):
                outline += chunk[used:offset]
                entry_start = chunk_start + offset
            elif entry_start is not None and nesting.depth < _ENTRY_DEPTH:
                outline += b'{"start":%d,"end":%d}' % (entry_start, chunk_start + offset + 1)
                used, entry_start = offset + 1, None
        if entry_start is None:
            outline += chunk[used:]
        chunk_start += len(chunk)
    bundle: Any = orjson.loads(outline)
    is_bundle = isinstance(bundle, dict) and bundle.get("resourceType") == "Bundle" and REFERRED not in bundle
    entries = bundle["entry"] if is_bundle and isinstance(bundle.get("entry"), list) else []
    return [(entry["start"], entry["end"]) for entry in entries if isinstance(entry, dict)]


def _bytes_at(file: IO[bytes], span: _Span) -> bytes:
    file.seek(span[0])
    return file.read(span[1] - span[0])
