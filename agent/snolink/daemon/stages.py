"""The daemon's stages. Each reads one topic, and one transaction commits the work of all.

The problem list needs no topics of its own: its updates and its state lie among the ledger's, under the patient's key.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from snolink.daemon.agent import Agent
from snolink.daemon.assignment import Assignment
from snolink.daemon.connection import Connection
from snolink.daemon.intake import Intake
from snolink.daemon.killers import KillerWatch
from snolink.daemon.publishing import Publishing
from snolink.daemon.state import State
from snolink.daemon.work import Work
from snolink.kafka.records import Record
from snolink.pipeline.stored_stages import StoredStages


class Stage(Protocol):
    def process(self, records: Sequence[Record]) -> Iterable[Work]:
        """One `Work` for each record, in order. It may stop early, and so may its caller: the rest come again.

        A state's entry goes to the partition that has the number of the record's own.
        """


def stages_of(agent: Agent, bus: Connection, states: Mapping[str, State], assignment: Assignment) -> dict[str, Stage]:
    """By the topic that each reads. The last stage comes first, so that a backlog of notes cannot bury its work."""
    settings = agent.settings
    stored = StoredStages(
        agent.output, agent.engine.concepts if settings.problems_topic else None, bus.layout.partitions
    )
    publishing = Publishing(agent, bus, states[settings.ledger_topic], stored)
    if opening := publishing.opening(assignment.bookmarks):
        assignment.commit(opening, assignment.bookmarks, assignment.remarks)
    return {
        settings.updates_topic: publishing,
        settings.input_topic: Intake(agent, bus.layout, bus.member, KillerWatch(assignment)),
    }
