"""The evidence that the ranker weighs for each candidate of a phrase."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from snolink.nlp import anatomy
from snolink.nlp.linking.candidates import Candidate, Match
from snolink.nlp.linking.site_checks import adds_a_site, is_elsewhere
from snolink.nlp.linking.spelling import is_misspelt
from snolink.terminology.names import Kind
from snolink.terminology.tables import Terminology
from snolink.text.words import root, without_qualifiers

_CHECKED_FOR_SPELLING = 3
"""Only so many of the first candidates may be the phrase misspelt."""
_OPPOSITES = [
    frozenset(pair.split("/"))
    for pair in """hyper/hypo left/right upper/lower acute/chron benig/malig high/low incre/decre eleva/decre
    incre/reduc micro/macro tachy/brady gain/loss open/close prima/secon anter/poste systo/diast short/long small/large
    1/2 2/3 3/4 4/5 b/c media/later with/witho""".split()  # noqa: SIM905
]
"""Pairs of roots."""
_SITE_ROOTS = frozenset(map(root, anatomy.SITES))
_ADJECTIVE_OF_SITE = {site: anatomy.ADJECTIVES.get(site, site) for site in sorted(anatomy.SITES)}
_ROOTS_OF_SAME_SITE = {
    root(site): frozenset(root(word) for word, its_own in _ADJECTIVE_OF_SITE.items() if its_own == adjective)
    for site, adjective in _ADJECTIVE_OF_SITE.items()
}
"""Words with one adjective name one site: "abdomen", "belly" and "abdominal"."""


class Features(NamedTuple):
    """Each lies between 0 and 1. A trained ranker knows them by name, so a name must keep its meaning."""

    similarity: float
    """The encoder's, between the phrase and the candidate's nearest name."""
    behind_best: float
    """How far its similarity is below the first candidate's."""
    best_similarity: float
    """That of the first candidate."""
    names_found: float
    """How many of the phrase's nearest names are the candidate's."""
    exact: bool
    exact_alias: bool
    exact_preferred: bool
    exact_loose: bool
    """It is exact, by that `Kind` of name. So are the two above."""
    exact_but_qualifiers: bool
    """It is exact or reworded."""
    any_exact: bool
    """Whether any candidate is exact."""
    within_phrase: bool
    """The name is a part or a rewording of the phrase."""
    ends_phrase: bool
    """The same, and it has the phrase's last word."""
    phrase_covered: float
    """The share of the phrase's words that the name has."""
    words_missed: float
    """How many of the phrase's words the name lacks."""
    words_added: float
    """How many of the name's words the phrase lacks."""
    contradicts: bool
    """The name has "lower" for the phrase's "upper", or the like."""
    phrase_length: float
    commonness: float
    is_listed: bool
    """Whether the concept has a commonness at all."""
    has_code: bool
    is_preferred: bool
    """Whether the concept is in the Global Patient Set, or in the site's own release."""
    depth: float
    display_length: float
    above_nearest: bool
    """Whether it is an ancestor of the first candidate."""
    below_nearest: bool
    """Whether it is a kind of the first candidate."""
    respelt: bool
    """The phrase is the name but for one slip of the finger."""
    narrows: bool
    """The name has all of the phrase's words, and more."""
    covers_most: bool
    """No other candidate's name has more of the phrase's words."""
    has_head: bool
    """Whether the name has the phrase's last word."""
    other_site: bool
    """The phrase names a body site, and the name has a word for another."""
    by_alias: bool
    """The name is an alias, whether or not it is exact."""
    adds_a_site: bool
    """It is the phrase at a body site that the phrase does not give."""
    is_elsewhere: bool
    """Its body site is not the phrase's."""
    is_fallback: bool
    """It is the most specific coded name that the phrase is a kind of."""
    shares_no_word: bool
    """Only its letters are alike, or its meaning: "migraine" for "migrated"."""


FEATURES = Features._fields


def compute_features(terminology: Terminology, stems: Sequence[str], candidates: Sequence[Candidate]) -> list[Features]:
    """One row for each candidate. Words are compared by their roots."""
    if not candidates:
        return []
    names, concepts, first = terminology.names, terminology.concepts, candidates[0]
    # A settled phrase is its name, whichever idle words it adds.
    words = names.texts[first.name].split() if first.is_settled else stems
    plain = without_qualifiers(words)
    head = root(plain[-1]) if plain else ""
    roots, opposite_roots, other_sites = _roots(words), _opposite_roots(words), _other_sites(words)
    any_exact = any(candidate.match is Match.EXACT for candidate in candidates)
    roots_of_names = [_roots(names.texts[candidate.name].split()) for candidate in candidates]
    most_shared = max(len(roots & name_roots) for name_roots in roots_of_names)

    rows = []
    for place, (candidate, name_roots) in enumerate(zip(candidates, roots_of_names, strict=True)):
        concept, kind = candidate.concept, names.kinds[candidate.name]
        exact, reworded = candidate.match is Match.EXACT, candidate.match is Match.REWORDED
        within_phrase = reworded or candidate.match is Match.PART
        is_guess = candidate.match is Match.SIMILAR and not candidate.is_fallback
        shared = len(roots & name_roots)
        may_be_misspelt = not any_exact and (place < _CHECKED_FOR_SPELLING or reworded)
        spelling = names.texts[candidate.name if reworded else candidate.nearest_name].split()
        features = Features(
            similarity=candidate.similarity,
            behind_best=first.similarity - candidate.similarity,
            best_similarity=first.similarity,
            names_found=_scaled(candidate.names_found, 8),
            exact=exact,
            exact_alias=exact and kind == Kind.ALIAS,
            exact_preferred=exact and kind == Kind.PREFERRED,
            exact_loose=exact and kind == Kind.LOOSE,
            exact_but_qualifiers=exact or reworded,
            any_exact=any_exact,
            within_phrase=within_phrase,
            ends_phrase=within_phrase and head in name_roots,
            phrase_covered=shared / max(len(roots), 1),
            words_missed=_scaled(len(roots) - shared, 4),
            words_added=_scaled(len(name_roots) - shared, 4),
            contradicts=bool(opposite_roots & name_roots) and "non" not in name_roots,
            phrase_length=_scaled(len(stems), 6),
            commonness=_scaled(concepts.commonness[concept], 3),
            is_listed=concepts.commonness[concept] > 0,
            has_code=concepts.informative[concept],
            is_preferred=concepts.preferred[concept],
            depth=_scaled(concepts.depths[concept], 8),
            display_length=_scaled(concepts.displays[concept].count(" "), 6),
            above_nearest=place > 0 and concept in concepts.ancestors(first.concept),
            below_nearest=place > 0 and first.concept in concepts.ancestors(concept),
            respelt=may_be_misspelt and is_misspelt(plain, spelling),
            narrows=roots < name_roots,
            covers_most=shared == most_shared,
            has_head=head in name_roots or candidate.is_settled,
            other_site=bool(other_sites & name_roots),
            by_alias=kind == Kind.ALIAS,
            adds_a_site=is_guess and adds_a_site(terminology, stems, candidate.name),
            is_elsewhere=not exact and not reworded and is_elsewhere(terminology, stems, candidate.name),
            is_fallback=candidate.is_fallback,
            shares_no_word=is_guess and set(stems).isdisjoint(names.texts[candidate.name].split()),
        )
        rows.append(features)
    return rows


def _scaled(count: int, most: int) -> float:
    return min(count, most) / most


def _roots(stems: Sequence[str]) -> frozenset[str]:
    """All words in "hypo" have that root, as those in "hyper" have theirs, so that the two can be opposites."""
    return frozenset("hypo" if word.startswith("hypo") else root(word) for word in stems if word not in ("and", "or"))


def _opposite_roots(stems: Sequence[str]) -> set[str]:
    """The roots that would contradict the phrase: "lower" for "upper", and "small" for "non-small"."""
    roots = _roots(stems)
    opposites = {other for pair in _OPPOSITES if pair & roots for other in pair - roots}
    return opposites | {root(word) for prefix, word in pairwise(stems) if prefix == "non"}


def _other_sites(stems: Sequence[str]) -> frozenset[str]:
    """The roots of all sites but the phrase's own; none if it names no site."""
    own = [_ROOTS_OF_SAME_SITE[site] for site in _roots(stems) & _SITE_ROOTS]
    return _SITE_ROOTS.difference(*own) if own else frozenset()
