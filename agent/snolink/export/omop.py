"""Rows of the OMOP Common Data Model's NOTE_NLP table, version 5.4."""

import datetime
import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from snolink.errors import SetupError
from snolink.export.rows import Row
from snolink.export.site_tables import read_columns, whole_number

_NO_MATCHING_CONCEPT = 0
_NOTE_ID = re.compile(r"[1-9]\d{0,17}")
_PAST = ("historical", "resolved", "remission")
_MODIFIERS = ("status", "role", "site", "side", "severity", "stage", "onset", "onset_age", "abatement", "confidence")


class NoteNlp(NamedTuple):
    note_nlp_id: int
    note_id: int
    section_concept_id: int | None
    snippet: str | None
    offset: str | None
    lexical_variant: str
    note_nlp_concept_id: int
    note_nlp_source_concept_id: int
    nlp_system: str
    nlp_date: str
    nlp_datetime: str | None
    term_exists: str
    term_temporal: str | None
    term_modifiers: str


class OmopVocabulary:
    """The site's concept ids for the SNOMED CT codes that are exported. The rest of its files is not kept."""

    def __init__(self, codes: Collection[str], concepts: Path, relationships: Path | None) -> None:
        self.source_ids: dict[str, int] = {}
        self._standard_ids: dict[int, int] = {}
        has_snomed = False
        columns = ("concept_id", "vocabulary_id", "concept_code", "standard_concept")
        for line, (concept_id, vocabulary, code, standard) in read_columns(concepts, *columns):
            if vocabulary.upper() != "SNOMED":
                continue
            has_snomed = True
            if (code := str(whole_number(code, concepts, line))) in codes:
                source = self.source_ids[code] = whole_number(concept_id, concepts, line)
                if standard.upper() == "S":
                    self._standard_ids[source] = source
        if not has_snomed:
            raise SetupError(f"{concepts} holds no concept of the vocabulary SNOMED")
        if relationships:
            self._follow_maps(relationships)

    def standard_id(self, code: str) -> int:
        return self._standard_ids.get(self.source_ids.get(code, _NO_MATCHING_CONCEPT), _NO_MATCHING_CONCEPT)

    def _follow_maps(self, path: Path) -> None:
        wanted = {str(source) for source in self.source_ids.values() if source not in self._standard_ids}
        columns = ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason")
        for line, (source, target, relationship, invalid) in read_columns(path, *columns):
            if source in wanted and relationship.lower() == "maps to" and invalid.upper() not in ("D", "U"):
                self._standard_ids.setdefault(int(source), whole_number(target, path, line))


class NoteIds:
    """Finds the `note_id` of a document. A guess could file a finding under another patient, so there is none."""

    def __init__(self, database: sqlite3.Connection, notes: Path | None) -> None:
        self._database, self._has_table = database, notes is not None
        database.execute("CREATE TABLE notes (source TEXT, id INTEGER, PRIMARY KEY (source, id))")
        database.execute("CREATE TABLE strangers (system TEXT, source TEXT, UNIQUE (system, source))")
        if notes:
            rows = read_columns(notes, "note_id", "note_source_value")
            pairs = ((source, whole_number(note_id, notes, line)) for line, (note_id, source) in rows)
            database.executemany("INSERT OR IGNORE INTO notes VALUES (?, ?)", pairs)

    @property
    def unknown(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM strangers").fetchone()[0])

    def of(self, row: Row) -> int:
        """Negative for a note that is not known to be in NOTE: it then joins nothing."""
        execute = self._database.execute
        if self._has_table:
            found = execute("SELECT id FROM notes WHERE source = ? LIMIT 2", [row.note]).fetchall()
            if len(found) == 1:
                return int(found[0][0])
        elif row.note_system is None and _NOTE_ID.fullmatch(row.note):  # the notes came from NOTE itself
            return int(row.note)
        key = [row.note_system or "", row.note]
        execute("INSERT OR IGNORE INTO strangers VALUES (?, ?)", key)
        return -int(execute("SELECT rowid FROM strangers WHERE system = ? AND source = ?", key).fetchone()[0])


def note_nlp(rows: Iterable[Row], vocabulary: OmopVocabulary, note_ids: NoteIds, first_id: int) -> Iterator[NoteNlp]:
    """A problem belongs to no one note, and is left out."""
    today, system = datetime.date.today().isoformat(), f"snolink {version('snolink')}"
    for number, row in enumerate((row for row in rows if row.role != "problem"), first_id):
        note_id = note_ids.of(row)
        modifiers = {name: getattr(row, name) for name in _MODIFIERS} | {"snomed": row.code}
        if note_id < 0:
            modifiers["note_source_value"] = quote(row.note, safe="")[:250]
        yield NoteNlp(
            note_nlp_id=number,
            note_id=note_id,
            section_concept_id=None,
            snippet=None,
            offset=None if row.offset is None else str(row.offset),
            lexical_variant=row.display[:250],  # a Condition holds none of the note's words
            note_nlp_concept_id=vocabulary.standard_id(row.code),
            note_nlp_source_concept_id=vocabulary.source_ids.get(row.code, _NO_MATCHING_CONCEPT),
            nlp_system=f"{system} model {row.model}" if row.model else system,
            nlp_date=today,
            nlp_datetime=None,
            term_exists="N" if row.status in ("refuted", "suspected") else "Y",
            term_temporal="past" if row.status in _PAST else None if row.status == "unknown" else "present",
            term_modifiers=",".join(f"{name}={value}" for name, value in modifiers.items() if value is not None),
        )
