"""Kafka commits any part of an aborted transaction, or the agent never hears of a commit, and nothing is lost."""

import random
from dataclasses import replace
from itertools import combinations, count

import pytest

from snolink.errors import Outage
from snolink.kafka.memory.broker import GROUP_OFFSETS
from snolink.kafka.records import Partition
from support.site import Killed, Site, message

LIFE = [
    message("gout asthma", "EDITED"),
    message("pneumonia", "CANCELLED"),
    message("lobar", "SIGNED", completion="DI"),
    message("asthma anemia", "EDITED", 2, event="T08"),
    message(None, "CANCELLED", 2, event="T11"),
    message(None, "SIGNED", 2, event="T03", completion="LA"),
    message("lung", "NEW"),
    b'{"id": "cut short',
]
ONCE = [9, len(LIFE), 1]
LEDGER = {Partition("snolink-ledger", number) for number in (0, 1)}
TEARS = [GROUP_OFFSETS, *(Partition(topic, 0) for topic in ("out", "audit", "dead"))]
TEARS += [Partition(f"snolink-{topic}", number) for topic in ("updates", "ledger") for number in (0, 1)]


def counts(site):
    return [len(site.broker.read(topic)) for topic in ("out", "audit", "dead")]


def partitions_of(transaction):
    return {GROUP_OFFSETS, *(Partition(each.topic, each.partition or 0) for each in transaction.messages)}


def tear(site, choose):
    """`choose(count)` gives the only partitions in which the transaction of that number commits, or None."""
    transactions = []

    def before_commit(transaction):
        transactions.append(transaction)
        if (partitions := choose(len(transactions))) is not None:
            site.broker.end_transaction(transaction.id, commit=False, torn=partitions)
            for each in LEDGER:
                site.broker.log(each).compact()
            raise Outage("the coordinator has died")

    site.broker.before_commit = before_commit
    return transactions


def live(site):
    site.send(*LIFE[:3])
    site.run(lambda: site.send(*LIFE[3:]), hold_drafts=True)


def forbid_reading_the_output(site):
    for topic in site.settings.published_topics:
        site.broker.topics[topic] = replace(site.broker.topics[topic], allowed=frozenset({"WRITE"}))


def assert_nothing_lost(site):
    assert site.standing() == ["anemia", "asthma", "lobar", "lung"]
    assert len({record["origin"] for record in site.values("audit")}) == len(LIFE)
    assert set(site.dead_reasons()) == {"malformed"}


@pytest.mark.parametrize("may_read", [True, False])
def test_a_torn_transaction_loses_nothing_whichever_of_its_partitions_it_commits(may_read):
    transactions = tear(whole := Site(), lambda _: None)
    live(whole)
    assert set().union(*map(partitions_of, transactions)) == set(TEARS)
    for number, transaction in enumerate(transactions, 1):
        partitions = sorted(partitions_of(transaction))
        for torn in (each for size in range(len(partitions) + 1) for each in combinations(partitions, size)):
            site = Site()
            if not may_read:
                forbid_reading_the_output(site)
            tear(site, {number: torn}.get)
            live(site)
            assert_nothing_lost(site)
            if set(torn) <= {GROUP_OFFSETS, *LEDGER} or (may_read and len(torn) == len(partitions)):
                assert counts(site) == ONCE, (number, torn)


@pytest.mark.parametrize("seed", range(40))
def test_many_tears_in_a_row_lose_nothing(seed):
    site, chance = Site(partitions=3), random.Random(seed)
    tear(site, lambda _: [each for each in TEARS if chance.random() < 0.6] if chance.random() < 0.5 else None)
    steps = [lambda value=value: site.send(value, partition=chance.randrange(3)) for value in LIFE]
    site.run(*steps, hold_drafts=True)
    assert_nothing_lost(site)


@pytest.mark.parametrize("kept", range(12))
def test_a_marker_amid_the_ledgers_records_loses_no_entry(kept):
    def before_commit(transaction):
        if any(each.topic == "out" for each in transaction.messages):
            site.broker.before_commit = lambda _: None
            for log in map(site.broker.log, LEDGER):
                for slot in [slot for slot in log.slots if slot.open_for][kept:]:
                    slot.record = None
            site.broker.end_transaction(transaction.id, commit=False, torn=TEARS)
            raise Outage("the coordinator has died")

    site = Site()
    site.broker.before_commit = before_commit
    live(site)
    assert_nothing_lost(site)


def run_with_a_kill(site, moment, number):
    def kill(_, numbers=count(1)):  # noqa: B008 (one count for all calls)
        if next(numbers) == number:
            raise Killed

    setattr(site.broker, moment, kill)
    site.send(*LIFE)
    with pytest.raises(Killed):
        site.run(hold_drafts=True)


@pytest.mark.parametrize("moment", ["before_commit", "after_commit"])
@pytest.mark.parametrize("number", range(1, 5))
def test_a_kill_in_any_transaction_doubles_nothing(moment, number, tmp_path):
    run_with_a_kill(site := Site(state_dir=tmp_path), moment, number)
    site.run(hold_drafts=True)
    assert_nothing_lost(site)
    assert (counts(site), site.metric("snolink_torn_batches_total")) == (ONCE, 0)


def test_a_batch_in_doubt_whose_records_cannot_be_read_is_done_again_and_reported():
    forbid_reading_the_output(site := Site())
    run_with_a_kill(site, "after_commit", 4)
    assert counts(site) == ONCE
    site.run(hold_drafts=True)
    assert_nothing_lost(site)
    assert counts(site) > ONCE
    assert site.metric("snolink_torn_batches_total") > 0


def test_a_confirmed_batch_is_never_looked_for():
    def die():
        raise Killed

    forbid_reading_the_output(site := Site())
    site.send(*LIFE)
    with pytest.raises(Killed):
        site.run(die, hold_drafts=True)
    site.run(hold_drafts=True)
    assert (counts(site), site.metric("snolink_torn_batches_total")) == (ONCE, 0)


def test_a_receipt_for_very_many_partitions_fits_an_offsets_metadata_and_loses_nothing():
    site, sizes = Site(), []
    site.broker.create_topic("out", 1000)

    def before_commit(transaction):
        sizes.extend(len(each.metadata) for each in transaction.offsets.values())
        if any(each.topic == "out" for each in transaction.messages):
            site.broker.before_commit = lambda _: None
            site.broker.end_transaction(transaction.id, commit=False, torn=[GROUP_OFFSETS, *LEDGER])
            raise Outage("the coordinator has died")

    site.broker.before_commit = before_commit
    site.send(*(message("gout asthma anemia lobar", f"D{n}") for n in range(400)))
    site.run()
    assert max(sizes) < 4096
    assert len(site.values("out")) == 1600
