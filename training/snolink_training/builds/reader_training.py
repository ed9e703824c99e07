"""What the reader is trained on: in the open build from a pretrained encoder, and for a site from a trained reader."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

from snolink.nlp.engine import Engine
from snolink.nlp.reading.context import Assertion
from snolink_training.builds.examples import coded
from snolink_training.builds.recipe import Recipe
from snolink_training.components.reader.examples import reader_examples
from snolink_training.components.reader.fitting import PIECES_IN_A_BATCH, Schedule, fit_reader
from snolink_training.components.reader.frames import framed_notes
from snolink_training.components.reader.pretrained import TrainableReader, load_pretrained
from snolink_training.components.reader.variation import in_capitals, with_other_findings
from snolink_training.corpora.labelled import LabelledNote
from snolink_training.corpora.splits import split_open_notes
from snolink_training.corpora.written import read_dictated_notes, read_sentences, read_written_notes
from snolink_training.terminology.assembly import Assembly

# How often a window of each corpus is drawn. What people wrote, and what looks like dictation, count most.
_AUDITED, _CASE_REPORTS, _DICTATED, _WRITTEN, _MADE_UP = 1.8, 0.7, 1.5, 0.7, 0.8
_USES_OF_A_FRAME = 16
_SITE_PASSES, _SITE_RATE, _MOST_SITE_STEPS = 4, 1e-4, 300


def start_reader(recipe: Recipe, texts: Iterable[str], work: Path) -> TrainableReader:
    """The pretrained encoder, with the word pieces that `texts` need. A resumed build keeps its first ones."""
    folder = work / f"reader-{recipe.reader_key}"
    if not folder.exists():
        load_pretrained(recipe.reader_encoder, recipe.reader_layers, texts).save(folder)
    return TrainableReader.load(folder)


def train_reader(
    reader: TrainableReader, engine: Engine, audited: Sequence[LabelledNote], recipe: Recipe, work: Path
) -> None:
    """`engine` proposes the candidates. Its tagger should not know the notes, or it would make too few mistakes."""
    written, dictated = _teaching(read_written_notes(), engine), _teaching(read_dictated_notes(), engine)
    corpora = [
        ([note for note in audited if not note.id.startswith("case:")], _AUDITED),
        ([note for note in audited if note.id.startswith("case:")], _CASE_REPORTS),
        (dictated, _DICTATED),
        (written, _WRITTEN),
        (_made_up(written, recipe.seed), _MADE_UP),
    ]
    corpora.append((list(in_capitals([*audited[::25], *dictated[::25], *written[::25]])), _WRITTEN))
    cutter = reader.cutter()
    examples = [(list(reader_examples(notes, engine, cutter)), weight) for notes, weight in corpora]
    schedule = Schedule(recipe.reader_steps, seed=recipe.seed)
    fit_reader(reader, examples, schedule, work / f"reader-{recipe.reader_key}" / "checkpoint.pt")


def tune_reader(reader: TrainableReader, engine: Engine, notes: Sequence[LabelledNote], seed: int) -> bool:
    """Trains on with a site's notes, and as much again of the project's, so that it forgets nothing.

    False if the notes say nothing of any candidate.
    """
    cutter = reader.cutter()
    own = list(reader_examples(notes, engine, cutter))
    if not own:
        return False
    rehearsed = _teaching(read_dictated_notes()[::6] + read_written_notes()[::4], engine)
    others = list(reader_examples(rehearsed, engine, cutter))
    pieces = 2 * _SITE_PASSES * sum(len(example.rows) for example in own)
    schedule = Schedule(min(pieces // PIECES_IN_A_BATCH + 1, _MOST_SITE_STEPS), _SITE_RATE, seed)
    fit_reader(reader, [(own, 1 / len(own)), (others, 1 / len(others))], schedule)
    return True


def _teaching(notes: Sequence[LabelledNote], engine: Engine) -> list[LabelledNote]:
    return coded(split_open_notes(notes).teaching, Assembly.of(engine.terminology))


def _made_up(written: Sequence[LabelledNote], seed: int) -> list[LabelledNote]:
    """Short texts for the wordings and forms that whole notes hold too seldom."""
    random, sentences = Random(seed), read_sentences()
    plain = [
        note.text[label.start : label.end]
        for note in written
        for label in note.labels
        if label.assertion is Assertion.PRESENT
        and note.text[label.start : label.end].lower() == str(label.name).lower()
    ]
    varied = with_other_findings(sentences * 2, plain, random)
    return [*sentences, *varied, *in_capitals(sentences[::2]), *framed_notes(written, _USES_OF_A_FRAME, random)]
