"""The OBX segments that hold text: their statuses, and which of them make up one part of a note."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from snolink.notes.events import Part
from snolink.notes.headings import states_findings
from snolink.notes.hl7 import tables
from snolink.notes.hl7.syntax import Segment
from snolink.notes.statuses import known_status, site_status, unknown_status
from snolink.notes.words import is_result_value
from snolink.settings.reading import ReadingSettings

UNKNOWN_STATUS = "?"
POINTER = re.compile(
    r"\W*(?:see (?:the )?(?:note|comment|below|report|text|narrative)s?(?: below)?|https?://\S++|\d+(?:\.\d+){3,})?\W*",
    re.IGNORECASE,
)
"""A value that only says where the result is."""
_PROSE_TYPES = {"TX", "FT", "RTF", "HTML", "TEXT"}
_TEXT_TYPES = _PROSE_TYPES | {"ST", "ED", ""}
_CODED_TYPES = {"CE", "CWE", "CNE"}
_CODED_TEXT_PLACES = (9, 2, 5, 1)
"""The original text, the code's text, the other code's, and the code, where some senders put words."""
_LINE_NUMBER = re.compile(r"(?:\w+ )?line\W?\d+", re.IGNORECASE)


def result_status(segment: Segment, field: int, settings: ReadingSettings) -> str:
    """OBR-25 or OBX-11 as a code of HL7's tables, whatever the sender's word for it. Empty if there is none."""
    code = segment.code(field)
    if not code or (code in tables.RESULT_STATUSES and not site_status(code, settings)):
        return code
    status = known_status(code, settings)
    return tables.RESULT_CODES[status] if status else UNKNOWN_STATUS


def text_observations(segments: Iterable[Segment], settings: ReadingSettings) -> list[Segment]:
    """Those of a type that may hold text. The OBX-11 of each is one of HL7's codes, or `UNKNOWN_STATUS`."""
    found = []
    for segment in segments:
        if segment.name == "OBX" and (obx := _as_text(segment, settings)):
            status = result_status(obx, 11, settings)
            if status != obx.raw(11):
                obx = Segment([*obx.fields[:11], status, *obx.fields[12:]], obx.encoding)
            if status not in tables.NO_VALUE:
                found.append(obx)
    return found


def _as_text(obx: Segment, settings: ReadingSettings) -> Segment | None:
    """With only words in OBX-5. CF is a report's text beside a code, and another coded value may be its diagnosis."""
    if obx.code(2) in _TEXT_TYPES:
        return _with_whole_text(obx, settings)
    if not (obx.code(2) == "CF" or (obx.code(2) in _CODED_TYPES and _states_findings(obx))):
        return None
    lines = (
        next((components[place - 1] for place in _CODED_TEXT_PLACES if any(components[place - 1 : place])), "")
        for components in obx.repetitions(5)
    )
    return Segment([*obx.fields[:5], obx.encoding.repetition.join(lines), *obx.fields[6:]], obx.encoding)


def _states_findings(obx: Segment) -> bool:
    """A suffix names the section of a test's report, as in `71020&IMP`."""
    code, name, _, other_code, *_ = [*obx.components(3), "", "", ""]
    suffix = code.partition(obx.encoding.subcomponent)[2]
    return states_findings([code, other_code], suffix or name or code)


def _with_whole_text(obx: Segment, settings: ReadingSettings) -> Segment:
    """Each field separator that was left bare in the text moves the rest of it, and the status, one field on."""

    def is_status(field: int) -> bool:
        return result_status(obx, field, settings) in tables.VALUE_STATUSES

    fields = obx.fields
    if obx.code(2) == "ED" or not (obx.raw(6) or obx.raw(7)) or is_status(11):
        return obx
    statuses = (n for n in range(12, len(fields)) if obx.encoding.component not in fields[n] and is_status(n))
    if status := next(statuses, None):
        end = status - 5
    elif obx.code(2) in _PROSE_TYPES:  # without a status, what has several words is no unit, range or flag
        end = max((n + 1 for n in range(6, min(len(fields), 11)) if " " in fields[n] and obx.raw(6)), default=6)
    else:
        return obx
    text = obx.encoding.field.join(fields[5:end]).rstrip(obx.encoding.field)
    return Segment([*fields[:5], text, *fields[end:]], obx.encoding)


def is_value(obx: Segment) -> bool:
    """ST carries lines of reports, but also UIDs and laboratory results."""
    if obx.code(2) in (*_PROSE_TYPES, "ED"):
        return False
    return bool(obx.raw(6) or obx.raw(7) or is_result_value(obx.raw(5)))


def report_in_comments(segments: Sequence[Segment]) -> list[Segment]:
    """The NTE segments, if there is no other result. Beside a value they are boilerplate, such as its ranges."""
    values = (each.raw(5) for each in segments if each.name == "OBX" and each.code(2) != "RP")
    return [each for each in segments if each.name == "NTE"] if all(map(POINTER.fullmatch, values)) else []


def void_text(observations: Sequence[Segment]) -> list[Segment]:
    """The text that is marked deleted or wrong. Its sender need not repeat it."""
    return [obx for obx in observations if obx.raw(11) in tables.VOID_VALUES and not (obx.raw(5) and is_value(obx))]


def current(observations: Sequence[Segment]) -> Iterator[Segment]:
    """A corrected value replaces the one with its OBX-3 and OBX-4, unless those stand on many lines of a report."""
    live = [obx for obx in observations if obx.raw(11) not in tables.VOID_VALUES]
    keys = [(obx.raw(3), obx.raw(4)) for obx in live]
    counts = Counter(keys)
    corrected_at = {key: place for place, key in enumerate(keys) if live[place].raw(11) == "C"}
    for place, (obx, key) in enumerate(zip(live, keys, strict=True)):
        if obx.raw(11) == UNKNOWN_STATUS and obx.raw(5) and not is_value(obx):
            raise unknown_status("OBX-11")
        if not (counts[key] == 2 and place < corrected_at.get(key, 0) and obx.raw(11) != "C"):
            yield obx


def runs(observations: Iterable[Segment]) -> list[list[Segment]]:
    """Those of one OBX-3. Some senders fill it on a text's first line alone, and some count the lines in it."""
    found: list[list[Segment]] = []
    for obx in observations:
        goes_on = found and subject(obx) in ("", subject(found[-1][0]))
        if goes_on and (obx.code(2) == "ED") == (found[-1][0].code(2) == "ED"):
            found[-1].append(obx)
        else:
            found.append([obx])
    return found


def subject(obx: Segment) -> str:
    name = obx.value(3, 2) or obx.raw(3)
    return "" if name == obx.raw(1) or _LINE_NUMBER.fullmatch(name) else name


def has_gaps(segments: Sequence[Segment]) -> bool:
    """Whether the set ids of a message's OBX show that some were left out. They may start again under each OBR."""
    numbers = [int(each.raw(1)) for each in segments if each.name == "OBX" and re.fullmatch("[0-9]{1,9}", each.raw(1))]
    return any(number > before + 1 for before, number in zip([0, *numbers], numbers, strict=False))


def part_of(run: Sequence[Segment], start: int, message_has_gaps: bool) -> Part:
    """Where OBX-4 numbers the lines, a correction may send only some of them."""
    name = run[0].value(3) if subject(run[0]) else ""
    sub_ids = list(dict.fromkeys(obx.raw(4) for obx in run if obx.raw(4)))
    if not sub_ids:
        return Part(
            name or subject(run[0]), start, len(run), may_be_excerpt=message_has_gaps, message_has_gaps=message_has_gaps
        )
    counts_from_one = sub_ids == [str(number) for number in range(1, len(sub_ids) + 1)]
    repeats_set_ids = all(obx.raw(4) == obx.raw(1) for obx in run)
    is_whole = len(sub_ids) > 1 and (counts_from_one or repeats_set_ids) and not message_has_gaps
    return Part(
        name or subject(run[0]), start, len(sub_ids), may_be_excerpt=not is_whole, message_has_gaps=message_has_gaps
    )


def void_parts(observations: Sequence[Segment], message_has_gaps: bool, start: int = 0) -> tuple[Part, ...]:
    return tuple(part_of(run, start, message_has_gaps) for run in runs(void_text(observations)))


def may_be_partial(observations: Sequence[Segment], message_has_gaps: bool) -> bool:
    """Whether a correction may hold only what has changed. One that repeats any unchanged text holds all of it."""
    texts = [obx for obx in observations if obx.raw(5) and not is_value(obx)]
    not_resent = any(obx.raw(11) == "U" and not obx.raw(5) for obx in observations)
    return message_has_gaps or not_resent or all(obx.raw(11) in tables.CHANGED_VALUES for obx in texts)
