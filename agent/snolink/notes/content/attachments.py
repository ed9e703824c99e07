"""The text of a document's body: plain text, HTML, RTF, PDF, .docx or CDA."""

import binascii
import html
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from snolink.notes.cda.narrative import section_texts
from snolink.notes.content.characters import decode
from snolink.notes.content.layout import restore_layout
from snolink.notes.content.markup import html_text, local_name, parse_xml
from snolink.notes.content.office import open_package
from snolink.notes.content.pdf import pdf_text
from snolink.notes.content.rtf import with_rtf_read
from snolink.notes.content.word import WORD_BODY, word_text
from snolink.notes.refusal import Refusal
from snolink.notes.sniffing import sniff
from snolink.settings.reading import ReadingSettings

_BASE64_FILES = ("JVBERi0", "e1xydG", "UEsDBB")  # %PDF-, {\\rtf and a zip, such as a Word file
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{12,}+\s*+)++[A-Za-z0-9+/]*+={0,2}\s*")
_HEXADECIMAL = re.compile(r"(?:0x|\\x)((?:[0-9A-Fa-f]{2})++)\s*")
_WORDS = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe)?(?=[^ ]{0,200} )[\t\r\n -~]{9}[^\x01-\x08\x0e-\x19]*+\Z")
# The first group is an escaped line break, which `restore_layout` puts back without moving an offset.
_ENTITY = re.compile(r"(&lt;br ?/?&gt;|&#(?:10|13|x0?[AD]);)|&(?:[a-z]{2,6}|#\d{2,5}|#x[\dA-F]{2,4});", re.IGNORECASE)
_MARKUP = re.compile(
    r"</(?:[pbius]|div|span|li|t[dhr]|strong|em|font|h[1-6]|del|strike|body)>|<(?:p|li)>", re.IGNORECASE
)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19]")
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_NOT_TEXT = re.compile(r"\b(?:image|audio|video|jpe?g|png|tiff?|gif|dicom|msword|zip)\b|officedocument", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Body:
    text: str
    unread_attachments: int = 0


def gather(parts: Iterable[Callable[[], str]]) -> Body:
    """Joins the parts of one note. A bad part never loses the others, and is refused only if it stands alone."""
    texts: dict[str, str] = {}
    refusals = []
    for part in parts:
        try:
            text = part()
        except Refusal as refusal:
            refusals.append(refusal)
        else:
            if words := "".join(text.split()):
                texts.setdefault(words, text)  # the same note often comes in two renditions
    if refusals and not texts:
        raise refusals[0]
    return Body("\n\n".join(texts.values()), len(refusals))


def from_base64(encoded: str) -> bytes:
    """Allows line breaks, missing padding and pieces that were padded one by one."""
    pieces = "".join(encoded.split()).replace("-", "+").replace("_", "/").split("=")
    try:
        return b"".join(binascii.a2b_base64(p + "=" * (-len(p) % 4), strict_mode=True) for p in pieces if p)
    except ValueError:
        raise Refusal("malformed", "an attachment's data is not base64") from None


def attachment_text(data: bytes, media_type: str, settings: ReadingSettings) -> str:
    """The content decides before `media_type` does, which senders often get wrong."""
    if not data:
        return ""
    kind, label = sniff(data), media_type.lower()
    if kind == "pdf":
        return pdf_text(data, settings)
    if kind == "zip":
        return _word_text(data, settings)
    if "pdf" in label:
        raise Refusal("malformed", "an attachment that is typed as PDF is none")
    if _NOT_TEXT.search(label) or (kind in ("json", "hl7") and re.search("json|hl7", label)):
        raise Refusal("unsupported", "an attachment is not plain text, HTML, RTF, PDF, .docx or CDA")
    charset = _CHARSET.search(media_type)
    text = decode(data, charset[1] if charset else None).removeprefix("\ufeff")
    kind = sniff(text.encode())
    if kind == "xml" and "html" not in label and ("plain" not in label or "ClinicalDocument" in text[:4096]):
        root = parse_xml(data)
        if local_name(root) != "ClinicalDocument" or not (sections := section_texts(root)):
            raise Refusal("unsupported", "the XML is not a CDA document with a header and narrative sections")
        return sections
    if kind == "rtf":
        return restore_layout(with_rtf_read(text))
    if "\0" in text.rstrip("\0") or len(_CONTROLS.findall(text)) > len(text) / 50:
        raise Refusal("unsupported", "the data is binary, not plain text, HTML, RTF, PDF, .docx or CDA")
    if kind == "html" or "html" in label:
        return restore_layout(html_text(text))
    return _without_markup(text)


def readable_text(text: str, settings: ReadingSettings) -> str:
    """Of a field or cell that should hold plain text. Systems put RTF, HTML and whole files there, or flatten it."""
    if data := _encoded_file(text):
        return attachment_text(data, "", settings)
    head = text[:4096]
    if head.lstrip().startswith("<") and "ClinicalDocument" in head:
        return section_texts(parse_xml(re.sub(r"^\s*<\?xml[^>]*>", "", text).encode()))
    return _without_markup(text)


def _encoded_file(text: str) -> bytes | None:
    """A binary column comes as base64 or in hexadecimal. So may a token or a hash, but that holds no words."""
    if text.startswith(_BASE64_FILES):
        return from_base64(text)
    if hexadecimal := _HEXADECIMAL.fullmatch(text):
        data = bytes.fromhex(hexadecimal[1])
    elif _BASE64.fullmatch(text) and len("".join(text.split())) % 4 == 0:
        data = binascii.a2b_base64(text)
    else:
        return None
    return data if sniff(data) in ("pdf", "zip", "rtf") or _WORDS.match(data.replace(b"\0", b"")) else None


def _without_markup(text: str) -> str:
    text = with_rtf_read(text)
    if "&" in text and not _MARKUP.search(text):  # escaped for XML or a web page, perhaps with its tags
        text = _ENTITY.sub(lambda entity: entity[1] or html.unescape(entity[0]), text)
    if _MARKUP.search(text):
        text = html_text(text, is_fragment=sniff(text[:4096].encode()) != "html")
    return restore_layout(text)


def _word_text(data: bytes, settings: ReadingSettings) -> str:
    with open_package(data, settings.max_record_bytes) as package:
        if WORD_BODY not in package.namelist():
            raise Refusal("unsupported", "the data is an archive or a workbook; give it to link or replay as a file")
        return restore_layout(word_text(package))
