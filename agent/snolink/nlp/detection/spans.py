"""From the tagger's probabilities and the dictionary's hits to the runs of tokens that may be findings."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from snolink.nlp.anatomy import LESIONS
from snolink.nlp.detection.coordination import split_at_coordinators, split_lists
from snolink.nlp.detection.dictionary import Hit
from snolink.nlp.detection.lexicon import COORDINATORS, GAP
from snolink.nlp.detection.tagging import BEGINS, CONTINUES, OUTSIDE
from snolink.terminology.tables import Terminology
from snolink.text.words import COPULAS, FILLERS, stem

_TAGGED = 0.3
"""A token is tagged if the tagger finds it so likely to be in a mention."""
_ENOUGH_FOR_A_NAME = 0.01
"""A name that the tagger doubts is still proposed, a common one always: its confidence carries the doubt."""
_LONGEST_RUN = 16
_LOOSE_ENDS = FILLERS | frozenset("and or with is are was were has been when which under from".split())  # noqa: SIM905
"""No span begins or ends with one of these."""
_VERDICTS = ("absent", "denied", "negative", "back")
"""After a copula these say how the finding stands, and are no part of its name."""
_DENIALS = frozenset(["not", "no", "non", "never", "neither", "nor", "without"])

Bounds = tuple[int, int]
"""The first token, and the one after the last."""


class TokenSpan(NamedTuple):
    first: int
    stop: int
    hit: Hit | None
    """The name that these very tokens spell."""
    inside: float
    """The tagger's probability that any of these tokens is in a mention."""
    whole: float
    """Its probability that all of them are, and that the mention goes no further."""


def find_token_spans(
    terminology: Terminology, words: Sequence[str], tags: NDArray[np.float32], hits: Sequence[Hit]
) -> list[TokenSpan]:
    """In order and without overlap. A name that covers tagged runs replaces them: the longest concept wins."""
    inside: list[float] = (1 - tags[:, OUTSIDE]).tolist()
    hits = list(split_lists(terminology.names, words, hits))
    found: dict[Bounds, Hit | None] = dict.fromkeys(_tagged_spans(words, tags, hits))
    _add_names(found, terminology, hits, inside)
    _add_lesion_words(found, words)

    continues: list[float] = tags[:, CONTINUES].tolist()
    spans = []
    for (first, stop), hit in sorted(found.items()):
        # Whatever the tagger made of a list, its members begin and end at the coordinators.
        begins = 1.0 if words[first - 1].lower() in COORDINATORS else 1 - continues[first]
        ends = 1.0 if words[stop].lower() in COORDINATORS else 1 - continues[stop]
        whole = min(*inside[first:stop], begins, ends)
        spans.append(TokenSpan(first, stop, hit, max(inside[first:stop]), whole))
    return spans


def _tagged_spans(words: Sequence[str], tags: NDArray[np.float32], hits: Sequence[Hit]) -> Iterator[Bounds]:
    """The tagger's runs, trimmed, and split into the members of any list."""
    in_a_name = {place for hit in hits for place in range(hit.first, hit.stop)}
    already_split = {hit.extent for hit in hits}  # the dictionary has taken "small cupped ears" apart
    for run in _tagged_runs(words, tags):
        if (bounds := trimmed(words, *run)) and bounds not in already_split:
            yield from _members(words, bounds, in_a_name)


def _add_names(
    found: dict[Bounds, Hit | None], terminology: Terminology, hits: Sequence[Hit], inside: Sequence[float]
) -> None:
    """Each hit replaces the tagged spans that it covers. It is dropped if one of them reaches beyond it."""
    span_at = {place: bounds for bounds in found for place in range(*bounds)}
    for hit in hits:
        overlapped = {span_at[place] for place in range(hit.first, hit.stop) if place in span_at}
        covers_them = all(hit.first <= first and stop <= hit.stop for first, stop in overlapped)
        is_common = terminology.concepts.commonness[terminology.names.concepts[hit.name]] > 0
        if covers_them and (is_common or max(inside[hit.first : hit.stop]) > _ENOUGH_FOR_A_NAME):
            for bounds in overlapped:
                del found[bounds]
            found[hit.first, hit.stop] = hit


def _add_lesion_words(found: dict[Bounds, Hit | None], words: Sequence[str]) -> None:
    """ "Thickening" is no name, but may make one with a site that stands further off."""
    taken = {place for bounds in found for place in range(*bounds)}
    for place, word in enumerate(words):
        if place not in taken and stem(word) in LESIONS:
            found[place, place + 1] = None


def _members(words: Sequence[str], run: Bounds, in_a_name: Container[int]) -> list[Bounds]:
    """A run stays whole if it holds no name ("tonic/clonic movements"), or if a name holds one of its coordinators."""
    named = [place for place in range(*run) if place in in_a_name]
    if not named or any(words[place].lower() in COORDINATORS for place in named):
        return [run]
    members = (trimmed(words, *member) for member in split_at_coordinators(words, *run))
    return [member for member in members if member]


def _tagged_runs(words: Sequence[str], tags: NDArray[np.float32]) -> Iterator[Bounds]:
    """Tagged tokens that stand together, up to the next that is tagged as beginning a mention."""
    first = stop = 0
    for place in np.flatnonzero(tags[:, OUTSIDE] < 1 - _TAGGED).tolist():
        if words[place] == GAP:
            continue
        goes_on = place == stop and tags[place, CONTINUES] > tags[place, BEGINS] and place - first < _LONGEST_RUN
        if not goes_on:
            if stop:
                yield first, stop
            first = place
        stop = place + 1
    if stop:
        yield first, stop


def trimmed(words: Sequence[str], first: int, stop: int) -> Bounds | None:
    """The run without loose ends, or a closing "is absent" or "the left". None if nothing, or only a denial, is left.

    A denial inside a span would be hidden from the findings around it.
    """
    while first < stop and _is_loose_end(words[first]):
        first += 1
    while first < stop and _is_loose_end(words[stop - 1]):
        stop -= 1
    ending = [word.lower() for word in words[stop - 2 : stop]]
    ends_in_verdict = ending[0] in COPULAS and ending[1] in _VERDICTS
    if stop - first > 2 and (ends_in_verdict or ending in (["the", "left"], ["the", "right"])):
        return trimmed(words, first, stop - 2)
    return None if all(word.lower() in _DENIALS for word in words[first:stop]) else (first, stop)


def _is_loose_end(word: str) -> bool:
    return not word[0].isalnum() or word.lower() in _LOOSE_ENDS
