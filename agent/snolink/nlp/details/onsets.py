"""Completes a note's onsets: finds those that stand apart from their finding, and the day that they count from."""

import re
from collections.abc import Mapping
from dataclasses import replace

from snolink.nlp.details.onset_features import DatedFinding
from snolink.nlp.details.phrase import Sentence
from snolink.nlp.details.timeline import NoteTimes, OnsetCandidate
from snolink.nlp.details.times import DATE, counted_from, when_of
from snolink.nlp.details.values import When
from snolink.nlp.mention import Mention
from snolink.pulse import pulse
from snolink.text.sentences import Sentences

_ADMISSION_DATE = re.compile(r"(?:date of admission|admi(?:ssion|t) date|admitted): *", re.I)
_STAY_SUMMARY = re.compile(r"discharge (?:summary|diagnos|date)|date of discharge|hospital course|hospital day", re.I)
_EARLIER_VISIT = re.compile(
    r"\b(?:admitted|initially|originally|at that time|presented (?:\w+ ){0,5}(?:on|in) \d)|\d/\d.*presented"
)
_DATED_VISIT = re.compile(
    rf"\bon (?P<before>{DATE})(?:, )?(?:he|she|the patient) (?:presented|was admitted) "
    rf"|(?:presented|admitted) (?:\w+ ){{0,5}}?on (?P<after>{DATE})"
)


def with_onsets(
    text: str, sentences: Sentences, mentions: list[Mention], subjects: Mapping[int, DatedFinding]
) -> list[Mention]:
    """`subjects` has each mention that may have an onset, by its index. Some have one from the words beside them."""
    onsets = {
        index: (beside, subject.sentence)
        for index, subject in subjects.items()
        if (beside := mentions[index].details.onset)
    }
    for index, found in _distant_onsets(NoteTimes(text, sentences), mentions, subjects):
        assert found.cue.when
        onsets[index] = found.cue.when, found.cue.sentence
    is_summary = _STAY_SUMMARY.search(text) is not None
    admitted = _day_of_admission(text) if is_summary else None
    completed = list(mentions)
    for index, (written, sentence) in onsets.items():
        onset: When | None = written
        if _is_days_ago(written) and (is_summary or _EARLIER_VISIT.search(" ".join(sentence.words))):
            # "Three days of cough" counts from that day, where the note gives it.
            onset = counted_from(written, _day_of_visit(sentence) or admitted)
        completed[index] = replace(mentions[index], details=replace(mentions[index].details, onset=onset))
    return completed


def _distant_onsets(
    timeline: NoteTimes, mentions: list[Mention], subjects: Mapping[int, DatedFinding]
) -> list[tuple[int, OnsetCandidate]]:
    """The likeliest for each finding without one. A Condition takes the earliest, so no weaker one may compete."""
    findings = {index: (mentions[index].code or index, subject.is_current) for index, subject in subjects.items()}
    known = {finding for index, finding in findings.items() if mentions[index].details.onset}
    likeliest: dict[object, tuple[int, OnsetCandidate]] = {}
    for index, finding in findings.items():
        pulse()
        if finding in known or not (found := timeline.onset_of(subjects[index], mentions[index].start)):
            continue
        if finding not in likeliest or found.probability > likeliest[finding][1].probability:
            likeliest[finding] = index, found
    return list(likeliest.values())


def _day_of_admission(text: str) -> When | None:
    label = _ADMISSION_DATE.search(text)
    date = label and re.match(DATE, Sentence(text, label.end(), label.end() + 30, []).text(0, 6))
    return when_of(date[0]) if date else None


def _day_of_visit(sentence: Sentence) -> When | None:
    found = _DATED_VISIT.search(sentence.text(0, len(sentence.words)))
    return when_of(found["before"] or found["after"]) if found else None


def _is_days_ago(when: When) -> bool:
    return when.ago is not None and when.ago[-1] in "HDW"
