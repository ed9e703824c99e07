"""A document after a merge. It is still ordered by the patient ids that it was sent with, but published under the
id that survives: its home.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from snolink.fhir.subjects import Subject, scope_under, subject_in, subject_of
from snolink.ledger import published
from snolink.ledger.entry import Home, LedgerEntry
from snolink.ledger.records import Content, Event, digest

Survivor = Callable[[Subject], Subject]
"""Looks up the id that a patient has after all merges. Gives back the very same object if no merge has retired it."""


def find_homes(entry: LedgerEntry, arriving: Content | None, survivor: Survivor, *, has_namesakes: bool) -> None:
    """Fills `entry.homes` for each note that the entry may publish, the `arriving` one too."""
    entry.homes = {}
    for content in filter(None, (published.standing(entry), *entry.notes, entry.refiled, arriving)):
        sent_patient, sent_scope = subject_of(content.header), content.header.scope
        patient = survivor(sent_patient)
        if patient is sent_patient:
            continue
        scope = scope_under(sent_scope, patient)
        if has_namesakes and scope != sent_scope:  # the survivor may have a document of its own with this id
            scope = f"{digest(sent_scope)}|{scope}"
        entry.homes[sent_scope] = Home(scope, patient.reference)


def under_known_id(event: Event, entries: Sequence[LedgerEntry], survivor: Survivor) -> Event:
    """Readdresses an event that names an entry's patient by another of their ids, which is no change of patient."""
    scope = event.named_scope
    known_scopes = [entry.current_scope for entry in entries if entry.current_scope is not None]
    if scope is None or not known_scopes or scope in known_scopes:
        return event
    patient = survivor(subject_in(scope)).source_name
    for known_scope in known_scopes:
        if survivor(subject_in(known_scope)).source_name == patient:
            return _readdressed(event, known_scope, survivor)
    return event


def _readdressed(event: Event, scope: str, survivor: Survivor) -> Event:
    if event.content is None:
        return replace(event, scope=scope)
    header = event.content.header
    header = replace(header, scope=scope, patient=survivor(subject_of(header)).reference)
    return replace(event, content=replace(event.content, header=header))
