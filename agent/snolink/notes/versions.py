"""A document's version, and what "older" means where formats give different times."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from snolink.notes.times import Moment

END_OF_TIME = 253402300800.0
"""The time of a withdrawal that gives none: it outranks every note. Finite, so that JSON can hold it."""


class VersionStage(IntEnum):
    """Of two notes with the same time, the one at the later stage is newer."""

    FIRST = 0
    """An MDM original, or a preliminary report."""
    SECOND = 1
    """An MDM change, or a final report."""
    CORRECTED = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Version:
    """Orders the events of one document. Each source fills what it knows, and the first difference decides."""

    log_place: str | None = None
    """Its place in SQL Server's log, which is too long for a number. It sorts as text."""
    updated: float | None = None
    """When a server or database stored it. Like every time here, in seconds since 1970."""
    position: int | None = None
    """Its place in a database's log, which orders the changes of one transaction."""
    number: float | None = None
    """The source's own count of the document's revisions."""
    time: float | None = None
    """When the document took this form. None if only the day is known."""
    precision: float = 0
    """`time` stands for this many seconds: 60 if it was written without seconds."""
    day: str | None = None
    """The date of `time` as it was written: `2031-03-04`, or only a month or a year."""
    claimed: float | None = None
    """The document's own time, where a wrong clock put that after the message and `time` is the message's."""
    stage: int | None = None
    sent: float | None = None
    signed: bool | None = None

    def __bool__(self) -> bool:
        """False if the source says nothing of order."""
        return self != UNKNOWN

    def is_older_than(self, other: "Version") -> bool:
        """What only one of the two knows does not count, so it may be that neither is older."""
        pairs: list[tuple[Any, Any]] = [
            (self.log_place, other.log_place),
            (self.updated, other.updated),
            (self.position, other.position),
            (self.number, other.number),
            self._times(other),
            (self.claimed, other.claimed),
            (self.stage, other.stage),
            (self.sent, other.sent),
            (self.signed, other.signed),
        ]
        for own, its in pairs:
            if own is not None and its is not None and own != its:
                return bool(own < its)
        return False

    def or_newer(self, other: "Version") -> "Version":
        """The newer of the two. At a tie it is `other`, unless that says nothing."""
        return self if other.is_older_than(self) else other or self

    def as_dict(self) -> dict[str, Any]:
        """Only what is known."""
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name)) != each.default}

    def _times(self, other: "Version") -> tuple[Any, Any]:
        """A vague time ties with every time within it. As midnight, a date could cancel no note of its day."""
        if self.time is not None and other.time is not None:
            earlier, later = (self, other) if self.time <= other.time else (other, self)
            overlap = abs(self.time - other.time) < earlier.precision
            return (None, None) if overlap and earlier.precision != later.precision else (self.time, other.time)
        if self.day and other.day:
            return self.day[: len(other.day)], other.day[: len(self.day)]
        return None, None


UNKNOWN = Version()
_LAST_DAY = "9999-12-31"
FINAL = Version(updated=END_OF_TIME, number=END_OF_TIME, time=END_OF_TIME, day=_LAST_DAY)
"""The version of a withdrawal that nothing undoes."""


def report_stage(*, is_draft: bool, is_corrected: bool) -> VersionStage:
    if is_draft:
        return VersionStage.FIRST
    return VersionStage.CORRECTED if is_corrected else VersionStage.SECOND


def version_at(moment: "Moment | None") -> Version:
    if moment is None:
        return UNKNOWN
    if "T" not in moment.spelling:
        return Version(day=moment.spelling)
    return Version(time=moment.seconds, precision=moment.precision, day=moment.spelling[:10])


def stamped_withdrawal(updated: float | None, number: float | None = None) -> Version:
    """Only a note that its server stored later undoes it. The note's own date does not change when it is deleted."""
    return FINAL if updated is None and number is None else replace(FINAL, updated=updated, number=number)


def hl7_version(
    changed: "Moment | None", sent: "Moment | None", stage: VersionStage, signed: bool | None = None
) -> Version:
    """Orders by when the document `changed`, since an interface engine may stamp a resend with a new `sent` time.

    Nothing changes after it is sent, so a later `changed` is a wrong clock and must not outrank a cancellation.
    """
    if changed is None and sent is None:
        return UNKNOWN
    own, message = version_at(changed or sent), version_at(sent or changed)
    if message.is_older_than(own):
        return replace(message, claimed=own.time, stage=int(stage), sent=message.time, signed=signed)
    return replace(own, stage=int(stage), sent=message.time, signed=signed)


def hl7_withdrawal_version(changed: "Moment | None", sent: "Moment | None") -> Version:
    """The later of the two times. It has no stage, so it ties with every note of that time, and a tie withdraws."""
    own, message = version_at(changed), version_at(sent)
    if message.is_older_than(own) or not message:
        return own or FINAL
    return message
