"""Abbreviations that a note defines for itself: "mitral stenosis (MS)"."""

import re

_BRACKETED = re.compile(r"\( ?([A-Za-z][A-Za-z0-9-]{1,9}) ?[);,]")
_CLAUSE_BREAK = re.compile(r"[()\[\]:;.,]|\n\s*\n")
_REACH = 120
"""So many characters before the bracket may hold the long form."""


def find_definitions(text: str) -> dict[str, str]:
    """Short form -> long form, after Schwartz and Hearst (2003). "(left)" and "(Late entry)" define nothing."""
    found: dict[str, str] = {}
    for match in _BRACKETED.finditer(text):
        short = match[1]
        if short in found or sum(map(str.isupper, short)) < 2:
            continue
        clause = _CLAUSE_BREAK.split(text[max(match.start() - _REACH, 0) : match.start()])[-1]
        most_words = min(len(short) + 3, len(short) * 2)
        before = " ".join(clause.split()[-most_words:])
        long = _by_initials(short, before) or _by_letters(short, before)
        if long and short not in long.split():
            found[short] = long
    return found


def _by_initials(short: str, before: str) -> str | None:
    """The initials may stand in another order: "myotonic dystrophy (DM)"."""
    letters = sorted(filter(str.isalnum, short.lower()))
    words = list(re.finditer(r"[^\W_]+(?:['’]s)?", before))[-len(letters) :]
    initials = sorted(word.group()[0].lower() for word in words)
    return before[words[0].start() :] if initials == letters else None


def _by_letters(short: str, before: str) -> str | None:
    """The shortest ending of `before` that holds the letters in order, the first at the start of a word."""
    first, *rest = filter(str.isalnum, short.lower())
    lowered = "".join(letter.lower()[0] for letter in before)  # of the same length, even with a Turkish "İ"
    position = len(before)
    for letter in reversed(rest):
        position = lowered.rfind(letter, 0, position)
        if position < 0:
            return None
    position = lowered.rfind(first, 0, position)
    while position > 0 and lowered[position - 1].isalnum():
        position = lowered.rfind(first, 0, position)
    is_long_enough = len(before) - position > len(short) + 2
    return before[position:] if position >= 0 and is_long_enough else None
