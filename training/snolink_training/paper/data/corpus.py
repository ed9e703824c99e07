"""Gold mentions, as every system meets them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from snolink.text.definitions import find_definitions
from snolink_training.corpora.labelled import LabelledNote
from snolink_training.paper.data.vocabulary import Vocabulary

Pieces = tuple[tuple[int, int], ...]
"""The start and end of each stretch of a mention. A discontinuous mention has several."""
Answer = frozenset[int]
"""One concept, or each concept of a composite such as "breast and ovarian cancer"."""

_SHORT_FORM = re.compile(r"\S{1,10}")
_WORD = re.compile(r"[\w-]+")


@dataclass(frozen=True)
class Mention:
    text: str
    written_out: str
    """With the abbreviations that its document defines replaced by their long forms."""
    concepts: Answer
    """Empty for a mention that is not scored: CUI-less, or a normal finding."""
    pieces: Pieces = ()
    context: str = field(default="", repr=False, compare=False)
    """The text of its document."""


@dataclass(frozen=True)
class Document:
    text: str
    mentions: tuple[Mention, ...]


def document(text: str, labels: Iterable[tuple[Pieces, Answer]]) -> Document:
    ordered = sorted(labels, key=lambda label: label[0])
    defined = find_definitions(text) | _bracketed(text, [pieces[0] for pieces, _ in ordered])
    spans = (" ".join(text[start:end] for start, end in pieces) for pieces, _ in ordered)
    mentions = (
        Mention(span, write_out(span, defined), concepts, pieces, text)
        for span, (pieces, concepts) in zip(spans, ordered, strict=True)
    )
    return Document(text, tuple(mentions))


def note_document(note: LabelledNote, vocabulary: Vocabulary) -> Document:
    return document(note.text, ((((a.start, a.end),), vocabulary.concepts(a.codes)) for a in note.labels))


def scored(documents: Iterable[Document]) -> list[Mention]:
    return [mention for each in documents for mention in each.mentions if mention.concepts]


def write_out(span: str, long_forms: Mapping[str, str]) -> str:
    """A short form in brackets only repeats the words before it, and is dropped."""
    span = re.sub(r"\( ?([\w-]+) ?\)", lambda match: "" if match[1] in long_forms else match[0], span)

    def long_form(match: re.Match[str]) -> str:
        return long_forms.get(match[0]) or "-".join(long_forms.get(part, part) for part in match[0].split("-"))

    return " ".join(_WORD.sub(long_form, span).split())


def _bracketed(text: str, spans: Sequence[tuple[int, int]]) -> dict[str, str]:
    """A short mention in brackets straight after a longer one abbreviates it, whatever its letters."""
    found: dict[str, str] = {}
    for (start, end), (short_start, short_end) in pairwise(spans):
        long, short = text[start:end], text[short_start:short_end]
        is_short = _SHORT_FORM.fullmatch(short) and not short[1:].islower() and len(short) < len(long)
        if is_short and text[end:short_start].strip() == "(":
            found.setdefault(short, long)
    return found
