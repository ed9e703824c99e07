"""Counts of a run over files."""

from collections import Counter
from dataclasses import dataclass, field

from snolink.notes.events import BY_URL, NOT_PRODUCTION


@dataclass(slots=True)
class Summary:
    """Each input has one outcome, so `outcomes` adds up to `inputs`. A record may hold several inputs."""

    records: int = 0
    inputs: int = 0
    outcomes: dict[str, int] = field(default_factory=dict)
    reasons: dict[str, dict[str, int]] = field(default_factory=dict)
    """Why inputs published nothing new, and how many moved: many moves mean that document ids are not unique."""
    published: int = 0
    retracted: int = 0
    problems: int = 0
    """Changes to the problem list."""
    unread_attachments: int = 0
    """Of notes whose other parts were linked."""

    def count(self, outcome: str, reason: str | None = None) -> None:
        self.inputs += 1
        self.outcomes[outcome] = self.outcomes.get(outcome, 0) + 1
        if reason and (outcome in ("skipped", "rejected", "stale") or reason == "patient-changed"):
            reasons = self.reasons.setdefault(outcome, {})
            reasons[reason] = reasons.get(reason, 0) + 1

    @property
    def any_rejected(self) -> bool:
        return "rejected" in self.outcomes

    def __str__(self) -> str:
        parts = []
        for outcome, count in Counter(self.outcomes).most_common():
            why = ", ".join(f"{n:,} {reason}" for reason, n in self.reasons.get(outcome, {}).items())
            parts.append(f"{count:,} {outcome}" + (f" ({why})" if why else ""))
        text = f"{self.inputs:,} input{'' if self.inputs == 1 else 's'}" + (": " if parts else "") + ", ".join(parts)
        if self.published or self.retracted:
            text += f"; resources: {self.published:,} published, {self.retracted:,} retracted"
        if self.problems:
            text += f"; changes to problem lists: {self.problems:,}"
        if self.unread_attachments:
            text += f"; attachments or scanned pages that could not be read: {self.unread_attachments:,}"
        if NOT_PRODUCTION in self.reasons.get("skipped", ()):
            text += "; to publish messages whose MSH-11 is not P, set --processing-ids"
        if BY_URL in self.reasons.get("skipped", ()):
            text += "; an attachment's URL is not fetched, so send its data or its Binary along"
        return text
