"""Finds the terminology's names in a run of tokens."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from snolink.nlp.anatomy import FORMAL_WORDS, is_adverb
from snolink.nlp.detection.lexicon import Lexeme
from snolink.terminology.names import Names
from snolink.text.words import names_a_chamber, word_key

_LONGEST_NAME = 8
_MATTER = frozenset(["blood", "fluid", "pus", "clot", "stone"])
"""Blood in the stomach is stomach bleeding, while arterial blood is no finding."""


class Hit(NamedTuple):
    """Tokens `first` to `stop` (exclusive) spell a name."""

    first: int
    stop: int
    name: int
    extent: tuple[int, int] | None = None
    """Only where they borrow the rest of the name from a neighbour: the tokens to show as the mention."""


def longest_hits(names: Names, tokens: Sequence[Lexeme]) -> list[Hit]:
    """Hits that do not overlap, in order. Where two compete the longer wins, then the literal, then the stronger.

    `tokens` must begin and end with a gap.
    """
    literal = list(_literal_hits(names, tokens))
    loose = list(_loose_hits(names, tokens))
    is_literal = set(literal)

    def precedence(hit: Hit) -> tuple[int, bool, int, int]:
        return -(hit.stop - hit.first), hit not in is_literal, names.kinds[hit.name], hit.first

    taken: set[int] = set()
    kept = []
    for hit in sorted(literal + loose, key=precedence):
        places = range(hit.first, hit.stop)
        if taken.isdisjoint(places):
            taken.update(places)
            kept.append(hit)
    return sorted(kept)


def _literal_hits(names: Names, tokens: Sequence[Lexeme]) -> Iterator[Hit]:
    """Names whose words stand together, in any order, with at most fillers such as "of the" between them."""
    content = [(place, token) for place, token in enumerate(tokens) if token.key]
    return _names_in(names, content, fewest_words=1)


def _loose_hits(names: Names, tokens: Sequence[Lexeme]) -> Iterator[Hit]:
    """Names that a side or a copula interrupts ("ankle is swollen"), or that are put plainly ("pus in the liver")."""
    content = []
    never_last = set()  # the places at which no hit may end
    for place, token in enumerate(tokens):
        if token.text.lower() in _MATTER and tokens[place + 1].stem in ("in", "around"):
            token = token._replace(key=word_key(FORMAL_WORDS[token.text.lower()]), in_names=True)
            never_last.add(place)  # its site is still to come
        elif is_adverb(token.stem, tokens[place - 1].stem):
            never_last.add(place)  # "the pain is back"
        # In "Ears: small pit" the ears are not small. `coordination` reads what is said of a site, item by item.
        ends_site_label = token.text == ":" and tokens[place - 1].is_site
        is_chambers_side = token.is_skippable and names_a_chamber(token.stem, tokens[place + 1].stem)
        if token.key and (ends_site_label or is_chambers_side or not token.is_skippable):
            content.append((place, token))
    return (hit for hit in _names_in(names, content, fewest_words=2) if hit.stop - 1 not in never_last)


def _names_in(names: Names, content: Sequence[tuple[int, Lexeme]], fewest_words: int) -> Iterator[Hit]:
    """Every run of these tokens, each given with its place, whose keys add up to a name's."""
    for index, (first, opening) in enumerate(content):
        if not opening.in_names or opening.text == "a":  # "a hepatitis" is not hepatitis A
            continue
        key = 0
        for length, (place, token) in enumerate(content[index : index + _LONGEST_NAME], 1):
            if not token.in_names:
                break
            key += token.key
            if length >= fewest_words and (matching := names.matching(key)):
                yield Hit(first, place + 1, matching[0])
