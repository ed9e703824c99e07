"""The files of RF2 packages, as rows. Every fault is a `SetupError` that names the file and the line."""

import re
import zipfile
import zlib
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from snolink.errors import SetupError
from snolink_training.terminology.snomed.identifiers import ROUNDED, is_rounded

ID, TIME, ACTIVE, MODULE = range(4)
_NAME = re.compile(r"x?(?:sct|der)2_.*?(Snapshot|Full|Delta).*\.txt", re.IGNORECASE)
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
_LONGEST_LINE = 1 << 16


@dataclass(frozen=True)
class Table:
    """A kind of RF2 file."""

    name: str
    """A pattern for the start of its files' names."""
    columns: str
    """Those after the four that every file begins with."""

    @property
    def header(self) -> list[str]:
        return ["id", "effectiveTime", "active", "moduleId", *self.columns.split()]


_MEMBER = "refsetId referencedComponentId"
CONCEPTS = Table("sct2_Concept_", "definitionStatusId")
DESCRIPTIONS = Table("sct2_Description_", "conceptId languageCode typeId term caseSignificanceId")
RELATIONSHIPS = Table(
    "sct2_Relationship_", "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId"
)
LANGUAGES = Table("der2_cRefset_.*Language", f"{_MEMBER} acceptabilityId")
ASSOCIATIONS = Table("der2_cRefset_.*Association", f"{_MEMBER} targetComponentId")
DEPENDENCIES = Table("der2_ssRefset_.*ModuleDependency", f"{_MEMBER} sourceEffectiveTime targetEffectiveTime")
EXTENDED_MAPS = Table(
    "der2_iisssccRefset_", f"{_MEMBER} mapGroup mapPriority mapRule mapAdvice mapTarget correlationId mapCategoryId"
)
SIMPLE_SETS = Table("der2_Refset_", _MEMBER)


@dataclass(frozen=True)
class File:
    path: str
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return PureWindowsPath(self.path).name  # a zip made on Windows may hold backslashes

    @property
    def form(self) -> str:
        """`snapshot`, `full` or `delta`."""
        return _NAME.sub(r"\1", self.name).lower()


class Rf2Row(NamedTuple):
    cells: list[str]
    file: File
    line: int

    def fault(self, cause: str) -> SetupError:
        return SetupError(f"{self.file.path}, line {self.line}: {cause}")


@contextmanager
def open_packages(paths: Sequence[Path]) -> Iterator[list[File]]:
    """The RF2 files in zips and folders. A Full or Delta file is left out where its Snapshot is there too."""
    with ExitStack() as stack:
        files = []
        for path in paths:
            held = list(_files_in(path, stack))
            if not (found := [file for file in held if _NAME.fullmatch(file.name)]):
                hint = next((f": unzip it to get {file.name}" for file in held if _is_zip(file.name)), "")
                raise SetupError(f"{path} holds no RF2 files, such as sct2_Concept_Snapshot_INT_20250101.txt{hint}")
            files += found
        snapshots = {file.name.lower() for file in files if file.form == "snapshot"}
        yield [f for f in files if f.form == "snapshot" or f.name.lower().replace(f.form, "snapshot") not in snapshots]


def _files_in(path: Path, stack: ExitStack) -> Iterator[File]:
    if not path.exists():
        raise SetupError(f"there is no file or folder {path}")
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file() and (file == path or _is_zip(file.name)):
            try:
                archive = stack.enter_context(zipfile.ZipFile(file))
            except _DAMAGE as error:
                raise SetupError(f"{file} is neither a folder nor a whole zip file ({error})") from None
            yield from (File(f"{file}/{name}", partial(archive.open, name)) for name in sorted(archive.namelist()))
        elif file.is_file():
            yield File(str(file), partial(_open_binary, file))


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip") and not name.startswith(".")  # a Mac leaves ._NAME beside each file


def _open_binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def files_of(table: Table, files: Sequence[File]) -> list[File]:
    return [file for file in files if re.match(f"x?{table.name}", file.name, re.IGNORECASE)]


def latest_rows(table: Table, files: Sequence[File], where: tuple[str, Container[str]] | None = None) -> list[Rf2Row]:
    """Each component as it stands at its latest effective time in any of `files`, active or not.

    `where` keeps the rows with one of some values in a column. It must be a column that never changes for an id.
    """
    header, latest = table.header, dict[str, Rf2Row]()
    column, wanted = (header.index(where[0]), where[1]) if where else (0, None)
    ids = [place for place, name in enumerate(header) if name.endswith("Id") or (name == "id" and "sct2" in table.name)]
    shared: dict[str, str] = {}  # times, modules and types repeat a million times
    for file in files:
        for number, cells in _lines(file, header):
            if wanted is not None and cells[column] not in wanted and cells[column].isdigit():
                continue
            row = Rf2Row(cells, file, number)
            for place in ids:
                if not cells[place].isdigit():
                    cause = ROUNDED if is_rounded(cells[place]) else "that is no SNOMED CT id"
                    raise row.fault(f"{header[place]} is {cells[place][:30]!r}: {cause}")
                if place:
                    cells[place] = shared.setdefault(cells[place], cells[place])
            cells[TIME] = shared.setdefault(cells[TIME], cells[TIME])
            if (known := latest.get(cells[ID])) is None or known.cells[TIME] < cells[TIME]:
                latest[cells[ID]] = row
            elif known.cells[TIME] == cells[TIME] and known.cells[ACTIVE] != cells[ACTIVE]:
                raise row.fault(f"it contradicts {known.file.name}, line {known.line}, of the same effective time")
    return list(latest.values())


def active_rows(table: Table, files: Sequence[File], where: tuple[str, Container[str]] | None = None) -> list[Rf2Row]:
    return [row for row in latest_rows(table, files_of(table, files), where) if row.cells[ACTIVE] == "1"]


def _lines(file: File, header: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Passes over empty lines and `#` comments. RF2 has no quoting: a quotation mark is part of its term."""
    number, width = 0, 0
    try:
        with file.open() as stream:
            for number, raw in enumerate(iter(partial(stream.readline, _LONGEST_LINE), b""), 1):
                cells = raw.decode().rstrip("\r\n").split("\t")
                if len(cells) == width and cells[ACTIVE] in ("0", "1") and _is_time(cells[TIME]):
                    yield number, cells
                    continue
                cells[0] = cells[0].removeprefix("\ufeff")
                if cells[0].startswith("#") or not "".join(cells).strip():
                    continue
                if width:
                    raise Rf2Row(cells, file, number).fault(_flaw(cells, width))
                if [cell.lower() for cell in cells[:-1]] != [name.lower() for name in header[:-1]]:
                    raise Rf2Row(cells, file, number).fault(f"the header must be, with tabs: {' '.join(header)}")
                width = len(header)
    except UnicodeDecodeError:
        raise Rf2Row([], file, number).fault("the text is not UTF-8") from None
    except _DAMAGE as error:
        raise Rf2Row([], file, number + 1).fault(f"cannot be read ({error}): fetch the release again") from None
    if not width:
        raise Rf2Row([], file, number + 1).fault("the file ends before its header")


def _is_time(cell: str) -> bool:
    return len(cell) == 8 and cell.isdigit()


def _flaw(cells: list[str], width: int) -> str:
    if len(cells) != width:
        return f"the row has {len(cells)} tab-separated columns and the header {width}"
    if not _is_time(cells[TIME]):
        return f"effectiveTime is {cells[TIME][:30]!r}, not a date as YYYYMMDD"
    return f"active is {cells[ACTIVE][:30]!r}, not 0 or 1"
