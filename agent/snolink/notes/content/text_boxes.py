"""A text box is read after the line that it is anchored in, lest it part "no evidence of" from "pneumonia"."""

import re

BOX_START, BOX_END = "\x02", "\x03"
"""A reader puts these around a box's text, at its anchor."""
_BOX = re.compile(f"{BOX_START}([^{BOX_START}{BOX_END}]*){BOX_END}")


def with_boxes_after_their_lines(text: str) -> str:
    pieces = _BOX.split(text)
    read, waiting = [], ""
    for around, box in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        line, line_end, rest = around.partition("\n")
        if line_end:
            read += [line, waiting, line_end, rest]
            waiting = ""
        else:
            read.append(around)
        if box.strip():
            waiting += f"\n{box.strip()}"
    return "".join([*read, waiting]).replace(BOX_START, "").replace(BOX_END, "")
