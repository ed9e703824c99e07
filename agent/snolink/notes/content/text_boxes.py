"""A text box or footnote is read after the line that anchors it, lest it part "no evidence of" from "pneumonia"."""

import re
from dataclasses import dataclass, field

BOX_START, BOX_END = "\x02", "\x03"
"""A reader puts these around the text of a box or footnote, at its anchor."""
_EDGE = re.compile(f"([{BOX_START}{BOX_END}])")


@dataclass(slots=True)
class _AnchorLine:
    pieces: list[str] = field(default_factory=list)
    boxes: list[list[str]] = field(default_factory=list)
    """The pieces of each box that is anchored in it. A box within a box, such as its footnote, follows that one."""

    @property
    def is_table_row(self) -> bool:
        """As they come from RTF."""
        return "".join(self.pieces).endswith("|")


def with_boxes_after_their_lines(text: str) -> str:
    """Those of a table's rows follow the table, lest they part a row from the header that gives it its meaning."""
    if BOX_START not in text:
        return text
    read: list[str] = []
    waiting: list[str] = []
    lines = _lines(text)
    for line, following in zip(lines, [*lines[1:], _AnchorLine()], strict=True):
        read.append("".join(line.pieces))
        waiting += ("".join(box).strip() for box in line.boxes)
        if not (line.is_table_row and following.is_table_row):
            read += filter(None, waiting)
            waiting = []
    return "\n".join(read)


def _lines(text: str) -> list[_AnchorLine]:
    lines = [_AnchorLine()]
    open_boxes: list[list[str]] = []
    for piece in _EDGE.split(text):
        if piece == BOX_START:
            open_boxes.append([])
            lines[-1].boxes.append(open_boxes[-1])
        elif piece == BOX_END:
            del open_boxes[-1:]
        elif open_boxes:
            open_boxes[-1].append(piece)
        else:
            rest_of_line, *new_lines = piece.split("\n")
            lines[-1].pieces.append(rest_of_line)
            lines += (_AnchorLine([line]) for line in new_lines)
    return lines
