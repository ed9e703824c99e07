"""Reads the part of a SNOMED CT release that a repository needs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from snolink.errors import SetupError
from snolink_training.terminology.entries import ROOT_CODE, SNOMED_ROOT_CODE
from snolink_training.terminology.snomed import rf2
from snolink_training.terminology.snomed.edition import checked_version_uri, version_uri
from snolink_training.terminology.snomed.hierarchy import inverted, reachable, read_parents, read_successors
from snolink_training.terminology.snomed.rf2 import ACTIVE, ID, File, Rf2Row

FULLY_SPECIFIED, PREFERRED = "900000000000003001", "900000000000548007"
DIALECTS = {"us": "900000000000509007", "gb": "900000000000508004"}
_CONCEPT, _LANGUAGE, _TYPE, _TERM = 4, 5, 6, 7
_TAGGED = re.compile(r"(.*\S) \(([^()]+)\)")


@dataclass(frozen=True, slots=True)
class Wording:
    display: str
    tag: str
    """The semantic tag, such as `disorder`."""
    terms: list[str]
    """In English: the preferred term first, and the fully specified name without its tag."""


@dataclass(frozen=True)
class Release:
    version: str
    """The edition's version URI."""
    parents: dict[str, list[str]]
    """For the clinical findings, the chosen concepts and all above them. Exactly one has no parent."""
    chosen: set[str]
    """The chosen roots and all below them."""
    findings: set[str]
    wordings: dict[str, Wording]
    """Of those in `parents`, and of the inactive concepts that lead to them."""
    successors: dict[str, str]
    possible_meanings: dict[str, list[str]]
    """Of inactive concepts that have no one successor."""


def read_release(
    paths: Sequence[Path], roots: Sequence[str] = (), languages: Sequence[str] = (), version: str | None = None
) -> Release:
    """`languages` are language reference sets in order of preference, before US and then GB English.

    All clinical findings are read whatever the roots: a model that had never heard of gout would take it for the
    nearest thing that it knows. Raises `SetupError`.
    """
    version = version and checked_version_uri(version)
    with rf2.open_packages(paths) as files:
        for table in (rf2.CONCEPTS, rf2.DESCRIPTIONS, rf2.RELATIONSHIPS):
            if all(file.form == "delta" for file in rf2.files_of(table, files)):
                raise SetupError(f"the release has no {table.name}Snapshot file: is it a Delta, or only a part?")
        concepts = {row.cells[ID]: row for row in rf2.latest_rows(rf2.CONCEPTS, rf2.files_of(rf2.CONCEPTS, files))}
        active = {code for code, row in concepts.items() if row.cells[ACTIVE] == "1"}
        parents = read_parents(files, concepts, active)
        children = inverted(parents)
        chosen, findings = reachable(roots or [ROOT_CODE], children), reachable({ROOT_CODE} & active, children)
        top = ROOT_CODE if chosen <= findings else SNOMED_ROOT_CODE
        below_top = reachable([top], children)
        kept = reachable(chosen | findings, parents) & below_top

        successors, meanings = read_successors(files, active)
        successors = {old: new for old, new in successors.items() if new in kept}
        meanings = {old: known for old, codes in meanings.items() if (known := [c for c in codes if c in kept])}
        described = rf2.active_rows(rf2.DESCRIPTIONS, files, ("conceptId", {*kept, *successors, *meanings}))
        for root in roots or [ROOT_CODE]:
            if root not in active or root not in below_top:
                hint = f": {successors[root]} took its place" if root in successors else ""
                raise SetupError(f"the root {root} is not an active concept in the release's hierarchy{hint}")
        if chosen <= {top}:
            raise SetupError(f"the release has no active concept under {top}, by inferred is-a relationships")
        wordings = _wordings(described, files, languages)
        if unnamed := kept - wordings.keys():
            raise concepts[min(unnamed)].fault(f"the concept {min(unnamed)} has no active description")
        version = version or version_uri(concepts, [*(concepts[code] for code in kept), *described], files)
    edges = {code: [parent for parent in parents.get(code, ()) if parent in kept] for code in sorted(kept)}
    return Release(version, edges, chosen, findings, wordings, successors, meanings)


def _wordings(descriptions: Sequence[Rf2Row], files: Sequence[File], languages: Sequence[str]) -> dict[str, Wording]:
    wanted = [DIALECTS.get(name.lower(), name) for name in languages]
    ranks = {refset: rank for rank, refset in reversed(list(enumerate([*wanted, *DIALECTS.values()])))}
    other = len(wanted) + len(DIALECTS)
    acceptable, unlisted = other + 1, other + 2
    standing, refsets = {row.cells[ID]: unlisted for row in descriptions}, set()
    for row in rf2.active_rows(rf2.LANGUAGES, files, ("referencedComponentId", standing)):
        refset, description, acceptability = row.cells[4:]
        refsets.add(refset)
        rank = ranks.get(refset, other) if acceptability == PREFERRED else acceptable
        standing[description] = min(standing[description], rank)
    if missing := [name for name, refset in zip(languages, wanted, strict=True) if refset not in refsets]:
        raise SetupError(f"--language {missing[0]}: the release has only {', '.join(sorted(refsets)) or 'none'}")

    by_concept = defaultdict(list)
    for row in descriptions:
        if not row.cells[_TERM].strip():
            raise row.fault("the term is empty")
        by_concept[row.cells[_CONCEPT]].append(row.cells)
    wordings = {}
    for code, rows in by_concept.items():
        # A description that no dialect accepts is not used, unless the concept has no others.
        rows = [cells for cells in rows if standing[cells[ID]] != unlisted] or rows
        rows.sort(key=lambda c: (_order(c, standing[c[ID]], other), c[_LANGUAGE] != "en", c[_TERM]))
        parts = [_term_and_tag(cells) for cells in rows]
        english = [term for (term, _), cells in zip(parts, rows, strict=True) if cells[_LANGUAGE] == "en"]
        tag = next((tag for (_, tag), c in zip(parts, rows, strict=True) if tag and c[_LANGUAGE] == "en"), "")
        wordings[code] = Wording(parts[0][0], tag, list(dict.fromkeys(english)))
    return wordings


def _order(cells: list[str], standing: int, other: int) -> tuple[int, int]:
    """Preferred terms of the wanted dialects, then English ones of others, the fully specified name, and the rest."""
    if cells[_TYPE] == FULLY_SPECIFIED:
        return 1, standing
    return (0 if standing < other or (standing == other and cells[_LANGUAGE] == "en") else 2), standing


def _term_and_tag(cells: list[str]) -> tuple[str, str]:
    match = _TAGGED.fullmatch(cells[_TERM]) if cells[_TYPE] == FULLY_SPECIFIED else None
    return (match[1], match[2]) if match else (cells[_TERM], "")
