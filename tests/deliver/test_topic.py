"""Delivery from a topic into the real server: step by step on Kafka in memory, then as a process on the real one."""

import json
import threading
from contextlib import ExitStack, closing

import pytest

from snolink.daemon.monitoring.health import Health
from snolink.deliver.from_topic import Route, TopicDelivery
from snolink.deliver.server import FhirServer
from snolink.errors import Outage, SetupError
from snolink.kafka.memory.cluster import MemoryCluster, MemorySender
from snolink.kafka.records import Message, Partition
from snolink.settings.deliver import FhirServerSettings
from support.conditions import DRAFT, address, condition, logical, retraction, state
from support.daemon import Agent
from support.gateway import Gateway
from support.kafka import wait_for


class Topics:
    def __init__(self, server, make_courier, stack):
        self.cluster, self._server, self._make_courier, self._stack = MemoryCluster(), server, make_courier, stack
        self.broker = self.cluster.broker
        for name in ("out", "dead", "dead-again"):
            self.broker.create_topic(name)

    def publish(self, *resources):
        self.broker.append(Message("out", None, json.dumps(each).encode()) for each in resources)

    def deliverer(self, wait=0, topic="out", dead="dead", server=None):
        self.health, courier = Health(300), self._make_courier(server or self._server, wait)
        delivery = TopicDelivery(Route(topic, dead, topic, 100), self.cluster, courier, self.health, threading.Event())
        return self._stack.enter_context(closing(delivery))

    def committed(self, group="out"):
        return sum(at.offset for at in self.broker.groups[group].offsets.values())

    def reasons(self):
        return [dict(record.headers)["snolink.reason"].decode() for record in self.broker.read("dead")]


@pytest.fixture
def topics(server, make_courier):
    with ExitStack() as stack:
        yield Topics(server, make_courier, stack)


def work(delivery, until):
    wait_for(lambda: delivery.turn() or until(), "the deliverer")


def test_a_waiting_resource_holds_the_offset_but_not_the_others_and_outlives_a_restart(hospital, topics):
    present = hospital.register("here")
    versions = [condition(hospital, "here", clinical=status) for status in ("active", "resolved")]
    topics.publish(condition(hospital, "here", "gout"), condition(hospital, "late"), *versions)
    work(first := topics.deliverer(wait=120), lambda: len(hospital.conditions(present)) == 2)
    assert topics.committed() == 1
    first.close()

    late = hospital.register("late")
    work(topics.deliverer(), lambda: topics.committed() == 4)
    assert len(hospital.conditions(late)) == 1
    stored = hospital.read(address(versions[1]))
    assert (state(stored), stored["meta"]["versionId"]) == ("resolved", "1")


def test_the_undelivered_can_be_delivered_later_and_undo_no_later_version(hospital, topics):
    stands, withdrawn = condition(hospital, "late", "gout"), condition(hospital, "late")
    topics.publish(stands, "no resource", withdrawn)
    work(delivery := topics.deliverer(), lambda: topics.committed() == 3)
    assert topics.reasons() == ["unsupported", "no-patient", "no-patient"]
    topics.publish(retraction(withdrawn))
    work(delivery, lambda: topics.committed() == 4)

    patient = hospital.register("late")
    work(topics.deliverer(topic="dead", dead="dead-again"), lambda: topics.committed("dead") == 3)
    assert [each["id"] for each in hospital.conditions(patient)] == [stands["id"]]
    assert state(hospital.read(address(withdrawn))) == "entered-in-error"


def gaps(delivery, cause):
    return delivery.metrics.registry.get_sample_value("snolink_deliver_gaps_total", {"cause": cause})


@pytest.mark.parametrize("more", [0, 1, 4])
def test_a_topic_that_is_made_anew_is_read_from_its_start_and_not_taken_for_the_past(hospital, topics, more):
    patient = hospital.register("1")
    topics.publish(condition(hospital, "1", "gout"), sent := condition(hospital, "1"))
    work(delivery := topics.deliverer(), lambda: topics.committed() == 2)
    topics.broker.delete_topic("out")
    topics.broker.create_topic("out")
    topics.publish(retraction(sent), *(others := [condition(hospital, "1", f"c{n}") for n in range(more)]))
    work(delivery, lambda: topics.committed() == 1 + more)
    assert state(hospital.read(address(sent))) == "entered-in-error"
    assert {each["id"] for each in others} <= {each["id"] for each in hospital.conditions(patient)}
    assert gaps(delivery, "recreated") == 1


def test_a_record_that_expires_unread_is_counted(hospital, topics):
    hospital.register("1")
    topics.publish(condition(hospital, "1"))
    work(delivery := topics.deliverer(), lambda: topics.committed() == 1)
    topics.publish(condition(hospital, "1", "gout"), condition(hospital, "1", "anemia"))
    topics.broker.log(Partition("out", 0)).start = 2
    work(delivery, lambda: topics.committed() == 3)
    assert gaps(delivery, "expired") == 1


def test_no_offset_is_committed_before_kafka_has_the_dead_letter(hospital, topics, monkeypatch):
    def away(*_):
        raise Outage("Kafka is away")

    topics.publish(condition(hospital, "absent"))
    with monkeypatch.context() as patch:
        patch.setattr(MemorySender, "send", away)
        work(delivery := topics.deliverer(), lambda: "kafka" in topics.health.obstacles())
    assert topics.committed() == 0
    work(delivery, lambda: topics.committed() == 1)
    assert topics.reasons() == ["no-patient"]


def test_a_server_that_is_away_is_waited_out_for_as_long_as_it_asks(hospital, topics):
    patient = hospital.register("1")
    topics.publish(condition(hospital, "1"))
    with Gateway(hospital) as gateway, closing(FhirServer(FhirServerSettings(fhir_server=gateway.url))) as server:
        gateway.interrupt = lambda _: (503, {"Retry-After": 1}, {})
        work(delivery := topics.deliverer(server=server), lambda: "fhir" in topics.health.obstacles())
        assert topics.committed() == 0
        gateway.interrupt = lambda _: None
        work(delivery, lambda: topics.committed() == 1)
    assert gateway.requests[1][0] - gateway.requests[0][0] >= 1
    assert (len(hospital.conditions(patient)), topics.reasons(), topics.health.obstacles()) == (1, [], {})


def test_a_missing_system_stops_a_new_group_but_not_one_at_work(hospital, topics):
    hospital.register("1")
    topics.publish(condition(hospital, "1"))
    work(first := topics.deliverer(), lambda: topics.committed() == 1)
    first.close()
    topics.publish(condition(hospital, "1", "gout", subject=logical("Patient", "1", "LAB")))
    work(topics.deliverer(), lambda: topics.committed() == 2)
    assert topics.reasons() == ["no-identifier-system"]
    with pytest.raises(SetupError, match="LAB=URI"):
        work(topics.deliverer(topic="dead", dead="dead-again"), lambda: False)


def test_a_deliverer_that_is_killed_loses_nothing_and_logs_no_patient(hospital, kafka):
    patient, topic, dead = hospital.register("MRN-here"), kafka.topic("conditions", 2), kafka.topic("dead")
    drafts = [condition(hospital, "MRN-here", f"c{n}", tags=[DRAFT]) for n in range(10)]
    signed = [condition(hospital, "MRN-here", f"c{n}", clinical="resolved") for n in range(10)]
    for partition in (0, 1):
        versions = [*drafts[partition::2], *signed[partition::2], condition(hospital, f"MRN-absent{partition}")]
        kafka.produce(topic, [json.dumps(each).encode() for each in versions], partition=partition)
    flags = [*hospital.flags, "--bootstrap-servers", kafka.address, "--deliver-topic", topic, "--metrics-port=0"]
    flags += ["--undelivered-topic", dead, "--fhir-batch-size=4", "--patient-wait=1", "--log-level=debug"]

    with ExitStack() as stack:
        stack.callback((first := Agent(flags, command="deliver")).kill)
        first.until(lambda: hospital.conditions(patient), "it delivers")
        first.kill()
        assert kafka.committed(f"snolink-deliver-{topic}") != kafka.ends(topic)
        stack.callback((second := Agent(flags, command="deliver")).kill)
        second.until(lambda: kafka.committed(f"snolink-deliver-{topic}") == kafka.ends(topic), "it has caught up")
        assert second.ready().metric("snolink_deliver_undelivered_total", reason="no-patient") == 2
        shown = first.log + second.get("/metrics")[1]
        assert second.stop() == 0

    assert list(map(state, hospital.conditions(patient))) == ["resolved"] * 10
    assert hospital.conditions(patient, _tag="draft") == []
    assert len(kafka.read(dead)) == 2
    assert "MRN-" not in shown + second.log
