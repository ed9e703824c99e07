"""Where a finding is: by its own words, or else by its list, its subject or its heading."""

import re

from snolink.nlp import body_sites
from snolink.nlp.anatomy import ALL_WELL, LESIONS, PLACEABLE
from snolink.nlp.details.phrase import Sentence, word_set
from snolink.nlp.details.site_phrases import PREPOSITIONS, PROCEDURE, place_start, place_stop
from snolink.nlp.details.site_words import SIDES, body_site, narrowest, places_in
from snolink.nlp.details.values import BodySite
from snolink.text.words import stem, stem_set

_OTHER_SIDE_TOO = re.compile(r"(?:, )?(?:worse|greater|more(?: so)?) than (?:on )?(?:the )?(?:left|right) ")
_ONE_SIDE_MORE = re.compile(r"(?:, )?(?:worse|greater|more) on the (?:left|right) than (?:on )?the (?:left|right) ")
_NOWHERE = stem_set(
    """hypertension diabetes fever nausea vomiting fall fell accident anxiety depression obesity smoker anemia allergy
    sepsis cough dyspnea shortness syncope dizziness pregnancy hyperlipidemia asthma fatigue"""
)
"""A place beside these is not theirs: a fall on the left hip."""
_LOCAL = (PLACEABLE | LESIONS | stem_set(
    """tingling paresthesia burning warmth ecchymosis bruising bruise itching locking clicking popping catching spur
    osteophyte carcinoma adenocarcinoma opacity infiltrate consolidation atelectasis pneumothorax crackle rale wheeze
    wheezing rhonchi hydronephrosis plaque tendinitis tendinosis tendinopathy bursitis synovitis chondromalacia
    swell swollen injured broke fractured torn hurt numb weak dilated wart blister bite
    degenerative induration fluctuance laxity narrowing bulging red fibroadenoma thrombosis
    range rom edematous erythematous papule guarding wasting impingement radiculopathy dvt arthritic arthropathy
    clumsy cramps opacification hydroureter callus clavus corn exostosis spurring loose deformity contracture contracted
    stiffness prominence irregularity triggering thrombus clot scar scarring adhesion hypertrophic fibrocystic wasting
    avulsion subluxation dislocation rupture bruised drainage throbbing"""
)) - stem_set("anemia headache cough")  # fmt: skip
"""Findings that take their place from a neighbour: "left knee pain and swelling"."""
_SYMPTOMS = word_set(
    """pain swelling tenderness stiffness numbness tingling weakness redness erythema warmth instability discomfort
    paresthesias drainage bruising ecchymosis locking painful tender swollen numb"""
)
_LONGEST_LIST = 16
"""In words and commas."""
_BARE = ("", "very ", "mild ", "occasional ", "intermittent ")
_OPERATION = re.compile(
    r"(?<!and )\b(left|right|bilateral) (?:[a-z-]+ ){0,3}(?:(?!hemicol|endarter)\w+ectomy|arthroplasty|replacement) "
    r"(?:(?:in )?\d{4} )?(?:for|secondary to) (?:an? )?$"
)
_SIDE_OF = re.compile(r"(?:left|right) side of (?:\w+ )?$")
_IS = re.compile(
    r"\b(?:is|are|was|were|ha(?:s|ve|d) (?:been|become)|became|feels|felt) (?:(?:\w+ly|very|more|getting|still) )*$"
)
_HEADING = re.compile(r"(?:(?!left |right |bilateral )[a-z]+ ){1,3}: ")
_TOPIC = re.compile(
    r"(?:(?:\d+|[a-z]) [.)] |- )?(?:(?:\w+ ){0,3}(?:of|in|on|to|at|within) )?(?:the |his |her )?"
    r"(?P<place>(?:[\w/-]+ ){1,6}?)(?:, (?:\w+ ){1,4})?(?:: |(?:, )?there |(?<=the left ), |(?<=the right ), "
    r"|(?:is|are|was|were|has|had|have|show\w*|reveal\w*|demonstrat\w+|contain\w*) )"
)
"""A sentence about one place: "Examination of the left knee shows", "Right breast, biopsy:"."""


def places_of(sentence: Sentence, mention: range) -> list[BodySite]:
    stems = set(map(stem, sentence.words[mention.start : mention.stop]))
    if _NOWHERE & stems and not _LOCAL & stems:
        return []
    named = places_in(sentence, place_start(sentence, mention), mention.stop)
    stop = place_stop(sentence, mention.stop)
    after = places_in(sentence, mention.stop, stop)
    named = named + after if sentence.word(mention.stop) == "and" else _joined(named, after) or named
    if _OTHER_SIDE_TOO.match(sentence.text(stop, stop + 7)):
        return [body_site(place.name, "bilateral") for place in named if place.side]
    if any(place.side for place in named):
        return named
    if _ONE_SIDE_MORE.match(sentence.text(stop, stop + 10)):
        return [body_site(named[0].name if named else None, "bilateral")]
    if not is_local(sentence, mention):  # "unsteady on her feet" is no finding of the feet
        return []
    shared = [] if named or not _LOCAL & stems else _shared_in_list(sentence, mention)
    told = _operated_on(sentence, mention) or _subject(sentence, mention) or _topic(sentence, mention)
    return shared or _joined(named, told) or named


def places_under(heading: Sentence, sentence: Sentence, mention: range, named: list[BodySite]) -> list[BodySite]:
    """A line under "Left breast, biopsy:" is of the left breast, unless it says otherwise."""
    places = places_in(heading, 0, len(heading.words))
    sides = {place.side for place in places} - {None}
    is_sided = any(place.side for place in places_in(sentence, 0, len(sentence.words)))
    if len(sides) != 1 or len(places) > 2 or is_sided or not is_local(sentence, mention):
        return named
    return _joined(named, [body_site(narrowest([place.name for place in places]), sides.pop())]) or named


def is_local(sentence: Sentence, mention: range) -> bool:
    """Whether the finding lies in some one place."""
    stems = list(map(stem, sentence.words[mention.start : mention.stop]))
    return any(word in _LOCAL or word.endswith(("oma", "itis", "algia")) for word in stems)


def _shared_in_list(sentence: Sentence, mention: range) -> list[BodySite]:
    """ "Pain and swelling of the left knee", or "left knee pain and swelling"."""
    last = mention
    while (following := sentence.listed_after(last.stop)) and not _read_phrase(sentence, following):
        # A list of diagnoses, each with a place of its own.
        if (last != mention and not is_local(sentence, last)) or last.start - mention.start > _LONGEST_LIST:
            return []
        last = following
    is_shared = sentence.word(mention.stop) == "and" or sentence.word(mention.stop - 1) in _SYMPTOMS
    if last != mention and is_shared and (places := places_in(sentence, last.stop, place_stop(sentence, last.stop))):
        return places
    if following and not places_in(sentence, sentence.phrase_start(following.start), following.start + 1):
        inner = next((place for place in following if sentence.word(place) in PREPOSITIONS), None)
        if inner and sentence.word(mention.stop - 1) in _SYMPTOMS:  # the next mention's own words hold the place
            return places_in(sentence, inner, place_stop(sentence, following.stop))
    earlier = sentence.listed_before(mention)
    while earlier and _LOCAL.intersection(map(stem, sentence.words[earlier.start : earlier.stop])):
        if places := places_in(sentence, place_start(sentence, earlier), earlier.stop):
            is_symptom = PLACEABLE.intersection(map(stem, sentence.words[earlier.stop - 1 : earlier.stop]))
            is_bare = len(mention) == 1 and sentence.text(sentence.phrase_start(mention.start), mention.start) in _BARE
            return places if is_symptom and is_bare and sentence.word(mention.start) in _SYMPTOMS else []
        earlier = sentence.listed_before(earlier) if mention.start - earlier.start < _LONGEST_LIST else None
    return []


def _operated_on(sentence: Sentence, mention: range) -> list[BodySite]:
    """A left nephrectomy for a tumor was for one on the left."""
    first = sentence.phrase_start(mention.start)
    operation = _OPERATION.search(sentence.text(first - 10, first))
    return [body_site(None, SIDES[operation[1]])] if operation else []


def _subject(sentence: Sentence, mention: range) -> list[BodySite]:
    """The place of which the mention is said: "her left leg has been swollen"."""
    verb = _IS.search(sentence.text(mention.start - 6, mention.start))
    stop = mention.start - (verb[0].count(" ") if verb else 0)
    if not verb or not places_in(sentence, stop - 1, stop):
        return []
    first = sentence.phrase_start(stop)
    side_of = _SIDE_OF.search(sentence.text(first - 4, first))
    return places_in(sentence, first - (side_of[0].count(" ") if side_of else 0), stop)


def _topic(sentence: Sentence, mention: range) -> list[BodySite]:
    """Only if the sentence names no other side, and no other site up to the mention."""
    before = sentence.text(0, mention.start)
    if len(sentence.words) > 60 or not SIDES.keys() & sentence.words[: mention.start]:
        return []
    heading = _HEADING.match(before)
    if not (topic := _TOPIC.match(before, heading.end() if heading else 0)):
        return []
    first, stop = (before.count(" ", 0, offset) for offset in topic.span("place"))
    places = places_in(sentence, first, stop)
    is_a_procedure = any(PROCEDURE.search(word) for word in sentence.words[first:stop])
    if len(places) != 1 or not places[0].side or is_a_procedure or any(map(sentence.mention_at, range(stop))):
        return []
    between = sentence.words[stop : mention.start]
    if ALL_WELL.intersection(between) and "except" not in between:
        return []
    others = places_in(sentence, stop, sentence.phrase_stop(mention.stop))
    is_elsewhere = any(other.side or not _is_related(other.name, places[0].name) for other in others)
    later_sides = {place.side for place in places_in(sentence, mention.stop, len(sentence.words))}
    return [] if is_elsewhere or later_sides - {None, places[0].side} else places


def _joined(named: list[BodySite], more: list[BodySite]) -> list[BodySite]:
    """Two phrases about one finding, as in "knee pain on the left". Empty if they disagree."""
    if not named or not more:
        return more
    if len(named) > 1:
        return []
    [own] = named
    if not all(
        _is_related(own.name, other.name) and (not own.side or other.side in (None, own.side)) for other in more
    ):
        return []
    return [body_site(narrowest([own.name, other.name]), own.side or other.side) for other in more]


def _is_related(one: str | None, other: str | None) -> bool:
    return not (one and other and body_sites.are_apart({one}, {other}))


def _read_phrase(sentence: Sentence, mention: range) -> list[BodySite]:
    return places_in(sentence, sentence.phrase_start(mention.start), mention.stop)
