"""Makes what stands published agree with a document's notes. Each function changes the entry to match its decision."""

from dataclasses import fields, replace
from typing import Any

from snolink.fhir.findings import Finding
from snolink.fhir.header import Header
from snolink.fhir.identity import Json
from snolink.fhir.resources import own_category
from snolink.ledger import addenda, amendments, published
from snolink.ledger.entry import LedgerEntry, LiveResource
from snolink.ledger.outcomes import Decision
from snolink.ledger.records import Content, ResourceKey, digest, key_of
from snolink.ledger.retractions import forget_republished, retract_all, retract_except
from snolink.settings.output import OutputSettings


def reconcile(
    entry: LedgerEntry, settings: OutputSettings, *, outcome: str = "linked", reason: str | None = None
) -> Decision:
    """`outcome` is what the decision is called if it publishes, and `reason` why it retracts anything."""
    if not entry.notes:  # a late event shows that a deletion took the last part
        entry.withdrawn, entry.unsigned, entry.result = "cancelled", False, None
        return Decision("withdrawn", entry.withdrawn, retracted=retract_all(entry))

    content = entry.at_home(entry.combined())
    content = replace(content, findings=_not_taken_back(entry, content))
    why_skipped = "duplicate" if entry.is_left_to_twin(content) else content.skipped
    if why_skipped:
        entry.result = None
        return Decision("skipped", why_skipped, retracted=retract_all(entry))
    if entry.unsigned and settings.hold_drafts:
        # An unsigned correction adds nothing, but what it no longer says must not stand while it waits.
        return Decision("held", reason, retracted=retract_unsaid(entry, content, content.findings))

    result = _result_digest(content, entry.unsigned, settings)
    if result == entry.result and not settings.republish:
        return Decision("unchanged")
    retracted = _make_live(entry, content, settings)
    entry.result = result
    return Decision(outcome, reason, content.findings, retracted)


def follow_merges(entry: LedgerEntry, settings: OutputSettings) -> Decision | None:
    """Moves what stands published to the patient's surviving id. None if it is there already."""
    as_sent = published.standing(entry)
    if as_sent is None:
        return None
    moved = entry.at_home(as_sent)
    if entry.is_published_under(moved.header.scope):
        return None
    if not entry.notes:
        entry.earlier = as_sent  # or the patient that it was sent for would be forgotten with the old header
    # The same resources are retracted under the old header, and stand again under the new one.
    live = entry.live
    retracted = retract_all(entry)
    entry.header, entry.live = moved.header, live
    if entry.result:
        entry.result = _result_digest(moved, entry.unsigned, settings)
    forget_republished(entry)
    return Decision("linked", "merged", moved.findings, retracted)


def follow_addenda(entry: LedgerEntry, settings: OutputSettings) -> Decision:
    """Retracts what addenda with ids of their own take back, and publishes again what they no longer do."""
    if entry.notes:
        return reconcile(entry, settings, reason="edited")
    # What stands without notes was stored by format 1. It can be retracted, but not published again.
    as_sent = published.standing(entry)
    if as_sent is None:
        return Decision("unchanged")
    kept = _not_taken_back(entry, entry.at_home(as_sent))
    if kept == as_sent.findings:
        return Decision("unchanged")
    return Decision("linked", "edited", retracted=retract_except(entry, set(map(key_of, kept))))


def retract_unsaid(entry: LedgerEntry, content: Content, said: list[Finding]) -> list[Json]:
    """For a note that is not published: only the resources stay that it says again, with the same assertion."""
    entry.result = None
    if not entry.is_published_under(content.header.scope):
        return retract_all(entry)
    statements = {(key_of(finding), finding.assertion) for finding in said}
    said_again = {live.key for live in entry.live if (live.key, live.assertion) in statements}
    return retract_except(entry, said_again | _kept_from_format_1(entry))


def _not_taken_back(entry: LedgerEntry, content: Content) -> list[Finding]:
    taken_back = addenda.taken_back(entry, content)
    return [finding for finding in content.findings if finding not in taken_back]


def _make_live(entry: LedgerEntry, content: Content, settings: OutputSettings) -> list[Json]:
    """Records that the content's findings stand, and returns the retractions of what stood before and is gone."""
    if entry.is_published_under(content.header.scope):
        # A resource that is published again has the same id, and overwrites itself without a retraction.
        overwritten = set(map(key_of, content.findings))
        retracted = retract_except(entry, overwritten | _kept_from_format_1(entry))
        entry.live = [live for live in entry.live if live.key not in overwritten]
    else:
        retracted = retract_all(entry)
    entry.header = content.header
    entry.live += [_as_live(finding, settings) for finding in content.findings]
    forget_republished(entry)
    return retracted


def _as_live(finding: Finding, settings: OutputSettings) -> LiveResource:
    category = own_category(finding, settings.canonical_base)
    return LiveResource(finding.code, finding.display, finding.relative, finding.assertion, category)


def _kept_from_format_1(entry: LedgerEntry) -> set[ResourceKey]:
    """Where addenda add to a note that format 1 stored, the live resources that they do not take back.

    That note's findings are not in the history, so without this they would all seem to be gone.
    """
    notes = entry.notes
    adds_to_format_1 = len(notes) > 1 and notes[0].text_digest is None
    if not adds_to_format_1:
        return set()
    return {live.key for live in entry.live if not amendments.refutation_of(published.bare_finding(live), notes)}


def _result_digest(content: Content, unsigned: bool, settings: OutputSettings) -> str:
    """Of all that shapes the output. A note that is sent again is published again only if this changes."""
    findings = [_compared_fields(finding) for finding in content.findings]
    output_format = "conditions" if settings.format == "problems" else settings.format
    return digest(_compared_fields(content.header), findings, not unsigned, output_format, settings.canonical_base)


def _compared_fields(record: Header | Finding) -> dict[str, Any]:
    """A field at its default counts as missing, so that a release which adds one still knows a ledger's notes."""
    return {
        field.name: value
        for field in fields(record)
        if field.compare and (value := getattr(record, field.name)) != field.default
    }
