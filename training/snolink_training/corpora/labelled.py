"""Text with labelled mentions, and the JSON Lines file in which a site keeps its own."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snolink.errors import SetupError
from snolink.nlp.reading.context import Assertion, Role
from snolink_training.files import open_text


@dataclass(frozen=True)
class Label:
    start: int
    end: int
    codes: tuple[str, ...] = ()
    """Every id that counts as right; none if the terminology has no such concept."""
    assertion: Assertion | None = None
    name: str | None = None
    """The concept in words, where the labeller gave no id."""
    above: tuple[str, ...] | None = None
    """Where it is known that the concept has no code: its nearest ancestors that have one, if any."""
    role: Role | None = None
    """None where the labeller did not say."""
    is_broad: bool = False
    """The labeller only accepted `codes` as true, so a narrower concept may be true as well."""
    false_code: str | None = None
    """A code that a model gave these words, and that the labeller refused."""


@dataclass(frozen=True)
class LabelledNote:
    id: str
    text: str
    labels: tuple[Label, ...]
    rejected: tuple[tuple[int, int], ...] = ()
    """The start and end of what a model took for a finding, and the labeller did not."""
    is_complete: bool = True
    """Every finding is labelled, so whatever else looks like one is none."""

    @property
    def is_held_out(self) -> bool:
        """A fixed quarter of any corpus is kept from the tagger and encoder, to fit the ranker on honest scores."""
        return zlib.crc32(self.id.encode()) % 4 == 0


def read_labelled_notes(path: Path) -> list[LabelledNote]:
    """One note a line: `{"id", "text", "mentions": [{"start", "end", "codes", "assertion"}]}`."""
    notes = []
    with open_text(path) as lines:
        number = 0
        try:
            for number, line in enumerate(lines, 1):  # noqa: B007
                if line.strip():
                    notes.append(labelled_note(json.loads(line)))
        except KeyError as error:
            raise SetupError(f"{path}, line {number}: the field {error} is missing") from None
        except (ValueError, TypeError, AttributeError) as error:
            raise SetupError(f"{path}, line {max(number, 1)}: not a labelled note ({error})") from None
    if not notes:
        raise SetupError(f"{path} holds no notes")
    return notes


def labelled_note(row: Any) -> LabelledNote:
    if float(row.get("format_version", 1)) != 1:
        raise ValueError("its format version is newer than this snolink reads")
    text, labels = row["text"], []
    for mention in row["mentions"]:
        start, end, codes = _whole(mention["start"]), _whole(mention["end"]), mention["codes"]
        if type(start) is not int or type(end) is not int:
            raise ValueError("a mention's start and end must be whole numbers, without quotes")
        if not 0 <= start < end <= len(text) or mention.get("text", text[start:end]) != text[start:end]:
            raise ValueError(f"the mention at {start} to {end} does not match the text: offsets count code points")
        assertion = Assertion(mention["assertion"].strip().lower()) if mention.get("assertion") else None
        role = Role(mention["role"].strip().lower()) if mention.get("role") else None
        codes = tuple(str(_whole(code)) for code in (codes if isinstance(codes, list) else [codes]))
        labels.append(Label(start, end, codes, assertion, role=role))
    if "rejected" not in row:
        return LabelledNote(str(row["id"]), text, tuple(labels))
    rejected = tuple((int(span["start"]), int(span["end"])) for span in row["rejected"])
    return LabelledNote(str(row["id"]), text, tuple(labels), rejected, is_complete=bool(row.get("finished")))


def _whole(value: Any) -> Any:
    """pandas writes 12 as 12.0."""
    return int(value) if isinstance(value, float) and value.is_integer() and value < 2**53 else value
