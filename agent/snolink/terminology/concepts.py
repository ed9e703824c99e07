"""The concept table: codes, display names and an acyclic is-a graph with one root."""

from dataclasses import dataclass, field
from functools import cached_property

SNOMED = "http://snomed.info/sct"
ROOT = 0
_MOST_KINDS_OF_A_NARROW_CONCEPT = 250
_SYSTEMS = {
    "MONDO": "http://purl.obolibrary.org/obo/mondo.owl",
    "HP": "http://human-phenotype-ontology.org",
    "KIND": "urn:snolink:kinds",
}


@dataclass(frozen=True)
class Concepts:
    """Columns, indexed by concept. Parents stand before their children, so the graph cannot hold a cycle."""

    codes: list[str]
    """A SNOMED CT id, or `MONDO:...`, `HP:...` or the project's own `KIND:...` for a node that has none."""
    displays: list[str]
    parents: list[list[int]]
    """The first is the class that a clinician would name."""
    edge_sources: list[list[str]]
    """For each parent, whose edge it is: `snomed`, `mondo`, `hpo` or `inferred`."""
    commonness: list[int]
    """From 0 (rare or unknown) to 3 (in notes every day)."""
    informative: list[bool]
    """A SNOMED CT code, or a listed kind of one, that says something about a patient. The models read this."""
    publishable: list[bool]
    """An informative SNOMED CT code, within the limits that a site has set."""
    preferred: list[bool]
    """In the Global Patient Set, or in the site's own release."""
    lasting: list[bool]
    disorders: list[bool]
    texts: dict[str, str] = field(default_factory=dict)
    depths: list[int] = field(default_factory=list, init=False, repr=False, compare=False)
    """The length of the longest path from the root."""
    _ancestors: dict[int, frozenset[int]] = field(default_factory=dict, init=False, repr=False, compare=False)
    _broad: dict[str, bool] = field(default_factory=dict, init=False, repr=False, compare=False)
    _indices: dict[str, int] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self._indices.update(zip(self.codes, range(len(self.codes)), strict=True))
        for parents in self.parents:
            self.depths.append(max(map(self.depths.__getitem__, parents)) + 1 if parents else 0)

    def __len__(self) -> int:
        return len(self.codes)

    def __contains__(self, code: str) -> bool:
        return code in self._indices

    def index(self, code: str) -> int:
        return self._indices[code]

    def system(self, concept: int) -> str:
        return _SYSTEMS.get(self.codes[concept].partition(":")[0], SNOMED)

    def ancestors(self, concept: int) -> frozenset[int]:
        """The concept and all above it, over every path."""
        if (found := self._ancestors.get(concept)) is None:
            found = self._ancestors[concept] = frozenset([concept]).union(*map(self.ancestors, self.parents[concept]))
        return found

    def is_a(self, code: str, ancestor: str) -> bool:
        """Whether `code` is `ancestor` or a kind of it. False if either is unknown."""
        return code in self and self._indices.get(ancestor) in self.ancestors(self.index(code))

    def kinds(self, code: str) -> list[int]:
        """All the concepts below it, over every path, parents before their children."""
        top = self.index(code)
        below = {top}
        for concept in range(top + 1, len(self)):
            if not below.isdisjoint(self.parents[concept]):
                below.add(concept)
        return sorted(below - {top})

    def text(self, code: str) -> str:
        """What a clinician would call it: "Gout", where the display is a definition."""
        return self.texts.get(code) or self.displays[self.index(code)]

    def lasts(self, code: str) -> bool:
        """Whether a patient with a history of it normally still has it: hypertension, but no infarction or fracture.

        False if the code is unknown.
        """
        return code in self and self.lasting[self.index(code)]

    def is_disorder(self, code: str) -> bool:
        """Whether it is a disease or an injury, rather than a symptom or a sign. False if the code is unknown."""
        return code in self and self.disorders[self.index(code)]

    def is_broad(self, code: str) -> bool:
        """Whether it has very many kinds, as "infection" has and "pneumonia" has not. False if the code is unknown."""
        if code not in self._broad:
            self._broad[code] = self._has_many_kinds(code)
        return self._broad[code]

    def _has_many_kinds(self, code: str) -> bool:
        found, waiting = set[int](), [self._indices[code]] if code in self else []
        while waiting and len(found) <= _MOST_KINDS_OF_A_NARROW_CONCEPT:
            new = set(self._children[waiting.pop()]) - found
            found |= new
            waiting += new
        return len(found) > _MOST_KINDS_OF_A_NARROW_CONCEPT

    @cached_property
    def _children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.codes]
        for concept, parents in enumerate(self.parents):
            for parent in parents:
                children[parent].append(concept)
        return children
