"""The later stages for files: applies updates to a store, and writes what they publish as lines."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from snolink.ledger.apply import Change
from snolink.ledger.records import Update
from snolink.ledger.store import Store
from snolink.notes.events import Rejected
from snolink.pipeline.first_stage import InputResult
from snolink.pipeline.stored_stages import StoredStages
from snolink.pipeline.summary import Summary


@dataclass(frozen=True, slots=True)
class Publisher:
    """The caller flushes the files and then commits the store, so that a crash repeats output and never loses it."""

    store: Store
    stages: StoredStages
    summary: Summary
    out: BinaryIO | None
    audit: BinaryIO | None
    problems: BinaryIO | None = None

    def open(self) -> None:
        """Comes first. It publishes what the ledger's documents owe since they were stored, such as their problems."""
        self._take_all(self.stages.opening(self.store))

    def publish(self, result: InputResult) -> list[Rejected]:
        """Returns what was rejected of the input, by any stage."""
        self.summary.records += 1
        for dropped in result.dropped:
            self.summary.count(dropped.outcome, dropped.reading.reason)
            if self.audit:
                self.audit.write(dropped.audit + b"\n")
        return result.rejections + self._take_all(result.updates)

    def _take_all(self, updates: Iterable[Update]) -> list[Rejected]:
        rejections, waiting = [], deque(updates)
        while waiting:
            step = self.stages.take(self.store, waiting.popleft())
            waiting.extendleft(reversed(step.forwarded))
            self.summary.problems += len(step.problems)
            _write(self.problems, step.problems)
            if change := step.change:
                self._record(change)
                if change.rejected:
                    rejections.append(change.rejected)
        return rejections

    def _record(self, change: Change) -> None:
        summary = self.summary
        if change.event.is_input or change.rejected:
            summary.count(change.outcome, change.reason)
        summary.unread_attachments += change.event.unread_attachments
        summary.published += len(change.published)
        summary.retracted += len(change.withdrawn)
        _write(self.out, change.records)
        if self.audit and change.is_audited:
            self.audit.write(change.audit() + b"\n")


def _write(file: BinaryIO | None, records: Sequence[tuple[bytes, bytes]]) -> None:
    if file and records:
        file.write(b"\n".join([value for _, value in records]) + b"\n")
