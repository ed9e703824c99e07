"""Merges Mondo, HPO and the Global Patient Set into one set of concepts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from snolink.terminology.names import Kind
from snolink.text.words import bag_key, content_words
from snolink_training.terminology.clinical_tables import read_column, read_concept_names, read_homes, read_senses
from snolink_training.terminology.entries import PROBLEM_CODE, ROOT_CODE, Entries, Entry
from snolink_training.terminology.kinds import add_kinds
from snolink_training.terminology.mending import mend_hierarchy
from snolink_training.terminology.open_sources import Term, read_clinical_terms, read_gps
from snolink_training.terminology.placement import infer_parents

FINDING_TAGS = ("disorder", "finding")
_LAST_RESORT_TAGS = ("morphologic abnormality", "event", "situation")
_EMPTY_ROOTS = {"disea", "disor", "syndr", "findi", "sympt", "syste", "struc", "and", "or", "due", "cause", "by"}


def _key(name: str) -> int:
    return bag_key(content_words(name))


def open_entries(data: Path) -> Entries:
    """One entry for each GPS finding, and one for each group of terms that share a label or a chosen code."""
    gps, terms = read_gps(data), read_clinical_terms(data)
    entries = {ROOT_CODE: Entry(ROOT_CODE, "Clinical finding")}
    entries |= {
        code: Entry(code, name, [(name, Kind.PREFERRED)], preferred=True, is_disorder=tag == "disorder")
        for code, (name, tag) in gps.items()
        if tag in FINDING_TAGS and code != ROOT_CODE
    }
    moved = {term: code or term for term, code in read_homes().items() if term in terms}
    homes = _homes(terms, gps) | moved
    unsound = {term.id for term in terms.values() if not _can_be_a_parent(term, gps.get(homes[term.id], ("",))[0])}
    # Outside the Global Patient Set a code has no name but its terms'. The shortest claims least of a patient.
    for term in sorted(terms.values(), key=lambda term: (term.id in moved, len(content_words(term.label)))):
        code = homes[term.id]
        entry = entries.setdefault(code, Entry(code, gps[code][0] if code in gps else _capitalised(term.label)))
        # A term that only shares a code with a GPS concept may be narrower or broader than it.
        entry.names.append((term.label, Kind.SYNONYM if entry.preferred else Kind.PREFERRED))
        entry.names += [(name, Kind.SYNONYM) for name in term.synonyms]
        entry.names += [(name, Kind.LOOSE) for name in term.loose_synonyms]
        entry.other_ids.update([term.id, *term.other_ids, *term.snomed])
        entry.definition = entry.definition or term.definition
        source = "hpo" if term.id.startswith("HP:") else "mondo"
        if source == "mondo" and entry.is_disorder is None:
            entry.is_disorder = True
        for parent in _sound_parents(term, terms, unsound):
            if homes[parent] != code:
                entry.parents.setdefault(homes[parent], source)
    infer_parents(entries)
    mend_hierarchy(entries)
    add_kinds(entries)
    _add_uncoded_findings(entries)
    settle_senses(entries)
    for code, text in read_column("concepts.tsv", "text").items():
        if code in entries:
            entries[code].text = text
    return entries


def _add_uncoded_findings(entries: Entries) -> None:
    """A finding that no source lists would be taken for a look-alike. As a name of "Problem" it is never published."""
    listed = {_key(name) for entry in entries.values() for name, _ in entry.names}
    uncoded = (name for name, (codes, _) in read_concept_names().items() if not codes and _key(name) not in listed)
    if PROBLEM_CODE in entries:
        entries[PROBLEM_CODE].names += [(name, Kind.PREFERRED) for name in uncoded]


def settle_senses(entries: Entries) -> None:
    """The sources list "allergic" under atopic dermatitis. Such a name gets the table's senses, and no others."""
    senses = read_senses()
    settled = set(map(_key, senses))
    for entry in entries.values():
        entry.names = [(name, kind) for name, kind in entry.names if _key(name) not in settled]
    for name, codes in senses.items():
        for code in entries.keys() & codes:
            entries[code].names.append((name, Kind.ALIAS))


def _can_be_a_parent(term: Term, snomed_name: str) -> bool:
    """Whether what is true of the term's children is true under its SNOMED name, to which they would back off.

    HPO puts nausea under "Nausea and vomiting", and gives "Glucose intolerance" the code of glucose malabsorption.
    """
    if not snomed_name:
        # HPO's "Abnormal ..." headings are wider than the codes they cite: raised HbA1c is no misshapen red cell.
        return not (term.snomed and term.id.startswith("HP:") and term.label.startswith("Abnormal"))
    claimed = {word[:5] for word in content_words(snomed_name)} - _EMPTY_ROOTS
    supported = {word[:5] for name in (term.label, *term.synonyms) for word in content_words(name)}
    return " and " not in snomed_name and claimed <= supported


def _sound_parents(term: Term, terms: Mapping[str, Term], unsound: set[str]) -> Iterator[str]:
    for parent in term.parents:
        if parent in unsound:
            yield from _sound_parents(terms[parent], terms, unsound)
        elif parent in terms:
            yield parent


def _capitalised(label: str) -> str:
    return label[0].upper() + label[1:] if label.split()[0].islower() else label


def _homes(terms: Mapping[str, Term], gps: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """Term id -> the code of its concept."""
    gps_by_name: dict[int, str] = {}
    for code, (name, tag) in sorted(gps.items(), key=lambda item: (item[1][1], int(item[0]))):
        if tag in FINDING_TAGS:
            gps_by_name.setdefault(_key(name), code)
    by_label = defaultdict(list)
    for term in terms.values():
        by_label[_key(term.label)].append(term)
    sole_claims = Counter(term.snomed[0] for term in terms.values() if len(term.snomed) == 1)
    homes = {}
    for label, group in by_label.items():
        code = gps_by_name.get(label) or _choose_code(group, gps, sole_claims) or group[0].id
        homes.update(dict.fromkeys((term.id for term in group), code))
    return homes


def _choose_code(group: Sequence[Term], gps: Mapping[str, tuple[str, str]], sole_claims: Counter[str]) -> str | None:
    """Cross-references are loose: HPO's "Neoplasm" also lists the code of malignant neoplasm."""
    names = {_key(name) for term in group for name in term.synonyms}
    own = Counter(term.snomed[0] for term in group if len(term.snomed) == 1)
    votes = Counter(code for term in group for code in term.snomed)

    def merit(code: str) -> tuple[bool, bool, bool, bool, int, int]:
        name, tag = gps.get(code, ("", "finding"))
        is_anothers = sole_claims[code] > own[code] and not own[code]
        return tag in FINDING_TAGS, not is_anothers, _key(name) in names, code in gps, votes[code], -int(code)

    usable = (code for code in votes if code not in gps or gps[code][1] in FINDING_TAGS + _LAST_RESORT_TAGS)
    return max(usable, key=merit, default=None)
