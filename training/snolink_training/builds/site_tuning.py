"""Tunes a repository's reader and calibration on a site's labelled notes, which may be labelled only in part."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from snolink.errors import SetupError
from snolink.inference.repository import Repository, open_repository
from snolink.nlp.reading.context import CHARTED
from snolink_training.builds.carried import copy_files
from snolink_training.builds.finishing import embedded_engine
from snolink_training.builds.reader_training import tune_reader
from snolink_training.components.calibration import (
    fit_calibration,
    is_true_on_chart,
    measure_precisions,
    outcomes_of,
    track_record,
)
from snolink_training.components.reader.served import read_reader, write_reader
from snolink_training.corpora.labelled import LabelledNote
from snolink_training.corpora.splits import Split
from snolink_training.export.sealing import seal, write_table
from snolink_training.export.staging import staged

FEWEST_JUDGED = 30
_RIDGE = 20.0
"""A site's few errors cannot weigh twenty features anew, so its calibration keeps close to the old one."""


@dataclass(frozen=True)
class ChartScore:
    """Counts of mentions, at the default threshold."""

    true: int
    false: int
    missed: int

    @property
    def merit(self) -> float:
        """The F-measure that weighs precision twice as much as recall."""
        return 1.25 * self.true / max(1.25 * self.true + self.false + 0.25 * self.missed, 1)

    def as_dict(self) -> dict[str, float]:
        precision, recall = (self.true / max(self.true + wrong, 1) for wrong in (self.false, self.missed))
        return asdict(self) | {"precision": round(precision, 3), "recall": round(recall, 3)}


def adapt_repository(source: Repository, notes: Split, out: Path, seed: int) -> dict[str, Any]:
    """Writes `out` whole or not at all, and returns the report. Raises `SetupError` if the new model is worse."""
    if "exported_from" in source.manifest:
        raise SetupError(f"{source.path} is an export for a GPU: adapt the repository that it came from, then export")
    before = score_chart(source.path, notes.judging)
    if (judged := before.true + before.false + before.missed) < FEWEST_JUDGED:
        raise SetupError(
            f"only {judged} labelled findings fall into the quarter of the notes that is held out, and {FEWEST_JUDGED} "
            "are needed to judge a model by: label more notes"
        )
    description = source.manifest | {"adapted_from": source.fingerprint}
    with staged(out) as folder:
        copy_files(source.path, map(Path, source.manifest["files"]), folder)
        seal(folder, description)
        retrain_reader(folder, notes.teaching, seed)
        seal(folder, description)
        _recalibrate(folder, notes)
        # The calibration needed notes that the reader had not seen. Now it may learn from those too.
        seal(folder, description)
        retrain_reader(folder, notes.fitting + notes.teaching[::2], seed)
        seal(folder, description)
        _record_precisions(folder, notes.judging)
        fingerprint = seal(folder, description)
        after = score_chart(folder, notes.judging)
        if after.merit < before.merit:
            scores = f"{after.as_dict()}, from {before.as_dict()}"
            raise SetupError(f"the tuned model is worse on the held-out notes, so none was written: {scores}")
    return {
        "fingerprint": fingerprint,
        "held_out_notes": len(notes.judging),
        "before": before.as_dict(),
        "after": after.as_dict(),
    }


def retrain_reader(repository: Path, notes: Sequence[LabelledNote], seed: int) -> None:
    """Rewrites the reader of a sealed repository, which must then be sealed again."""
    reader = read_reader(open_repository(repository))
    with closing(embedded_engine(repository)) as engine:
        if tune_reader(reader, engine, notes, seed):
            write_reader(reader, repository)


def score_chart(repository: Path, notes: Sequence[LabelledNote]) -> ChartScore:
    true = false = missed = 0
    with closing(embedded_engine(repository)) as engine:
        for outcome in outcomes_of(engine, notes):
            verdict = is_true_on_chart(engine, outcome, engine.min_confidence)
            is_coded = any(code in engine.concepts for label in outcome.labels for code in label.codes)
            true += verdict is True
            false += verdict is False
            missed += verdict is None and is_coded and outcome.answer.assertion in CHARTED
    return ChartScore(true, false, missed)


def _recalibrate(repository: Path, notes: Split) -> None:
    with closing(embedded_engine(repository)) as engine:
        record = {**engine.calibration.record, **track_record(engine, notes.teaching)}
        engine.calibration = replace(engine.calibration, record=record)
        calibration = fit_calibration(engine, notes.fitting, ridge=_RIDGE)
    write_table(repository, "calibration.json", asdict(calibration))


def _record_precisions(repository: Path, unseen: Sequence[LabelledNote]) -> None:
    with closing(embedded_engine(repository)) as engine:
        calibration = replace(engine.calibration, precisions=measure_precisions(engine, unseen))
    write_table(repository, "calibration.json", asdict(calibration))
