"""`snolink compare`"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, get_args

import orjson
import typer

from snolink.cli.messages import say
from snolink.cli.options import with_settings
from snolink.nlp.engine import open_engine
from snolink.notes.files.archives import InputRecord, read_paths
from snolink.pipeline.batches import full_batches, inputs_of
from snolink.pipeline.first_stage import LinkedNote, Pipeline
from snolink.pipeline.upgrade import Kind, changes
from snolink.settings.linking import LinkingSettings
from snolink.settings.output import OutputSettings
from snolink.settings.reading import ReadingSettings
from snolink.settings.triton import TritonSettings

_CHOOSING = {"publish_refuted", "exclude_note_types", "exclude_concepts"}
"""The other settings of the output decide how a Condition is written, and not whether there is one."""


@partial(with_settings, unused=OutputSettings.model_fields.keys() - _CHOOSING)
def compare(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Files, folders, or - for standard input.")],
    to: Annotated[Path, typer.Option(metavar="DIR", help="The model repository that would replace --model-repo.")],
    output: OutputSettings,
    reading: ReadingSettings,
    linking: LinkingSettings,
) -> None:
    """Before an upgrade, list the Conditions that would be added, withdrawn or recoded. Publishes nothing."""
    records, counts = read_paths(paths, reading), Counter[str]()
    with (
        closing(open_engine(linking, TritonSettings())) as old,
        closing(open_engine(linking.model_copy(update={"model_repo": to}), TritonSettings())) as new,
    ):
        for before, after in _both(records, Pipeline(old, output), Pipeline(new, output), reading, counts):
            note = before.note
            counts.update(notes=1, conditions=sum(finding.relative is None for finding in before.content.findings))
            for change in changes(before.content.findings, after.content.findings):
                counts[change.kind] += 1
                line = {"id": note.document.value, "patient": note.patient.value, **change.as_dict(note.text)}
                sys.stdout.buffer.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
    sys.stdout.flush()
    found = ", ".join(f"{counts[kind]:,} {kind}" for kind in get_args(Kind))
    say(f"notes: {counts['notes']:,}, {counts['rejected']:,} rejected; Conditions: {counts['conditions']:,}, {found}")
    if counts["rejected"]:
        raise typer.Exit(1)


def _both(
    records: Iterable[InputRecord], old: Pipeline, new: Pipeline, reading: ReadingSettings, counts: Counter[str]
) -> Iterator[tuple[LinkedNote, LinkedNote]]:
    """Each note as it was sent, whatever came before it. One that either model rejects is only counted."""
    for batch in full_batches(records):
        inputs = inputs_of(batch, reading)
        for one, before, after in zip(inputs, old.process_safely(inputs), new.process_safely(inputs), strict=True):
            for rejected in before.rejections + [r for r in after.rejections if r not in before.rejections]:
                counts["rejected"] += 1
                say(f"{one.origin}: rejected ({rejected.reason}): {rejected.detail}")
            again = {id(linked.note): linked for linked in after.notes}
            yield from ((linked, again[id(linked.note)]) for linked in before.notes if id(linked.note) in again)
