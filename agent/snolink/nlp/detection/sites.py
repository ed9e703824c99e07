"""Finds the body site that a finding's sentence gives it.

All functions take the stems of a note's tokens. The finding is `stems[first:stop]`.
"""

from collections.abc import Sequence
from itertools import takewhile

from snolink.nlp import anatomy, body_sites
from snolink.nlp.body_sites import SiteMention
from snolink.nlp.detection.lexicon import COORDINATORS, GAP, SENTENCE_ENDS
from snolink.text.tokens import PARAGRAPH
from snolink.text.words import COPULAS, QUALIFIERS, stem_set

_REACH_AFTER, _REACH_BEFORE, _REACH_OF_A_SPECIMEN, _LONGEST_SPECIMEN_LINE = 10, 12, 16, 20
_LEAD_ELSEWHERE = stem_set(
    """radiate radiated radiating radiation spread spreading extend extending going goes shoot shooting travel when
    while after before if because since until due secondary but she he they we"""
)
"""A site after one of these is not where the finding is: "pain which radiates to his neck"."""
_MAKE_A_SUBJECT = COPULAS | stem_set(
    ": - , has had have with without show showed reveal revealed demonstrate exam examination soft supple no not"
)
"""What follows a site and one of these is said of the site."""
_SPREAD = anatomy.METASTASIS | {"invading", "invade", "invasion", "abutting"}
_SAMPLINGS = stem_set(
    "biopsy bx excision resection shave punch curettage curetting aspiration aspirate fna core brushing"
)
_BETWEEN_FINDING_AND_SITE = (QUALIFIERS - COPULAS) | anatomy.POSITIONS | anatomy.SITE_MODIFIERS | {"the"}


def site_just_before(stems: Sequence[str], first: int, free_from: int) -> SiteMention | None:
    """The site that modifies the finding, where the tagger left it out: "abdominal wall" abscess."""
    for start in (first - 2, first - 1):
        site = body_sites.site_at(stems, start) if start >= free_from else None
        if site and site.stop == first and not anatomy.is_adverb(stems[start], stems[start - 1]):
            return site
    return None


def site_after(stems: Sequence[str], stop: int, is_tumor: bool) -> SiteMention | None:
    """The site in "tenderness to palpation over the lateral knee"."""
    is_placing = False  # whether a word such as "in" or "over" has been passed
    for place in range(stop, stop + _REACH_AFTER):
        word = stems[place]
        if word in SENTENCE_ENDS or word in _LEAD_ELSEWHERE or word == "," or (is_placing and word in COORDINATORS):
            break
        if is_tumor and (word in _SPREAD or word == "to"):
            break  # "her cancer has metastasized to the lung"
        if site := body_sites.site_at(stems, place):
            return _whole_site(stems, site) if is_placing else None
        is_placing = is_placing or word in anatomy.PLACING_WORDS
    return None


def site_in_apposition(stems: Sequence[str], stop: int) -> SiteMention | None:
    """The site in "Abscess, left forearm.", as diagnoses are dictated."""
    place = stop + 1 if stems[stop] == "," else stop
    while stems[place] in _BETWEEN_FINDING_AND_SITE and not body_sites.site_at(stems, place):
        place += 1
    site = body_sites.site_at(stems, place)
    # A side tells it from the next item of a list, as in "Cancer of the breast, lungs: clear" or "mass, liver normal".
    has_side = not {"left", "right", "bilateral"}.isdisjoint(stems[stop:place])
    if site and (stems[site.stop] in SENTENCE_ENDS or (has_side and stems[site.stop] == ",")):
        return site
    return None


def site_of_subject(stems: Sequence[str], first: int) -> SiteMention | None:
    """The site in "the abdomen is soft but tender", and the shared one in "knee pain and swelling"."""
    for place in range(first - 1, first - 1 - _REACH_BEFORE, -1):
        if stems[place] in SENTENCE_ENDS or stems[place] in anatomy.ALL_WELL:
            break
        if site := site_just_before(stems, place + 1, free_from=0):
            following = stems[site.stop]
            # In "chest pain, swelling" the chest is the pain's alone.
            if following in anatomy.PLACEABLE or following in anatomy.LESIONS:
                return site if stems[site.stop + 1 : first] in (["and"], ["or"]) else None
            opens_sentence = stems[site.first - 1] in SENTENCE_ENDS
            return site if opens_sentence or following in _MAKE_A_SUBJECT else None
    return None


def site_of_specimen(stems: Sequence[str], first: int) -> SiteMention | None:
    """The organ that opens the specimen line above a pathologist's diagnosis: "Larynx, left cord, biopsy:"."""
    colon = _colon_before(stems, first)
    if colon is None:
        return None
    start = colon
    while colon - start < _LONGEST_SPECIMEN_LINE and stems[start - 1] not in (*SENTENCE_ENDS, ":"):
        start -= 1
    line = stems[start:colon]
    is_specimen = any(word in _SAMPLINGS or word.endswith("ectomy") for word in line)
    sites = body_sites.find_sites(line)
    return sites[0] if is_specimen and sites else None


def tells_of_spread(stems: Sequence[str], stop: int) -> bool:
    """Whether the rest of a tumour's sentence says that it came from elsewhere."""
    rest = takewhile(lambda word: word not in SENTENCE_ENDS, stems[stop : stop + _REACH_AFTER])
    return any(word in anatomy.METASTASIS or word in ("primary", "origin") for word in rest)


def _colon_before(stems: Sequence[str], first: int) -> int | None:
    """The place of the nearest one, unless a full stop or a blank line comes between."""
    for place in range(first - 1, first - _REACH_OF_A_SPECIMEN, -1):
        if stems[place] in (GAP, PARAGRAPH, "."):
            break
        if stems[place] == ":":
            return place
    return None


def _whole_site(stems: Sequence[str], site: SiteMention) -> SiteMention:
    """In "the head of the pancreas" the site is the pancreas."""
    place = site.stop
    while stems[place] in ("of", "the", "left", "right"):
        place += 1
    whole = body_sites.site_at(stems, place)
    return whole if whole and stems[site.first] in ("head", "neck", "back") else site
