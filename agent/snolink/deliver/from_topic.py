"""Delivers a topic. An offset is committed only when all before it is on the server or in the undelivered topic."""

import logging
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass

import orjson

from snolink.daemon.dead_letters import dead_letter
from snolink.daemon.monitoring.health import Health
from snolink.daemon.monitoring.logs import log
from snolink.daemon.outages import Dependency
from snolink.deliver.courier import Courier
from snolink.deliver.deliveries import Delivery, DeliveryResult, PublishedAt, read_resources
from snolink.deliver.metrics import DeliveryMetrics
from snolink.deliver.server import Busy
from snolink.errors import Outage
from snolink.kafka.cluster import Cluster, Member, Reader, Rebalanced, Sender
from snolink.kafka.records import GroupOffset, Message, Origin, Partition, Record
from snolink.kafka.topics import MissingTopic
from snolink.notes.events import Rejected

POSITION = "snolink-position"
"""The header by which an undelivered resource keeps its place among its versions."""
_BATCH_BYTES = 4 << 20
_LAG_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Route:
    topic: str
    undelivered_topic: str
    group: str
    batch_size: int


@dataclass(frozen=True, slots=True)
class _Clients:
    reader: Reader
    member: Member
    sender: Sender
    limit: int
    """Of the undelivered topic."""


class TopicDelivery:
    """Call `connect`, then `run`, and `close` in any case."""

    def __init__(
        self, route: Route, cluster: Cluster, courier: Courier, health: Health, stopping: threading.Event
    ) -> None:
        self._route, self._cluster, self._courier = route, cluster, courier
        self._health, self._stopping = health, stopping
        self.metrics = DeliveryMetrics(health)
        self._kafka = Dependency("kafka", health, self.metrics.errors.labels("kafka"))
        self._fhir = Dependency("fhir", health, self.metrics.errors.labels("fhir"))
        self._open = ExitStack()
        self._clients: _Clients | None = None
        self._committed: dict[Partition, int] = {}
        self._topic_id: str | None = None
        self._has_joined = self._has_begun = False
        self._measure_lag_at = 0.0

    def connect(self) -> _Clients:
        if self._clients is None:
            route, cluster = self._route, self._cluster
            reader = self._open.enter_context(closing(cluster.reader()))
            topic = reader.require_topic(route.topic, "READ")
            if self._topic_id not in (None, topic.id):
                self._report_gap("recreated", topic=topic.name)
            self._topic_id = topic.id
            reader.require_group(route.group)
            limit = reader.storage_of(reader.require_topic(route.undelivered_topic, "WRITE")).max_bytes
            sender = self._open.enter_context(closing(cluster.sender({route.undelivered_topic: limit})))
            member = self._open.enter_context(closing(cluster.member(route.group, [route.topic])))
            self._clients = _Clients(reader, member, sender, limit)
        return self._clients

    def close(self) -> None:
        self._clients, self._has_joined = None, False
        self._open.close()

    def run(self) -> None:
        while not self._stopping.wait(self._kafka.seconds_to_retry):
            self.turn()

    def turn(self) -> None:
        """A bounded piece of work. Waits out every outage, and raises `SetupError`."""
        self._health.beat()
        try:
            clients = self.connect()
            if self._has_joined:
                self._work(clients)
            else:
                self._join(clients)
            self._kafka.answered()
        except Rebalanced:
            self._has_joined = False
        except (Outage, MissingTopic) as outage:
            self._kafka.failed(outage)
            self.close()

    def _join(self, clients: _Clients) -> None:
        self._courier.forget()
        self._health.block("group", "waiting for the group to assign partitions")
        if (committed := clients.member.try_join()) is None:
            clients.reader.require_topic(self._route.topic)  # a joining consumer says nothing of a broker that is away
            return
        self._committed = {partition: at.offset for partition, at in committed.items()}
        for partition, start in clients.reader.starts(list(committed)).items():
            if start > self._committed[partition]:
                self._report_gap("expired", partition=str(partition), offsets=[self._committed[partition], start - 1])
        self._has_joined = True
        self._has_begun |= bool(committed)
        self._health.clear("group")
        log(logging.INFO, "assigned", partitions=list(map(str, clients.member.partitions)))

    def _work(self, clients: _Clients) -> None:
        topic, member, courier = self._route.topic, clients.member, self._courier
        # While the server is away or behind, nothing more is read, but the group still hears from us.
        has_room = self._fhir.is_up and courier.ready < self._route.batch_size
        member.poll([topic] if has_room else [], wait=not courier.ready)
        letters = []
        if has_room:
            for record in member.take(topic, self._route.batch_size, _BATCH_BYTES):
                letters += self._admit(record, clients.limit)
        if courier.ready and not self._has_begun:
            courier.require_systems()
            self._has_begun = True
        self._step()
        results = courier.take_results()
        letters += [self._letter_for(each.delivery, each.rejected, clients.limit) for each in results if each.rejected]
        if letters:
            clients.sender.send(letters)
        self._count(results)
        self._commit(clients)

    def _admit(self, record: Record, limit: int) -> list[Message]:
        """Returns its dead letter, if it cannot be read."""
        resources = read_resources(record.value) if record.value else []
        if isinstance(resources, Rejected):
            self._count_undelivered(str(record.origin), resources)
            self.metrics.resources.labels("undelivered").inc()
            return [dead_letter(record, resources, self._route.undelivered_topic, limit)]
        first_position = PublishedAt.parse(dict(record.headers).get(POSITION, b"").decode(errors="replace"))
        position = first_position or PublishedAt(record.origin, record.timestamp_ms)
        for resource in resources:
            self._courier.add(Delivery(resource, str(record.origin), position))
        return []

    def _step(self) -> None:
        if pause := self._fhir.seconds_to_retry:
            self._stopping.wait(min(pause, 0.5))
            return
        try:
            self._courier.step()
            self._fhir.answered()
        except Outage as outage:
            self._fhir.failed(outage, at_least=outage.seconds if isinstance(outage, Busy) else 0)

    def _letter_for(self, delivery: Delivery, rejected: Rejected, limit: int) -> Message:
        key, value = delivery.resource["id"].encode(), orjson.dumps(delivery.resource)
        record = Record(Origin.parse(delivery.origin), 0, key, value, ((POSITION, str(delivery.position).encode()),))
        return dead_letter(record, rejected, self._route.undelivered_topic, limit)

    def _count(self, results: list[DeliveryResult]) -> None:
        for result in results:
            delivery = result.delivery
            self.metrics.resources.labels(result.outcome).inc()
            if result.rejected:
                self._count_undelivered(delivery.origin, result.rejected)
            elif result.outcome == "kept":
                log(logging.INFO, "kept", origin=delivery.origin, resource=delivery.address)
            elif result.outcome in ("created", "updated") and delivery.position:
                self.metrics.delay.observe(max(0, time.time() - delivery.position.timestamp_ms / 1000))
        self.metrics.waiting.set(self._courier.waiting)

    def _count_undelivered(self, origin: str, rejected: Rejected) -> None:
        self.metrics.undelivered.labels(rejected.reason).inc()
        log(logging.WARNING, "undelivered", origin=origin, reason=rejected.reason, detail=rejected.detail)

    def _commit(self, clients: _Clients) -> None:
        """A resource that waits holds back its partition's offset, but not the records after it."""
        positions = clients.member.positions()
        done = dict(positions)
        for delivery in self._courier.held():
            origin = Origin.parse(delivery.origin)
            done[origin.topic_partition] = min(origin.offset, done.get(origin.topic_partition, origin.offset))
        # Offset 0 says nothing, and would make the next start take a group that has done nothing for one that has.
        if moved := {each: at for each, at in done.items() if at != self._committed.get(each, 0)}:
            self._require_same_topic(clients.reader)
            clients.member.commit({partition: GroupOffset(offset) for partition, offset in moved.items()})
            self._committed |= moved
        if time.monotonic() >= self._measure_lag_at:
            self._require_same_topic(clients.reader)
            ends = clients.reader.ends(list(positions))
            self.metrics.lag.set(sum(max(0, ends[each] - offset) for each, offset in positions.items()))
            self._measure_lag_at = time.monotonic() + _LAG_SECONDS

    def _require_same_topic(self, reader: Reader) -> None:
        """A consumer reads on at its old offset in a topic that was made again, and would skip what lies before it."""
        if reader.require_topic(self._route.topic).id != self._topic_id:
            raise Outage(f"the topic {self._route.topic} has been deleted")

    def _report_gap(self, cause: str, **where: object) -> None:
        self.metrics.gaps.labels(cause).inc()
        log(logging.ERROR, cause, **where)
