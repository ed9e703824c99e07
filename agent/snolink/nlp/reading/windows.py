"""Cuts a note into what the reader reads: windows of word pieces around the candidate mentions.

Text that is far from every candidate is left out, since reading is most of the agent's work. Where a candidate's
concept is in doubt, its name follows the candidate as a gloss, so that the reader can judge that too.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from snolink.nlp.reading.cues import CueFinder, CueMatch
from snolink.nlp.reading.pieces import Pieces
from snolink.text.lines import has_blank_line
from snolink.text.sections import Sections
from snolink.text.sentences import Sentences
from snolink.text.word_lists import WordLists

WIDTH = 192
"""Word pieces in a window, with the encoder's two marks of its start and end."""
TAG_VALUES = 64
"""Each column but `PIECE` holds a number below this."""

# How many word pieces are read with a candidate. Together they must fit a window.
_LONGEST_CANDIDATE = 40
_LONGEST_GLOSS = 8
_OF_OWN_SENTENCE = 56
_OF_SENTENCE_BEFORE = 8
_OF_SENTENCE_AFTER = 16
_OF_OPENING = 8
_OF_LEAD_IN = 12
_LOOK_ALIKES = str.maketrans("’‘`", "'''")
_LINE_START = re.compile(r"[\r\n]\s*")


class Column(IntEnum):
    """What the reader is told of each word piece. A row of zeros is padding."""

    PIECE = 0
    CASE = 1
    """1 for lower case or no letter, 2 for a capital first, 3 for all capitals: the pieces themselves have none."""
    BREAK = 2
    """What comes before it: a `Break`."""
    SECTION = 3
    CUE = 4
    CANDIDATE = 5
    """0 outside candidates and glosses. It tells their first piece from the others, and a candidate's `Nature`."""
    SCOPE = 6
    """The cue whose scope it may be in: in a long list, that stands many pieces back."""


class Break(IntEnum):
    NONE = 0
    SENTENCE = 1
    LINE = 2
    PARAGRAPH = 3
    TEXT_LEFT_OUT = 4


class Nature(IntEnum):
    """What kind of thing a candidate's concept is. "History of" means something else for one that lasts."""

    SIGN = 0
    DISORDER = 1
    LASTING = 2


_GLOSS = len(Nature)


class CandidateSpan(NamedTuple):
    start: int
    end: int
    nature: Nature
    gloss: str = ""
    """The name of the concept that would be published, if the words may mean something else."""


@dataclass(frozen=True, slots=True)
class PieceWindow:
    rows: NDArray[np.int32]
    """One row of `Column`s for each word piece, `WIDTH` at most."""
    places: dict[int, slice]
    """The rows of each candidate that is judged here, by its number in the note."""
    glosses: dict[int, slice]
    """The rows of their glosses."""


class Outline:
    """What needs no model to be found in a note: its sections, sentences and cues."""

    def __init__(self, text: str, sections: Sections, lists: WordLists, cues: CueFinder) -> None:
        # Same length, so offsets hold. The tokenizer refuses half a surrogate pair.
        self.text = text.encode(errors="replace").decode().translate(_LOOK_ALIKES)
        self.sections = sections
        self.sentences = Sentences(self.text, sections.starts, lists)
        self.cues = cues.find(self.text)
        self._cue_starts = [cue.start for cue in self.cues]

    def cues_between(self, start: int, end: int) -> list[CueMatch]:
        return self.cues[bisect_left(self._cue_starts, start) : bisect_left(self._cue_starts, end)]

    def scopes(self) -> Iterator[tuple[int, int, CueMatch]]:
        """Each stretch of text that a cue may govern: to the end of its sentence or list, or to the next such cue."""
        starts = self.sentences.starts
        for start, end in zip(starts, [*starts[1:], len(self.text)], strict=True):
            lead_in = self.sentences.lead_in(start)
            governing = None
            for cue in [*(self.cues_between(*lead_in) if lead_in else ()), *self.cues_between(start, end)]:
                if cue.group == "turn" or cue.opens_scope(within=governing):
                    if governing and cue.start > start:
                        yield max(governing.end, start), cue.start, governing
                    governing = None if cue.group == "turn" else cue
            if governing:
                yield max(governing.end, start), end, governing

    def last_cue(self, start: int, end: int) -> CueMatch | None:
        index = bisect_left(self._cue_starts, end) - 1
        return self.cues[index] if index >= 0 and self.cues[index].start >= start else None


class WindowCutter:
    def __init__(self, table: dict[str, Any], tokenizer: Tokenizer) -> None:
        """`table` is the repository's reader.json."""
        self.cues = CueFinder(table["cues"])
        self._tokenizer = tokenizer
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a note is text
        self._first_piece, self._last_piece = tokenizer.encode("").ids
        self._section_ids = {kind: number for number, kind in enumerate(table["sections"], 1)}
        self._cue_ids: dict[str, int] = table["cue_ids"]
        self._longest_gloss: int = _LONGEST_GLOSS if table.get("reads_glosses") else 0

    def cut(self, outline: Outline, candidates: Sequence[CandidateSpan]) -> Iterator[PieceWindow]:
        """`candidates` are sorted by start. Each has its place in one window."""
        if not candidates:
            return
        pieces = Pieces(self._tokenizer, outline.text)
        glosses = pieces.insert(
            {
                number: (candidate.end, ids)
                for number, candidate in enumerate(candidates)
                if candidate.gloss and (ids := self._ids(candidate.gloss)[: self._longest_gloss])
            }
        )
        own = [pieces.of_words(candidate.start, candidate.end, _LONGEST_CANDIDATE) for candidate in candidates]
        rows = self._rows(outline, pieces)
        for candidate, place in zip(candidates, own, strict=True):
            _mark(rows, place, kind=candidate.nature)
        for place in glosses.values():
            _mark(rows, place, kind=_GLOSS)

        read: set[int] = set()
        places: dict[int, slice] = {}
        for number, candidate in enumerate(candidates):
            context = _context(outline, pieces, candidate, own[number])
            if gloss := glosses.get(number):
                context.update(range(gloss.start, gloss.stop))
            if len(read) + len(context - read) > WIDTH - 2:
                yield self._window(rows, sorted(read), places, glosses)
                read, places = set(), {}
            read |= context
            places[number] = own[number]
        yield self._window(rows, sorted(read), places, glosses)

    def _ids(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    def _rows(self, outline: Outline, pieces: Pieces) -> NDArray[np.int32]:
        """Every column but `CANDIDATE`."""
        text, sections = outline.text, outline.sections
        rows = np.zeros((len(pieces.ids), len(Column)), np.int32)
        rows[:, Column.PIECE] = pieces.ids
        rows[:, Column.CASE] = [_case(text[start:end]) for start, end in zip(pieces.starts, pieces.ends, strict=True)]
        for start in outline.sentences.starts:
            rows[pieces.first_from(start), Column.BREAK] = Break.SENTENCE
        for gap in _LINE_START.finditer(text):
            rows[pieces.first_from(gap.end()), Column.BREAK] = Break.PARAGRAPH if has_blank_line(gap[0]) else Break.LINE
        for start, end, kind in zip(sections.starts, [*sections.starts[1:], len(text)], sections.kinds, strict=True):
            rows[pieces.between(start, end), Column.SECTION] = self._section_ids.get(kind, 0)
        for cue in outline.cues:
            rows[pieces.between(cue.start, cue.end), Column.CUE] = self._cue_ids[cue.group]
        for start, end, cue in outline.scopes():
            rows[pieces.between(start, end), Column.SCOPE] = self._cue_ids[cue.group]
        return rows

    def _window(
        self, rows: NDArray[np.int32], read: list[int], places: dict[int, slice], glosses: dict[int, slice]
    ) -> PieceWindow:
        """`read`, `places` and `glosses` count the note's pieces, which `rows` describes."""
        chosen = rows[read]
        chosen[np.diff(read, prepend=-1) > 1, Column.BREAK] = Break.TEXT_LEFT_OUT
        framed = np.pad(chosen, ((1, 1), (0, 0)))
        framed[[0, -1], Column.PIECE] = self._first_piece, self._last_piece
        framed[[0, -1], Column.CASE] = 1

        def in_window(place: slice) -> slice:
            first = bisect_left(read, place.start) + 1
            return slice(first, first + place.stop - place.start)

        return PieceWindow(
            framed,
            places={number: in_window(place) for number, place in places.items()},
            glosses={number: in_window(glosses[number]) for number in places if number in glosses},
        )


def _mark(rows: NDArray[np.int32], place: slice, kind: int) -> None:
    """`kind` is a `Nature` or `_GLOSS`. Each has two tags: one for a first piece, and one for the others."""
    first_tag = 1 + 2 * kind
    rows[place, Column.CANDIDATE] = first_tag + 1
    rows[place.start, Column.CANDIDATE] = first_tag


def _context(outline: Outline, pieces: Pieces, candidate: CandidateSpan, own: slice) -> set[int]:
    """The pieces that are read with a candidate: its sentence, and a little of those beside it in its section."""
    start, _ = outline.sentences.around(candidate.start)
    _, end = outline.sentences.around(candidate.end - 1)
    sentence, section = pieces.between(start, end), pieces.between(*outline.sections.around(start, len(outline.text)))
    first = max(sentence.start - _OF_SENTENCE_BEFORE, section.start, own.start - _OF_OWN_SENTENCE)
    stop = min(sentence.stop + _OF_SENTENCE_AFTER, section.stop, own.stop + _OF_OWN_SENTENCE)
    context = set(range(min(first, own.start), max(stop, own.stop)))

    # What governs a long list stands far before most of its members.
    if first > sentence.start:
        context.update(range(sentence.start, sentence.start + _OF_OPENING))
        if cue := outline.last_cue(start, pieces.starts[first]):
            context.update(pieces.numbers(cue.start, cue.end)[:_OF_OPENING])
    if lead_in := outline.sentences.lead_in(candidate.start):
        context.update(pieces.numbers(*lead_in)[-_OF_LEAD_IN:])
    return context


def _case(piece: str) -> int:
    if not piece[:1].isupper():
        return 1
    return 3 if piece.isupper() else 2
