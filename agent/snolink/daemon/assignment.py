"""This agent's partitions from one rebalance to the next: where it stands in each, and the commits that move it."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from snolink.daemon.agent import Agent
from snolink.daemon.connection import Connection
from snolink.daemon.journal import Journal, Position
from snolink.daemon.monitoring.logs import log
from snolink.daemon.receipts import Receipt, ReceiptChecker
from snolink.daemon.remarks import Remarks
from snolink.daemon.resuming import Resumption, resume
from snolink.daemon.state import State
from snolink.errors import Outage
from snolink.kafka.bookmark import Bookmark
from snolink.kafka.records import GroupOffset, Message, Partition


class Assignment:
    def __init__(
        self, agent: Agent, bus: Connection, states: Mapping[str, State], keep_alive: Callable[[], None]
    ) -> None:
        """`states` are by the name of their topic."""
        self._agent, self._bus, self._states, self._keep_alive = agent, bus, states, keep_alive
        self.bookmarks: dict[Partition, Bookmark] = {}
        self.remarks: dict[Partition, Remarks] = {}
        """Both hold only what is committed."""
        self._unconfirmed: set[Partition] = set()
        """Those whose offsets carry a receipt."""

    def claim(self, committed: Mapping[Partition, GroupOffset], take_over: Callable[[Remarks, range], Remarks]) -> None:
        """Finds where to go on, and commits that, so that both witnesses agree before any work.

        `take_over` gets the last owner's remarks and the offsets that wait, and gives ours.
        """
        self.require_same_topics(())
        reader, partitions = self._bus.reader, self._bus.member.partitions
        starts, ends = reader.starts(partitions), reader.ends(partitions, committed=False)
        bookmarks, remarks, undo = {}, {}, []
        receipts = ReceiptChecker(reader, self._keep_alive)
        for partition in partitions:
            topic, offset = self._bus.layout.topics[partition.topic], committed.get(partition)
            kept = range(starts[partition], ends[partition])
            found = resume(partition, topic, kept, offset, self._journal(partition), receipts)
            self._report(partition, found)
            inherited = Remarks.of(offset) if offset and found.finding != "recreated" else Remarks()
            bookmarks[partition] = found.bookmark
            remarks[partition] = take_over(replace(inherited, receipt=None), range(found.bookmark.offset, kept.stop))
            undo += found.undo
        if partitions:
            positions = [self._journal(each).position_record(each, Position(bookmarks[each])) for each in partitions]
            self._send([], [*undo, *positions], bookmarks, remarks)
        for partition, bookmark in bookmarks.items():
            self._bus.member.seek(partition, bookmark.offset)

    def commit(
        self, messages: Sequence[Message], bookmarks: Mapping[Partition, Bookmark], remarks: Mapping[Partition, Remarks]
    ) -> dict[Partition, int]:
        """Commits a batch with the places that it leads to. Returns the offset after its last in each partition.

        Call `confirm` before the next.
        """
        self.require_same_topics(bookmarks)
        for state in self._states.values():
            state.forget()  # so that undo records hold what was there before; the batch's entries come back below
        output = [message for message in messages if message.topic not in self._states]
        last_entries = {(each.topic, each.key): each for each in messages if each.topic in self._states}
        entries: defaultdict[Partition, list[Message]] = defaultdict(list)
        for entry in last_entries.values():
            entries[Partition(entry.topic, entry.partition or 0)].append(entry)

        state_records = []
        for partition, bookmark in bookmarks.items():
            journal, changed = self._journal(partition), []
            if partition.topic in self._agent.settings.state_topics:
                changed = entries[journal.partition]
                state_records += journal.undo_records(changed, self._states[journal.partition.topic])
            # The position comes before the entries, so that a batch of which only some were written is undone too.
            state_records += [journal.position_record(partition, Position(bookmark, len(changed))), *changed]

        ends = self._send(output, state_records, bookmarks, remarks)
        for topic, state in self._states.items():
            state.keep([entry for entry in last_entries.values() if entry.topic == topic], ends)
        return ends

    def confirm(self) -> None:
        """Takes the last batch's receipts off, so that nobody has to look for its records."""
        self.remark({partition: self.remarks[partition] for partition in self._unconfirmed})
        self._unconfirmed = set()

    def remark(self, remarks: Mapping[Partition, Remarks]) -> None:
        """Commits new remarks at once, and leaves the offsets where they are."""
        if remarks:
            self._bus.member.commit(_group_offsets(self.bookmarks, remarks))
            self.remarks |= remarks

    def release(self) -> None:
        """Tells the next agent that this one has not died."""
        self.remark({partition: replace(remarks, owner=None) for partition, remarks in self.remarks.items()})

    def require_same_topics(self, partitions: Collection[Partition]) -> None:
        """A consumer reads on at its old offset in a topic that was made again, so this raises `Outage` for one."""
        reader, known = self._bus.reader, self._bus.layout.topics
        found = reader.find_topics(*known)
        for name, topic in known.items():
            is_same = name in found and found[name].id == topic.id
            own = (partition for partition in partitions if partition.topic == name)
            if not (is_same and all(self.bookmarks[each].belongs_to(topic, each, reader) for each in own)):
                raise Outage(f"the topic {name} has been deleted")

    def _send(
        self,
        output: Sequence[Message],
        state_records: Sequence[Message],
        bookmarks: Mapping[Partition, Bookmark],
        remarks: Mapping[Partition, Remarks],
    ) -> dict[Partition, int]:
        sender, member = self._bus.sender, self._bus.member
        if self._agent.settings.guarantee == "exactly-once":
            moved = {each for each, at in self.bookmarks.items() if bookmarks.get(each, at).offset > at.offset}
            has_work = bool(output) or len(state_records) > len(bookmarks)  # each bookmark has its position
            self._unconfirmed = moved if has_work else set()

            def offsets_for(ends: Mapping[Partition, int]) -> dict[Partition, GroupOffset]:
                with_receipts = {
                    each: replace(remarks[each], receipt=self._receipt(each, ends)) for each in self._unconfirmed
                }
                return _group_offsets(bookmarks, {**remarks, **with_receipts})

            ends = sender.transact([*output, *state_records], offsets_for, member)
        else:
            # An entry that outran its output would make the second attempt look like a resend, and lose it.
            ends = sender.send(output)
            ends |= sender.send(state_records)
            member.commit(_group_offsets(bookmarks, remarks))
        self.bookmarks |= bookmarks
        self.remarks |= remarks
        return ends

    def _receipt(self, source: Partition, ends: Mapping[Partition, int]) -> Receipt:
        """The other partitions of a state topic answer for themselves."""
        own = self._journal(source).partition
        named = {each: end for each, end in ends.items() if each == own or each.topic not in self._states}
        return Receipt.of(self.bookmarks[source].offset, named)

    def _journal(self, source: Partition) -> Journal:
        """The input has no state of its own, so its positions lie in the ledger."""
        settings = self._agent.settings
        topic = settings.state_topics.get(source.topic, settings.ledger_topic)
        return Journal(
            Partition(topic, source.number % self._bus.layout.partitions), self._bus.reader, self._keep_alive
        )

    def _report(self, partition: Partition, found: Resumption) -> None:
        """Before the claim is committed, so that a crash repeats the report and never loses it."""
        if found.finding:
            self._agent.metrics.count_resumption(found.finding, len(found.offsets))
            offsets = {"offsets": [found.offsets[0], found.offsets[-1]]} if found.offsets else {}
            level = logging.WARNING if found.finding == "torn" else logging.ERROR
            log(level, found.finding, partition=str(partition), **offsets)


def _group_offsets(
    bookmarks: Mapping[Partition, Bookmark], remarks: Mapping[Partition, Remarks]
) -> dict[Partition, GroupOffset]:
    return {partition: each.at(bookmarks[partition].offset) for partition, each in remarks.items()}
