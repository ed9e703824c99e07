"""A mention among the words of its sentence: its modifiers, and the list in which it stands."""

from collections.abc import Iterable, Sequence

from snolink.text.sentences import Sentences
from snolink.text.tokens import tokenize

_LONGEST_SENTENCE = 1_000
"""A longer one is read in pieces, so that the work on a list does not grow with its square."""
_MOST_MODIFIERS = 7


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = word_set("a an the his her their my your some")
JOINERS = word_set(", and & /")
_NO_MODIFIERS = ARTICLES | word_set(
    """about above across after against along around as at because before behind below beneath between by despite down
    due during except following for from in including into involving like near of off on onto out over per post
    secondary since than through to toward towards under until up upon versus vs via with within without and but if
    nor or so then though although however when where whereas whether which while who that this these those also again
    ago away currently here just never no non not now only still there today yesterday he she it they we i you him
    them patient pt am is are was were be been being has have had having do does did can could may might will would
    should show shows showed showing reveal reveals revealed revealing demonstrate demonstrates demonstrated
    demonstrating contains causes caused causing denies denied reports reported notes noted seen develops developed
    developing suggests suggesting represents representing concerning consistent compatible radiating radiates
    extending appears remains feels felt became becomes gets got describes described experienced experiencing
    sustained suffered noticed presents presented complains found requiring producing indicating history hx h/o s/p
    status underwent began begun beginning started starting diagnosed occurred occurring lasting lasted resolved went
    came measuring admits states says see saw takes taking treated given received affecting occluding obstructing
    overlying throughout noticing day days week weeks month months year years x c/o r/o y/o"""
)
"""Words that end a noun phrase. Any other word may be part of one."""


def ends_a_phrase(word: str) -> bool:
    return word in _NO_MODIFIERS


def sentence_bounds(sentences: Sentences, offset: int) -> tuple[int, int]:
    start, end = sentences.around(offset)
    start += (offset - start) // _LONGEST_SENTENCE * _LONGEST_SENTENCE
    return start, min(end, start + _LONGEST_SENTENCE)


class Sentence:
    """Its words, and which of them lie in a mention."""

    def __init__(self, text: str, start: int, end: int, spans: Sequence[tuple[int, int]]) -> None:
        """`spans` are the offsets of its mentions."""
        # A sentence that is wrapped reads as one line.
        tokens = tokenize(text[start:end].replace("\n", " ").replace("\r", " "), whole_numbers=True)
        starts, ends = tokens.starts, tokens.ends
        self.written = tokens.words
        self.words = [word.lower() for word in self.written]
        self.mentions = [range(*tokens.within(first - start, stop - start)) for first, stop in spans]
        """The words of each span."""
        inner = range(1, len(self.words) - 1)
        self._hyphens = {at for at in inner if self.words[at] == "-" and starts[at + 1] - ends[at - 1] == 1}
        self._owners = {place: mention for mention in self.mentions for place in mention}

    def disregard(self, mentions: Iterable[range]) -> None:
        """Their words count as ordinary ones from here on, except where another mention holds them too."""
        doubtful = set(mentions)
        self._owners = {place: each for each in self.mentions if each not in doubtful for place in each}

    def word(self, place: int) -> str:
        """Empty beyond either end."""
        return self.words[place] if 0 <= place < len(self.words) else ""

    def text(self, first: int, stop: int) -> str:
        """For patterns: the words, each with a space after it."""
        return "".join(f"{word} " for word in self.words[max(first, 0) : max(stop, 0)])

    def mention_at(self, place: int) -> range | None:
        return self._owners.get(place)

    def is_modifier(self, place: int) -> bool:
        """Whether the word may be part of a noun phrase, and is in no mention."""
        word = self.word(place)
        if word == '"':
            return place not in self._owners
        if word == "-":  # a hyphen within a word, and no dash or bullet
            return place in self._hyphens and place not in self._owners
        return word[:1].isalnum() and word not in _NO_MODIFIERS and place not in self._owners

    def phrase_start(self, first: int) -> int:
        """Where the modifiers before this word begin."""
        start = first
        while first - start < _MOST_MODIFIERS and (self.is_modifier(start - 1) or self._parts_adjectives(start - 1)):
            start -= 1
        return start

    def phrase_stop(self, first: int) -> int:
        """Where the modifiers and nouns from this word on end."""
        stop = first
        while stop - first < _MOST_MODIFIERS and self.is_modifier(stop):
            stop += 1
        return stop

    def _parts_adjectives(self, place: int) -> bool:
        """The comma in "left frontal, parietal hematoma"."""
        are_adjectives = all(self.word(at).endswith(("al", "ar")) for at in (place - 1, place + 1))
        return self.word(place) == "," and are_adjectives and self.is_modifier(place - 1)

    def listed_before(self, mention: range) -> range | None:
        """The mention that comes before this one in a list: "pain" for "swelling" in "pain and mild swelling"."""
        place = self.phrase_start(mention.start)
        place -= self.word(place - 1) in ARTICLES
        joined_at = place
        while self.word(place - 1) in JOINERS:
            place -= 1
        return self.mention_at(place - 1) if place < joined_at else None

    def listed_after(self, stop: int) -> range | None:
        """The mention that goes on with a list whose last word so far comes before `stop`."""
        place = stop
        while self.word(place) in JOINERS:
            place += 1
        if place == stop:
            return None
        place += self.word(place) in ARTICLES
        return self.mention_at(self.phrase_stop(place))
