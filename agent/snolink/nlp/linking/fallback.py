"""A phrase's fallback: the name of a broader concept, found by leaving out words, for when no name is exact.

A phrase's head is its last word, which says what kind of thing it is: "nodule" in "lower lobe nodule".
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from snolink.nlp import anatomy, body_sites
from snolink.nlp.linking.site_checks import is_elsewhere
from snolink.terminology.tables import Terminology
from snolink.text.words import Stems, bag_key, content_words, without_qualifiers

_LONGEST_PHRASE = 10
_OPEN_A_CLAUSE = frozenset(["with", "without", "due", "secondary", "from", "after", "following", "for", "by", "when"])
_UNDO_THE_HEAD = frozenset(
    ["no", "not", "pseudo", "anti", "false", "phantom", "negative", "normal", "lack", "risk", "fetal"]
)
"""With one of these, a phrase is no kind of its head: "false labor" is no labor."""
_OFTEN_MEAN_OTHERWISE = frozenset(["injury", "paralysis", "palsy", "scar", "burn"])
"""Reperfusion injury is no trauma, and sleep paralysis no paralysis."""
_DISEASE_ENDING = re.compile(r"\w{3,}(?:itis|oma|osis|iasis|pathy|plasia)")


def broader_name(terminology: Terminology, stems: Sequence[str]) -> int | None:
    """The most specific name with a code that the phrase is a kind of: "lung nodule" for "lower lobe nodule"."""
    names, concepts = terminology.names, terminology.concepts
    for words in _broader_phrases(stems):
        if _OFTEN_MEAN_OTHERWISE.issuperset(words):
            continue
        matching = names.matching(bag_key(words))
        if len(matching) != 1:
            continue
        name, concept = matching[0], names.concepts[matching[0]]
        if not concepts.informative[concept]:
            continue
        # "Adhesion" is a name of peritoneal adhesion, of which a dural one is no kind. Every fracture is of bone.
        of_concept = body_sites.sites_named(content_words(concepts.displays[concept])) - {"bone"}
        hides_a_site = len(words) == 1 and words[0] in anatomy.LESIONS and bool(of_concept)
        if not hides_a_site and not is_elsewhere(terminology, stems, name):
            return name
    return None


def _before_clause(stems: Stems) -> Stems:
    """ "Ulcer" of "ulcer with bleeding"."""
    return tuple(takewhile(lambda word: word not in _OPEN_A_CLAUSE, stems))


def _broader_phrases(stems: Sequence[str]) -> Iterator[Stems]:
    """The phrase with ever fewer words before its head: first at its site, then at larger ones, then at none."""
    words = _before_clause(without_qualifiers(stems))
    if len(words) > _LONGEST_PHRASE or _UNDO_THE_HEAD.intersection(words) or {"and", "or"}.intersection(words):
        return
    sites = body_sites.find_sites(words)
    of_sites = {place for site in sites for place in range(site.first, site.stop)}
    # What is left without the words that say where.
    finding = tuple(word for place, word in enumerate(words) if place not in of_sites and word not in anatomy.POSITIONS)
    # Heat stroke is no stroke, so only some words can stand for a phrase alone.
    is_plain_head = bool(finding) and (finding[-1] in anatomy.LESIONS or _DISEASE_ENDING.fullmatch(finding[-1]))
    shortest = 1 if is_plain_head else 2
    endings = [finding[start:] for start in range(len(finding) - shortest + 1)]
    has_one_site = len(sites) == 1 and len(sites[0].sites) == 1
    site = sites[0].sites[0] if has_one_site else None
    is_sited_carcinoma = has_one_site and bool(finding) and finding[-1].endswith("carcinoma")

    if len(words) >= shortest:
        yield words
    if "metastatic" in words:
        yield ("metastasis",)  # the phrase's site may be the primary's
    for ending in endings:
        # In "cranial nerve injury" the site is the nerve's, so it goes only with an ending that keeps the nerve.
        if site and (ending == finding or sites[0].stop + len(ending) >= len(words)):
            yield from anatomy.placed_findings(ending, site)
        if not is_sited_carcinoma:
            yield ending
    if site and is_sited_carcinoma:
        # The site tells more than the histology alone, so "lung cancer" comes before "adenocarcinoma".
        yield from anatomy.placed_findings(("cancer",), site)
        yield from endings
