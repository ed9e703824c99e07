"""A note's text, from its OBX segments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from snolink.notes.content.attachments import Body, gather, readable_text
from snolink.notes.events import Part
from snolink.notes.headings import heading_for, is_scoping
from snolink.notes.hl7.encapsulated import attachments
from snolink.notes.hl7.observations import current, is_value, part_of, runs, void_parts
from snolink.notes.hl7.syntax import Segment
from snolink.notes.refusal import Refusal
from snolink.settings.reading import ReadingSettings

ADDENDUM = re.compile(r"\W*addend", re.IGNORECASE)
"""How the text or the title of one starts."""
_WIDEST_LINE = 198
_NARROWEST_CUT = 20


@dataclass(frozen=True, slots=True)
class Narrative:
    text: str
    unread_attachments: int
    parts: tuple[Part, ...]


def read_narrative(observations: Sequence[Segment], has_gaps: bool, settings: ReadingSettings) -> Narrative:
    """Each OBX is a line, and each change of OBX-3 a paragraph. Attachments follow what is written."""
    all_runs = runs(current(observations))
    attached = [each for run in all_runs if run[0].code(2) == "ED" for each in attachments(run, settings)]
    written_runs = [run for run in all_runs if run[0].code(2) != "ED" and not all(map(is_value, run))]
    for run in written_runs:
        if any(obx.raw(5) for obx in run) and any(obx.raw(11) == "U" and not obx.raw(5) for obx in run):
            raise Refusal("partial-correction", "OBX-11 U leaves out some lines of a changed text; send all of it")
    if not (written_runs or attached) and any(run[0].code(2) == "CF" and run[0].raw(5).isdecimal() for run in all_runs):
        raise Refusal("unsupported", "a CF value gives only the code of a standard text; send the text too")
    parts: list[Part] = []

    def written() -> str:
        text = ""
        for run, paragraph in _paragraphs(written_runs, settings):
            text += "\n\n" if text else ""
            parts.append(part_of(run, len(text), has_gaps))
            text += paragraph
        if attached and parts:  # most often another rendition of the same text, so no correction leaves it standing
            parts.append(Part(None, len(text), 1))
        return text

    body = gather([written, *attached]) if attached else Body(written())
    if parts:
        sent = {part.name for part in parts}
        parts += [part for part in void_parts(observations, has_gaps, len(body.text)) if part.name not in sent]
    return Narrative(body.text, body.unread_attachments, tuple(parts))


def comment_text(comments: Sequence[Segment], settings: ReadingSettings) -> str:
    """Of a report that its sender put into NTE segments."""
    return readable_text(_lines(comments, 3), settings)


def _paragraphs(
    written_runs: Sequence[Sequence[Segment]], settings: ReadingSettings
) -> list[tuple[Sequence[Segment], str]]:
    """Each run that has text, under the heading that its OBX-3 stands for."""
    paragraphs, heading_before = [], None
    for run in written_runs:
        text = readable_text(_lines(run, 5), settings)
        if not text.strip():
            continue
        code, name, _, other_code, *_ = [*run[0].components(3), "", "", ""]
        heading = heading_for([code, other_code], f"{code} {name}")
        opening = heading or ("Findings" if is_scoping(heading_before) else None)  # or the one before would reach on
        if opening and not re.match(rf"\s*{opening}\s*(?::|$)", text, re.IGNORECASE | re.MULTILINE):
            text = f"{opening}:\n{text}"
        heading_before = heading
        paragraphs.append((run, text))
    return paragraphs


def _lines(segments: Sequence[Segment], field: int) -> str:
    """Most senders put a line in each segment. Some cut the text at a fixed size, within a word or an escape."""
    encoding = segments[0].encoding
    raw = [segment.raw(field) for segment in segments]
    if _is_cut_at_fixed_size(raw):
        return encoding.unescape("".join(raw).replace(encoding.repetition, "\n"))
    lines = [segment.text(field) for segment in segments]
    return "".join(lines) if _is_cut_at_fixed_size(lines) else "\n".join(lines)


def _is_cut_at_fixed_size(pieces: list[str]) -> bool:
    size, full = len(pieces[0]), pieces[:-1]
    if not full or size < _NARROWEST_CUT or len(pieces[-1]) > size or any(len(piece) != size for piece in full):
        return False
    if any(piece.endswith("  ") for piece in full) or all(piece.endswith(".") for piece in full):
        return False  # lines that were padded, or sentences
    runs_on = any(piece[:1].islower() or piece[:1] == " " for piece in pieces[1:])
    is_markup = pieces[0].startswith(("{\\", "<"))
    return (len(full) > 1 or size > _WIDEST_LINE) and (runs_on or is_markup)
