"""The text that a person sees in RTF."""

import itertools
import re
from collections.abc import Iterator

from snolink.notes.content.status_columns import with_statuses_in_words
from snolink.notes.content.symbols import box_in_font
from snolink.notes.content.text_boxes import BOX_END, BOX_START, with_boxes_after_their_lines
from snolink.notes.refusal import Refusal

_STRUCK = re.compile(
    r"(?<!\\)\\(?:strike1?|striked1|deleted|v1?)(?![a-z\d])(?:[^{}\\]++|\\(?!(?:striked?|deleted|v)0|plain|par\b).)*+",
    re.DOTALL,
)
_FIELD = re.compile(r"\{\\field\b")
_DRAWING = re.compile(r"\{(?:\\\*)?\\(?:shp|shpgrp|do)(?![a-z])")
_TEXT_BOX = re.compile(r"\{(?:\\\*)?\\shptxt(?![a-z]) ?")
_OLD_TEXT_BOX = re.compile(r"\{(?:\\\*)?\\dptxbxtext(?![a-z]) ?")
"""Word 95's, which later versions write as a copy beside their own."""
_FOOTNOTE = re.compile(r"\{\s*(?:\\\*\s*)?\\footnote(?![a-z]) ?")
"""An endnote is one too."""
_LIKE_BOX_EDGE = re.compile(rf"(?<!\\)\\'0[23]|[{BOX_START}{BOX_END}]")
"""Control characters of the document's own, such as Word's for a footnote's number."""
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_SYMBOL_FIELD = re.compile(r'SYMBOL (\d{1,3}) \\\\f "?(Wingdings(?: 2)?)')
_SYMBOL_FONT = re.compile(r"\\f(\d+)(?:[^;{}]|\{[^{}]{0,80}\}){0,200}?(Wingdings(?: 2)?)")
_BULLET = re.compile(r"\{\\(?:listtext|pntext)\b[^{}]*\}")
_LONGEST_FIELD = 5000
_DEFAULT_RESULT = "25"


def with_rtf_read(text: str) -> str:
    """A note may have a plain header before its RTF, or an addendum as a second document behind it."""
    if "{\\\\rtf" in text and "{\\rtf" not in text:  # its backslashes were escaped once more
        text = text.replace("\\\\", "\\")
    pieces, used = [], 0
    while (start := text.find("{\\rtf", used)) >= 0:
        if (end := _group_end(text, start, len(text))) is None:
            raise Refusal("malformed", "the RTF is cut short")
        pieces += [text[used:start].strip("\ufeff\0 \r\n"), _document_text(text[start:end])]
        used = end
    return "\n".join(filter(None, [*pieces, text[used:].strip("\0 \r\n}")])) if pieces else text


def _document_text(rtf: str) -> str:
    """Without hidden text, or struck-out text that its author took back. A box becomes `[x]` or `[ ]`."""
    from striprtf.striprtf import rtf_to_text

    visible = _with_field_boxes(_with_text_boxes(_with_footnotes(_LIKE_BOX_EDGE.sub("{}", rtf))))
    visible = _STRUCK.sub("{}", _with_symbol_boxes(visible))
    try:
        text: str = rtf_to_text(visible)  # type: ignore[no-untyped-call]
        text = text.encode("utf-16", "surrogatepass").decode("utf-16")  # RTF spells an emoji as two halves
    except (ValueError, LookupError, TypeError, OverflowError):
        raise Refusal("malformed", "the RTF is damaged") from None
    text = with_boxes_after_their_lines(text)
    return _with_table_statuses(text) if "\\cell" in rtf else text


def _with_footnotes(rtf: str) -> str:
    """Makes each footnote an ordinary group, since the converter drops footnotes."""
    pieces, used = [], 0
    for opening, end in _groups(_FOOTNOTE, rtf):
        pieces.append(rtf[used : opening.start()])
        if not _is_in_struck_text(rtf, used, opening.start()):
            pieces.append("{" + BOX_START + "{" + rtf[opening.end() : end] + BOX_END + "}")
        used = end
    return "".join([*pieces, rtf[used:]])


def _is_in_struck_text(rtf: str, start: int, place: int) -> bool:
    """Whether text that is struck out, deleted or hidden runs right up to `place`. It is looked for from `start`."""
    return any(struck.end() == place for struck in _STRUCK.finditer(rtf, start, place))


def _with_text_boxes(rtf: str) -> str:
    """Puts the text of each drawing in its place, since the converter drops drawings whole."""
    pieces, used = [], 0
    for opening, end in _groups(_DRAWING, rtf):
        drawing = rtf[opening.start() : end]
        pieces.append(rtf[used : opening.start()] + "{}")
        for box, box_end in list(_groups(_TEXT_BOX, drawing)) or _groups(_OLD_TEXT_BOX, drawing):
            pieces.append(BOX_START + "{" + drawing[box.end() : box_end] + BOX_END)
        used = end
    return "".join([*pieces, rtf[used:]])


def _groups(opening: re.Pattern[str], rtf: str) -> Iterator[tuple[re.Match[str], int]]:
    """The outermost groups that open so, each with its end."""
    end: int | None = 0
    while (found := opening.search(rtf, end or 0)) and (end := _group_end(rtf, found.start(), len(rtf))):
        yield found, end


def _with_field_boxes(rtf: str) -> str:
    """A form's checkbox has no text of its own, so an unticked "Asthma" would read as a diagnosis."""
    pieces, used = [], 0
    for field in _FIELD.finditer(rtf):
        end = _group_end(rtf, field.start(), _LONGEST_FIELD)
        if end and field.start() >= used and (box := _box_of_field(rtf[field.start() : end])):
            pieces += [rtf[used : field.start()], f"{{{box} }}"]
            used = end
    return "".join([*pieces, rtf[used:]])


def _group_end(rtf: str, start: int, longest: int) -> int | None:
    depth = 0
    for brace in _BRACE.finditer(rtf, start, start + longest):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.end()
    return None


def _box_of_field(field: str) -> str | None:
    if symbol := _SYMBOL_FIELD.search(field):
        return box_in_font(symbol[2], int(symbol[1]))
    if "FORMCHECKBOX" not in field:
        return None
    values = dict(re.findall(r"\\(ffres|ffdefres)(\d+)", field))
    result = values.get("ffres", _DEFAULT_RESULT)
    return "[x]" if (values.get("ffdefres") if result == _DEFAULT_RESULT else result) == "1" else "[ ]"


def _with_symbol_boxes(rtf: str) -> str:
    fonts = dict(_SYMBOL_FONT.findall(rtf[: rtf.rfind("Wingdings") + 11])) if "Wingdings" in rtf else {}
    if not fonts:
        return rtf

    def replaced(found: re.Match[str]) -> str:
        if found["code"]:
            number = int(found["code"]) % 256
        else:
            number = int(found["hex"], 16) if found["hex"] else ord(found["letter"])
        box = box_in_font(fonts[found["font"]], number)
        return f"{found['controls']}{{{box} }}" if box else found[0]

    # A font, more control words, and then one character: by its Unicode number, in hexadecimal, or as it is.
    symbol = (
        rf"(?P<controls>\\f(?P<font>{'|'.join(fonts)})(?!\d) ?+(?:\\(?!u-?\d|f\d|par\b)[a-z]++-?\d*+ ?+|[\r\n])*+)"
        r"(?:\\u(?P<code>-?\d+) ?(?:\\'\w\w|\?)?|\\'(?P<hex>[0-9a-fA-F]{2})|(?P<letter>[^\\{}\s])(?=\s*[\\{}]))"
    )
    # A list's bullets are often little squares too.
    rtf = _BULLET.sub(lambda bullet: re.sub(r"\\f\d+", "", bullet[0]), rtf)
    return re.sub(symbol, replaced, rtf)


def _with_table_statuses(text: str) -> str:
    """The converter ends each cell with a bar."""
    lines: list[str] = []
    for is_table, group in itertools.groupby(text.split("\n"), lambda line: line.endswith("|")):
        if is_table:
            rows = with_statuses_in_words([[cell.strip() for cell in line[:-1].split("|")] for line in group])
            lines += [" | ".join(row) + "\n" for row in rows if row]
        else:
            lines += group
    return "\n".join(lines)
