"""Guards beside the reader: what is plainly denied or another's is never charted, whatever the reader says."""

import re
from collections.abc import Sequence

from snolink.nlp.reading.context import Assertion
from snolink.nlp.reading.windows import CandidateSpan, Outline

_LIGHT_WORDS = r"(?:\b(?:an?|any|the|acute|significant|obvious|known|recent|evidence|history|signs?|of)\b|[ \t])*"
_NOTHING_BETWEEN = re.compile(_LIGHT_WORDS, re.IGNORECASE)
_OR = re.compile(rf",? (?:or|nor)\b{_LIGHT_WORDS}", re.IGNORECASE)
_COMMA = re.compile(r", ?")
_ANSWERED_NO = re.compile(r"[ \t]*[:?][ \t]*(?:no|none|denie[sd])[ \t]*(?:[.;\r\n]|\Z)", re.IGNORECASE)
_EMPTY_BOX = re.compile(r"(?:\A|[\r\n])[ \t]*(?:\[ ?\]|[☐□])[ \t]*\Z")
_NON = re.compile(r"\bnon-\Z", re.IGNORECASE)
_DENIES = re.compile(r"no|denie[sd]|without|negative for|no evidence (?:of|for)", re.IGNORECASE)
# "No pain relief" and "no asthma medicines" deny something else.
_NAMES_SOMETHING_ELSE = re.compile(r" (?:recurrence|progression|relief|change|improvement|medic\w+|treatment)\b")
_DOUBLE_DENIAL = re.compile(r"(?:\b(?:not|never|rarely|seldom|hardly|until)|n't)\b[^.,;]*\Z", re.IGNORECASE)
_OF_SECTION: dict[str | None, Assertion] = {"family_history": Assertion.FAMILY, "immunizations": Assertion.HYPOTHETICAL}
_OF_THE_PATIENT = re.compile(r"\b(?:s?he|patient|pt|personal\w*|herself|himself|self|own|had)\b", re.IGNORECASE)
_ALSO_OWN = re.compile(r"\b(?:personal|own)\b", re.IGNORECASE)
_ANSWERED_YES = re.compile(r"[ \t]*[:?][ \t]*yes\b", re.IGNORECASE)
_HAS = re.compile(rf" (?:also )?(?:has|had|died of)\b{_LIGHT_WORDS}", re.IGNORECASE)
_SENTENCE = 200
_SURELY_A_LIST = 4
_FARTHEST = 40


def never_charted(outline: Outline, candidates: Sequence[CandidateSpan]) -> dict[int, Assertion]:
    """By the candidate's number, the assertion that outranks those which are charted."""
    verdicts = dict.fromkeys(_in_a_denied_list(outline, candidates), Assertion.ABSENT)
    for number, (start, end, *_) in enumerate(candidates):
        if _is_denied_by_form(outline.text, start, end):
            verdicts[number] = Assertion.ABSENT
        opening = max(outline.sentences.around(start)[0], start - _SENTENCE)
        assertion = _OF_SECTION.get(outline.sections.at(start))
        is_own = _OF_THE_PATIENT.search(outline.text, opening, start) or _ANSWERED_YES.match(outline.text, end)
        if assertion and not is_own:
            verdicts[number] = assertion
        elif _is_said_of_another(outline, opening, start) and not _ALSO_OWN.search(outline.text, opening, start):
            verdicts[number] = Assertion.FAMILY
    return verdicts


def _is_said_of_another(outline: Outline, opening: int, start: int) -> bool:
    """As in "Her mother has gout" and "family history of gout"."""
    cue = outline.last_cue(opening, start)
    if cue and cue.group == "family":
        return (
            outline.text.endswith("of", 0, cue.end)
            and _NOTHING_BETWEEN.fullmatch(outline.text, cue.end, start) is not None
        )
    is_subject = cue and cue.is_person and outline.text[opening : cue.start].lower() in ("his ", "her ", "my ")
    return bool(cue and is_subject and _HAS.fullmatch(outline.text, cue.end, start))


def _is_denied_by_form(text: str, start: int, end: int) -> bool:
    """As in "Fever: no", "[ ] fever" and "non-diabetic"."""
    return bool(
        _ANSWERED_NO.match(text, end)
        or _EMPTY_BOX.search(text, max(start - _FARTHEST, 0), start)
        or _NON.search(text, max(start - len("non-"), 0), start)
    )


def _follows_a_denial(outline: Outline, start: int, end: int) -> bool:
    """Whether "no" or "denies" stands right before these words, and is about them."""
    text, cue = outline.text, outline.last_cue(max(start - _FARTHEST, 0), start)
    if not (cue and _DENIES.fullmatch(text, cue.start, cue.end) and _NOTHING_BETWEEN.fullmatch(text, cue.end, start)):
        return False
    is_a_question = text[end : end + 1] in (":", "?")  # in "Rash: no Cough: yes" the "no" answers the rash
    is_double = _DOUBLE_DENIAL.search(text, max(cue.start - _FARTHEST, 0), cue.start)  # "not without pain"
    return not (is_a_question or is_double or _NAMES_SOMETHING_ELSE.match(text, end))


def _in_a_denied_list(outline: Outline, candidates: Sequence[CandidateSpan]) -> set[int]:
    """The numbers of those that follow a denial, and of the lists that they begin."""
    text, denied = outline.text, set()
    members: list[int] = []
    for number, (start, end, *_) in enumerate(candidates):
        last_end = candidates[members[-1]].end if members else start
        if members and start < last_end:
            members.append(number)  # "hip and knee pain" is two spans that overlap
        elif members and _OR.fullmatch(text, last_end, start):
            members.append(number)
            denied.update(members)
        elif members and _COMMA.fullmatch(text, last_end, start):
            # "No fever, cough for three days" may be two statements.
            members.append(number)
            denied.update(members[-_SURELY_A_LIST:-1] if len(members) >= _SURELY_A_LIST else ())
        else:
            members = [number] if _follows_a_denial(outline, start, end) else []
            denied.update(members)
    return denied
