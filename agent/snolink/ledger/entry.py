"""A document's entry in the ledger, as it is stored. It holds no note text."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from snolink.fhir.header import Header
from snolink.fhir.identity import Json
from snolink.ledger import amendments, format_1
from snolink.ledger.history import History, notes_in_force
from snolink.ledger.records import (
    Addendum,
    Content,
    Deletion,
    GroupedDocument,
    LinkedPart,
    ResourceKey,
    addenda_of,
    content_from,
    stored_fields,
)
from snolink.notes.labels import keep_strictest
from snolink.notes.versions import UNKNOWN, Version

REPLACED = "replaced"
"""Why a document is withdrawn that another has replaced. It is obsolete for good, whatever the versions."""
_Fields = dict[str, Any]


class LiveResource(NamedTuple):
    """A resource that stands published. Like the other named tuples here, it is stored as an array in this order."""

    code: str
    display: str
    relative: str | None
    assertion: str
    category: str | None
    """See `fhir.resources.own_category`."""

    @property
    def key(self) -> ResourceKey:
        return ResourceKey(self.code, self.relative)


class GoneResource(NamedTuple):
    """As much of a retracted resource as it takes to repeat the retraction."""

    code: str
    display: str
    relative: str | None
    category: str | None

    @property
    def key(self) -> ResourceKey:
        return ResourceKey(self.code, self.relative)


class Home(NamedTuple):
    """Where a note is published after a merge has retired its patient's id."""

    scope: str
    patient: Json
    """A FHIR reference."""


@dataclass(slots=True)
class Retracted:
    """Resources that were retracted together."""

    header: Header
    """The one under which they had been published."""
    gone: list[GoneResource]


@dataclass(slots=True)
class LedgerEntry:
    """All that is remembered of a document. The fields' names are part of the stored format."""

    # What has been sent: see `ordering`.
    version: Version = UNKNOWN
    """Of the newest note or withdrawal."""
    digest: str | None = None
    """Of the newest note; None until one arrives."""
    history: History = field(default_factory=list)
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
    """Why, if it is: `REPLACED`, or the reason of a `notes.events.Withdrawal`."""
    signed: Version | None = None
    """The version of the newest signature."""
    refiled: Content | None = None
    """A note for another patient, which stands once the present patient's is cancelled: see `refiling`."""

    # Its twins: see `groups`.
    duplicate: str | None = None
    """The digest of a text that publishes nothing here, because the document's twin stands for it."""
    twin: GroupedDocument | None = None
    """The twin that stands for it."""
    withdrawn_by_twin: str | None = None
    """The digest of a text that publishes nothing here, because a twin that it stands for is withdrawn."""
    twin_version: Version = UNKNOWN
    """Of that twin, when it was last withdrawn or reinstated."""
    twin_labels: list[tuple[str, str]] = field(default_factory=list)
    """The security labels of its confidential twins, which hold for it too."""

    # Addenda with ids of their own: see `addenda`.
    parent: str | None = None
    """The key of the document that it is an addendum to."""
    addenda: list[Addendum] = field(default_factory=list)
    """Summaries of those that it is connected to."""

    # What has been published: see `reconcile`.
    result: str | None = None
    """A digest of what was last published. None if the notes in force are not published: held, skipped or withdrawn."""
    header: Header | None = None
    """The one under which it last published."""
    live: list[LiveResource] = field(default_factory=list)
    """What stands published under `header`."""
    retracted: list[Retracted] = field(default_factory=list)
    earlier: Content | None = None
    """The note whose resources stand, where that is not `notes`: while a correction is held back, for one."""
    homes: dict[str, Home] = field(default_factory=dict)
    """By the scope of each note whose patient id is retired."""
    unprinted: bool = False
    """Its resources have changed in a run that printed only problems. The next run that prints resources does."""

    # Others under the same key.
    namesakes: list["LedgerEntry"] = field(default_factory=list)
    """Other patients' documents that happen to have the same id: see `namesakes`. They have none of their own."""
    members: list[GroupedDocument] = field(default_factory=list)
    """Only in the entry of a group, which holds nothing else but `twin_labels`."""

    @property
    def with_namesakes(self) -> list["LedgerEntry"]:
        return [self, *self.namesakes]

    @property
    def current_scope(self) -> str | None:
        """Of the patient whose document it now is, as the sender names them."""
        return self.scopes[-1] if self.scopes else None

    @property
    def notes(self) -> list[Content]:
        """Those in force. It is empty once the document is withdrawn, and for a signed note that format 1 stored."""
        return notes_in_force(self.history)

    @property
    def has_only_addenda(self) -> bool:
        """All that has come so far are addenda, which have overtaken the note that they add to."""
        is_addendum = (isinstance(step, Content) and step.only_adds for step in self.history)
        return bool(self.history) and not self.has_original and all(is_addendum)

    def combined(self) -> Content:
        """The document as it now reads, under the patient that it was sent for. It must have notes."""
        content = amendments.combined(self.notes)
        if not self.twin_labels:
            return content
        labels = keep_strictest([*content.header.security, *self.twin_labels])
        return replace(content, header=replace(content.header, security=labels))

    def at_home(self, content: Content) -> Content:
        """Under the patient id that has survived all merges."""
        home = self.homes.get(content.header.scope)
        if home is None:
            return content
        return replace(content, header=replace(content.header, scope=home.scope, patient=home.patient))

    def is_published_under(self, scope: str) -> bool:
        return self.header is not None and self.header.scope == scope

    def is_left_to_twin(self, content: Content) -> bool:
        """Whether the note publishes nothing because of a twin, which stands for it or is withdrawn."""
        return content.text_digest is not None and content.text_digest in (self.duplicate, self.withdrawn_by_twin)


def decode_entry(data: bytes) -> LedgerEntry:
    with stored_fields(data, "entry") as (format_version, fields):
        return _entry(format_1.entry(fields) if format_version == 1 else fields)


def _entry(fields: _Fields) -> LedgerEntry:
    """Gives each field that JSON made a dict or a list its type again."""
    fields["version"] = Version(**fields["version"])
    fields["signed"] = None if fields["signed"] is None else Version(**fields["signed"])
    fields["history"] = [_step(step) for step in fields["history"]]
    fields["refiled"] = fields["refiled"] and content_from(fields["refiled"])
    fields["earlier"] = fields["earlier"] and content_from(fields["earlier"])
    fields["twin"] = fields["twin"] and GroupedDocument(**fields["twin"])
    fields["twin_version"] = Version(**fields["twin_version"])
    fields["addenda"] = addenda_of(fields)
    fields["header"] = fields["header"] and Header(**fields["header"])
    fields["live"] = [LiveResource(*live) for live in fields["live"]]
    fields["retracted"] = [_retracted(each) for each in fields["retracted"]]
    fields["homes"] = {scope: Home(*home) for scope, home in fields.get("homes", {}).items()}
    fields["namesakes"] = [_entry(namesake) for namesake in fields["namesakes"]]
    fields["members"] = [GroupedDocument(**member) for member in fields["members"]]
    return LedgerEntry(**fields)


def _step(fields: _Fields) -> Content | Deletion:
    if "digest" in fields:  # only a note has one
        return content_from(fields)
    return Deletion(Version(**fields["version"]), [LinkedPart(**part) for part in fields["parts"]])


def _retracted(fields: _Fields) -> Retracted:
    return Retracted(Header(**fields["header"]), [GoneResource(*gone) for gone in fields["gone"]])
