"""How far the words that say where reach, before a mention and after it."""

import re

from snolink.nlp.details.phrase import ARTICLES, Sentence, word_set
from snolink.nlp.details.site_words import BOTH_SIDES, SIDES, places_in
from snolink.text.words import stem

PREPOSITIONS = word_set(
    """of in on to at over involving within along around about across throughout affecting under down into overlying
    behind upon occluding obstructing"""
)
_LINKS = word_set(
    """is are was were noted seen present identified located localized again also mainly mostly primarily
    predominantly only just found demonstrated palpable heard especially lesion deformity sensation changes formation
    noticed remains incidentally visualized appreciated evident described observed limited seems be now more"""
)
"""They may stand between a finding and its place: "a cyst is again seen in the left kidney"."""
_PLACING = re.compile(r"\b(?:in|on|to|at|over) (?:the |his |her )?$|\bof (?:the|his|her) $")
_PART_OF = re.compile(r", (?:\w+ ){0,2}(?:aspect|portion|pole|segment|base|tip) of ")
_ON_ONE_SIDE = re.compile(r"on the (?:left|right) (?:$|[.,;] |side )")
_SIZE = re.compile(r"(?:, )?measuring (?:[a-z]+ ){0,2}(?:[\d.]+ (?:x |by )?)+(?:cm|mm) (?:, )?")
PROCEDURE = re.compile(r"(?:omy|plasty|scopy|pexy|ment|ion|repair|surgery|biopsy|release|graft|plant|stent|bypass)$")


def place_stop(sentence: Sentence, first: int) -> int:
    """Where the words that say where end, if they begin here: "in the upper pole of the left kidney"."""
    place = first
    if (noun := sentence.mention_at(place)) and noun.start == place:  # "a tinea rash in the left armpit"
        place = noun.stop
    if sentence.word(place) == "(" and sentence.word(place + 2) == ")" and sentence.written[place + 1].isupper():
        place = first = place + 3  # its abbreviation
    if size := _SIZE.match(sentence.text(place, place + 14)):
        place += size[0].count(" ")
    while sentence.word(place) in _LINKS:
        place += 1
    if sentence.word(place) == "bilaterally":
        return place + 1
    if place == first and _PART_OF.match(sentence.text(place, place + 5)):
        place = sentence.phrase_stop(place + 1)
    if place == first and (label_stop := _label_stop(sentence, first)):
        return _prepositions_stop(sentence, label_stop, follows_a_place=True) or label_stop
    follows_a_place = place == first and sentence.word(first) == "and" and bool(places_in(sentence, first - 1, first))
    return _prepositions_stop(sentence, place, follows_a_place=follows_a_place) or first


def _label_stop(sentence: Sentence, first: int) -> int | None:
    """The end of a place without a preposition, as in a list of diagnoses: "Cataract, left eye."."""
    start = first + (sentence.word(first) in (",", "(", "-", ":"))
    end = sentence.phrase_stop(start)
    while sentence.word(end) in ("and", "than", ">") and end > start:
        further = sentence.phrase_stop(end + 1)
        if further == end + 1 or not _is_only_a_place(sentence, start, further):
            break
        end = further
    return end if end > start and _is_only_a_place(sentence, start, end) else None


def _prepositions_stop(sentence: Sentence, place: int, *, follows_a_place: bool) -> int | None:
    """The end of the last phrase that names a place, in a row of phrases that each open with a preposition or "and"."""
    stop = None
    while True:
        word, is_placed = sentence.word(place), follows_a_place or stop is not None
        is_second = word == "and" and is_placed
        if not (is_second or word in PREPOSITIONS) or (is_placed and word in ("to", "at", "about")):
            return stop
        place += is_second and sentence.word(place + 1) in PREPOSITIONS
        start = place + 1 + (sentence.word(place + 1) in ARTICLES)
        place = sentence.phrase_stop(start)
        if sentence.word(place) == "and" and place <= start + 2 and not places_in(sentence, start, place):
            place = sentence.phrase_stop(place + 1)  # "the first and second fingers"
        if is_second and _ON_ONE_SIDE.match(sentence.text(place, place + 4)) and not sentence.mention_at(place - 1):
            continue  # "of the quadriceps and hamstrings on the left"
        if place == start or sentence.mention_at(place) or (is_second and not _is_second_place(sentence, place)):
            return stop
        if places_in(sentence, start, place):
            stop = place
        elif sentence.word(place) != "of" and not _ON_ONE_SIDE.match(sentence.text(place, place + 4)):
            # "the base of" leads on to a place, "the morning" does not
            return stop


def _is_only_a_place(sentence: Sentence, first: int, stop: int) -> bool:
    """ "Left knee" is, and "left knee replacement" is not."""
    last = stem(sentence.word(stop - 1))
    is_place_word = last in ("side", "sided", "lobe", "extremity", "joint", "region", "area", "base", "quadrant")
    # "Foreign body, right naris." is the whole of a diagnosis, even if the site is not one that we know.
    is_whole_line = sentence.word(stop) in ("", ".", ";") and sentence.words[: first - 1].count(",") < 2
    is_unknown_site = is_whole_line and sentence.word(first) in SIDES and not PROCEDURE.search(last)
    ends_so = is_place_word or is_unknown_site or places_in(sentence, stop - 1, stop)
    is_sided = any(place.side for place in places_in(sentence, first, stop))
    # After a single diagnosis "with" adds to it. In a list it may begin an item: "left knee with effusion".
    goes_on = sentence.word(stop) == "with" and "," not in sentence.words[: first - 1] and len(sentence.mentions) < 3
    is_new_clause = _is_subject(sentence, stop) and not (
        goes_on and not sentence.mention_at(sentence.phrase_stop(stop + 1))
    )
    return bool(ends_so) and is_sided and not sentence.mention_at(stop) and not is_new_clause


def _is_second_place(sentence: Sentence, stop: int) -> bool:
    return bool(places_in(sentence, stop - 1, stop)) and not _is_subject(sentence, stop)


def _is_subject(sentence: Sentence, stop: int) -> bool:
    """Whether the phrase that ends here begins a new clause: "..., and the right knee is normal"."""
    return sentence.word(stop) in ("is", "are", "was", "were", "has", "had", "shows", "showed", "appears", "with", ":")


def place_start(sentence: Sentence, mention: range) -> int:
    """It reaches over "and" to a place that is no finding itself: "right arm and leg weakness"."""
    first = sentence.phrase_start(mention.start)
    if neighbour := sentence.mention_at(first - 1):  # one noun phrase with two findings: "left knee arthritis pain"
        return sentence.phrase_start(neighbour.start) if first == mention.start else first
    while sentence.word(first - 1) in ("and", "&", "/", "than", ">") and sentence.is_modifier(first - 2):
        start = sentence.phrase_start(first - 1)
        is_pair = places_in(sentence, first - 2, first - 1) and places_in(sentence, first, mention.stop)
        is_both_sides = BOTH_SIDES.search(sentence.text(start, first + 1))
        is_anothers = sentence.mention_at(start - 1) or _PLACING.search(sentence.text(start - 2, start))
        if is_anothers or not (is_pair or is_both_sides):
            break
        first = start
    return first
