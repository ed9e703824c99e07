"""The concepts that a phrase may mean: those that it names, wholly or in part, and those nearest to it."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from snolink.nlp import body_sites
from snolink.nlp.anatomy import FORMAL_WORDS, direction
from snolink.nlp.linking.fallback import broader_name
from snolink.nlp.linking.spelling import Speller
from snolink.terminology.names import Kind
from snolink.terminology.tables import Terminology
from snolink.text.words import IDLE_WORDS, bag_key, without_qualifiers

_MOST_CANDIDATES, _MOST_BESIDE_AN_EXACT_NAME = 10, 3
_FURTHEST_BEHIND = 0.25
"""In similarity, behind the nearest name."""
_LONGEST_WITH_PARTS = 8
"""In words. The parts of a longer phrase are not looked up."""


class Match(Enum):
    """How a name's words agree with the phrase's."""

    EXACT = auto()
    REWORDED = auto()
    """Exact without the phrase's qualifiers, or with a word put formally or respelt."""
    PART = auto()
    """The name is part of the phrase: "cellulitis" in "spreading cellulitis"."""
    SIMILAR = auto()
    """Only the encoder finds them alike."""


class Candidate(NamedTuple):
    concept: int
    name: int
    """The concept's name that matches best."""
    match: Match
    nearest_name: int
    """The name that `similarity` is of."""
    similarity: float = 1.0
    names_found: int = 0
    """How many of the phrase's nearest names are this concept's."""
    is_settled: bool = False
    """Whether the phrase is this very name, so that no others were looked for."""
    is_fallback: bool = False
    """Whether the phrase is a kind of it, by its words alone."""


class CandidateFinder:
    def __init__(self, terminology: Terminology) -> None:
        self._terminology = terminology
        self._concepts, self._names = terminology.concepts, terminology.names
        self._speller = Speller(" ".join(terminology.common_names()).split(), terminology.names.words)

    def settled(self, stems: Sequence[str]) -> Candidate | None:
        """The one candidate of a phrase that is a coded concept's alias or own name. No search would overrule it."""
        exact = self._exact_names(stems)
        if len(exact) != 1 or direction(stems):
            return None
        name, concept = exact[0], self._names.concepts[exact[0]]
        if self._names.kinds[name] > Kind.PREFERRED or not self._concepts.informative[concept]:
            return None
        return Candidate(concept, name, Match.EXACT, name, is_settled=True)

    def find(
        self, stems: Sequence[str], nearest: Sequence[int], similarities: Sequence[float], withheld: frozenset[int]
    ) -> list[Candidate]:
        """`nearest` and `similarities` are the scorer's answer for the phrase, best first.

        Each concept is a candidate once, and none that is `withheld`.
        """
        owners = self._names.concepts
        withheld |= self._in_opposite_direction(stems, nearest)
        found: dict[int, Candidate] = {}
        for name in self._exact_names(stems):
            if owners[name] not in withheld:
                found.setdefault(owners[name], Candidate(owners[name], name, Match.EXACT, name))
        any_exact = bool(found)
        any_exact_with_code = any(self._concepts.informative[concept] for concept in found)

        self._add_nearest(found, zip(nearest, similarities, strict=True), withheld)
        # A name that the scorer did not give is at most as similar as the last that it gave.
        if not any_exact:
            self._add_inexact(found, stems, similarities[-1], withheld)
        if not any_exact_with_code:
            self._add_fallback(found, stems, similarities[-1], withheld)

        nearest_concepts = [owners[name] for name in nearest]
        return [each._replace(names_found=nearest_concepts.count(each.concept)) for each in found.values()]

    def _add_nearest(
        self, found: dict[int, Candidate], scored_names: Iterable[tuple[int, float]], withheld: frozenset[int]
    ) -> None:
        """Adds to the exact candidates those that the encoder finds alike, while there is room and they are close."""
        room = _MOST_BESIDE_AN_EXACT_NAME if found else _MOST_CANDIDATES
        least_similarity = -1.0
        for name, similarity in scored_names:
            if len(found) >= room or similarity < least_similarity:
                break
            concept = self._names.concepts[name]
            if concept not in found and concept not in withheld:
                found[concept] = Candidate(concept, name, Match.SIMILAR, name, similarity)
                least_similarity = max(least_similarity, similarity - _FURTHEST_BEHIND)

    def _add_inexact(
        self, found: dict[int, Candidate], stems: Sequence[str], similarity: float, withheld: frozenset[int]
    ) -> None:
        """Adds the parts and rewordings of the phrase. A concept that was already found keeps its similarity."""
        for concept, (name, match) in self._inexact_names(without_qualifiers(stems)).items():
            if concept in found:
                found[concept] = found[concept]._replace(name=name, match=match)
            elif concept not in withheld:
                found[concept] = Candidate(concept, name, match, name, similarity)

    def _add_fallback(
        self, found: dict[int, Candidate], stems: Sequence[str], similarity: float, withheld: frozenset[int]
    ) -> None:
        name = broader_name(self._terminology, stems)
        if name is not None and (concept := self._names.concepts[name]) not in withheld:
            candidate = found.get(concept) or Candidate(concept, name, Match.PART, name, similarity)
            found[concept] = candidate._replace(is_fallback=True)

    def _exact_names(self, stems: Sequence[str]) -> range:
        without_idle_words = without_qualifiers(stems, IDLE_WORDS)
        return self._names.matching(bag_key(stems)) or self._names.matching(bag_key(without_idle_words))

    def _in_opposite_direction(self, stems: Sequence[str], nearest: Sequence[int]) -> set[int]:
        """A left to right shunt has the same words as its opposite."""
        way, names = direction(stems), self._names
        rivals = [*self._exact_names(stems), *nearest] if way else []
        return {names.concepts[name] for name in rivals if direction(names.texts[name].split()) == -way}

    def _inexact_names(self, words: Sequence[str]) -> dict[int, tuple[int, Match]]:
        """By concept, the name that is a part or a rewording of the phrase."""
        names = self._names
        found: dict[int, tuple[int, Match]] = {}
        for part in _parts(words):
            if matching := names.matching(bag_key(part)):
                found.setdefault(names.concepts[matching[0]], (matching[0], Match.PART))
        for rewording in self._rewordings(words):
            if matching := names.matching(bag_key(rewording)):
                found.update({names.concepts[name]: (name, Match.REWORDED) for name in matching})
                break
        return found

    def _rewordings(self, words: Sequence[str]) -> Iterator[Sequence[str]]:
        """The words as they are, then with one put formally, then with another word for a site, then respelt."""
        formal = [
            [*words[:place], FORMAL_WORDS[word], *words[place + 1 :]]
            for place, word in enumerate(words)
            if word in FORMAL_WORDS and len(words) > 1
        ]
        yield words
        yield from formal
        for each in (words, *formal):
            for first, stop, sites in body_sites.find_sites(each):
                if len(sites) == 1 and stop - first < len(each):
                    yield from ([*each[:first], *wording, *each[stop:]] for wording in body_sites.wordings(sites[0]))
        yield [self._speller.respelt(word) or word for word in words]


def _parts(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """The phrase without any one word, then ever shorter endings and beginnings of it."""
    if not 1 < len(words) <= _LONGEST_WITH_PARTS:
        return
    for gap in range(len(words)):
        yield [*words[:gap], *words[gap + 1 :]]
    for size in range(len(words) - 2, 0, -1):
        yield words[-size:]
        yield words[:size]
