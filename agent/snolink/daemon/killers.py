"""Finds the record that kills the agent, for lack of memory or in a library, so that it cannot block its partition.

A watched record is linked alone, between two commits that say so. An agent that finds the first without the second
knows that its predecessor died on that record. Large records are always watched, and the others after a death.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from snolink.daemon.assignment import Assignment
from snolink.daemon.remarks import Remarks
from snolink.kafka.records import Record
from snolink.notes.events import Rejected

KILLED = Rejected("killed-agent", "two agents died while they linked it: give them more memory, or report it")
_DEATHS = 2
_LARGE_BYTES = 64 << 10
_SUSPECTS = 128
"""Of each partition. If the killer lies further on, the next agent begins nearer to it."""


def take_over(inherited: Remarks, waiting: range, agent_id: str) -> Remarks:
    """Our remarks for a partition in which the offsets `waiting` are yet to be read."""
    killers, suspects_end = [each for each in inherited.killers if each in waiting], inherited.suspects_end
    if inherited.owner not in (None, agent_id):
        suspects_end = min(waiting.stop, waiting.start + _SUSPECTS)
        if inherited.linking is not None:
            killers.append(inherited.linking)
    return replace(inherited, owner=agent_id, suspects_end=suspects_end, linking=None, killers=killers)


class KillerWatch:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment

    def is_killer(self, record: Record) -> bool:
        return self._remarks(record).killers.count(record.origin.offset) >= _DEATHS

    def is_watched(self, record: Record) -> bool:
        remarks, offset = self._remarks(record), record.origin.offset
        return len(record.value or b"") > _LARGE_BYTES or offset < remarks.suspects_end or offset in remarks.killers

    def begin(self, record: Record) -> None:
        self._say(record, linking=record.origin.offset)

    def survived(self, record: Record) -> None:
        self._say(record, linking=None)

    @contextmanager
    def excused(self, record: Record) -> Iterator[None]:
        """For a poll amid the linking. If that ends in a rebalance, it is too late to say that we survived."""
        self.survived(record)
        yield
        self.begin(record)

    def _say(self, record: Record, linking: int | None) -> None:
        self._assignment.remark({record.origin.topic_partition: replace(self._remarks(record), linking=linking)})

    def _remarks(self, record: Record) -> Remarks:
        return self._assignment.remarks[record.origin.topic_partition]
