"""`snolink link`"""

import gc
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Annotated

import orjson
import typer

from snolink.cli.messages import say
from snolink.cli.options import with_settings
from snolink.cli.torn_lines import cut_torn_line, end_torn_line
from snolink.errors import SetupError
from snolink.ledger.records import decode_event
from snolink.ledger.store import open_store
from snolink.nlp.engine import Engine, open_engine
from snolink.notes.events import Rejected
from snolink.notes.files.archives import InputRecord, Progress, read_paths, refuse_inside
from snolink.pipeline.batches import full_batches, inputs_of, prompt_batches
from snolink.pipeline.first_stage import InputResult, LinkedNote, Pipeline
from snolink.pipeline.publisher import Publisher
from snolink.pipeline.stored_stages import StoredStages
from snolink.pipeline.summary import Summary
from snolink.settings.linking import LinkingSettings
from snolink.settings.output import AuditSettings, LedgerSettings, LinkOutputSettings
from snolink.settings.reading import ReadingSettings
from snolink.settings.triton import TritonSettings

_Batch = list[tuple[str, InputResult]]
"""Each record's origin and result."""
_SHOWN_AS = {
    "note": "linked",
    "withdrawal": "withdrawn",
    "signature": "signed",
    "merge": "merged",
    "discharge": "discharged",
}
_CLOSED_PIPE = 141
"""What a shell reports for any program whose reader has left."""


@with_settings
def link(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Files, folders, or - for standard input.")],
    output: LinkOutputSettings,
    reading: ReadingSettings,
    linking: LinkingSettings,
    ledger: LedgerSettings,
    audit: AuditSettings,
    triton: TritonSettings,
) -> None:
    """Link notes from files to standard output. The exit status is 1 if any was rejected."""
    if sys.stdout is None:
        raise SetupError("standard output is closed")
    refuse_inside(paths, ledger.ledger, audit.audit_file)
    if output.caution:
        say(output.caution)
    is_view = output.format in ("mentions", "table", "html")
    if is_view:  # it publishes nothing, so it may show training messages
        reading = reading.model_copy(update={"processing_ids": ("*",)})
    progress, summary = Progress(), Summary()
    records = read_paths(paths, reading, progress)
    batches = prompt_batches(records) if progress.total is None else full_batches(records)
    with closing(open_engine(linking, triton)) as engine:
        gc.freeze()  # the tables stay to the end, so the collector need not look through them
        results = _results(batches, Pipeline(engine, output, keeps_notes=is_view), reading)
        end_torn_line(sys.stdout)
        try:
            if output.format in ("conditions", "bundle", "problems"):
                stages = StoredStages(output, engine.concepts if output.format == "problems" else None)
                _publish(results, stages, ledger.ledger, audit.audit_file, summary)
            else:
                if ledger.ledger or audit.audit_file:
                    say(f"--format {output.format} publishes nothing, so the ledger and the audit stay as they are")
                if output.format == "table":
                    listing = output.model_copy(update={"format": "problems"})
                    _show_tables(results, StoredStages(listing, engine.concepts), engine, summary)
                elif output.format == "html":
                    _show_page(results, output, engine, summary)
                else:
                    _show_mentions(_notes(results, summary))
        except OSError as error:
            cut_torn_line(sys.stdout)
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails again
            if isinstance(error, BrokenPipeError):
                raise typer.Exit(_CLOSED_PIPE) from None
            raise SetupError(f"cannot write {error.filename or 'the output'}: {error.strerror}") from None
    say(str(summary))
    if summary.any_rejected:
        raise typer.Exit(1)


def _results(batches: Iterable[list[InputRecord]], pipeline: Pipeline, reading: ReadingSettings) -> Iterator[_Batch]:
    for batch in batches:
        results = pipeline.process_safely(inputs_of(batch, reading))
        yield [(record.origin, result) for record, result in zip(batch, results, strict=True)]
        sys.stdout.flush()


def _report(origin: str, rejections: list[Rejected]) -> None:
    for rejected in rejections:
        say(f"{origin}: rejected ({rejected.reason}): {rejected.detail}")


def _publish(
    batches: Iterable[_Batch], stages: StoredStages, ledger: Path | None, log: Path | None, summary: Summary
) -> None:
    with open_store(ledger) as store, ExitStack() as stack:
        audit = stack.enter_context(log.open("ab")) if log else None
        if audit:
            end_torn_line(audit)
        publisher = Publisher(store, stages, summary, sys.stdout.buffer, audit, problems=sys.stdout.buffer)
        publisher.open()
        for results in chain([[]], batches):  # what opening has published does not wait for input
            for origin, result in results:
                _report(origin, publisher.publish(result))
            for file in filter(None, (sys.stdout.buffer, audit)):
                file.flush()
            store.commit()


def _counted(batches: Iterable[_Batch], summary: Summary) -> Iterator[InputResult]:
    """Counts every input as it was sent, whatever came before it."""
    for origin, result in (each for results in batches for each in results):
        _report(origin, result.rejections)
        for dropped in result.dropped:
            summary.count(dropped.outcome, dropped.reading.reason)
        for event in (decode_event(update.value) for update in result.updates):
            summary.unread_attachments += event.unread_attachments
            if event.is_input and event.content and event.content.skipped:
                summary.count("skipped", event.content.skipped)
            elif outcome := _SHOWN_AS.get(event.kind):
                summary.count(outcome)
        yield result


def _notes(batches: Iterable[_Batch], summary: Summary) -> Iterator[LinkedNote]:
    return (linked for result in _counted(batches, summary) for linked in result.notes)


def _show_tables(batches: Iterable[_Batch], stages: StoredStages, engine: Engine, summary: Summary) -> None:
    """Each note's mentions as it arrives, and at the end each patient's problem list."""
    from snolink.review.problem_table import write_problem_lists
    from snolink.review.terminal import write_table

    with open_store(None) as store, tempfile.TemporaryFile() as changes:
        publisher = Publisher(store, stages, Summary(), None, None, changes)
        for batch in batches:
            write_table(_notes([batch], summary), sys.stdout, engine.concepts)
            for _, result in batch:
                publisher.publish(result)
        changes.seek(0)
        write_problem_lists(map(orjson.loads, changes), sys.stdout)
    sys.stdout.flush()


def _show_page(batches: Iterable[_Batch], output: LinkOutputSettings, engine: Engine, summary: Summary) -> None:
    from snolink.review.fates import fates_of
    from snolink.review.page import write_page

    write_page(fates_of(_counted(batches, summary), output), sys.stdout, engine.min_confidence, engine.terminology)
    sys.stdout.flush()


def _show_mentions(notes: Iterable[LinkedNote]) -> None:
    for linked in notes:
        note, mentions = linked.note, [mention.as_dict() for mention in linked.mentions]
        line = {"id": note.document.value, "patient": note.patient.value, "text": note.text, "mentions": mentions}
        sys.stdout.buffer.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
    sys.stdout.flush()
