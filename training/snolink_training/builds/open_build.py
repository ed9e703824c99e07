"""The build of the default repository, from the open terminologies and corpora."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from snolink.inference.repository import TABLES
from snolink.terminology.tables import write_icd10, write_terminology
from snolink_training.builds import examples
from snolink_training.builds.finishing import embedded_engine, finish_calibration, finish_ranker
from snolink_training.builds.reader_training import start_reader, train_reader
from snolink_training.builds.recipe import Recipe
from snolink_training.components.encoder.fitting import fit_encoder
from snolink_training.components.encoder.ngram import NgramEncoder, ServedNgramEncoder
from snolink_training.components.reader.served import write_reader
from snolink_training.components.resuming import resumable
from snolink_training.components.scorer import ClusteredScorer
from snolink_training.components.tagger.bootstrap import silver_labels
from snolink_training.components.tagger.fitting import TaggerData, fit_tagger, tagged
from snolink_training.components.tagger.model import ServedTagger
from snolink_training.corpora import public
from snolink_training.corpora.audited import AUDITS, read_audited_notes
from snolink_training.corpora.labelled import LabelledNote
from snolink_training.corpora.open_notes import read_open_notes
from snolink_training.corpora.scored import benchmark_notes
from snolink_training.corpora.splits import Split, split_open_notes
from snolink_training.corpora.written import read_dictated_notes, read_written_notes
from snolink_training.export.onnx_models import export_encoder, export_scorer, export_tagger
from snolink_training.export.sealing import seal
from snolink_training.progress import console
from snolink_training.terminology.assembly import Assembly, assemble
from snolink_training.terminology.icd10.open_map import open_map
from snolink_training.terminology.merging import open_entries
from snolink_training.terminology.open_sources import describe_sources, read_gps, read_teaching_names
from snolink_training.terminology.searching import searched_only

_SILVER_SHARE = 0.15
"""Of the tagger's batches, if no open note had labels."""
_DECOY_TAGS = ("procedure", "substance", "medicinal product", "physical object", "regime/therapy", "body structure")


def build_open(data: Path, out: Path, recipe: Recipe, work: Path) -> str:
    """Writes a whole repository into the empty folder `out`, and returns its fingerprint.

    What takes long is kept in `work`, from where a build that was stopped goes on.
    """
    assembly = assemble(open_entries(data))
    terminology, open_notes = assembly.terminology, read_open_notes(data)
    console.print(f"terminology: {len(terminology.concepts)} concepts, {len(terminology.names)} names")
    written, dictated, audited, rechecked, abstracts, patients, tune = (
        examples.coded(notes, assembly)
        for notes in (
            read_written_notes(),
            read_dictated_notes(),
            read_audited_notes(open_notes),
            read_audited_notes({note.id: note.text for note in read_dictated_notes()}, AUDITS / "dictated"),
            public.training_abstracts(data),
            public.patient_phrases(data),
            benchmark_notes(data)[::2],
        )
    )
    texts = [*open_notes.values(), *(note.text for note in written + dictated), *terminology.concepts.displays]
    reader = start_reader(recipe, texts, work)
    write_reader(reader, out)  # untrained so far, but no engine opens without one
    write_terminology(terminology, out / TABLES)
    write_icd10(open_map(data, assembly), out / TABLES)

    named = written + dictated + abstracts + patients + examples.corrected_only(audited)
    synonyms = examples.synonyms(assembly, examples.labelled_phrases(_kept(named), assembly), read_teaching_names(data))
    encoder = resumable(work, "encoder", NgramEncoder(), (synonyms, recipe.encoder_steps, recipe.seed), fit_encoder)
    description = export_ngram_linker(encoder, assembly, out)
    description |= {"snomed_version": None, "sources": describe_sources(data), "recipe": asdict(recipe)}
    unseen_phrases = examples.labelled_phrases((note for note in named if note.is_held_out), assembly)
    unseen_notes = [note for note in written + dictated if note.is_held_out]

    def train_tagger(lessons: TaggerData, steps: int) -> None:
        export_tagger(ServedTagger(fit_tagger(lessons, terminology, steps, recipe.seed)), out)
        finish_ranker(out, description, unseen_phrases, unseen_notes, recipe.seed)

    # The first tagger meets the dictated and audited notes unprepared, and the reader learns from its mistakes.
    first = tagger_lessons(data, assembly, [(_kept(written), 0.7), (_kept(abstracts), 0.3)])
    train_tagger(first, -(-recipe.tagger_steps // 5))
    real = split_open_notes(audited)
    train_reader(reader, embedded_engine(out), real.teaching, recipe, work)
    write_reader(reader, out)
    seal(out, description)

    corpora = [(_kept(written), 0.3), (_kept(dictated), 0.45), (_kept(audited), 0.35), (_kept(abstracts), 0.1)]
    lessons = tagger_lessons(data, assembly, corpora)
    if recipe.bootstrap:
        unlabelled = sorted(open_notes.keys() - {note.id for note in audited})
        silver = list(silver_labels(embedded_engine(out), map(open_notes.__getitem__, unlabelled)))
        lessons = replace(lessons, corpora=[*lessons.corpora, (silver, _SILVER_SHARE * len(silver) / len(open_notes))])
    train_tagger(lessons, recipe.tagger_steps)

    # Many names in the dictated notes have no code, so only an audit tells which of the model's codes are false there.
    fitting = real.fitting + rechecked + tune
    notes = Split(_kept(written + dictated + audited), fitting, real.judging)
    return finish_calibration(out, description, notes, split_open_notes(written).fitting)


def export_ngram_linker(encoder: NgramEncoder, assembly: Assembly, out: Path) -> dict[str, object]:
    """Writes `span_encoder` and `concept_scorer`, and returns what the manifest must say of them."""
    terminology, featurize = assembly.terminology, encoder.featurize
    vectors = searched_only(encoder.embed(terminology.names.texts), terminology)
    export_encoder(ServedNgramEncoder(encoder), featurize.width, out)
    export_scorer(ClusteredScorer(vectors), vectors.shape[1], out)
    return {"featurizer": {"kind": "ngrams", "buckets": featurize.buckets, "width": featurize.width}}


def tagger_lessons(
    data: Path, assembly: Assembly, corpora: Sequence[tuple[Sequence[LabelledNote], float]]
) -> TaggerData:
    """Each corpus has its share of the training batches."""
    tagged_corpora = [([tagged(note, assembly.terminology) for note in notes], share) for notes, share in corpora]
    decoys = [name for name, tag in read_gps(data).values() if tag in _DECOY_TAGS and len(name) < 36]
    return TaggerData(tagged_corpora, examples.finding_names(assembly), decoys)


def _kept(notes: Sequence[LabelledNote]) -> list[LabelledNote]:
    return [note for note in notes if not note.is_held_out]
