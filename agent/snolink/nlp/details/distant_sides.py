"""The side of a finding whose own words give none: from its sentence, the subject of its paragraph, or its note.

Each step needs its text to name one side only, and no place that the finding could not lie in.
"""

import re
from bisect import bisect_right
from functools import cached_property

from snolink.nlp import body_sites
from snolink.nlp.details.phrase import ARTICLES, Sentence, word_set
from snolink.nlp.details.places import is_local
from snolink.nlp.details.side_cues import (
    LIMBS,
    MAY_NAME_A_SIDE,
    SideCue,
    are_near,
    is_one_at_a_time,
    is_paired,
    limb_of,
    side_cues,
    sites_in,
)
from snolink.nlp.details.site_phrases import PROCEDURE
from snolink.nlp.details.values import BodySite, Side
from snolink.nlp.mention import Mention
from snolink.nlp.reading.context import CURRENT
from snolink.text.sentences import Sentences

_LONGEST_SENTENCE = 500
"""In characters. A longer one is a list."""
_FARTHEST_AFTER = 12
"""Words between a finding and the place that follows it."""
_FARTHEST_SHARED = 4
"""The same, where that place is among the words of another finding."""
_FARTHEST_SUBJECT = 6
"""Sentences."""
_PARENTS_READ = 3
_PLACING = word_set(
    """of in on to at over along within from involving around behind under near through affecting fills fill blocking
    occluding occludes occluded surrounds surrounding involves affects affected"""
)
_LEADS_ELSEWHERE = re.compile(
    r"\b(?:radiat|extend|extension into|refer|travel|shoot|spread|compar|versus|vs |than |but |however|although|while "
    r"|whereas|also |as well|especially|more (?:on|in|so) |worse |most (?!likely)|greater|normal|unremarkable|clear "
    r"|intact|negative|status |s/p|history|contralateral|opposite|other |down |ly[i]ng|lies on|sleep)|;"
)
"""Between a finding and a side, these say that the side is another place's, or is only one of its two."""
_TELLS_OF_IT = re.compile(
    r"\b(?:show|reveal|demonstrat|contain|suggest|confirm|consistent|compatible|concerning|worrisome|represent|found "
    r"|with |for |there |is |are |was |were |has |have |had |became|become|due to|secondary to|holds?)|[:(] "
)
_EXPLAINS_IT = re.compile(
    r"(?:, [\d.]+ [cm]m )?(?:, |and )(?:most )?(?:possibl|probabl|likely|suspicious|suspect|consistent|rule out|r/o)"
)
_NEW_ITEM = re.compile(r"(?:, |\band )(?!(?:which|that|with|located|measuring|mostly|primarily|mainly|in|on|at) )")
_CROSSES = re.compile(
    r"hemipar|hemipleg|hemian|weak|numb|droop|neglect|paraly|palsy|stroke|cva|infarct|cerebr|brain|subdural|mca "
    r"|frontal|parietal|temporal|occipital|thalam|hemisph"
)
"""A lesion of the brain shows on the other side of the body."""
_NOT_OF_TODAY = ("past_history", "resolved_problems", "problem_list", "review_of_systems", "social_history",
                 "family_social_history", "allergies", "medications")  # fmt: skip
_OTHER_SIDE = re.compile(
    r"\b(?:contralateral|(?:opposite|other|either|each) (?:side|knee|hip|arm|leg|hand|foot|eye|ear))"
)
_NO_SUBJECT = re.compile(f"radiat|{_OTHER_SIDE.pattern}|{_CROSSES.pattern}")
_PLURAL = re.compile(
    r"\b(?:(?:knee|hip|leg|arm|hand|wrist|ankle|shoulder|elbow|eye|ear|breast|lung|kidney|joint|limb|cataract|shin|heel|thigh|cramp|spasm)s|feet"
    r"|extremities|diffuse|generalized|multiple|throughout|widespread|(?:extremity|pedal|pitting|leg|ankle) edema)\b"
)
_MIDLINE = re.compile(r"central|midline|canal|bilateral|diffuse|generalized|rheumatoid arth|osteoporosis", re.I)
_OF_THE_WHOLE_BODY = re.compile(
    r"\b(?:(?:knee|hip|leg|arm|hand|wrist|ankle|shoulder|elbow|eye|ear|breast)s|feet|extremities|generalized|elsewhere"
    r"|history|hx|donor|spine|back|neck)\b",
    re.I,
)
_LABEL = re.compile(r"[A-Za-z][\w/&' -]{0,35}:")
_TITLE = re.compile(
    r"(?i)[\w -]{0,20}(?:procedure|operation|exam|study|diagnos[ie]s|specimen|chief complaint|cc)[\w ()]{0,15}:"
    r"|(?:mri?|ct|x-?rays?|ultrasound|radiographs?) (?:of )?(?:the )?(?:left|right) "
)


class DistantSides:
    """Those of one note."""

    def __init__(self, text: str, sentences: Sentences) -> None:
        self._text, self._sentences = text, sentences
        self._read: dict[int, tuple[list[SideCue], frozenset[str]]] = {}
        self._sides_by_sites: dict[frozenset[str], set[Side]] = {}

    def side_of(self, mention: Mention, sentence: Sentence, words: range, named: list[BodySite]) -> Side | None:
        """`named` are the places, without a side, that the mention's own phrase names."""
        start, end = self._sentences.around(mention.start)
        sites = _sites_of(mention) | {place.name for place in named if place.name}
        if end - start > _LONGEST_SENTENCE or _MIDLINE.search(mention.text):
            return None
        side = self._from_sentence_or_story(mention, sentence, words, sites)
        return side or self._from_title(mention, sentence, words, sites)

    def _from_title(self, mention: Mention, sentence: Sentence, words: range, sites: frozenset[str]) -> Side | None:
        """What an operation or a scan of one limb finds is on that limb, unless its sentence places it elsewhere."""
        title = self._title_sites
        if not title or mention.assertion not in CURRENT or mention.section in _NOT_OF_TODAY:
            return None
        start, end = self._sentences.around(mention.start)
        cues, named = self._sentence_at(start)
        is_there = all(are_near(frozenset([site]), title) for site in sites | named)
        may_lie_there = any(map(limb_of, sites)) or is_local(sentence, words)
        if not (is_there and may_lie_there) or _OF_THE_WHOLE_BODY.search(f"{mention.display} {self._text[start:end]}"):
            return None
        side = self._from_note(title)
        return side if all(cue.side == side for cue in cues) else None

    def _from_sentence_or_story(
        self, mention: Mention, sentence: Sentence, words: range, sites: frozenset[str]
    ) -> Side | None:
        start = self._sentences.around(mention.start)[0]
        has_a_place = is_local(sentence, words) or any(map(limb_of, sites))
        if cues := self._sentence_at(start)[0]:
            # Short sight is of both eyes, unless its own sentence says otherwise.
            may_have_one = has_a_place or any(map(is_one_at_a_time, sites))
            return _from_sentence(sentence, words, sites, cues) if may_have_one else None
        wording = sentence.text(0, len(sentence.words))
        is_of_today = mention.assertion in CURRENT and mention.section not in _NOT_OF_TODAY
        if not (has_a_place and is_of_today) or _PLURAL.search(wording) or (sites and not any(map(is_paired, sites))):
            return None
        sites = sites or self._sentence_at(start)[1]
        is_known = sentence.word(sentence.phrase_start(words.start) - 1) in ("the", "this", "his", "her")
        return self._from_subject(start, sites, is_known=is_known) or self._from_note(sites or self._title_sites)

    def _from_subject(self, start: int, sites: frozenset[str], *, is_known: bool) -> Side | None:
        """ "The left knee was examined. There is an effusion." The subject holds up to a label or a line's end.

        A lung or a kidney is the subject only of what is known already: "the nodule", and not "a nodule".
        """
        for _ in range(_FARTHEST_SUBJECT):
            if start == 0 or _LABEL.match(self._text, start):
                return None
            earlier = self._sentences.around(start - 1)[0]
            wording = self._text[earlier:start].lower()
            if "\n" in wording.lstrip() or _NO_SUBJECT.search(wording):
                return None
            cues, its_sites = self._sentence_at(earlier)
            if cues:
                is_one_place = all(
                    cue.side == cues[0].side != "bilateral" and are_near(cue.sites, sites) for cue in cues
                )
                is_a_subject = any(map(is_paired if is_known else is_one_at_a_time, cues[0].sites))
                is_alone = all(are_near(frozenset([site]), cues[0].sites) for site in its_sites)
                return cues[0].side if is_one_place and is_a_subject and is_alone else None
            if not are_near(its_sites, sites):
                return None
            start, sites = earlier, sites or its_sites
        return None

    def _from_note(self, sites: frozenset[str]) -> Side | None:
        """The only side that the note gives this part of the body."""
        if not sites or not all(map(is_one_at_a_time, sites)) or self._speaks_of_the_other_side:
            return None
        if sites not in self._sides_by_sites:
            cues = [cue for _, cue in self._cues]
            is_named = any(_names(cue, sites) for cue in cues)
            self._sides_by_sites[sites] = {cue.side for cue in cues if is_named and _may_be(cue, sites)}
        sides = self._sides_by_sites[sites]
        return min(sides) if len(sides) == 1 and "bilateral" not in sides else None

    @cached_property
    def _title_sites(self) -> frozenset[str]:
        """What a report is of, where its title has a side: "PROCEDURE: Right knee arthroscopy"."""
        return next((cue.sites for start, cue in self._cues[:1] if _TITLE.match(self._text, start)), frozenset())

    @cached_property
    def _cues(self) -> list[tuple[int, SideCue]]:
        """Each with the start of its sentence."""
        starts = self._sentences.starts
        sided = {starts[bisect_right(starts, found.start()) - 1] for found in MAY_NAME_A_SIDE.finditer(self._text)}
        return [(start, cue) for start in sorted(sided) for cue in self._sentence_at(start)[0]]

    @cached_property
    def _speaks_of_the_other_side(self) -> bool:
        return _OTHER_SIDE.search(self._text.lower()) is not None

    def _sentence_at(self, start: int) -> tuple[list[SideCue], frozenset[str]]:
        """Its cues, and every site that it names."""
        if start not in self._read:
            end = self._sentences.around(start)[1]
            is_sided = MAY_NAME_A_SIDE.search(self._text, start, end)
            cues = side_cues(Sentence(self._text, start, end, [])) if is_sided else []
            self._read[start] = cues, sites_in(self._text[start:end])
        return self._read[start]


def _sites_of(mention: Mention) -> frozenset[str]:
    """By its words or, failing those, by its concept's parents: a hiatal hernia is one of the diaphragm."""
    above = [step.display for step in reversed(mention.traversal)][:_PARENTS_READ]
    return next(filter(None, map(sites_in, [f"{mention.text} {mention.display or ''}", *above])), frozenset())


def _names(cue: SideCue, sites: frozenset[str]) -> bool:
    """A cuff on the right arm says nothing of a clavicle, so a whole limb names only itself."""
    exact = cue.sites - set(LIMBS)
    return not body_sites.are_apart(set(exact), set(sites)) if exact else bool(cue.sites) and cue.sites >= sites


def _may_be(cue: SideCue, sites: frozenset[str]) -> bool:
    """A bare "on the left" may speak of any part, but a bare "bilaterally" is mostly said of the lungs and pulses."""
    return are_near(cue.sites, sites) if cue.sites else cue.side != "bilateral"


def _from_sentence(sentence: Sentence, mention: range, sites: frozenset[str], cues: list[SideCue]) -> Side | None:
    if len({cue.side for cue in cues}) > 1:
        return None
    own = sentence.text(mention.start, mention.stop)
    for cue in cues:
        is_before = cue.words.start < mention.start
        between = range(cue.words.stop, mention.start) if is_before else range(mention.stop, cue.words.start)
        gap = sentence.text(between.start, between.stop)
        whole = sentence.text(min(cue.words.start, mention.start), max(cue.words.stop, mention.stop))
        if not are_near(cue.sites, sites) or _LEADS_ELSEWHERE.search(gap):
            continue
        if is_before and not cue.sites and _CROSSES.search(whole):
            continue
        if _CROSSES.search(sentence.text(cue.words.start, cue.words.stop)) and is_before and not _CROSSES.search(own):
            continue
        if not is_before and _closes_the_item(sentence, cue, sites, gap):
            return cue.side
        if not all(are_near(frozenset([site]), cue.sites or sites) for site in sites_in(gap)):
            continue
        if _is_told_of(sentence, cue, mention, sites, gap) if is_before else _is_placed_by(sentence, cue, between, gap):
            return cue.side
    return None


def _is_told_of(sentence: Sentence, cue: SideCue, mention: range, sites: frozenset[str], gap: str) -> bool:
    """ "Films of the left knee show arthritis" tells of the knee. "Left knee surgery, arthritis" is a list."""
    is_of_a_pain = sentence.word(cue.words.stop - 1) == "pain" and cue.sites
    if _EXPLAINS_IT.match(gap) or (
        is_of_a_pain and sites and gap in (", ", "and ")
    ):  # "left flank pain, ureteral stone"
        return True
    link = _TELLS_OF_IT.search(gap)
    if link is None:
        return not _NEW_ITEM.search(gap) and cue.words.stop >= sentence.phrase_start(mention.start) - 1
    return not re.search(r"\band (?:he|she|the patient|his|her|a history) ", gap) and "," not in gap[: link.start()][2:]


def _closes_the_item(sentence: Sentence, cue: SideCue, sites: frozenset[str], gap: str) -> bool:
    """In a list of diagnoses a last label is of the whole item: "Varicose veins with an ulcer, right leg"."""
    if sentence.word(cue.words.stop) not in ("", ".", ";") or PROCEDURE.search(sentence.word(cue.words.stop - 1)):
        return False
    is_one_item = re.fullmatch(r"(?:(?:with|and) (?:[\w'-]+ ){1,5}){1,2}, ", gap)
    may_have_a_side = not sites or any(map(is_paired, sites))
    return bool(is_one_item) and may_have_a_side and are_near(sites_in(gap), cue.sites or sites)


def _is_placed_by(sentence: Sentence, cue: SideCue, between: range, gap: str) -> bool:
    """ "Pain with any movement of her left shoulder"."""
    last = sentence.phrase_start(cue.words.start) - 1
    last -= sentence.word(last) in ARTICLES
    is_placing = sentence.word(last) in _PLACING or sentence.word(cue.words.start) == "bilaterally"
    is_anothers = sentence.mention_at(cue.words.stop - 1) or sentence.mention_at(cue.words.stop)
    farthest = _FARTHEST_SHARED if is_anothers else _FARTHEST_AFTER
    return is_placing and len(between) <= farthest and not _NEW_ITEM.search(gap)
