"""The sender, made of the library's producer."""

import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future

from kafka import errors

from snolink.kafka.client.connecting import Connector
from snolink.kafka.client.translating import kafka_errors, library_offsets
from snolink.kafka.cluster import Member, OffsetsFor, Sender, Unfinished
from snolink.kafka.records import Message, Partition

_BATCH_BYTES = 512 << 10


class KafkaSender(Sender):
    """Fault: the offsets of an aborted transaction are kept and committed with the next, which would skip notes.

    So nothing here aborts: a new sender with the same transactional id does, as it starts.
    """

    @kafka_errors()
    def __init__(
        self, connector: Connector, limits: Mapping[str, int], transactional_id: str | None, transaction_seconds: float
    ) -> None:
        self._seconds = max(connector.settings.kafka_timeout, transaction_seconds)
        self._producer = connector.producer(
            transactional_id=transactional_id,
            transaction_timeout_ms=int(transaction_seconds * 1000),
            max_request_size=max(limits.values()),
            batch_size=min(_BATCH_BYTES, *limits.values()),  # a topic's limit holds for a batch as for a record
            linger_ms=1000,  # `send` flushes
            retry_backoff_ms=10,  # each transaction's first request waits this long for the last one to be marked
            max_block_ms=int(connector.settings.kafka_timeout * 1000),
            delivery_timeout_ms=int(self._seconds * 2000) + 2000,
        )
        try:
            if transactional_id:
                self._producer.init_transactions()
        except errors.KafkaError as error:
            self.close()
            if isinstance(error, errors.AuthorizationError):
                raise
            raise Unfinished(
                f"Kafka did not start transactions ({type(error).__name__}): check that it has the brokers that"
                " transaction.state.log.replication.factor asks for, or choose --guarantee at-least-once"
            ) from None

    @kafka_errors()
    def send(self, messages: Iterable[Message]) -> dict[Partition, int]:
        sent = [self._producer.send(m.topic, m.value, m.key, list(m.headers), m.partition) for m in messages]
        self._producer.flush(self._seconds)
        # Fault: neither `flush` nor a commit raises for every record that was refused.
        acknowledged = (each.get(self._seconds) for each in sent)
        return {Partition(each.topic, each.partition): each.offset + 1 for each in acknowledged}

    @kafka_errors()
    def transact(self, messages: Iterable[Message], offsets_for: OffsetsFor, member: Member) -> dict[Partition, int]:
        self._producer.begin_transaction()
        ends = self.send(messages)

        def finish() -> None:
            self._producer.send_offsets_to_transaction(library_offsets(offsets_for(ends)), member.generation)
            self._producer.commit_transaction()

        self._within_timeout(finish)
        return ends

    def _within_timeout(self, call: Callable[[], None]) -> None:
        """Fault: the calls that end a transaction take no timeout, and hang for as long as the broker is away."""
        result: Future[None] = Future()

        def attempt() -> None:
            try:
                call()
                result.set_result(None)
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=attempt, name="commit", daemon=True).start()
        try:
            result.result(self._seconds)
        except TimeoutError:
            raise Unfinished(f"Kafka did not finish a commit within {self._seconds:g} s") from None

    def close(self) -> None:
        # Fault: with records outstanding, `close` raises before it stops its thread, which goes on sending.
        self._producer._sender.force_close()
        self._producer._closed = True
        self._producer.close()
