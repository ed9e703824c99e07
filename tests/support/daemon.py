"""Real `snolink run` processes on topics of their own, and the audit of what went in against what came out."""

import csv
import gzip
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
import uuid
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

from kafka import KafkaProducer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from support.hl7 import mdm
from support.kafka import wait_for
from support.needs import DATA, PATIENCE_SECONDS, ROOT, SNOLINK

FINDINGS = ("asthma", "gout", "pneumonia", "psoriasis", "migraine", "anemia", "hypothyroidism", "cellulitis")
_PATIENT = {"reconnect_backoff_max_ms": 1000, "delivery_timeout_ms": 600_000, "max_block_ms": 600_000, "linger_ms": 50}
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def short_note(number):
    """An MDM message with two findings. The same number gives the same message."""
    first, second = random.Random(number).sample(FINDINGS, 2)
    return mdm(f"The patient has {first} and {second}.", document=f"D{number}", patient=f"P{number % 50}")


def frozen_before_committing(topic):
    """A prelude: after each SIGUSR1, the agent freezes in a transaction that has all its records of `topic` sent."""
    return f"""
import kafka, signal, threading
producer, armed, topics = kafka.KafkaProducer, threading.Event(), set()
send, commit = producer.send, producer.commit_transaction
signal.signal(signal.SIGUSR1, lambda *_: armed.set())
def noting_send(self, topic, *arguments):
    topics.add(topic)
    return send(self, topic, *arguments)
def freezing_commit(self):
    if armed.is_set() and {topic!r} in topics:
        armed.clear()
        signal.raise_signal(signal.SIGSTOP)
    topics.clear()
    commit(self)
producer.send, producer.commit_transaction = noting_send, freezing_commit
"""


KILLED_BY_A_XYLOPHONE = """
import signal, snolink.nlp.engine as engine
link = engine.Engine.link
def deadly_link(self, texts):
    if any("xylophone" in text for text in texts):
        signal.raise_signal(signal.SIGKILL)
    return link(self, texts)
engine.Engine.link = deadly_link
"""
"""A prelude: a note with that word kills the agent, as the kernel would for lack of memory."""


def real_notes():
    """The texts of ACI-Bench or, without the data folder, of the examples."""
    if not (folder := DATA / "aci-bench").exists():
        return [json.loads(line)["text"] for line in (ROOT / "examples/notes.jsonl").read_bytes().splitlines()]
    notes = []
    for path in sorted(folder.glob("*.csv*")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
            notes += [row["note"] for row in csv.DictReader(file)]
    assert len(notes) == 167
    return notes


def link(messages, *flags):
    """The resources that embedded `snolink link` prints for HL7 messages."""
    done = subprocess.run([SNOLINK, "link", *map(str, flags), "-"], input=b"".join(messages), capture_output=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def gist(resource):
    """What must not depend on the runtime or on the model's fingerprint."""
    return resource["id"], resource["verificationStatus"]["coding"][0]["code"]


def lost_and_doubled(published, expected):
    out, wanted = Counter(map(gist, published)), Counter(map(gist, expected))
    return (wanted - out).total(), (out - wanted).total()


class Agent:
    """`prelude` is Python that runs in the agent's process first, to plant a fault at an exact place."""

    def __init__(self, flags, env=None, prelude=None, command="run"):
        program = (
            [sys.executable, "-c", f"{prelude}\nfrom snolink.cli.main import main\nmain()"] if prelude else [SNOLINK]
        )
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (read after the process has ended, too)
        self.process = subprocess.Popen(
            [*program, command, *map(str, flags)], stdout=self._log, stderr=self._log, env=os.environ | (env or {})
        )

    @property
    def log(self):
        return os.pread(self._log.fileno(), 1 << 26, 0).decode()

    def events(self, name):
        lines = self.log.splitlines(keepends=True)
        return [e for line in lines if line[0] == "{" and line[-1] == "\n" and (e := json.loads(line))["event"] == name]

    def until(self, condition, what):
        """Like `wait_for`, but fails at once, and with the log, if the agent ends."""

        def met():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, f"the agent ended before {what}:\n{self.log[-4000:]}"
            return value

        return wait_for(met, what)

    def get(self, path):
        """The status and the body."""
        port = self.until(lambda: self.events("started"), "it starts")[0]["metrics_port"]
        try:
            response = _direct.open(f"http://127.0.0.1:{port}{path}", timeout=60)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()

    def problems(self):
        return json.loads(self.get("/readyz")[1])["problems"]

    def ready(self):
        self.until(lambda: not self.problems(), "it is ready")
        return self

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        samples = [
            each for family in text_string_to_metric_families(self.get("/metrics")[1]) for each in family.samples
        ]
        found = [each.value for each in samples if each.name == name and labels.items() <= each.labels.items()]
        assert found, f"no sample of {name} {labels}"
        return sum(found)

    def works(self):
        """Waits until it has both linked and published something more."""
        before = {name: self.metric(name) for name in ("snolink_records_total", "snolink_conditions_total")}
        self.until(lambda: all(self.metric(name) > count for name, count in before.items()), "it works")
        return self

    def status(self, field):
        """A field of /proc/PID/status, such as State or Threads."""
        return Path(f"/proc/{self.process.pid}/status").read_text().partition(f"\n{field}:")[2].split()[0]

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE_SECONDS)


class Bus:
    """Topics and a group for one test. As a context manager, it ends the agents that it started."""

    def __init__(self, broker, partitions=3, output=None, dead=None):
        """`output` and `dead` are configs of those topics."""
        self.broker, self.agents = broker, []
        self.input, self.audit = broker.topic("notes", partitions), broker.topic("audit")
        self.output, self.dead = broker.topic("conditions", 2, output), broker.topic("dead", 1, dead)
        self.group = f"group-{uuid.uuid4().hex[:8]}"
        self.updates, self.ledger = f"{self.group}-updates", f"{self.group}-ledger"
        self.flags = ["--bootstrap-servers", broker.address, "--group-id", self.group, "--input-topic", self.input]
        self.flags += [
            "--output-topic",
            self.output,
            "--dead-letter-topic",
            self.dead,
            "--ledger-partitions",
            str(partitions),
        ]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for agent in self.agents:
            agent.kill()

    def start(self, *flags, **options):
        """With an audit topic and a short session. A flag that is given twice takes its last value."""
        return self.start_plain(
            "--audit-topic", self.audit, "--session-timeout", 3, "--metrics-port", 0, *flags, **options
        )

    def start_plain(self, *flags, **options):
        self.agents.append(agent := Agent([*self.flags, *flags], **options))
        return agent

    def command(self, name, *flags, env=None):
        """Runs `run` or `check` to its end."""
        command = [SNOLINK, name, *self.flags, "--metrics-port", "0", *map(str, flags)]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, env=os.environ | (env or {})
        )

    def send(self, *messages, **where):
        self.broker.produce(self.input, messages, **where)

    @contextmanager
    def feeding(self, per_second=50, note=short_note, count=None):
        """Sends notes without keys while the block runs, or `count` of them, and gives the growing list."""
        notes, acknowledgements, done = [], [], threading.Event()

        def feed():
            start = time.monotonic()
            while len(notes) != count and not done.wait(start + len(notes) / per_second - time.monotonic()):
                notes.append(note(len(notes)))
                acknowledgements.append(producer.send(self.input, notes[-1]))

        with closing(KafkaProducer(bootstrap_servers=self.broker.address, **_PATIENT)) as producer:
            (feeder := threading.Thread(target=feed)).start()
            try:
                yield notes
                if count:
                    feeder.join()
            finally:
                done.set()
                feeder.join()
            for each in acknowledgements:
                each.get(600)

    def tear(self, agent, *topics):
        """Kills an agent that has `frozen_before_committing`, and commits these topics of its aborted transaction."""
        agent.process.send_signal(signal.SIGUSR1)
        agent.until(lambda: agent.status("State") == "T", "it freezes inside a transaction")
        self.broker.tear(f"{self.group}-{agent.events('started')[0]['agent']}", topics)
        agent.kill()

    def settle(self):
        """Waits until both stages have committed all that has been sent, and no transaction is open."""

        def reached(ends):
            committed = self.broker.committed(self.group)
            return all(committed.get(partition, 0) >= end for partition, end in ends.items())

        def until(condition, what):
            running = [agent for agent in self.agents if agent.process.poll() is None] or self.agents
            running[-1].until(condition, what)

        inputs = self.broker.ends(self.input)
        until(lambda: reached(inputs), "the input is consumed")
        until(lambda: self.broker.is_stable(self.updates), "transactions have ended")
        applied = None
        while (updates := self._last_updates()) != applied:  # an update may forward others
            until(lambda updates=updates: reached(updates), "the updates are applied")
            until(lambda: self.broker.is_stable(self.updates), "transactions have ended")
            applied = updates
        for topic in (self.output, self.dead, self.audit):
            until(lambda topic=topic: self.broker.is_stable(topic), "the output is readable")

    def _last_updates(self):
        return {TopicPartition(each.topic, each.partition): each.offset + 1 for each in self.broker.read(self.updates)}

    def published(self, isolation="read_committed"):
        return [json.loads(record.value) for record in self.broker.read(self.output, isolation)]

    def standing(self):
        """The ids that a FHIR server fed from the output would hold as true."""
        return {name for name, status in dict(map(gist, self.published())).items() if status != "entered-in-error"}

    def dead_letters(self):
        return self.broker.read(self.dead)

    def audit_records(self):
        return [json.loads(record.value) for record in self.broker.read(self.audit)]

    def assert_exactly_once(self, notes):
        """`notes` are all the HL7 messages that were sent, each about a document of its own."""
        self.settle()
        expected = link(notes)
        assert len(expected) >= len(notes) > 0
        assert lost_and_doubled(self.published(), expected) == (0, 0)
        assert self.dead_letters() == []
        # A note that was consumed twice would publish nothing new, since it is a resend. The audit would show it.
        origins = [record["origin"] for record in self.audit_records()]
        assert len(origins) == len(set(origins)) == len(notes)
