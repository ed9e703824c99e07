"""Indexes entries as the agent's terminology: an acyclic graph with one root, and names with one meaning each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from snolink.nlp.anatomy import SITES
from snolink.nlp.detection.phrases import stems_of
from snolink.terminology.concepts import ROOT, Concepts
from snolink.terminology.names import MOST_RIVALS, Kind, Names
from snolink.terminology.tables import Terminology
from snolink.text.abbreviations import Abbreviations
from snolink.text.words import QUALIFIERS, bag_key, content_words, stem
from snolink_training.terminology.clinical_tables import AliasRow, read_abbreviations, read_aliases, read_column
from snolink_training.terminology.entries import ROOT_CODE, SNOMED_ROOT_CODE, Entries, Entry
from snolink_training.terminology.nature import natures
from snolink_training.terminology.paths import put_usual_parent_first
from snolink_training.word_lists import read_word_lists

_SAYS_NOTHING = re.compile(
    r"(?i)(?:clinical finding|disease|illness|problem|syndrome|general symptom|(?:acute|chronic|inflammatory) disease"
    r"|(?:disorder|finding) (?:by|of) (?:body )?(?:site|system|region)|clinical history and observation findings)$"
    r"|(?:normal|no|able to|lives|well|allergy to|finding of|finding related to) |(?!.*\bab)(?:.* )?normal$"
    r"|(?:.* )?(?:diet|job|smoker|drinker|pregnant|worried|associated symptom)$"
)
_DROPPABLE = QUALIFIERS - {"small", "large", "a"} | {"progressive", "generalized", "intermittent", "episodic"}
_LONGEST_NAME, _LONGEST_WITH_ABBREVIATION = 12, 4
_SYNONYMS_WITHOUT_CODE = {"HP": 4, "MONDO": 2}
"""A node without a SNOMED code can only be backed off from, so its rarer synonyms are not worth their space."""


@dataclass(frozen=True)
class Assembly:
    """A terminology, with what only training needs."""

    terminology: Terminology
    entries: list[Entry]
    """By concept. Their names include the aliases."""
    concepts_by_id: dict[str, int]
    """From any id that means a concept."""

    @classmethod
    def of(cls, terminology: Terminology) -> "Assembly":
        """From a built repository, which knows each concept by its own code alone."""
        return cls(terminology, [], {code: concept for concept, code in enumerate(terminology.concepts.codes)})

    def concept_named(self, name: str) -> int | None:
        names = self.terminology.names
        return next((names.concepts[row] for row in names.matching(bag_key(content_words(name)))), None)


def assemble(entries: Entries, aliases: Sequence[AliasRow] | None = None) -> Assembly:
    """`aliases` defaults to the project's own; those of concepts that `entries` lacks are left out."""
    ordered = _parents_first(entries)
    ids = {other: index for index, entry in reversed(list(enumerate(ordered))) for other in entry.other_ids}
    ids |= {entry.code: index for index, entry in enumerate(ordered)}
    _add_aliases(read_aliases() if aliases is None else aliases, ordered, ids)
    put_usual_parent_first(ordered, ids)
    vague = {code for code, use in read_column("groupers.tsv", "use").items() if use == "vague"}
    informative = [
        index != ROOT and entry.code not in vague and _says_something(entry) for index, entry in enumerate(ordered)
    ]
    lasting, disorders = natures(ordered, ids)
    concepts = Concepts(
        codes=[entry.code for entry in ordered],
        displays=[entry.display for entry in ordered],
        parents=[[ids[parent] for parent in entry.parents] for entry in ordered],
        edge_sources=[list(entry.parents.values()) for entry in ordered],
        commonness=[entry.commonness for entry in ordered],
        informative=informative,
        publishable=[says and entry.code.isdigit() for says, entry in zip(informative, ordered, strict=True)],
        preferred=[entry.preferred for entry in ordered],
        lasting=lasting,
        disorders=disorders,
        texts={entry.code: entry.text for entry in ordered if entry.text},
    )
    abbreviations = read_abbreviations()
    names = _index_names(ordered, abbreviations)
    abbreviations = Abbreviations(abbreviations.senses, _names_with_abbreviations(ordered, abbreviations, names))
    return Assembly(Terminology(concepts, names, abbreviations, read_word_lists()), ordered, ids)


def _says_something(entry: Entry) -> bool:
    return entry.commonness > 0 or (entry.code.isdigit() and not _SAYS_NOTHING.match(entry.display))


def _add_aliases(rows: Sequence[AliasRow], ordered: Sequence[Entry], ids: Mapping[str, int]) -> None:
    claimed = set()
    owners = {bag_key(content_words(e.display)): index for index, e in enumerate(ordered) if e.code.isdigit()}
    for row in rows:
        if (concept := ids.get(row.code)) is None:
            continue
        ordered[concept].commonness = max(ordered[concept].commonness, row.commonness)
        for alias in (*row.aliases, row.name):
            if (key := bag_key(content_words(alias))) not in claimed:
                claimed.add(key)
                owner = owners.get(key, concept)
                # An alias often points at a broader code. A narrower concept of exactly that name keeps it.
                is_narrower = owner != concept and _is_under(ordered[owner], ordered[concept], ordered, ids)
                ordered[owner if is_narrower else concept].names.insert(0, (alias, Kind.ALIAS))


def _names_with_abbreviations(
    entries: Sequence[Entry], abbreviations: Abbreviations, names: Names
) -> dict[str, list[list[str]]]:
    found = defaultdict(set)
    for name in (name for entry in entries if entry.code.isdigit() or entry.commonness for name, _ in entry.names):
        for short in abbreviations.senses.keys() & re.findall(r"\w+", name):
            stems = content_words(name)
            others = tuple(sorted(set(stems) - {stem(short)}))
            if others and len(stems) <= _LONGEST_WITH_ABBREVIATION and names.matching(bag_key(stems)):
                found[stem(short)].add(others)
    return {short: list(map(list, sorted(others))) for short, others in sorted(found.items())}


def _is_under(entry: Entry, ancestor: Entry, ordered: Sequence[Entry], ids: Mapping[str, int]) -> bool:
    return entry is ancestor or any(_is_under(ordered[ids[code]], ancestor, ordered, ids) for code in entry.parents)


def _parents_first(entries: Entries) -> list[Entry]:
    """Copies of the entries. Merging by shared code can close a cycle: the edge that would close it is left out."""
    root = entries.get(SNOMED_ROOT_CODE) or entries.get(ROOT_CODE) or Entry(ROOT_CODE, "Clinical finding")
    placed = {root.code: Entry(root.code, root.display, other_ids=root.other_ids)}
    climbing: set[str] = set()

    def place(entry: Entry) -> None:
        climbing.add(entry.code)
        parents = {}
        for parent, source in entry.parents.items():
            if parent in entries and parent not in climbing and parent not in placed:
                place(entries[parent])
            if parent in placed:
                parents[parent] = source
        climbing.remove(entry.code)
        placed[entry.code] = replace(entry, names=list(entry.names), parents=parents or {root.code: "inferred"})

    for code in sorted(entries):
        if code not in placed:
            place(entries[code])
    return list(placed.values())


def _usable_names(entry: Entry, abbreviations: Abbreviations) -> Iterator[tuple[tuple[str, ...], Kind]]:
    seen: set[int] = set()
    limit = 40 if entry.commonness else _SYNONYMS_WITHOUT_CODE.get(entry.code.partition(":")[0], 40)
    for name, kind in sorted(entry.names, key=lambda pair: (pair[1], len(pair[0]))):
        words = content_words(name)
        if kind != Kind.ALIAS:
            # "N", "GET" and "DM1" are somebody's synonyms; in a note they are something else.
            is_acronym = " " not in name and not name[1:].islower() and (len(name) < 6 or not entry.code.isdigit())
            if is_acronym or len(name) < 3 or words[:1] == ("no",) or QUALIFIERS.issuperset(words):
                continue
            is_everyday = len(words) == 1 and (len(words[0]) < 5 or words[0] in SITES)  # "hard", "lung"
            if kind != Kind.PREFERRED and (is_everyday or len(seen) >= limit or len(words) > _LONGEST_NAME):
                continue
        # Notes are matched with their abbreviations written out, so names must be too.
        sure = abbreviations.senses.keys() & name.split()
        if any(len(abbreviations.senses[short]) == 1 for short in sure) and " " in name:
            tokens = abbreviations.expand(name)
            words = words if tokens.sense_probabilities else stems_of(tokens.words)
        if words and (key := bag_key(words)) not in seen:
            seen.add(key)
            yield words, kind


def _index_names(entries: Sequence[Entry], abbreviations: Abbreviations) -> Names:
    claims = defaultdict(list)
    for concept, entry in enumerate(entries):
        for words, kind in _usable_names(entry, abbreviations):
            claims[bag_key(words)].append(
                (kind, not entry.preferred, not entry.code.isdigit(), concept, " ".join(words))
            )
    coded = {key for key, rivals in claims.items() if any(entries[rival[3]].code.isdigit() for rival in rivals)}
    rows = []
    for key in sorted(claims):
        rivals = sorted(claims[key])
        is_listed = entries[rivals[0][3]].commonness > 0
        plain = (word for word in rivals[0][4].split() if word not in _DROPPABLE)
        if key not in coded and not is_listed and bag_key(plain) in coded:
            continue  # "mild microcephaly" has no code, and is coded as microcephaly
        # An alias or a concept's own name silences the synonyms that others borrowed from it.
        weakest = rivals[0][0] if rivals[0][0] <= Kind.PREFERRED else Kind.LOOSE
        rows += [
            (key, int(kind), concept, text) for kind, _, _, concept, text in rivals[:MOST_RIVALS] if kind <= weakest
        ]
    keys, kinds, concepts, texts = map(list, zip(*rows, strict=True))
    return Names(texts, concepts, kinds, np.array(keys, np.uint64))
