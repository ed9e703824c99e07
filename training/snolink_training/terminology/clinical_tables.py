"""The project's model-written tables: names, edges, abbreviations, and what is known of each concept."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from snolink.text.abbreviations import Abbreviations, Sense
from snolink.text.tokens import tokenize
from snolink.text.words import stem
from snolink_training.files import DATA, open_text

_NO_FINDING = "-"
_SAFE_IN_LOWER_CASE = ("AF", "BV", "CP", "DM", "HA", "HF", "MI", "OA", "PE", "RA", "SI", "TB", "UC", "VF", "VT")


@dataclass(frozen=True)
class AliasRow:
    code: str
    name: str
    commonness: int
    aliases: list[str]


@dataclass(frozen=True)
class KindRow:
    """A finding that no open source has a SNOMED CT code for."""

    name: str
    parents: list[str]
    synonyms: list[str]


def _rows(path: Path) -> Iterator[dict[str, str]]:
    with open_text(path) as lines:
        next(lines)  # says who wrote it
        yield from csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")


def _listed(cell: str) -> list[str]:
    return [item.strip() for item in cell.split(";") if item]


def read_aliases() -> list[AliasRow]:
    """The alias files, then what the abbreviations stand for. An earlier row's claim to a name is the stronger."""
    rows = [
        AliasRow(row["code"], row["name"], int(row["commonness"]), _listed(row["aliases"]))
        for path in sorted((DATA / "aliases").glob("*.tsv"))
        for row in _rows(path)
    ]
    for row in _rows(DATA / "abbreviations.tsv"):
        # The tokenizer cuts "A-fib" in three, so it can only be met as a name.
        is_phrase = "-" in row["abbreviation"] and float(row["share"]) == 1
        for meaning, code in zip(row["meaning"].split("+"), row["code"].split("+"), strict=False):
            if code.isdigit():
                rows.append(AliasRow(code, meaning, 1, [meaning] + [row["abbreviation"]] * is_phrase))
    return rows


def read_kinds() -> list[KindRow]:
    return [
        KindRow(row["name"], _listed(row["parents"]), _listed(row["synonyms"]))
        for path in sorted((DATA / "kinds").glob("*.tsv"))
        for row in _rows(path)
    ]


def read_senses() -> dict[str, list[str]]:
    """For a word with several senses, their codes. For a source's synonym that misleads, none."""
    return {row["name"]: _listed(row["codes"]) for row in _rows(DATA / "senses.tsv")}


def read_edges(name: str) -> list[tuple[str, str]]:
    """Child and parent codes, from `parents.tsv` (to add; the usual class first) or `false_parents.tsv` (to cut)."""
    return [(row["code"], row["parent"]) for row in _rows(DATA / name)]


def read_classes() -> list[tuple[re.Pattern[str], str]]:
    """Patterns of names, each with the code of a class that every concept so named belongs to."""
    return [(re.compile(row["pattern"], re.IGNORECASE), row["code"]) for row in _rows(DATA / "classes.tsv")]


def read_column(name: str, column: str) -> dict[str, str]:
    """By code, the filled cells of one column of a table."""
    return {row["code"]: row[column] for row in _rows(DATA / name) if row[column]}


def read_homes() -> dict[str, str]:
    """For Mondo and HPO terms whose cross-references mislead or are missing: the code that means the same, if any."""
    return {row["term"]: row["code"] for row in _rows(DATA / "homes.tsv")}


def read_concept_names() -> dict[str, tuple[list[str], bool]]:
    """For the written notes' concept names that no terminology lists: codes, and whether they are only ancestors."""
    rows = _rows(DATA / "concept_names.tsv")
    return {row["name"].lower(): (_listed(row["code"]), row["relation"] != "same") for row in rows}


def read_abbreviations() -> Abbreviations:
    with open_text(DATA / "ordinary_words.txt") as file:
        ordinary = {word for line in file if not line.startswith("#") for word in line.split()}
    written: dict[str, list[Sense]] = defaultdict(list)
    for row in _rows(DATA / "abbreviations.tsv"):
        is_finding = row["code"] != _NO_FINDING
        meanings = tuple(row["meaning"].split("+")) if is_finding else (row["meaning"].split(" or ")[0],)
        cues = frozenset(map(stem, row["cues"].split()))
        if not is_finding and (short := row["abbreviation"]).lower() in row["meaning"].lower().split():
            if short.lower() in ordinary:
                continue  # its sense as a word is added below
            meanings = (short,)  # "NPH insulin"
        written[row["abbreviation"]].append(Sense(meanings, float(row["share"]), cues, is_finding))
    for row in _rows(DATA / "word_forms.tsv"):
        written.setdefault(row["short"], [Sense((row["long"],), is_finding=False)])
    senses = {short: rows for short, rows in written.items() if tokenize(short).words == [short]}
    for short, rows in list(senses.items()):
        for spelling in _other_spellings(short, ordinary):
            senses.setdefault(spelling, rows)
    as_a_word = Sense((), is_finding=False)
    return Abbreviations(
        {s: [*rows, as_a_word] if s.isupper() and s.lower() in ordinary else rows for s, rows in senses.items()}, {}
    )


def _other_spellings(short: str, ordinary: set[str]) -> list[str]:
    """ "htn" and "Htn" are HTN, but "all" is not ALL, and two letters in lower case are too often a unit."""
    spellings = [short.upper()]
    if short.lower() not in ordinary and (len(short) > 2 or short.islower() or short in _SAFE_IN_LOWER_CASE):
        spellings += [short.lower(), short.capitalize()]
    if len(short) > 1 and short[-1].isupper() and short.isalnum() and f"{short.lower()}s" not in ordinary:
        spellings.append(f"{short}s")
    return spellings
