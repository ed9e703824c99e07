"""`snolink export`"""

import sqlite3
import sys
from collections.abc import Iterable
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from snolink.cli.messages import say
from snolink.cli.options import with_settings
from snolink.errors import SetupError
from snolink.export.cohorts import Ancestry, ancestries, codes_under
from snolink.export.omop import NoteIds, NoteNlp, OmopVocabulary, note_nlp
from snolink.export.rows import Row
from snolink.export.standing import StandingConditions, is_unfinished_replay, result_files
from snolink.export.writers import open_table, write_csv, write_parquet
from snolink.inference.repository import TABLES, open_repository
from snolink.notes.files.archives import read_paths, refuse_inside
from snolink.settings.linking import LinkingSettings
from snolink.settings.reading import ReadingSettings
from snolink.terminology.tables import read_concepts


class TableFormat(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
    OMOP = "omop"


def _file(flag: str, purpose: str) -> Any:
    return typer.Option(flag, help=purpose, metavar="FILE", dir_okay=False)


_PATHS = typer.Argument(metavar="PATH", help="Output of link, folders of replay, or -. Name the oldest first.")
_FORMAT = typer.Option("--format", help="Default: parquet if --out ends so, else csv. omop is NOTE_NLP, as CSV.")
_UNDER = typer.Option("--under", metavar="CODE", help="Keep only this concept and its kinds. May be repeated.")
_VERBATIM = typer.Option("--verbatim", help="Write CSV for a database: no cell is marked as text for a spreadsheet.")
_FIRST_ID = typer.Option("--omop-first-id", min=1, help="The first note_nlp_id.")


def _export(
    paths: Annotated[list[str], _PATHS],
    linking: LinkingSettings,
    reading: ReadingSettings,
    table_format: Annotated[TableFormat | None, _FORMAT] = None,
    out: Annotated[Path | None, _file("--out", "Default: standard output.")] = None,
    under: Annotated[list[str] | None, _UNDER] = None,
    ancestors: Annotated[Path | None, _file("--ancestors", "Also write each code's ancestors, for joins.")] = None,
    verbatim: Annotated[bool, _VERBATIM] = False,
    concept_table: Annotated[Path | None, _file("--omop-concepts", "The site's CONCEPT table.")] = None,
    map_table: Annotated[Path | None, _file("--omop-relationships", "Its CONCEPT_RELATIONSHIP table.")] = None,
    note_table: Annotated[Path | None, _file("--omop-notes", "Its NOTE table, to find each note_id.")] = None,
    first_id: Annotated[int, _FIRST_ID] = 1,
) -> None:
    """Write what stands now as a table, one row a Condition or problem. The exit status is 1 if a line was unread."""
    table_format = table_format or (TableFormat.PARQUET if out and out.suffix == ".parquet" else TableFormat.CSV)
    if (table_format is TableFormat.OMOP) != bool(concept_table):
        raise SetupError("--format omop and --omop-concepts CONCEPT.csv go together: concept ids are the site's own")
    if table_format is TableFormat.PARQUET and not out and sys.stdout.isatty():
        raise SetupError("Parquet is not for a terminal: add --out FILE")
    if out and ancestors and out.resolve() == ancestors.resolve():
        raise SetupError("--out and --ancestors name the same file")
    files = result_files(paths)
    refuse_inside([*files, *(str(table) for table in (concept_table, map_table, note_table) if table)], out, ancestors)
    concepts = read_concepts(open_repository(linking.model_repo).path / TABLES) if under or ancestors else None
    tops = [code.strip() for codes in under or () for code in codes.split(",")]
    cohort = codes_under(tops, concepts) if concepts and tops else None

    def write(kind: Any, rows: Iterable[tuple[Any, ...]], path: Path | None) -> int:
        with open_table(path) as file:
            if table_format is TableFormat.PARQUET:
                return write_parquet(kind, rows, file)
            return write_csv(kind, rows, file, for_spreadsheet=table_format is TableFormat.CSV and not verbatim)

    for path in filter(is_unfinished_replay, paths):
        say(f"the replay in {path} has not finished, so the table is not whole")
    try:
        with closing(sqlite3.connect("")) as database:  # a temporary file without a name
            standing = StandingConditions(database)
            unread = _read(standing, files, reading)
            rows, codes = standing.rows(), standing.codes()
            if concepts and (strangers := sum(code not in concepts for code in codes)):
                say(f"this model does not know what {strangers:,} of the codes are kinds of: see --model-repo")
            if cohort:
                rows = (row for row in rows if row.code in cohort and row.status != "refuted")
                codes = [code for code in codes if code in cohort]
            if concept_table:
                vocabulary = OmopVocabulary(set(codes), concept_table, map_table)
                note_ids = NoteIds(database, note_table)
                count = write(NoteNlp, note_nlp(rows, vocabulary, note_ids, first_id), out)
                _report_gaps(vocabulary, codes, note_ids)
            else:
                count = write(Row, rows, out)
    except sqlite3.OperationalError as error:
        raise SetupError(f"cannot use a temporary file ({error}): set TMPDIR to a folder with room") from None
    if concepts and ancestors:
        write(Ancestry, ancestries(codes, concepts), ancestors)
    say(f"{count:,} rows" + (f", and {unread:,} lines unread" if unread else ""))
    raise typer.Exit(1 if unread else 0)


def _read(standing: StandingConditions, files: list[str], reading: ReadingSettings) -> int:
    """Returns how many records could not be read."""
    read = unread = 0
    for record in read_paths(files, reading):
        if fault := standing.take(record):
            say(f"{record.origin}: unread: {fault}")
            unread += 1
        else:
            read += 1
    if unread and not read:
        raise SetupError("nothing could be read: export takes the output of `link` or `replay`, not notes")
    return unread


def _report_gaps(vocabulary: OmopVocabulary, codes: list[str], note_ids: NoteIds) -> None:
    if unmapped := sum(not vocabulary.standard_id(code) for code in codes):
        say(f"{unmapped:,} of {len(codes):,} codes have no standard concept, and got 0: see --omop-relationships")
    if note_ids.unknown:
        say(f"{note_ids.unknown:,} notes have no known note_id, and got a negative one: see --omop-notes")


_USED = {"model_repo", "max_record_bytes", "max_expansion"}
export = with_settings(_export, unused={*LinkingSettings.model_fields, *ReadingSettings.model_fields} - _USED)
