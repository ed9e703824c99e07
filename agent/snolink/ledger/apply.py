"""The second stage: a stored entry and an update give the new entry and what to publish. Pure, and without storage."""

from collections import Counter
from dataclasses import dataclass, field, replace

from snolink.fhir.subjects import Subject, subject_of
from snolink.ledger import addenda, groups, moves, namesakes, published, retractions
from snolink.ledger.audit import audit_record
from snolink.ledger.decisions import decide
from snolink.ledger.entry import LedgerEntry, decode_entry
from snolink.ledger.outcomes import STRAY, Decision
from snolink.ledger.output import LedgerOutput
from snolink.ledger.reconcile import follow_addenda, follow_merges
from snolink.ledger.records import Content, Event, Update, decode_event, encode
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
    """The document and its namesakes, as they now stand published: under the ids that survive all merges."""
    patients: list[Subject] = field(default_factory=list)
    """The patients that those were sent for, before any merge."""

    @classmethod
    def without_output(cls, event: Event, outcome: str) -> "Change":
        return cls(
            entry=None,
            records=[],
            forwarded=[],
            outcome=outcome,
            reason=None,
            rejected=None,
            assertions=Counter(),
            published=[],
            withdrawn=[],
            event=event,
        )

    @property
    def is_audited(self) -> bool:
        """Every input and replacement is. Any other event that the ledger sends itself is only if it has an effect."""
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
    output = LedgerOutput(event.document, settings)
    decision = _route(first, event, output, survivor)

    if decision.rejected:  # nothing that was done on the way is published or stored
        output = LedgerOutput(event.document, settings)
    elif decision.outcome == STRAY:  # the input is counted and audited once, by the event that rejects it
        event, decision = replace(event, kind="stray"), replace(decision, outcome="held")
    encoded = encode(first)
    as_sent = [(entry, content) for entry in first.with_namesakes if (content := published.standing(entry))]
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


def _route(first: LedgerEntry, event: Event, output: LedgerOutput, survivor: moves.Survivor) -> Decision:
    """Hands the event to what deals with its kind, which changes the entries and adds to the output.

    `first`, here and below, is the entry that is stored under the event's key. It holds its namesakes.
    """
    if event.kind in ("set", "twins") and event.member:  # the entry is a group's, and publishes nothing
        return Decision("unchanged", forwarded=groups.join(first, event, event.member))
    if event.kind == STRAY:
        return Decision.refusing(_STRAY_ADDENDUM)

    addenda_before, twin_before = first.addenda, first.twin
    if event.kind in ("move", "addenda"):
        decision = _apply_to_all_namesakes(first, event, output, survivor)
    else:
        decision = _apply_to_one_document(first, event, output, survivor)

    # The documents that an addendum connects with this one must hear what has changed. So must a new twin.
    addenda.revise_own_summaries(first, event.document)
    has_news = first.addenda != addenda_before or first.twin != twin_before
    if has_news and not decision.rejected:
        return replace(decision, forwarded=decision.forwarded + addenda.news_for_neighbours(first, event))
    return decision


def _apply_to_one_document(
    first: LedgerEntry, event: Event, output: LedgerOutput, survivor: moves.Survivor
) -> Decision:
    """A note, a withdrawal, a signature or word of a twin is about one patient's document."""
    # After a merge, an event may name the document's patient by their other id. But a whole note under that id may
    # as well be a namesake, so it is readdressed only once it has proved to be this document's.
    is_whole_note = event.content is not None and event.content.extent == "whole"
    if not is_whole_note:
        event = moves.under_known_id(event, first.with_namesakes, survivor)
    entry = namesakes.entry_for(first, event)
    if isinstance(entry, Rejected):
        return Decision.refusing(entry)
    event = moves.under_known_id(event, [entry], survivor)
    for each in first.with_namesakes:
        arriving = event.content if each is entry else None
        moves.find_homes(each, arriving, survivor, has_namesakes=bool(first.namesakes))
        _publish_what_is_owed(each, output)

    standing_before = published.standing(entry)
    decision = decide(entry, event, output.settings)
    if decision.rejected:
        return decision
    published.keep_earlier(entry, standing_before)
    if output.settings.republish and decision.outcome not in ("stale", STRAY):
        decision = replace(decision, retracted=retractions.remembered(entry))
    output.add(entry, decision)
    return decision


def _apply_to_all_namesakes(
    first: LedgerEntry, event: Event, output: LedgerOutput, survivor: moves.Survivor
) -> Decision:
    """News of a merge or of addenda names no patient, so each document under the key looks what it means for itself."""
    addenda_before = first.addenda
    if rejected := addenda.keep_summaries(first, event.addenda):
        return Decision.refusing(rejected)
    for entry in first.with_namesakes:
        moves.find_homes(entry, None, survivor, has_namesakes=bool(first.namesakes))
        _publish_what_is_owed(entry, output)

    # An addendum counts only for its own patient, so a merge too may change what it takes back.
    if first.addenda != addenda_before or (first.addenda and event.kind == "move"):
        for entry in first.with_namesakes:
            standing_before = published.standing(entry)
            output.add(entry, follow_addenda(entry, output.settings))
            published.keep_earlier(entry, standing_before)

    if not output.records:
        return Decision("unchanged")
    if event.kind == "addenda":
        return Decision("linked", "edited")
    return Decision("linked", "merged" if first.homes else None)


def _publish_what_is_owed(entry: LedgerEntry, output: LedgerOutput) -> None:
    """From before the event: what an earlier run did not print, and what a merge has moved."""
    if entry.unprinted and output.settings.format != "problems":
        entry.unprinted = False
        content = published.standing(entry)
        findings = content.findings if content else []
        output.add(entry, Decision("unchanged", findings=findings, retracted=retractions.remembered(entry)))
    if move := follow_merges(entry, output.settings):
        output.add(entry, move)
