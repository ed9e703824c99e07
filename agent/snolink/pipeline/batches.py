"""Groups records so that the models get enough work in one call, and memory stays bounded."""

import queue
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence

from snolink.notes.files.archives import InputRecord
from snolink.pipeline.first_stage import Input
from snolink.settings.reading import ReadingSettings

_RECORDS, _BYTES = 32, 1 << 20


def _is_full(batch: Sequence[InputRecord]) -> bool:
    return len(batch) >= _RECORDS or sum(len(record.data) for record in batch) >= _BYTES


def inputs_of(batch: Sequence[InputRecord], settings: ReadingSettings) -> list[Input]:
    return [Input(record.origin, record.data, record.readings(settings)) for record in batch]


def full_batches(records: Iterable[InputRecord]) -> Iterator[list[InputRecord]]:
    """Never reads ahead of the batch that it yields."""
    batch: list[InputRecord] = []
    for record in records:
        batch.append(record)
        if _is_full(batch):
            yield batch
            batch = []
    if batch:
        yield batch


def prompt_batches(records: Iterable[InputRecord]) -> Iterator[list[InputRecord]]:
    """For a pipe: a batch is whatever has arrived, so no note waits for the next one."""
    arrived: queue.Queue[InputRecord | Exception | None] = queue.Queue(_RECORDS)

    # If the command ends while this waits for input, Python aborts on closing standard input. Holding it averts that.
    def read(_held: object) -> None:
        try:
            for record in records:
                arrived.put(record)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=read, args=[sys.stdin], name="reader", daemon=True).start()
    batch: list[InputRecord] = []
    while isinstance(item := arrived.get(), InputRecord):
        batch.append(item)
        if _is_full(batch) or arrived.empty():
            yield batch
            batch = []
    if batch:
        yield batch
    if item:
        raise item
