"""What stands published of a document. The entry lists only the resources' names; their findings are in its notes."""

from dataclasses import replace

from snolink.fhir.findings import Finding
from snolink.ledger import addenda
from snolink.ledger.entry import LedgerEntry, LiveResource
from snolink.ledger.records import Content, key_of


def standing(entry: LedgerEntry) -> Content | None:
    """As one note, under the patient that it was sent for, with a finding for each live resource."""
    if entry.header is None or not (entry.live or entry.result):
        return None
    if entry.result and entry.notes:  # the notes in force are what was published
        content = entry.combined()
        refuted_elsewhere = addenda.taken_back(entry, entry.at_home(content))
        content = replace(content, draft=entry.unsigned, refuted=content.refuted + refuted_elsewhere)
    elif entry.earlier:
        content = entry.earlier
    else:  # format 1 kept no notes
        content = Content(
            entry.digest or "", draft=False, skipped=None, header=entry.header, findings=[], sent=entry.sent
        )
    known = {key_of(finding): finding for finding in content.findings}
    return replace(content, findings=[known.get(live.key) or bare_finding(live) for live in entry.live])


def bare_finding(live: LiveResource) -> Finding:
    """Without evidence. Format 1 kept no more of a finding than it takes to retract it."""
    return Finding(
        code=live.code,
        display=live.display,
        assertion=live.assertion,
        relative=live.relative,
        course=None,
        confidence=0.0,
        mentions=0,
        spans=[],
        traversal=[],
    )


def keep_earlier(entry: LedgerEntry, before: Content | None) -> None:
    """Called after an event, with what was `standing` before it.

    If the event brought a note that is not published, such as a held draft, some resources of the note before it
    still stand. That note has left the history, so it is kept here until they go.
    """
    if entry.live and not entry.result:
        entry.earlier = before
    elif entry.notes or not entry.live:
        entry.earlier = None
