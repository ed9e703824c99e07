"""Delivers files. Doing it again changes nothing, so a run that was stopped is simply started anew."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import BinaryIO, TypeVar

import orjson

from snolink.deliver.courier import Courier
from snolink.deliver.deliveries import OUTCOMES, Delivery, DeliveryResult, Outcome, read_resources
from snolink.deliver.server import Busy, FhirServer
from snolink.errors import Outage
from snolink.notes.events import Rejected
from snolink.notes.files.archives import InputRecord
from snolink.retry import retry

PATIENCE_SECONDS = 300
Value = TypeVar("Value")


class FileDelivery:
    """What is undelivered goes to `leftovers`, as lines that can be delivered later."""

    def __init__(self, server: FhirServer, courier: Courier, leftovers: BinaryIO, say: Callable[[str], None]) -> None:
        self._server, self._courier, self._leftovers, self._say = server, courier, leftovers, say
        self.counts: Counter[Outcome] = Counter()
        self._undelivered: set[str] = set()
        self._has_begun = False

    def run(self, records: Iterable[InputRecord]) -> None:
        self._patiently(self._server.check, Busy)  # silence at the start is most likely a wrong address
        added = 0
        for record in records:
            resources = record.rejected or (read_resources(record.data) if record.data.strip() else [])
            if isinstance(resources, Rejected):
                self.counts["undelivered"] += 1
                self._say(f"{record.origin}: {resources.reason}: {resources.detail}")
                continue
            for resource in resources:
                self._courier.add(Delivery(resource, record.origin))
            added += len(resources)
            if added >= self._server.batch_size:
                self._send()
                added = 0
        self._send()
        if waiting := self._courier.waiting:
            self._say(f"waiting up to {self._courier.wait_seconds:g} s for the patients of {waiting:,} resources")
        while self._courier.waiting:
            time.sleep(0.1)
            self._send()

    def summary(self) -> str:
        counts = [f"{self.counts[outcome]:,} {outcome}" for outcome in OUTCOMES if self.counts[outcome]]
        return ", ".join(counts) or "nothing to deliver"

    def _send(self) -> None:
        if not self._has_begun:
            self._courier.require_systems()
            self._has_begun = True
        has_work = True
        while has_work:
            has_work = self._patiently(self._courier.step, Outage)
            for result in self._courier.take_results():
                self._report(result)

    def _patiently(self, call: Callable[[], Value], passing: type[Outage]) -> Value:
        def wait(outage: Outage, pause: float) -> None:
            asked = outage.seconds if isinstance(outage, Busy) else 0
            self._say(f"{outage}; trying again in {max(pause, asked):.1f} s")
            time.sleep(max(0, asked - pause))

        return retry(call, passing, PATIENCE_SECONDS, wait)

    def _report(self, result: DeliveryResult) -> None:
        delivery = result.delivery
        self.counts[result.outcome] += 1
        if result.rejected:
            self._undelivered.add(delivery.address)
            self._say(f"{delivery.origin}: {delivery.address}: {result.rejected.reason}: {result.rejected.detail}")
        elif result.outcome == "kept":
            self._say(f"{delivery.origin}: {delivery.address} was changed or deleted on the server, and is kept so")
        # Its later versions go along, or delivering the leftovers would undo them.
        if delivery.address in self._undelivered:
            self._leftovers.write(orjson.dumps(delivery.resource) + b"\n")
            self._leftovers.flush()
