"""A document that comes in pieces: a whole note, then addenda and corrections of its parts under the same id.

Each list of notes is oldest first. A finding stands until every part that it rests on has been corrected, or
an addendum takes it back.
"""

from dataclasses import replace

from snolink.fhir.findings import Finding
from snolink.fhir.last_word import Denial
from snolink.ledger.records import Content, Remark
from snolink.nlp.reading.context import CHARTED, Course
from snolink.notes.labels import keep_strictest


def with_newest(notes: list[Content], content: Content) -> list[Content]:
    """The notes that still count once `content` has come as the newest."""
    if notes and _is_same_text(notes[0], content):
        # A change of status sends the note again without its addenda, and they stay.
        return [content, *(note for note in notes[1:] if note.extent == "addendum")]
    return _without_overwritten([*(note for note in notes if note.digest != content.digest), content])


def is_ambiguous(notes: list[Content], correction: Content) -> bool:
    """Whether it has fewer lines of a part than before, and may be either a shorter text or only the changed lines."""
    if correction.extent != "correction" or any(note.digest == correction.digest for note in notes):
        return False
    lines_before = {part.name: part.lines for note in notes for part in note.parts}
    return any(part.may_be_excerpt and part.lines < lines_before.get(part.name, 0) for part in correction.parts)


def part_names(notes: list[Content]) -> set[str]:
    return {part.name for note in notes for part in note.parts}


def taken_back_by(finding: Finding, later: list[Content]) -> tuple[Content, Denial] | None:
    """The first addendum among the `later` notes that takes it back. A comment that was replaced has no say."""
    for place, note in enumerate(later):
        is_replaced = note.parts and part_names([note]) <= part_names(later[place + 1 :])
        if note.extent == "addendum" and not is_replaced:
            for denial in filter(finding.is_taken_back_by, note.denials):
                return note, denial
    return None


def combined(notes: list[Content]) -> Content:
    """The document as it now reads. Where two notes have a finding, the newer one's counts."""
    notes = _in_force(notes)
    if len(notes) == 1:
        return notes[0]
    findings: dict[tuple[str, str | None], Finding] = {}
    refuted: dict[str, tuple[Finding, Remark]] = {}
    for place, note in enumerate(notes):
        later = notes[place + 1 :]
        for finding in _uncorrected(note, later):
            resource = finding.code, finding.relative
            if taken_back := taken_back_by(finding, later):
                refuted[finding.code] = finding, _refutation(finding, *taken_back)
            # What an addendum takes back is not among `findings`, so its denial would be of something that stands.
            elif not (note.extent == "addendum" and finding.assertion == "absent" and resource in findings):
                findings[resource] = finding
    affirmed = {each.code for each in findings.values() if each.assertion in CHARTED}
    gone = [each for code, each in refuted.items() if code not in affirmed]

    first, newest = notes[0], notes[-1]
    labels = keep_strictest(label for note in notes for label in note.header.security)
    return replace(
        newest,
        header=replace(newest.header, security=labels, encounter=newest.header.encounter or first.header.encounter),
        findings=list(findings.values()),
        refuted=[finding for finding, _ in gone],
        remarks=_remarks(notes) + [remark for _, remark in gone],
        skipped=first.skipped,
        written=first.written,
    )


def _uncorrected(note: Content, later: list[Content]) -> list[Finding]:
    corrected = part_names(later)
    codes = {code for part in note.parts if part.name not in corrected for code in part.codes}
    return [finding for finding in note.findings if finding.code in codes or not note.parts]


def _refutation(finding: Finding, addendum: Content, denial: Denial) -> Remark:
    """The addendum may have named a broader concept, so this says it of the finding's own."""
    says = "in-error" if denial.course == Course.ENTERED_IN_ERROR else "ruled-out"
    return Remark(finding.code, says, None, addendum.written, denial.sides[0] if len(denial.sides) == 1 else None)


def _remarks(notes: list[Content]) -> list[Remark]:
    """An addendum speaks after its note. A correction takes the place of what was said of its concepts."""
    remarks = notes[0].remarks
    for place, note in enumerate(notes[1:], 1):
        if note.extent == "addendum":
            remarks = remarks + [replace(remark, added=note.written) for remark in note.remarks]
        else:  # a denial may have stood in the part that is corrected, so only what has a finding is kept
            found = {finding.code for earlier in notes[:place] for finding in earlier.findings}
            kept = found - {remark.code for remark in note.remarks}
            remarks = [remark for remark in remarks if remark.code in kept] + note.remarks
    return remarks


def _in_force(notes: list[Content]) -> list[Content]:
    """A correction that shares no part with what came before it can only mean the whole text."""
    for place in reversed(range(1, len(notes))):
        if notes[place].extent == "correction" and part_names([notes[place]]).isdisjoint(part_names(notes[:place])):
            return notes[place:]
    return notes


def _without_overwritten(notes: list[Content]) -> list[Content]:
    """Drops all before the last whole note, and each correction whose parts have all been corrected again."""
    start = max((place for place, note in enumerate(notes) if note.extent == "whole"), default=0)
    kept = [notes[start]]
    for place in range(start + 1, len(notes)):
        own_parts = part_names([notes[place]])
        is_overwritten = own_parts and own_parts <= part_names(notes[place + 1 :])
        # Without one that renamed the parts, the later ones would seem to correct nothing.
        if not (is_overwritten and own_parts <= part_names(kept)):
            kept.append(notes[place])
    return kept


def _is_same_text(whole: Content, other: Content) -> bool:
    return whole.extent == other.extent == "whole" and whole.text_digest == other.text_digest
