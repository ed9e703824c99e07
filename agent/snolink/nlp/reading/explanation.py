"""Explains an assertion that the reader has chosen: by which cue, of which relative, and with what course."""

import re
from collections.abc import Sequence
from itertools import takewhile

from snolink.nlp.reading.context import Assertion, Course
from snolink.nlp.reading.cues import CueMatch
from snolink.nlp.reading.windows import CandidateSpan, Nature, Outline

# The groups of cues that can explain each assertion, before the finding and after it.
_BEFORE = {
    Assertion.PRESENT: {"history", "unchanged"},
    Assertion.ABSENT: {"denial", "negation", "denied", "ruled_out", "in_error"},
    Assertion.POSSIBLE: {"doubt", "doubted", "workup"},
    Assertion.HISTORICAL: {"history", "past", "resolved", "remission"},
    Assertion.HYPOTHETICAL: {"condition", "risk", "precaution", "discussed", "workup"},
    Assertion.FAMILY: {"family"},
}
_AFTER = {
    Assertion.PRESENT: set[str](),
    Assertion.ABSENT: {"denial", "negation", "denied", "ruled_out", "in_error", "normal"},
    Assertion.POSSIBLE: {"doubt", "doubted"},
    Assertion.HISTORICAL: {"past", "resolved", "remission"},
    Assertion.HYPOTHETICAL: {"condition", "risk", "precaution"},
    Assertion.FAMILY: {"family"},
}
_COURSES = {
    (Assertion.HISTORICAL, "resolved"): Course.RESOLVED,
    (Assertion.HISTORICAL, "remission"): Course.REMISSION,
    (Assertion.ABSENT, "ruled_out"): Course.RULED_OUT,
    (Assertion.ABSENT, "in_error"): Course.ENTERED_IN_ERROR,
}
# Endings whose words are no cue of those two groups.
_CALLED_WRONG = re.compile(r"[^,;:]{0,40}?\b(?:is|was|are|were) (?:incorrect|wrong|a mistake)\b", re.IGNORECASE)
_GIVEN_UP = re.compile(r"rules out|excludes|no longer (?:suspected|thought)", re.IGNORECASE)
_DOES_NOT_HAVE = re.compile(r"\b(?:does(?: not|n['’]t) have|has never had) (?:\w+ )?\Z", re.IGNORECASE)
ADDENDUM = re.compile(r"^\W{0,9}(?:addendum|correction|amendment)\b", re.IGNORECASE | re.MULTILINE)
JUDGING = {"assessment", "plan", "course"}
"""In these sections, as in an addendum, a denial is the writer's verdict."""
_UNAFFIRMING = {"denial", "negation", "denied", "doubt", "doubted", "workup", "condition", "risk", "precaution"}
"""With one of these groups of cues, the note does not say that a relative has the finding."""
_REFERS_BACK = re.compile(r"(?:it|this|that|these|they|both|all|now|since)\b", re.IGNORECASE)
_JOINS_A_LIST = re.compile(r"\s*(?:(?P<last>, (?:and|or)\b)|[,/&]|and|or)\s*(?:\w+ )?", re.IGNORECASE)
"""All that stands between two findings of one list: a comma or "and", and at most one more word."""
_FARTHEST = 400
"""Characters between a finding and its cue."""
_JUST_BEFORE, _JUST_AFTER = 40, 12
"""The same, for words that must stand close to the finding."""


class Explanation:
    """The cues around one candidate, and what they say given its assertion."""

    def __init__(
        self, outline: Outline, candidate: CandidateSpan, assertion: Assertion, following: Sequence[CandidateSpan] = ()
    ) -> None:
        """`following` are the next few candidates of the note."""
        self._next_finding = _start_of_another(outline.text, candidate, following)
        self._text, self._candidate, self._assertion = outline.text, candidate, assertion
        self._section = outline.sections.at(candidate.start)
        start, _ = outline.sentences.around(candidate.start)
        _, end = outline.sentences.around(candidate.end - 1)
        self._sentence_start, self._sentence_end = start, end
        lead_in = outline.sentences.lead_in(candidate.start)
        # Both lists hold the nearest cue first. One inside the span ("non-tender") counts as before it.
        self._before = outline.cues_between(max(start, candidate.start - _FARTHEST), candidate.end)[::-1]
        self._before += outline.cues_between(*lead_in)[::-1] if lead_in else []
        self._after = outline.cues_between(candidate.end, min(end, candidate.end + _FARTHEST))
        # "Sodium was low. This was corrected." A sentence with a finding of its own speaks of that one.
        self._next_sentence = []
        if _REFERS_BACK.match(outline.text, end):
            self._next_sentence = outline.cues_between(end, min(outline.sentences.around(end)[1], end + _FARTHEST))

    def cue(self) -> CueMatch | None:
        """The nearest one that fits the assertion."""
        if self._assertion is Assertion.FAMILY and (person := self._person()):
            return person
        if ending := self._ending():
            return ending
        before = (cue for cue in self._before if cue.group in _BEFORE[self._assertion])
        after = (cue for cue in self._after if cue.group in _AFTER[self._assertion])
        return self._nearer(next(before, None), next(after, None))

    def course(self) -> Course | None:
        """How the finding ended, where the note says so."""
        if ending := self._ending():
            return _COURSES[self._assertion, ending.group]
        if self._assertion is Assertion.ABSENT:
            return self._verdict()
        is_listed_as_resolved = self._assertion is Assertion.HISTORICAL and self._section == "resolved_problems"
        return Course.RESOLVED if is_listed_as_resolved else None

    def relative(self) -> str | None:
        """The v3-RoleCode of a blood relative who has the finding, `FAMMEMB` if the note names none."""
        if self._assertion is not Assertion.FAMILY or not self._is_affirmed():
            return None
        if person := self._person():
            return None if person.group == "OTHER" else person.group
        is_of_family = self._section == "family_history" or any(cue.group == "family" for cue in self._before)
        return "FAMMEMB" if is_of_family else None

    def _is_affirmed(self) -> bool:
        """Whether no cue denies or doubts it: neither one just after it, nor one before it since the last "but"."""
        for cue in self._after:
            gap = self._text[self._candidate.end : cue.start]
            if cue.group in _UNAFFIRMING and len(gap) <= _JUST_AFTER and "," not in gap:
                return False
        since_turn = takewhile(lambda cue: cue.group != "turn", self._before)
        return not any(cue.group in _UNAFFIRMING for cue in since_turn)

    def _ending(self) -> CueMatch | None:
        """A cue which says that the finding is over, or never was."""
        for cues in (self._after, self._before[:1], self._next_sentence):
            for cue in cues:
                if cue.start >= self._next_finding:
                    break  # it speaks of that other finding
                if cue.group == "negation" and self._assertion is Assertion.HISTORICAL:
                    break  # "has not resolved"
                if (self._assertion, cue.group) in _COURSES:
                    return cue
        return None

    def _verdict(self) -> Course | None:
        """Of a denial: "the diagnosis is incorrect", "CT rules out", or in an assessment "she does not have"."""
        text, candidate = self._text, self._candidate
        nearby = max(self._sentence_start, candidate.start - _JUST_BEFORE)
        if _CALLED_WRONG.match(text, candidate.end, min(self._sentence_end, self._next_finding)):
            return Course.ENTERED_IN_ERROR
        if (cue := self.cue()) and _GIVEN_UP.match(text, cue.start):
            return Course.RULED_OUT
        if candidate.nature is Nature.SIGN or not _DOES_NOT_HAVE.search(text, nearby, candidate.start):
            return None
        return Course.RULED_OUT if self._section in JUDGING or ADDENDUM.search(text, 0, candidate.start) else None

    def _person(self) -> CueMatch | None:
        """Whose finding it is. In "gout in her father, and her sister has asthma" each finding has its own."""
        before = next((cue for cue in self._before if cue.is_person), None)
        after = next((cue for cue in self._after if cue.is_person), None)
        if after and before:
            between = self._text[self._candidate.end : after.start].lower().split()
            is_tied_to_next = 1 <= len(between) <= 3 and between[0] in ("in", "(", "on")
            return after if is_tied_to_next else before
        return before or after

    def _nearer(self, before: CueMatch | None, after: CueMatch | None) -> CueMatch | None:
        """Cues mostly stand before their finding, so one after it must follow closely."""
        if before and after:
            gap = self._text[self._candidate.end : after.start]
            is_close = len(gap) < min(_JUST_AFTER, self._candidate.start - before.end) and "," not in gap
            return after if is_close else before
        return before or after


def _start_of_another(text: str, candidate: CandidateSpan, following: Sequence[CandidateSpan]) -> int:
    """Where the next finding starts that is not in one list with this one: "fever and chills resolved" ends both."""
    end, members = candidate.end, 1
    for other in following:
        if other.start >= end:
            joint = _JOINS_A_LIST.fullmatch(text, end, other.start)
            # After a single finding, ", and" begins a new clause.
            if not joint or (joint["last"] and members == 1):
                return other.start
            members += 1
        end = max(end, other.end)
    return len(text)
