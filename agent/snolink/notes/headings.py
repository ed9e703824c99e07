"""The heading that stands for a coded section or observation. The linker reads headings, and knows no codes."""

import re

FAMILY_HISTORY = "Family history"
RESOLVED_PROBLEMS = "Resolved problems"
NARRATIVE = "Narrative"
"""Ends the reach of the heading before it, and says nothing of its own."""

# LOINC's codes for the sections of clinical documents and reports, and SNOMED CT's for a family history.
_CODES = {
    FAMILY_HISTORY: "10157-6 54114-4 8670-2 57177007 416471007",
    "Allergies": "48765-2 10155-0 52473-6 8658-7",
    "Immunizations": "11369-6",
    "Past medical history": "11348-0 11338-1",
    "Past surgical history": "10167-5",
    "Social history": "29762-2",
    "Problem list": "11450-4",
    "Chief complaint": "10154-3 46239-0 29299-5",
    "Reason for referral": "42349-1",
    "History of present illness": "10164-2",
    "Subjective": "61150-9",
    "Objective": "61149-1",
    "Review of systems": "10187-3",
    "Physical examination": "29545-1 10184-0",
    "Vital signs": "8716-3",
    "Medications": "10160-0 10183-2 75311-1 42346-7 29549-3",
    "Procedures": "47519-4",
    "Results": "30954-2 11493-4",
    "Indication": "18785-6 59768-2 55752-0",
    "Findings": "59776-5 18782-3",
    "Impression": "19005-8",
    "Conclusions": "55110-1",
    "Final diagnosis": "22637-3",
    "Hospital course": "8648-8",
    "Admission diagnosis": "46241-6 42347-5",
    "Discharge diagnosis": "11535-2 78375-3",
    "Preoperative diagnosis": "10219-4",
    "Postoperative diagnosis": "10218-6",
    "Assessment": "51848-0",
    "Assessment and plan": "51847-2",
    "Plan": "18776-5",
    "Goals": "61146-7",
    "Recommendations": "18783-1",
    "Instructions": "69730-0 8653-8",
}
_BY_CODE = {code: heading for heading, codes in _CODES.items() for code in codes.split()}

# Under these a disease is not the patient's present one. Each has the words by which a title is known to mean it.
_SCOPING = {
    FAMILY_HISTORY: r"\bfam(?:ily)?(?:\b.*\b)?(?:hist(?:ory)?|hx)\b|history of family|^fh(?: fh)?$|\bfhx\b",
    "Allergies": r"\ballergies\b|^(?:\S* )?allergy(?: list)?$",
    "Immunizations": r"\b(?:immuni[sz]ations|vaccinations|vaccines|(?:immuni[sz]|vaccin)ation (?:history|record))\b",
    RESOLVED_PROBLEMS: r"^(?:resolved|inactive) (?:problems|diagnoses|conditions)",
    "Indication": r"\bindications?\b|\breason for (?:exam|study)|\bclinical (?:history|information|question)\b",
    "Past medical history": r"\bpast (?:medical )?history\b|history of past illness|\bpmhx?\b",
}
_STATING = {"Findings", "Impression", "Conclusions", "Assessment", "Problem list"}
_STATING |= {"Final diagnosis", "Discharge diagnosis", "Postoperative diagnosis"}
_STATING_TITLE = re.compile(
    r"(?:(?:final|primary|principal|secondary|discharge|coded|progress|study|(?:radiolog|patholog)\S*) )*"
    r"(?:diagnos[ie]s|dx|impressions?|imp|findings?|conclusions?|assessment|problem|note|report|narrative)(?: text)?:?",
    re.IGNORECASE,
)


def heading_for(codes: list[str], title: str) -> str | None:
    """By the code, else by a title that changes what a disease under it means."""
    title = title[:200].lower().replace("_", " ").strip()
    titled = next((heading for heading, words in _SCOPING.items() if re.search(words, title)), None)
    coded = next((_BY_CODE[code] for code in codes if code in _BY_CODE), None)
    # No code says "resolved", so senders file those problems under the code of all problems or of past illness.
    if titled == RESOLVED_PROBLEMS and coded in ("Problem list", "Past medical history"):
        return titled
    return coded or titled


def states_findings(codes: list[str], title: str) -> bool:
    """Whether a coded answer to this observation speaks for itself. Most mean nothing without their question."""
    if heading := heading_for(codes, title):
        return heading in _STATING
    return _STATING_TITLE.fullmatch(title[:200].replace("_", " ").strip()) is not None


def is_scoping(heading: str | None) -> bool:
    return heading in _SCOPING
