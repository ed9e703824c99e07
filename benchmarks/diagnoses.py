"""Judges the diagnoses in the `check` half of the dictated notes: diagnoses.py chart|icd10 [--unjudged]

`chart` is the share of the Conditions of `--only diagnoses` that belong on a chart: true of the patient, and worth a
line among the visit's diagnoses or the medical history. A passing sign, a step of an operation and a code too vague to
mean anything do not belong.

`icd10` takes the Conditions on the audit's stated diagnoses. It prints the share that has an ICD-10-CM code, and the
share of those codes that are true: of the patient by the note, and where ICD files it or a category above that.

`diagnoses_verdicts.tsv` is model-labelled, by note and code. `--unjudged` prints the rows that it lacks, each with
its evidence, to be judged and added.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

from conditions import Standing, standing_conditions

from snolink_training.corpora.scored import DictationAudit, audited_dictations
from snolink_training.files import data_folder

VERDICTS = Path(__file__).with_name("diagnoses_verdicts.tsv")


def is_stated(condition: Standing, audit: DictationAudit) -> bool:
    stated = audit.missed + [(mark.start, mark.end) for mark in audit.marks if mark.stated]
    return any(condition.touches(start, end) for start, end in stated)


def diagnoses(measure: str) -> Iterator[tuple[str, str | None, str]]:
    """The note's id, the code to judge, and what a judge needs to see."""
    texts, audits = zip(*audited_dictations(data_folder())[1::2], strict=True)
    flags = ["--only", "diagnoses"] if measure == "chart" else ["--icd10"]
    for text, audit, conditions in zip(texts, audits, standing_conditions(list(texts), flags), strict=True):
        for condition in conditions:
            if measure == "chart" or is_stated(condition, audit):
                start, end = condition.evidence[0]
                evidence = f"{text[max(start - 60, 0) : start]}[{text[start:end]}]{text[end : end + 40]}"
                shown = f"{condition.row.display} ({condition.row.status}): {' '.join(evidence.split())}"
                yield audit.id, condition.code if measure == "chart" else condition.row.icd10, shown


def main(measure: str, *, shows_unjudged: bool) -> None:
    rows = csv.DictReader(VERDICTS.read_text().splitlines(), delimiter="\t")
    known = {(row["note"], row["code"]): row["verdict"] == "yes" for row in rows if row["measure"] == measure}
    found = list(diagnoses(measure))
    coded = [(note, code, shown) for note, code, shown in found if code]
    verdicts = [known[note, code] for note, code, _ in coded if (note, code) in known]
    for note, code, shown in coded:
        if shows_unjudged and (note, code) not in known:
            print(measure, note, code, shown, sep="\t")
    if measure == "icd10":
        print(f"with a code: {len(coded) / len(found):.3f} of {len(found)}; ", end="")
    share = sum(verdicts) / max(len(verdicts), 1)
    claim = "belong on a chart" if measure == "chart" else "true"
    print(f"{claim}: {share:.3f} of {len(verdicts)}; unjudged: {len(coded) - len(verdicts)}")


if __name__ == "__main__":
    if sys.argv[1:2] not in (["chart"], ["icd10"]):
        sys.exit(__doc__)
    main(sys.argv[1], shows_unjudged="--unjudged" in sys.argv)
