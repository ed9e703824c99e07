"""All that snolink asks of Kafka. Every method raises `SetupError` for what is forbidden, and `Outage` for the rest.

After an `Outage`, close every client and begin again from what is committed. A plain consumer and producer:

    with closing(cluster.reader()) as reader:
        limit = reader.storage_of(reader.require_topic("out")).max_bytes
    sender, member = cluster.sender({"out": limit}), cluster.member("group", ["in"])
    while member.try_join() is None:
        pass
    member.poll(["in"], wait=True)  # after `Rebalanced`, join again
    for record in member.take("in", count=100, size=1 << 20):
        sender.send([Message("out", record.key, record.value)])
        member.commit({record.origin.topic_partition: GroupOffset(record.origin.offset + 1)})
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from snolink.errors import Outage
from snolink.kafka.records import GroupOffset, Message, Origin, Partition, Record
from snolink.kafka.topics import MissingTopic, Storage, Topic

OffsetsFor = Callable[[Mapping[Partition, int]], Mapping[Partition, GroupOffset]]
"""Gives the offsets that a transaction commits, once it is known where its messages end in each partition."""


class Unfinished(Outage):
    """The cluster was reached, but did not finish a request. One of its brokers may be away."""


class Rebalanced(Exception):
    """Whatever was fetched and is not committed is void: join again.

    Another member may have had our partitions, or one of them no longer has the offset that we were to read next.
    """


class Reader(ABC):
    """Asks about topics, and reads stretches of committed records, one at a time and outside any group."""

    @abstractmethod
    def find_topics(self, *names: str) -> dict[str, Topic]:
        """Those of the topics that exist."""

    @abstractmethod
    def storage_of(self, topic: Topic) -> Storage:
        """For a topic that we write to."""

    @abstractmethod
    def create_topic(
        self, name: str, partitions: int, replicas: int, configs: Mapping[str, str], *, dry_run: bool = False
    ) -> None:
        """Returns once `find_topics` has it, whoever made it. Raises `TopicRefused`."""

    @abstractmethod
    def require_group(self, group: str) -> None:
        """Raises `SetupError` if we may not join it."""

    @abstractmethod
    def starts(self, partitions: Collection[Partition], since_ms: int | None = None) -> dict[Partition, int]:
        """The first offset that is kept, or the first at or after a time. A partition with none so late is left out."""

    @abstractmethod
    def ends(self, partitions: Collection[Partition], *, committed: bool = True) -> dict[Partition, int]:
        """Committed records end at the first open transaction; the others after the last record."""

    @abstractmethod
    def batches(self, partition: Partition, start: int, end: int) -> Iterator[tuple[list[Record], int]]:
        """Records from `start` to before `end`, each time with the offset reached. Also yields while it waits."""

    @abstractmethod
    def close(self) -> None: ...

    def require_topic(self, name: str, *operations: str) -> Topic:
        if (topic := self.find_topics(name).get(name)) is None:
            raise MissingTopic(f"the topic {name} does not exist: create it, or name another")
        topic.require(*operations)
        return topic

    def records(self, partition: Partition, start: int, end: int) -> Iterator[Record]:
        for batch, _ in self.batches(partition, start, end):
            yield from batch

    def fetch(self, origin: Origin) -> Record | None:
        """The record at `origin`, unless it is gone, or its partition or topic is."""
        partition, topic = origin.topic_partition, self.find_topics(origin.topic).get(origin.topic)
        if topic is None or partition.number >= topic.partitions:
            return None
        if not self.starts([partition])[partition] <= origin.offset < self.ends([partition])[partition]:
            return None
        return next(self.records(partition, origin.offset, origin.offset + 1), None)


class Member(ABC):
    """Our place in a consumer group: our partitions, and the committed records fetched from them and held."""

    def __init__(self, topics: Sequence[str]) -> None:
        self._held: dict[str, deque[Record]] = {topic: deque() for topic in topics}
        self.partitions: list[Partition] = []
        self.generation: object = None
        """What the broker fences a commit by. It is the one in which the held records were fetched."""

    @abstractmethod
    def try_join(self) -> dict[Partition, GroupOffset] | None:
        """Waits a moment. Once the group has settled, returns its committed offsets; until then, call again at once.

        Reading starts at those, or at the earliest offset where there is none or it is out of range.
        """

    @abstractmethod
    def seek(self, partition: Partition, offset: int) -> None:
        """Starts elsewhere. Call it after joining, before anything is fetched."""

    @abstractmethod
    def poll(self, wanted: Collection[str], *, wait: bool) -> None:
        """Fetches more of the wanted topics of which nothing is held, and keeps our place. May raise `Rebalanced`."""

    @abstractmethod
    def commit(self, offsets: Mapping[Partition, GroupOffset]) -> None:
        """Outside any transaction."""

    @abstractmethod
    def close(self) -> None:
        """Leaves the group."""

    @abstractmethod
    def _fetched_to(self, partition: Partition) -> int | None: ...

    def take(self, topic: str, count: int, size: int) -> list[Record]:
        """The next held records: `count` at most, and within `size` bytes unless the first alone is larger."""
        held, records = self._held[topic], list[Record]()
        while held and len(records) < count:
            size -= len(held[0].value or b"")
            if records and size < 0:
                break
            records.append(held.popleft())
        return records

    def put_back(self, records: Sequence[Record]) -> None:
        """The last ones that were taken are held again."""
        for record in reversed(records):
            self._held[record.origin.topic].appendleft(record)

    def positions(self) -> dict[Partition, int]:
        """The offset after all that has been taken, for the partitions where it is known."""
        found = {partition: self._fetched_to(partition) for partition in self.partitions}
        for held in self._held.values():
            found |= {record.origin.topic_partition: record.origin.offset for record in reversed(held)}
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def _leave_partitions(self) -> None:
        self.partitions = []
        for held in self._held.values():
            held.clear()


class Sender(ABC):
    """A producer whose every acknowledgement is checked, and whose every call ends."""

    @abstractmethod
    def send(self, messages: Iterable[Message]) -> dict[Partition, int]:
        """Returns once Kafka has acknowledged them all, with the offset after the last in each partition."""

    @abstractmethod
    def transact(self, messages: Iterable[Message], offsets_for: OffsetsFor, member: Member) -> dict[Partition, int]:
        """Commits the messages and the member's offsets together. After an error, either both or neither hold."""

    @abstractmethod
    def close(self) -> None:
        """Drops whatever has not been acknowledged."""


class Cluster(ABC):
    """Makes the three kinds of client. The caller closes them."""

    @abstractmethod
    def reader(self) -> Reader: ...

    @abstractmethod
    def member(
        self, group: str, topics: Sequence[str], session_seconds: float = 10, stuck_seconds: float = 300
    ) -> Member:
        """It loses its partitions when its process is silent for `session_seconds`, or it does not poll for longer."""

    @abstractmethod
    def sender(
        self, limits: Mapping[str, int], transactional_id: str | None = None, transaction_seconds: float = 10
    ) -> Sender:
        """`limits` holds the `max.message.bytes` of each topic that will be written to.

        With an id it can only `transact`, and first aborts what an earlier sender with that id has left open.
        """
