"""The last word on a concept decides: what a note or its addendum resolves, rules out or takes back does not stand."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from snolink.nlp.mention import Mention
from snolink.nlp.reading.context import CURRENT, Assertion, Course
from snolink.terminology.concepts import Concepts

ByCode = Mapping[str, Sequence[Mention]]
"""Mentions in the note's order."""


@dataclass(frozen=True, slots=True)
class Denial:
    """What the ledger keeps of an addendum's denial, since it has neither mentions nor the terminology."""

    code: str | None
    best: str
    course: str | None
    sides: list[str]


def is_denial(mention: Mention) -> bool:
    """One that is too unsure to have a code still ends what was affirmed of its best concept."""
    return mention.assertion is Assertion.ABSENT and mention.section != "family_history"


def denials_in(mentions: Iterable[Mention]) -> list[Denial]:
    said = ((each.code, each.best, each.course, each.details.sides) for each in filter(is_denial, mentions))
    return [Denial(code, best, course, sorted(sides)) for code, best, course, sides in dict.fromkeys(said)]


def takes_back(course: str | None, assertion: str) -> bool:
    """Whether a denial with this course takes back what was affirmed with this assertion."""
    if assertion == Assertion.HISTORICAL:  # ruling out a second embolism does not refute the first
        return course == Course.ENTERED_IN_ERROR
    return assertion == Assertion.POSSIBLE or (assertion == Assertion.PRESENT and course is not None)


def covers(said: Collection[str], sides: Collection[str]) -> bool:
    """Whether what is said of some sides holds for `sides`. What names none is said of all."""
    return not said or all(side in said for side in sides)


def broader_wordings(code: str, concepts: Concepts) -> list[str]:
    """ "No pneumonia" speaks of a lobar pneumonia. "No infection", said of an X-ray, does not speak of a cystitis."""
    above = (
        sorted(concepts.codes[node] for node in concepts.ancestors(concepts.index(code))) if code in concepts else []
    )
    return [each for each in above if each != code and not concepts.is_broad(each)]


def standing(code: str, affirmed: ByCode, denied: ByCode, concepts: Concepts) -> list[Mention]:
    """The affirmed mentions of `code` that nothing after them takes back, each as the end of the note leaves it."""
    wordings = [code, *broader_wordings(code, concepts)]
    denials = [mention for wording in wordings for mention in denied.get(wording, ())]
    endings = [mention for wording in wordings for mention in affirmed.get(wording, ()) if mention.course]
    # "Pneumonia in 2015, resolved" ends another episode than today's.
    endings = [mention for mention in endings if mention.section != "past_history"]

    # "No right pneumothorax" leaves the left one. A mention without a side may be of any side that the note affirms.
    by_sides = defaultdict(list)
    every_side = frozenset().union(*(mention.details.sides for mention in affirmed[code]))
    for mention in affirmed[code]:
        by_sides[mention.details.sides or every_side].append(mention)
    kept = [
        mention
        for sides, mentions in by_sides.items()
        for mention in _not_taken_back(code, mentions, _covering(denials, sides), _covering(endings, sides))
    ]
    return sorted(kept, key=lambda mention: mention.start)


def _covering(mentions: list[Mention], sides: frozenset[str]) -> list[Mention]:
    return [mention for mention in mentions if covers(mention.details.sides, sides)]


def _not_taken_back(
    code: str, mentions: list[Mention], denials: list[Mention], endings: list[Mention]
) -> list[Mention]:
    taken_back_at = {
        assertion: _last_start([each for each in denials if takes_back(each.course, assertion)])
        for assertion in {mention.assertion for mention in mentions}
    }
    kept = [mention for mention in mentions if mention.start > taken_back_at[mention.assertion]]

    ending = max(endings, key=lambda mention: mention.start, default=None)
    gone_at = _last_start([each for each in denials if each.code == code])
    return [_at_the_end(mention, ending, gone_at) for mention in kept]


def _at_the_end(mention: Mention, ending: Mention | None, gone_at: int) -> Mention:
    if mention.assertion not in CURRENT:
        return mention
    if ending and ending.start > mention.start:
        return replace(
            mention,
            assertion=Assertion.HISTORICAL,
            course=ending.course,
            status_confidence=min(mention.statement_confidence, ending.status_confidence),
            status_is_sure=mention.status_is_sure and ending.status_is_sure,
        )
    # "Presented with nausea ... denies nausea": it was true, but whether it still is, the note leaves open.
    return replace(mention, status_is_sure=False) if gone_at > mention.start else mention


def _last_start(mentions: Sequence[Mention]) -> int:
    return max((mention.start for mention in mentions), default=-1)
