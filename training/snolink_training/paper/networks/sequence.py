"""The sequence decoder (section 3.5.2): a second GRU names the traversal, one concept at a time."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence

from snolink.terminology.concepts import ROOT
from snolink_training.paper.data.vocabulary import Vocabulary
from snolink_training.paper.data.word_vectors import WordVectors
from snolink_training.paper.networks.design import Design
from snolink_training.paper.networks.network import Decoded, Network
from snolink_training.paper.networks.scoring import MOST_ANSWERS

_NEGLIGIBLE, _ANSWERED = 1e-3, 0.5
"""Probabilities of a traversal: below the first it is dropped, and above the second it is an answer."""
_RIVALS = 12
"""For each span of a batch."""


class SequenceDecoder(Network):
    """The root's vector, which is never a step's answer, stands for both the start and the end."""

    turns: Tensor
    """The turns of every concept, one concept after another. Its turns are the end, and each of its children."""
    turn_counts: Tensor

    def __init__(self, design: Design, vocabulary: Vocabulary, words: WordVectors) -> None:
        super().__init__(design, vocabulary, words)
        self.steps = nn.GRU(design.units, design.units, num_layers=2)
        turns = [[ROOT, *children] for children in self.hierarchy.children]
        self.register_buffer("turns", torch.tensor([turn for each in turns for turn in each]), persistent=False)
        self.register_buffer("turn_counts", torch.tensor([len(each) for each in turns]), persistent=False)

    def start_from(self, flat: Network) -> None:
        """Takes over the encoders of a flat decoder, in which a span already lies near all of its traversal."""
        self.spans.load_state_dict(flat.spans.state_dict())
        self.concepts.load_state_dict(flat.concepts.state_dict())

    def loss(self, phrases: Sequence[str], targets: Sequence[int]) -> Tensor:
        """At each step, a softmax over the right turn and its rivals. Unlike the paper's, training has the mask too."""
        paths = [(ROOT, *self.hierarchy.lineages[target], ROOT) for target in targets]
        lengths = [len(path) - 1 for path in paths]
        longest = max(lengths)
        padded = [
            [(row, *step) for step in pairwise(path)] + [(0, 0, 0)] * (longest - lengths[row])
            for row, path in enumerate(paths)
        ]
        packed = pack_padded_sequence(torch.tensor(padded, device=self.device), lengths, True, enforce_sorted=False)
        owners, given, wanted = packed.data.unbind(dim=1)
        states, embeddings = self.spans.encode(phrases)
        # The node that a step is given enters without a gradient, which spares a second pass over its 4-grams.
        outputs, _ = self.steps(packed._replace(data=self.concepts.recent[given]), states)
        queries = outputs.data + embeddings.index_select(0, owners)
        steps, rivals = self._rivals(queries, given, wanted, _RIVALS * len(phrases))
        sampled, places = torch.cat([wanted, rivals]).unique(return_inverse=True)
        right, wrong = self.concepts(sampled).index_select(0, places).split([len(wanted), len(rivals)])
        margins = (queries.index_select(0, steps) * wrong).sum(dim=1) - (queries * right).sum(dim=1)[steps]
        # The cross-entropy of a softmax is the log of one plus the odds of the wrong answers against the right one.
        odds: Tensor = margins.new_zeros(len(wanted)).index_add(0, steps, margins.clamp(-30, 60).exp())
        return odds.log1p().sum() / len(phrases)

    @torch.no_grad()
    def _rivals(self, queries: Tensor, given: Tensor, wanted: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The wrong turns that come closest to their step's best: the step of each, and where it leads."""
        counts, vectors = self.turn_counts[given], self.concepts.recent
        bounds, steps = functional.pad(counts.cumsum(0), (1, 0)), torch.repeat_interleave(counts)
        shifts = (self.turn_counts.cumsum(0) - self.turn_counts)[given] - bounds[:-1]
        turns = self.turns.index_select(0, torch.arange(len(steps), device=self.device) + shifts.index_select(0, steps))
        shape = (len(queries), len(vectors))
        with warnings.catch_warnings(action="ignore"):  # torch says that its sparse tensors are in beta
            mask = torch.sparse_csr_tensor(bounds, turns, queries.new_zeros(len(turns)), shape, check_invariants=False)
        logits = torch.sparse.sampled_addmm(mask, queries, vectors.T).values()
        lags = logits - torch.segment_reduce(logits, "max", lengths=counts).index_select(0, steps)
        lags.masked_fill_(turns == wanted.index_select(0, steps), -math.inf)
        hardest = lags.topk(min(count, len(turns) - len(queries)), sorted=False).indices
        return steps[hardest], turns[hardest]

    def decode(self, phrases: Sequence[str], concept_vectors: Tensor) -> list[Decoded]:
        """Each step may only end, or go on to a child. Keeps the five likeliest traversals of each phrase."""
        ended: list[list[tuple[float, int]]] = [[] for _ in phrases]
        beams = [(row, ROOT, 1.0) for row in range(len(phrases))]
        states, embeddings = self.spans.encode(phrases)
        while beams:
            rows, nodes = [row for row, _, _ in beams], [node for _, node, _ in beams]
            outputs, states = self.steps(concept_vectors[nodes].unsqueeze(0), states)
            grown: list[list[tuple[float, int, int]]] = [[] for _ in phrases]
            for place, turn, share in self._likeliest_turns(outputs[0] + embeddings[rows], nodes, concept_vectors):
                row, node, mass = beams[place]
                if turn == ROOT:
                    ended[row].append((mass * share, node))
                elif mass * share > _NEGLIGIBLE:
                    grown[row].append((mass * share, turn, place))
            kept = [
                (row, *beam) for row, each in enumerate(grown) for beam in sorted(each, reverse=True)[:MOST_ANSWERS]
            ]
            beams = [(row, node, mass) for row, mass, node, _ in kept]
            states = states[:, [place for *_, place in kept]].contiguous()
        return [_decoded(sorted(each, reverse=True)[:MOST_ANSWERS]) for each in ended]

    def _likeliest_turns(
        self, queries: Tensor, nodes: Sequence[int], concept_vectors: Tensor
    ) -> Iterator[tuple[int, int, float]]:
        """The place of a query, a turn from its node, and that turn's probability. The end is always among them."""
        places_at = defaultdict(list)
        for place, node in enumerate(nodes):
            places_at[node].append(place)
        for node, places in places_at.items():
            turns = [ROOT, *self.hierarchy.children[node]]
            shares = (queries[places] @ concept_vectors[turns].T).softmax(dim=1)
            columns = functional.pad(shares[:, 1:].topk(min(MOST_ANSWERS, len(turns) - 1)).indices + 1, (1, 0))
            for place, own, likely in zip(places, columns.tolist(), shares.gather(1, columns).tolist(), strict=True):
                yield from ((place, turns[column], share) for column, share in zip(own, likely, strict=True))


def _decoded(ended: Sequence[tuple[float, int]]) -> Decoded:
    """From the probability and the end of each traversal, best first."""
    mass, best = ended[0]
    return Decoded([] if best == ROOT else [end for _, end in ended if end != ROOT], mass > _ANSWERED)
