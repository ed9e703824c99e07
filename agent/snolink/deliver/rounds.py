"""One round for a batch of resources: read the server's copies, look up references, and write what differs.

A round can be cut off and done again at any point. Each write names the version that it replaces, so a change that
someone makes in between is met in the next round.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from snolink.deliver import revision
from snolink.deliver.deliveries import SUBJECTS, Delivery, DeliveryResult, Outcome, is_retraction, subject_in
from snolink.deliver.references import Directory, Target, relative
from snolink.deliver.revision import Revision
from snolink.deliver.server import EntryAnswer, FhirServer
from snolink.deliver.stamps import Stamp
from snolink.errors import SetupError
from snolink.fhir.identity import Json
from snolink.notes.events import Rejected

_NO_PATIENT = Rejected("no-patient", "the patient is not on the server")
_AMBIGUOUS = Rejected("ambiguous-patient", "several patients on the server have this identifier: merge them")
_EDITED = Rejected(
    "changed-on-server", "its note no longer says this, but someone has edited it: ask them to review it"
)
_CONFLICTS = (HTTPStatus.CONFLICT, HTTPStatus.PRECONDITION_FAILED)


@dataclass(frozen=True, slots=True)
class Postponed:
    """It cannot be written yet."""

    delivery: Delivery
    why: Rejected
    """What to say if that never changes."""
    patient: Target | None = None


@dataclass(frozen=True, slots=True)
class _Write:
    delivery: Delivery
    stored: Json
    revision: Revision
    is_ours: bool

    def done(self) -> DeliveryResult:
        return DeliveryResult(self.delivery, (self.delivery.written or "unchanged") if self.is_ours else "kept")


class Rounds:
    def __init__(self, server: FhirServer, directory: Directory, canonical_base: str) -> None:
        self._server, self._directory, self._canonical_base = server, directory, canonical_base

    def run(self, batch: Sequence[Delivery]) -> Iterator[DeliveryResult | Postponed]:
        """A delivery of which nothing is said needs another round."""
        addresses = list(dict.fromkeys(name for delivery in batch for name in (delivery.address, *delivery.targets)))
        copies = dict(zip(addresses, self._server.read(addresses), strict=True))
        for name, answer in copies.items():
            answer.require_reading(name.partition("/")[0])

        ours: list[tuple[Delivery, Json, Json]] = []
        writes: list[_Write] = []
        for delivery in batch:
            answer = copies[delivery.address]
            stored = answer.body if answer.ok else {}
            resource = _about_what_exists(delivery, copies)
            if answer.status == HTTPStatus.GONE:
                yield DeliveryResult(delivery, "kept")
            elif not answer.ok and answer.status != HTTPStatus.NOT_FOUND:
                yield _refused(delivery, answer)
            elif _is_superseded(delivery, stored) or resource.get("target") == []:
                yield DeliveryResult(delivery, "superseded")
            elif not stored or self._is_untouched(stored, resource):
                ours.append((delivery, resource, stored))
            elif not is_retraction(resource):
                writes.append(_Write(delivery, stored, revision.relabel(resource, stored), is_ours=False))
            else:
                yield (
                    DeliveryResult(delivery, "kept")
                    if is_retraction(stored)
                    else DeliveryResult(delivery, "undelivered", _EDITED)
                )

        found = self._directory.find(target for _, *pair in ours for target in self._lookups(*pair))
        for delivery, resource, stored in ours:
            linked = self._link(delivery, resource, stored, found)
            if isinstance(linked, dict):
                revised = revision.revise(linked, stored, delivery.position, self._canonical_base)
                writes.append(_Write(delivery, stored, revised, is_ours=True))
            else:
                yield linked
        yield from self._write(writes)

    def _is_untouched(self, stored: Json, resource: Json) -> bool:
        """A move to another patient is someone's change too, unless a merge has retired the first."""
        patient = revision.moved_from(stored)
        return revision.has_our_content(stored, resource) and (not patient or self._directory.is_retired(patient))

    def _patient(self, resource: Json, stored: Json) -> Target | None:
        """Whom to look for. A copy stays under its patient, so a retraction needs no MRN that has been merged away."""
        subject = subject_in(resource)
        if subject is None or (stored and relative(subject_in(stored))):
            return None
        return self._directory.target(subject, "Patient")

    def _lookups(self, resource: Json, stored: Json) -> list[Target]:
        others = [target for target in self._directory.targets_in(resource) if target.kind != "Patient"]
        return [*filter(None, [self._patient(resource, stored)]), *others]

    def _link(
        self, delivery: Delivery, resource: Json, stored: Json, found: dict[Target, list[Json]]
    ) -> Json | DeliveryResult | Postponed:
        """The resource with the server's own references."""
        subject = subject_in(stored) if stored and relative(subject_in(stored)) else subject_in(resource)
        if patient := self._patient(resource, stored):
            if len(matches := found[patient]) == 1:
                subject = patient.literal(matches[0])
            elif is_retraction(resource):  # it is stored even so, and keeps an older version from coming after it
                subject = patient.logical
            elif patient.lacks_system:
                return DeliveryResult(delivery, "undelivered", Rejected("no-identifier-system", patient.advice()))
            elif matches:
                return DeliveryResult(delivery, "undelivered", _AMBIGUOUS)
            else:
                return Postponed(delivery, _NO_PATIENT, patient)

        def link(target: Target) -> Json:
            """An encounter or a note is linked only if it is this patient's, and the only such."""
            matches = found.get(target, [])
            if subject:
                matches = [each for each in matches if relative(each.get("subject")) in (None, relative(subject))]
            return target.literal(matches[0]) if len(matches) == 1 else target.logical

        linked: Json = self._directory.rewrite(resource, link)
        if name := SUBJECTS[resource["resourceType"]]:
            linked[name] = subject
        return linked

    def _write(self, writes: Sequence[_Write]) -> Iterator[DeliveryResult | Postponed]:
        """Stale labels take two rounds: some servers drop them with the update, and the others must be asked."""
        puts = []
        for write in writes:
            if write.revision.differs or (write.revision.stale and not write.delivery.written):
                puts.append(write)
            elif write.revision.stale:
                answer = self._server.remove_labels(write.delivery.address, write.revision.stale)
                if not answer.ok:
                    yield _refused(write.delivery, answer, "to remove a stale label")
            else:
                yield write.done()
        for write, answer in zip(puts, self._server.batch([_put(write) for write in puts]), strict=True):
            delivery = write.delivery
            if answer.ok:
                change: Outcome = "updated" if write.stored else "created"
                delivery.written = delivery.written or change
                if not write.revision.stale:
                    yield write.done()
            elif answer.status not in _CONFLICTS:
                answer.require_permission(f"write {delivery.resource['resourceType']} resources")
                yield _refused(delivery, answer)


def _about_what_exists(delivery: Delivery, copies: dict[str, EntryAnswer]) -> Json:
    """A server that checks references would refuse a Provenance for the sake of one undelivered target."""
    if delivery.subject:
        return delivery.resource
    return delivery.resource | {"target": [{"reference": name} for name in delivery.targets if copies[name].ok]}


def _is_superseded(delivery: Delivery, stored: Json) -> bool:
    """After a restart, and from the undelivered topic, versions come again that the server has left behind."""
    stamp = Stamp.on(stored)
    return bool(delivery.position and stamp and delivery.position.precedes(stamp.position))


def _put(write: _Write) -> Json:
    request = {"method": "PUT", "url": write.delivery.address}
    if write.stored:
        if not (version := write.stored.get("meta", {}).get("versionId")):
            raise SetupError("the FHIR server keeps no versions, so an update could overwrite a clinician's change")
        request["ifMatch"] = f'W/"{version}"'
    return {"resource": write.revision.resource, "request": request}


def _refused(delivery: Delivery, answer: EntryAnswer, what: str = "it") -> DeliveryResult | Postponed:
    if answer.status >= 500 and answer.status != HTTPStatus.NOT_IMPLEMENTED:
        return Postponed(delivery, Rejected("server-error", f"the server fails on this resource ({answer})"))
    return DeliveryResult(delivery, "undelivered", Rejected("refused", f"the server refused {what} ({answer})"))
