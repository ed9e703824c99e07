"""What a note's labels say of a span that a model found, and of the concept that it gave."""

from collections.abc import Sequence
from typing import NamedTuple

from snolink.nlp.reading.context import CHARTED, Assertion, Role
from snolink.terminology.concepts import Concepts
from snolink_training.corpora.labelled import Label, LabelledNote


class Answer(NamedTuple):
    """What is true of a candidate. None where the labels do not say."""

    is_finding: bool
    assertion: Assertion | None = None
    role: Role | None = None


def answer_for(note: LabelledNote, start: int, end: int) -> Answer | None:
    """From the label that shares most of these characters."""

    def shared(other_start: int, other_end: int) -> int:
        return min(end, other_end) - max(start, other_start)

    if (start, end) in note.rejected:
        return Answer(False)
    label = max(note.labels, key=lambda label: shared(label.start, label.end), default=None)
    if label and shared(label.start, label.end) > 0:
        if not (label.codes or label.name or label.assertion):
            return None  # the review page saves a mention that nobody has judged like this
        return Answer(True, label.assertion, label.role if label.assertion in CHARTED else None)
    if note.is_complete or any(shared(*span) > 0 for span in note.rejected):
        return Answer(False)
    return None


def is_true_of(code: str, labels: Sequence[Label], concepts: Concepts) -> bool | None:
    """Whether the labelled finding is this concept or a kind of it. None if the labels cannot tell."""
    right = [own for label in labels for own in label.codes or label.above or ()]
    if any(concepts.is_a(own, code) for own in right):
        return True
    if any(label.false_code and concepts.is_a(code, label.false_code) for label in labels):
        return False
    if any(label.is_broad and concepts.is_a(code, own) for label in labels for own in label.codes):
        return None
    return False if any(label.codes or label.above is not None for label in labels) else None
