"""Builds and trains the paper's networks."""

import random
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from snolink_training.paper.data.corpus import Mention
from snolink_training.paper.data.vocabulary import Vocabulary
from snolink_training.paper.data.word_vectors import WordVectors
from snolink_training.paper.networks.design import Decoder, Design
from snolink_training.paper.networks.flat import FlatDecoder
from snolink_training.paper.networks.network import Network
from snolink_training.paper.networks.scoring import strict
from snolink_training.paper.networks.sequence import SequenceDecoder
from snolink_training.paper.networks.training import Cost, Run, train
from snolink_training.paper.sieve.synthetic import Example

_BATCH = 256
_RATE = 3e-3
_STEPS_BETWEEN_REFRESHES = 50
"""It divides the steps between checkpoints, so that a resumed run begins with a refresh."""
_TUNING_RATE, _GOLD_SHARE = 0.15, 0.2
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def new_network(design: Design, vocabulary: Vocabulary, words: WordVectors, seed: int) -> Network:
    torch.manual_seed(seed)
    return (FlatDecoder if design.decoder == Decoder.FLAT else SequenceDecoder)(design, vocabulary, words)


def fit_network(network: Network, examples: Sequence[Example], run: Run, dev: Sequence[Mention] = ()) -> Cost:
    """Trains on synthetic data, and no longer than its F1 on `dev` rises."""

    def dev_score() -> float:
        return strict(dev, network.link([mention.written_out for mention in dev])).f1

    return train(network, _loss_at(network, examples, _weights(examples), run), run, _RATE, dev_score if dev else None)


def tune_network(network: Network, examples: Sequence[Example], gold: Sequence[Mention], run: Run) -> Cost:
    """Goes on with gold mentions among the synthetic data. A traversal has one end, so composites are left out."""
    taught = Counter(Example(m.written_out, min(m.concepts)) for m in gold if len(m.concepts) == 1)
    weights = np.concatenate(
        [(1 - _GOLD_SHARE) * _weights(examples), _GOLD_SHARE * _shares(np.sqrt([*taught.values()]))]
    )
    return train(network, _loss_at(network, [*examples, *taught], weights, run), run, _RATE * _TUNING_RATE)


def _weights(examples: Sequence[Example]) -> NDArray[np.float64]:
    """A span that text often holds is drawn more often, and one of a concept with many spans less often."""
    concepts, met = np.array([(example.concept, example.met) for example in examples]).T
    return _shares((1 + met) ** 0.5 / np.bincount(concepts)[concepts] ** 0.4)


def _shares(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return weights / (float(weights.sum()) or 1)


def _loss_at(
    network: Network, examples: Sequence[Example], weights: NDArray[np.float64], run: Run
) -> Callable[[int, random.Random], Tensor]:
    """Multiples of the golden ratio pick the spans. Random draws would miss a third of them in each pass."""
    order = np.random.default_rng([run.seed, run.steps]).permutation(len(examples))
    totals = weights[order].cumsum()

    def loss_at(step: int, _: random.Random) -> Tensor:
        if step % _STEPS_BETWEEN_REFRESHES == 0:
            network.concepts.refresh()
        points = np.arange(step * _BATCH, (step + 1) * _BATCH) * _GOLDEN_RATIO % 1
        batch = [examples[place] for place in order[totals.searchsorted(points * totals[-1])]]
        return network.loss([example.stems for example in batch], [example.concept for example in batch])

    return loss_at
