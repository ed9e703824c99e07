"""Agents and the broker fail in mid-stream, and no note is lost or doubled."""

import signal

import pytest

from support.daemon import (
    FINDINGS,
    KILLED_BY_A_XYLOPHONE,
    Bus,
    frozen_before_committing,
    gist,
    link,
    lost_and_doubled,
    short_note,
)
from support.hl7 import mdm
from support.kafka import wait_for


def signal_at(method, call, name):
    """A prelude: the agent signals itself just before its `call`th use of a method of Kafka's producer."""
    return f"""
import itertools, os, signal, kafka
original, calls = kafka.KafkaProducer.{method}, itertools.count(1)
def planted(*arguments):
    if next(calls) == {call}:
        signal.raise_signal(signal.{name})
    return original(*arguments)
kafka.KafkaProducer.{method} = planted
"""


def killed_once_it_has_written_to(topic):
    """A prelude: the agent dies with that topic's records on the broker and their transaction open."""
    return f"""
import signal, kafka
original = kafka.KafkaProducer.send
def planted(producer, topic, *arguments):
    sent = original(producer, topic, *arguments)
    if topic == {topic!r}:
        sent.get(60)
        signal.raise_signal(signal.SIGKILL)
    return sent
kafka.KafkaProducer.send = planted
"""


def test_killed_again_and_again(bus):
    with bus.feeding(per_second=20) as notes:
        assert bus.start(prelude=killed_once_it_has_written_to(bus.output)).process.wait(120) == -signal.SIGKILL
        # With its records written; with its offsets written too; at whatever moment; between two sends.
        for method, call in [("send_offsets_to_transaction", 3), ("commit_transaction", 4), (None, 0), ("send", 100)]:
            agent = bus.start(prelude=method and signal_at(method, call, "SIGKILL"))
            if method is None:
                agent.works()
                agent.kill()
            assert agent.process.wait(120) == -signal.SIGKILL
    bus.start()
    bus.assert_exactly_once(notes)
    assert len(bus.published("read_uncommitted")) > len(bus.published())


def test_an_agent_frozen_past_its_session_cannot_commit_when_it_wakes(bus):
    with bus.feeding(per_second=20) as notes:
        frozen = bus.start(prelude=signal_at("send_offsets_to_transaction", 5, "SIGSTOP"))
        frozen.until(lambda: frozen.status("State") == "T", "it freezes inside a transaction")
        other = bus.start()
        other.works()
        frozen.resume()
        frozen.until(lambda: frozen.events("outage"), "its commit fails")
        frozen.works()
    bus.assert_exactly_once(notes)


def test_a_second_agent_joins_and_leaves(bus, unhurried):
    first = bus.start().ready()
    with bus.feeding(per_second=20) as notes:
        first.works()
        second = bus.start(prelude=unhurried).works()
        assert second.stop() == 0
        assert second.events("stopped")[0]["finished"]
        first.until(lambda: len(first.events("assigned")[-1]["partitions"]) == 6, "it has all partitions again")
        first.works()
    bus.assert_exactly_once(notes)


def test_the_broker_dies_in_the_middle_of_a_batch(bus):
    agent = bus.start("--kafka-timeout", 6, prelude=signal_at("flush", 10, "SIGSTOP")).ready()
    threads = int(agent.status("Threads"))
    with bus.feeding(per_second=20) as notes:
        agent.until(lambda: agent.status("State") == "T", "it holds unsent records")
        bus.broker.kill()
        try:
            agent.resume()
            agent.until(lambda: "cannot reach Kafka" in agent.problems().get("kafka", ""), "it has tried to reconnect")
            agent.until(lambda: agent.metric("snolink_kafka_errors_total") >= 2, "both failures are counted")
            assert agent.get("/healthz")[0] == 200
        finally:
            bus.broker.restart()
        agent.works()
    bus.assert_exactly_once(notes)
    assert agent.events("crash") == []
    agent.ready().until(lambda: int(agent.status("Threads")) <= threads, "the failed clients' threads have ended")


def test_sigterm_publishes_all_that_was_consumed(bus, unhurried):
    bus.send(*(notes := [short_note(n) for n in range(1000)]))
    amid_the_first_batch = """
import kafka, signal
original = kafka.KafkaProducer.send
def planted(producer, topic, value, key, *rest):
    if key.startswith(b"hl7v2"):
        signal.raise_signal(signal.SIGTERM)
    return original(producer, topic, value, key, *rest)
kafka.KafkaProducer.send = planted
"""
    agent = bus.start(prelude=unhurried + amid_the_first_batch)
    assert agent.process.wait(120) == 0

    def consumed():
        return sum(at for partition, at in bus.broker.committed(bus.group).items() if partition.topic == bus.input)

    wait_for(lambda: 0 < consumed() == len(bus.audit_records()), "the last commit to be readable", 60)
    bus.start()
    bus.assert_exactly_once(notes)


def test_sigterm_ends_an_agent_whose_commit_hangs(bus):
    hang = """
import kafka, time, snolink.daemon.signals as daemon
kafka.KafkaProducer.flush = lambda *_: time.sleep(999)
daemon.STOP_SECONDS /= 8
"""
    agent = bus.start(prelude=hang)
    agent.until(lambda: bus.broker.exists(bus.updates), "it has made its topics")
    assert agent.stop() == 0
    assert not agent.events("stopped")[0]["finished"]


def test_at_least_once_loses_nothing_when_killed_between_output_and_ledger(bus):
    before_the_ledger = """
import kafka, signal
original = kafka.KafkaProducer.send
def planted(producer, topic, value, key, *rest):
    if topic.endswith("-ledger") and key.startswith(b"hl7v2"):
        signal.raise_signal(signal.SIGKILL)
    return original(producer, topic, value, key, *rest)
kafka.KafkaProducer.send = planted
"""
    bus.send(*(notes := [short_note(n) for n in range(50)]))
    assert bus.start("--guarantee", "at-least-once", prelude=before_the_ledger).process.wait(120) == -signal.SIGKILL
    assert bus.published()
    bus.start("--guarantee", "at-least-once")
    bus.settle()

    published, expected = bus.published(), link(notes)
    lost, doubled = lost_and_doubled(published, expected)
    assert lost == 0 < doubled
    assert set(map(gist, published)) == set(map(gist, expected))
    assert sum(bus.broker.ends(bus.output).values()) == len(published)  # a transaction would leave markers


@pytest.mark.parametrize("topics", ["ledger", "__consumer_offsets", "ledger __consumer_offsets"])
def test_a_transaction_torn_on_the_real_broker(kafka, topics):
    with Bus(kafka, partitions=1) as bus:
        agent = bus.start("--session-timeout", 10, prelude=frozen_before_committing(bus.output)).ready()
        with bus.feeding(per_second=20) as notes:
            bus.tear(agent, *(getattr(bus, topic, topic) for topic in topics.split()))
        successor = bus.start()
        bus.assert_exactly_once(notes)
        assert successor.metric("snolink_torn_batches_total") >= 1


def test_an_agent_killed_just_after_a_commit_has_its_batch_found_and_not_repeated(bus):
    after_a_commit = """
import signal, snolink.daemon.assignment as module
def planted(assignment):
    if any(each.topic.endswith("-updates") for each in assignment._unconfirmed):
        signal.raise_signal(signal.SIGKILL)
module.Assignment.confirm = planted
"""
    bus.send(*(notes := [short_note(n) for n in range(50)]))
    for _ in range(2):
        assert bus.start(prelude=after_a_commit).process.wait(120) == -signal.SIGKILL
    successor = bus.start()
    bus.assert_exactly_once(notes)
    assert successor.ready().metric("snolink_torn_batches_total") == 0


def test_offsets_that_expire_and_a_topic_that_is_made_again(bus, unhurried):
    notes = [short_note(n) for n in range(40)]
    first = bus.start(prelude=unhurried)
    bus.send(*notes[:10], partition=0)
    bus.settle()
    assert first.stop() == 0
    bus.broker.forget_group(bus.group)

    second = bus.start("--session-timeout", 30).ready()
    second.freeze()  # so that the new topic has passed the old offset by the time that it looks
    bus.broker.make_again(bus.input)
    bus.send(*notes[10:], partition=0)
    second.resume()
    second.until(lambda: second.events("recreated"), "it notices")
    bus.settle()
    assert lost_and_doubled(bus.published(), link(notes)) == (0, 0)
    assert len(bus.audit_records()) == len(notes)


def test_a_large_record_that_kills_two_agents_is_dead_lettered(bus):
    killer = mdm("Plays the xylophone. " * 4000, document="KILLER", patient="P1")
    notes = [short_note(1), short_note(2)]
    bus.send(notes[0], killer, notes[1], partition=0)
    for _ in range(2):
        assert bus.start(prelude=KILLED_BY_A_XYLOPHONE).process.wait(120) == -signal.SIGKILL
    bus.start(prelude=KILLED_BY_A_XYLOPHONE)
    bus.settle()
    assert lost_and_doubled(bus.published(), link(notes)) == (0, 0)
    assert [(each.value, dict(each.headers)["snolink.reason"]) for each in bus.dead_letters()] == [
        (killer, b"killed-agent")
    ]


def test_a_backlog_of_megabytes_passes_a_quota(bus):
    text = " ".join(f"Has {finding}." for finding in FINDINGS)
    bus.send(*(notes := [mdm(text, document=f"D{n}", patient="P1") for n in range(300)]))
    bus.broker.limit_producing(256_000)
    try:
        bus.start("--session-timeout", 10)
        bus.assert_exactly_once(notes)
    finally:
        bus.broker.limit_producing(None)
    assert sum(len(record.value) for record in bus.broker.read(bus.output)) > 4 << 20
