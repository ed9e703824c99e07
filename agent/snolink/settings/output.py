"""What is published, and how it is written."""

import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from snolink.settings.base import Settings

DEFAULT_BASE = "https://snolink.internal/fhir"
ReferenceStyle = Literal["source", "literal", "logical", "conditional"]


class OutputSettings(Settings):
    """Output"""

    format: Literal["conditions", "bundle", "problems"] = Field(
        "conditions",
        description="One Condition a record, one transaction Bundle a note, or each patient's problem list. "
        "`run` takes --problems-topic for the last.",
    )
    publish_refuted: bool = Field(False, description="Publish negated findings as refuted Conditions.")
    only: Literal["diagnoses"] | None = Field(
        None, description="Publish only what the clinician states or assesses as a diagnosis."
    )
    icd10: bool = Field(False, description="Add an ICD-10-CM coding beside SNOMED CT's. It is no billing code.")
    hold_drafts: bool = Field(False, description="Publish a draft or preliminary note only once it is signed.")
    exclude_note_types: tuple[str, ...] = Field((), description="Codes or titles of note types to leave unlinked.")
    exclude_concepts: tuple[str, ...] = Field((), description="Codes never to publish, with all their kinds.")
    clinical_status_days: int | None = Field(
        None,
        ge=0,
        le=100_000,
        description="Conditions of a note older than this many days carry no clinicalStatus. "
        "Default: after a year, those that do not last are not active.",
    )
    as_of: datetime.date | None = Field(
        None, description="Count the age of notes from this day, such as 2031-03-04, to repeat a run. Default: today."
    )
    references: ReferenceStyle = Field(
        "source",
        description="How to refer to patient, encounter and note. 'source' is literal where the input was, "
        "and otherwise logical.",
    )
    encounter_references: ReferenceStyle | None = Field(None, description="Overrides --references for encounters.")
    note_references: ReferenceStyle | None = Field(None, description="Overrides --references for notes.")
    machine_label: Literal["AIAST", "DEVAST"] = Field(
        "AIAST", description="The security label of machine output. A validator with only R4's codes needs DEVAST."
    )
    canonical_base: str = Field(DEFAULT_BASE, description="The base URL of snolink's own extensions.")
    validate_fhir: bool = Field(False, description="Check every resource with fhir.resources. Many times slower.")
    republish: bool = Field(False, description="Publish a resent note again, to refill a consumer that lost it.")

    @field_validator("canonical_base")
    @classmethod
    def _is_url(cls, base: str) -> str:
        if not base.startswith(("http://", "https://")) or any(c.isspace() or c in "|#?" for c in base):
            raise ValueError("write a URL such as https://fhir.hospital.example/snolink")
        return base.rstrip("/")

    @property
    def caution(self) -> str | None:
        """What to tell the operator of settings that are allowed, but will not do what they seem to."""
        styles = (self.references, self.encounter_references, self.note_references)
        if "conditional" in styles and self.format in ("conditions", "problems"):
            return (
                "a FHIR server resolves conditional references only inside a transaction:"
                " add --format bundle, or load the output with `snolink deliver`"
            )
        return None


class RunOutputSettings(OutputSettings):
    """Output"""

    format: Literal["conditions", "bundle"] = Field(
        "conditions", description="One Condition a record, or one transaction Bundle a note."
    )


class LinkOutputSettings(OutputSettings):
    """Output"""

    format: Literal["conditions", "bundle", "problems", "mentions", "table", "html"] = Field(  # type: ignore[assignment]
        "conditions",
        description="One Condition, Bundle or problem a line, every mention, or a view for people.",
    )


class LedgerSettings(Settings):
    """Ledger and audit"""

    ledger: Path | None = Field(None, description="A SQLite file through which later runs correct earlier ones.")


class AuditSettings(Settings):
    """Ledger and audit"""

    audit_file: Path | None = Field(None, description="Append a line to this file for every input of `link`.")
