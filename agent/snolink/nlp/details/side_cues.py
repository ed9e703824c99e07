"""The places with a side that a sentence names, and whether a finding could lie in one."""

import re
from dataclasses import dataclass
from functools import lru_cache

from snolink.nlp import body_sites
from snolink.nlp.details.phrase import ARTICLES, Sentence, ends_a_phrase, word_set
from snolink.nlp.details.site_codes import PAIRED
from snolink.nlp.details.site_words import SIDES, places_in
from snolink.nlp.details.values import Side
from snolink.text.words import stem

MAY_NAME_A_SIDE = re.compile(r"(?i:\b(?:left|right|bilat\w*|both|[lr]t|b/l)\b)|\b(?:[LR]|[LRB][LU]E|[LR][UML][LQ])\b")
_LONGEST_CUE = 6
"""In words: "left distal third tibial shaft"."""
_BEFORE_A_SIDE = ARTICLES | word_set("of in on at to with for from post s/p : , . ) -") | {""}
"""After other words, "left" without a site is a verb: "the cuff left petechiae"."""
_NO_PLACE = re.compile(r"(?:left|right) (?:lateral |side )?(?:decubitus|position|tilt|down|up|alone|open|intact)\b")
LIMBS = ("upper limb", "lower limb")
_ONE_AT_A_TIME = frozenset(["eye", "ear", "breast", "testis", "ovary", "groin"])
"""With the limbs, the parts that a note takes up one side at a time. Lungs and kidneys fail as a pair."""
_REGIONS = ({"flank", "kidney", "ureter"}, {"chest", "lung", "pleura"})
_EVERYWHERE = frozenset(["bone", "bone marrow", "joint", "muscle", "skin", "nail", "limb", "digit"])
_UNSPOKEN_SITES = {
    "shoulder": "rotator|acromi|glenohum|supraspin|infraspin|subscap|biceps|slap",
    "elbow": "epicondyl|olecranon|cubital",
    "hand": "trigger|dupuytren|quervain|scaphoid",
    "hip": "acetabul|trochant",
    "knee": "menisc|cruciate|[apm]cl$|patell|baker",
    "foot": "bunion|hallux|hammer|metatars|achilles|talus|talar|morton",
    "eye": "cataract|pterygi|chalaz|glaucoma|kerati|uveit|macul",
    "ear": "cerumen|cholesteat|tympan|mastoid",
    "kidney": "hydroneph|pyelo",
    "lung": "atelect|consolidat|infiltrate|crackle|rales$|rhonch",
    "scrotum": "hydrocele|varicocele",
    "breast": "fibroadenoma|mastitis|dcis",
}
"""Beginnings of words that lie at a site without naming it."""


@dataclass(frozen=True, slots=True)
class SideCue:
    """Words such as "right knee", "on the left" or "bilaterally"."""

    words: range
    side: Side
    sites: frozenset[str]


def side_cues(sentence: Sentence) -> list[SideCue]:
    cues = []
    for place, written in enumerate(sentence.written):
        if not MAY_NAME_A_SIDE.fullmatch(written) or _NO_PLACE.match(sentence.text(place, place + 4)):
            continue
        stop = place + 1
        while stop - place < _LONGEST_CUE and _goes_on(sentence, stop) and written.lower() != "bilaterally":
            stop += 1
        if found := next((each for each in places_in(sentence, place, stop) if each.side), None):
            assert found.side
            sites = sites_in(sentence.text(place, stop)) | ({found.name} if found.name else set())
            if sites or sentence.word(place - 1) in _BEFORE_A_SIDE or sentence.word(place) not in ("left", "right"):
                cues.append(SideCue(range(place, stop), found.side, sites))
    return cues


def _goes_on(sentence: Sentence, place: int) -> bool:
    word = sentence.word(place)
    is_hyphen = word == "-" and sentence.is_modifier(place)
    return is_hyphen or (word[:1].isalnum() and not ends_a_phrase(word) and word not in SIDES)


def sites_in(wording: str) -> frozenset[str]:
    """Those that the words name or imply. Tissues are left out, since they lie everywhere."""
    words = re.findall("[a-z]+", wording.lower().replace("ache", " ache"))
    named = body_sites.sites_named(list(map(stem, words)))
    return frozenset(named.union(*map(_sites_begun, words))) - _EVERYWHERE


@lru_cache(maxsize=20_000)
def _sites_begun(word: str) -> set[str]:
    implied = body_sites.sites_implied([stem(word)]) - body_sites.sites_named([stem(word)])
    return implied | {site for site, starts in _UNSPOKEN_SITES.items() if re.match(starts, word)}


def is_paired(site: str) -> bool:
    return not PAIRED.isdisjoint(body_sites.with_larger(site))


def is_one_at_a_time(site: str) -> bool:
    return bool(limb_of(site)) or not _ONE_AT_A_TIME.isdisjoint(body_sites.with_larger(site))


def limb_of(site: str) -> str | None:
    return next((larger for larger in body_sites.with_larger(site) if larger in LIMBS), None)


def are_near(ones: frozenset[str], others: frozenset[str]) -> bool:
    """Unless both say where, and differ. One limb is one place: a film of the wrist shows a fracture of the radius."""
    if any(ones & region and others & region for region in _REGIONS):
        return True
    limbs = {limb_of(site) for site in ones} - {None}
    return not body_sites.are_apart(set(ones), set(others)) or any(limb_of(site) in limbs for site in others)
