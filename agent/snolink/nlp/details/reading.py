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
from snolink.nlp.details.distant_times import dates_from_the_event, time_of_event
from snolink.nlp.details.phrase import Sentence
from snolink.nlp.details.places import places_of, places_under
from snolink.nlp.details.side_cues import MAY_NAME_A_SIDE
from snolink.nlp.details.times import DATE, counted_from, dated, when_of
from snolink.nlp.details.values import NO_DETAILS, BodySite, Details, When
from snolink.nlp.mention import Mention
from snolink.nlp.reading.context import CHARTED, CURRENT
from snolink.pulse import pulse
from snolink.text.sentences import Sentences
from snolink.text.words import content_words

_LONGEST_SENTENCE = 1_000
"""A longer one is read in pieces, so that the work on a list does not grow with its square."""
_LONGEST_HEADING = 60
_FARTHEST_EVENT = 3
"""In sentences."""
_LEAST_CONFIDENCE = 0.3
# Most sentences hold none of these, and need no closer look.
_SIDE = re.compile(r"\b(?:left|right)\b", re.I)
_DEGREE = re.compile("mild|moderate|severe")
_TIME = re.compile(
    r"\d\d|\d/|day|week|month|year|hour|since|night|morning|afternoon|evening|\b(?:age|in|x|wk|yr|mo|d|was)s?\b"
)
_THEN = re.compile("since|immediate")
_HAS_A_DATE = re.compile(r"\d/\d|\d{4}|day|week|month|year(?!s?[- ]old)|night|morning", re.I)
_ADMISSION_DATE = re.compile(r"(?:date of admission|admi(?:ssion|t) date|admitted): *", re.I)
_REFERS_BACK = re.compile(
    r"\s*(?:it|this|they|these|onset|duration|doi|date of"
    r"|(?:the )?patient|s?he|\w+ (?:symptom|problem|episode|spell)|symptom)",
    re.I,
)
_STAY_SUMMARY = re.compile(r"discharge (?:summary|diagnos|date)|date of discharge|hospital course|hospital day", re.I)
_EARLIER_VISIT = re.compile(
    r"\b(?:admitted|initially|originally|at that time|presented (?:\w+ ){0,5}(?:on|in) \d)|\d/\d.*presented"
)
_DATED_VISIT = re.compile(
    rf"\bon (?P<before>{DATE})(?:, )?(?:he|she|the patient) (?:presented|was admitted) "
    rf"|(?:presented|admitted) (?:\w+ ){{0,5}}?on (?P<after>{DATE})"
)


def with_details(
    text: str, mentions: list[Mention], sentences: Sentences, lasts: Callable[[str], bool]
) -> list[Mention]:
    """`mentions` are in the note's order. `lasts` says of a code whether it is chronic."""
    is_summary = _STAY_SUMMARY.search(text) is not None
    admitted = _day_of_admission(text) if is_summary else None
    distant = DistantSides(text, sentences) if MAY_NAME_A_SIDE.search(text) else None
    detailed = []
    for (start, end), group in groupby(mentions, lambda mention: _bounds(sentences, mention.start)):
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
            told_next = onset_told_next(Sentence(text, *_bounds(sentences, end), []), len(own))
        wording = " ".join(sentence.words)
        lead_in = sentences.lead_in(start)
        heading = Sentence(text, *lead_in, []) if lead_in and _is_sided_heading(text, *lead_in) else None
        for mention, words in zip(own, sentence.mentions, strict=True):
            details = NO_DETAILS
            if words:
                places = _places(mention, sentence, words, heading, distant)
                details = _details(mention, sentence, words, wording, passing, places)
            is_new = mention.assertion in CURRENT and words in passing
            if told_next and not details.onset and mention.assertion in CURRENT and (words in passing or len(own) == 1):
                details = replace(details, onset=told_next)
            if is_new and not details.onset and _THEN.search(wording) and dates_from_the_event(sentence, words):
                details = replace(details, onset=_last_event(text, sentences, start))
            if _is_days_ago(details.onset) and (is_summary or _EARLIER_VISIT.search(wording)):
                # "Three days of cough" counts from that day, where the note gives it.
                details = replace(details, onset=counted_from(details.onset, _day_of_visit(sentence) or admitted))
            detailed.append(mention if details == NO_DETAILS else replace(mention, details=details))
    return detailed


def with_dates(mentions: list[Mention], note_date: str | None) -> list[Mention]:
    """Turns "three days ago" into a date."""

    def dated_mention(mention: Mention) -> Mention:
        onset, abatement = dated(mention.details.onset, note_date), dated(mention.details.abatement, note_date)
        return replace(mention, details=replace(mention.details, onset=onset, abatement=abatement))

    return [dated_mention(each) if each.details.onset or each.details.abatement else each for each in mentions]


def _is_doubtful(mention: Mention) -> bool:
    is_an_adjective = mention.text.endswith(("al", "ar"))  # "left supracondylar, distal fracture"
    return mention.code is None and (is_an_adjective or mention.confidence < _LEAST_CONFIDENCE)


def _last_event(text: str, sentences: Sentences, start: int) -> When | None:
    """The time of the nearest of the sentences before that has one, within the paragraph."""
    for _ in range(_FARTHEST_EVENT):
        if start == 0:
            break
        start, end = _bounds(sentences, start - 1)
        if "\n" in text[start:end].lstrip():
            break
        if _HAS_A_DATE.search(text, start, end):
            return time_of_event(Sentence(text, start, end, []))
    return None


def _day_of_admission(text: str) -> When | None:
    label = _ADMISSION_DATE.search(text)
    date = label and re.match(DATE, Sentence(text, label.end(), label.end() + 30, []).text(0, 6))
    return when_of(date[0]) if date else None


def _day_of_visit(sentence: Sentence) -> When | None:
    found = _DATED_VISIT.search(sentence.text(0, len(sentence.words)))
    return when_of(found["before"] or found["after"]) if found else None


def _is_sided_heading(text: str, start: int, end: int) -> bool:
    return end - start <= _LONGEST_HEADING and _SIDE.search(text, start, end) is not None


def _bounds(sentences: Sentences, offset: int) -> tuple[int, int]:
    start, end = sentences.around(offset)
    start += (offset - start) // _LONGEST_SENTENCE * _LONGEST_SENTENCE
    return start, min(end, start + _LONGEST_SENTENCE)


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
    has_time = mention.assertion in CHARTED and _TIME.search(wording)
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


def _is_days_ago(when: When | None) -> bool:
    return when is not None and when.ago is not None and when.ago[-1] in "HDW"
