"""Faults of kafka-python that break the obvious code: each shown on the real broker, then shown not to reach us."""

import socket
import threading
import time
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from kafka import ConsumerRebalanceListener, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition, errors
from kafka.protocol.metadata import MetadataRequest
from kafka.structs import ConsumerGroupMetadata

from snolink.errors import Outage
from snolink.kafka.client import member
from snolink.kafka.cluster import Rebalanced
from snolink.kafka.records import Message, Partition
from support.kafka import wait_for


def offset(topic, partition, at):
    return {TopicPartition(topic, partition): OffsetAndMetadata(at, "", -1)}


def transactional_producer(kafka, name, **options):
    producer = KafkaProducer(bootstrap_servers=kafka.address, transactional_id=name, **options)
    producer.init_transactions()
    producer.begin_transaction()
    return closing(producer)


def sender(kafka, topic, limit=1 << 20, **settings):
    return closing(kafka.cluster(**settings).sender({topic: limit}, topic, settings.get("kafka_timeout", 60)))


def member_as(generation):
    return SimpleNamespace(generation=generation)


def existing_group(kafka, topic):
    """A group of the topic's name, and the identity of a member that it has thrown out."""
    with closing(KafkaConsumer(bootstrap_servers=kafka.address, group_id=topic, enable_auto_commit=False)) as consumer:
        consumer.commit(offset(topic, 0, 0))
    return ConsumerGroupMetadata(topic, 7, "thrown-out")


def test_the_library_commits_an_aborted_transactions_offsets_with_the_next(kafka):
    topic = kafka.topic(partitions=2)
    zombie = existing_group(kafka, topic)
    with transactional_producer(kafka, topic) as producer:
        with pytest.raises(errors.CommitFailedError):
            producer.send_offsets_to_transaction(offset(topic, 0, 5), zombie)
        producer.abort_transaction()
        producer.begin_transaction()
        producer.send_offsets_to_transaction(offset(topic, 1, 1), topic)
        producer.commit_transaction()
    committed = wait_for(lambda: len(found := kafka.committed(topic)) == 2 and found, "the commit")
    assert committed[TopicPartition(topic, 0)] == 5


def test_a_new_sender_commits_neither_the_offsets_nor_the_records_of_the_failed_one(kafka):
    topic = kafka.topic(partitions=2)
    zombie = existing_group(kafka, topic)
    with sender(kafka, topic) as failed, pytest.raises(Outage, match="CommitFailed"):
        failed.transact(
            [Message(topic, None, b"aborted", partition=0)], lambda _: offset(topic, 0, 5), member_as(zombie)
        )
    with sender(kafka, topic) as fresh:
        fresh.transact([Message(topic, None, b"kept", partition=0)], lambda _: offset(topic, 1, 1), member_as(topic))
    committed = wait_for(lambda: len(found := kafka.committed(topic)) == 2 and found, "the commit")
    assert committed[TopicPartition(topic, 0)] == 0
    assert wait_for(lambda: [record.value for record in kafka.read(topic)], "the marker") == [b"kept"]


def test_the_library_commits_without_a_record_that_was_too_large(kafka):
    topic = kafka.topic()
    with transactional_producer(kafka, topic, max_request_size=1000) as producer:
        producer.send(topic, b"small")
        with pytest.raises(errors.MessageSizeTooLargeError):
            producer.send(topic, bytes(2000))
        producer.commit_transaction()
    assert wait_for(lambda: [record.value for record in kafka.read(topic)], "the marker") == [b"small"]


@pytest.mark.parametrize("believed_limit", [1000, 1 << 20], ids=["refused-by-the-client", "refused-by-the-broker"])
def test_a_sender_commits_nothing_if_one_record_is_refused(kafka, believed_limit):
    topic = kafka.topic(partitions=2, configs={"max.message.bytes": "1000"})
    messages = [Message(topic, None, b"small", partition=0), Message(topic, None, bytes(2000), partition=1)]
    with sender(kafka, topic, believed_limit) as failed, pytest.raises(Outage, match="SizeTooLarge"):
        failed.transact(messages, lambda _: offset(topic, 0, 1), member_as(topic))
    with sender(kafka, topic):
        wait_for(lambda: kafka.is_stable(topic), "the abort")
    assert kafka.read(topic) == []
    assert kafka.committed(topic) == {}


def test_the_library_calls_listeners_on_a_thread_where_they_cannot_commit(kafka):
    topic, seen = kafka.topic(), []

    class Committing(ConsumerRebalanceListener):
        def on_partitions_revoked(self, revoked):
            pass

        def on_partitions_assigned(self, assigned):
            try:
                consumer.commit(offset(topic, 0, 0))
            except RuntimeError:
                seen.append(threading.current_thread())

    with closing(KafkaConsumer(bootstrap_servers=kafka.address, group_id=topic, enable_auto_commit=False)) as consumer:
        consumer.subscribe([topic], listener=Committing())
        wait_for(lambda: consumer.poll(2000) or seen, "the listener")
    assert seen[0] is not threading.current_thread()


def test_the_librarys_commit_ignores_every_timeout_and_a_senders_does_not(kafka, monkeypatch):
    topic = kafka.topic()
    timeouts = {"request_timeout_ms": 4000, "max_block_ms": 5000, "delivery_timeout_ms": 5000}
    with (
        transactional_producer(kafka, f"{topic}-bare", **timeouts) as producer,
        sender(kafka, topic, kafka_timeout=7) as ours,
    ):
        producer.send(topic, b"record").get(60)

        def commit():
            with suppress(errors.KafkaError):
                producer.commit_transaction()

        hanging, send = threading.Thread(target=commit, daemon=True), ours.send

        def send_then_kill(messages):
            ends = send(messages)
            kafka.kill()
            hanging.start()
            return ends

        monkeypatch.setattr(ours, "send", send_then_kill)
        try:
            with pytest.raises(Outage, match="did not finish a commit within 7 s"):
                ours.transact([Message(topic, None, b"record")], lambda _: offset(topic, 0, 1), member_as(topic))
            assert hanging.is_alive()
        finally:
            kafka.restart()


def test_a_member_finishes_a_join_that_new_partitions_began_between_two_polls(kafka, monkeypatch):
    monkeypatch.setattr(member, "NEW_PARTITION_MS", 200)
    topic, other = kafka.topic(), kafka.topic()

    def has_joined_with(count):
        try:
            if ours.partitions:
                ours.poll((), wait=False)
        except Rebalanced:
            time.sleep(0.5)  # the join ends while nobody waits for it
        return (ours.partitions or ours.try_join() is not None) and len(ours.partitions) == count

    with kafka.admin() as admin, closing(kafka.cluster().member(topic, [topic, other])) as ours:
        wait_for(lambda: has_joined_with(2), "the first join")
        admin.create_partitions({topic: 3})
        wait_for(lambda: has_joined_with(4), "the second join", 60)


def test_a_members_first_join_has_all_partitions(kafka):
    topic, other = kafka.topic(), kafka.topic()
    with closing(kafka.cluster().member(topic, [topic, other])) as ours:
        wait_for(lambda: ours.try_join() is not None, "the join")
        assert {each.topic for each in ours.partitions} == {topic, other}


def test_a_sender_never_creates_a_topic(kafka):
    with closing(kafka.cluster(kafka_timeout=3).sender({"deleted-meanwhile": 1 << 20})) as ours, pytest.raises(Outage):
        ours.send([Message("deleted-meanwhile", None, b"record")])
    assert not kafka.exists("deleted-meanwhile")


def test_a_reader_passes_a_transaction_marker_that_compaction_has_emptied(kafka):
    quick = {"segment.ms": "100", "delete.retention.ms": "0", "min.cleanable.dirty.ratio": "0"}
    topic = kafka.topic(configs={"cleanup.policy": "compact", "max.message.bytes": "1000", **quick})
    with transactional_producer(kafka, topic) as producer:  # leaves a marker without records, as a killed agent may
        with pytest.raises(errors.MessageSizeTooLargeError):
            producer.send(topic, bytes(2000), b"key").get(60)
        producer.abort_transaction()

    def first_batch_is_empty():
        kafka.produce(topic, [b"entry"], key=b"key")
        with suppress(FileNotFoundError):  # the cleaner swaps the file
            segment = (kafka.folder / f"data/log/{topic}-0/{0:020}.log").read_bytes()
            return segment[57:61] == bytes(4)  # the count of records in a batch's header

    wait_for(first_batch_is_empty, "compaction")
    partition = Partition(topic, 0)
    with closing(kafka.cluster().reader()) as reader:
        records = list(reader.records(partition, 0, reader.ends([partition])[partition]))
    assert {record.value for record in records} == {b"entry"}


def test_a_frozen_broker_among_the_addresses_is_passed_over(kafka, monkeypatch):
    monkeypatch.setattr("random.sample", lambda addresses, _: addresses)
    with socket.create_server(("127.0.0.1", 0)) as frozen:  # the system accepts connections, and nobody answers
        cluster = kafka.cluster(bootstrap_servers=f"127.0.0.1:{frozen.getsockname()[1]},{kafka.address}")
        with closing(cluster.reader()) as reader:
            assert reader.require_topic(kafka.topic()).partitions == 1


def test_a_broker_that_answers_without_topic_ids(kafka, monkeypatch):
    monkeypatch.setattr(MetadataRequest, "max_version", 9)  # the last that Kafka 2.5 to 2.7 speak
    with closing(kafka.cluster().reader()) as reader:
        assert reader.require_topic(kafka.topic(), "READ").id is None
