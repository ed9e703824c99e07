"""Links a source into files."""

import datetime
from contextlib import closing
from pathlib import Path
from typing import Any

from snolink.errors import SetupError
from snolink.inference.repository import TABLES, file_digest, open_repository
from snolink.pipeline.batches import full_batches
from snolink.pipeline.publisher import Publisher
from snolink.pipeline.stored_stages import StoredStages
from snolink.program import program_version
from snolink.replay.checkpoint import PROGRAM, terms_of
from snolink.replay.folder import Folder
from snolink.replay.progress import Meter
from snolink.replay.sources import ReplaySource
from snolink.replay.workers import Job, process_in_order
from snolink.settings.linking import LinkingSettings
from snolink.settings.output import OutputSettings
from snolink.settings.reading import ReadingSettings
from snolink.settings.triton import TritonSettings
from snolink.terminology.tables import read_concepts

RESULTS = {
    "conditions": ["conditions.ndjson"],
    "bundle": ["bundles.ndjson"],
    "problems": ["conditions.ndjson", "problems.ndjson"],
}
AUDIT = "audit.jsonl"


def linking_terms(linking: LinkingSettings, output: OutputSettings) -> dict[str, Any]:
    """The model and the aliases count by content, wherever they lie."""
    terms = terms_of(linking, "model_repo", "aliases") | terms_of(output)
    terms["the model"] = open_repository(linking.model_repo).fingerprint
    terms[PROGRAM] = program_version()
    return terms | {"--aliases": linking.aliases and _aliases_digest(linking.aliases)}


def _aliases_digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError as error:
        raise SetupError(f"cannot read --aliases {path}: {error.strerror}") from None


def _stages(job: Job) -> StoredStages:
    if job.output.format != "problems":
        return StoredStages(job.output, None)
    concepts = read_concepts(open_repository(job.linking.model_repo).path / TABLES)
    return StoredStages(job.output.model_copy(update={"format": "conditions"}), concepts)  # those are written too


def link_to_folder(
    source: ReplaySource,
    folder: Folder,
    settings: tuple[ReadingSettings, LinkingSettings, TritonSettings, OutputSettings],
    workers: int,
) -> None:
    checkpoint = folder.checkpoint
    job = Job(*settings, today=datetime.date.fromisoformat(checkpoint.today))
    out, *problems = (folder.files[name] for name in RESULTS[job.output.format])
    publisher = Publisher(folder.store, _stages(job), checkpoint.summary, out, folder.files.get(AUDIT), *problems)
    publisher.open()
    batches = ((batch, source.mark()) for batch in full_batches(source.records(checkpoint.position)))
    with closing(process_in_order(job, batches, workers)) as processed, closing(Meter()) as meter:
        for batch, results, mark in processed:
            for record, result in zip(batch, results, strict=True):
                for rejected in publisher.publish(result):
                    folder.reject(record.origin, rejected)
            checkpoint.position = mark.position
            if folder.is_due:
                folder.save()
            meter.show(checkpoint.summary.records, mark.share)
