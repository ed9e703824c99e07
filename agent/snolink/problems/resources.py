"""A problem as a FHIR Condition."""

from dataclasses import replace

from snolink.fhir import resources
from snolink.fhir.details import elements
from snolink.fhir.findings import Finding
from snolink.fhir.header import Header
from snolink.fhir.icd10 import icd10_of_problem
from snolink.fhir.identity import Json, resource_id
from snolink.notes.labels import keep_strictest
from snolink.problems.problem import Problem
from snolink.problems.timeline import OPEN, Status

MAX_NOTES = 10
_CATEGORY = [resources.concept("condition-category", "problem-list-item")]
_KEPT_WHEN_RETRACTED = ("resourceType", "id", "meta", "category", "code", "subject")


def problem_id(patient: bytes, first_code: str) -> str:
    """Stored by users: it must never change."""
    return resource_id(patient.decode(), "Problem", first_code)


def asserted(name: str, problem: Problem, header: Header, finding: Finding, base: str) -> Json:
    """`header` and `finding` are those of the note that last affirmed the code that is shown."""
    shown, grounds = problem.shown, problem.grounds
    labels = keep_strictest((system, code) for statement in grounds for system, code in statement.security)
    first, *later = {statement.note: statement for statement in grounds}.values()
    notes = [first, *later[1 - MAX_NOTES :]]
    dates = [statement.date for statement in grounds if statement.date]
    own = f"{base}/StructureDefinition/"
    icd10 = icd10_of_problem(finding, shown.details, is_open=shown.status in OPEN)

    condition: Json = {
        "resourceType": "Condition",
        "id": name,
        "meta": resources.meta(replace(header, security=labels)),
        "category": _CATEGORY,
        "code": resources.codeable(header, finding.code, finding.display, finding.text, icd10),
        "subject": header.patient,
        "evidence": [{"detail": [statement.reference]} for statement in notes],
        "extension": resources.confidence_extensions(header, finding, own),
    }
    if all(statement.draft for statement in grounds):
        condition["meta"]["tag"] = resources.draft_tag(base)
    if dates:
        condition["recordedDate"] = dates[0]
        condition["extension"].append({"url": own + "last-noted", "valueDateTime": dates[-1]})

    is_refuted = shown.status is Status.REFUTED
    verification = "refuted" if is_refuted else "provisional" if shown.suspected else "unconfirmed"
    condition["verificationStatus"] = resources.concept("condition-ver-status", verification)
    if not (header.aged and shown.status in OPEN):
        status = Status.INACTIVE if is_refuted else shown.status
        condition["clinicalStatus"] = resources.concept("condition-clinical", status.value)
    return condition | elements(shown.details, own, shown.status.value)


def retracted(condition: Json) -> Json:
    """Overwrites a problem that has no evidence left."""
    status = resources.concept("condition-ver-status", "entered-in-error")
    return {name: condition[name] for name in _KEPT_WHEN_RETRACTED} | {"verificationStatus": status}
