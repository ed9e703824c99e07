"""Onsets in histories that may be trained on: python benchmarks/onsets.py [fit]

`onsets_labels.jsonl` is model-labelled, in the terms of `details_labels.jsonl`. Each row is a passage of MTS-Dialog,
ACI-Bench or the model-written dictation, with the mentions in it whose onset it states.

Without an argument this scores the rows that are held out. `fit` writes the weights of `nlp/details/timeline.py`
from the others.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
from conditions import standing_conditions
from details import NOTE_DATE, date_of, is_onset_right

from snolink.nlp import engine
from snolink.nlp.details import onsets, timeline
from snolink.nlp.details.times import dated
from snolink.settings.linking import LinkingSettings
from snolink.settings.triton import TritonSettings
from snolink_training.corpora.open_notes import read_open_notes
from snolink_training.corpora.written import read_dictated_notes
from snolink_training.files import data_folder

LABELS = Path(__file__).with_name("onsets_labels.jsonl")
NEWTON_STEPS = 10
Labels = list[tuple[int, int, str]]


def passages(*, held_out: bool) -> Iterator[tuple[str, Labels]]:
    texts = read_open_notes(data_folder()) | {note.id: note.text for note in read_dictated_notes()}
    for row in map(json.loads, LABELS.read_text().splitlines()):
        if row["held_out"] == held_out:
            yield texts[row["id"]][row["start"] : row["end"]], row["onsets"]


def score() -> None:
    texts, labels = zip(*passages(held_out=True), strict=True)
    right = given = stated = 0
    for own, conditions in zip(labels, standing_conditions(list(texts), [], NOTE_DATE), strict=True):
        for condition in conditions:
            said = {label for start, end, label in own if condition.touches(start, end)}
            if "?" not in said:
                is_given = bool(condition.row.onset or condition.row.onset_age)
                right += is_given and is_onset_right(condition, said)
                given, stated = given + is_given, stated + bool(said)
    print(f"onset {right} right: {right / given:.3f} of {given} given, {right / stated:.3f} of {stated} stated")


def examples() -> Iterator[tuple[set[str], bool]]:
    """The features of each candidate, and whether it is the onset."""
    linker = engine.open_engine(LinkingSettings(), TritonSettings())
    for text, labels in passages(held_out=False):
        with patch.object(onsets, "_distant_onsets", return_value=[]) as asked:
            linker.link([text])
        note, mentions, subjects = asked.call_args.args
        said = [{label for start, end, label in labels if each.start < end and start < each.end} for each in mentions]
        labelled = {mention.code for mention, own in zip(mentions, said, strict=True) if own}
        for index, subject in subjects.items():
            code, own = mentions[index].code, said[index]
            # One mention of a finding has its label, so the others are neither right nor wrong.
            if code is None or "?" in own or (not own and code in labelled):
                continue
            dates = [date_of(wording) for label in own for wording in label.split("|")]
            for candidate in note.candidates(subject, mentions[index].start):
                when = dated(candidate.cue.when, NOTE_DATE)
                if given := when and (when.date or (when.age and f"age:{when.age}")):
                    yield candidate.features, any(date.startswith(given) for date in dates)


def fit() -> None:
    """Logistic regression with a unit L2 penalty, by Newton's method."""
    features, answers = zip(*examples(), strict=True)
    names = sorted(set().union(*features))
    holds = np.array([[name in own for name in names] for own in features], dtype=float)
    weights = np.zeros(len(names))
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-holds @ weights))
        curvature = (holds.T * chances * (1 - chances)) @ holds + np.eye(len(names))
        weights -= np.linalg.solve(curvature, holds.T @ (chances - np.array(answers)) + weights)
    by_weight = {name: round(weight, 2) for weight, name in sorted(zip(weights, names, strict=True))}
    timeline.WEIGHTS_FILE.write_text(json.dumps(by_weight, indent=1) + "\n")
    print(f"{len(names)} weights from {len(answers)} candidates, of which {sum(answers)} are onsets")


if __name__ == "__main__":
    (fit if sys.argv[1:] == ["fit"] else score)()
