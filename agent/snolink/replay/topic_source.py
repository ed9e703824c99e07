"""A topic as the source of a replay."""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from snolink.daemon.dead_letters import shortened_from
from snolink.errors import Outage
from snolink.kafka import records as kafka
from snolink.kafka.bookmark import Bookmark
from snolink.kafka.cluster import Cluster, Reader
from snolink.kafka.records import Origin, Partition
from snolink.notes.events import Rejected
from snolink.notes.files.archives import InputRecord
from snolink.notes.tombstones import value_of
from snolink.replay.sources import ResumeMark
from snolink.settings.reading import ReadingSettings

_ORIGINAL_GONE = Rejected(
    "expired", "the dead letter was shortened and its original is gone: send it again from its source"
)


class TopicSource:
    """The committed records that the topic holds now, from `since` to before `until`, one partition after another.

    Its position is a bookmark in each partition, so the topic may grow, expire or be made again between two runs.
    """

    def __init__(
        self,
        cluster: Cluster,
        topic: str,
        since: datetime | None,
        until: datetime | None,
        reading: ReadingSettings | None = None,
    ) -> None:
        self._cluster, self._reading = cluster, reading or ReadingSettings()
        self._since_ms, self._until_ms = (int(time.timestamp() * 1000) if time else None for time in (since, until))
        with closing(cluster.reader()) as reader:
            self._topic = reader.require_topic(topic, "READ")
            partitions = [Partition(topic, number) for number in range(self._topic.partitions)]
            starts, ends = reader.starts(partitions), reader.ends(partitions)
            firsts = ends | reader.starts(partitions, self._since_ms)
        self._kept = {each: range(starts[each], ends[each]) for each in partitions}
        self._wanted = {each: range(firsts[each], ends[each]) for each in partitions}
        self._bookmarks: dict[Partition, Bookmark] = {}

    def records(self, position: dict[str, Any]) -> Iterator[InputRecord]:
        for number, stored in position.items():
            # The first release stored only the offset.
            bookmark = Bookmark(stored) if isinstance(stored, int) else Bookmark(**stored)
            self._bookmarks[Partition(self._topic.name, int(number))] = bookmark
        with closing(self._cluster.reader()) as reader, closing(self._cluster.reader()) as originals:
            if not all(self._is_valid(partition, reader) for partition in self._bookmarks):
                print(f"snolink: {self._topic.name} was made again, so it is read from its start", file=sys.stderr)
                self._bookmarks.clear()
            for partition in self._kept:
                yield from self._read(partition, reader, originals)
            if reader.require_topic(self._topic.name).id != self._topic.id:
                raise Outage(f"{self._topic.name} was made again while it was read: run the same command again")

    def _is_valid(self, partition: Partition, reader: Reader) -> bool:
        bookmark, kept = self._bookmarks[partition], self._kept.get(partition)
        return kept is not None and bookmark.offset <= kept.stop and bookmark.belongs_to(self._topic, partition, reader)

    def _read(self, partition: Partition, reader: Reader, originals: Reader) -> Iterator[InputRecord]:
        kept, bookmarks = self._kept[partition], self._bookmarks
        bookmark = replace(bookmarks.get(partition, Bookmark(kept.start)), topic_id=self._topic.id)
        bookmarks[partition] = replace(bookmark, offset=max(bookmark.offset, kept.start))
        if gone := range(bookmark.offset, kept.start):
            detail = f"offsets {gone[0]} to {gone[-1]} expired since the last run: send them again from their source"
            yield InputRecord(str(Origin(*partition, gone[0])), b"", rejected=Rejected("expired", detail))

        for record in reader.records(partition, max(bookmark.offset, self._wanted[partition].start), kept.stop):
            bookmarks[partition] = bookmarks[partition].after(record)
            if self._is_in_time(record):
                yield self._as_input(record, originals)
        bookmarks[partition] = replace(bookmarks[partition], offset=kept.stop)  # past the markers of transactions

    def _as_input(self, record: kafka.Record, originals: Reader) -> InputRecord:
        if (whole := _whole(record, originals)) is None:
            return InputRecord(str(record.origin), b"", rejected=_ORIGINAL_GONE)
        return InputRecord(str(record.origin), value_of(whole.key, whole.value, self._reading) or b"")

    def _is_in_time(self, record: kafka.Record) -> bool:
        """Producers set the timestamps, so a later offset may hold an earlier time."""
        since, until = self._since_ms, self._until_ms
        return (since is None or since <= record.timestamp_ms) and (until is None or record.timestamp_ms < until)

    def mark(self) -> ResumeMark:
        position = {str(partition.number): asdict(bookmark) for partition, bookmark in self._bookmarks.items()}
        done = sum(len(range(self._wanted[each].start, at.offset)) for each, at in self._bookmarks.items())
        return ResumeMark(position, min(1.0, done / (sum(map(len, self._wanted.values())) or 1)))


def _whole(record: kafka.Record, originals: Reader) -> kafka.Record | None:
    """A shortened dead letter is made whole from its origin: its own bytes could pass for a note that ends early."""
    try:
        origin = shortened_from(record)
    except (KeyError, ValueError):
        return None
    if origin is None:
        return record
    original = originals.fetch(origin)
    # A topic that was deleted and made again holds another record at the same offset.
    return original if original and (original.value or b"").startswith(record.value or b"") else None
