"""A note's lines, whichever system broke them: with a line feed, a carriage return, or both."""

WIDEST_WRAP = 135
"""In characters. No system wraps text at a greater width, so a longer line ends where its writer ended it."""


def split_lines(text: str) -> list[str]:
    """One character stands between each two, so offsets can be counted. CR LF therefore gives an empty one."""
    return text.replace("\r", "\n").split("\n")


def has_blank_line(gap: str) -> bool:
    """Whether the space between two lines of text breaks more than one line."""
    return gap.count("\n") > 1 or gap.count("\r") > 1
