"""Puts back the line breaks and boxes that an export flattened. Every character keeps its offset."""

import re

from snolink.notes.content.pages import without_page_furniture

# These never mean anything but a line break.
_BREAKS = (
    r"</?br(?: \w+=[^<>]{1,60})? ?/?>|&lt;br ?/?&gt;|(?:&#(?:13|x0?D);)?&#(?:10|x0?A);|&#(?:13|x0?D);",  # HTML
    r"(?-i:(?:\\x0[dD])?\\x0[aA](?!\\))|(?:\\u000d)?\\u000a|%0D%0A|(?:CHA?R\(13\))?CHA?R\(10\)",  # programs
    r"\\\.br\\|\\X0D0A\\|(?:\\X0D\\)?\\X0A\\|\\X0D\\",  # HL7
    r"(?:_x000D_)?_x000A_|_x000D_\x0b?",  # Excel
    r"<CR>(?:<LF>)?|<LF>|[<\[{]CRLF[>\]}]|[\x0b\x1e\x85\u2029]",
)
_BREAK = re.compile(f"(?:{'|'.join(_BREAKS)})(?:\r?\n)?", re.IGNORECASE)
_BREAK_STARTS = (*"<&\\_\x0b\x1e\x85\u2029", "CRLF", "%0D", "R(10)")
# These mean one only in a text that has no other.
_ESCAPED_BREAK = re.compile(r"\\{1,2}r\\{1,2}n|\\{1,2}[nr]")
_ESCAPED_TAB = re.compile(r"\\t")
_LOST_APOSTROPHE = re.compile(r"(?<=[a-z])¿(?=(?:s|t|d|m|ll|re|ve)\b(?!/))")
_UNKNOWN_CHARACTER = re.compile(r"(?<=[\w.:?)])¿|¿(?![^¿.:]{1,120}\?)")  # but not the opening of a question in Spanish
_BREAK_SIGN = re.compile(r"¶|~(?! ?\d(?!\d?[.)] ))")  # but not "~5 cm"
_GAP = re.compile(r"(?<=\S)[ \xa0]{2,}+(?=[A-Z\d*•#\[☐☑☒-])")
_ANSWER = re.compile(r"(?:yes|no|y|n|none|negative|positive|denie[sd]|absent|present)(?:  |\.?\s*$)", re.IGNORECASE)
# Word keeps a symbol font's characters in Unicode's private range. These are Wingdings' boxes.
_BOXES = {"\uf0fe": "☑", "\uf0fd": "☒", "\uf078": "☒", "\uf0a8": "☐"}


def restore_layout(text: str) -> str:
    for private, box in _BOXES.items():
        text = text.replace(private, box)
    was_one_line = _is_one_line(text)
    if any(start in text for start in _BREAK_STARTS):  # most notes have none, and this is far quicker
        text = _BREAK.sub(_line_break, text)
    if was_one_line or text.count("\\n") > text.count("\n"):
        text, escapes = _ESCAPED_BREAK.subn(_line_break, text)
        text = _ESCAPED_TAB.sub(" \t", text) if escapes else text
    if _is_one_line(text):
        text = _UNKNOWN_CHARACTER.sub("\n", _LOST_APOSTROPHE.sub("'", text))
    if _is_one_line(text) and len(_BREAK_SIGN.findall(text)) > 1:
        text = _BREAK_SIGN.sub("\n", text)
    if _is_one_line(text) and _has_gaps_for_breaks(text):
        text = _GAP.sub(_gap_as_break, text)
    return without_page_furniture(text)


def _is_one_line(text: str) -> bool:
    inner = text.strip()
    return "\n" not in inner and "\r" not in inner


def _line_break(match: re.Match[str]) -> str:
    return "\n".rjust(len(match[0]))


def _has_gaps_for_breaks(text: str) -> bool:
    """A typist's two spaces follow punctuation. Those that stand for line breaks often do not."""
    before_gaps = [text[gap.start() - 1] for gap in _GAP.finditer(text)]
    bare = sum(character not in '.:,;?!"”' for character in before_gaps)
    return len(before_gaps) > 1 and bare >= len(before_gaps) / 4


def _gap_as_break(gap: re.Match[str]) -> str:
    """A label keeps its value on its line. Four spaces were an empty line."""
    text, width = gap.string, len(gap[0])
    if _ANSWER.match(text, gap.end()) or (text[gap.start() - 1] in ":," and width < 4):
        return gap[0]
    return ("\n" if width < 4 else "\n\n").rjust(width)
