"""The word lists by which a note is cut into sections and sentences. They come from the model repository."""

from dataclasses import dataclass
from functools import cached_property

from snolink.text.headings import HeadingFinder


@dataclass(frozen=True, eq=False)
class WordLists:
    """Each list gives the phrases of each of its groups."""

    headings: dict[str, list[str]]
    sentence_ends: dict[str, list[str]]

    @cached_property
    def heading_finder(self) -> HeadingFinder:
        return HeadingFinder(self.headings)

    @cached_property
    def sentence_end_kinds(self) -> dict[str, str]:
        """By the word, what it does at the end of a sentence or line.

        A stop after an `abbreviation` ends nothing, nor does one after a `short` word if lower case follows.
        A line whose last word is `unfinished` goes on in the next.
        """
        return {word: kind for kind, words in self.sentence_ends.items() for word in words}
