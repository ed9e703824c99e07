"""The folder that `fit` writes and `export` reads: a checkpoint, and what it takes to build the model around it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
import torch

from snolink.errors import SetupError
from snolink_training.paper.data.vocabulary import Vocabulary
from snolink_training.paper.data.word_vectors import WordVectors, read_word_vectors
from snolink_training.paper.networks.design import ConceptEncoding, Decoder, Design, Pooling
from snolink_training.paper.networks.fitting import fit_network, new_network
from snolink_training.paper.networks.nearest import NearestNames
from snolink_training.paper.networks.network import Network
from snolink_training.paper.networks.scoring import Score, strict
from snolink_training.paper.networks.sequence import SequenceDecoder
from snolink_training.paper.networks.training import Cost, Run, digest, read_checkpoint, write_checkpoint
from snolink_training.paper.sieve.synthetic import Example, as_stems

if TYPE_CHECKING:
    from snolink_training.components.encoder.pretrained import PretrainedEncoder

_CHECKPOINT, _FLAT_CHECKPOINT, _BLUEPRINT = "checkpoint.pt", "flat.pt", "blueprint.pt"


def network_blueprint(design: Design, word_vectors: Path, vocabulary: Vocabulary) -> dict[str, Any]:
    needed = as_stems(" ".join(name for name, _ in vocabulary.named())).split()
    words, vectors = read_word_vectors(word_vectors, set(needed))
    return {"design": orjson.loads(orjson.dumps(asdict(design))), "words": words, "vectors": torch.from_numpy(vectors)}


def encoder_blueprint(name: str, pooling: Pooling) -> dict[str, Any]:
    return {"encoder": str(Path(name).resolve()) if Path(name).is_dir() else name, "pooling": pooling.value}


def fit_into(
    folder: Path, blueprint: dict[str, Any], vocabulary: Vocabulary, examples: Sequence[Example], steps: int, seed: int
) -> tuple["Network | PretrainedEncoder", Cost]:
    """Goes on from the folder's checkpoint, if it has one. A sequence decoder starts from a flat one."""
    model = _build(blueprint, vocabulary, seed)
    run = Run(folder / _CHECKPOINT, steps, seed, digest(blueprint, vocabulary, examples))
    if isinstance(model, SequenceDecoder):
        flat = new_network(replace(model.design, decoder=Decoder.FLAT), vocabulary, _words(blueprint), seed)
        first = fit_network(flat, examples, replace(run, checkpoint=folder / _FLAT_CHECKPOINT))
        model.start_from(flat)
        cost = fit_network(model, examples, run)
        cost = cost._replace(cpu_seconds=first.cpu_seconds + cost.cpu_seconds)
    elif isinstance(model, Network):
        cost = fit_network(model, examples, run)
    else:
        from snolink_training.paper.networks.pretrained import fit_pretrained

        groups = defaultdict(list)
        for example in examples:
            groups[example.concept].append(example.stems)
        cost = fit_pretrained(model, list(groups.values()), run)
    write_checkpoint(folder / _BLUEPRINT, blueprint | {"identity": run.identity, "terminology": digest(vocabulary)})
    return model, cost


def load_fitted(folder: Path, vocabulary: Vocabulary) -> "Network | PretrainedEncoder":
    if not (folder / _BLUEPRINT).is_file():
        raise SetupError(f"{folder} holds no finished model: run `snolink-train fit` to its end")
    blueprint, checkpoint = read_checkpoint(folder / _BLUEPRINT), read_checkpoint(folder / _CHECKPOINT)
    if blueprint["identity"] != checkpoint["identity"]:
        raise SetupError(f"{folder} holds an unfinished run: run `snolink-train fit` to its end")
    if blueprint["terminology"] != digest(vocabulary):
        raise SetupError(f"{folder} was fitted on another terminology: give the --model-repo that `fit` had")
    model = _build(blueprint, vocabulary, seed=0)
    model.load_state_dict(checkpoint["model"])
    return model.eval()


def held_out_score(model: "Network | PretrainedEncoder", vocabulary: Vocabulary, examples: Sequence[Example]) -> Score:
    mentions = [example.mention for example in examples if example.is_test]
    if isinstance(model, Network):
        return strict(mentions, model.link([mention.text for mention in mentions]))
    return strict(mentions, NearestNames(model.embed, vocabulary, [], {}).link(mentions))


def _build(blueprint: dict[str, Any], vocabulary: Vocabulary, seed: int) -> "Network | PretrainedEncoder":
    if "encoder" in blueprint:
        from snolink_training.components.encoder.pretrained import PretrainedEncoder

        torch.manual_seed(seed)
        return PretrainedEncoder(blueprint["encoder"], first_token=blueprint["pooling"] == Pooling.CLS)
    plain = blueprint["design"]
    kinds = {"decoder": Decoder(plain["decoder"]), "concept_encoder": ConceptEncoding(plain["concept_encoder"])}
    return new_network(Design(**{"shortcuts": False} | plain | kinds), vocabulary, _words(blueprint), seed)


def _words(blueprint: dict[str, Any]) -> WordVectors:
    return WordVectors(blueprint["words"], blueprint["vectors"].numpy())
