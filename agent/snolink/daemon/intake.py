"""The first stage: input records in, updates keyed by document out."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from snolink.daemon.agent import Agent
from snolink.daemon.dead_letters import dead_letter
from snolink.daemon.killers import KILLED, KillerWatch
from snolink.daemon.layout import Layout
from snolink.daemon.vigil import Interrupted, Vigil
from snolink.daemon.work import SENT_AT, Work
from snolink.errors import Outage
from snolink.kafka.cluster import Member
from snolink.kafka.records import Message, Record
from snolink.ledger.outline import outline_of
from snolink.ledger.records import decode_event
from snolink.notes.events import Rejected
from snolink.notes.records import read_record
from snolink.notes.schema_registry import RegistryOutage
from snolink.notes.tombstones import value_of
from snolink.pipeline.first_stage import Input, InputResult
from snolink.pulse import listening


@dataclass(frozen=True, slots=True)
class Intake:
    agent: Agent
    layout: Layout
    member: Member
    watch: KillerWatch

    def process(self, records: Sequence[Record]) -> list[Work]:
        """A note's own faults end as its dead letter. While Triton or the registry is away there is no work."""
        if unwatched := list(takewhile(lambda record: not self.watch.is_watched(record), records)):
            return self._link(unwatched, nullcontext)
        record = records[0]
        if self.watch.is_killer(record):
            return [self._work(record, self._rejection(record, KILLED))]
        self.watch.begin(record)
        works = self._link([record], partial(self.watch.excused, record))
        self.watch.survived(record)
        return works

    def _link(self, records: Sequence[Record], excused: Callable[[], AbstractContextManager[None]]) -> list[Work]:
        agent, seconds = self.agent, self.agent.metrics.stage_seconds
        try:
            with listening(Vigil(agent, self.member, excused).hear_pulse):
                with seconds.labels("read").time():
                    inputs = [self._input(record) for record in records]
                with seconds.labels("link").time():
                    results = agent.pipeline.process_safely(inputs)
        except Interrupted as interrupted:
            if interrupted.cause:
                raise interrupted.cause from None
            return []
        except RegistryOutage as outage:
            agent.registry.failed(outage)
            return []
        except Outage as outage:
            agent.triton.failed(outage)
            return []
        agent.registry.answered()
        return [self._work(record, result) for record, result in zip(records, results, strict=True)]

    def _input(self, record: Record) -> Input:
        reading = self.agent.reading
        readings = read_record(value_of(record.key, record.value, reading), reading)
        return Input(str(record.origin), record.value or b"", readings)

    def _rejection(self, record: Record, rejected: Rejected) -> InputResult:
        (result,) = self.agent.pipeline.process([Input(str(record.origin), record.value or b"", [rejected])])
        return result

    def _work(self, record: Record, result: InputResult) -> Work:
        settings, headers = self.agent.settings, ((SENT_AT, b"%d" % record.timestamp_ms),)
        messages, dropped = [], list(result.dropped)
        for update in result.updates:
            partition = self.layout.partition_of(update.key)
            message = Message(settings.updates_topic, update.key, update.value, headers, partition)
            if misfit := self.layout.misfit([message]):
                dropped += self._rejection(record, Rejected("too-large", misfit)).dropped
                messages += self._outline(message)
            else:
                messages.append(message)
        readings = [each.reading for each in dropped]
        if rejected := next((each for each in readings if isinstance(each, Rejected)), None):
            topic = settings.dead_letter_topic
            messages.append(dead_letter(record, rejected, topic, self.layout.limits[topic]))
        if settings.audit_topic:
            messages += [Message(settings.audit_topic, str(record.origin).encode(), each.audit) for each in dropped]
        return Work(record.origin, messages, rejected, readings, result.mentions, is_good=bool(result.updates))

    def _outline(self, update: Message) -> list[Message]:
        """What can go instead of an update that is too large."""
        event = decode_event(update.value or b"")
        outlines = [replace(update, value=outline_of(event).as_update().value)] if event.content else []
        return [] if self.layout.misfit(outlines) else outlines
