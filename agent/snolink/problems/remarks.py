"""What a note says of each diagnosis, in the few terms that the problem list needs. Runs in the first stage."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence

from snolink.fhir.details import sides_of
from snolink.fhir.findings import Finding
from snolink.ledger.records import Remark
from snolink.nlp.mention import Mention
from snolink.nlp.reading.context import Course
from snolink.nlp.reading.explanation import ADDENDUM, JUDGING
from snolink.notes.events import Note
from snolink.problems.records import Says
from snolink.terminology.concepts import Concepts
from snolink.text.sentences import Sentences

_MENTIONS = 3
"""Of each concept, only the last mentions are compared with other notes."""
_REACH = 200
_HEADING_WORDS = 4
"""A shorter sentence only names the problem, and the next one says what there is to say."""
_TELLING_WORDS = 8
"""Anyone may write a shorter sentence afresh, so it counts as a copy only within its encounter."""

_WORD = re.compile(r"[^\W_]+")
_EPISODE = re.compile(r"\b(?:exacerbation|flare|acute|decompensat\w+|episode|attack|rvr|rapid|crisis)\b", re.I)
_RETELLING = {"chief_complaint", "present_illness", "past_history", "problem_list", "indication", "medications"}
_VERDICTS: dict[str | None, Says] = {Course.ENTERED_IN_ERROR: Says.IN_ERROR, Course.RULED_OUT: Says.RULED_OUT}


def remarks_of(
    note: Note, mentions: Sequence[Mention], findings: Sequence[Finding], sentences: Sentences, concepts: Concepts
) -> list[Remark]:
    """Denials are among `findings`, though they are not published: they end what another note began."""
    by_verdict = defaultdict(list)
    for mention in mentions:
        by_verdict[mention.code, mention.assertion.value].append(mention)
    addendum = ADDENDUM.search(note.text)
    addendum_start = 0 if note.extent == "addendum" else addendum.start() if addendum else len(note.text)
    visit = note.encounter.value if note.encounter else (note.date or "")[:7]

    remarks = []
    for finding in (each for each in findings if each.relative is None):
        sides = sides_of(finding.details)
        side = min(sides) if len(sides) == 1 else None
        for mention in by_verdict[finding.code, finding.assertion][-_MENTIONS:]:
            sentence, following = _sentences_at(mention, note.text, sentences)
            if finding.assertion == "absent":
                says = _denial(
                    mention, concepts, is_judged=mention.start >= addendum_start or mention.section in JUDGING
                )
            else:
                says = _affirmation(sentence, mention, finding, concepts)
            if says:
                remarks.append(Remark(finding.code, says, _wording(sentence, following, visit), side=side))
    return list(dict.fromkeys(remarks))


def remarks_without_text(findings: Sequence[Finding], is_disorder: Callable[[str], bool]) -> list[Remark]:
    """For the findings that the first release stored. It kept no wordings, so none of them counts as a copy."""
    said = ((each.code, _says(each, is_disorder)) for each in findings if each.role is None and each.relative is None)
    return [Remark(code, says, None) for code, says in said if says]


def _says(finding: Finding, is_disorder: Callable[[str], bool]) -> Says | None:
    """None for a symptom or a sign that nobody assessed. That it is over is news whoever says so."""
    if finding.assertion == "absent":
        return Says.DENIED
    is_diagnosis = finding.role == "diagnosis" if finding.role else is_disorder(finding.code)
    if finding.course == "resolved":
        return Says.RESOLVED if is_diagnosis else Says.GONE
    return Says(finding.course or finding.assertion) if is_diagnosis else None


def _affirmation(sentence: str, mention: Mention, finding: Finding, concepts: Concepts) -> Says | None:
    says = _says(finding, concepts.is_disorder)
    if says in (Says.RESOLVED, Says.GONE) and concepts.lasts(finding.code):
        # "Her heart failure exacerbation has resolved", and her heart failure has not.
        return Says.LISTED if _EPISODE.search(sentence) and not _EPISODE.search(finding.display) else says
    if says is Says.POSSIBLE and mention.section in (*_RETELLING, "differential"):
        return None
    return Says.LISTED if says is Says.PRESENT and mention.section in _RETELLING else says


def _denial(mention: Mention, concepts: Concepts, *, is_judged: bool) -> Says | None:
    """None for a symptom that is denied in passing: a review of systems has dozens."""
    if verdict := _VERDICTS.get(mention.course):
        return verdict
    if is_judged:
        return Says.DOUBTED
    return Says.DENIED if concepts.is_disorder(mention.code or "") else None


def _sentences_at(mention: Mention, text: str, sentences: Sentences) -> tuple[str, str]:
    """The mention's sentence and the next one, each only within reach."""
    start, end = sentences.around(mention.start)
    next_end = sentences.around(end)[1] if end < len(text) else end
    own = text[max(start, mention.start - _REACH) : min(end, mention.end + _REACH)]
    return own, text[end : min(next_end, end + _REACH)]


def _wording(sentence: str, following: str, visit: str) -> int:
    """A checksum of the words, whatever their layout and letter case."""
    words = _WORD.findall(sentence.lower())
    if len(words) < _HEADING_WORDS:
        words += _WORD.findall(following.lower())
    if len(words) < _TELLING_WORDS:
        words.append(visit)
    return zlib.crc32(" ".join(words).encode(errors="replace"))
