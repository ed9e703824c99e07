"""Cuts streams of JSON or HL7 into records, without parsing them."""

import io
import re
from collections.abc import Iterator

from snolink.notes.events import Rejected
from snolink.notes.files.bundles import LARGE_BUNDLE, cut_bundle
from snolink.notes.files.nesting import MAX_DEPTH, Nesting
from snolink.notes.files.streams import CHUNK_BYTES, Chunks, Piece, as_file
from snolink.notes.hl7.syntax import MESSAGE_START, is_framing
from snolink.notes.refusal import oversized

Cut = tuple[str, bytes, Rejected | None]
"""Where in its file a record stands, its bytes, and why it cannot be read."""

_LONGEST_START = 12
TOO_DEEP = Rejected("too-deep", f"the JSON nests more than {MAX_DEPTH:,} levels deep")


def finish(piece: Piece, place: str, limit: int) -> Cut:
    data = piece.take()
    return (place, b"", oversized(limit).rejected) if data is None else (place, data, None)


def cut_hl7(chunks: Chunks, limit: int) -> Iterator[Cut]:
    messages = (cut for cut in _between_headers(chunks, limit) if cut[2] or not is_framing(cut[1]))
    for number, (_, data, rejected) in enumerate(messages, 1):
        if not rejected and not data.startswith(b"MSH"):
            rejected = Rejected("malformed", "what stands before the first MSH segment is not HL7")
        yield f"message {number}", data, rejected


def _between_headers(chunks: Chunks, limit: int) -> Iterator[Cut]:
    piece, buffer = Piece(limit), b"\n"
    for chunk in chunks:
        # The buffer's first byte has been used, and only tells whether a line starts after it.
        buffer, used = buffer + chunk, 1
        ended = buffer.endswith((b"\x1c\r", b"\x1c\r\n"))  # MLLP says so, and the next message may be hours away
        settled = len(buffer) if ended else max(1, len(buffer) - _LONGEST_START)
        for match in MESSAGE_START.finditer(buffer, 1):
            if match.start() < settled:
                piece.add(buffer[used : match.start()])
                used = match.start()
                yield finish(piece, "", limit)
        piece.add(buffer[used:settled])
        buffer = buffer[settled - 1 :]
        if ended:
            yield finish(piece, "", limit)
    piece.add(buffer[1:])
    yield finish(piece, "", limit)


def cut_json_array(chunks: Chunks, limit: int) -> Iterator[Cut]:
    """The items of one long array."""
    nesting, piece, number = Nesting(), Piece(limit), 0

    def item() -> Iterator[Cut]:
        nonlocal number
        _, data, rejected = finish(piece, "", limit)
        if (data := data.strip(b", \t\r\n")) or rejected:
            number += 1
            yield _json_cut((f"item {number}", data, rejected))

    for chunk in chunks:
        used = 0
        for offset, opens in nesting.brackets(chunk):
            outer = nesting.depth == (1 if opens else 0) and chunk[offset] in b"[]"
            if outer or nesting.depth == (2 if opens else 1):
                end = offset if outer or opens else offset + 1
                piece.add(chunk[used:end])
                used = end + outer
                yield from item()
        if nesting.depth > MAX_DEPTH:
            yield f"item {number + 1} and those after it", b"", TOO_DEEP
            return
        piece.add(chunk[used:])
    yield from item()
    if nesting.depth == 1:
        yield f"item {number + 1}", b"", Rejected("malformed", "the JSON array is cut short")


def cut_json_lines(chunks: Chunks, limit: int) -> Iterator[Cut]:
    """JSON Lines, and objects that span lines. A line that is cut short does not take the next one with it."""
    file = io.TextIOWrapper(as_file(chunks), "latin-1")  # only for its line ends: Latin-1 keeps each byte as it is
    piece, nesting = Piece(limit, LARGE_BUNDLE), Nesting()
    number, first, at_start, ending = 0, 0, True, b""
    while part := file.readline(CHUNK_BYTES).encode("latin-1"):
        if at_start:
            number += 1
            part = part.removeprefix(b"\xef\xbb\xbf")  # files that were joined keep theirs
            inside = ending.endswith((b"[", b"},")) or (ending.endswith((b",", b":")) and number > first + 1)
            if piece.size and part.startswith(b"{") and not inside:
                yield from _json_cuts(piece, f"line {first}", limit)
        at_start, trimmed = part.endswith(b"\n"), part.strip()
        if not piece.size:
            if not trimmed.strip(b"\x1a"):
                continue
            first, nesting = number, Nesting()
            closed = trimmed.endswith(b"}") and trimmed.count(b"{") == trimmed.count(b"}")
            if at_start and (closed or not trimmed.startswith(b"{")):
                piece.add(trimmed)
                yield from _json_cuts(piece, f"line {first}", limit)
                continue
        piece.add(part)
        ending = trimmed[-2:] or ending
        if piece.size <= limit:
            for _ in nesting.brackets(part):
                pass
        if at_start and nesting.depth <= 0:
            yield from _json_cuts(piece, f"line {first}", limit)
    if piece.size:
        yield from _json_cuts(piece, f"line {first}", limit)


def _json_cuts(piece: Piece, place: str, limit: int) -> Iterator[Cut]:
    """One record, or one for each note of a large Bundle."""
    is_cut = False
    for number, data in cut_bundle(piece.file) if LARGE_BUNDLE < piece.size <= limit else ():
        is_cut = True
        yield f"{place}, entry {number}", data, None
    if is_cut:
        piece.clear()
    else:
        yield _json_cut(finish(piece, place, limit))


def _json_cut(cut: Cut) -> Cut:
    """On its own, a stray line would pass for a plain-text note."""
    place, data, rejected = cut
    if not rejected and not re.match(rb"\s*(?:\{(?!\\)|\[\s*\{)", data):
        rejected = Rejected("malformed", "this is not a JSON object")
    return place, data, rejected
