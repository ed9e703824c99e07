"""A note that takes longer than every timeout is linked once, and never taken for a killer."""

import time

import pytest
from kafka import TopicPartition

from snolink.daemon.remarks import Remarks
from snolink.kafka.records import GroupOffset
from snolink.pulse import pulse
from support.hl7 import mdm
from support.site import Killed, Site, message

LONG = " word" * 20_000


@pytest.fixture
def site(monkeypatch):
    """Its engine calls `site.amid()` in each long note, between two pulses."""
    monkeypatch.setattr("snolink.daemon.vigil.LOOK_SECONDS", 0)
    site = Site()
    plain_link = site.engine.link

    def slow_link(texts):
        pulse()
        site.amid()
        pulse()
        return plain_link(texts)

    site.engine.link = slow_link
    site.send(message("gout" + LONG))
    return site


class Left(BaseException):
    """The test ends an agent whose partitions have gone to another."""


@pytest.mark.parametrize("event", ["stop", "rebalance"])
def test_agents_that_are_stopped_or_lose_the_partition_amid_a_note_do_not_blame_it(site, event):
    def stop():
        site.agent.stopping.is_set = lambda: True

    def leave():
        raise Left

    def rebalance():
        """Kafka raises the generation once the member has polled, and refuses its commits from then on."""
        (member,) = site.group.members
        poll = member.poll

        def last_poll(*arguments, **options):
            site.group.generation += 1
            member.try_join = leave
            poll(*arguments, **options)

        member.poll = last_poll

    site.amid = {"stop": stop, "rebalance": rebalance}[event]
    for _ in range(3):
        if event == "stop":
            site.run()
        else:
            with pytest.raises(Left):
                site.run()
        assert site.broker.read("audit") == []
    site.amid = lambda: None
    site.run()
    assert (site.standing(), site.dead_reasons()) == (["gout"], [])


def test_a_note_that_kills_after_the_agent_has_looked_up_is_still_a_killer(site):
    def die():
        raise Killed

    site.amid = die
    for _ in range(2):
        with pytest.raises(Killed):
            site.run()
    site.run()
    assert site.dead_reasons() == ["killed-agent"]


def slowly(seconds):
    """A prelude: each 100 characters of a note are a passage, and take that long."""
    return f"""
import time, snolink.nlp.engine as engine, snolink.nlp.passages as passages
passages.LONGEST_PASSAGE, spans = 100, engine.Engine._linked_spans
def slow_spans(*arguments):
    print('{{"event": "passage"}}', flush=True)
    time.sleep({seconds})
    return spans(*arguments)
engine.Engine._linked_spans = slow_spans
"""


def test_a_note_that_outlasts_every_timeout_keeps_the_agent_alive_and_in_its_group(bus):
    agent = bus.start("--stuck-timeout", 5, prelude=slowly(0.5)).ready()
    bus.send(note := mdm("Has gout. " + "She walks the dog every day. " * 80, document="LONG", patient="P1"))
    agent.until(lambda: agent.events("passage"), "it links")
    began = time.monotonic()
    agent.until(lambda: agent.get("/healthz")[0] != 200 or agent.metric("snolink_conditions_total"), "it is done")
    assert agent.get("/healthz")[0] == 200
    assert time.monotonic() - began > 10
    bus.assert_exactly_once([note])
    assert (len(agent.events("assigned")), agent.events("outage")) == (1, [])


def test_a_rolling_restart_amid_a_long_note_does_not_make_it_a_killer(bus, unhurried):
    def start():
        return bus.start("--session-timeout", 10, prelude=unhurried + slowly(0.2))

    def remarks():
        with bus.broker.admin() as admin:
            at = admin.list_group_offsets(bus.group)[bus.group][TopicPartition(bus.input, 0)]
        return Remarks.of(GroupOffset(at.offset, at.metadata))

    note = mdm("Has gout. " + "She walks the dog every day. " * 9000, document="LONG", patient="P1")
    bus.send(note, partition=0)
    old = start()
    old.until(lambda: old.events("passage"), "it links")
    new = start().ready()  # the group does not wait for the note
    assert old.stop() == 0
    new.until(lambda: len(new.events("assigned")[-1]["partitions"]) == 6 and new.events("passage"), "it links")
    assert new.stop() == 0
    assert [(each.events("outage"), each.events("stopped")[0]["finished"]) for each in (old, new)] == [([], True)] * 2
    assert (remarks().linking, remarks().killers) == (None, [])
