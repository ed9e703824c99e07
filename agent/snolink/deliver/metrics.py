"""The deliverer's Prometheus metrics. Their names and labels are promises; no label holds an id."""

from prometheus_client import Counter, Gauge, Histogram

from snolink.daemon.monitoring.health import Health
from snolink.daemon.monitoring.registry import base_registry
from snolink.deliver.deliveries import OUTCOMES

_BUCKETS = (0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600)


class DeliveryMetrics:
    def __init__(self, health: Health) -> None:
        registry = self.registry = base_registry(health, ("kafka", "fhir"))
        self.resources = Counter("snolink_deliver_resources_total", "By outcome.", ["outcome"], registry=registry)
        self.undelivered = Counter("snolink_deliver_undelivered_total", "By reason.", ["reason"], registry=registry)
        self.gaps = Counter("snolink_deliver_gaps_total", "Records gone unread.", ["cause"], registry=registry)
        self.errors = Counter("snolink_deliver_errors_total", "Failed attempts.", ["dependency"], registry=registry)
        self.waiting = Gauge("snolink_deliver_waiting_resources", "Set aside to be tried again.", registry=registry)
        self.lag = Gauge("snolink_deliver_lag_records", "Offsets yet to read.", registry=registry)
        self.delay = Histogram(
            "snolink_deliver_delay_seconds",
            "From a record's timestamp to the write.",
            buckets=_BUCKETS,
            registry=registry,
        )
        for outcome in OUTCOMES:
            self.resources.labels(outcome)
        for cause in ("expired", "recreated"):
            self.gaps.labels(cause)
