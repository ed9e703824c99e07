"""From a concept, and its side where one is known, to an ICD-10 code that says no more than they do."""

from dataclasses import dataclass, field

ICD10CM = "http://hl7.org/fhir/sid/icd-10-cm"
WHO_ICD10 = "http://hl7.org/fhir/sid/icd-10"
NO_TARGET = "-"
"""In a table: no code is true of this, whatever another source or a broader row offers."""


@dataclass(frozen=True)
class Icd10Map:
    system: str
    """ICD-10-CM, or WHO's ICD-10 where a site's release maps only to that."""
    targets: dict[str, str]
    """By SNOMED CT code. A target is often a category, where each code under it would claim more than the concept."""
    sides: dict[str, dict[str, str]]
    """By ICD code, the code that says the same of the `left`, the `right` or both (`bilateral`)."""
    titles: dict[str, str]
    history: dict[str, str] = field(default_factory=dict)
    """By the start of an ICD code, the code for having once had it. The longest start decides."""

    def coding(self, code: str, side: str | None = None) -> dict[str, str] | None:
        """A FHIR Coding. None for a concept without a target: in a classification, its parent's may be false of it."""
        if (target := self.targets.get(code)) is None:
            return None
        return self._coding(self.sides.get(target, {}).get(side or "", target))

    def past_coding(self, code: str) -> dict[str, str] | None:
        """For an episode that is over. ICD's other codes are of the present: an old infarction is not I21, "acute"."""
        target = self.targets.get(code, "")
        starts = (target[:length] for length in range(len(target), 0, -1))
        found = next((self.history[start] for start in starts if start in self.history), NO_TARGET)
        return None if found == NO_TARGET else self._coding(found)

    def _coding(self, target: str) -> dict[str, str]:
        coding = {"system": self.system, "code": target}
        return coding | {"display": self.titles[target]} if target in self.titles else coding
