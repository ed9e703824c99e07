"""The text that a person sees in HTML or in a CDA narrative."""

import re
from typing import TYPE_CHECKING

from snolink.notes.content.status_columns import with_statuses_in_words
from snolink.notes.refusal import Refusal

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_MAX_DEPTH = 400
_UNSEEN = {"head", "script", "style", "template", "noscript", "del", "s", "strike"}
_UNSEEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.IGNORECASE)
_PARAGRAPHS = {"p", "paragraph", "table", "list", "ul", "ol", "dl", "pre", "blockquote", "section", "hr"}
_PARAGRAPHS |= {"h1", "h2", "h3", "h4", "h5", "h6", "tr"}
_LINES = {"div", "li", "item", "caption", "dt", "dd", "header", "footer", "article", "address", "center", "footnote"}
_LAYOUT = re.compile(r"<(?:html|body|br|p|div|li|tr)\b", re.IGNORECASE)
_NO_TAG = re.compile(
    r"""<(?![!?]|/?[a-z][\w:-]*+(?:\s++(?:[\w:-]++\s*=\s*(?:"[^"]*+"|'[^']*+'|[^\s>]++)"""
    r"|checked|selected|hidden|disabled|readonly|nowrap|noshade|border))*+\s*/?>)",
    re.IGNORECASE,
)
# Stand-ins for breaks, so that the edges of nested blocks merge into one. No parsed text holds them.
_LINE, _PARAGRAPH, _BREAK, _CELL = _MARKS = tuple(map(chr, range(0xD800, 0xD804)))
_NOTE = chr(0xD804)
_GAP = re.compile("[ {0}]{{2,}}|[{0}]".format("".join(_MARKS)))


def parse_xml(data: bytes) -> "Element":
    """Resolves no entity, and refuses a document that declares any, since text would be missing from it."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, huge_tree=True)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        cause = "is not well formed, is not in the encoding that it declares, or nests too deeply"
        raise Refusal("malformed", f"at line {error.lineno}, the XML {cause}") from None
    if root.getroottree().docinfo.internalDTD is not None and next(root.iter(etree.Entity), None) is not None:
        raise Refusal("unsupported", "the XML uses entities, which are never resolved; write them out")
    return root


def html_text(html: str, *, is_fragment: bool = False) -> str:
    """A fragment is text with a few tags in it."""
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True)
    # Browsers show what follows a premature end tag, and libxml2 would drop it.
    html = re.sub(r"(?i)</(?:html|body)\s*>", "", html)
    # Text with only a bold heading or two still means its line breaks.
    keeps_lines = is_fragment or not _LAYOUT.search(html)
    if keeps_lines:
        html = _NO_TAG.sub("&lt;", html)  # "K <normal, Na >130" is no tag, and would hide the words between
        html = re.sub(r"(?i)(<br ?/?>|</(?:p|div|li|tr|td)>)[ \t]*\r?\n", r"\1", html)
    root = etree.fromstring(html.encode(), parser)
    return "" if root is None else visible_text(root, preformatted=keeps_lines)


def local_name(element: "Element") -> str:
    """Empty for a comment or a processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def visible_text(root: "Element", *, preformatted: bool = False, before_each_note: str = "") -> str:
    """Blocks become lines and paragraphs. Struck-out text is left out: its author took it back.

    CDA keeps several notes in one section as the items of a list. `before_each_note` is a heading for each item
    that follows one of several lines, lest that one's last heading reach on.
    """
    pieces: list[str] = []
    _walk(root, pieces, preformatted, depth=0)
    text = "".join(pieces).replace(_NOTE, _PARAGRAPH + before_each_note + _LINE)
    return _GAP.sub(_gap, text).strip()


def _gap(match: re.Match[str]) -> str:
    gap = match[0]
    if _PARAGRAPH in gap or gap.count(_BREAK) > 1:
        return "\n\n"
    if _LINE in gap or _BREAK in gap:
        return "\n"
    return " | " if _CELL in gap else " "


def _walk(element: "Element", pieces: list[str], preformatted: bool, depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise Refusal("too-deep", f"the markup nests more than {_MAX_DEPTH} levels deep")
    name = local_name(element)
    if _is_unseen(element):
        return
    if name == "table" and (rows := _rows(element)):
        pieces += _table(element, rows, preformatted, depth)
        return
    if name == "item" and _is_whole_note(element.getprevious()):
        pieces.append(_NOTE)
    edge = _PARAGRAPH if name in _PARAGRAPHS else _LINE if name in _LINES else ""
    if name != "table" and _fills_its_cell(element):
        edge = ""  # editors wrap each cell in a paragraph, which must not part "Asthma" from "No"
    preformatted = preformatted or name in ("pre", "textarea")
    pieces.append(_BREAK if name == "br" else edge)
    if name in ("td", "th") and element.getprevious() is not None:
        pieces.append(_CELL)  # not a colon, which would make each row's first cell a heading
    if name in ("li", "item"):
        pieces.append("- ")
    if name == "input" and (element.get("type") or "").lower() in ("checkbox", "radio"):
        pieces.append(" [ ] " if element.get("checked") is None else " [x] ")
    pieces.append(_spaced(element.text, preformatted))
    for child in element:
        _walk(child, pieces, preformatted, depth + 1)
        pieces.append(_spaced(child.tail, preformatted))
    pieces.append(edge)


def _is_unseen(element: "Element") -> bool:
    name = local_name(element)
    if not name or name in _UNSEEN or element.get("revised") == "delete" or element.get("hidden") is not None:
        return True
    is_not_chosen = name == "option" and element.get("selected") is None
    return is_not_chosen or _UNSEEN_STYLE.search(element.get("style") or "") is not None


def _is_whole_note(item: "Element | None") -> bool:
    return (
        item is not None and local_name(item) == "item" and next(item.iter("{*}br", "{*}paragraph"), None) is not None
    )


def _rows(table: "Element") -> list["Element"]:
    """Nothing if the table holds more than rows, as one that only lays out a page may."""
    groups = [each for each in table if local_name(each) not in ("caption", "col", "colgroup") and not _is_unseen(each)]
    rows = [row for each in groups for row in (each if local_name(each) in ("thead", "tbody", "tfoot") else [each])]
    rows = [row for row in rows if not _is_unseen(row)]
    has_loose_text = "".join((each.text or "") + (each.tail or "") for each in (*groups, *rows)).strip()
    return rows if all(local_name(row) == "tr" for row in rows) and not has_loose_text else []


def _table(table: "Element", rows: list["Element"], preformatted: bool, depth: int) -> list[str]:
    def text_of(cell: "Element") -> str:
        pieces: list[str] = []
        _walk(cell, pieces, preformatted, depth + 2)
        return "".join(pieces).strip(" \r\n" + "".join(_MARKS))

    captions = [text_of(caption) for caption in table.findall("{*}caption")]
    cells = with_statuses_in_words([[text_of(cell) for cell in row if local_name(cell)] for row in rows])
    lines = captions + [_CELL.join(row) for row in cells]
    return [_PARAGRAPH + line + _PARAGRAPH for line in lines]


def _fills_its_cell(element: "Element") -> bool:
    parent = element.getparent()
    if parent is None or element.getprevious() is not None or element.getnext() is not None:
        return False
    return local_name(parent) in ("td", "th", "li", "item") and not f"{parent.text or ''}{element.tail or ''}".strip()


def _spaced(text: str | None, preformatted: bool) -> str:
    return (text or "") if preformatted else re.sub(r"\s+", " ", text or "")
