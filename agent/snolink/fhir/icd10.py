"""Which ICD-10 coding a finding gets: that of the illness, on its side, or that of a history of it."""

from snolink.fhir.details import side_of
from snolink.fhir.findings import Finding
from snolink.terminology.icd10 import Icd10Map


def is_past(finding: Finding) -> bool:
    """A history of what lasts is still the illness."""
    return finding.assertion == "historical" and not finding.lasts


def icd10_coding(finding: Finding, table: Icd10Map) -> dict[str, str] | None:
    if not is_past(finding):
        return table.coding(finding.code, side_of(finding.details))
    # ICD's history code says that the episode is over.
    return table.past_coding(finding.code) if finding.status_is_sure else None
