"""The rows of Table 1. Each system has three stages, which may use no gold, other concepts' gold, and all gold."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from snolink_training.components.encoder.fitting import fit_encoder
from snolink_training.components.encoder.ngram import NgramEncoder
from snolink_training.paper.data.corpus import Mention
from snolink_training.paper.data.site import open_site
from snolink_training.paper.experiments.study import Study
from snolink_training.paper.networks.context import ReaderContext
from snolink_training.paper.networks.design import ConceptEncoding, Decoder, Design
from snolink_training.paper.networks.fitting import fit_network, new_network, tune_network
from snolink_training.paper.networks.nearest import NearestNames, synonyms
from snolink_training.paper.networks.network import Network
from snolink_training.paper.networks.scoring import Ranking
from snolink_training.paper.networks.sequence import SequenceDecoder
from snolink_training.paper.networks.training import Cost, Run, resumable, write_checkpoint
from snolink_training.paper.sieve.rules import SIEVES, Sieve, open_sieve
from snolink_training.terminology.clinical_tables import read_abbreviations

Linker = Callable[[Sequence[Mention]], list[Ranking]]
_ENCODER_TUNING, _NETWORK_TUNING = 0.15, 0.0625
"""The later stages go on from the one before, for these shares of the first one's steps."""


class TrainedSystem(NamedTuple):
    """A system at one of its three stages."""

    link: Linker
    cost: Cost = Cost()
    network: Network | None = None
    run: Run | None = None


@dataclass(frozen=True)
class System:
    name: str
    stages: Callable[[Study, str, float], Iterator[TrainedSystem]]
    """Takes the study, the system's name and its steps."""
    share: float = 0.0
    """Of the flat decoder's steps."""


def sieve_linker(sieve: Sieve, last: str) -> Linker:
    """Uses the sieves up to and with `last`."""
    allowed = SIEVES[: SIEVES.index(last) + 1]

    def link(mentions: Sequence[Mention]) -> list[Ranking]:
        links = (sieve.link(mention.text, mention.written_out) for mention in mentions)
        return [[link.concepts] if link and link.sieve in allowed else [] for link in links]

    return link


def _sieve(last: str, study: Study, _name: str, _steps: float) -> Iterator[TrainedSystem]:
    for gold in ([], study.gold_of_others, study.gold):
        yield TrainedSystem(sieve_linker(study.sieve.taught(gold), last))


def _sieve_without_synonyms(study: Study, _name: str, _steps: float) -> Iterator[TrainedSystem]:
    """It knows a new concept by the one name that the paper's concept encoder reads."""
    preferred = replace(study.vocabulary, names=[names[:1] for names in study.vocabulary.names])
    sieve = open_sieve(preferred, read_abbreviations())
    for gold in ([], study.gold_of_others, study.gold):
        yield TrainedSystem(sieve_linker(sieve.taught(gold), "composites"))


def first_network(design: Design, study: Study, name: str, steps: float) -> tuple[Network, Run, Cost]:
    """Trained on seven tenths of the synthetic data, and on nothing else."""
    network = new_network(design, study.vocabulary, study.words, study.plan.seed)
    start = ""
    if isinstance(network, SequenceDecoder):
        flat, flat_run, _ = first_network(Design(), study, FLAT.name, study.plan.steps)
        network.start_from(flat)
        start = flat_run.identity
    run = study.run(name, steps, design, study.words, start)
    return network, run, fit_network(network, study.synthetic_train, run, study.synthetic_dev)


def _network(design: Design, study: Study, name: str, steps: float) -> Iterator[TrainedSystem]:
    def link(mentions: Sequence[Mention]) -> list[Ranking]:
        return network.link([mention.written_out for mention in mentions])

    network, run, cost = first_network(design, study, name, steps)
    yield TrainedSystem(link, cost, network, run)
    # New concepts get the same network: on dev, tuning on other concepts' gold drew their mentions away.
    yield TrainedSystem(link)
    run = study.run(f"{name} gold", steps * _NETWORK_TUNING, run.identity, study.gold)
    yield TrainedSystem(link, tune_network(network, study.examples, study.gold, run), network)


def _default(study: Study, _name: str, steps: float, with_reader: bool = False) -> Iterator[TrainedSystem]:
    reader = ReaderContext(open_site(None)) if with_reader else None
    torch.manual_seed(study.plan.seed)
    encoder, before = NgramEncoder(), ""
    for stage, gold in (("", []), ("new", study.gold_of_others), ("gold", study.gold)):
        run = study.run(f"{DEFAULT.name} {stage}", steps * (_ENCODER_TUNING if stage else 1), before, gold)
        if not (saved := resumable(run)):
            began = time.process_time()
            model = fit_encoder(synonyms(study.vocabulary, gold), run.steps, run.seed, encoder).state_dict()
            saved = {"identity": run.identity, "model": model, "cost": tuple(Cost().since(began))}
            write_checkpoint(run.checkpoint, saved)
        encoder.load_state_dict(saved["model"])
        before = run.identity
        names = NearestNames(encoder.embed, study.vocabulary, gold, study.sieve.listed)
        yield TrainedSystem(
            partial(_link_in_context, names, reader, gold) if reader else names.link, Cost(*saved["cost"])
        )


def _link_in_context(
    names: NearestNames, reader: ReaderContext, gold: Sequence[Mention], mentions: Sequence[Mention]
) -> list[Ranking]:
    return names.link(mentions, reader.likenesses(mentions, gold))


def _pretrained(study: Study, name: str, steps: float) -> Iterator[TrainedSystem]:
    """Tuned once, on names. Gold mentions only enter its dictionary."""
    from snolink_training.components.encoder.pretrained import PretrainedEncoder
    from snolink_training.paper.networks.pretrained import fit_pretrained

    encoder, vectors = PretrainedEncoder(study.plan.encoder, first_token=False), dict[str, Tensor]()
    groups = [group.names for group in synonyms(study.vocabulary)]
    cost = fit_pretrained(encoder, groups, study.run(name, steps, study.plan.encoder))

    def embed(phrases: Sequence[str]) -> Tensor:
        if new := [phrase for phrase in phrases if phrase not in vectors]:
            vectors.update(zip(new, encoder.embed(new), strict=True))
        return torch.stack([vectors[phrase] for phrase in phrases])

    for gold in ([], study.gold_of_others, study.gold):
        began = time.process_time()
        yield TrainedSystem(NearestNames(embed, study.vocabulary, gold, study.sieve.listed).link, cost.since(began))
        cost = Cost()


SIEVE = System("Sieve", partial(_sieve, "partial match"))
FLAT = System("Flat decoder", partial(_network, Design()), 1.0)
SEQUENCE = System("Sequence decoder", partial(_network, Design(Decoder.SEQUENCE)), 0.375)
DEFAULT = System("Default architecture", _default, 0.125)
MAIN = (
    SIEVE,
    System("Sieve, no partial match", partial(_sieve, "composites")),
    System("Sieve, no partial match or synonyms", _sieve_without_synonyms),
    FLAT,
    SEQUENCE,
    DEFAULT,
    System("Default, with the reader's context", partial(_default, with_reader=True), DEFAULT.share),
)
_SHORT = {
    "Flat, short": Design(),
    "Flat, short, routing vectors": Design(concept_encoder=ConceptEncoding.ROUTING),
    "Flat, short, beam over the graph": Design(graph=True),
    "Flat, short, Siamese": Design(concept_encoder=ConceptEncoding.SIAMESE),
    "Flat, short, no shortcuts": Design(shortcuts=False),
}
"""The first is the control of the others."""
OPTIONS = (
    *(System(name, partial(_network, design), 0.1875) for name, design in _SHORT.items()),
    System("Hugging Face encoder", _pretrained, 0.0125),
)
