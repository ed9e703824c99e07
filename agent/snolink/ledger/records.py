"""The two stored formats: an update on its way to the ledger, and a document's entry in it. Neither holds note text."""

import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import orjson

from snolink.errors import SetupError
from snolink.fhir.findings import Finding
from snolink.fhir.header import Header
from snolink.fhir.identity import Json
from snolink.fhir.last_word import Denial
from snolink.fhir.subjects import Subject
from snolink.ledger import format_1
from snolink.notes.events import Extent
from snolink.notes.versions import UNKNOWN, Version

FORMAT_VERSION = 2
MERGE, DISCHARGE = "merge|", "discharge|"
"""How the keys of those events start. A document's starts with its source."""
_COMPRESS_FROM = 8192
_Fields = dict[str, Any]
_Input = Literal["note", "withdrawal", "signature", "merge", "discharge"]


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
    version: Version = UNKNOWN
    text_digest: str | None = None
    """Of its words alone, whoever's note it is."""
    is_edit: bool = True
    """Its source says that it changes an earlier version."""
    extent: Extent = "whole"
    parts: list[LinkedPart] = field(default_factory=list)
    server: str | None = None
    written: float | None = None
    remarks: list[Remark] = field(default_factory=list)
    denials: list[Denial] = field(default_factory=list)
    """Only of an addendum."""
    refuted: list[Finding] = field(default_factory=list)
    """Only of a combined document, for the problem list: what its addenda have taken back."""


@dataclass(frozen=True, slots=True)
class Deletion:
    """A withdrawal of some parts of a document: see `deletions`."""

    version: Version
    parts: list[LinkedPart]
    scope: str | None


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """The value of an update."""

    kind: _Input | Literal["parent", "outline", "set", "twins", "duplicate", "relay", "move"]
    """Those that are no input follow from one:

    `parent` withdraws a document that another has replaced. `outline` stands in for a note that is too large.
    `set` and `twins` add a member to a group. `duplicate` tells a document which of its texts, if any, its twin
    stands for.
    `relay` takes a merge to another partition. `move` has a document look up whose it now is.
    """
    document: str
    version: Version = UNKNOWN
    origin: str
    input_sha256: str
    model: str
    aliases: str | None = None
    """The SHA-256 of the site's aliases, which the model's fingerprint does not cover."""
    reason: str | None = None
    scope: str | None = None
    """Of an event without content that names its patient."""
    text_digest: str | None = None
    """Of an event without content that says which text it means."""
    names_any_patient: bool = False
    """It holds even if the note is filed under another patient than the one it names."""
    needs_earlier_note: bool = False
    """It replaces a document without naming one, which can only be an earlier note with its own id."""
    content: Content | None = None
    unread_attachments: int = 0
    parts: list[LinkedPart] = field(default_factory=list)
    """Of a withdrawal that voids only these."""
    member: GroupedDocument | None = None
    merge: Merged | None = None
    discharge: Discharged | None = None

    @property
    def is_input(self) -> bool:
        return self.kind in get_args(_Input)

    def as_update(self) -> Update:
        return Update(self.document.encode(), encode(self))


@dataclass(slots=True)
class Retracted:
    """Resources that were withdrawn together."""

    header: Header
    """The one under which they had been published."""
    gone: list[tuple[str, str, str | None]]
    """Code, display and relative of each."""


@dataclass(slots=True)
class Entry:
    """All that is remembered of a document."""

    version: Version = UNKNOWN
    """Of the newest note or withdrawal."""
    digest: str | None = None
    """Of the newest note; None until one arrives."""
    notes: list[Content] = field(default_factory=list)
    """The last whole note and the addenda and corrections since, oldest first: see `amendments`.

    Empty once it is withdrawn, and for a signed note that format 1 stored.
    """
    scopes: list[str] = field(default_factory=list)
    """One for each patient whose note it has been, the current one last."""
    text_digests: list[str] = field(default_factory=list)
    """Of the texts that it has had."""
    has_original: bool = False
    """A note has come that was no edit."""
    sent: float | None = None
    """When the newest note was sent."""
    final: bool = False
    """The newest note was sent as final."""
    unsigned: bool = False
    """The newest note is a draft, and no signature covers it."""
    superseded: list[str] = field(default_factory=list)
    """Digests of earlier notes that `version` cannot tell from the newest."""
    withdrawn: str | None = None
    deletions: list[Deletion] = field(default_factory=list)
    """Those that may have overtaken their report."""
    set_aside: list[Content] = field(default_factory=list)
    """Notes that `deletions` withdrew, which count again if that report comes."""
    signed: Version | None = None
    """The version of the newest signature."""
    refiled: Content | None = None
    """A note for another patient, which stands once the present patient's is cancelled."""
    duplicate: str | None = None
    """The digest of a text that publishes nothing here, because the document's twin stands for it."""
    twin: GroupedDocument | None = None
    result: str | None = None
    """A digest of what was last published."""
    header: Header | None = None
    live: list[tuple[str, str, str | None, str]] = field(default_factory=list)
    """Code, display, relative and assertion of each resource that stands published under `header`."""
    retracted: list[Retracted] = field(default_factory=list)
    earlier: Content | None = None
    """The note whose resources stand, where that is not `notes`: while a correction is held back, for one."""
    homes: dict[str, tuple[str, Json]] = field(default_factory=dict)
    """By the scope of a note whose patient id is retired, the scope and patient under which it is published."""
    unprinted: bool = False
    """Its resources have changed in a run that printed only problems. The next run that prints resources does."""
    namesakes: list["Entry"] = field(default_factory=list)
    """Other patients' documents that happen to have the same id: see `namesakes`."""
    members: list[GroupedDocument] = field(default_factory=list)
    """Only in the entry of a group, which holds nothing else."""


def partition_of(key: bytes, partitions: int) -> int:
    """A stored format: the ledger's entries lie where this put them."""
    return zlib.crc32(key) % partitions


def digest(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()[:24]


def encode(record: object) -> bytes:
    """Any dataclass that is stored, under the name of its class."""
    data = orjson.dumps({"format_version": FORMAT_VERSION, type(record).__name__.lower(): record})
    return zlib.compress(data, level=1) if len(data) >= _COMPRESS_FROM else data


def decode_event(data: bytes) -> Event:
    with stored_fields(data, "event") as (format_version, fields):
        if format_version == 1:
            fields = format_1.event(fields)
        fields["version"] = Version(**fields["version"])
        fields["content"] = fields["content"] and _content(fields["content"])
        fields["parts"] = [LinkedPart(**part) for part in fields["parts"]]
        fields["member"] = fields["member"] and GroupedDocument(**fields["member"])
        fields["merge"] = merged_of(fields.get("merge"))
        fields["discharge"] = discharged_of(fields.get("discharge"))
        return Event(**fields)


def decode_entry(data: bytes) -> Entry:
    with stored_fields(data, "entry") as (format_version, fields):
        return _entry(format_1.entry(fields) if format_version == 1 else fields)


def _entry(fields: _Fields) -> Entry:
    fields["version"] = Version(**fields["version"])
    fields["signed"] = None if fields["signed"] is None else Version(**fields["signed"])
    fields["notes"] = [_content(note) for note in fields["notes"]]
    fields["deletions"] = [_deletion(**deletion) for deletion in fields.get("deletions", ())]
    fields["set_aside"] = [_content(note) for note in fields.get("set_aside", ())]
    fields["refiled"] = fields["refiled"] and _content(fields["refiled"])
    fields["earlier"] = fields.get("earlier") and _content(fields["earlier"])
    fields["twin"] = fields["twin"] and GroupedDocument(**fields["twin"])
    fields["header"] = fields["header"] and Header(**fields["header"])
    fields["retracted"] = [Retracted(Header(**each["header"]), each["gone"]) for each in fields["retracted"]]
    fields["namesakes"] = [_entry(namesake) for namesake in fields["namesakes"]]
    fields["members"] = [GroupedDocument(**member) for member in fields["members"]]
    return Entry(**fields)


def _content(fields: _Fields) -> Content:
    fields["version"] = Version(**fields["version"])
    fields["header"] = Header(**fields["header"])
    fields["findings"] = [Finding(**finding) for finding in fields["findings"]]
    fields["parts"] = [LinkedPart(**part) for part in fields["parts"]]
    fields["remarks"] = [Remark(**remark) for remark in fields.get("remarks", ())]
    fields["denials"] = [Denial(**denial) for denial in fields.get("denials", ())]
    fields["refuted"] = [Finding(**finding) for finding in fields.get("refuted", ())]
    return Content(**fields)


def _deletion(version: _Fields, parts: list[_Fields], scope: str | None) -> Deletion:
    return Deletion(Version(**version), [LinkedPart(**part) for part in parts], scope)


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
