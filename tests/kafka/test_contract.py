"""What both backends must do alike, so that a test on the one in memory says something about the real one."""

import uuid
from contextlib import ExitStack, closing

import pytest
from kafka import TopicPartition

from snolink.errors import Outage
from snolink.kafka.bookmark import Bookmark
from snolink.kafka.cluster import Rebalanced
from snolink.kafka.memory.cluster import MemoryCluster
from snolink.kafka.records import GroupOffset, Message, Origin, Partition
from snolink.kafka.topics import MissingTopic
from support.kafka import wait_for


class Backend:
    """A cluster with one topic of two partitions. A group and a transactional id have the topic's name."""

    def __init__(self, broker, stack):
        self._broker, self._stack = broker, stack
        self.cluster = broker.cluster() if broker else MemoryCluster()
        self.reader = stack.enter_context(closing(self.cluster.reader()))
        self.topic = f"topic-{uuid.uuid4().hex[:8]}"
        self.first = Partition(self.topic, 0)
        self.create()

    def create(self):
        self.reader.create_topic(self.topic, 2, 1, {"max.message.bytes": "2000"})

    def delete(self):
        if self._broker:
            with self._broker.admin() as admin:
                admin.delete_topics([self.topic])
        else:
            self.cluster.broker.delete_topic(self.topic)
        wait_for(lambda: not self.reader.find_topics(self.topic), "the deletion")

    def expire(self, before):
        if self._broker:
            with self._broker.admin() as admin:
                admin.delete_records({TopicPartition(*self.first): before})
        else:
            self.cluster.broker.log(self.first).start = before

    def sender(self, transactional=False):
        sender = self.cluster.sender({self.topic: 1 << 20}, self.topic if transactional else None, 60)
        return self._stack.enter_context(closing(sender))

    def member(self):
        return self._stack.enter_context(closing(self.cluster.member(self.topic, [self.topic])))

    def messages(self, *values):
        return [Message(self.topic, b"key", value, (("name", b"header"),), partition=0) for value in values]

    def committed_values(self):
        def ends(committed):
            return self.reader.ends([self.first], committed=committed)[self.first]

        wait_for(lambda: ends(True) == ends(False), "the markers")
        return [record.value for record in self.reader.records(self.first, 0, ends(True))]

    def next_records(self, member, count=10, size=1000):
        return wait_for(lambda: member.poll([self.topic], wait=True) or member.take(self.topic, count, size), "records")


def join(member):
    """Returns the committed offsets."""
    return wait_for(lambda: (offsets := member.try_join()) is not None and [offsets], "the join")[0]


@pytest.fixture(params=["memory", pytest.param("broker", marks=pytest.mark.kafka)])
def backend(request):
    with ExitStack() as stack:
        yield Backend(request.getfixturevalue("kafka") if request.param == "broker" else None, stack)


def test_topics_are_described_and_a_dry_run_creates_none(backend):
    topic = backend.reader.require_topic(backend.topic, "READ")
    storage = backend.reader.storage_of(topic)
    assert (topic.partitions, topic.replicas, storage.max_bytes, storage.cleanup) == (2, 1, 2000, {"delete"})
    backend.create()
    assert backend.reader.require_topic(backend.topic).id == topic.id
    backend.reader.create_topic("only-tried", 1, 1, {}, dry_run=True)
    with pytest.raises(MissingTopic):
        backend.reader.require_topic("only-tried")


def test_what_is_sent_is_read_until_it_expires(backend):
    assert backend.sender().send(backend.messages(b"a", b"b", b"c")) == {backend.first: 3}
    record = backend.reader.fetch(origin := Origin(backend.topic, 0, 1))
    assert (record.origin, record.key, record.value, record.headers) == (origin, b"key", b"b", (("name", b"header"),))
    assert backend.reader.starts([backend.first], record.timestamp_ms + 60_000) == {}
    assert backend.reader.ends([]) == {}  # for an agent that the group has left without partitions
    backend.expire(2)
    assert (backend.reader.starts([backend.first]), backend.reader.fetch(origin)) == ({backend.first: 2}, None)
    assert backend.committed_values() == [b"c"]


def test_a_member_takes_records_within_bounds_and_the_next_goes_on_from_its_commit(backend):
    backend.sender().send(backend.messages(b"aaaa", b"bb", b"cc", b"dd"))
    member = backend.member()
    assert join(member) == {}
    assert [record.value for record in backend.next_records(member, size=3)] == [b"aaaa"]
    taken = backend.next_records(member, count=2)
    member.put_back(taken[1:])
    assert member.positions()[backend.first] == 2
    member.commit(offsets := {backend.first: GroupOffset(2, "words")})
    member.close()
    successor = backend.member()
    assert join(successor) == offsets
    assert backend.next_records(successor)[0].value == b"cc"


def test_a_transaction_commits_records_and_offsets_and_a_member_passes_its_marker(backend):
    join(member := backend.member())
    offsets = {Partition(backend.topic, 1): GroupOffset(0, "words")}
    told = []
    sender = backend.sender(transactional=True)
    ends = sender.transact(backend.messages(b"a"), lambda ends: told.append(ends) or offsets, member)
    assert told == [ends] == [{backend.first: 1}]
    assert [record.value for record in backend.next_records(member)] == [b"a"]
    wait_for(lambda: member.poll([backend.topic], wait=True) or member.positions()[backend.first] == 2, "the marker")
    assert join(member) == offsets


def test_a_member_that_has_lost_its_place_commits_nothing(backend):
    join(zombie := backend.member())
    zombie.close()
    join(successor := backend.member())
    with pytest.raises(Outage):
        backend.sender(transactional=True).transact(
            backend.messages(b"a"), lambda _: {backend.first: GroupOffset(1)}, zombie
        )
    assert backend.reader.ends([backend.first]) == {backend.first: 0}
    backend.sender(transactional=True)  # aborts it
    assert (backend.committed_values(), join(successor)) == ([], {})


def test_a_new_sender_fences_the_old_and_a_refused_record_fails_the_whole_transaction(backend):
    join(member := backend.member())
    old, new, offsets = backend.sender(True), backend.sender(True), {backend.first: GroupOffset(1)}
    for sender, value in [(old, b"a"), (new, bytes(3000))]:
        with pytest.raises(Outage):
            sender.transact(backend.messages(b"a", value), lambda _: offsets, member)
    backend.sender(transactional=True)
    assert (backend.committed_values(), join(member)) == ([], {})


def test_a_second_member_takes_half_and_the_first_is_told(backend):
    join(first := backend.member())
    second, told = backend.member(), []

    def has_settled():
        try:
            if first.partitions:
                first.poll([backend.topic], wait=False)
        except Rebalanced:
            told.append(True)
        for member in (first, second):
            if not member.partitions:
                member.try_join()
        return told and len(first.partitions) == len(second.partitions) == 1

    wait_for(has_settled, "the rebalance")
    assert {*first.partitions, *second.partitions} == {backend.first, Partition(backend.topic, 1)}


def test_a_member_never_skips_expired_records_in_silence(backend):
    backend.sender().send(backend.messages(b"a", b"b"))
    join(member := backend.member())
    member.commit({backend.first: GroupOffset(0)})
    backend.expire(1)
    member.seek(backend.first, 0)
    with pytest.raises(Rebalanced):
        backend.next_records(member)
    assert join(member) == {backend.first: GroupOffset(0)}
    assert backend.next_records(member)[0].value == b"b"


@pytest.mark.parametrize("with_id", [True, False])
def test_a_bookmark_knows_a_topic_that_was_made_again(backend, with_id):
    def belongs():
        return bookmark.belongs_to(backend.reader.require_topic(backend.topic), backend.first, backend.reader)

    backend.sender().send(backend.messages(b"a"))
    topic_id = backend.reader.require_topic(backend.topic).id if with_id else None
    bookmark = Bookmark(0, topic_id).after(backend.reader.fetch(Origin(backend.topic, 0, 0)))
    assert belongs()
    backend.delete()
    backend.create()
    backend.sender().send(backend.messages(b"b", b"c"))
    assert not belongs()
