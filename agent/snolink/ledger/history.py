"""A document's notes and deletions in their true order, and which of the notes count.

What counts is always worked out from the start of the history, so it cannot depend on the order of arrival.
"""

from dataclasses import replace

from snolink.ledger import amendments
from snolink.ledger.records import Content, Deletion, digest

History = list[Content | Deletion]
_MOST_SPARE = 8
"""Of the steps that count for nothing now, but would if a late one fell between them."""


def in_force(history: History) -> list[Content]:
    """The last whole note and the addenda and corrections that belong to it, oldest first."""
    notes: list[Content] = []
    for step in history:
        note = as_correction(notes, step) if isinstance(step, Deletion) else step
        if note is None:
            notes = []
        elif notes and note.header.scope != notes[0].header.scope:
            notes = notes if note.only_adds else [note]  # an addendum moves no document to another patient
        elif not amendments.is_ambiguous(notes, note):  # in its turn, it would have been rejected
            notes = amendments.with_newest(notes, note)
    return notes


def newest_note(history: History) -> Content | None:
    """Of the patient whose document it is."""
    notes = [step for step in history if isinstance(step, Content)]
    if standing := in_force(history):
        notes = [note for note in notes if note.header.scope == standing[0].header.scope]
    return notes[-1] if notes else None


def as_correction(notes: list[Content], deletion: Deletion) -> Content | None:
    """A deletion that leaves some of the notes corrects the rest to nothing. None if it withdraws them all."""
    known = amendments.part_names(notes)
    void = {part.name for part in deletion.parts}
    if void.isdisjoint(known):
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
    return correction if known - void or amendments.is_ambiguous(notes, correction) else None


def with_step(history: History, step: Content | Deletion, *, is_known: bool = False) -> History:
    """Among equal versions it comes last, unless it `is_known` to be a resend or to have come late."""
    equals = [place for place, other in enumerate(history) if _is_resend(step, other)]
    if equals and (is_known or isinstance(step, Deletion)):
        place = equals[-1]
        return _pruned([*history[:place], step, *history[place + 1 :]])
    place = next((n for n, other in enumerate(history) if _precedes(step, other, is_known)), len(history))
    return _pruned([*history[:place], step, *history[place:]])


def _is_resend(step: Content | Deletion, other: Content | Deletion) -> bool:
    if isinstance(step, Content) and isinstance(other, Content):
        is_tie = not (step.version.is_older_than(other.version) or other.version.is_older_than(step.version))
        return step.digest == other.digest and is_tie
    return step == other


def _precedes(step: Content | Deletion, other: Content | Deletion, is_late: bool) -> bool:
    if step.version.is_older_than(other.version):
        return True
    if other.version.is_older_than(step.version) or isinstance(step, Deletion):
        return False
    return is_late or (isinstance(other, Deletion) and bool(other.parts))


def _pruned(history: History) -> History:
    """Without what no late event can make count again."""
    wholes = [place for place, step in enumerate(history) if isinstance(step, Content) and step.extent == "whole"]
    last = wholes[-1] if wholes else 0
    start = max((place for place, step in enumerate(history) if _ends_all_before(step, history[last])), default=0)
    kept = [_as_landmark(step) if place < last else step for place, step in enumerate(history)][start:]

    notes = in_force(kept)
    spare = [place for place, step in enumerate(kept) if place and isinstance(step, Content) and step not in notes]
    for place in spare if len(spare) > _MOST_SPARE else ():
        if in_force(shorter := kept[:place] + kept[place + 1 :]) == notes:
            return shorter
    return kept


def _ends_all_before(step: Content | Deletion, last_whole: Content | Deletion) -> bool:
    if isinstance(step, Deletion):
        return not step.parts
    return step.extent == "whole" and isinstance(last_whole, Content) and step.text_digest != last_whole.text_digest


def _as_landmark(step: Content | Deletion) -> Content | Deletion:
    """Of a note that a whole one follows, only its place is needed. An addendum may outlive that one's arrival."""
    if isinstance(step, Deletion) or step.extent == "addendum":
        return step
    return replace(step, findings=[], remarks=[])
