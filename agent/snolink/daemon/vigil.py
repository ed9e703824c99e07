"""Looks after the agent while it links: the longest note takes many minutes, and is neither stuck nor a killer."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from snolink.daemon.agent import Agent
from snolink.errors import SnolinkError
from snolink.kafka.cluster import Member, Rebalanced

LOOK_SECONDS = 2.0


class Interrupted(BaseException):
    """Ends the linking. It is no `Exception`, which would be taken for a fault of the note or of Triton."""

    def __init__(self, cause: Exception | None = None) -> None:
        self.cause = cause
        """None if the agent has been told to stop."""


class Vigil:
    """For one call of the pipeline, whose pulses it hears."""

    def __init__(self, agent: Agent, member: Member, excused: Callable[[], AbstractContextManager[None]]) -> None:
        """An agent that loses its partitions within `excused` is not taken for dead."""
        self._agent, self._member, self._excused = agent, member, excused
        self._seconds = min(LOOK_SECONDS, agent.settings.stuck_timeout / 10)
        self._look_at = time.monotonic() + self._seconds

    def hear_pulse(self) -> None:
        """Raises `Interrupted`."""
        if time.monotonic() < self._look_at:
            return
        self._agent.health.beat()
        if self._agent.stopping.is_set():
            raise Interrupted
        try:
            with self._excused():
                self._member.poll((), wait=False)
        except (Rebalanced, SnolinkError) as cause:
            raise Interrupted(cause) from None
        self._look_at = time.monotonic() + self._seconds
