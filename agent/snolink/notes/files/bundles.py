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
        urls = strings(orjson.loads(data), *(f"resource.{path}" for path in _REFERENCES))
        referred = {other for url in urls for other in by_address.get(url.strip().partition("/_history/")[0], ())}
        others = b",".join(_bytes_at(file, other) for other in sorted(referred))
        yield number, b'{"resourceType":"Bundle","entry":[%b],"%b":[%b]}' % (data, REFERRED.encode(), others)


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
