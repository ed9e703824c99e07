"""A document's entry in the ledger, as it is stored. It holds no note text."""

from dataclasses import dataclass, field, replace
from typing import Any

from snolink.fhir.header import Header
from snolink.fhir.identity import Json
from snolink.ledger import amendments, format_1
from snolink.ledger.history import History, in_force
from snolink.ledger.records import (
    Addendum,
    Content,
    Deletion,
    GroupedDocument,
    LinkedPart,
    addenda_of,
    content_from,
    stored_fields,
)
from snolink.notes.labels import keep_strictest
from snolink.notes.versions import UNKNOWN, Version

_Fields = dict[str, Any]


@dataclass(slots=True)
class Retracted:
    """Resources that were withdrawn together."""

    header: Header
    """The one under which they had been published."""
    gone: list[tuple[str, str, str | None, str | None]]
    """Code, display, relative and `resources.own_category` of each."""


@dataclass(slots=True)
class LedgerEntry:
    """All that is remembered of a document."""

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
    signed: Version | None = None
    """The version of the newest signature."""
    refiled: Content | None = None
    """A note for another patient, which stands once the present patient's is cancelled."""
    duplicate: str | None = None
    """The digest of a text that publishes nothing here, because the document's twin stands for it."""
    twin: GroupedDocument | None = None
    withdrawn_by_twin: str | None = None
    """The digest of a text that publishes nothing here, because a twin that it stands for is withdrawn."""
    twin_version: Version = UNKNOWN
    """Of that twin, when it was last withdrawn or reinstated."""
    twin_labels: list[tuple[str, str]] = field(default_factory=list)
    """The security labels of its confidential twins, which hold for it too."""
    parent: str | None = None
    """The key of the document that it is an addendum to."""
    addenda: list[Addendum] = field(default_factory=list)
    """Those with ids of their own that it is connected to: see `addenda`."""
    result: str | None = None
    """A digest of what was last published."""
    header: Header | None = None
    live: list[tuple[str, str, str | None, str, str | None]] = field(default_factory=list)
    """Code, display, relative, assertion and `resources.own_category` of each that stands published under `header`."""
    retracted: list[Retracted] = field(default_factory=list)
    earlier: Content | None = None
    """The note whose resources stand, where that is not `notes`: while a correction is held back, for one."""
    homes: dict[str, tuple[str, Json]] = field(default_factory=dict)
    """By the scope of a note whose patient id is retired, the scope and patient under which it is published."""
    unprinted: bool = False
    """Its resources have changed in a run that printed only problems. The next run that prints resources does."""
    namesakes: list["LedgerEntry"] = field(default_factory=list)
    """Other patients' documents that happen to have the same id: see `namesakes`."""
    members: list[GroupedDocument] = field(default_factory=list)
    """Only in the entry of a group, which holds nothing else but `twin_labels`."""

    @property
    def notes(self) -> list[Content]:
        """Those that count. None once it is withdrawn, nor for a signed note that format 1 stored."""
        return in_force(self.history)

    @property
    def has_only_addenda(self) -> bool:
        """They have overtaken the note that they add to."""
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
        if content.header.scope not in self.homes:
            return content
        scope, patient = self.homes[content.header.scope]
        return replace(content, header=replace(content.header, scope=scope, patient=patient))

    def is_left_to_twin(self, content: Content) -> bool:
        return content.text_digest is not None and content.text_digest in (self.duplicate, self.withdrawn_by_twin)


def decode_entry(data: bytes) -> LedgerEntry:
    with stored_fields(data, "entry") as (format_version, fields):
        return _entry(format_1.entry(fields) if format_version == 1 else fields)


def _entry(fields: _Fields) -> LedgerEntry:
    fields["version"] = Version(**fields["version"])
    fields["signed"] = None if fields["signed"] is None else Version(**fields["signed"])
    fields["history"] = [content_from(step) if "digest" in step else _deletion(**step) for step in fields["history"]]
    fields["refiled"] = fields["refiled"] and content_from(fields["refiled"])
    fields["earlier"] = fields["earlier"] and content_from(fields["earlier"])
    fields["twin"] = fields["twin"] and GroupedDocument(**fields["twin"])
    fields["twin_version"] = Version(**fields["twin_version"])
    fields["addenda"] = addenda_of(fields)
    fields["header"] = fields["header"] and Header(**fields["header"])
    fields["retracted"] = [Retracted(Header(**each["header"]), each["gone"]) for each in fields["retracted"]]
    fields["namesakes"] = [_entry(namesake) for namesake in fields["namesakes"]]
    fields["members"] = [GroupedDocument(**member) for member in fields["members"]]
    return LedgerEntry(**fields)


def _deletion(version: _Fields, parts: list[_Fields]) -> Deletion:
    return Deletion(Version(**version), [LinkedPart(**part) for part in parts])
