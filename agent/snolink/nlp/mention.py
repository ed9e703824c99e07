"""The result of linking."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from snolink.nlp.details.values import NO_DETAILS, Details
from snolink.nlp.reading.context import Assertion, Cue, Role

MOST_MENTIONS = 20_000


class Step(NamedTuple):
    """A concept, and the probability that the mention is that concept or a kind of it."""

    system: str
    code: str
    display: str
    confidence: float
    publishable: bool = True
    """Whether back-off may stop here: a SNOMED CT code that is not as empty as "Disease"."""
    edge: str | None = None
    """Whose is-a edge leads here from the step before: `snomed`, `mondo`, `hpo`, or `inferred` from names."""

    def as_dict(self) -> dict[str, Any]:
        return self._asdict()


@dataclass(frozen=True, slots=True, kw_only=True)
class Mention:
    """A finding in a note. Offsets count code points, and `end` is exclusive."""

    start: int
    end: int
    text: str
    code: str | None
    """The published SNOMED CT code after back-off; None if none is sure enough."""
    display: str | None
    confidence: float
    """The probability that `code` is true of the mention; without a code, that `best` is."""
    best: str
    """The code of the best candidate, which ends `traversal`."""
    traversal: tuple[Step, ...]
    runners_up: tuple[Step, ...] = ()
    assertion: Assertion = Assertion.PRESENT
    assertion_confidence: float = 1.0
    statement_confidence: float = 1.0
    """The probability that the assertion is right, where present, possible and historical count as one."""
    status_confidence: float = 1.0
    """The same, where only present and possible count as one."""
    status_is_sure: bool = True
    """Whether the code and the status together reach the threshold. If not, the Condition has no clinical status."""
    role: Role = Role.FINDING
    cue: Cue | None = None
    section: str | None = None
    relative: str | None = None
    """Only if the note affirms the finding of a blood relative: the v3-RoleCode, `FAMMEMB` if it names none."""
    course: str | None = None
    """A `Course`, where the note says how the finding ended."""
    details: Details = NO_DETAILS

    @property
    def resource_confidence(self) -> float:
        """The probability that all that a resource made of this mention says is true."""
        of_assertion = self.status_confidence if self.status_is_sure else self.statement_confidence
        return round(self.confidence * of_assertion, 4)

    def as_dict(self) -> dict[str, Any]:
        """The mention as `--format mentions` prints it."""
        return {
            "start": self.start,
            "end": self.end,
            "text": self.text,
            "code": self.code,
            "display": self.display,
            "confidence": self.confidence,
            "best": self.best,
            "assertion": self.assertion.value,
            "assertion_confidence": self.assertion_confidence,
            "statement_confidence": self.statement_confidence,
            "status_confidence": self.status_confidence,
            "role": self.role.value,
            "cue": self.cue and {"start": self.cue.start, "end": self.cue.end, "text": self.cue.text},
            "section": self.section,
            "relative": self.relative,
            "course": self.course,
            "details": self.details.as_dict(),
            "traversal": [step.as_dict() for step in self.traversal],
            "runners_up": [step.as_dict() for step in self.runners_up],
        }


class MentionList:
    """A note's mentions. Past `MOST_MENTIONS`, only the last of each kind is kept: that changes no Condition's code."""

    def __init__(self) -> None:
        self._first: list[Mention] = []
        self._later: dict[tuple[object, ...], Mention] = {}

    def add(self, mention: Mention) -> None:
        if len(self._first) < MOST_MENTIONS:
            self._first.append(mention)
        else:
            status = (mention.assertion, mention.status_is_sure, mention.course)
            self._later[mention.code, status, mention.role, mention.relative, mention.section] = mention

    def in_order(self) -> list[Mention]:
        return self._first + sorted(self._later.values(), key=lambda mention: (mention.start, mention.end))
