"""A real Apache Kafka for the whole test session, with a plaintext, a mutual TLS and a SASL_SSL listener."""

import signal
import subprocess
import sys
import time
import uuid
from contextlib import closing, contextmanager

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import KafkaError
from kafka.protocol.admin import AlterClientQuotasRequest
from kafka.protocol.producer import WriteTxnMarkersRequest

from snolink.kafka.client.cluster import KafkaCluster
from snolink.settings.kafka import KafkaSettings
from support.needs import PATIENCE_SECONDS, ROOT, free_port, need_programs

PASSWORD = "marker-of-a-secret"
"""Of the SASL PLAIN users `admin`, who may do anything, and `limited`, who may do what ACLs allow."""


def wait_for(condition, what, seconds=PATIENCE_SECONDS):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.1)
    return value


def make_certificate(folder, name):
    """Writes NAME.crt, self-signed for loopback, NAME.key, and NAME.pem that holds both."""
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    names = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (folder / f"{name}.pem").write_bytes(key.read_bytes() + certificate.read_bytes())


class Node:
    """One Kafka process."""

    def __init__(self, folder):
        self.folder, self.overrides = folder, {}
        folder.mkdir(exist_ok=True)
        self.ports = {protocol: free_port() for protocol in ("PLAINTEXT", "SSL", "SASL_SSL")}
        make_certificate(folder, "broker")
        make_certificate(folder, "client")

    def address_for(self, protocol):
        return f"127.0.0.1:{self.ports[protocol]}"

    def _properties(self):
        sasl, modules = "listener.name.sasl_ssl", "org.apache.kafka.common.security"
        users = f'user_admin="{PASSWORD}" user_limited="{PASSWORD}"'
        return {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS;User:admin;User:CN=client",
            "log.cleaner.backoff.ms": 500,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.folder / "client.crt",
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
            f"{sasl}.plain.sasl.jaas.config": f"{modules}.plain.PlainLoginModule required {users};",
            f"{sasl}.scram-sha-256.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
            f"{sasl}.scram-sha-512.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
            f"{sasl}.oauthbearer.sasl.jaas.config": (
                f'{modules}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="admin";'
            ),
        }

    def launch(self):
        """Each start has the same ports and data."""
        command = [sys.executable, ROOT / "deploy/kafka/start.py", "--data", self.folder / "data"]
        command += [f"--port={self.ports['PLAINTEXT']}"]
        command += [f"--listen={protocol}={self.ports[protocol]}" for protocol in ("SSL", "SASL_SSL")]
        command += [f"--set={name}={value}" for name, value in (self._properties() | self.overrides).items()]
        with (self.folder / "broker.log").open("w") as file:
            self.process = subprocess.Popen(command, stdout=file, stderr=file)

    def wait_started(self):
        log = self.folder / "broker.log"

        def started():
            assert self.process.poll() is None, log.read_text()[-3000:]
            return "Kafka Server started" in log.read_text()

        wait_for(started, "Kafka to start", 2.5 * PATIENCE_SECONDS)

    def start(self):
        self.launch()
        self.wait_started()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def stall(self):
        """The ports stay open, and nothing answers until `resume`."""
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)


class Clients:
    """What tests do to a cluster at `address` that keeps `replicas` copies of each topic."""

    def cluster(self, **settings):
        return KafkaCluster(KafkaSettings(**{"bootstrap_servers": self.address} | settings))

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self.address)

    def exists(self, topic):
        with self.admin() as admin:
            return topic in admin.list_topics()

    def ends(self, topic, isolation="read_uncommitted"):
        with self.admin() as admin:
            count = len(admin.describe_topics([topic])[0]["partitions"])
            partitions = dict.fromkeys((TopicPartition(topic, n) for n in range(count)), OffsetSpec.LATEST)
            return {each: at.offset for each, at in admin.list_partition_offsets(partitions, isolation).items()}

    def is_stable(self, topic):
        """Whether no transaction is open in the topic."""
        return self.ends(topic, "read_committed") == self.ends(topic)

    def topic(self, name="topic", partitions=1, configs=None):
        """Creates a topic whose name starts with `name`, and returns the whole name."""
        name = f"{name}-{uuid.uuid4().hex[:8]}"
        self.create(name, partitions, configs)
        return name

    def create(self, topic, partitions, configs=None):
        wanted = {"num_partitions": partitions, "replication_factor": self.replicas, "configs": configs or {}}
        with self.admin() as admin:
            admin.create_topics({topic: wanted})
            admin.wait_for_topics([topic], timeout_ms=60_000)

    def make_again(self, topic):
        partitions = len(self.ends(topic))
        with self.admin() as admin:
            admin.delete_topics([topic])
        wait_for(lambda: not self.exists(topic), "the deletion")
        self.create(topic, partitions)

    def forget_group(self, group):
        """As when its offsets expire. Waits until it has no members."""
        with self.admin() as admin:
            wait_for(lambda: admin.delete_groups([group]) and not self.committed(group), "the group's deletion")

    def limit_producing(self, bytes_per_second):
        """Sets a quota for snolink's producers on each broker, or removes it for None."""
        entry = AlterClientQuotasRequest.EntryData
        change = entry.OpData(key="producer_byte_rate", value=float(bytes_per_second or 0), remove=not bytes_per_second)
        quota = entry(entity=[entry.EntityData(entity_type="client-id", entity_name="snolink")], ops=[change])
        with self.admin() as admin:
            (answer,) = _ask(admin, AlterClientQuotasRequest(entries=[quota], validate_only=False)).entries
        assert answer.error_code == 0

    def tear(self, transactional_id, topics):
        """Commits an open transaction in these topics alone, as a dead coordinator's late markers would."""
        with self.admin() as admin:
            transaction = admin.describe_transactions([transactional_id])[transactional_id]
            partitions = [each for each in transaction.topic_partitions if each.topic in topics]
            assert {each.topic for each in partitions} == set(topics)
            for partition in partitions:
                _write_commit_marker(admin, transaction, partition)

    def produce(self, topic, values, **where):
        """Sends each value; `where` may give the `key`, `partition`, `headers` or `timestamp_ms` of all."""
        with closing(KafkaProducer(bootstrap_servers=self.address, max_request_size=16 << 20)) as producer:
            for sent in [producer.send(topic, value, **where) for value in values]:
                sent.get(PATIENCE_SECONDS)

    def read(self, topic, isolation="read_committed"):
        """Every record that the topic holds now, partition by partition."""
        consumer = KafkaConsumer(bootstrap_servers=self.address, isolation_level=isolation, fetch_max_wait_ms=20)
        with closing(consumer):
            partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
            consumer.assign(partitions)
            consumer.seek_to_beginning()
            ends, records = consumer.end_offsets(partitions), []
            while any(consumer.position(partition) < end for partition, end in ends.items()):
                records += [record for batch in consumer.poll(50).values() for record in batch]
        return sorted(records, key=lambda record: (record.partition, record.offset))

    def committed(self, group):
        """The group's offset for each partition; nothing while the broker cannot tell."""
        try:
            with self.admin() as admin:
                return {partition: at.offset for partition, at in admin.list_group_offsets(group)[group].items()}
        except KafkaError:
            return {}


def _write_commit_marker(admin, transaction, partition):
    (described,) = admin.describe_topics([partition.topic])
    leaders = {each["partition_index"]: each["leader_id"] for each in described["partitions"]}
    known = admin.describe_producers([partition])[partition].active_producers
    marker = WriteTxnMarkersRequest.WritableTxnMarker
    commit = marker(
        producer_id=transaction.producer_id,
        producer_epoch=transaction.producer_epoch,
        transaction_result=True,
        topics=[marker.WritableTxnMarkerTopic(name=partition.topic, partition_indexes=[partition.partition])],
        coordinator_epoch=next(p.coordinator_epoch for p in known if p.producer_id == transaction.producer_id),
    )
    answer = _ask(admin, WriteTxnMarkersRequest(markers=[commit]), leaders[partition.partition])
    assert answer.markers[0].topics[0].partitions[0].error_code == 0


def _ask(admin, request, node_id=None):
    """For requests that the admin client has no method for."""

    async def send():
        return await admin._manager.send(request, node_id=node_id)

    return admin._manager.run(send)


class Broker(Node, Clients):
    """A cluster of one."""

    replicas = 1

    @property
    def address(self):
        return self.address_for("PLAINTEXT")


class ThreeBrokers(Clients):
    """Each is also a controller. A record is acknowledged once two have it."""

    replicas = 3

    def __init__(self, folder):
        self.nodes = [Node(folder / f"broker-{number}") for number in range(3)]
        self.address = ",".join(node.address_for("PLAINTEXT") for node in self.nodes)
        controllers = [f"127.0.0.1:{free_port()}" for _ in self.nodes]
        for number, node in enumerate(self.nodes):
            listeners = [f"{protocol}://{node.address_for(protocol)}" for protocol in node.ports]
            node.overrides = {
                "node.id": number,
                "controller.quorum.voters": ",".join(f"{n}@{address}" for n, address in enumerate(controllers)),
                "listeners": ",".join([*listeners, f"CONTROLLER://{controllers[number]}"]),
                "offsets.topic.replication.factor": 3,
                "transaction.state.log.replication.factor": 3,
                "transaction.state.log.num.partitions": 3,
                "transaction.state.log.min.isr": 2,
                "min.insync.replicas": 2,
                "auto.create.topics.enable": "false",
                # Three brokers on a busy machine must not take each other for dead.
                "controller.quorum.fetch.timeout.ms": 10_000,
                "controller.quorum.election.timeout.ms": 5000,
                "controller.quorum.request.timeout.ms": 10_000,
                "broker.heartbeat.interval.ms": 2000,
                "broker.session.timeout.ms": 15_000,
            }

    def start(self, nodes=None):
        """None is ready until two run."""
        for step in (Node.launch, Node.wait_started):
            for node in nodes or self.nodes:
                step(node)

    def kill(self):
        for node in self.nodes:
            node.kill()

    def is_in_sync(self):
        time.sleep(1)  # it is asked in a loop, and each time makes a new client
        with self.admin() as admin:
            return all(len(p["isr_nodes"]) == 3 for topic in admin.describe_topics() for p in topic["partitions"])


@contextmanager
def running_broker(folder, kind=Broker):
    broker = kind(folder)
    try:
        broker.start()
        yield broker
    finally:
        broker.kill()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    need_programs("java", "mvn", "openssl")
    with running_broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker
