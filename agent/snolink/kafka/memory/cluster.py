"""The clients of a `Broker` in memory."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from snolink.errors import Outage
from snolink.kafka.cluster import Cluster, Member, OffsetsFor, Reader, Rebalanced, Sender
from snolink.kafka.memory.broker import Broker, Group, Transaction
from snolink.kafka.records import GroupOffset, Message, Partition, Record
from snolink.kafka.topics import Storage, Topic


class MemoryCluster(Cluster):
    """Nothing waits and no time passes: where a real client would time out, these raise `Outage` at once."""

    def __init__(self, broker: Broker | None = None) -> None:
        self.broker = broker or Broker()

    def reader(self) -> Reader:
        return MemoryReader(self.broker)

    def member(
        self, group: str, topics: Sequence[str], session_seconds: float = 10, stuck_seconds: float = 300
    ) -> Member:
        return MemoryMember(self.broker, self.broker.groups[group], topics)

    def sender(
        self, limits: Mapping[str, int], transactional_id: str | None = None, transaction_seconds: float = 10
    ) -> Sender:
        return MemorySender(self.broker, transactional_id)


class MemoryReader(Reader):
    def __init__(self, broker: Broker) -> None:
        self._broker = broker

    def find_topics(self, *names: str) -> dict[str, Topic]:
        return {name: topic for name, topic in self._broker.topics.items() if name in names}

    def storage_of(self, topic: Topic) -> Storage:
        configs = self._broker.configs[topic.name]
        return Storage(int(configs["max.message.bytes"]), frozenset(configs["cleanup.policy"].split(",")))

    def create_topic(
        self, name: str, partitions: int, replicas: int, configs: Mapping[str, str], *, dry_run: bool = False
    ) -> None:
        if not dry_run and name not in self._broker.topics:
            self._broker.create_topic(name, partitions, configs)

    def require_group(self, group: str) -> None:
        """There are no ACLs."""

    def starts(self, partitions: Collection[Partition], since_ms: int | None = None) -> dict[Partition, int]:
        found = {}
        for partition in partitions:
            log = self._broker.log(partition)
            if since_ms is None:
                found[partition] = log.start
            elif late := [record for record in log.read(0, log.end) if record.timestamp_ms >= since_ms]:
                found[partition] = late[0].origin.offset
        return found

    def ends(self, partitions: Collection[Partition], *, committed: bool = True) -> dict[Partition, int]:
        logs = {partition: self._broker.log(partition) for partition in partitions}
        return {partition: log.committed_end if committed else log.end for partition, log in logs.items()}

    def batches(self, partition: Partition, start: int, end: int) -> Iterator[tuple[list[Record], int]]:
        log = self._broker.log(partition)
        if start < end:
            if log.committed_end < end:
                raise Outage(f"Kafka has served nothing of {partition.topic}")
            yield log.read(start, end), end

    def close(self) -> None:
        """It holds nothing."""


class MemoryMember(Member):
    def __init__(self, broker: Broker, group: Group, topics: Sequence[str]) -> None:
        super().__init__(topics)
        self._broker, self.group = broker, group
        self._next: dict[Partition, int] = {}
        group.members.append(self)
        group.generation += 1

    def try_join(self) -> dict[Partition, GroupOffset] | None:
        self._leave_partitions()
        group = self.group
        if self not in group.members:  # it was thrown out
            group.members.append(self)
            group.generation += 1
        if any(each.group is group and each.offsets for each in self._broker.open_transactions.values()):
            raise Outage("the group's offsets are in an open transaction")
        place, count = group.members.index(self), len(group.members)
        self.partitions = [each for topic in self._held for each in self._broker.partitions_of(topic)[place::count]]
        self.generation = group.generation
        committed = {each: group.offsets[each] for each in self.partitions if each in group.offsets}
        for partition in self.partitions:
            log, at = self._broker.log(partition), committed.get(partition)
            self._next[partition] = at.offset if at and log.start <= at.offset <= log.end else log.start
        return committed

    def seek(self, partition: Partition, offset: int) -> None:
        self._next[partition] = offset

    def poll(self, wanted: Collection[str], *, wait: bool) -> None:
        hungry = [topic for topic in wanted if not self._held[topic]]
        logs = {each: self._broker.log(each) for each in self.partitions if each.topic in hungry}
        is_in_range = all(log.start <= self._next[each] <= log.end for each, log in logs.items())
        if self.generation != self.group.generation or not is_in_range:
            self._leave_partitions()
            raise Rebalanced
        for partition, log in logs.items():
            self._held[partition.topic].extend(log.read(self._next[partition], log.end))
            self._next[partition] = max(self._next[partition], log.committed_end)

    def _fetched_to(self, partition: Partition) -> int | None:
        return self._next[partition]

    def require_generation(self) -> None:
        if self.generation != self.group.generation:
            raise Outage("Kafka refused the offsets of a member that has lost its partitions")

    def commit(self, offsets: Mapping[Partition, GroupOffset]) -> None:
        self.require_generation()
        self.group.offsets |= offsets

    def close(self) -> None:
        if self in self.group.members:
            self.group.members.remove(self)
            self.group.generation += 1


class MemorySender(Sender):
    def __init__(self, broker: Broker, transactional_id: str | None) -> None:
        self._broker, self._id = broker, transactional_id
        if transactional_id:
            broker.end_transaction(transactional_id, commit=False)
            broker.senders[transactional_id] = self

    def send(self, messages: Iterable[Message]) -> dict[Partition, int]:
        assert self._id is None
        return self._broker.append(messages)

    def transact(self, messages: Iterable[Message], offsets_for: OffsetsFor, member: Member) -> dict[Partition, int]:
        assert self._id and isinstance(member, MemoryMember)
        broker = self._broker
        if broker.senders[self._id] is not self:
            raise Outage("Kafka refused a sender whose transactional id another has taken")
        transaction = broker.open_transactions[self._id] = Transaction(self._id, list(messages), member.group, {})
        ends = broker.append(transaction.messages, self._id)
        member.require_generation()
        transaction.offsets = dict(offsets_for(ends))
        broker.before_commit(transaction)
        broker.end_transaction(self._id, commit=True)
        broker.after_commit(transaction)
        return ends

    def close(self) -> None:
        """An open transaction stays open."""
