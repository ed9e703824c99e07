"""A document that comes in pieces: a whole note, then addenda and corrections of its parts under the same id.

Each list of notes is oldest first. A finding stands until every part that it rests on has been corrected, or
an addendum takes it back.
"""

from dataclasses import replace
from typing import NamedTuple

from snolink.fhir.findings import Finding
from snolink.fhir.last_word import Denial
from snolink.ledger.records import Content, Remark, ResourceKey, key_of
from snolink.nlp.reading.context import CHARTED, Course
from snolink.notes.labels import keep_strictest


class Refutation(NamedTuple):
    """A finding, and the addendum and the denial in it that take the finding back."""

    finding: Finding
    addendum: Content
    denial: Denial


def with_newest(notes: list[Content], newest: Content) -> list[Content]:
    """The notes that still count once `newest` has come."""
    if notes and _is_same_whole_text(notes[0], newest):
        # A change of status sends the note again without its addenda, and they stay.
        addenda = [note for note in notes[1:] if note.extent == "addendum"]
        return [newest, *addenda]
    others = [note for note in notes if note.digest != newest.digest]
    return _without_overwritten([*others, newest])


def _is_same_whole_text(note: Content, other: Content) -> bool:
    return note.extent == other.extent == "whole" and note.text_digest == other.text_digest


def _without_overwritten(notes: list[Content]) -> list[Content]:
    """Drops all before the last whole note, and each correction whose parts have all been corrected again."""
    last_whole = max((place for place, note in enumerate(notes) if note.extent == "whole"), default=0)
    kept = [notes[last_whole]]
    for place in range(last_whole + 1, len(notes)):
        note, later = notes[place], notes[place + 1 :]
        # One that brought a new part stays, or the later corrections of that part would seem to correct nothing.
        brought_new_part = not part_names([note]) <= part_names(kept)
        if brought_new_part or not _is_overwritten(note, later):
            kept.append(note)
    return kept


def _is_overwritten(note: Content, later: list[Content]) -> bool:
    """Whether it has parts, and the later notes have sent every one of them again."""
    return bool(note.parts) and part_names([note]) <= part_names(later)


def part_names(notes: list[Content]) -> set[str]:
    return {part.name for note in notes for part in note.parts}


def is_ambiguous(notes: list[Content], correction: Content) -> bool:
    """Whether it cannot be known how much of the notes it replaces."""
    is_resend = any(note.digest == correction.digest for note in notes)
    if correction.extent != "correction" or is_resend:
        return False
    return _may_lack_lines(notes, correction) or _is_excerpt_with_unknown_parts(notes, correction)


def _is_excerpt_with_unknown_parts(notes: list[Content], correction: Content) -> bool:
    """It shares no part with a whole report, as a rewrite would. Yet its set ids say that it is not all of the text."""
    known_parts = part_names(notes)
    if not known_parts or notes[0].extent != "whole":
        return False
    return known_parts.isdisjoint(part_names([correction])) and any(part.message_has_gaps for part in correction.parts)


def _may_lack_lines(notes: list[Content], correction: Content) -> bool:
    """It has fewer lines of a part than before, and may be either a shorter text or only the changed lines."""
    lines_before = {part.name: part.lines for note in notes for part in note.parts}
    return any(part.may_be_excerpt and part.lines < lines_before.get(part.name, 0) for part in correction.parts)


def refutation_of(finding: Finding, later: list[Content]) -> Refutation | None:
    """By the first addendum among the `later` notes that takes it back. A comment that was replaced has no say."""
    for place, note in enumerate(later):
        if note.extent != "addendum" or _is_overwritten(note, later[place + 1 :]):
            continue
        for denial in note.denials:
            if finding.is_taken_back_by(denial):
                return Refutation(finding, note, denial)
    return None


def combined(notes: list[Content]) -> Content:
    """The document as it now reads, as one note."""
    notes = _since_last_rewrite(notes)
    if len(notes) == 1:
        return notes[0]
    findings, refutations = _sort_findings(notes)
    first, newest = notes[0], notes[-1]
    labels = keep_strictest(label for note in notes for label in note.header.security)
    return replace(
        newest,
        header=replace(newest.header, security=labels, encounter=newest.header.encounter or first.header.encounter),
        findings=findings,
        refuted=[each.finding for each in refutations],
        remarks=_remarks(notes) + [_as_remark(each) for each in refutations],
        skipped=first.skipped,
        written=first.written,
    )


def _since_last_rewrite(notes: list[Content]) -> list[Content]:
    """A correction that shares no part with what came before it can only be a rewrite of the whole text."""
    for place in reversed(range(1, len(notes))):
        note, earlier = notes[place], notes[:place]
        if note.extent == "correction" and part_names([note]).isdisjoint(part_names(earlier)):
            return notes[place:]
    return notes


def _sort_findings(notes: list[Content]) -> tuple[list[Finding], list[Refutation]]:
    """Into those that stand and those that an addendum takes back. Where two notes have one, the newer counts."""
    standing: dict[ResourceKey, Finding] = {}
    refutations: dict[str, Refutation] = {}
    for place, note in enumerate(notes):
        later = notes[place + 1 :]
        for finding in _uncorrected_findings(note, later):
            if refutation := refutation_of(finding, later):
                refutations[finding.code] = refutation
                continue
            # An addendum's denial that took nothing back, such as one of the other side, must not overwrite it either.
            is_denial_in_addendum = note.extent == "addendum" and finding.assertion == "absent"
            if not (is_denial_in_addendum and key_of(finding) in standing):
                standing[key_of(finding)] = finding
    affirmed = {finding.code for finding in standing.values() if finding.assertion in CHARTED}
    return list(standing.values()), [each for code, each in refutations.items() if code not in affirmed]


def _uncorrected_findings(note: Content, later: list[Content]) -> list[Finding]:
    """Those that rest on a part which no later note has sent again."""
    if not note.parts:
        return note.findings
    corrected = part_names(later)
    codes = {code for part in note.parts if part.name not in corrected for code in part.codes}
    return [finding for finding in note.findings if finding.code in codes]


def _as_remark(refutation: Refutation) -> Remark:
    """For the problem list. The addendum may have named a broader concept, so this says it of the finding's own."""
    finding, addendum, denial = refutation
    return Remark(
        code=finding.code,
        says="in-error" if denial.course == Course.ENTERED_IN_ERROR else "ruled-out",
        wording=None,
        added=addendum.written,
        side=denial.sides[0] if len(denial.sides) == 1 else None,
    )


def _remarks(notes: list[Content]) -> list[Remark]:
    """An addendum speaks after its note. A correction takes the place of what was said of its concepts."""
    remarks = notes[0].remarks
    for place, note in enumerate(notes[1:], 1):
        if note.extent == "addendum":
            remarks = remarks + [replace(remark, added=note.written) for remark in note.remarks]
        else:  # a denial may have stood in the part that is corrected, so only what has a finding is kept
            found_before = {finding.code for earlier in notes[:place] for finding in earlier.findings}
            kept_codes = found_before - {remark.code for remark in note.remarks}
            remarks = [remark for remark in remarks if remark.code in kept_codes] + note.remarks
    return remarks
