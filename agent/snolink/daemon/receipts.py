"""Tells whether a batch was committed whole, where the agent that sent it never said so.

Kafka can commit any of an aborted transaction's partitions and drop the others. If it commits the offsets and the
ledger, nothing in those two shows that the output is missing. So the offsets carry a receipt, which names the batch's
last record in each partition. The agent takes it off as soon as Kafka has confirmed the commit, and before the next
batch begins. Whoever still finds a receipt looks for those records, and does the batch again unless all are there.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import orjson

from snolink.kafka.cluster import Reader
from snolink.kafka.records import Partition

_MOST_BYTES = 3000
"""Brokers take 4,096 bytes of metadata with an offset."""


@dataclass(frozen=True, slots=True)
class Receipt:
    """A stored format."""

    start: int
    """The group's offset before the batch."""
    last_offsets: dict[str, list[tuple[int, int]]] | None
    """By topic, each partition's number and the offset of the batch's last record. None if there were too many."""

    @classmethod
    def of(cls, start: int, ends: Mapping[Partition, int]) -> Self:
        last_offsets: dict[str, list[tuple[int, int]]] = {}
        for partition, end in ends.items():
            last_offsets.setdefault(partition.topic, []).append((partition.number, end - 1))
        return cls(start, last_offsets if len(orjson.dumps(last_offsets)) <= _MOST_BYTES else None)


class ReceiptChecker:
    """For one claim. The receipts of one batch name the same records, and each is looked for once."""

    def __init__(self, reader: Reader, keep_alive: Callable[[], None]) -> None:
        self._reader, self._keep_alive = reader, keep_alive
        self._found: dict[tuple[Partition, int], bool] = {}

    def is_whole(self, receipt: Receipt) -> bool:
        """False also where that cannot be known: a record has expired, or we may not read its topic."""
        if receipt.last_offsets is None:
            return False
        for topic, places in receipt.last_offsets.items():
            for number, offset in places:
                if (place := (Partition(topic, number), offset)) not in self._found:
                    self._found[place] = self._is_committed(*place)
                if not self._found[place]:
                    return False
        return True

    def _is_committed(self, partition: Partition, offset: int) -> bool:
        """Waits for a transaction that is still open there."""
        reader = self._reader
        topic = reader.find_topics(partition.topic).get(partition.topic)
        if topic is None or not topic.allows("READ") or partition.number >= topic.partitions:
            return False
        if not reader.starts([partition])[partition] <= offset < reader.ends([partition], committed=False)[partition]:
            return False
        for records, _ in reader.batches(partition, offset, offset + 1):
            if records:
                return True
            self._keep_alive()
        return False
