"""The text of a document's body: plain text, HTML, RTF, PDF, .docx or CDA."""

import binascii
import io
import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from snolink.notes.cda.narrative import section_texts
from snolink.notes.content.characters import decode
from snolink.notes.content.layout import restore_layout
from snolink.notes.content.markup import html_text, local_name, parse_xml
from snolink.notes.content.office import open_package
from snolink.notes.content.rtf import rtf_text
from snolink.notes.content.word import WORD_BODY, word_text
from snolink.notes.refusal import Refusal
from snolink.notes.sniffing import sniff
from snolink.pulse import pulse
from snolink.settings.reading import ReadingSettings

_MAX_PDF_PAGES = 2000
_MAX_PDF_DRAWING_BYTES = 20 * 2**20
_BASE64_FILES = ("JVBERi0", "e1xydG", "UEsDBB")  # %PDF-, {\\rtf and a zip, such as a Word file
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
        return _pdf_text(data, settings)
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
        return restore_layout(rtf_text(text))
    if "\0" in text.rstrip("\0") or len(_CONTROLS.findall(text)) > len(text) / 50:
        raise Refusal("unsupported", "the data is binary, not plain text, HTML, RTF, PDF, .docx or CDA")
    if kind == "html" or "html" in label:
        return restore_layout(html_text(text))
    return restore_layout(html_text(text, is_fragment=True) if _MARKUP.search(text) else text)


def readable_text(text: str, settings: ReadingSettings) -> str:
    """Of a field or cell that should hold plain text. Systems put RTF, HTML and whole files there, or flatten it."""
    if text.startswith(_BASE64_FILES):
        return attachment_text(from_base64(text), "", settings)
    head = text[:4096]
    if head.lstrip().startswith("{\\rtf"):
        return restore_layout(rtf_text(text))
    if head.lstrip().startswith("<") and "ClinicalDocument" in head:
        return section_texts(parse_xml(re.sub(r"^\s*<\?xml[^>]*>", "", text).encode()))
    if _MARKUP.search(text):
        text = html_text(text, is_fragment=sniff(head.encode()) != "html")
    return restore_layout(text)


def _word_text(data: bytes, settings: ReadingSettings) -> str:
    with open_package(data, settings.max_record_bytes) as package:
        if WORD_BODY not in package.namelist():
            raise Refusal("unsupported", "the data is an archive or a workbook; give it to link or replay as a file")
        return restore_layout(word_text(package))


def _pdf_text(data: bytes, settings: ReadingSettings) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the document
    pages, length, drawn = [], 0, 0
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if len(reader.pages) > _MAX_PDF_PAGES:
            raise Refusal("too-large", f"the PDF has more than {_MAX_PDF_PAGES:,} pages")
        for page in reader.pages:
            pulse()
            drawn += len(content.get_data()) if (content := page.get_contents()) is not None else 0
            if drawn > _MAX_PDF_DRAWING_BYTES:
                raise Refusal("too-large", f"the PDF's pages unpack to more than {_MAX_PDF_DRAWING_BYTES:,} bytes")
            pages.append(page.extract_text())
            length += len(pages[-1])
            check_length(length, settings)
    except Refusal:
        raise
    except Exception:  # pypdf meets damage with errors of every type
        raise Refusal("unsupported", "the PDF is damaged or locked with a password") from None
    if not (text := "\f".join(pages)).strip():
        raise Refusal("unsupported", "the PDF has no text layer; run OCR on it first")
    text = restore_layout(text.encode(errors="replace").decode())
    return "\n".join(line.rstrip(" ") for line in text.replace("\f", "\n").split("\n"))


def check_length(characters: int, settings: ReadingSettings) -> None:
    if characters > settings.max_note_characters:
        limit = settings.max_note_characters
        raise Refusal("too-large", f"the text is over {limit:,} characters; raise --max-note-characters")
