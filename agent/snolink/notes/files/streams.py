"""Files as streams of chunks."""

import io
import itertools
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any

Chunks = Iterator[bytes]
CHUNK_BYTES = 1 << 16


def chunks_of(read: Callable[[int], bytes]) -> Chunks:
    return iter(lambda: read(CHUNK_BYTES), b"")


def peek(chunks: Chunks, enough: Callable[[bytes], bool]) -> tuple[bytes, Chunks]:
    """The start of the stream, and the whole stream. Waits for no more than is `enough`, or than one full chunk."""
    head = b""
    while len(head) < CHUNK_BYTES and not enough(head) and (chunk := next(chunks, b"")):
        head += chunk
    return head, itertools.chain([head] if head else [], chunks)


class _Raw(io.RawIOBase):
    def __init__(self, chunks: Chunks) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def as_file(chunks: Chunks) -> io.BufferedReader:
    return io.BufferedReader(_Raw(chunks), CHUNK_BYTES)


class Piece:
    """A record being gathered. Past the limit it only remembers that it was too large."""

    def __init__(self, limit: int, in_memory: int = 0) -> None:
        """With `in_memory`, a larger record waits in a temporary file that has no name."""
        self._limit, self._in_memory = limit, in_memory
        self.file: IO[bytes] = io.BytesIO()
        self.size = 0

    def add(self, part: bytes) -> None:
        if self._in_memory and self.size <= self._in_memory < self.size + len(part) <= self._limit:
            gathered, self.file = self._read(), tempfile.TemporaryFile()  # noqa: SIM115 (`clear` closes it)
            self.file.write(gathered)
        self.size += len(part)
        if self.size <= self._limit:
            self.file.write(part)

    def take(self) -> bytes | None:
        """The record, or None if it was too large. Starts the next one."""
        data = self._read() if self.size <= self._limit else None
        self.clear()
        return data

    def clear(self) -> None:
        self.file.close()
        self.file, self.size = io.BytesIO(), 0

    def _read(self) -> bytes:
        self.file.seek(0)
        return self.file.read()
