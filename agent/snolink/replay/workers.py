"""The first stage in several processes, with results in the order of the input."""

import datetime
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from snolink.errors import Outage
from snolink.notes.files.archives import InputRecord
from snolink.pipeline.batches import inputs_of
from snolink.pipeline.first_stage import InputResult, Pipeline
from snolink.retry import retry
from snolink.settings.linking import LinkingSettings
from snolink.settings.output import OutputSettings
from snolink.settings.reading import ReadingSettings
from snolink.settings.triton import TritonSettings

Tag = TypeVar("Tag")
_PATIENCE_SECONDS = 60
_BATCHES_AHEAD = 3
_pipeline: Pipeline | None = None


@dataclass(frozen=True, slots=True)
class Job:
    reading: ReadingSettings
    linking: LinkingSettings
    triton: TritonSettings
    output: OutputSettings
    today: datetime.date


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def process_in_order(
    job: Job, batches: Iterable[tuple[list[InputRecord], Tag]], workers: int
) -> Generator[tuple[list[InputRecord], list[InputResult], Tag], None, None]:
    """Reads only a few batches ahead for each worker. Close it to stop the workers."""
    # A forked worker would inherit the ledger's lock and the threads of the Kafka client.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _tie_to_parent)
    pending: deque[tuple[list[InputRecord], Future[list[InputResult]], Tag]] = deque()

    def oldest() -> tuple[list[InputRecord], list[InputResult], Tag]:
        batch, future, tag = pending.popleft()
        return batch, future.result(), tag

    try:
        for batch, tag in batches:
            pending.append((batch, pool.submit(_process, job, batch), tag))
            if len(pending) >= workers * _BATCHES_AHEAD:
                yield oldest()
        while pending:
            yield oldest()
    except BrokenProcessPool:
        raise Outage("a worker was killed, perhaps for lack of memory: run again with fewer --workers") from None
    finally:
        if pending:
            for worker in multiprocessing.active_children():
                worker.terminate()
        pool.shutdown(cancel_futures=True)


def _tie_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent deals with it

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _process(job: Job, batch: list[InputRecord]) -> list[InputResult]:
    global _pipeline
    if _pipeline is None:  # not in the pool's initializer, whose errors never reach the parent
        from snolink.nlp.engine import open_engine

        _pipeline = Pipeline(open_engine(job.linking, job.triton), job.output, job.today, keeps_notes=False)
    process = partial(_pipeline.process_safely, inputs_of(batch, job.reading))
    try:
        return [replace(result, mentions=[]) for result in retry(process, Outage, _PATIENCE_SECONDS, _say_retry)]
    except Outage as outage:
        raise Outage(f"{outage}; run the same command again to go on") from None


def _say_retry(outage: Outage, pause: float) -> None:
    print(f"snolink: {outage}; trying again in {pause:.1f} s", file=sys.stderr)
