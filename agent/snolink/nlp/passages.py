"""Cuts a long note into passages, so that linking takes a bounded amount of memory whatever the note's length."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from snolink.nlp.reading.explanation import ADDENDUM
from snolink.text.sections import Sections, find_sections
from snolink.text.sentences import Sentences
from snolink.text.word_lists import WordLists

LONGEST_PASSAGE = 40_000
_MARGIN = 600
"""So many characters on either side are read as context."""
_OPENING = 120
"""So many characters of a sentence or lead-in that began before the margin are copied in front of it."""


class Passage(NamedTuple):
    note: int
    """The number of its note in the call."""
    text: str
    sections: Sections
    own: range
    """The mentions that start here in `text` are this passage's. The rest is context."""
    offset: int
    """Add this to an offset in `own` to get the one in the note."""


def cut_passages(texts: Iterable[str], lists: WordLists) -> Iterator[Passage]:
    """A short note is one passage. Those of a long note overlap, but each character is only one passage's own."""
    for note, text in enumerate(texts):
        sections = find_sections(text, lists)
        if len(text) <= LONGEST_PASSAGE:
            yield Passage(note, text, sections, range(len(text)), 0)
            continue
        sentences = Sentences(text, sections.starts, lists)
        addendum = ADDENDUM.search(text)
        for start in range(0, len(text), LONGEST_PASSAGE):
            first, stop = max(start - _MARGIN, 0), start + LONGEST_PASSAGE + _MARGIN
            opening = _opening(text, sentences, first)
            if addendum and addendum.start() < first:  # a denial under it takes a diagnosis back
                opening = f"{addendum[0]}\n\n{opening}"
            offset = first - len(opening)
            own = range(start - offset, start + LONGEST_PASSAGE - offset)
            yield Passage(note, opening + text[first:stop], sections.between(offset, stop), own, offset)


def in_batches(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    """Short notes share their calls to the models."""
    batch: list[Passage] = []
    size = 0
    for passage in passages:
        if batch and size + len(passage.text) > LONGEST_PASSAGE:
            yield batch
            batch, size = [], 0
        batch.append(passage)
        size += len(passage.text)
    if batch:
        yield batch


def _opening(text: str, sentences: Sentences, offset: int) -> str:
    """The words that begin the sentence or list in which `offset` stands: "Denies" may govern all of it."""
    start, _ = sentences.lead_in(offset) or sentences.around(offset)
    return text[start : min(start + _OPENING, offset)]
