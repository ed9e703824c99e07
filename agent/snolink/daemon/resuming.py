"""Decides where to go on in a partition, from two witnesses: the group's offset, and the position in the journal.

One transaction writes both, so they agree unless something has happened:

| The group's offset is | Because                                       | Reading goes on at                     |
|-----------------------|-----------------------------------------------|----------------------------------------|
| missing               | it has expired                                | the position                           |
| ahead                 | Kafka committed it alone of an aborted batch  | the position                           |
| behind                | Kafka committed only the state of such a batch| the offset, with that batch undone     |
| not ours              | an operator or the first release has set it   | the offset                             |

An offset whose receipt does not hold counts as the one before its batch, so it is behind.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from snolink.daemon.journal import Journal
from snolink.daemon.receipts import ReceiptChecker
from snolink.daemon.remarks import Remarks, has_position
from snolink.kafka.bookmark import Bookmark
from snolink.kafka.records import GroupOffset, Message, Partition
from snolink.kafka.topics import Topic

Finding = Literal["expired", "recreated", "torn"]


@dataclass(frozen=True, slots=True)
class Resumption:
    bookmark: Bookmark
    undo: list[Message] = field(default_factory=list)
    """Entries to put back before any work."""
    finding: Finding | None = None
    offsets: range = range(0)
    """Those that expired unread, or that a torn transaction covered."""


def resume(
    partition: Partition,
    topic: Topic,
    kept: range,
    committed: GroupOffset | None,
    journal: Journal,
    receipts: ReceiptChecker,
) -> Resumption:
    """`kept` is the offsets that the partition holds now."""
    found = _from_witnesses(partition, committed, journal, receipts)
    beginning = Bookmark(kept.start, topic.id)
    if found is None:
        return Resumption(beginning)
    offset = found.bookmark.offset
    if offset > kept.stop or not found.bookmark.belongs_to(topic, partition, journal.reader):
        return Resumption(beginning, found.undo, "recreated")
    if offset < kept.start:
        return Resumption(beginning, found.undo, "expired", range(offset, kept.start))
    return replace(found, bookmark=replace(found.bookmark, topic_id=topic.id))


def _from_witnesses(
    partition: Partition, committed: GroupOffset | None, journal: Journal, receipts: ReceiptChecker
) -> Resumption | None:
    if committed and not has_position(committed):
        return Resumption(Bookmark(committed.offset))
    position = journal.position(partition)
    if position is None:
        return Resumption(Bookmark(committed.offset)) if committed else None
    bookmark = position.bookmark
    if committed is None:
        return Resumption(bookmark)
    offset, receipt = committed.offset, Remarks.of(committed).receipt
    if offset > bookmark.offset:
        return Resumption(bookmark, [], "torn", range(bookmark.offset, offset))
    if receipt and not receipts.is_whole(receipt):
        offset = receipt.start
    if offset == bookmark.offset:
        return Resumption(bookmark)
    undo = journal.entries_before(position)
    return Resumption(replace(bookmark, offset=offset), undo, "torn", range(offset, bookmark.offset))
