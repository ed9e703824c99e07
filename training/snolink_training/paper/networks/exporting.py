"""Writes a fitted model as a repository that the agent serves. The tagger, reader and tables are the source's."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snolink.errors import SetupError
from snolink.inference.repository import TABLES, TAGGER
from snolink.nlp.linking.featurizers import TOKENIZER, WORDS
from snolink.terminology.names import Names
from snolink.terminology.tables import write_terminology
from snolink_training.builds import examples
from snolink_training.builds.carried import READER_FILES, copy_files
from snolink_training.builds.finishing import finish_calibration, finish_ranker
from snolink_training.components.scorer import ClusteredScorer
from snolink_training.corpora.labelled import LabelledNote
from snolink_training.corpora.splits import Split
from snolink_training.corpora.written import read_written_notes
from snolink_training.export.onnx_models import export_encoder, export_scorer
from snolink_training.export.sealing import write_table
from snolink_training.paper.data.site import SiteModel
from snolink_training.paper.networks.flat import FlatDecoder
from snolink_training.paper.networks.network import Network
from snolink_training.paper.networks.served import ServedFlatScorer, ServedSpanEncoder
from snolink_training.paper.networks.training import best_device
from snolink_training.terminology.assembly import Assembly

if TYPE_CHECKING:
    from snolink_training.components.encoder.pretrained import PretrainedEncoder


def export_repository(
    model: "Network | PretrainedEncoder", site: SiteModel, notes: Sequence[LabelledNote], out: Path, seed: int
) -> str:
    """Fills the empty folder `out`, and returns its fingerprint.

    The ranker and the calibration are fitted on `notes`, or else on the project's own that no tagger has seen.
    """
    assembly, source = Assembly(site.terminology, [], site.vocabulary.ids), site.repository
    notes = examples.coded(notes or [note for note in read_written_notes() if note.is_held_out], assembly)
    if not (phrases := examples.labelled_phrases(notes, assembly)):
        raise SetupError("no labelled mention has a concept of this terminology: give --notes that do")
    (out / TABLES).mkdir(parents=True)
    write_terminology(site.terminology, out / TABLES)
    shutil.copytree(source.path / TAGGER, out / TAGGER)
    copy_files(source.path, READER_FILES, out)
    names = site.terminology.names
    featurizer = _network(model, names, out) if isinstance(model, Network) else _pretrained(model, names, out)
    kept = {key: source.manifest[key] for key in ("snomed_version", "sources") if key in source.manifest}
    description = kept | {"featurizer": featurizer, "derived_from": source.fingerprint}
    finish_ranker(out, description, phrases, (), seed)
    return finish_calibration(out, description, Split(fitting=notes))


def _network(network: Network, names: Names, out: Path) -> dict[str, Any]:
    if not isinstance(network, FlatDecoder):
        raise SetupError("the sequence decoder cannot be served: fit the flat decoder or a Hugging Face encoder")
    featurize = network.spans.featurize
    export_encoder(ServedSpanEncoder(network.spans), featurize.width, out)
    export_scorer(ServedFlatScorer(network, names), network.design.units, out)
    write_table(out, WORDS, featurize.words)
    return {"kind": "words", "buckets": featurize.buckets}


def _pretrained(encoder: "PretrainedEncoder", names: Names, out: Path) -> dict[str, Any]:
    vectors, featurize = encoder.to(best_device()).embed(names.texts), encoder.featurize
    export_encoder(encoder.cpu(), featurize.width, out)
    export_scorer(ClusteredScorer(vectors), vectors.shape[1], out)
    (out / TABLES / TOKENIZER).write_text(featurize.definition, encoding="utf-8")
    return {"kind": "subwords", "width": featurize.width}
