"""Feeds two agents through three Kafka brokers and Triton while faults strike at random, then audits the output.

python benchmarks/soak.py [--notes 100000] [--faults 100] [--seed 1] [--rate 100] [--keep FOLDER]

Notes have no key. Among them are cancellations of earlier ones, corrections that are too large for the output topic,
and broken records. The exit status is 1 if anything is lost, doubled or left standing.
"""

import argparse
import hashlib
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
os.environ.setdefault("TEST_PATIENCE_SECONDS", "900")

from snolink.inference.repository import bundled_path
from support.daemon import KILLED_BY_A_XYLOPHONE, Agent, Bus, frozen_before_committing, gist, link
from support.hl7 import mdm
from support.kafka import ThreeBrokers, running_broker, wait_for
from support.triton import TritonServer, other_repository

SESSION_SECONDS = 10
LATER = "20310305090000+0000"
TEXTS = ("The patient has asthma.", "The patient has gout.", "The patient has psoriasis and anemia.")
"""Few, since a batch links each text once: the time should go to Kafka, not to the models."""


class Feed:
    """The records to send, and what must come of them."""

    def __init__(self, notes: int, chance: random.Random) -> None:
        self.records: list[bytes] = []
        self.standing_notes: list[bytes] = []
        self.dead_letters: list[bytes] = []
        for number in range(notes):
            names, luck = {"document": f"D{number}", "patient": f"P{number % 50}"}, chance.random()
            self.records.append(mdm(TEXTS[number % len(TEXTS)], **names))
            # A correction follows at once, so it may overtake its note in another partition.
            if luck < 0.05:
                self.records.append(mdm(None, event="T11", time=LATER, **names))
            elif luck < 0.051:
                self._add_bad(mdm("Has hypertension. " * 400, event="T08", time=LATER, **names))
            else:
                self.standing_notes.append(self.records[-1])
            if number % 200 == 0:
                self._add_bad(b'{"id": "cut short %d' % number)

    def _add_bad(self, record: bytes) -> None:
        self.records.append(record)
        self.dead_letters.append(record)


class Site:
    """Each fault is a method. It gets the records of its turn, and sends them before, during or after the fault."""

    def __init__(self, bus: Bus, triton: TritonServer, other_model: Path, feed: Feed, options: argparse.Namespace):
        self.bus, self.brokers, self.triton, self.other_model = bus, bus.broker, triton, other_model
        self.feed, self.rate, self.chance = feed, options.rate, random.Random(options.seed)
        self.agents = [self.start_agent(), self.start_agent()]

    def start_agent(self) -> Agent:
        flags = ["--triton", self.triton.address, "--triton-timeout", 8, "--session-timeout", SESSION_SECONDS]
        return self.bus.start(*flags, prelude=KILLED_BY_A_XYLOPHONE + frozen_before_committing(self.bus.output))

    def supervise(self, until: Callable[[], object], what: str) -> None:
        """Starts an agent for each that was killed or stopped. One that gives up by itself fails the soak."""

        def is_met() -> object:
            for place, agent in enumerate(self.agents):
                if (status := agent.process.poll()) is not None:
                    assert status in (0, -signal.SIGKILL), agent.log[-4000:]
                    self.agents[place] = self.start_agent()
            return until()

        wait_for(is_met, what)

    def recover(self) -> None:
        self.supervise(lambda: all(map(is_ready, self.agents)), "the agents to be ready")

    def catch_up(self) -> None:
        """Until both stages have consumed all there is."""

        def has_consumed() -> bool:
            time.sleep(1)
            committed = self.brokers.committed(self.bus.group)
            ends = self.brokers.ends(self.bus.input) | self.brokers.ends(self.bus.updates)
            return all(committed.get(partition, 0) >= end for partition, end in ends.items())

        self.supervise(has_consumed, "the input and the updates to be consumed")

    @contextmanager
    def sending(self, records: list[bytes]) -> Iterator[None]:
        with self.bus.feeding(self.rate, records.__getitem__, len(records)):
            time.sleep(self.chance.uniform(0.1, 0.4) * len(records) / self.rate)
            yield

    def kill_agent(self, records: list[bytes]) -> None:
        with self.sending(records):
            self.chance.choice(self.agents).kill()

    def stop_agent(self, records: list[bytes]) -> None:
        with self.sending(records):
            self.chance.choice(self.agents).stop()

    def freeze_agent(self, records: list[bytes]) -> None:
        with self.sending(records):
            (agent := self.chance.choice(self.agents)).freeze()
            time.sleep(1.5 * SESSION_SECONDS)
            agent.resume()

    def send_a_killer(self, records: list[bytes]) -> None:
        killer = mdm("Plays the xylophone. " * 4000, document=f"K{len(self.feed.dead_letters)}", patient="P1")
        self.feed.records.append(killer)
        self.feed.dead_letters.append(killer)
        with self.sending(records):
            self.bus.send(killer)
        self.catch_up()

    def kill_broker(self, records: list[bytes], count: int = 1) -> None:
        with self.sending(records):
            for node in (nodes := self.chance.sample(self.brokers.nodes, count)):
                node.kill()
            self.brokers.start(nodes)
        wait_for(self.brokers.is_in_sync, "the replicas to catch up")

    def kill_two_brokers(self, records: list[bytes]) -> None:
        self.kill_broker(records, 2)

    def start_beside_a_frozen_broker(self, records: list[bytes]) -> None:
        with self.sending(records):
            (node := self.chance.choice(self.brokers.nodes)).stall()
            self.agents[0].kill()
            self.recover()
            node.resume()
        wait_for(self.brokers.is_in_sync, "the replicas to catch up")

    def tear_a_transaction(self, records: list[bytes]) -> None:
        """Where that could lose notes. In any other topic it repeats records, which the audit would not forgive."""
        ledger, offsets = self.bus.ledger, "__consumer_offsets"
        with self.bus.feeding(self.rate, records.__getitem__, len(records)):
            self.bus.tear(self.agents[0], *self.chance.choice([[ledger], [offsets], [ledger, offsets]]))

    def impose_a_quota(self, records: list[bytes]) -> None:
        self.brokers.limit_producing(256_000 // 3)  # each broker counts for itself
        self.bus.send(*records)
        self.catch_up()
        self.brokers.limit_producing(None)

    def expire_the_offsets(self, records: list[bytes]) -> None:
        with self.sending(records):
            for agent in self.agents:
                agent.stop()
            self.brokers.forget_group(self.bus.group)

    def make_the_input_again(self, records: list[bytes]) -> None:
        self.catch_up()
        self.brokers.make_again(self.bus.input)
        self.bus.send(*records)

    def kill_triton(self, records: list[bytes]) -> None:
        with self.sending(records):
            self.triton.restart()

    def stall_triton(self, records: list[bytes]) -> None:
        with self.sending(records):
            self.triton.stall()
            time.sleep(1.5 * SESSION_SECONDS)
            self.triton.resume()

    def serve_another_model(self, records: list[bytes]) -> None:
        with self.sending(records):
            self.triton.restart(self.other_model)
            wait_for(lambda: "serve the same one" in self.agents[0].problems().get("triton", ""), "the other model")
            self.triton.restart(bundled_path())


FAULTS = (
    Site.kill_agent,
    Site.kill_two_brokers,
    Site.tear_a_transaction,
    Site.start_beside_a_frozen_broker,
    Site.expire_the_offsets,
    Site.make_the_input_again,
    Site.impose_a_quota,
    Site.send_a_killer,
    Site.stop_agent,
    Site.freeze_agent,
    Site.kill_broker,
    Site.kill_triton,
    Site.stall_triton,
    Site.serve_another_model,
)


def is_ready(agent: Agent) -> bool:
    time.sleep(0.4)
    try:
        return bool(agent.events("started")) and not agent.problems()
    except OSError:  # it has just ended
        return False


def audit(bus: Bus, feed: Feed) -> dict[str, int]:
    """Each count should be 0."""
    expected = {resource["id"] for resource in link(feed.standing_notes)}
    output = [gist(resource) for resource in bus.published()]
    standing = {name for name, status in dict(output).items() if status != "entered-in-error"}
    audited = Counter(record["sha256"] for record in bus.audit_records() if record["event"] != "outline")
    sent = {hashlib.sha256(record).hexdigest() for record in feed.records}
    letters, bad = Counter(letter.value for letter in bus.dead_letters()), Counter(feed.dead_letters)
    print(f"{len(feed.records):,} records gave {len(output):,} resources, of which {len(standing):,} stand")
    print(f"{letters.total():,} dead letters; {sum(len(agent.events('torn')) for agent in bus.agents)} torn batches")
    return {
        "Conditions lost": len(expected - standing),
        "Conditions doubled": len(output) - len(set(output)),
        "Conditions left standing after a correction": len(standing - expected),
        "records without an audit record": len(sent - audited.keys()),
        "records audited twice": audited.total() - len(audited),
        "dead letters missing": (bad - letters).total(),
        "dead letters too many": (letters - bad).total(),
        "false reports of expired records": sum(len(agent.events("expired")) for agent in bus.agents),
    }


@contextmanager
def working_folder(kept: Path | None) -> Iterator[Path]:
    if kept:
        kept.mkdir()
        yield kept
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in {"--notes": 100_000, "--faults": 100, "--seed": 1, "--rate": 100}.items():
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--keep", type=Path, help="a new folder that keeps the brokers' data and the agents' logs")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    feed = Feed(options.notes, chance)
    faults = chance.sample([FAULTS[turn % len(FAULTS)] for turn in range(options.faults)], options.faults)
    share = -(-len(feed.records) // options.faults)
    parts = [feed.records[turn * share : (turn + 1) * share] for turn in range(options.faults)]

    with (
        working_folder(options.keep) as folder,
        running_broker(folder, ThreeBrokers) as brokers,
        TritonServer() as triton,
        Bus(brokers, partitions=4, output={"max.message.bytes": "50000"}) as bus,
    ):
        site = Site(bus, triton, other_repository(folder / "other"), feed, options)
        try:
            site.recover()
            for turn, (fault, part) in enumerate(zip(faults, parts, strict=True), 1):
                began = time.monotonic()
                fault(site, part)
                site.recover()
                memory = max(int(agent.status("VmHWM")) for agent in site.agents) * 1024 / 1e6
                print(f"{turn:3} {fault.__name__:30} {time.monotonic() - began:4.0f} s {memory:4.0f} MB", flush=True)
            site.catch_up()
            bus.settle()
        except BaseException:
            print(*(agent.log[-4000:] for agent in site.agents), sep="\n")
            raise
        finally:
            for number, agent in enumerate(bus.agents):
                (folder / f"agent-{number}.log").write_text(agent.log)
        counts = audit(bus, feed)
    for name, count in counts.items():
        print(f"{name}: {count}")
    sys.exit(any(counts.values()))


if __name__ == "__main__":
    main()
