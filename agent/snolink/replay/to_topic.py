"""Feeds a source to the daemon. After a kill the last seconds are sent twice, and the daemon sees them as resends."""

import time
from contextlib import closing

from snolink.fhir.identity import document_key
from snolink.notes.events import DocumentEvent
from snolink.notes.files.archives import InputRecord
from snolink.replay.folder import Folder
from snolink.replay.progress import Meter
from snolink.replay.sources import ReplaySource
from snolink.replay.topic_writer import TopicWriter
from snolink.settings.reading import ReadingSettings

_SLICE_SECONDS = 0.1


class Pace:
    """Spreads records evenly. Time lost to a stall is not made up in a burst."""

    def __init__(self, rate: float, writer: TopicWriter) -> None:
        self._gap, self._writer = 1 / rate, writer
        self._due = self._flushed = time.monotonic()

    def wait(self) -> None:
        if self._due - self._flushed >= _SLICE_SECONDS:
            self._writer.flush()
            self._flushed = self._due
        now = time.monotonic()
        if self._due > now:
            time.sleep(self._due - now)
        self._due = max(self._due, now - _SLICE_SECONDS) + self._gap


def send_to_topic(
    source: ReplaySource, folder: Folder, writer: TopicWriter, reading: ReadingSettings, rate: float | None
) -> None:
    checkpoint, summary = folder.checkpoint, folder.checkpoint.summary
    pace = Pace(rate, writer) if rate else None
    with closing(Meter()) as meter:
        for record in source.records(checkpoint.position):
            if pace:
                pace.wait()
            summary.records += 1
            if not (value := record.for_topic(reading)):
                summary.count("skipped", "empty")
            elif rejected := writer.send(value, _key(record, reading)) if isinstance(value, bytes) else value:
                summary.count("rejected", rejected.reason)
                folder.reject(record.origin, rejected)
            else:
                summary.count("sent")
            mark = source.mark()
            checkpoint.position = mark.position
            if folder.is_due:
                writer.flush()
                folder.save()
            meter.show(summary.records, mark.share)
    writer.flush()


def _key(record: InputRecord, settings: ReadingSettings) -> bytes | None:
    """Versions of a document that carry no time can be told apart only by their order, which a partition keeps."""
    events = (reading for reading in record.readings(settings) if isinstance(reading, DocumentEvent))
    return next((document_key(event.source, event.document).encode() for event in events), None)
