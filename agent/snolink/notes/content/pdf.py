"""The text layer of a PDF."""

import io
import logging
from collections.abc import Iterator
from typing import Any

from snolink.notes.content.layout import restore_layout
from snolink.notes.refusal import Refusal, check_length
from snolink.settings.reading import ReadingSettings

UNREAD_PAGE = "[A page that was not read.]"
"""Stands in the text for a scanned page, where a reviewer sees it and the audit counts it."""
_MAX_PAGES = 2000
_MAX_DRAWING_BYTES = 20 * 2**20
_LONGEST_STAMP = 300
"""In characters. A fax machine or a viewer prints a line or two of its own over a scan."""
_PIXELS_OF_A_SCAN = 450_000
"""A letter page at 72 dots an inch has more, and a logo or a signature fewer."""
_DEEPEST_FORM = 2


def pdf_text(data: bytes, settings: ReadingSettings) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the document
    pages, length, drawn = [], 0, 0
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if len(reader.pages) > _MAX_PAGES:
            raise Refusal("too-large", f"the PDF has more than {_MAX_PAGES:,} pages")
        for page in reader.pages:
            drawn += len(content.get_data()) if (content := page.get_contents()) is not None else 0
            if drawn > _MAX_DRAWING_BYTES:
                raise Refusal("too-large", f"the PDF's pages unpack to more than {_MAX_DRAWING_BYTES:,} bytes")
            text = page.extract_text()
            length += len(text.strip())
            check_length(length, settings.max_note_characters)
            pages.append((text, _is_scan(page, text.strip())))
    except Refusal:
        raise
    except Exception:  # pypdf meets damage with errors of every type
        raise Refusal("unsupported", "the PDF is damaged or locked with a password") from None
    if not length:
        raise Refusal("unsupported", "the PDF has no text layer; run OCR on it first")
    # The mark comes last, since as a line that repeats between pages it would be blanked out.
    text = restore_layout("\f".join(text for text, _ in pages).encode(errors="replace").decode())
    text += f"\n\n{UNREAD_PAGE}" * sum(is_scan for _, is_scan in pages)
    return "\n".join(line.rstrip(" ") for line in text.replace("\f", "\n").split("\n"))


def _is_scan(page: Any, text: str) -> bool:
    """A scan may be stored in strips, so the pixels of all the page's images count."""
    return len(text) <= _LONGEST_STAMP and sum(_image_sizes(page, depth=0)) >= _PIXELS_OF_A_SCAN


def _image_sizes(owner: Any, depth: int) -> Iterator[int]:
    """A program that stamps a page wraps what was there in a form."""
    if "/Resources" not in owner or "/XObject" not in owner["/Resources"]:
        return
    for reference in owner["/Resources"]["/XObject"].values():
        drawn = reference.get_object()
        if "/Width" in drawn and "/Height" in drawn:
            yield int(drawn["/Width"]) * int(drawn["/Height"])
        elif depth < _DEEPEST_FORM:
            yield from _image_sizes(drawn, depth + 1)
