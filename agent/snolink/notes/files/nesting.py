"""How deep JSON nests at each bracket, without parsing it."""

import re
from collections.abc import Iterator

MAX_DEPTH = 1024  # orjson's
_JSON_MARK = re.compile(rb'\\.?|["{}\[\]]', re.DOTALL)


class Nesting:
    """Follows the brackets of JSON that comes in parts."""

    def __init__(self) -> None:
        self.depth = 0
        self._in_string = self._escaped = False

    def brackets(self, part: bytes) -> Iterator[tuple[int, bool]]:
        """Each bracket's offset and whether it opens, with `depth` as it is after that bracket."""
        start, self._escaped = int(self._escaped), False
        for match in _JSON_MARK.finditer(part, start):
            if self.depth > MAX_DEPTH:
                return
            mark = match[0]
            if mark == b'"':
                self._in_string = not self._in_string
            elif mark == b"\\":
                self._escaped = True
            elif not self._in_string and len(mark) == 1:
                opens = mark in b"{["
                self.depth += 1 if opens else -1
                yield match.start(), opens
