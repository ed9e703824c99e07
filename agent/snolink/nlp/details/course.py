"""When a finding began, and when it ended."""

import re
from collections.abc import Container

from snolink.nlp.details.onset_features import CHANGING, DONE_TO_IT, NOT_THE_FIRST, ONLY_SEEN
from snolink.nlp.details.phrase import ARTICLES, Sentence, word_set
from snolink.nlp.details.site_phrases import place_stop
from snolink.nlp.details.time_cues import FROM_ANOTHER_DAY
from snolink.nlp.details.times import BEFORE_VISIT, DURATION, LENGTH, POINT, SINCE, when_of
from snolink.nlp.details.values import When

_REACH = 18
_WHICH = r"(?:[,(:-] )?(?:(?:which|that|and) )?(?:(?:he|she|it) )?(?:(?:has|have|had|was|were|is) )?(?:been )?"
_BEGAN = (
    r"(?:(?:first|initially|originally|apparently|all|just) )?"
    r"(?:started|starting|began|beginning|begun|developed|appeared|occurred|occurring|came on"
    r"|(?:with )?onset|diagnosed|dx|sustained|first (?:noted|noticed)|noticed)"
    r"(?: (?:suddenly|abruptly|gradually|acutely|insidiously))? "
)
_GOES_ON = r"(?:(?:present|going on|ongoing|persisting|had|lasting now|now|off and on|on and off|intermittently) )?"

_BEGAN_AFTER = re.compile(rf"{_WHICH}{_BEGAN}(?P<time>{POINT})")
_SINCE_AFTER = re.compile(rf"{_WHICH}{_GOES_ON}(?P<time>{SINCE}|{DURATION}(?!{FROM_ANOTHER_DAY}))")
_SINCE_EVENT = re.compile(rf"since (?:his |her |an? |the )(?:[a-z]+ ){{1,3}}?(?P<time>{POINT})")
_POINT_AFTER = re.compile(rf"(?:[(:-] |at (?:home|work|school) |some time |sometime )?(?P<time>{POINT})")
_LENGTH_BEFORE = re.compile(
    rf"(?<!- )(?<!\bto )(?<!\bor )(?<!twenty )(?<!thirty )(?<!than )(?<!half )(?<![\w./])(?P<time>{LENGTH})"
    r"(?:['’] )?(?:(?:- )?long )?(?:(?:history|hx) of|h/o|(?:worth )?of) $"
)
_HE = r"(?:, )?(?:(?:he|she|(?:the )?patient|pt|i) )?"
_DEVELOPED = (
    r"(?:(?:first|then|suddenly) )?(?:developed|(?:began|started)(?: (?:having|experiencing|noticing|with|to \w+))?"
    r"|(?:was |were )?diagnosed (?:with|as having)|suffered|sustained|noticed|(?:woke|awoke)(?: up)? with"
    r"|(?:had|noted|experienced) (?:the |an? )?(?:\w+ )?onset of) "
)
_BEGAN_BEFORE = re.compile(
    rf"(?:^|[,:] |\b(?:and|but|that|until|when|who) )(?P<time>{POINT})(?:,? ?when )?{_HE}(?:{_DEVELOPED})$"
    rf"|(?:diagnosed|hospitalized|woke|awoke|awakening|waking)(?: up)? (?P<diagnosed>{POINT})with $"
    rf"|(?:hospitalized|admitted) (?P<admitted>(?=in |on ){POINT})for (?:treatment of )?$"
)
_EVENT_BEFORE = re.compile(rf"(?P<time>{POINT})(?:, )?(?:he|she|(?:the )?patient) (?:had (?:an episode of )?)?$")
_SINCE_BEFORE = re.compile(
    rf"(?P<time>{SINCE}|{DURATION}(?:{BEFORE_VISIT})?){_HE}(?:has|have|had) (?:also )?(?:had|been having|noticed|noted"
    r"|been experiencing|experienced|developed|complained of|been|felt) (?:(?:[\w-]+ ){0,4}episodes of )?$"
    rf"|(?P<recent>(?:for|over) the (?:past|last) {LENGTH}){_HE}(?:felt|developed|noticed|noted|reports|complains of) $"
)
_OWN_LEAD = re.compile(
    r"\b(?:(?:history|hx|onset|episode|bout|attack) of|diagnosed with|(?:significant|notable|positive) for) $"
)
_OTHERS_LEAD = re.compile(
    r"\b(?:for|of|with|without|to|from|on|in|by|after|about|regarding|show\w*|reveal\w*|demonstrat\w+|found) $"
)
"""After these, a bare time is another's. In "surgery for colon cancer in 2005" it is the surgery's."""
_TREATED_LEAD = re.compile(
    r"(?<!significant )(?<!positive )(?<!today )(?<!here )(?<!presents )(?<!evaluation )\bfor $"
    r"|\b(?:free|treatment) of $"
)
_ONCE_LEAD = re.compile(r"(?<!has )(?<!have )(?<!s )(?<!also )\b(?:had|was|were) $")
""""She had a fever for three days" does not say which three."""
_BARE_NUMBER = re.compile(r"(?:about |around |approximately |~ )?\d+(?:/\d+)? ")
"""After a current finding it may be a measurement: "raised CK 1950", "poor vision 6/60"."""
_ENDED_AFTER = re.compile(
    rf"(?:[^.;]{{0,40}}?, )??{_WHICH}(?:(?:completely|fully|finally) )?"
    r"(?:resolved|cleared(?: up)?|subsided|healed|went away|in (?:complete )?remission)"
    rf"(?: completely| spontaneously)? (?P<time>{POINT}|{SINCE}|{DURATION})"
)
_HE_SAYS = r"(?:(?:he|she|(?:the )?patient) (?:says|states|reports|notes) (?:that )?)?"
_THEY = r"(?:they|these|(?:the |these |his |her )?(?:symptoms?|problems?|episodes|spells))"
_IT_BEGAN = re.compile(
    rf"{_HE_SAYS}(?:(?P<one>it|this(?: diagnosis| all)?)|{_THEY}|(?:date of )?(?:onset|injury)|doi) "
    rf"(?:{_BEGAN}|happened |was (?:made |given )?|: )(?P<time>{POINT})"
    rf"|{_HE_SAYS}(?:(?:(?P<it>it|this)|{_THEY}) ha(?:s|ve) (?:been (?:present|going on|ongoing|there)|persisted) "
    rf"|s?he has had (?:this|it|these|them|{_THEY}) )(?:now |off and on |on and off )?(?P<since>{SINCE}|{DURATION})"
    rf"|(?:duration|onset) : (?P<length>{LENGTH})(?:[.,;] |$)"
)
_EVENTS = word_set(
    """injury injured fall fell falling accident collision twisted struck hit slipped tripped sprained fractured broke
    jammed bitten stung fainted"""
)


def onset_of(sentence: Sentence, mention: range, passing: Container[range], *, is_current: bool) -> When | None:
    """`passing` are the mentions that do not last. Only they share a time with their list: in "diabetes, and a cough
    for two days", it is the cough's."""
    first, last = mention, mention
    while mention in passing and (earlier := sentence.listed_before(first)) and earlier in passing:
        first = earlier
    stop = place_stop(sentence, mention.stop)
    own_tail = sentence.text(stop, stop + _REACH)
    while is_current and last in passing and (later := sentence.listed_after(stop)) and later in passing:
        last, stop = later, place_stop(sentence, later.stop)
    lead, tail = _lead(sentence, first), sentence.text(stop, stop + _REACH)

    if found := _BEGAN_AFTER.match(own_tail) or _BEGAN_AFTER.match(tail):
        is_treatment = lead.endswith(" for ") and "start" in found[0]  # "warfarin for AF, started in 2019"
        return None if is_treatment else when_of(found["time"])
    modifiers = sentence.text(sentence.phrase_start(mention.start), mention.start)
    if NOT_THE_FIRST.search(modifiers) or (CHANGING.search(modifiers) and mention not in passing):
        return None
    is_an_accident = not _EVENTS.isdisjoint(sentence.words[mention.start : mention.stop]) and not lead.endswith("for ")
    owns_the_time = is_an_accident or _OWN_LEAD.search(lead) or not _OTHERS_LEAD.search(lead)
    if owns_the_time and (found := _POINT_AFTER.match(own_tail) or _POINT_AFTER.match(tail)):
        when = when_of(found["time"])
        is_only_seen = when and when.ago in ONLY_SEEN and not (is_an_accident or re.search(rf"{_DEVELOPED}$", lead))
        is_a_value = is_current and _BARE_NUMBER.fullmatch(found["time"])
        return None if is_only_seen or is_a_value else when
    if found := _BEGAN_BEFORE.search(lead):
        is_older = found["admitted"] and (is_current or mention not in passing)
        return None if is_older else when_of(found["time"] or found["diagnosed"] or found["admitted"])
    if (found := _SINCE_EVENT.match(tail)) and not _TREATED_LEAD.search(lead):
        return when_of(found["time"])
    if (found := _EVENT_BEFORE.match(lead)) and not DONE_TO_IT.match(own_tail):
        return when if (when := when_of(found["time"])) and when.ago not in ONLY_SEEN else None
    if (found := _SINCE_AFTER.match(tail)) and (" had " in found[0] or not _TREATED_LEAD.search(lead)):
        is_anchored = found["time"].startswith(("since", "dating")) or " the " in found["time"]
        if found["time"].startswith("in "):  # "two falls in the last year" does not date the first
            return None
        return when_of(found["time"]) if is_anchored or (is_current and not _ONCE_LEAD.search(lead)) else None
    found = _SINCE_BEFORE.search(lead) or _LENGTH_BEFORE.search(lead)
    if found and re.search(r"\b(?:after|following|within|(?<!has )had) (?:an? )?$", lead[: found.start()]):
        return None
    if not found:
        return None
    if mention in passing and not is_current:
        return None
    return when_of(found["time"] or found["recent"])


def onset_told_next(following: Sentence, mentions: int) -> When | None:
    """ "It began three days ago" speaks of the sentence before it, if that has only one finding. "Symptoms" are all."""
    found = _IT_BEGAN.match(following.text(0, _REACH))
    if not found or (mentions > 1 and (found["one"] or found["it"])):
        return None
    return when_of(found["time"] or found["since"] or found["length"])


def abatement_of(sentence: Sentence, mention: range) -> When | None:
    stop = place_stop(sentence, mention.stop)
    found = _ENDED_AFTER.match(tail := sentence.text(stop, stop + _REACH))
    if not found or any(map(sentence.mention_at, range(stop, stop + tail.count(" ", 0, found.end())))):
        return None
    return when_of(found["time"])


def _lead(sentence: Sentence, mention: range) -> str:
    """The words before the mention's noun phrase."""
    first = sentence.phrase_start(mention.start)
    first -= sentence.word(first - 1) in ARTICLES
    return sentence.text(first - _REACH, first)
