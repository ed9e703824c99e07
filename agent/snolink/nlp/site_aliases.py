"""A hospital's own aliases and blocked phrases, laid over what the models find. "Site" here is no body site."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from snolink.errors import SetupError
from snolink.nlp.detection.finder import Span
from snolink.notes.files.user_tables import read_user_table
from snolink.terminology.concepts import Concepts
from snolink.text.tokens import tokenize
from snolink.text.words import Stems, stem

BLOCKED = -1
"""In place of a concept, for a phrase that is to be no mention."""
_LARGEST_FILE, _LONGEST_ABBREVIATION = 20_000_000, 5
_BLOCK_WORDS = ("block", "blocked")


def _key(words: Sequence[str]) -> Stems:
    """Hyphens do not count: "post-op" is "post op"."""
    return tuple(stem(word) for word in words if word != "-")


def _phrase_key(phrase: str) -> Stems:
    """A short word in capitals is an abbreviation and must be met in capitals: "ALL" is not "all"."""
    is_abbreviation = phrase.isalnum() and phrase.isupper() and len(phrase) <= _LONGEST_ABBREVIATION
    return (phrase,) if is_abbreviation else _key(tokenize(phrase).words)


class SiteAliases:
    def __init__(self, concepts: Mapping[Stems, int]) -> None:
        self._concepts = concepts
        self._beginnings = {key[:length] for key in concepts for length in range(1, len(key) + 1)}

    def concept_of(self, phrase: str) -> int | None:
        """The concept that is listed for the whole phrase, as an abbreviation or by its stems."""
        concept = self._concepts.get((phrase,), self._concepts.get(_key(tokenize(phrase).words)))
        return None if concept == BLOCKED else concept

    def apply(self, text: str, spans: Sequence[Span]) -> list[Span]:
        """A listed phrase replaces the spans that it overlaps, unless one of them is longer and holds it."""
        listed = list(self._find(text))
        ends = [phrase.end for phrase in listed]
        kept, outdone = [], set()
        for span in spans:
            place = bisect_right(ends, span.start)  # of the first listed phrase that could overlap it
            if place == len(listed) or listed[place].start >= span.end:
                kept.append(span)
            elif _holds(span, listed[place]):
                kept.append(span)
                outdone.add(place)
        kept += [phrase for place, phrase in enumerate(listed) if phrase.concept != BLOCKED and place not in outdone]
        return sorted(kept, key=lambda span: (span.start, span.end))

    def _find(self, text: str) -> Iterator[Span]:
        """The listed phrases in the text, in order and without overlap."""
        tokens, first = tokenize(text), 0
        while first < len(tokens.words):
            concept, stop = self._longest_at(tokens.words, first)
            if concept is not None:
                yield Span(tokens.starts[first], tokens.ends[stop - 1], (), concept=concept)
            first = stop

    def _longest_at(self, words: Sequence[str], first: int) -> tuple[int | None, int]:
        """The concept of the longest listed phrase that begins here, if any, and the place after it."""
        concept, stop = self._concepts.get((words[first],)), first + 1  # an abbreviation, in its capitals
        for reach in range(first + 1, len(words) + 1):
            key = _key(words[first:reach])
            if key not in self._beginnings:
                break
            if key in self._concepts and words[reach - 1] != "-":
                concept, stop = self._concepts[key], reach
        return concept, stop


def _holds(outer: Span, inner: Span) -> bool:
    is_longer = outer.end - outer.start > inner.end - inner.start
    return is_longer and outer.start <= inner.start and inner.end <= outer.end


def read_site_aliases(path: Path, concepts: Concepts) -> SiteAliases:
    """Columns `phrase` and `code`; the code `block` hides the phrase. Raises `SetupError` naming the line."""
    if path.is_file() and path.stat().st_size > _LARGEST_FILE:
        raise SetupError(f"{path} is larger than {_LARGEST_FILE // 10**6} MB: build so many names into the model")
    table: dict[Stems, int] = {}
    for line, row in read_user_table(path, "phrase", "code"):
        phrase, code = row.get("phrase", ""), row.get("code", "")
        if not (key := _phrase_key(phrase)):
            raise SetupError(f"{path}, line {line}: the phrase is empty")
        if code.lower() in _BLOCK_WORDS:
            concept = BLOCKED
        elif code in concepts:
            concept = concepts.index(code)
        else:
            hint = "; a spreadsheet made a number of it, so store the column as text" if re.search("[.,]", code) else ""
            raise SetupError(f"{path}, line {line}: the code {code!r} is neither `block` nor in this model{hint}")
        if table.setdefault(key, concept) != concept:
            raise SetupError(f"{path}, line {line}: {phrase!r} already has another code")
    return SiteAliases(table)
