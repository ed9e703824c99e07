"""What stands published of each note once all are in. The ledger decides, as it would in a run that publishes."""

from collections.abc import Iterable
from typing import NamedTuple

from snolink.fhir.identity import document_key
from snolink.ledger.entry import REPLACED, LedgerEntry, decode_entry
from snolink.ledger.store import Store, open_store
from snolink.pipeline.first_stage import InputResult, LinkedNote
from snolink.pipeline.publisher import Publisher
from snolink.pipeline.stored_stages import StoredStages
from snolink.pipeline.summary import Summary
from snolink.settings.output import OutputSettings


class NoteFate(NamedTuple):
    linked: LinkedNote
    fate: str | None
    """Why it is not published: `withdrawn`, `superseded`, `held`, `duplicate` or `rejected`."""
    standing: frozenset[tuple[str, str | None]] = frozenset()
    """The code and relative of each of its resources that stands."""


def fates_of(results: Iterable[InputResult], settings: OutputSettings) -> list[NoteFate]:
    """Every note as it was sent. The ledger is a temporary one."""
    with open_store(None) as store:
        publisher = Publisher(store, StoredStages(settings, None), Summary(), None, None)
        notes = []
        for result in results:
            has_rejection = len(publisher.publish(result)) > len(result.rejections)
            notes += [(linked, has_rejection) for linked in result.notes]
        return [_fate(linked, _entries(linked, store), has_rejection) for linked, has_rejection in notes]


def _entries(linked: LinkedNote, store: Store) -> list[LedgerEntry]:
    stored = store.get(document_key(linked.note.source, linked.note.document).encode())
    first = decode_entry(stored) if stored else LedgerEntry()
    return first.with_namesakes


def _fate(linked: LinkedNote, entries: list[LedgerEntry], has_rejection: bool) -> NoteFate:
    content = linked.content
    for entry in entries:
        # While an unsigned correction is held back, the note before it stands.
        standing = [entry.earlier] if entry.earlier else entry.notes if entry.result else []
        if any(note.digest == content.digest for note in standing):
            return NoteFate(linked, None, frozenset(live.key for live in entry.live))
        if any(note.digest == content.digest for note in entry.notes):
            return NoteFate(linked, "duplicate" if entry.is_left_to_twin(content) else "held")
    if has_rejection:
        return NoteFate(linked, "rejected")
    own = next((entry for entry in entries if content.header.scope in entry.scopes), entries[0])
    return NoteFate(linked, "superseded" if own.withdrawn in (None, REPLACED) else "withdrawn")
