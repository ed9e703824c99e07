"""A document's notes and deletions in their true order, and which of the notes count.

What counts is always worked out from the start of the history, so it cannot depend on the order of arrival.
"""

from dataclasses import replace

from snolink.ledger import amendments
from snolink.ledger.records import Content, Deletion, digest

Step = Content | Deletion
History = list[Step]
"""Oldest first."""
_MOST_SPARE_NOTES = 8


def notes_in_force(history: History) -> list[Content]:
    """The last whole note and the addenda and corrections that belong to it, oldest first."""
    notes: list[Content] = []
    for step in history:
        notes = _notes_after(notes, step)
    return notes


def _notes_after(notes: list[Content], step: Step) -> list[Content]:
    """The notes in force after one more step."""
    note = as_correction(notes, step) if isinstance(step, Deletion) else step
    if note is None:  # the whole document is deleted
        return []
    if notes and note.header.scope != notes[0].header.scope:
        # An edit moves the document to the other patient, and starts it afresh. An addendum moves nothing.
        return notes if note.only_adds else [note]
    if amendments.is_ambiguous(notes, note):  # had it come in its turn, it would have been rejected
        return notes
    return amendments.with_newest(notes, note)


def newest_note(history: History) -> Content | None:
    """The last note for the patient whose document it now is or, if it is withdrawn, for anybody."""
    notes = [step for step in history if isinstance(step, Content)]
    if in_force := notes_in_force(history):
        notes = [note for note in notes if note.header.scope == in_force[0].header.scope]
    return notes[-1] if notes else None


def as_correction(notes: list[Content], deletion: Deletion) -> Content | None:
    """A deletion of some parts, as a correction that empties them. None if it deletes the whole document."""
    if not (notes and deletion.parts):
        return None
    correction = replace(
        notes[-1],
        digest=digest(deletion.parts, deletion.version),
        version=deletion.version,
        findings=[],
        remarks=[],
        denials=[],
        extent="correction",
        parts=deletion.parts,
    )
    if amendments.is_ambiguous(notes, correction):  # and so must not withdraw the document
        return correction
    known_parts, deleted_parts = amendments.part_names(notes), amendments.part_names([correction])
    # One that names no known part can only mean the whole text, under another name.
    leaves_some_parts = known_parts & deleted_parts and known_parts - deleted_parts
    return correction if leaves_some_parts else None


def with_step(history: History, step: Step, *, is_late: bool = False) -> History:
    """The history with the step in its place.

    Among versions that tie, the step comes last, unless the caller knows that it `is_late`: it is stale, or a resend.
    """
    copies = [place for place, other in enumerate(history) if _is_copy(step, other)]
    steps = list(history)
    if copies and (is_late or isinstance(step, Deletion)):
        steps[copies[-1]] = step  # it may have been linked again, by another model
    else:
        later = (place for place, other in enumerate(history) if _belongs_before(step, other, is_late=is_late))
        steps.insert(next(later, len(history)), step)
    return _shortened(steps)


def _is_copy(step: Step, other: Step) -> bool:
    """Whether they are one event, sent twice."""
    if isinstance(step, Content) and isinstance(other, Content):
        return step.digest == other.digest and _is_tie(step, other)
    return step == other


def _is_tie(step: Step, other: Step) -> bool:
    return not (step.version.is_older_than(other.version) or other.version.is_older_than(step.version))


def _belongs_before(arriving: Step, known: Step, *, is_late: bool) -> bool:
    """The older version comes first. At a tie the arriving step comes second, with two exceptions for a note."""
    if not _is_tie(arriving, known):
        return arriving.version.is_older_than(known.version)
    if isinstance(arriving, Deletion):
        return False
    # A late note must not take the place of what has overtaken it. And parts are deleted from a note that exists.
    deletes_some_parts = isinstance(known, Deletion) and bool(known.parts)
    return is_late or deletes_some_parts


def _shortened(history: History) -> History:
    """Keeps the entry of a much edited document small. The notes in force stay the same."""
    whole_notes = [place for place, step in enumerate(history) if _is_whole_note(step)]
    last_whole = whole_notes[-1] if whole_notes else 0
    # No event, however late, can make a step before the last fresh start count again.
    fresh_starts = [place for place, step in enumerate(history) if _is_fresh_start(step, history[last_whole])]
    start = fresh_starts[-1] if fresh_starts else 0

    superseded, current = history[:last_whole], history[last_whole:]
    steps = [*map(_as_placeholder, superseded), *current]
    return _without_a_spare_note(steps[start:])


def _is_whole_note(step: Step) -> bool:
    return isinstance(step, Content) and step.extent == "whole"


def _is_fresh_start(step: Step, last_whole: Step) -> bool:
    """Whether it ends all that came before it: a deletion of the whole document, or a text other than the last.

    A whole note with the last one's text does not, since addenda outlive a resend of the text that they add to.
    """
    if isinstance(step, Deletion):
        return not step.parts
    return step.extent == "whole" and isinstance(last_whole, Content) and step.text_digest != last_whole.text_digest


def _as_placeholder(superseded: Step) -> Step:
    """A superseded note is needed only to order late events by, so its findings go. An addendum may still count."""
    if isinstance(superseded, Deletion) or superseded.extent == "addendum":
        return superseded
    return replace(superseded, findings=[], remarks=[])


def _without_a_spare_note(history: History) -> History:
    """A spare note is not in force, but a late event could bring it back. Of too many, the oldest goes.

    One is enough, since the history grows by one step at a time. The first step always stays.
    """
    in_force = notes_in_force(history)
    spare = [
        place for place, step in enumerate(history) if place > 0 and isinstance(step, Content) and step not in in_force
    ]
    if len(spare) <= _MOST_SPARE_NOTES:
        return history
    for place in spare:
        shorter = history[:place] + history[place + 1 :]
        if notes_in_force(shorter) == in_force:  # it may be the very note that keeps another from counting
            return shorter
    return history
