"""Splits coordinations. A member often writes only part of its name: "hip and knee pain", "Ears: small, rotated"."""

from collections.abc import Iterator, Sequence

from snolink.nlp.anatomy import ALL_WELL, is_adverb
from snolink.nlp.detection.dictionary import Hit
from snolink.nlp.detection.lexicon import COORDINATORS, SENTENCE_ENDS, Lexeme
from snolink.terminology.names import Names
from snolink.terminology.tables import Terminology
from snolink.text.words import COPULAS, bag_key, content_words

_LONGEST_MEMBER, _LONGEST_LIST = 3, 24
"""In tokens."""
_DETERMINERS = ("the", "his", "her", "their", "my")
_SEPARATORS = frozenset(["but", "with", ";", "("])


def split_at_coordinators(words: Sequence[str], first: int, stop: int) -> list[tuple[int, int]]:
    """The bounds of each member. The slash of "4/5" parts nothing."""
    members = []
    for place in range(first, stop):
        is_fraction = words[place] == "/" and words[place + 1].isdigit()
        if words[place].lower() in COORDINATORS and not is_fraction:
            members.append((first, place))
            first = place + 1
    members.append((first, stop))
    return [(first, stop) for first, stop in members if first < stop]


def split_lists(names: Names, words: Sequence[str], hits: Sequence[Hit]) -> Iterator[Hit]:
    """A name whose members all are names gives way to them: "nausea and vomiting", not "foot and mouth disease"."""
    for hit in hits:
        members = split_at_coordinators(words, hit.first, hit.stop)
        if len(members) > 1:
            named = [names.matching(bag_key(content_words(" ".join(words[first:stop])))) for first, stop in members]
            if all(named):
                yield from (Hit(*bounds, matching[0]) for bounds, matching in zip(members, named, strict=True))
                continue
        yield hit


def with_elided(terminology: Terminology, tokens: Sequence[Lexeme], hits: Sequence[Hit]) -> list[Hit]:
    """`hits` and those that borrow words, in order and without overlap. `tokens` must begin and end with a gap."""
    members = _MemberFinder(terminology, tokens, hits)
    found = list(hits)
    for hit in hits:
        if hit.stop - hit.first > 1:
            found += members.before(hit)
            found += members.after(hit)
    for place, token in enumerate(tokens):
        if token.is_site and not is_adverb(token.stem, tokens[place - 1].stem):
            following = tokens[place + 1].stem
            if following == ":" or following in COPULAS:
                found += members.said_of(place)
    return sorted(found)


class _MemberFinder:
    """Finds members that make a name with borrowed words. No token goes to two of them."""

    def __init__(self, terminology: Terminology, tokens: Sequence[Lexeme], hits: Sequence[Hit]) -> None:
        self._names, self._concepts, self._tokens = terminology.names, terminology.concepts, tokens
        self._taken = {place for hit in hits for place in range(hit.first, hit.stop)}

    def before(self, hit: Hit) -> Iterator[Hit]:
        """The members that share the hit's last words: "chest" and "hip" in "chest, hip and knee pain"."""
        tokens, stop = self._tokens, hit.first
        needs_no_comma = tokens[hit.stop - 1].is_site  # "small low-set ears"
        while tokens[stop - 1].is_coordinator or (needs_no_comma and tokens[stop - 1].in_names):
            while tokens[stop - 1].is_coordinator:
                stop -= 1
            member = self._member_ending_at(stop, hit)
            if member is None:
                return
            yield member
            stop = member.first

    def after(self, hit: Hit) -> Iterator[Hit]:
        """The sites that share the hit's first words: "knee" in "pain in the hip and knee"."""
        tokens, last = self._tokens, hit.stop - 1
        if not tokens[last].is_site:
            return
        shared = self._key(hit.first, last)
        while tokens[last + 1].is_coordinator:
            site = last + 2  # then past any "and the left"
            while tokens[site].is_coordinator or tokens[site].is_skippable or not tokens[site].key:
                site += 1
            if not tokens[site].is_site:
                return
            # In "pain in the hip and knee surgery" the second site belongs to what follows it.
            if not (tokens[site + 1].is_coordinator or tokens[site + 1].text in SENTENCE_ENDS):
                return
            member = self._claim(site, site + 1, shared, extent=(hit.first, site + 1))
            if member is None:
                return
            yield member
            last = site

    def said_of(self, site: int) -> Iterator[Hit]:
        """The items after "Ears:" or "the ears are" that make a name with the site."""
        tokens = self._tokens
        for first, stop in self._items(site + 2):  # past the colon or verb
            while first < stop and tokens[first].is_skippable:
                first += 1
            while first < stop and tokens[stop - 1].is_skippable:
                stop -= 1
            if first < stop and (item := self._claim(first, stop, tokens[site].key, extent=(first, stop))):
                yield item

    def _items(self, first: int) -> Iterator[tuple[int, int]]:
        """The bounds of each item of the list that begins at `first`."""
        for place, token in enumerate(self._tokens[first : first + _LONGEST_LIST], first):
            word = token.text.lower()
            if word == "clear":
                return  # in "Lungs: clear, trace edema" the edema is elsewhere
            if token.is_coordinator or word in _SEPARATORS:
                yield first, place
                first = place + 1
            elif not word[0].isalnum() and word != "-":
                yield first, place
                return

    def _member_ending_at(self, stop: int, hit: Hit) -> Hit | None:
        """The member before `stop` that borrows most of the hit, and of those the longest."""
        if stop - 1 in self._taken or self._ends_a_clause(stop - 1):
            return None
        for shared_from in range(hit.first + 1, hit.stop):
            shared = self._key(shared_from, hit.stop)
            for first in range(stop - _LONGEST_MEMBER, stop):
                if member := self._claim(first, stop, shared, extent=(first, hit.stop)):
                    return member
        return None

    def _ends_a_clause(self, place: int) -> bool:
        """A site with an article or a verdict of its own does: "CT of the chest and abdominal pain"."""
        before, two_before = self._tokens[place - 1].text.lower(), self._tokens[place - 2].text.lower()
        is_object = before in _DETERMINERS and two_before in ("of", "on", "to")
        return self._tokens[place].is_site and (is_object or before in ALL_WELL)

    def _key(self, first: int, stop: int) -> int:
        """These tokens' share of a name's `bag_key`. Keys add up, so a member's and the borrowed words' make one."""
        return sum(token.key for token in self._tokens[first:stop] if not token.is_skippable)

    def _claim(self, first: int, stop: int, borrowed_key: int, extent: tuple[int, int]) -> Hit | None:
        """Takes these tokens if, with the borrowed ones, they are the exact name of a concept with a code."""
        opening = self._tokens[first]
        if not opening.in_names or opening.is_skippable or opening.is_coordinator:
            return None
        if not borrowed_key or not self._taken.isdisjoint(range(first, stop)):
            return None
        matching = self._names.matching(self._key(first, stop) + borrowed_key)
        if not matching or not self._concepts.informative[self._names.concepts[matching[0]]]:
            return None
        self._taken.update(range(first, stop))
        return Hit(first, stop, matching[0], extent)
