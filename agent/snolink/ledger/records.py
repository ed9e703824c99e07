"""An update on its way to the ledger, and what it shares with a document's entry. Both are stored, without text."""

import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

import orjson

from snolink.errors import SetupError
from snolink.fhir.findings import Finding
from snolink.fhir.header import Header
from snolink.fhir.last_word import Denial
from snolink.fhir.subjects import Subject
from snolink.ledger import format_1
from snolink.notes.events import Extent
from snolink.notes.versions import UNKNOWN, Version

FORMAT_VERSION = 2
MERGE, DISCHARGE = "merge|", "discharge|"
"""How the keys of those events start. A document's starts with its source."""
_COMPRESS_FROM_BYTES = 8192
_Fields = dict[str, Any]
_Input = Literal["note", "withdrawal", "signature", "merge", "discharge"]
_OfTwins = Literal["twins", "duplicate", "twin-status", "twin-labels"]
_Kind = _Input | _OfTwins | Literal["parent", "outline", "set", "addenda", "stray", "relay", "move"]


class ResourceKey(NamedTuple):
    """What tells a resource from the others of its document."""

    code: str
    relative: str | None
    """None for the patient's own finding."""


def key_of(finding: Finding) -> ResourceKey:
    return ResourceKey(finding.code, finding.relative)


@dataclass(frozen=True, slots=True)
class Update:
    """An event as it travels. It can be applied without the input, the model or the terminology."""

    key: bytes
    """The document's identity. All updates with one key must reach the same ledger."""
    value: bytes
    partition: int | None = None
    """Of an update that is meant for a partition as a whole. Any other goes where its key leads."""


@dataclass(frozen=True, slots=True)
class LinkedPart:
    """A part of a note that a correction can replace on its own: see `notes.events.Part`."""

    name: str
    lines: int
    may_be_excerpt: bool
    codes: list[str]
    """Of the findings that rest on it."""
    message_has_gaps: bool = False


@dataclass(frozen=True, slots=True)
class Remark:
    """What a note says of a concept, for the problem list: see `problems.remarks`."""

    code: str
    says: str
    wording: int | None
    """A checksum of its sentence, by which a copy is known."""
    added: float | None = None
    """When an addendum made it, if one did."""
    side: str | None = None
    """`left` or `right`, if it speaks of only one."""


@dataclass(frozen=True, slots=True)
class Content:
    """One version of a note, linked."""

    digest: str
    """Of the note as it was sent, whatever the model and settings."""
    draft: bool
    skipped: str | None
    """Why it was not linked."""
    header: Header
    findings: list[Finding]
    sent: float | None = None
    """Like the other fields without a word here, as in `notes.events.Note`."""
    version: Version = UNKNOWN
    text_digest: str | None = None
    """Of its words alone, whoever's note it is."""
    is_edit: bool = True
    """Its source says that it changes an earlier version."""
    extent: Extent = "whole"
    parts: list[LinkedPart] = field(default_factory=list)
    server: str | None = None
    written: float | None = None
    types: list[str] = field(default_factory=list)
    """Digests. Like `sentences`, only of a plain note: see `namesakes`."""
    sentences: list[int] = field(default_factory=list)
    """Checksums of its first sentences."""
    row_number: str | None = None
    """A digest of its `seq`."""
    row_count: int | None = None
    may_lack_rows: bool = False
    remarks: list[Remark] = field(default_factory=list)
    denials: list[Denial] = field(default_factory=list)
    """Only of an addendum, or of an edit, which may be an addendum's."""
    refuted: list[Finding] = field(default_factory=list)
    """Only of a combined document, for the problem list: what its addenda have taken back."""
    parent: str | None = None
    """Of an addendum with an id of its own, the key of the document that it adds to."""

    @property
    def only_adds(self) -> bool:
        """It is surely an addendum. One that has parts came in an ORU's comments, and may be a whole report."""
        return self.extent == "addendum" and not self.parts


@dataclass(frozen=True, slots=True)
class Addendum:
    """What other documents must know of an addendum with an id of its own: see `addenda`."""

    document: str
    namesake: int
    """Which of the documents with that key it is."""
    parent: str
    patient: str
    """The source's name for the id that survives all merges. Empty once the addendum is withdrawn."""
    time: float
    """When it was written."""
    denials: list[Denial]
    """What it takes back. Empty once it is withdrawn."""
    revision: int = 0
    """Counts the changes to this summary, since copies of it may arrive out of order."""

    @property
    def name(self) -> tuple[str, int]:
        return self.document, self.namesake


@dataclass(frozen=True, slots=True)
class Deletion:
    """A withdrawal, in a document's history."""

    version: Version
    parts: list[LinkedPart]
    """Empty if it is of the whole document."""


@dataclass(frozen=True, slots=True)
class Merged:
    """A `notes.events.Merge`, with the references that Conditions carry."""

    retired: Subject
    survivor: Subject
    recorded: float


@dataclass(frozen=True, slots=True)
class Discharged:
    """A `notes.events.Discharge`, likewise."""

    subject: Subject
    encounter: str | None
    time: float | None
    recorded: float
    cancelled: bool


@dataclass(frozen=True, slots=True)
class GroupedDocument:
    """A document in a group of documents that stand for one note: see `groups`."""

    document: str
    scope: str
    rank: float
    """The highest stands for the group."""
    text_digest: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """The value of an update."""

    kind: _Kind
    """`note`, `withdrawal`, `signature`, `merge` and `discharge` are inputs. The others follow from one:

    parent       Withdraws a document that another has replaced.
    outline      Stands in for a note that is too large.
    set, twins   Add a member to a group.
    duplicate    Tells a document which of its texts, if any, its twin stands for.
    twin-status  Tells that twin which of its own texts, if any, is withdrawn with the document.
    twin-labels  Gives a report its twin's security labels.
    addenda      Tells what other documents take back.
    stray        Rejects an addendum that names another patient than its document does: see `outcomes.STRAY`.
    relay        Takes a merge to another partition.
    move         Has a document look up whose it now is.
    """
    document: str
    version: Version = UNKNOWN
    origin: str
    input_sha256: str
    model: str
    aliases: str | None = None
    """The SHA-256 of the site's aliases, which the model's fingerprint does not cover."""
    reason: str | None = None
    """Of a withdrawal."""
    scope: str | None = None
    """Of an event without content that names its patient."""
    text_digest: str | None = None
    """Of an event without content that says which text it means."""
    server: str | None = None
    """Of an event without content that says where it comes from."""
    names_any_patient: bool = False
    """It holds even if the note is filed under another patient than the one it names."""
    needs_earlier_note: bool = False
    """It replaces a document without naming one, which can only be an earlier note with its own id."""
    content: Content | None = None
    unread_attachments: int = 0
    parts: list[LinkedPart] = field(default_factory=list)
    """Of a withdrawal that voids only these."""
    row_number: str | None = None
    """Of a withdrawal, a digest of the deleted row's `seq`."""
    member: GroupedDocument | None = None
    """The document that joins a group or, in a `duplicate`, the twin that stands for this one."""
    labels: list[tuple[str, str]] = field(default_factory=list)
    """Of a twin that is confidential."""
    addenda: list[Addendum] = field(default_factory=list)
    merge: Merged | None = None
    discharge: Discharged | None = None

    @property
    def is_input(self) -> bool:
        return self.kind in get_args(_Input)

    @property
    def named_scope(self) -> str | None:
        """Of the patient whom it names, with or without content."""
        return self.content.header.scope if self.content else self.scope

    def sequel(self, kind: _Kind, document: str, **fields: Any) -> "Event":
        """An event that follows from this one, and is audited under the same input."""
        audited: _Fields = {name: getattr(self, name) for name in ("origin", "input_sha256", "model", "aliases")}
        return Event(kind=kind, document=document, **audited, **fields)

    def as_update(self) -> Update:
        return Update(self.document.encode(), encode(self))


def partition_of(key: bytes, partitions: int) -> int:
    """A stored format: the ledger's entries lie where this put them."""
    return zlib.crc32(key) % partitions


def digest(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()[:24]


def encode(record: object) -> bytes:
    """Any dataclass that is stored, under the name of its class. A `LedgerEntry` is stored as `entry`."""
    name = type(record).__name__.removeprefix("Ledger").lower()
    data = orjson.dumps({"format_version": FORMAT_VERSION, name: record}, default=_as_array)
    return zlib.compress(data, level=1) if len(data) >= _COMPRESS_FROM_BYTES else data


def _as_array(value: object) -> list[object]:
    """orjson writes a plain tuple as an array, but asks what to do with a named one."""
    if not isinstance(value, tuple):
        raise TypeError
    return list(value)


def decode_event(data: bytes) -> Event:
    with stored_fields(data, "event") as (format_version, fields):
        if format_version == 1:
            fields = format_1.event(fields)
        fields["version"] = Version(**fields["version"])
        fields["content"] = fields["content"] and content_from(fields["content"])
        fields["parts"] = [LinkedPart(**part) for part in fields["parts"]]
        fields["member"] = fields["member"] and GroupedDocument(**fields["member"])
        fields["addenda"] = addenda_of(fields)
        fields["merge"] = merged_of(fields.get("merge"))
        fields["discharge"] = discharged_of(fields.get("discharge"))
        return Event(**fields)


def content_from(fields: _Fields) -> Content:
    fields["version"] = Version(**fields["version"])
    fields["header"] = Header(**fields["header"])
    fields["findings"] = [Finding(**finding) for finding in fields["findings"]]
    fields["parts"] = [LinkedPart(**part) for part in fields["parts"]]
    fields["remarks"] = [Remark(**remark) for remark in fields["remarks"]]
    fields["denials"] = [Denial(**denial) for denial in fields["denials"]]
    fields["refuted"] = [Finding(**finding) for finding in fields["refuted"]]
    return Content(**fields)


def addenda_of(fields: _Fields) -> list[Addendum]:
    return [
        Addendum(**each | {"denials": [Denial(**denial) for denial in each["denials"]]})
        for each in fields.get("addenda", ())
    ]


def merged_of(fields: _Fields | None) -> Merged | None:
    return Merged(Subject(**fields["retired"]), Subject(**fields["survivor"]), fields["recorded"]) if fields else None


def discharged_of(fields: _Fields | None) -> Discharged | None:
    return Discharged(Subject(**fields.pop("subject")), **fields) if fields else None


@contextmanager
def stored_fields(data: bytes, name: str) -> Iterator[tuple[int, _Fields]]:
    """A stored record's format version and fields. Whatever goes wrong with them inside the block is damage."""
    try:
        stored = orjson.loads(data if data.startswith(b"{") else zlib.decompress(data))
        if (version := stored["format_version"]) not in (1, FORMAT_VERSION):
            raise SetupError(
                f"a ledger {name} has format version {int(version)}; this snolink reads {FORMAT_VERSION}: upgrade it"
            )
        yield version, dict(stored[name])
    except (zlib.error, ValueError, KeyError, TypeError, AttributeError):
        raise SetupError(f"a ledger {name} is damaged, or was not written by snolink") from None
