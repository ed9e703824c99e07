"""What a reader makes of its input. Every input ends as at least one `Reading`."""

from dataclasses import dataclass, field
from typing import Literal

from snolink.notes.versions import UNKNOWN, Version

NOT_PRODUCTION = "not-in-processing-ids"
"""Why a training or debugging message is skipped. It names the setting that would let it through."""
BY_URL = "attachment-by-url"
"""Why a FHIR note is skipped whose text lies elsewhere."""
ROW_DELETED = "row-deleted"
"""The reason of a withdrawal that gives no time: a database has deleted the row, and may insert it anew."""
TOMBSTONE = "tombstone"
"""The same from Kafka, which keeps a key's records in order."""
Extent = Literal["whole", "addendum", "correction"]
"""How much of its document a note is: all of it, an addition, or the parts that it corrects, which may be all."""


@dataclass(frozen=True, slots=True)
class Identifier:
    """A patient, encounter or document as its source names it. Two are the same if authority and value are."""

    value: str
    """Without its authority. From FHIR, the relative reference where there is one: `Patient/85`."""
    authority: str = ""
    """The assigning authority or identifier system; for a document without one, its sender."""
    system: str | None = field(default=None, compare=False)
    """The FHIR identifier system, where the source or the settings give one."""
    reference: str | None = field(default=None, compare=False)
    """A literal FHIR reference, where the source gave one."""


@dataclass(frozen=True, slots=True)
class Part:
    """What a correction can replace without sending the rest of the note: in HL7, the values of one OBX-3."""

    name: str | None
    """None for text that goes with any correction."""
    start: int
    """Its offset in the note's text. It ends where the next part starts."""
    lines: int
    may_be_excerpt: bool = False
    """The numbers of its lines allow that others were left out."""
    message_has_gaps: bool = False
    """The set ids of its message skip, so other parts were left out."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DocumentEvent:
    source: str
    """The family of formats whose document ids may be compared: `hl7v2`, `fhir`, `cda` or `plain`."""
    document: Identifier
    version: Version = UNKNOWN
    server: str | None = None
    """The base URL of the FHIR server or the database table that it came from, where the record says."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Note(DocumentEvent):
    """The current text of a document. It supersedes the document's older versions, as far as its `extent` goes."""

    patient: Identifier
    text: str = field(repr=False)
    encounter: Identifier | None = None
    date: str | None = None
    """A valid FHIR dateTime: a date, or a time with seconds and a zone."""
    types: tuple[str, ...] = ()
    """The codes and titles of its note type, as the source spells them."""
    draft: bool = False
    """Preliminary or not yet signed."""
    confidentiality: tuple[tuple[str, str], ...] = ()
    """Security labels, each a FHIR system and a code."""
    replaces: tuple[Identifier, ...] = ()
    """Other documents that this one makes obsolete. An addendum replaces nothing."""
    adds_to: Identifier | None = None
    """Of an addendum with an id of its own, its parent."""
    replaces_unnamed: bool = False
    """A replacement that names no parent. That is clear only if it has the id of a document that is known."""
    unread_attachments: int = 0
    """How many attachments or pages beside `text` could not be read: scans, images, damaged data."""
    is_twin: bool = False
    """Another document of its record stands for it. It is not linked, but still supersedes its earlier versions."""
    sent: float | None = None
    """When its message was sent, in seconds since 1970."""
    written: float | None = None
    """The moment of `date`, which keeps no time of day where the source gives no zone."""
    is_edit: bool = False
    """Its source says that it changes an earlier version. Only then may a new text move it to another patient."""
    extent: Extent = "whole"
    parts: tuple[Part, ...] = ()
    version_set: Identifier | None = None
    """Of the patient's documents in this set, the one with the highest version number replaces the others."""
    row_number: str | None = None
    """Of a plain note with a `seq`, which may be only one row of its document."""
    row_count: int | None = None
    """Of a plain note with a `line` or `seq`, how many rows it was read from."""
    may_lack_rows: bool = False
    """Its document may have other rows, which were not sent because they have not changed."""
    conclusion_start: int | None = None
    """Where a report's conclusion follows its attachments in `text`."""

    @property
    def attached_text(self) -> str:
        """What a FHIR report shares with its twin, which has no conclusion."""
        return self.text[: self.conclusion_start].strip()


@dataclass(frozen=True, slots=True, kw_only=True)
class Withdrawal(DocumentEvent):
    """The document no longer holds."""

    reason: str
    """`cancelled`, `replaced`, `entered-in-error`, `ROW_DELETED` or `TOMBSTONE`."""
    patient: Identifier | None = None
    """Whose note is meant, where the source says."""
    text: str | None = field(default=None, repr=False)
    """The note's text, where it was sent along."""
    parts: tuple[Part, ...] = ()
    """Where only these are void. If the document has others, they stand."""
    row_number: str | None = None
    """The `seq` of a deleted row."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Signature(DocumentEvent):
    """The document is now final, and its text was not sent again."""

    patient: Identifier | None = None


@dataclass(frozen=True, slots=True)
class Merge:
    """All that is filed under one patient id now belongs to another."""

    retired: Identifier
    survivor: Identifier
    recorded: float | None
    """In seconds since 1970, like every time here."""


@dataclass(frozen=True, slots=True)
class Discharge:
    """A stay has ended or, if `cancelled`, has not ended after all."""

    patient: Identifier
    encounter: Identifier | None
    time: float | None
    recorded: float | None
    cancelled: bool = False


@dataclass(frozen=True, slots=True)
class Skipped:
    """Sound input that holds no note."""

    reason: str
    """One of a few fixed labels, fit for a metric: `no-text`, `not-a-note`."""


@dataclass(frozen=True, slots=True)
class Rejected:
    """Input that may hold a note but cannot be used. It will fail the same way every time."""

    reason: str
    """One of a few fixed labels, fit for a metric: `malformed`, `no-patient`, `too-large`."""
    detail: str
    """The cause and the cure in one line. Never quotes the input."""
    note: Note | None = field(default=None, compare=False)
    """A note whose text was too long or not English, without that text. It still supersedes its earlier versions."""


Reading = Note | Withdrawal | Signature | Merge | Discharge | Skipped | Rejected
