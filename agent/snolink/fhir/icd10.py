"""Which ICD-10 coding a finding gets: that of the illness, on its side, or that of a history of it."""

from snolink.fhir.details import side_of, sides_of
from snolink.fhir.findings import Finding
from snolink.fhir.identity import Json
from snolink.terminology.icd10 import Icd10Map


def _is_past(finding: Finding) -> bool:
    """A history of what lasts is still the illness."""
    return finding.assertion == "historical" and not finding.lasts


def icd10_coding(finding: Finding, table: Icd10Map) -> dict[str, str] | None:
    if not _is_past(finding):
        return table.coding(finding.code, side_of(finding.details))
    # ICD's history code says that the episode is over.
    return table.past_coding(finding.code) if finding.status_is_sure else None


def icd10_of_problem(last: Finding, details: Json | None, *, is_open: bool) -> dict[str, str] | None:
    """The last note's coding, unless that names one side of a problem that has both, or a history of what goes on."""
    has_its_sides = sides_of(last.details) in (frozenset(), sides_of(details))
    return last.icd10 if has_its_sides and not (is_open and _is_past(last)) else None
