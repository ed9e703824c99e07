"""From decisions to the records that are published."""

from collections import Counter
from dataclasses import dataclass, field

import orjson

from snolink.fhir import bundle, resources
from snolink.ledger.entry import LedgerEntry
from snolink.ledger.outcomes import Decision
from snolink.settings.output import OutputSettings


@dataclass(slots=True)
class LedgerOutput:
    """Collects what one event publishes. `apply.Change` describes the lists."""

    document: str
    settings: OutputSettings
    records: list[tuple[bytes, bytes]] = field(default_factory=list)
    assertions: Counter[str] = field(default_factory=Counter)
    published: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)

    def add(self, entry: LedgerEntry, decision: Decision) -> None:
        """A run that prints only problems adds nothing, and marks the entry as `unprinted` instead."""
        # A linked note without findings still gets its Bundle.
        has_output = decision.findings or decision.retracted or decision.outcome == "linked"
        if entry.header is None or not has_output:
            return
        entry.unprinted = self.settings.format == "problems"
        if entry.unprinted:
            return
        # While a draft is held back there is no result, and what stands is from the signed note before it.
        is_draft = entry.unsigned and entry.result is not None
        asserted = resources.asserted(entry.header, decision.findings, self.settings.canonical_base, draft=is_draft)
        if self.settings.format == "bundle":
            transaction = bundle.transaction(entry.header, asserted, decision.retracted)
            self.records.append((self.document.encode(), orjson.dumps(transaction)))
        else:
            self.records += [(each["id"].encode(), orjson.dumps(each)) for each in (*decision.retracted, *asserted)]
        self.assertions.update(finding.assertion for finding in decision.findings)
        self.published += map(bundle.address, asserted)
        self.withdrawn += map(bundle.address, decision.retracted)
