"""The work between two rebalances: gathers every stage's work for a moment, and commits it in one transaction."""

import logging
import time
from collections.abc import Mapping
from dataclasses import replace

from snolink.daemon.agent import Agent
from snolink.daemon.assignment import Assignment
from snolink.daemon.batch import Batch
from snolink.daemon.connection import Connection
from snolink.daemon.dead_letters import ORIGIN
from snolink.daemon.flood import Flood, FloodGuard
from snolink.daemon.monitoring.logs import log
from snolink.daemon.probes import Probes
from snolink.daemon.remarks import Remarks
from snolink.daemon.stages import Stage, stages_of
from snolink.daemon.state import State
from snolink.daemon.work import Work
from snolink.errors import Outage
from snolink.kafka.bookmark import Bookmark
from snolink.kafka.records import Partition, Record

_GATHER_SECONDS = 0.25
"""Long enough to spread a transaction's cost under load. An idle agent commits at once."""
_BACKLOG_GATHER_SECONDS = 1
"""For an agent that has not run out of work for this long: its notes are late already, and it gains by catching up."""
_STEP_RECORDS, _STEP_BYTES = 64, 64 << 10
DRAIN_SECONDS = 4


class Shift:
    def __init__(self, agent: Agent, bus: Connection, states: Mapping[str, State], assignment: Assignment) -> None:
        self._agent, self._settings, self._member, self._assignment = agent, agent.settings, bus.member, assignment
        self._stages = stages_of(agent, bus, states, assignment)
        self._probes = Probes(agent, bus.reader, assignment)
        self._guard = FloodGuard(agent.settings.dead_letter_limit, assignment.remarks)
        self._flood: Flood | None = None
        self._sent_to: dict[Partition, int] = {}
        """The offset after the last record that this agent has sent to each partition."""
        self._caught_up_at = time.monotonic()

    def work(self) -> None:
        """Returns when the agent is told to stop. Raises `Rebalanced`, `Outage`, and `Flood`."""
        while not self._is_ending():
            self._probes.probe_triton()
            self._turn()
        self._drain()
        self._assignment.release()
        if self._flood:
            raise self._flood

    def _is_ending(self) -> bool:
        return self._agent.stopping.is_set() or self._flood is not None

    def _drain(self) -> None:
        """Finishes what this agent has sent to its own partitions, since no other may be running."""
        deadline = time.monotonic() + DRAIN_SECONDS
        while time.monotonic() < deadline:
            topics, bookmarks = self._open_topics(), self._assignment.bookmarks
            if all(at.offset >= self._sent_to.get(each, 0) for each, at in bookmarks.items() if each.topic in topics):
                return
            self._turn()

    def _open_topics(self) -> list[str]:
        """Those whose stages can work now."""
        closed = [self._flood.topic] if self._flood else []
        if self._is_ending() or not self._agent.triton.is_up or self._agent.registry.seconds_to_retry:
            closed.append(self._settings.input_topic)
        return [topic for topic in self._stages if topic not in closed]

    def _turn(self) -> None:
        """One transaction at most."""
        self._agent.health.beat()
        self._probes.probe_kafka()
        batch = Batch()
        if not self._gather(batch):
            self._caught_up_at = time.monotonic()
        if bookmarks := self._moved_bookmarks(batch):
            self._commit(batch, bookmarks)

    def _gather(self, batch: Batch) -> bool:
        """Fills the batch. False if the work ran out first."""
        is_behind = time.monotonic() - self._caught_up_at > _BACKLOG_GATHER_SECONDS
        if not self._step(batch, wait=True):
            return False
        deadline = time.monotonic() + (_BACKLOG_GATHER_SECONDS if is_behind else _GATHER_SECONDS)
        while time.monotonic() < deadline and not self._is_full(batch) and self._flood is None:
            if not self._step(batch, wait=False):
                return False
        return True

    def _is_full(self, batch: Batch) -> bool:
        return batch.size >= self._agent.batch_limit.size

    def _step(self, batch: Batch, *, wait: bool) -> bool:
        """Adds a few records' work, from the first stage that has any. False if none has."""
        topics, size = self._open_topics(), min(_STEP_BYTES, self._agent.batch_limit.size)
        self._member.poll(topics, wait=wait)
        for topic in topics:
            if records := self._member.take(topic, _STEP_RECORDS, size):
                return self._add(batch, self._stages[topic], records) > 0
        return False

    def _add(self, batch: Batch, stage: Stage, records: list[Record]) -> int:
        """Returns how many of the records are done. The others are put back."""
        done = 0
        try:
            for work in stage.process(records):
                self._guard.admit(work)
                batch.add(records[done], work)
                done += 1
                if self._is_full(batch):
                    break
        except Flood as flood:
            self._flood = flood
        self._member.put_back(records[done:])
        return done

    def _moved_bookmarks(self, batch: Batch) -> dict[Partition, Bookmark]:
        """They also pass the markers of transactions, whose expiry would otherwise look like a lost record."""
        committed = self._assignment.bookmarks
        moved = {partition: committed[partition].after(record) for partition, record in batch.last_records.items()}
        for partition, offset in self._member.positions().items():
            if offset > (bookmark := moved.get(partition, committed[partition])).offset:
                moved[partition] = replace(bookmark, offset=offset)
        return moved

    def _commit(self, batch: Batch, bookmarks: Mapping[Partition, Bookmark]) -> None:
        agent, began = self._agent, time.monotonic()
        messages = [message for work in batch.works for message in work.messages]
        remarks = {partition: self._remarks_at(partition, bookmark) for partition, bookmark in bookmarks.items()}
        try:
            self._sent_to |= self._assignment.commit(messages, bookmarks, remarks)
        except Outage:
            agent.batch_limit.failed(batch)
            agent.health.block("progress", "the last batch was not committed; the next will be smaller")
            raise
        if batch.works:
            seconds = time.monotonic() - began
            agent.batch_limit.committed(batch, seconds)
            agent.metrics.stage_seconds.labels("commit").observe(seconds)
            self._probes.saw_progress()
        for work in batch.works:
            self._count(work)
        log(logging.DEBUG, "committed", records=len(batch.works), messages=len(messages), bytes=batch.size)
        self._assignment.confirm()

    def _remarks_at(self, partition: Partition, bookmark: Bookmark) -> Remarks:
        remarks = self._assignment.remarks[partition]
        killers = [offset for offset in remarks.killers if offset >= bookmark.offset]
        return replace(remarks, dead_letters=self._guard.levels[partition], killers=killers)

    def _count(self, work: Work) -> None:
        self._agent.metrics.count(work, is_input=work.origin.topic == self._settings.input_topic)
        if rejected := work.rejected:
            letter = next(each for each in work.messages if each.topic == self._settings.dead_letter_topic)
            origin = dict(letter.headers)[ORIGIN].decode()
            log(logging.WARNING, "dead_letter", origin=origin, reason=rejected.reason, detail=rejected.detail)
