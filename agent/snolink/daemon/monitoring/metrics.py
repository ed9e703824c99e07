"""The daemon's Prometheus metrics. Their names and labels are promises; no label holds an id or a concept."""

import time
from collections.abc import Iterator

from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.core import CounterMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from snolink.daemon.monitoring.health import DEPENDENCIES, Health
from snolink.daemon.monitoring.registry import base_registry
from snolink.daemon.work import Work
from snolink.ledger.apply import OUTCOMES, Change
from snolink.nlp.engine import Engine
from snolink.notes.events import Skipped
from snolink.pipeline.first_stage import MentionSummary
from snolink.program import program_version

STAGES = ("read", "link", "ledger", "commit")
_STAGE_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_END_TO_END_BUCKETS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600)
_CONFIDENCE_BUCKETS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)


class Metrics:
    """Notes are counted when their transaction has committed, so work that is done twice counts once."""

    def __init__(self, engine: Engine, health: Health) -> None:
        self.registry = base_registry(health, DEPENDENCIES)
        self.registry.register(_EngineCollector(engine))

        self._records = self._counter("snolink_records_total", "Records consumed from the input topic.")
        self._notes = self._counter("snolink_notes_total", "Notes and document events, by outcome.", "outcome")
        self._skips = self._counter("snolink_skips_total", "Skipped inputs, by reason.", "reason")
        self._dead_letters = self._counter("snolink_dead_letters_total", "Dead letters, by reason.", "reason")
        self._conditions = self._counter("snolink_conditions_total", "Resources published, by assertion.", "assertion")
        self._retractions = self._counter("snolink_retractions_total", "Resources withdrawn as entered-in-error.")
        self._unread = self._counter("snolink_unread_attachments_total", "Attachments and scanned pages not read.")
        self._problems = self._counter("snolink_problem_changes_total", "Changes published to problem lists.")
        self._spans = self._counter("snolink_spans_total", "Spans, by whether a code was sure enough.", "outcome")
        self.triton_errors = self._counter("snolink_triton_errors_total", "Failed attempts to run the model.")
        self.registry_errors = self._counter("snolink_registry_errors_total", "Failed attempts to fetch a schema.")
        self.kafka_errors = self._counter("snolink_kafka_errors_total", "Failures that ended a connection to Kafka.")
        self.rebalances = self._counter("snolink_rebalances_total", "Times that the group assigned the partitions.")
        self._gaps = self._counter("snolink_gaps_total", "Times that unread records were gone, by cause.", "cause")
        self._expired = self._counter("snolink_expired_records_total", "Offsets that expired before they were read.")
        self._torn = self._counter("snolink_torn_batches_total", "Batches of which Kafka had committed only a part.")

        self._confidence = self._histogram("snolink_confidence_ratio", "Confidence of each span.", _CONFIDENCE_BUCKETS)
        self._backoff = self._histogram(
            "snolink_backoff_depth", "Steps from the best candidate up to the published code.", (0, 1, 2, 3, 5, 8)
        )
        self._end_to_end = self._histogram(
            "snolink_end_to_end_seconds", "From an input's timestamp to the commit of its output.", _END_TO_END_BUCKETS
        )
        self.stage_seconds = self._histogram(
            "snolink_stage_seconds", "Time that a stage took for one batch.", _STAGE_BUCKETS, "stage"
        )

        self.lag = self._gauge("snolink_lag_records", "Offsets yet to read in this agent's partitions.", "topic")

        # A series that first appears at 1 shows no increase.
        for metric, values in (
            (self._notes, (*OUTCOMES, "rejected")),
            (self._skips, ("not-a-note", "no-text", "attachment-by-url", "before-image", "empty")),
            (self._dead_letters, ("malformed", "no-patient", "too-large", "internal-error", "killed-agent")),
            (self._gaps, ("expired", "recreated")),
            (self._conditions, ("present", "possible", "historical")),
            (self._spans, ("linked", "unlinked")),
            (self.stage_seconds, STAGES),
            (self.lag, ("input", "updates")),
        ):
            for value in values:
                metric.labels(value)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, registry=self.registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, registry=self.registry)

    def _histogram(self, name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
        return Histogram(name, meaning, labels, buckets=buckets, registry=self.registry)

    def count(self, work: Work, *, is_input: bool) -> None:
        if is_input:
            self._records.inc()
        if work.rejected:
            self._dead_letters.labels(work.rejected.reason).inc()
        for dropped in work.dropped:
            self._count_outcome("skipped" if isinstance(dropped, Skipped) else "rejected", dropped.reason)
        if work.mentions:
            linked = sum(map(self._count_mention, work.mentions))
            self._spans.labels("linked").inc(linked)
            self._spans.labels("unlinked").inc(len(work.mentions) - linked)
        self._problems.inc(work.problems)
        if work.change:
            self._count_change(work.change, work.sent_at_ms)

    def count_resumption(self, finding: str, offsets: int) -> None:
        """`finding` is what was amiss in a partition when the agent took it."""
        if finding == "torn":
            self._torn.inc()
        else:
            self._gaps.labels(finding).inc()
            self._expired.inc(offsets)

    def _count_outcome(self, outcome: str, reason: str | None) -> None:
        self._notes.labels(outcome).inc()
        if outcome == "skipped":
            self._skips.labels(reason).inc()

    def _count_mention(self, mention: MentionSummary) -> bool:
        self._confidence.observe(mention.confidence)
        if mention.backoff is not None:
            self._backoff.observe(mention.backoff)
        return mention.backoff is not None

    def _count_change(self, change: Change, sent_at_ms: int) -> None:
        for assertion, count in change.assertions.items():
            self._conditions.labels(assertion).inc(count)
        self._retractions.inc(len(change.withdrawn))
        self._unread.inc(change.event.unread_attachments if change.event.is_input else 0)
        if change.event.is_input:
            self._count_outcome(change.outcome, change.reason)
            if sent_at_ms >= 0:
                self._end_to_end.observe(max(0, time.time() - sent_at_ms / 1000))


class _EngineCollector(Collector):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._versions = {
            "fingerprint": engine.repository.fingerprint,
            "snomed_version": engine.repository.snomed_version or "",
            "version": program_version(),
        }

    def collect(self) -> Iterator[Metric]:
        engine = self._engine
        yield InfoMetricFamily("snolink_model", "The model repository and the program.", self._versions)
        yield CounterMetricFamily("snolink_cache_hits_total", "Spans that were linked before.", engine.cache_hits)
        yield CounterMetricFamily("snolink_cache_misses_total", "Spans that went to the model.", engine.cache_misses)
