"""Finds the patients, encounters and notes that resources name, and refers to them as the server does."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from snolink.deliver.deliveries import RESOURCE_ID
from snolink.deliver.server import EntryAnswer, FhirServer
from snolink.errors import SetupError
from snolink.fhir import identity
from snolink.fhir.identity import Json
from snolink.fhir.subjects import identifier_of
from snolink.notes.events import Identifier
from snolink.notes.identity import Kind, SourceId
from snolink.settings.reading import ReadingSettings

_KINDS: dict[str, Kind] = {
    "Patient": "patient",
    "Encounter": "encounter",
    "DocumentReference": "document",
    "DiagnosticReport": "document",
}
_LITERAL = re.compile(rf"(?:^|/)([A-Z][A-Za-z]+/{RESOURCE_ID.pattern})(?:/_history/[^/]+)?$")
_LONGEST_CHAIN_OF_MERGES = 10


@dataclass(frozen=True, slots=True)
class Target:
    """What a reference names: a resource by its id, or by an identifier."""

    kind: str
    value: str
    system: str | None = None
    authority: str | None = ""
    """None where the reference does not tell it, so that no setting can give the system."""
    is_id: bool = False

    @property
    def lacks_system(self) -> bool:
        """Another hospital may have the same number, so a value alone is never searched for."""
        return not (self.is_id or self.system)

    @property
    def url(self) -> str:
        if self.is_id:
            return f"{self.kind}/{self.value}"
        return str(
            identity.reference(self.kind, Identifier(self.value, system=self.system), "conditional")["reference"]
        )

    @property
    def logical(self) -> Json:
        """A reference that is valid on any server."""
        return identity.reference(self.kind, Identifier(self.value, self.authority or "", self.system), "logical")

    def literal(self, found: Json) -> Json:
        return ({} if self.is_id else self.logical) | {"reference": f"{self.kind}/{found['id']}"}

    def advice(self) -> str:
        """For one that lacks a system."""
        kind = _KINDS[self.kind]
        if self.authority is None:
            return f"conditional references to {kind}s have no identifier system: link with --identifier-systems"
        name = ("" if kind == "patient" else f"{kind}:") + (self.authority or "default")
        whose = f"of {self.authority}" if self.authority else "without an authority"
        return f"{kind} ids {whose} have no identifier system: give the server's with --identifier-systems {name}=URI"


def relative(reference: Json | None) -> str | None:
    """`Patient/85`, however a literal reference spells it."""
    match = _LITERAL.search((reference or {}).get("reference", ""))
    return match[1] if match else None


class Directory:
    """Remembers nothing from one batch to the next, since patients arrive and are merged at any time."""

    def __init__(self, server: FhirServer, reading: ReadingSettings) -> None:
        self._server, self._reading = server, reading

    def target(self, reference: Json, kind: str | None = None) -> Target | None:
        """None for what is not looked up: another type, or a resource on another server."""
        if text := reference.get("reference"):
            text = text.removeprefix(self._server.base + "/")
            kind = re.split("[/?]", text)[0]
            if kind not in _KINDS:
                return None
            if "?" not in text:
                name = relative(reference)
                return Target(kind, name.partition("/")[2], is_id=True) if name else None
            system, value = identifier_of({"reference": text})
            return Target(kind, value, system or None, "" if system else None)
        kind, identifier = kind or str(reference.get("type")), reference.get("identifier")
        if kind not in _KINDS or not isinstance(identifier, dict) or not identifier.get("value"):
            return None
        (system, value), authority = identifier_of(reference), identifier.get("assigner", {}).get("display", "")
        mapped = system or SourceId(value, authority).resolve(_KINDS[kind], self._reading).system
        return Target(kind, value, mapped, "" if mapped else authority)

    def rewrite(self, value: Any, change: Callable[[Target], Json]) -> Any:
        """A copy of a resource or of a part, with each reference that has a target changed."""
        if isinstance(value, list):
            return [self.rewrite(item, change) for item in value]
        if not isinstance(value, dict):
            return value
        if "resourceType" not in value and (target := self.target(value)):
            return change(target)
        return {name: self.rewrite(item, change) for name, item in value.items()}

    def targets_in(self, value: Any) -> list[Target]:
        targets: list[Target] = []

        def note(target: Target) -> Json:
            targets.append(target)
            return {}

        self.rewrite(value, note)
        return targets

    def find(self, targets: Iterable[Target]) -> dict[Target, list[Json]]:
        """The matches of each. A patient who has been merged into another counts as that other."""
        found = self._fetch(targets)
        for _ in range(_LONGEST_CHAIN_OF_MERGES):
            survivors = self._fetch(
                each for matches in found.values() for each in filter(None, map(self._heir, matches))
            )
            if not survivors:
                break
            for target, matches in found.items():
                heirs = [(self._heir(match), match) for match in matches]
                current = [each for heir, match in heirs for each in (survivors[heir] if heir else [match])]
                found[target] = list({each["id"]: each for each in current}.values())
        else:  # merges that go round in a circle leave nobody
            found = {target: [each for each in matches if not self._heir(each)] for target, matches in found.items()}
        return found

    def is_retired(self, patient: str) -> bool:
        """Whether `Patient/85` is gone, inactive or merged into another."""
        target = Target("Patient", patient.partition("/")[2], is_id=True)
        return all(each.get("active") is False or self._heir(each) for each in self._fetch([target])[target])

    def knows_system(self, system: str) -> bool:
        """Whether any patient has an identifier of it. A server that will not say is taken to know it."""
        [answer] = self._server.read([replace(Target("Patient", ""), system=system).url + "&_count=1"])
        return not answer.ok or bool(answer.body.get("entry"))

    def _heir(self, resource: Json) -> Target | None:
        links = (link for link in resource.get("link", []) if link.get("type") == "replaced-by")
        return next((self.target(link["other"], "Patient") for link in links), None)

    def _fetch(self, targets: Iterable[Target]) -> dict[Target, list[Json]]:
        found: dict[Target, list[Json]] = {target: [] for target in targets}
        asked = [target for target in found if not target.lacks_system]
        for target, answer in zip(asked, self._server.read([target.url for target in asked]), strict=True):
            found[target] = _matches(target, answer)
        return found


def _matches(target: Target, answer: EntryAnswer) -> list[Json]:
    if target.kind == "Patient" or answer.status >= 500:  # the others can do without a link
        answer.require_reading(target.kind)
    if target.is_id:
        return [answer.body] if answer.ok else []
    if not answer.ok and target.kind == "Patient":
        raise SetupError(f"the FHIR server cannot search for patients by identifier ({answer})")
    # A lenient server ignores a parameter that it does not know, and sends everything.
    resources = [entry.get("resource", {}) for entry in answer.body.get("entry", [])]
    return [each for each in resources if each.get("resourceType") == target.kind and _carries(each, target)]


def _carries(resource: Json, target: Target) -> bool:
    identifiers = [*resource.get("identifier", []), resource.get("masterIdentifier", {})]
    return any((each.get("system"), each.get("value")) == (target.system, target.value) for each in identifiers)
