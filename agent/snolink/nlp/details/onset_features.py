"""What speaks for and against a time being the one at which a finding began. Each feature has a name."""

import re
from typing import NamedTuple

from snolink.nlp.details.phrase import Sentence, ends_a_phrase
from snolink.nlp.details.time_cues import TimeCue
from snolink.nlp.details.times import BEFORE_VISIT

ONLY_SEEN = ("P0D", "P1D")
"""She has a headache today, but that need not be when it began."""
RULED_OUT = frozenset([
    "day of a test", "day of a visit", "day of its treatment", "only seen today", "bare number", "not the first",
    "went on at the time", "time of a change", "length of a treatment", "length that is over", "no link",
])  # fmt: skip
"""No other feature outweighs one of these: a scan's date is not the day on which a cyst began."""
DONE_TO_IT = re.compile(r"(?!(?:occurr|sustain|start|diagnos|develop|happen|appear|notic|locat|associ))\w+(?:ed|sewn) ")
""""An abscess lanced in May" did not begin then."""
NOT_THE_FIRST = re.compile(r"\b(?:last|latest|another|second|improv\w+|repeat|quit|stopped) ")
CHANGING = re.compile(r"\b(?:worse\w*|increas\w+|recurrent) ")
_NEAR = 5
"""In words."""

# What a run of words tells of. Each pattern matches the beginning of a word.
_BEGINNING = re.compile(
    r"\b(?:develop|beg[aiu]n|start|onset|notic|sustain|suffer|bec[ao]me|diagnosed|dx|found to|got |a?woke|awaken"
    r"|waking|occurr|happen|sudden|came on|appeared|until)"
)
_ACCIDENT = re.compile(
    r"\b(?:injur|fall |fell|accident|collision|twist|struck|hit |slipp|tripp|sprain|fractur|broke|jamm|bitten|stung"
    r"|punch|lift|playing|pop |threw|bump|lacerat|trauma|pinned|landed)"
)
_HAVING = re.compile(r"\b(?:ha[sd] |have |having |experienc|felt |feel|complain|report|not(?:ed|es) |been |c/o )")
_TEST = re.compile(
    r"scop|graph|gram |\b(?:biops|check|test|scan|stud[yi]|ultras|echo|imag|reveal|show|demonstr|confirm|exam"
    r"|(?:mri|h?ct|pet|cxr|e[cek]g|rays?|labs?|films?) )"
)
_TREATMENT = re.compile(
    r"ectom|otom|ostom|plast|pexy|\b(?:surg|operat|repair|replace|remov|resect|excis|transplant|bypass|stent|fusion"
    r"|fixation|inject|therap|treat|medicat|prescri|antibiot|chemo|radiation|vaccin|underw|undergo|perform|deliver"
    r"|requir|(?:s/p|post|mg|done|took|taken|takes|taking|given|placed|put|tried|used|using|started on) )"
)
_VISIT = re.compile(
    r"\b(?:present(?:ed|s|ation)|admi[st][st]|hospitaliz|discharged|transferred|refer|follow|visit|appoint|evaluat"
    r"|(?:seen|saw|clinic|office) )"
)
_COURSE = re.compile(
    r"\b(?:resolv|improv|clear|heal(?!th)|stop|quit|discontin|control|recur|continu|constant|stable|better|unchang"
    r"|remission|negative|denie|still|another|chronic|long|more |wors(?:e|ened) "
    r"|(?:no|not|none|never|free|last|again|will|would|should|may|if|prior|previous) )"
)
"""These tell how something went on, and not that it began."""
_WENT_ON = re.compile(r"\b(?:continu|still |recurre(?:nce|d)|been worse)")
_CHANGE = re.compile(r"\b(?:resolved|healed|cleared|subsided|improved|better|worse(?:ned)?|constant|stopped|quit) ")
_ONCE = re.compile(r"(?<!has )(?<!have )(?<!had )(?<!also )\b(?:had(?! had| been)|was|were) ")
_HISTORY = re.compile(r"\b(?:history|hx|h/o|pmh) ")
_BREAK = re.compile(r"; |\b(?:but|however|although|though|because|whereas|who|which|then|later|now|subsequently) ")
_NEW_CLAUSE = re.compile(r"(?:,|\band) (?:he|she|the patient|his|her|they|i|we|it|is|was|has|had|also) ")
_OPENING = re.compile(r"(?:^|[,:;-] |\b(?:and|but|that|who|then|states|says|reports|also|starting|beginning|until) )$")
_PAST_TENSE = re.compile(r"(?<!has )(?<!have )(?<!had )(?<!also )\b(?:had|was|were|felt|became|experienced) ")
_SAME_TIME = re.compile(
    r"\b(?:since (?:then |that |the \w+ [.,]|[.,;])|immediate|at th(?:at|e) time|same time|simultaneous)"
)
_WITH_IT = re.compile(r"\b(?:associated|accompan\w+|along with) ")
_LATER = re.compile(r"\b(?:then|later|subsequent\w*|next|eventually|ultimately|now|currently|recent\w*|after\w*) ")
_IN_A_LIST = frozenset(["and", "with", "of", "in", "the", "a", "his", "her", "some"])


class DatedFinding(NamedTuple):
    """The finding whose onset is sought."""

    sentence: Sentence
    words: range
    lasts: bool
    is_current: bool

    @property
    def wording(self) -> str:
        """With its modifiers."""
        return self.sentence.text(self.sentence.phrase_start(self.words.start), self.words.stop)

    def before(self, count: int) -> str:
        """The words before its modifiers."""
        first = self.sentence.phrase_start(self.words.start)
        return self.sentence.text(first - count, first)


def in_own_sentence(subject: DatedFinding, cue: TimeCue, *, is_nearest: bool) -> set[str]:
    sentence, is_before = subject.sentence, cue.words.start < subject.words.start
    between = range(cue.words.stop, subject.words.start) if is_before else range(subject.words.stop, cue.words.start)
    free = [sentence.words[place] for place in between if not sentence.mention_at(place)]
    gap, is_shared = "".join(f"{word} " for word in free), len(free) < len(between)
    # What the time or the finding, whichever comes first, may be the object of.
    lead = cue.before(8) if is_before else subject.before(8)
    lead = _NEW_CLAUSE.split(_BREAK.split(lead)[-1])[-1]
    clause = lead + gap + (cue.after(2) if not is_before else "")
    is_only_a_day = not cue.has_lasted and not _BEGINNING.search(gap + subject.before(4) if len(free) <= _NEAR else gap)
    is_accident = _ACCIDENT.search(subject.wording)
    following = sentence.text(subject.words.stop, subject.words.stop + 1)
    return _of_both(subject, cue) | _named({
        "day of a test": is_only_a_day and (_TEST.search(clause) or (is_before and cue.after(1) == ": ")),
        "day of a visit": is_only_a_day and subject.is_current and _VISIT.search(cue.before(6) + gap),
        "day of its treatment": is_only_a_day and (_TREATMENT.match(following) or DONE_TO_IT.match(following)),
        "only seen today": is_only_a_day and cue.wording == "today " and not is_accident,
        "went on at the time": _WENT_ON.search(gap + subject.before(4)),
        "time before finding": is_before,
        "time after finding": not is_before,
        "lasted, after finding": cue.has_lasted and not is_before,
        "time opens its clause": is_before and _OPENING.search(cue.before(2)),
        "side by side": len(between) < 2,
        "near": len(free) <= _NEAR,
        "another time is nearer": not is_nearest,
        "only a list between": all(word in _IN_A_LIST or not ends_a_phrase(word) for word in free),
        "finding between": is_shared,
        "finding between, in a history": is_shared and not is_before and (subject.lasts or not subject.is_current),
        "beginning between": _BEGINNING.search(gap),
        "having between": _HAVING.search(gap),
        "treatment between": _TREATMENT.search(gap),
        "course between": _COURSE.search(gap),
        "history between": _HISTORY.search(gap),
        "break between": _BREAK.search(gap),
        "new clause between": _NEW_CLAUSE.search(gap[2:] if is_before else gap),
        "time of an earlier item": is_before and not _OPENING.search(cue.before(2)) and not cue.has_lasted
        and re.match(r"(?:\) )?(?:,|and) (?!he |she |the |when |at )", gap),
        "led by a beginning": _BEGINNING.search(lead),
        "led by a treatment": _TREATMENT.search(lead),
    })  # fmt: skip


def in_earlier_sentence(subject: DatedFinding, cue: TimeCue, distance: int, *, has_own_time: bool) -> set[str]:
    """The story may still be at the time that it last named."""
    sentence = subject.sentence
    lead, whole = sentence.text(0, subject.words.start), sentence.text(0, len(sentence.words))
    told = cue.before(16) + cue.after(16)
    is_linked = _SAME_TIME.search(whole) or any(link.search(lead) for link in (_WITH_IT, _PAST_TENSE, _BEGINNING))
    is_a_visit = not cue.has_lasted and _VISIT.search(cue.before(6)) and not _BEGINNING.search(told)
    return _of_both(subject, cue) | _named({
        "no link": not (is_linked or _ACCIDENT.search(told) or _HAVING.search(lead)),
        "day of a visit": is_a_visit and subject.is_current,
        "went on at the time": _WENT_ON.search(lead),
        "earlier sentence": True,
        "earlier by several": distance > 1,
        "earlier, beside its own": has_own_time,
        "earlier length": cue.has_lasted,
        "earlier beginning": _BEGINNING.search(told),
        "earlier accident": _ACCIDENT.search(told),
        "goes on at the same time": _SAME_TIME.search(whole),
        "goes on with what came with it": _WITH_IT.search(lead),
        "goes on in the past tense": _PAST_TENSE.search(lead),
        "goes on with a beginning": _BEGINNING.search(lead),
        "goes on later": _LATER.search(lead) and not _SAME_TIME.search(whole),
        "goes on with the course": _COURSE.search(lead) or _HISTORY.search(lead),
    })  # fmt: skip


def _of_both(subject: DatedFinding, cue: TimeCue) -> set[str]:
    """Wherever the time stands."""
    around = cue.before(6) + cue.after(6)
    is_recent = cue.when and cue.when.ago in ONLY_SEEN
    is_open = re.search("since|past|last|history|h/o", cue.wording) or re.match(BEFORE_VISIT, cue.after(6))
    return _named({
        "finding lasts": subject.lasts,
        "finding is an accident": _ACCIDENT.search(subject.wording),
        "finding is a reason": re.search(r"\b(?:for|to) (?:an? |his |her )?$", subject.before(2)),
        "length, of a past finding": cue.has_lasted and not subject.is_current,
        "length that is over": cue.has_lasted and not is_open and _ONCE.search(cue.before(6)),
        "length, in the past tense": cue.has_lasted and not is_open and _PAST_TENSE.search(cue.before(12)),
        "length of a treatment": cue.wording.endswith(" of ") and _TREATMENT.search(cue.after(2)),
        "not the first": NOT_THE_FIRST.search(subject.wording) or (subject.lasts and CHANGING.search(subject.wording)),
        "time of a change": _CHANGE.search(cue.before(3)),
        "length up to today": cue.has_lasted and is_open and subject.is_current,
        "today or yesterday": is_recent and not _ACCIDENT.search(subject.wording),
        "bare number": subject.is_current and re.fullmatch(r"[\d/]{1,5} ", cue.wording),
        "time of a beginning": _BEGINNING.search(around),
        "time of an accident": _ACCIDENT.search(cue.before(10) + cue.after(10)),
        "time of a treatment": _TREATMENT.search(cue.before(6)),
        "time of a course": _COURSE.search(cue.before(3)),
    })  # fmt: skip


def _named(features: dict[str, object]) -> set[str]:
    return {name for name, holds in features.items() if holds}
