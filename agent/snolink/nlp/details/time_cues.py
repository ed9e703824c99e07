"""The times that a sentence names, each with what its own clause says of it."""

import re
from dataclasses import dataclass

from snolink.nlp.details.phrase import Sentence
from snolink.nlp.details.times import BEFORE_VISIT, DURATION, LENGTH, POINT, SINCE, when_of
from snolink.nlp.details.values import When

MAY_NAME_A_TIME = re.compile(
    r"\d\d|\d/|day|week|month|year|hour|night|morning|afternoon|evening|(?<![a-z])(?:age|wk|yr|mo|d)s?\b"
    r"|\b(?:in|since) (?:early |late |mid |last )?(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)|he was",
    re.I,
)
"""Most sentences hold none of these, and need no closer look."""
FROM_ANOTHER_DAY = (
    rf"(?:['’] |duration )?(?!{BEFORE_VISIT})(?:prior|before|after|earlier|later|previously|until|last|in \d+"
    r"|at a time|each|every|per|a day|when|then|following) "
)
"""After a length of time, these say that it did not end today."""
_TIME = re.compile(
    rf"(?<![^ ])(?<!than )(?<!twenty )(?<!thirty )(?:(?P<lasted>{SINCE}|{DURATION})"
    rf"|(?P<history>(?<!- )(?<!\bto )(?<!\bor ){LENGTH}(?:['’] )?(?:(?:history|hx) of|h/o|(?:worth )?of) )|{POINT})"
)
_NO_BEGINNING = re.compile(r"\b(?:as of (?:\w+ ){0,2}(?:\( )?|by |after |within |than |before |prior to |next )$")


@dataclass(frozen=True, slots=True)
class TimeCue:
    """Words such as "in March 2019", "since yesterday" or "a two-day history of"."""

    sentence: Sentence
    words: range
    when: When | None
    """None if nothing can be counted from it. It may still be the time of its clause."""
    has_lasted: bool
    """It is a length of time, or has "since"."""

    def before(self, count: int) -> str:
        return self.sentence.text(self.words.start - count, self.words.start)

    def after(self, count: int) -> str:
        return self.sentence.text(self.words.stop, self.words.stop + count)

    @property
    def wording(self) -> str:
        return self.sentence.text(self.words.start, self.words.stop)


def time_cues(sentence: Sentence) -> list[TimeCue]:
    text, cues = sentence.text(0, len(sentence.words)), []
    for found in _TIME.finditer(text):
        first = text.count(" ", 0, found.start())
        words = range(first, first + found[0].count(" "))
        is_length = found["lasted"] and not found[0].startswith(("since", "dating"))
        ended_earlier = is_length and re.match(FROM_ANOTHER_DAY, sentence.text(words.stop, words.stop + 6))
        is_void = ended_earlier or _NO_BEGINNING.search(sentence.text(first - 5, first))
        cues.append(TimeCue(sentence, words, None if is_void else when_of(found[0]), found.lastgroup is not None))
    return cues
