"""Whatever has happened to offsets or topics, the agent goes on at the right record and says so."""

import pytest

from snolink.kafka.records import GroupOffset
from support.site import NOTES, Site, message

BROKEN = b'{"id": "cut short'


def notes(first, count):
    return [message("gout", f"D{n}") for n in range(first, first + count)]


def counts(site):
    return [len(site.broker.read(topic)) for topic in ("out", "audit", "dead")]


def gaps(site):
    causes = {cause: site.metric("snolink_gaps_total", cause=cause) for cause in ("expired", "recreated")}
    return {cause: count for cause, count in causes.items() if count}, site.metric("snolink_expired_records_total")


@pytest.mark.parametrize("lost", [0, 1, 25])
def test_when_the_groups_offsets_expire_nothing_comes_again_and_every_lost_record_is_counted(lost):
    site = Site()
    site.send(*notes(0, 3), BROKEN)
    site.run()
    site.send(*notes(3, lost + 2))
    site.group.offsets.clear()
    site.broker.log(NOTES).start = 4 + lost if lost else 0
    site.run()
    assert counts(site) == [5, 6, 1]
    assert gaps(site) == ({"expired": 1} if lost else {}, lost)


def test_records_that_expire_under_a_running_agent_are_counted():
    def overtaken():
        site.send(*notes(1, 2))
        site.broker.log(NOTES).start = 2

    site = Site()
    site.send(*notes(0, 1))
    site.run(overtaken)
    assert (counts(site), gaps(site)) == ([2, 2, 0], ({"expired": 1}, 1))


def test_an_idle_topic_that_expires_whole_is_no_gap():
    site = Site()
    site.send(*notes(0, 6))
    site.run()
    for partition, log in site.broker.logs.items():
        if partition.topic in ("notes", site.settings.updates_topic):
            log.start = log.end
    site.group.offsets.clear()
    site.run()
    assert gaps(site) == ({}, 0)


@pytest.mark.parametrize("has_topic_ids", [True, False])
@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize("count", [2, 5, 9])
def test_a_topic_that_is_made_again_is_read_from_its_start(has_topic_ids, running, count):
    def make_again():
        site.broker.delete_topic("notes")
        site.broker.create_topic("notes")
        site.send(*notes(5, count))

    site = Site(has_topic_ids=has_topic_ids)
    site.send(*notes(0, 5))
    if running:
        site.run(make_again)
    else:
        site.run()
        make_again()
        site.run()
    assert (counts(site), gaps(site)) == ([5 + count, 5 + count, 0], ({"recreated": 1}, 0))


@pytest.mark.parametrize("metadata", ["", "snolink/2 2 {}", "snolink/1 dead-letters=0"])
def test_an_offset_that_someone_else_has_set_is_followed(metadata):
    site = Site()
    site.send(*notes(0, 2))
    site.run()
    site.send(*notes(2, 3))
    site.group.offsets[NOTES] = GroupOffset(4, metadata)
    site.run()
    assert counts(site) == [3, 3, 0]
    site.group.offsets[NOTES] = GroupOffset(0, metadata)
    site.run()
    assert counts(site) == [5, 8, 0]
