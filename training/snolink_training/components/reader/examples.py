"""Turns labelled notes into the reader's examples: windows in which some candidates have a known answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from snolink.nlp.detection.finder import Span
from snolink.nlp.engine import Engine
from snolink.nlp.gloss import deepest_coded
from snolink.nlp.linking.traversal import Traversal
from snolink.nlp.reading.windows import Outline, WindowCutter
from snolink_training.components.unlisted import link_unlisted
from snolink_training.corpora.labelled import LabelledNote
from snolink_training.corpora.verdicts import Answer, answer_for, is_true_of
from snolink_training.evaluation.matching import touching

_UNLISTED_SHARE = 0.15
"""So many spans are linked as if the terminology lacked their concept, since the linker seldom errs on these notes."""


@dataclass(frozen=True)
class ReaderExample:
    rows: NDArray[np.int32]
    answers: list[tuple[slice, Answer]]
    glosses: list[tuple[slice, bool]]
    """Whether each one's concept is true of its candidate."""


def reader_examples(notes: Iterable[LabelledNote], engine: Engine, cutter: WindowCutter) -> Iterator[ReaderExample]:
    """The candidates are those that `engine` finds, and the labelled spans that it misses. Labels carry its codes."""
    for note in notes:
        sections = engine.sections(note.text)
        [found] = engine.finder.find([note.text], [sections])
        spans = sorted(found + _missed(note, found, engine), key=lambda span: (span.start, span.end))
        unlisted = link_unlisted(note, spans, _UNLISTED_SHARE, engine)
        traversals = [unlisted.get(number, own) for number, own in enumerate(engine.traversals(spans))]
        answers = [answer_for(note, span.start, span.end) for span in spans]
        truths = [_is_right(note, *each, engine) for each in zip(spans, traversals, answers, strict=True)]
        outline = Outline(note.text, sections, engine.terminology.word_lists, cutter.cues)
        for window in cutter.cut(outline, list(map(engine.candidate, spans, traversals))):
            known = [(place, answer) for number, place in window.places.items() if (answer := answers[number])]
            glosses = [(place, truth) for n, place in window.glosses.items() if (truth := truths[n]) is not None]
            if known:
                yield ReaderExample(window.rows, known, glosses)


def _missed(note: LabelledNote, found: Sequence[Span], engine: Engine) -> list[Span]:
    labelled = {(label.start, label.end) for label in note.labels} | set(note.rejected)
    missed = [(start, end) for start, end in labelled if not any(s.start < end and start < s.end for s in found)]
    return [engine.span_of(note.text[start:end])._replace(start=start, end=end) for start, end in missed]


def _is_right(
    note: LabelledNote, span: Span, traversal: Traversal, answer: Answer | None, engine: Engine
) -> bool | None:
    concept = deepest_coded(traversal, engine.concepts)
    if answer is None or concept is None:
        return None
    labels = touching(note.labels, span.start, span.end)
    return answer.is_finding and is_true_of(engine.concepts.codes[concept], labels, engine.concepts)
