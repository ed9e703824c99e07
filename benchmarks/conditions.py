"""Reads the Conditions that `snolink link` prints, as a receiving system would."""

import json
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from snolink.export.rows import Row, row_of

SNOLINK = Path(sys.executable).with_name("snolink")
CHARTED = {"present", "possible", "historical"}


@dataclass(frozen=True)
class Standing:
    """A Condition that was neither retracted nor refuted."""

    code: str
    display: str
    assertion: str
    is_active: bool
    evidence: list[tuple[int, int]]
    row: Row
    """As `snolink export` gives it."""

    def touches(self, start: int, end: int) -> bool:
        return any(first < end and start < last for first, last in self.evidence)


def standing_conditions(texts: list[str], flags: list[str], date: str | None = None) -> list[list[Standing]]:
    """Those of each text, linked as the only note of its patient. `flags` go to `snolink link`."""
    fields = ({"id": str(n), "patient": str(n), "text": text} for n, text in enumerate(texts))
    notes = "".join(json.dumps(note | {"date": date} if date else note) + "\n" for note in fields)
    done = subprocess.run([SNOLINK, "link", *flags, "-"], input=notes.encode(), stdout=subprocess.PIPE, check=True)
    latest = {resource["id"]: resource for resource in map(json.loads, done.stdout.splitlines())}
    by_patient = defaultdict(list)
    for condition in latest.values():
        if _code(condition, "verificationStatus") not in ("entered-in-error", "refuted"):
            subject = condition["subject"]
            patient = subject.get("identifier", {}).get("value") or subject["reference"].split("/")[-1]
            by_patient[patient].append(_standing(condition))
    return [by_patient[str(number)] for number in range(len(texts))]


def _standing(condition: dict) -> Standing:
    assertion, evidence = "", []
    for extension in condition["extension"]:
        if extension["url"].endswith("/assertion"):
            assertion = extension["valueCode"]
        elif extension["url"].endswith("/derivation-reference"):
            parts = {part["url"]: part.get("valueInteger") for part in extension["extension"]}
            evidence.append((parts["offset"], parts["offset"] + parts["length"]))
    coding = condition["code"]["coding"][0]
    is_active = _code(condition, "clinicalStatus") == "active"
    return Standing(coding["code"], coding["display"], assertion, is_active, evidence, row_of(condition))


def _code(condition: dict, field: str) -> str | None:
    return condition[field]["coding"][0]["code"] if field in condition else None
