"""The second stage: a stored entry and an update give the new entry and what to publish. Pure, and without storage."""

from collections import Counter
from dataclasses import dataclass, field, replace

import orjson

from snolink.fhir import bundle, resources
from snolink.fhir.subjects import Subject, subject_of
from snolink.ledger import addenda, groups, moves, namesakes
from snolink.ledger.audit import audit_record
from snolink.ledger.decisions import STRAY, Decision, decide, follow_addenda, follow_merges
from snolink.ledger.entry import LedgerEntry, decode_entry
from snolink.ledger.records import Content, Event, Update, decode_event, encode
from snolink.ledger.retractions import remembered
from snolink.notes.events import Rejected
from snolink.settings.output import OutputSettings

OUTCOMES = ("linked", "held", "unchanged", "stale", "withdrawn", "signed", "skipped", "merged", "discharged")
_STRAY_ADDENDUM = Rejected("id-clash", "the addendum's document is another patient's; move that with an edit first")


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
        has_effect = bool(self.withdrawn or self.published or self.rejected)
        return self.event.is_input or self.event.kind == "parent" or has_effect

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
    first = LedgerEntry() if stored is None else decode_entry(stored)
    event = decode_event(update)
    output = _Output(event, settings)
    decision = _decide(first, output, survivor)
    if decision.rejected:
        output = _Output(event, settings)
    elif decision.outcome == STRAY:  # the input is counted and audited once, by the event that rejects it
        event, decision = replace(event, kind="stray"), replace(decision, outcome="held")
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
        standing=[entry.at_home(content) for entry, content in as_sent],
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

    def add(self, entry: LedgerEntry, decision: Decision) -> None:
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


def _decide(first: LedgerEntry, output: _Output, survivor: moves.Survivor) -> Decision:
    """Changes the entry and adds to the output, unless the event is rejected."""
    event = output.event
    if event.kind in ("set", "twins") and event.member:
        return Decision("unchanged", forwarded=groups.join(first, event, event.member))
    if event.kind == STRAY:
        return Decision.refusing(_STRAY_ADDENDUM)
    addenda_before, twin_before = first.addenda, first.twin
    decide_kind = _decide_for_all if event.kind in ("move", "addenda") else _decide_for_one
    decision = decide_kind(first, output, survivor)
    addenda.summarize(first, event.document)
    if decision.rejected or (first.addenda, first.twin) == (addenda_before, twin_before):
        return decision
    return replace(decision, forwarded=decision.forwarded + addenda.news_for_neighbours(first, event))


def _decide_for_all(first: LedgerEntry, output: _Output, survivor: moves.Survivor) -> Decision:
    """News of a merge or of addenda names no patient, so the entry and its namesakes each look what it means."""
    known = first.addenda
    if rejected := addenda.hear(first, output.event.addenda):
        return Decision.refusing(rejected)
    _catch_up(first, output, survivor)
    if first.addenda != known or (first.addenda and output.event.kind == "move"):
        for entry in (first, *first.namesakes):
            before = moves.standing(entry)
            output.add(entry, follow_addenda(entry, output.settings))
            moves.keep_earlier(entry, before)
    if not output.records:
        return Decision("unchanged")
    return Decision("linked", "edited" if output.event.kind == "addenda" else "merged" if first.homes else None)


def _decide_for_one(first: LedgerEntry, output: _Output, survivor: moves.Survivor) -> Decision:
    event, settings = output.event, output.settings
    if not event.content or event.content.extent != "whole":  # a whole note may be a namesake, which is decided first
        event = moves.under_known_id(event, [first, *first.namesakes], survivor)
    entry = namesakes.entry_for(first, event)
    if isinstance(entry, Rejected):
        return Decision.refusing(entry)
    event = moves.under_known_id(event, [entry], survivor)
    _catch_up(first, output, survivor, entry, event.content)

    before = moves.standing(entry)
    decision = decide(entry, event, settings)
    if decision.rejected:
        return decision
    moves.keep_earlier(entry, before)
    if settings.republish and decision.outcome not in ("stale", STRAY):
        decision = replace(decision, retracted=remembered(entry))
    output.add(entry, decision)
    return decision


def _catch_up(
    first: LedgerEntry,
    output: _Output,
    survivor: moves.Survivor,
    meant: LedgerEntry | None = None,
    arriving: Content | None = None,
) -> None:
    """Publishes what is owed from before the event: what a run did not print, and what a merge has moved."""
    for entry in (first, *first.namesakes):
        moves.find_homes(entry, arriving if entry is meant else None, survivor, has_namesakes=bool(first.namesakes))
        if entry.unprinted and output.settings.format != "problems":
            content, entry.unprinted = moves.standing(entry), False
            output.add(entry, Decision("unchanged", None, content.findings if content else [], remembered(entry)))
        if move := follow_merges(entry, output.settings):
            output.add(entry, move)
