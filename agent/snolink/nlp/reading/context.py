"""What a note says about one of its mentions."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Assertion(StrEnum):
    PRESENT = "present"
    ABSENT = "absent"
    POSSIBLE = "possible"
    HISTORICAL = "historical"
    HYPOTHETICAL = "hypothetical"
    FAMILY = "family"


CHARTED = frozenset({Assertion.PRESENT, Assertion.POSSIBLE, Assertion.HISTORICAL})
"""These make a Condition."""
CURRENT = frozenset({Assertion.PRESENT, Assertion.POSSIBLE})


class Course(StrEnum):
    """How a finding ended. The first two are historical, and the others absent."""

    RESOLVED = "resolved"
    REMISSION = "remission"
    RULED_OUT = "ruled-out"
    ENTERED_IN_ERROR = "entered-in-error"


class Role(StrEnum):
    DIAGNOSIS = "diagnosis"
    """The clinician states or assesses it as a condition of the patient."""
    FINDING = "finding"
    """Anything else: a symptom in the history, a sign on examination, a remark in a report."""


class Cue(NamedTuple):
    """The words that decided an assertion, as code-point offsets into the note."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Context:
    """The default is a sure statement, as a phrase that is looked up alone is taken to be."""

    finding: float = 1.0
    """The probability that the words name a finding at all."""
    concept: float | None = None
    """The probability that they mean the concept that they were linked to, if the reader was asked."""
    assertion: Assertion = Assertion.PRESENT
    probabilities: Mapping[Assertion, float] = field(default_factory=lambda: {Assertion.PRESENT: 1.0})
    """Of each assertion, if they do."""
    role: Role = Role.FINDING
    cue: Cue | None = None
    section: str | None = None
    """The kind of section, such as `family_history`."""
    relative: str | None = None
    """Only if the note affirms the finding of a blood relative: the v3-RoleCode, `FAMMEMB` if it names none."""
    course: Course | None = None

    @property
    def statement_probability(self) -> float:
        """That a resource made of this has the right assertion, apart from its clinical status."""
        if self.assertion is Assertion.HYPOTHETICAL:  # it makes no resource, which is right for all that is not charted
            return self._probability(set(Assertion) - CHARTED)
        return self._probability(CHARTED if self.assertion in CHARTED else {self.assertion})

    @property
    def status_probability(self) -> float:
        """That its clinical status is right too: whether it is current, or over."""
        return self._probability(CURRENT if self.assertion in CURRENT else {self.assertion})

    def _probability(self, assertions: Container[Assertion]) -> float:
        return round(sum(share for assertion, share in self.probabilities.items() if assertion in assertions), 4)
