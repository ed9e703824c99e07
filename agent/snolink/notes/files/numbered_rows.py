"""Warehouses keep a long note in numbered rows. As notes of their own, each would supersede the one before.

A `line` column always numbers a note's rows. A `seq` column may as well count the table's rows or a note's versions.
"""

import itertools
from collections.abc import Iterator

from snolink.notes.events import Rejected
from snolink.notes.fields import JOINED_ROWS, Fields
from snolink.notes.files.rows import RowFields
from snolink.notes.refusal import Refusal, oversized
from snolink.settings.reading import ReadingSettings

PlacedRow = tuple[str, RowFields | Rejected]
"""A row's place in the table, and its note."""
_Numbered = list[tuple[str, RowFields]]
_NOT_IN_ORDER = Rejected("malformed", "the note's lines do not count from 1; sort by id and line, or rename line")
_SOME_DELETED = Rejected("partial-correction", "only some of the note's lines are deleted; send those that remain")
_OPENING = 40
"""Characters. Two texts that start with the same ones are versions of a note, not its pieces."""


def with_lines_joined(rows: Iterator[PlacedRow], settings: ReadingSettings) -> Iterator[PlacedRow]:
    for _, rows_of_one_id in itertools.groupby(rows, _numbered_id):
        yield from _joined(rows_of_one_id, settings)


def _numbered_id(row: PlacedRow) -> object:
    """A row that has no number or no id stands alone."""
    place, note = row
    return (note.get("id", place),) if isinstance(note, dict) and _number(note) else place


def _number(row: RowFields) -> str:
    return str(row.get("line") or row.get("seq") or "")


def _joined(rows: Iterator[PlacedRow], settings: ReadingSettings) -> Iterator[PlacedRow]:
    """The notes that the rows of one id make: one for each version."""
    numbered: _Numbered = []
    size, limit = 0, settings.max_record_bytes
    for place, row in rows:
        if isinstance(row, Rejected) or not _number(row):
            yield place, row
            return
        numbered.append((place, row))
        if (size := size + len(row["text"].encode()) + 1) > limit:
            yield numbered[0][0], oversized(limit).rejected
            return
    for version in _versions(numbered):
        place, first = version[0]
        pieces = _in_order([row for _, row in version])
        if pieces and ("line" in first or not _are_whole_notes(pieces)):
            yield place, _as_one_note(pieces, settings)
        elif "line" in first:
            yield place, _NOT_IN_ORDER
        else:
            yield from version


def _as_one_note(pieces: list[RowFields], settings: ReadingSettings) -> RowFields | Rejected:
    """The first row speaks for the note, so a later one that is deleted would be read as if it stood."""
    try:
        first_is_deleted, *are_deleted = (_is_deleted(Fields(piece, settings)) for piece in pieces)
    except Refusal as refusal:
        return refusal.rejected
    if any(are_deleted) and not first_is_deleted:
        return _SOME_DELETED
    return pieces[0] | {"text": " ".join(piece["text"] for piece in pieces), JOINED_ROWS: len(pieces)}


def _is_deleted(row: Fields) -> bool:
    return row.is_flagged or row.deletion is not None


def _versions(numbered: _Numbered) -> list[_Numbered]:
    # Without a column for the version, only their dates tell two rows with one number apart.
    has_repeats = len({_number(row) for _, row in numbered}) < len(numbered)
    versions: dict[object, _Numbered] = {}
    for place, row in numbered:
        versions.setdefault(row.get("version") or (has_repeats and row.get("date")), []).append((place, row))
    return list(versions.values())


def _in_order(rows: list[RowFields]) -> list[RowFields]:
    """Nothing unless they are one patient's, and count from 1 or 0 without a gap."""
    by_number = {_number(row).lstrip("0") or "0": row for row in rows}
    start = 0 if "0" in by_number else 1
    numbers = [str(number) for number in range(start, start + len(rows))]
    if by_number.keys() != set(numbers) or len({row.get("patient") for row in rows}) > 1:
        return []
    return [by_number[number] for number in numbers]


def _are_whole_notes(rows: list[RowFields]) -> bool:
    """The pieces of a note agree in every other column, and each starts with words of its own."""
    first, *others = (row | {"text": None, "seq": None} for row in rows)
    openings = {row["text"][:_OPENING] for row in rows}
    return any(other != first for other in others) or len(openings) < len(rows)
