"""What a replay reads: an archive or a topic, from where the last run stopped."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from snolink.errors import SetupError
from snolink.notes.files.archives import InputRecord, Progress, read_paths
from snolink.replay.checkpoint import START_OVER
from snolink.settings.reading import ReadingSettings


@dataclass(frozen=True, slots=True)
class ResumeMark:
    position: dict[str, Any]
    """For the checkpoint."""
    share: float
    """Of the whole source, from 0 to 1."""


class ReplaySource(Protocol):
    def records(self, position: dict[str, Any]) -> Iterator[InputRecord]:
        """Those after `position`, which is empty at first. Call it once."""

    def mark(self) -> ResumeMark:
        """Just after the record that was last yielded."""


class Archive:
    """Compressed files cannot be entered midway, so going on reads past what is done, and checks it on the way."""

    def __init__(self, paths: Sequence[str], settings: ReadingSettings) -> None:
        self._progress = Progress()
        self._records = read_paths(paths, settings, self._progress)
        if self._progress.total is None:
            raise SetupError("a pipe cannot be read twice, so replay could not resume: name files, or use snolink link")
        self._count, self._digest = 0, hashlib.sha256()

    def records(self, position: dict[str, Any]) -> Iterator[InputRecord]:
        for record in islice(self._records, position.get("records", 0)):
            self._pass(record)
        if position and position != self.mark().position:
            raise SetupError(
                f"the input changed since this replay began: name the same files in the same way or, {START_OVER}"
            )
        return map(self._pass, self._records)

    def _pass(self, record: InputRecord) -> InputRecord:
        self._count += 1
        self._digest.update(f"{record.origin}\0{len(record.data)}\0".encode(errors="surrogatepass"))
        self._digest.update(record.data)
        return record

    def mark(self) -> ResumeMark:
        share = min(1.0, self._progress.done / (self._progress.total or 1))
        return ResumeMark({"records": self._count, "sha256": self._digest.hexdigest()}, share)
