"""A document after a merge. It is still ordered by the patient ids that it was sent with, but published under the
id that survives.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from snolink.fhir.findings import Finding
from snolink.fhir.subjects import Subject, scope_under, subject_in, subject_of
from snolink.ledger import addenda
from snolink.ledger.entry import LedgerEntry
from snolink.ledger.records import Content, Event, digest

Survivor = Callable[[Subject], Subject]
"""Gives back the very same subject if no merge has retired it."""


def standing(entry: LedgerEntry) -> Content | None:
    """What stands published of the document, under the patient that it was sent for."""
    if entry.header is None or not (entry.live or entry.result):
        return None
    if entry.result and entry.notes:
        content = replace(entry.combined(), draft=entry.unsigned)
        content = replace(content, refuted=content.refuted + addenda.taken_back(entry, entry.at_home(content)))
    else:
        content = entry.earlier or Content(entry.digest or "", False, None, entry.header, [], entry.sent)
    known = {(finding.code, finding.relative): finding for finding in content.findings}
    findings = [known.get((live[0], live[2])) or bare_finding(*live[:4]) for live in entry.live]
    return replace(content, findings=findings)


def bare_finding(code: str, display: str, relative: str | None, assertion: str) -> Finding:
    """Format 1 kept no more of a finding than it takes to retract it."""
    return Finding(code, display, assertion, relative, None, 0.0, 0, [], [])


def keep_earlier(entry: LedgerEntry, before: Content | None) -> None:
    """After an event. If it brought a correction that is not published, the note `before` it still stands in part."""
    if entry.live and not entry.result:
        entry.earlier = before
    elif entry.notes or not entry.live:
        entry.earlier = None


def find_homes(entry: LedgerEntry, arriving: Content | None, survivor: Survivor, *, has_namesakes: bool) -> None:
    """Looks up where each note that the entry may publish belongs."""
    entry.homes = {}
    for content in (standing(entry), *entry.notes, entry.refiled, arriving):
        if content and (home := survivor(subject := subject_of(content.header))) is not subject:
            sent_scope, scope = content.header.scope, scope_under(content.header.scope, home)
            if has_namesakes and scope != sent_scope:  # the survivor may have a document of its own with this id
                scope = f"{digest(sent_scope)}|{scope}"
            entry.homes[sent_scope] = (scope, home.reference)


def under_known_id(event: Event, entries: Sequence[LedgerEntry], survivor: Survivor) -> Event:
    """An edit or a cancellation that names the patient by another of their ids is no change of patient."""
    content = event.content
    scope = content.header.scope if content else event.scope
    known = [entry.scopes[-1] for entry in entries if entry.scopes]
    if scope is None or not known or scope in known:
        return event
    patient = survivor(subject_in(scope)).source_name
    for own in known:
        if survivor(subject_in(own)).source_name == patient:
            if content is None:
                return replace(event, scope=own)
            header = replace(content.header, scope=own, patient=survivor(subject_of(content.header)).reference)
            return replace(event, content=replace(content, header=header))
    return event
