"""The onset of a finding that stands apart from its time: "she twisted her knee on the stairs three days ago".

A time belongs to the findings of its clause, unless the clause also tells of something else that has a time.
"""

import re
from collections.abc import Container
from typing import NamedTuple

from snolink.nlp.details.phrase import Sentence, word_set
from snolink.nlp.details.times import BEFORE_VISIT, DURATION, LENGTH, POINT, SINCE, when_of
from snolink.nlp.details.values import When

ONLY_SEEN = ("P0D", "P1D")
"""She has a headache today, but that need not be when it began."""
FROM_ANOTHER_DAY = (
    rf"(?!(?:' s |' |duration )?(?!{BEFORE_VISIT})(?:prior|before|after|earlier|later|previously|until|last|in \d+"
    r"|at a time|each|every|per|a day|when|then|following) )"
)
_REACH = 16
"""The most words between a finding and a time that follows it."""
_TIME = re.compile(rf"(?<![^ ])(?:(?P<lasted>{SINCE}|{DURATION}{FROM_ANOTHER_DAY})|{POINT})")
_ANOTHER_EVENT = re.compile(
    r"ectom|otom|ostom|plast|scop|graph|gram |pexy|\b(?:surg|operat|repair|replace|remov|resect|excis|biops|transplant"
    r"|bypass|stent|fusion|fixation|inject|therap|treat|medicat|prescri|antibiot|chemo|radiation|vaccin|admi[st][st]"
    r"|hospital |hospitaliz|discharged|underw|undergo|refer|follow|visit|appoint|check|test|scan|stud[yi]|ultras|echo"
    r"|imag|reveal|show|demonstr|confirm|resolv|improv|clear|heal|stop|quit|discontin|control|manag|recur|continu"
    r"|increas|constant|permanent|frequen|intens|stable|better|unchang|remission|negative|denie|deliver|birth|died|fail"
    r"|smok|drink|work[ei])|\b(?:s/p|post|mg|mri|ct|rays?|labs?|care|seen|seeing|saw|done|took|taken|takes|taking|given"
    r"|placed|put|tried|used|using|no|not|none|never|free|off|last|recent|recently|again|more|worse|worsened|will|would"
    r"|should|if|until|on \w+ (?:for|since)) "
)
"""The time is this one's, or is no beginning."""
DONE_TO_IT = re.compile(r"(?!(?:occurr|sustain|start|diagnos|develop|happen|appear|notic|locat))\w+(?:ed|sewn) ")
""""An abscess lanced in May" did not begin then."""
_BREAK = r"; |(?<!\d ): |\b(?:but|however|although|though|because|whereas|who) "
_NEW_CLAUSE = re.compile(
    rf"{_BREAK}|\b(?:so|then|since|after|due|secondary|for which|when \w+ had) "
    r"|(?:,|\band) (?:he|she|the patient|his|her|they|i|we|it|is|was|has|had|also|now) "
)
_LATER_CLAUSE = re.compile(rf"{_BREAK}|\b(?:which|later|then|since|now|due|secondary|from|history|arrived|came) ")
_EARLIER_CLAUSES = re.compile(rf"^.*(?:{_BREAK}|\bthat |(?:,|\band) (?=(?:he|she|the patient|then|now|has|had|was) ))")
_OPENS_A_CLAUSE = re.compile(
    r"(?:^|[,:;] |\b(?:and|but|that|who|then|states|says|reports|however|starting|beginning)"
    r" |(?:well|health|state|fine|asymptomatic) (?:up )?until |\b(?:a?woke|awakening|waking) (?:up )?"
    r"|\b(?:began|occurred) )$"
)
_BEGINS = re.compile(
    r"\b(?:develop|beg[aiu]n|start|onset|notic|sustain|suffer|bec[ao]me|diagnosed|found to have|got "
    r"|a?woke|awaken|waking)"
)
_HAS = re.compile(r"\b(?:ha[sd] |have |having |experienc|felt |feel|complain|report|not(?:ed|es) |been |does )")
_HAD_ONCE = re.compile(r"(?<!has )(?<!have )(?<!had )(?<!also )\b(?:had|was|were) ")
_IS_A_REASON = re.compile(r"(?<!presents )(?<!today )(?<!here )\bfor (?:\w+ )?$")
_ILLNESS = re.compile(
    rf"(?<![^ ])(?<!- )(?<!than )(?<!after )(?P<length>{LENGTH})(?:(?:history|hx) of|h/o|of) "
    rf"|(?<![^ ])(?P<time>(?!of ){DURATION}|{LENGTH}ago )(?=(?:, )?(?:associated )?with )"
)
_THEN = re.compile(r"\b(?:(?:ever )?since (?:then |that time |[.,;] |$)|immediate(?:ly)? )")
_EVENTS = word_set(
    """injury injured fall fell falling accident collision twisted struck hit slipped tripped sprained fractured broke
    jammed bitten stung fainted"""
)


class _Clause(NamedTuple):
    time: re.Match[str]
    words: str
    """Without the finding's own, and the time's."""


def is_an_event(sentence: Sentence, mention: range) -> bool:
    """What happens in a moment began when it happened, even if that was today."""
    return not _EVENTS.isdisjoint(sentence.words[mention.start : mention.stop])


def onset_in_clause(sentence: Sentence, mention: range, passing: Container[range], *, is_current: bool) -> When | None:
    """`passing` are the mentions that do not last. Only they share a time with others."""
    lead, is_event = sentence.text(mention.start - 2 * _REACH, mention.start), is_an_event(sentence, mention)
    clause = _time_after(sentence, mention, lead, passing if is_current or is_event else ())
    clause = clause or _time_before(sentence, mention, lead, passing)
    if clause is None:
        return _of_its_illness(sentence, mention, passing) if is_current and mention in passing else None
    time, when = clause.time[0], when_of(clause.time[0])
    if clause.time["lasted"]:
        reaches_today = re.search("since|dating|past|last", time) or not _HAD_ONCE.search(clause.words)
        is_said_of_it = _HAS.search(clause.words) or _BEGINS.search(clause.words) or not time.startswith(("of ", "in "))
        return when if is_current and reaches_today and is_said_of_it and not is_event else None
    if is_event or _BEGINS.search(clause.words):
        return when
    is_an_episode = mention in passing and _HAS.search(clause.words) and not re.fullmatch(r"[\d/]{1,5} ", time)
    return when if is_an_episode and when and when.ago not in ONLY_SEEN else None


def _time_after(sentence: Sentence, mention: range, lead: str, sharing: Container[range]) -> _Clause | None:
    tail = sentence.text(mention.stop, mention.stop + 2 * _REACH)
    time = _TIME.search(tail)
    if not time or (distance := tail.count(" ", 0, time.start())) > _REACH:
        return None
    gap = tail[: time.start()]
    words = _EARLIER_CLAUSES.sub("", lead) + gap
    others = _mentions_in(sentence, range(mention.stop, mention.stop + distance))
    is_list = others or re.search(r", (?!which|that|with)|\band ", gap)
    is_shared = all(each in sharing for each in (mention, *others)) and (_HAS.search(words) or _BEGINS.search(words))
    if (is_list and not is_shared) or _NEW_CLAUSE.search(gap) or DONE_TO_IT.match(gap) or _IS_A_REASON.search(lead):
        return None
    return None if _ANOTHER_EVENT.search(words) else _Clause(time, words)


def _time_before(sentence: Sentence, mention: range, lead: str, sharing: Container[range]) -> _Clause | None:
    """ "Two weeks ago, on holiday, she developed cramps and a rash"."""
    time = max(_TIME.finditer(lead), key=re.Match.start, default=None)
    if not time or not (opening := _OPENS_A_CLAUSE.search(lead, 0, time.start())):
        return None
    gap = lead[time.end() :]
    others = _mentions_in(sentence, range(mention.start - gap.count(" "), mention.start))
    if others and not all(each in sharing for each in (mention, *others)):
        return None
    if _LATER_CLAUSE.search(gap) or _ANOTHER_EVENT.search(gap + sentence.text(mention.stop, mention.stop + 1)):
        return None
    words = opening[0] + gap
    is_told = _BEGINS.search(words) or _HAS.search(gap) or is_an_event(sentence, mention)
    return _Clause(time, words) if is_told else None


def _of_its_illness(sentence: Sentence, mention: range, passing: Container[range]) -> When | None:
    """One of the symptoms of an illness: "two days of fever with chills", "fever for a week, with sweats and aches"."""
    lead = sentence.text(0, mention.start)
    time = max(_ILLNESS.finditer(lead), key=re.Match.start, default=None)
    if not time or _HAD_ONCE.search(lead[: time.start()][-12:]):
        return None
    first, gap = lead.count(" ", 0, time.end()), lead[time.end() :]
    # The illness is named after "two days of", and before "for a week, with".
    others = _mentions_in(sentence, range(first if time["length"] else max(first - _REACH, 0), mention.start))
    is_listed = re.search(r"(?:, |\b(?:and|with|associated) )(?:[\w-]+ ){0,3}$", lead) and gap.count(" ") <= 2 * _REACH
    has_its_own = _TIME.search(gap + sentence.text(mention.start, mention.stop + _REACH // 2))
    if not (others and is_listed) or has_its_own or any(each not in passing for each in others):
        return None
    told = gap if time["length"] else _EARLIER_CLAUSES.sub("", lead[: time.start()]) + gap
    if _NEW_CLAUSE.search(gap) or _LATER_CLAUSE.search(gap) or _ANOTHER_EVENT.search(told):
        return None
    return when_of(time["length"] or time["time"])


def dates_from_the_event(sentence: Sentence, mention: range) -> bool:
    """Whether the finding began with what an earlier sentence told: "she has had pain since then"."""
    clause = _EARLIER_CLAUSES.sub("", sentence.text(0, mention.start)) + sentence.text(mention.stop, mention.stop + 8)
    return bool(_THEN.search(clause) or _THEN.match(sentence.text(0, 4))) and not _ANOTHER_EVENT.search(clause)


def time_of_event(sentence: Sentence) -> When | None:
    """The one time of a sentence that tells of an accident or a beginning."""
    wording = sentence.text(0, len(sentence.words))
    times = list(_TIME.finditer(wording))
    is_event = _BEGINS.search(wording) or "occurred " in wording or not _EVENTS.isdisjoint(sentence.words)
    return when_of(times[0][0]) if is_event and len(times) == 1 and not times[0]["lasted"] else None


def _mentions_in(sentence: Sentence, words: range) -> set[range]:
    return set(filter(None, map(sentence.mention_at, words)))
