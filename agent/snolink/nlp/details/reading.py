"""Gives the mentions of a note their details."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from snolink.nlp import body_sites
from snolink.nlp.details.course import abatement_of, onset_of, onset_told_next
from snolink.nlp.details.degrees import severity_of, stage_of
from snolink.nlp.details.distant_sides import DistantSides
from snolink.nlp.details.onset_features import DatedFinding
from snolink.nlp.details.onsets import with_onsets
from snolink.nlp.details.phrase import Sentence, sentence_bounds
from snolink.nlp.details.places import places_of, places_under
from snolink.nlp.details.side_cues import MAY_NAME_A_SIDE
from snolink.nlp.details.time_cues import MAY_NAME_A_TIME
from snolink.nlp.details.times import dated
from snolink.nlp.details.values import NO_DETAILS, BodySite, Details
from snolink.nlp.mention import Mention
from snolink.nlp.reading.context import CHARTED, CURRENT
from snolink.pulse import pulse
from snolink.text.sentences import Sentences
from snolink.text.words import content_words

_LONGEST_HEADING = 60
_LEAST_CONFIDENCE = 0.3
# Most sentences hold none of these, and need no closer look.
_SIDE = re.compile(r"\b(?:left|right)\b", re.I)
_REFERS_BACK = re.compile(
    r"\s*(?:it|this|they|these|onset|duration|doi|date of"
    r"|(?:the )?patient|s?he|\w+ (?:symptom|problem|episode|spell)|symptom)",
    re.I,
)
_DEGREE = re.compile("mild|moderate|severe")


def with_details(
    text: str, mentions: list[Mention], sentences: Sentences, lasts: Callable[[str], bool]
) -> list[Mention]:
    """`mentions` are in the note's order. `lasts` says of a code whether it is chronic."""
    distant = DistantSides(text, sentences) if MAY_NAME_A_SIDE.search(text) else None
    detailed: list[Mention] = []
    subjects: dict[int, DatedFinding] = {}
    for (start, end), group in groupby(mentions, lambda mention: sentence_bounds(sentences, mention.start)):
        pulse()
        own = list(group)
        end = max(end, *(mention.end for mention in own))
        sentence = Sentence(text, start, end, [(mention.start, mention.end) for mention in own])
        # "Pelvic quadrants" may have been taken for a finding, and would then place no other.
        sentence.disregard(words for words, each in zip(sentence.mentions, own, strict=True) if _is_doubtful(each))
        passing = {
            words for words, each in zip(sentence.mentions, own, strict=True) if not lasts(each.code or each.best)
        }
        told_next = None
        if _REFERS_BACK.match(text, end):
            told_next = onset_told_next(Sentence(text, *sentence_bounds(sentences, end), []), len(own))
        wording = " ".join(sentence.words)
        lead_in = sentences.lead_in(start)
        heading = Sentence(text, *lead_in, []) if lead_in and _is_sided_heading(text, *lead_in) else None
        for mention, words in zip(own, sentence.mentions, strict=True):
            details = NO_DETAILS
            if words:
                places = _places(mention, sentence, words, heading, distant)
                details = _details(mention, sentence, words, wording, passing, places)
            if told_next and not details.onset and mention.assertion in CURRENT and (words in passing or len(own) == 1):
                details = replace(details, onset=told_next)
            if words and mention.assertion in CHARTED:
                subjects[len(detailed)] = DatedFinding(
                    sentence, words, words not in passing, mention.assertion in CURRENT
                )
            detailed.append(mention if details == NO_DETAILS else replace(mention, details=details))
    return with_onsets(text, sentences, detailed, subjects)


def with_dates(mentions: list[Mention], note_date: str | None) -> list[Mention]:
    """Turns "three days ago" into a date."""

    def dated_mention(mention: Mention) -> Mention:
        onset, abatement = dated(mention.details.onset, note_date), dated(mention.details.abatement, note_date)
        return replace(mention, details=replace(mention.details, onset=onset, abatement=abatement))

    return [dated_mention(each) if each.details.onset or each.details.abatement else each for each in mentions]


def _is_doubtful(mention: Mention) -> bool:
    is_an_adjective = mention.text.endswith(("al", "ar"))  # "left supracondylar, distal fracture"
    return mention.code is None and (is_an_adjective or mention.confidence < _LEAST_CONFIDENCE)


def _is_sided_heading(text: str, start: int, end: int) -> bool:
    return end - start <= _LONGEST_HEADING and _SIDE.search(text, start, end) is not None


def _places(
    mention: Mention, sentence: Sentence, words: range, heading: Sentence | None, distant: DistantSides | None
) -> list[BodySite]:
    places = places_of(sentence, words)
    if heading:
        places = places_under(heading, sentence, words, places)
    # A denial takes no side from afar: it would then leave the other side standing.
    lacks_a_side = mention.assertion in CHARTED and len(places) < 2 and not any(place.side for place in places)
    if distant and lacks_a_side and (side := distant.side_of(mention, sentence, words, places)):
        return [replace(places[0] if places else BodySite(), side=side)]
    return places


def _details(
    mention: Mention, sentence: Sentence, words: range, wording: str, passing: set[range], places: list[BodySite]
) -> Details:
    has_time = mention.assertion in CHARTED and MAY_NAME_A_TIME.search(wording)
    is_current = mention.assertion in CURRENT
    return Details(
        body_sites=_news(places, mention.display),
        severity=severity_of(sentence, words) if _DEGREE.search(wording) else None,
        stage=stage_of(sentence, words) if "stage" in wording or "ckd" in wording else None,
        onset=onset_of(sentence, words, passing, is_current=is_current) if has_time else None,
        abatement=abatement_of(sentence, words) if has_time else None,
    )


def _news(places: Sequence[BodySite], display: str | None) -> tuple[BodySite, ...]:
    """FHIR asks for a body site only where the code does not say it: chest pain needs none."""
    implied = _sites_implied(display or "") if places else set()
    return tuple(places) if any(place.side or place.name not in implied for place in places) else ()


@lru_cache(maxsize=20_000)
def _sites_implied(display: str) -> set[str]:
    words = content_words(re.sub("(?i)ache", " ache", display))
    return {larger for site in body_sites.sites_implied(words) for larger in body_sites.with_larger(site)}
