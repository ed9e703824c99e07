"""What the ledger makes of an event for one document."""

from dataclasses import dataclass, field

from snolink.fhir.findings import Finding
from snolink.fhir.identity import Json
from snolink.ledger.records import Event
from snolink.notes.events import Rejected

STRAY = "stray"
"""The outcome for an addendum that names another patient than its document does, and a kind of event.

The addendum must be both kept, in case the document is on its way to that patient, and rejected. But a rejected event
changes no entry. So its own event stores it, and forwards an event of this kind, which is rejected.
"""


@dataclass(frozen=True, slots=True)
class Decision:
    outcome: str
    """As in `apply.Change`, like `reason`. It may also be `STRAY`."""
    reason: str | None = None
    findings: list[Finding] = field(default_factory=list)
    """To publish, under the entry's header."""
    retracted: list[Json] = field(default_factory=list)
    """Resources, ready to publish."""
    forwarded: list[Event] = field(default_factory=list)
    rejected: Rejected | None = None

    @classmethod
    def refusing(cls, rejected: Rejected) -> "Decision":
        return cls("rejected", rejected.reason, rejected=rejected)
