"""What a cluster holds: topics, groups and open transactions. It is for one thread."""

import time
import uuid
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from snolink.errors import Outage
from snolink.kafka.memory.logs import Log
from snolink.kafka.records import GroupOffset, Message, Origin, Partition, Record
from snolink.kafka.topics import Topic

GROUP_OFFSETS = Partition("__consumer_offsets", 0)
_DEFAULT_CONFIGS = {"cleanup.policy": "delete", "max.message.bytes": str(1 << 20)}


@dataclass
class Group:
    offsets: dict[Partition, GroupOffset] = field(default_factory=dict)
    members: list[object] = field(default_factory=list)
    generation: int = 0


@dataclass
class Transaction:
    id: str
    messages: list[Message]
    group: Group
    offsets: Mapping[Partition, GroupOffset]


class Broker:
    def __init__(self, *, has_topic_ids: bool = True) -> None:
        self._has_topic_ids = has_topic_ids
        self.topics: dict[str, Topic] = {}
        self.configs: dict[str, dict[str, str]] = {}
        self.logs: dict[Partition, Log] = {}
        self.groups: defaultdict[str, Group] = defaultdict(Group)
        self.senders: dict[str, object] = {}
        """The one sender that may use each transactional id."""
        self.open_transactions: dict[str, Transaction] = {}
        self.before_commit: Callable[[Transaction], None] = lambda _: None
        """For a test to plant a fault: if it raises, the transaction stays open."""
        self.after_commit: Callable[[Transaction], None] = lambda _: None
        """If it raises, the sender never hears that the transaction was committed."""

    def create_topic(self, name: str, partitions: int = 1, configs: Mapping[str, str] | None = None) -> None:
        topic_id = str(uuid.uuid4()) if self._has_topic_ids else None
        self.topics[name] = Topic(name, topic_id, partitions, replicas=1, allowed=None)
        self.configs[name] = _DEFAULT_CONFIGS | dict(configs or {})
        self.logs |= {Partition(name, number): Log() for number in range(partitions)}

    def delete_topic(self, name: str) -> None:
        """As in Kafka, the groups' offsets go with it."""
        for partition in self.partitions_of(name):
            del self.logs[partition]
            for group in self.groups.values():
                group.offsets.pop(partition, None)
        del self.topics[name]

    def partitions_of(self, topic: str) -> list[Partition]:
        return [partition for partition in self.logs if partition.topic == topic]

    def log(self, partition: Partition) -> Log:
        if partition not in self.logs:
            raise Outage(f"Kafka has no partition {partition}")
        return self.logs[partition]

    def append(self, messages: Iterable[Message], transactional_id: str | None = None) -> dict[Partition, int]:
        ends = {}
        for message in messages:
            number = message.partition
            if number is None:
                number = zlib.crc32(message.key or message.value or b"") % (len(self.partitions_of(message.topic)) or 1)
            log = self.log(partition := Partition(message.topic, number))
            if message.size > int(self.configs[message.topic]["max.message.bytes"]):
                raise Outage(f"Kafka refused a record for {message.topic} as too large")
            origin, now_ms = Origin(*partition, log.end), int(time.time() * 1000)
            log.append(Record(origin, now_ms, message.key, message.value, message.headers), transactional_id)
            ends[partition] = log.end
        return ends

    def end_transaction(self, transactional_id: str, *, commit: bool, torn: Sequence[Partition] = ()) -> None:
        """The `torn` partitions, which may include `GROUP_OFFSETS`, commit even if the rest aborts."""
        if transaction := self.open_transactions.pop(transactional_id, None):
            for partition, log in self.logs.items():
                log.end_transaction(transactional_id, commit=commit or partition in torn)
            if commit or GROUP_OFFSETS in torn:
                transaction.group.offsets |= transaction.offsets

    def read(self, topic: str) -> list[Record]:
        """Every committed record, partition by partition."""
        logs = [self.logs[partition] for partition in self.partitions_of(topic)]
        return [record for log in logs for record in log.read(0, log.end)]
