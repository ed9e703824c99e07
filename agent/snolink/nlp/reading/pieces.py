"""A note's word pieces, found by character offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping

from tokenizers import Tokenizer

# An encoder has no pieces for boxes, and would read a ticked one as it reads an empty one.
_BOXES = str.maketrans("☐□☑☒✓✔", "__xxxx")


class Pieces:
    def __init__(self, tokenizer: Tokenizer, text: str) -> None:
        encoding = tokenizer.encode(text.translate(_BOXES), add_special_tokens=False)
        # A candidate needs a piece to stand on, even in a text of control characters.
        self.ids: list[int] = encoding.ids or [0]
        offsets = encoding.offsets or [(0, len(text))]
        self.starts, self.ends = [start for start, _ in offsets], [end for _, end in offsets]

    def insert(self, runs: Mapping[int, tuple[int, list[int]]]) -> dict[int, slice]:
        """Adds pieces that the text does not have, each run after the words that end at its offset.

        They take up no characters. Returns the place of each run, by its key.
        """
        places = {}
        for key, (offset, ids) in sorted(runs.items(), key=lambda run: run[1][0]):
            at = max(bisect_left(self.starts, offset), 1)
            end = self.ends[at - 1]
            at = bisect_right(self.ends, end)  # behind any run that is there already
            self.ids[at:at], self.starts[at:at], self.ends[at:at] = ids, [end] * len(ids), [end] * len(ids)
            places[key] = slice(at, at + len(ids))
        return places

    def between(self, start: int, end: int) -> slice:
        return slice(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def numbers(self, start: int, end: int) -> range:
        return range(len(self.ids))[self.between(start, end)]

    def first_from(self, offset: int) -> slice:
        first = bisect_right(self.ends, offset)
        return slice(first, first + 1)

    def of_words(self, start: int, end: int, most: int) -> slice:
        """At least one piece."""
        place = self.between(start, end)
        first = min(place.start, len(self.ids) - 1)
        return slice(first, min(max(place.stop, first + 1), first + most))
