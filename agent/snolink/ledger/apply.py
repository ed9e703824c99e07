"""The second stage: a stored entry and an update give the new entry and what to publish. Pure, and without storage."""

from collections import Counter
from dataclasses import dataclass, field, replace

import orjson

from snolink.fhir import bundle, resources
from snolink.fhir.subjects import Subject, subject_of
from snolink.ledger import groups, moves, namesakes
from snolink.ledger.audit import audit_record
from snolink.ledger.decisions import Decision, decide, follow_merges
from snolink.ledger.entry import Entry, decode_entry
from snolink.ledger.records import Content, Event, Update, decode_event, encode
from snolink.ledger.retractions import remembered
from snolink.notes.events import Rejected
from snolink.settings.output import OutputSettings

OUTCOMES = ("linked", "held", "unchanged", "stale", "withdrawn", "signed", "skipped", "merged", "discharged")


@dataclass(frozen=True, slots=True)
class Change:
    """Store `entry`, publish `records` and send on `forwarded` together, or do none of it."""

    entry: bytes | None
    """To store under the update's key. None if the stored one stands."""
    records: list[tuple[bytes, bytes]]
    """Keys and values for the output, in order: retractions first. A bundle's key is the update's."""
    forwarded: list[Update]
    """Updates for other documents, to be applied like any other."""
    outcome: str
    """One of `OUTCOMES`, or `rejected`."""
    reason: str | None
    """One of a few fixed labels: why it was stale, skipped or withdrawn, or why resources were retracted."""
    rejected: Rejected | None
    """The input is ambiguous in the light of what came before it, and has changed nothing."""
    assertions: Counter[str]
    """How many resources were published, by assertion."""
    published: list[str]
    withdrawn: list[str]
    """Like `published`, each is `Type/id`."""
    event: Event
    """`event.origin` names the input. One input may give several events: see `Event.is_input`."""
    standing: list[Content] = field(default_factory=list)
    """The document and its namesakes, as they now stand published."""
    patients: list[Subject] = field(default_factory=list)
    """Those that they name themselves."""

    @classmethod
    def without_output(cls, event: Event, outcome: str) -> "Change":
        return cls(None, [], [], outcome, None, None, Counter(), [], [], event)

    @property
    def is_audited(self) -> bool:
        return self.event.is_input or self.event.kind == "parent" or bool(self.withdrawn or self.published)

    def audit(self) -> bytes:
        event = self.event
        return audit_record(
            origin=event.origin,
            input_sha256=event.input_sha256,
            model=event.model,
            aliases=event.aliases,
            outcome=self.outcome,
            reason=self.reason,
            event=event.kind,
            document=event.document,
            document_version=event.version,
            unread_attachments=event.unread_attachments,
            published=self.published,
            withdrawn=self.withdrawn,
        )


def apply(
    stored: bytes | None, update: bytes, settings: OutputSettings, survivor: moves.Survivor = lambda subject: subject
) -> Change:
    """`stored` is the entry under the update's key, and `update` is an `Update.value`.

    Updates of one key must be applied one after the other, in any order and any number of times: once all are in,
    the same resources stand. Raises `SetupError` for bytes of a newer format or another program.
    """
    first = Entry() if stored is None else decode_entry(stored)
    event = decode_event(update)
    decision, output = _decide(first, event, settings, survivor)
    encoded = encode(first)
    as_sent = [(entry, content) for entry in (first, *first.namesakes) if (content := moves.standing(entry))]
    return Change(
        entry=None if encoded == stored or decision.rejected else encoded,
        records=output.records,
        forwarded=[each.as_update() for each in decision.forwarded],
        outcome=decision.outcome,
        reason=decision.reason,
        rejected=decision.rejected,
        assertions=output.assertions,
        published=output.published,
        withdrawn=output.withdrawn,
        event=event,
        standing=[moves.at_home(entry, content) for entry, content in as_sent],
        patients=[subject_of(content.header) for _, content in as_sent],
    )


@dataclass(slots=True)
class _Output:
    """What the decisions about one event publish."""

    event: Event
    settings: OutputSettings
    records: list[tuple[bytes, bytes]] = field(default_factory=list)
    assertions: Counter[str] = field(default_factory=Counter)
    published: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)

    def add(self, entry: Entry, decision: Decision) -> None:
        if not (entry.header and (decision.findings or decision.retracted or decision.outcome == "linked")):
            return
        entry.unprinted = self.settings.format == "problems"
        if entry.unprinted:
            return
        draft = entry.unsigned and entry.result is not None
        asserted = resources.asserted(entry.header, decision.findings, self.settings.canonical_base, draft=draft)
        if self.settings.format == "bundle":
            transaction = bundle.transaction(entry.header, asserted, decision.retracted)
            self.records.append((self.event.document.encode(), orjson.dumps(transaction)))
        else:
            self.records += [(each["id"].encode(), orjson.dumps(each)) for each in (*decision.retracted, *asserted)]
        self.assertions.update(finding.assertion for finding in decision.findings)
        self.published += map(bundle.address, asserted)
        self.withdrawn += map(bundle.address, decision.retracted)


def _decide(first: Entry, event: Event, settings: OutputSettings, survivor: moves.Survivor) -> tuple[Decision, _Output]:
    output = _Output(event, settings)
    if event.kind in ("set", "twins") and event.member:
        return Decision("unchanged", forwarded=groups.join(first, event, event.member)), output
    if not event.content or event.content.extent != "whole":  # a whole note may be a namesake, which is decided first
        event = moves.under_known_id(event, [first, *first.namesakes], survivor)
    entry = first if event.kind == "move" else namesakes.entry_for(first, event)
    if isinstance(entry, Rejected):
        return Decision("rejected", entry.reason, rejected=entry), output
    event = moves.under_known_id(event, [entry], survivor)

    for each in (first, *first.namesakes):
        moves.find_homes(each, event.content if each is entry else None, survivor, has_namesakes=bool(first.namesakes))
        if each.unprinted and settings.format != "problems":
            content, each.unprinted = moves.standing(each), False
            output.add(each, Decision("unchanged", None, content.findings if content else [], remembered(each)))
        if move := follow_merges(each, settings):
            output.add(each, move)
    if event.kind == "move":
        return Decision("linked", "merged" if first.homes else None) if output.records else Decision(
            "unchanged"
        ), output

    before = moves.standing(entry)
    decision = decide(entry, event, settings)
    if decision.rejected:
        return decision, _Output(event, settings)
    moves.keep_earlier(entry, before)
    if settings.republish and decision.outcome != "stale":
        decision = replace(decision, retracted=remembered(entry))
    output.add(entry, decision)
    return decision, output
