"""`snolink-train label`"""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import orjson
import typer

from snolink.cli.options import with_settings
from snolink.errors import SetupError
from snolink.nlp.engine import open_engine
from snolink.settings.linking import LinkingSettings
from snolink.settings.triton import TritonSettings
from snolink_training.cli.options import DataFolder
from snolink_training.corpora.audited import write_audit
from snolink_training.corpora.open_notes import read_open_notes
from snolink_training.files import DEFAULT_DATA
from snolink_training.labelling.worksheet import MarkedSpan, apply_corrections, write_worksheet


@with_settings
def label(
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="The worksheet, such as round6.txt.")],
    linking: LinkingSettings,
    triton: TritonSettings,
    note: Annotated[list[str] | None, typer.Option(metavar="ID", help="Write SHEET with these open notes.")] = None,
    corrections: Annotated[Path | None, typer.Option(metavar="FILE", help="Apply these to SHEET.")] = None,
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Write a worksheet of the model's mentions in open text, or turn its corrections into labels beside it."""
    open_notes = read_open_notes(data)
    marks_file = sheet.with_suffix(".marks")
    if corrections:
        kept = orjson.loads(marks_file.read_bytes())
        texts = {note_id: open_notes[note_id] for note_id in kept["notes"]}
        marks = [MarkedSpan(**mark) for mark in kept["marks"]]
        write_audit(apply_corrections(texts, marks, corrections.read_text("utf-8")), sheet.with_suffix(".jsonl"))
        return
    if not note or not set(note) <= set(open_notes):
        raise SetupError("give --corrections, or each --note as the id of an open note, such as case:EN110541")
    texts = {note_id: open_notes[note_id] for note_id in note}
    with closing(open_engine(linking, triton)) as engine:
        worksheet, marks = write_worksheet(texts, engine.link(list(texts.values())))
    sheet.write_text(worksheet, encoding="utf-8")
    marks_file.write_bytes(orjson.dumps({"notes": list(texts), "marks": [asdict(mark) for mark in marks]}))
