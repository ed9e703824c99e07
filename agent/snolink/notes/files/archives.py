"""Files, folders, archives and standard input, as one stream of records."""

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import orjson

from snolink.errors import SetupError
from snolink.notes.events import Note, Reading, Rejected
from snolink.notes.files.contents import cut_file
from snolink.notes.files.streams import Chunks, chunks_of
from snolink.notes.files.unpacking import DAMAGE, Bomb, Budget, is_clutter, is_zip, members, zip_members
from snolink.notes.records import read_record
from snolink.notes.refusal import Refusal
from snolink.notes.sniffing import sniff
from snolink.settings.reading import ReadingSettings

STANDARD_INPUT = "-"


@dataclass(frozen=True, slots=True)
class InputRecord:
    """One input: a message, a line, a row or a whole file."""

    origin: str
    """The path, any archive member, and the line or message number."""
    data: bytes = field(repr=False)
    """Stands alone: a CSV row has become a plain JSON note."""
    name: str | None = None
    """The document id of a file that is only a note's body."""
    rejected: Rejected | None = None
    """Why it could not be cut out. `data` is then not fit to be read or sent."""

    def readings(self, settings: ReadingSettings) -> list[Reading]:
        return [self.rejected] if self.rejected else read_record(self.data, settings, self.name)

    def for_topic(self, settings: ReadingSettings) -> bytes | Rejected:
        """The value for a Kafka record. A plain note takes along its file's name and the default patient.

        Anything else that needs the default patient is refused: the agent would put its own in that place.
        """
        if self.rejected or not settings.patient:
            return self.rejected or self.data
        readings = self.readings(settings)
        if readings == self.readings(settings.model_copy(update={"patient": None})):
            return self.data
        notes = [reading for reading in readings if isinstance(reading, Note) and reading.source == "plain"]
        if len(notes) == len(readings) == 1:
            if sniff(self.data) != "json":
                return orjson.dumps({"id": notes[0].document.value, "text": notes[0].text, "patient": settings.patient})
            if isinstance(given := orjson.loads(self.data), dict):
                return orjson.dumps(given | {"patient": settings.patient})
        return Rejected("no-patient", "--patient travels only with plain notes; name the patient in the record itself")


@dataclass(slots=True)
class Progress:
    """Bytes as they lie on disk. `read_paths` keeps it up to date."""

    done: int = 0
    total: int | None = None
    """None where a pipe is among the paths."""


def read_paths(
    paths: Sequence[str], settings: ReadingSettings, progress: Progress | None = None
) -> Iterator[InputRecord]:
    """The same files give the same records in the same order. `-` is standard input, read as it arrives.

    Raises SetupError at once for a path that does not exist. After that, every failure is a rejected record.
    """
    if STANDARD_INPUT in paths and sys.stdin is None:
        raise SetupError("standard input is closed: name a file, or pipe the notes in")
    for path in paths:
        if path != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110 (Path("") would be the current folder)
            raise SetupError(f"there is no file or folder {path}")
    if progress and not any(path == STANDARD_INPUT or _is_pipe(Path(path)) for path in paths):
        progress.total = sum(_size(file) for path in paths for file in _walk(Path(path)))
    return _read_all(paths, settings, progress or Progress())


def _read_all(paths: Sequence[str], settings: ReadingSettings, progress: Progress) -> Iterator[InputRecord]:
    for path in paths:
        if path == STANDARD_INPUT:
            yield from _read_file(STANDARD_INPUT, sys.stdin.buffer, settings, progress)
            continue
        for file in _walk(Path(path)):
            end = progress.done + _size(file)
            try:
                with file.open("rb") as stream:
                    yield from _read_file(file.as_posix(), stream, settings, progress)
            except OSError as error:
                yield _failure(file.as_posix(), error)
            progress.done = progress.done if _is_pipe(file) else end


def _walk(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """A folder that cannot be listed comes out as a file, and is rejected when it is opened."""
    try:
        names = sorted(os.listdir(path))  # noqa: PTH208 (a million Path objects would fill memory)
    except OSError:
        yield path
        return
    if (real := path.resolve()) not in above:  # a link may lead back up
        for name in names:
            child = path / name
            if not (is_clutter(name) or _is_pipe(child) or _is_our_output(child)):
                yield from _walk(child, above | {real})


def _is_pipe(path: Path) -> bool:
    """Or a socket or device. What cannot be examined is none, so that it is rejected when it is opened."""
    try:
        return stat.S_IFMT(path.stat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR)
    except OSError:
        return False


def _is_our_output(path: Path) -> bool:
    """`snolink link . > mentions.jsonl` would read what it writes, without end."""
    try:
        file = path.stat()
        return any(os.path.samestat(file, os.fstat(descriptor)) for descriptor in (1, 2))
    except OSError:
        return False


def refuse_inside(paths: Sequence[str], *written: Path | None) -> None:
    """Raises `SetupError` if something that a command writes would be read as its input."""
    for place in filter(None, written):
        if inside := next((path for path in paths if place.resolve().is_relative_to(Path(path).resolve())), None):
            raise SetupError(f"{place} lies inside {inside} and would be read as input: name a place outside it")


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0


def _read_file(name: str, stream: BinaryIO, settings: ReadingSettings, progress: Progress) -> Iterator[InputRecord]:
    budget = Budget(settings.max_expansion)

    def advance(size: int) -> None:
        progress.done += size
        budget.packed += size

    def counted() -> Chunks:
        for chunk in chunks_of(stream.read1):  # type: ignore[attr-defined]
            advance(len(chunk))
            yield chunk

    try:
        zipped = False
        if name != STANDARD_INPUT and stream.seekable():
            zipped = is_zip(stream.read(4))
            stream.seek(0)
        files = zip_members(name, stream, budget, advance) if zipped else members(name, counted(), budget)
        for member, chunks in files:
            yield from _read_member(member, chunks, settings)
    except (Bomb, Refusal, *DAMAGE) as error:
        yield _failure(name, error)


def _read_member(path: str, chunks: Chunks, settings: ReadingSettings) -> Iterator[InputRecord]:
    shown, empty = _printable(path), True
    try:
        for place, data, rejected in cut_file(path, chunks, settings):
            empty = False
            name = None if place or path == STANDARD_INPUT else shown
            yield InputRecord(f"{shown}, {place}" if place else shown, data, name, rejected)
    except (Refusal, *DAMAGE) as error:
        yield _failure(path, error)
    else:
        if empty:
            yield InputRecord(shown, b"")


def _printable(path: str) -> str:
    """A file's name need not be UTF-8, but every output is."""
    return path.encode(errors="backslashreplace").decode()


def _failure(path: str, error: Exception) -> InputRecord:
    if isinstance(error, Refusal):
        rejected = error.rejected
    elif isinstance(error, Bomb):
        rejected = Rejected("too-large", "the archive unpacks to too much and was abandoned; see --max-expansion")
    elif isinstance(error, OSError) and error.strerror:
        rejected = Rejected("unreadable", f"the file cannot be read: {error.strerror}")
    else:
        rejected = Rejected("malformed", "the file is damaged or cut short, and the rest of it was not read")
    return InputRecord(_printable(path), b"", rejected=rejected)
