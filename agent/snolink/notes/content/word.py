"""The text that a person sees in a Word document (.docx), without its headers and footers."""

import re
import zipfile
from typing import TYPE_CHECKING

from snolink.notes.content.markup import local_name, parse_xml
from snolink.notes.content.status_columns import with_statuses_in_words
from snolink.notes.content.symbols import box_in_font
from snolink.notes.content.text_boxes import BOX_END, BOX_START, with_boxes_after_their_lines
from snolink.notes.refusal import Refusal

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

WORD_BODY = "word/document.xml"
# Deleted and moved text, a field's instructions, the second rendition of a text box, and a paragraph's tab stops.
_UNSEEN = {"del", "moveFrom", "instrText", "Fallback", "pPr"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# The body only refers to a footnote or endnote, whose text is in a file of its own. Until that is put in, a mark
# such as `\x01footnote 2\x01` holds its place. XML cannot contain that character.
_NOTE_KINDS = {"footnoteReference": "footnote", "endnoteReference": "endnote"}
_NOTE_MARK = re.compile("\x01([^\x01]*)\x01")


def word_text(package: zipfile.ZipFile) -> str:
    body = _text(parse_xml(package.read(WORD_BODY)))
    return with_boxes_after_their_lines(_with_footnotes(body, package)).strip()


def _with_footnotes(body: str, package: zipfile.ZipFile) -> str:
    """Puts each footnote's text at its first mark. One whose mark is deleted or hidden is not read."""
    if not _NOTE_MARK.search(body):
        return body
    texts = _footnote_texts(package)
    if not texts.keys() >= set(_NOTE_MARK.findall(body)):
        raise Refusal("malformed", "the Word file lacks the text of a footnote; save it again in Word")
    return _NOTE_MARK.sub(lambda mark: BOX_START + texts.pop(mark[1], "") + BOX_END, body)


def _footnote_texts(package: zipfile.ZipFile) -> dict[str, str]:
    """By kind and id, as in a mark."""
    texts = {}
    for kind in _NOTE_KINDS.values():
        if (path := f"word/{kind}s.xml") in package.namelist():
            for note in parse_xml(package.read(path)).iter("{*}" + kind):
                texts[f"{kind} {_attribute(note, 'id')}"] = _NOTE_MARK.sub("", _text(note))
    return texts


def _text(element: "Element") -> str:
    name = local_name(element)
    if name in _UNSEEN or (name == "r" and _is_hidden(element)):
        return ""
    if name == "t":
        return _typed(element)
    if name == "sym":
        return _box(_attribute(element, "font"), _attribute(element, "char")) or ""
    if name == "checkBox":
        states = element.findall("{*}checked") or element.findall("{*}default")
        return "[x] " if any(map(_is_on, states)) else "[ ] "
    if name in _NOTE_KINDS:
        return f"\x01{_NOTE_KINDS[name]} {_attribute(element, 'id')}\x01"
    if name == "tbl":
        return _table(element)
    inner = _CHARACTERS.get(name) or "".join(map(_text, element))
    if name == "txbxContent":
        return BOX_START + inner + BOX_END
    if name != "p":
        return inner
    return f"- {inner}\n" if element.find("{*}pPr/{*}numPr") is not None else f"{inner}\n"


def _typed(element: "Element") -> str:
    """A lone character may be a box, if its run is in a symbol font."""
    text, fonts = element.text or "", element.find("../{*}rPr/{*}rFonts")
    if fonts is None or len(text.strip()) != 1:
        return text
    return _box(_attribute(fonts, "ascii"), f"{ord(text.strip()):x}") or text


def _box(font: str, hexadecimal: str) -> str | None:
    code = hexadecimal[-2:]
    box = box_in_font(font, int(code, 16)) if code and not code.strip("0123456789abcdefABCDEF") else None
    return box and f"{box} "


def _table(table: "Element") -> str:
    rows = [
        [_text(cell).strip() for cell in row.xpath("*[local-name()='tc'] | */*/*[local-name()='tc']")]  # type: ignore[union-attr, arg-type]
        for row in table.iter("{*}tr")
        if next(row.iterancestors("{*}tbl")) is table and row.find("{*}trPr/{*}del") is None
    ]
    # Footnotes follow the table, since a cell with a mark in it would not be known for a status.
    marks = "".join(mark[0] for row in rows for cell in row for mark in _NOTE_MARK.finditer(cell))
    rows = [[_NOTE_MARK.sub("", cell).strip() for cell in row] for row in rows]
    return "".join("\n" + " | ".join(row) + "\n" for row in with_statuses_in_words(rows) if row) + marks + "\n"


def _is_hidden(run: "Element") -> bool:
    return any(_is_on(each) for each in run.findall("{*}rPr/*") if local_name(each) in ("vanish", "strike", "dstrike"))


def _is_on(switch: "Element") -> bool:
    return _attribute(switch, "val") not in ("0", "false", "off")


def _attribute(element: "Element", name: str) -> str:
    """In whichever of Word's namespaces."""
    return next((str(value) for key, value in element.items() if str(key).endswith("}" + name)), "")
