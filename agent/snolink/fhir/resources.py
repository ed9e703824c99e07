"""Conditions and FamilyMemberHistories. Resources share their constant parts: never change one in place."""

from collections.abc import Iterable

from snolink.fhir.details import elements
from snolink.fhir.findings import Finding
from snolink.fhir.header import HL7, Header
from snolink.fhir.identity import Json, resource_id
from snolink.terminology.concepts import SNOMED

CONFIDENCE = "http://hl7.org/fhir/uv/aitransparency/StructureDefinition/AIconfidence"
OFFSETS = "http://hl7.org/fhir/StructureDefinition/derivation-reference"


def concept(system: str, code: str) -> Json:
    return {"coding": [{"system": HL7 + system, "code": code}]}


_DIAGNOSIS = [concept("condition-category", "encounter-diagnosis")]
_CLINICAL = {code: concept("condition-clinical", code) for code in ("active", "resolved", "remission")}
_RETRACTED = concept("condition-ver-status", "entered-in-error")
_VERIFICATION = {
    "present": concept("condition-ver-status", "unconfirmed"),
    "historical": concept("condition-ver-status", "unconfirmed"),
    "possible": concept("condition-ver-status", "provisional"),
    "absent": concept("condition-ver-status", "refuted"),
}


def meta(header: Header) -> Json:
    return {"security": [{"system": system, "code": code} for system, code in header.security]}


def draft_tag(base: str) -> list[Json]:
    return [{"system": f"{base}/CodeSystem/note-status", "code": "draft"}]


def id_of(header: Header, code: str, relative: str | None) -> str:
    if relative:
        return resource_id(header.scope, "FamilyMemberHistory", code, relative)
    return resource_id(header.scope, "Condition", code)


def asserted(header: Header, findings: Iterable[Finding], base: str, *, draft: bool) -> list[Json]:
    """One resource for each finding. `base` is the canonical base of our extensions."""
    labels = meta(header)
    if draft:
        labels["tag"] = draft_tag(base)
    resources = []
    for finding in findings:
        coded = codeable(header, finding.code, finding.display, finding.text, finding.icd10)
        resource = _core(header, finding.code, coded, finding.relative, labels)
        resource["extension"] = _extensions(header, finding, f"{base}/StructureDefinition/")
        if finding.relative:
            resource["status"] = "partial"
        else:
            resource["verificationStatus"] = _VERIFICATION[finding.assertion]
            if status := None if header.aged else _clinical_status(header, finding):
                resource["clinicalStatus"] = _CLINICAL[status]
            resource["category"] = _category(own_category(finding, base))
            resource |= elements(finding.details, f"{base}/StructureDefinition/", status)
        resources.append(resource)
    return resources


def own_category(finding: Finding, base: str) -> str | None:
    """The system of our category `finding`. None for a diagnosis, and for what the first release stored."""
    return f"{base}/CodeSystem/condition-category" if finding.role == "finding" else None


def _category(own: str | None) -> list[Json]:
    return [{"coding": [{"system": own, "code": "finding"}]}] if own else _DIAGNOSIS


def retracted(header: Header, code: str, display: str, relative: str | None, category: str | None = None) -> Json:
    """Overwrites the resource that `header` once asserted. It keeps its category, by which a consumer may filter."""
    resource = _core(header, code, codeable(header, code, display), relative, meta(header))
    if relative:
        return resource | {"status": "entered-in-error"}
    return resource | {"category": _category(category), "verificationStatus": _RETRACTED}


def _clinical_status(header: Header, finding: Finding) -> str | None:
    if not finding.status_is_sure:
        return None
    if finding.assertion == "present":
        has_passed = header.over_a_year_old and not finding.lasts
        return finding.course or (None if has_passed else "active")
    return finding.course if finding.assertion == "historical" else None


def codeable(header: Header, code: str, display: str, text: str | None = None, icd10: Json | None = None) -> Json:
    coding = {"system": SNOMED, "code": code, "display": display}
    if header.snomed_version:
        coding["version"] = header.snomed_version
    return {"coding": [coding, icd10] if icd10 else [coding], "text": text or display}


def _core(header: Header, code: str, coded: Json, relative: str | None, labels: Json) -> Json:
    resource: Json = {
        "resourceType": "FamilyMemberHistory" if relative else "Condition",
        "id": id_of(header, code, relative),
        "meta": labels,
    }
    if relative:
        resource["patient"] = header.patient
        resource["relationship"] = concept("v3-RoleCode", relative)
        resource["condition"] = [{"code": coded}]
        resource["reasonReference"] = [header.note]
    else:
        resource["code"] = coded
        resource["subject"] = header.patient
        resource["evidence"] = [{"detail": [header.note]}]
        if header.encounter:
            resource["encounter"] = header.encounter
    if header.date:
        resource["date" if relative else "recordedDate"] = header.date
    return resource


def confidence_extensions(header: Header, finding: Finding, own: str) -> list[Json]:
    """Which model found it, and how sure that was. A ledger of the first release kept only the model."""
    model = {"url": own + "model-version", "valueString": header.model}
    if not finding.traversal:
        return [model]
    steps = []
    for system, code, display, confidence, edge in finding.traversal:
        parts: list[Json] = [
            {"url": "concept", "valueCoding": {"system": system, "code": code, "display": display}},
            {"url": "confidence", "valueDecimal": confidence},
        ]
        if edge:
            parts.append({"url": "edge", "valueCode": edge})
        steps.append({"url": "step", "extension": parts})
    return [
        {"url": own + "confidence-traversal", "extension": steps},
        {"url": CONFIDENCE, "valueDecimal": finding.confidence},
        model,
    ]


def _extensions(header: Header, finding: Finding, own: str) -> list[Json]:
    note = {"url": "reference", "valueReference": header.note}
    return [
        *confidence_extensions(header, finding, own),
        {"url": own + "assertion", "valueCode": finding.assertion},
        *([{"url": own + "mention-count", "valuePositiveInt": finding.mentions}] if finding.mentions else []),
        *(
            {
                "url": OFFSETS,
                "extension": [note, {"url": "offset", "valueInteger": at}, {"url": "length", "valueInteger": length}],
            }
            for at, length in finding.spans
        ),
    ]
