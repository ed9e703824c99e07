"""Side, severity and onset on the Conditions of dictated notes: python benchmarks/details.py [cost]

`details_labels.jsonl` is model-labelled. For each charted mention in the `check` half of the dictated notes it holds
what the note says of it: a side; "mild", "moderate" or "severe"; an onset that can be dated. "?" marks what the note
leaves open to either reading, which is not scored. The labels were made without the rules' output.
A Condition has the labels of its evidence, and one without labelled evidence is not scored.

`cost` prints how much the details add to the CPU time of linking those notes.
"""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from conditions import Standing, standing_conditions

from snolink.fhir import findings, resources
from snolink.nlp import engine
from snolink.nlp.details.times import dated
from snolink.nlp.details.values import When, sides_in
from snolink.notes.records import read_record
from snolink.pipeline import first_stage
from snolink.settings.linking import LinkingSettings
from snolink.settings.output import OutputSettings
from snolink.settings.reading import ReadingSettings
from snolink.settings.triton import TritonSettings
from snolink_training.corpora.scored import audited_dictations
from snolink_training.files import data_folder

NOTE_DATE = "2021-06-20T12:00:00Z"
"""The notes have no date of their own, so "three days ago" counts from this."""
DETAILS_WORK = [
    (engine, "with_details"),
    (first_stage, "with_dates"),
    (first_stage, "icd10_coding"),
    (findings, "_details"),
    (findings, "_without_vague"),
    (resources, "elements"),
]


def is_side_right(condition: Standing, labels: set[str]) -> bool:
    return sides_in(set((condition.row.side or "").split("|"))) == sides_in(labels)


def is_severity_right(condition: Standing, labels: set[str]) -> bool:
    return condition.row.severity in labels


def is_onset_right(condition: Standing, labels: set[str]) -> bool:
    """A month or a year is right where the note gives a day in it. "|" parts the ways to say one onset."""
    given = condition.row.onset or f"age:{condition.row.onset_age}"
    return any(date_of(wording).startswith(given) for label in labels for wording in label.split("|"))


def date_of(label: str) -> str:
    """From "P3D", "P3D-P5D", "2001-02" or "age:10"."""
    if not label.startswith("P"):
        return label
    ago, _, at_most = label.partition("-")
    return dated(When(ago=ago, at_most=at_most or None), NOTE_DATE).date or ""


def score(texts: dict[str, str]) -> None:
    notes = list(map(json.loads, Path(__file__).with_name("details_labels.jsonl").read_text().splitlines()))
    judges = {"side": is_side_right, "severity": is_severity_right, "onset": is_onset_right}
    counts: Counter[tuple[str, str]] = Counter()
    linked = standing_conditions([texts[note["id"]] for note in notes], [], NOTE_DATE)
    for note, conditions in zip(notes, linked, strict=True):
        for condition in conditions:
            said = [labels for start, end, labels in note["mentions"] if condition.touches(start, end)]
            row = condition.row
            for kind, is_right in judges.items():
                labels = {each[kind] for each in said if kind in each}
                is_given = bool(row.onset or row.onset_age if kind == "onset" else getattr(row, kind))
                if not said or "?" in labels:
                    counts[kind, "unscored"] += is_given
                    continue
                counts[kind, "stated"] += bool(labels)
                counts[kind, "given"] += is_given
                counts[kind, "right"] += is_given and is_right(condition, labels)
    for kind in judges:
        right, given, stated, unscored = (counts[kind, name] for name in ("right", "given", "stated", "unscored"))
        print(f"{kind:8} {right} right: {right / given:.3f} of {given} given, ", end="")
        print(f"{right / stated:.3f} of {stated} stated; {unscored} more given and not scored")


def cost(texts: dict[str, str]) -> None:
    spent = []

    def timed(function: Callable) -> Callable:
        def call(*arguments):
            began = time.process_time()
            result = function(*arguments)
            spent.append(time.process_time() - began)
            return result

        return call

    pipeline = first_stage.Pipeline(engine.open_engine(LinkingSettings(), TritonSettings()), OutputSettings(icd10=True))
    with ExitStack() as patches:
        for module, name in DETAILS_WORK:
            patches.enter_context(patch.object(module, name, timed(getattr(module, name))))
        began = time.process_time()
        for name, text in texts.items():
            data = json.dumps({"id": name, "patient": name, "text": text, "date": NOTE_DATE}).encode()
            [result] = pipeline.process([first_stage.Input(name, data, read_record(data, ReadingSettings()))])
            result.notes[0].resources()
        whole = time.process_time() - began
    print(f"details: {sum(spent):.2f} of {whole:.2f} CPU-seconds, {sum(spent) / (whole - sum(spent)):.1%} more")


if __name__ == "__main__":
    checked = {audit.id: text for text, audit in audited_dictations(data_folder())[1::2]}
    (cost if sys.argv[1:] == ["cost"] else score)(checked)
