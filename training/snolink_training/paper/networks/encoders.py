"""The span encoder (section 3.3) and the concept encoders (3.4): 4-grams, and the two that the paper wished for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence

from snolink.nlp.linking.word_ids import IDS_OF_A_WORD, MOST_WORDS, UNKNOWN_WORD, WordFeaturizer, four_grams
from snolink_training.paper.data.hierarchy import Hierarchy
from snolink_training.paper.data.word_vectors import WordVectors

_MOST_GRAMS, _AT_ONCE = 80, 2048
_FIRST_LIKENESS = 0.3
"""Untrained, a Siamese concept is its name's embedding times this, which is about as long as a mean of 4-grams."""
_OWN_WEIGHT = 0.3
"""A concept's own vector learns more slowly than its 4-grams, which also serve other concepts."""


class GramBag(nn.Module):
    """The mean vector of each row's 4-grams. The gradient is sparse, and holds each 4-gram of the batch once."""

    def __init__(self, buckets: int, dimensions: int) -> None:
        super().__init__()
        self.table = nn.Embedding(buckets, dimensions, sparse=True)

    def forward(self, grams: Tensor) -> Tensor:
        present = grams > 0
        lengths = present.sum(dim=1)
        distinct, places = torch.unique(grams[present], sorted=False, return_inverse=True)
        return functional.embedding_bag(places, self.table(distinct), lengths.cumsum(0) - lengths)


class Encoded(NamedTuple):
    """A batch of spans."""

    states: Tensor
    """Each layer's last state: [layer, span, unit]."""
    embeddings: Tensor


class SpanEncoder(nn.Module):
    """Two GRU layers. A word enters as its pretrained vector beside the mean of its 4-grams (section 3.6)."""

    word_vectors: Tensor

    def __init__(self, words: WordVectors, grams: GramBag, shortcut: bool) -> None:
        super().__init__()
        buckets, units = grams.table.weight.shape
        self.featurize, self.grams = WordFeaturizer(words.words, buckets), grams
        vectors = torch.from_numpy(words.vectors)
        self.register_buffer("word_vectors", functional.pad(vectors, (0, 0, UNKNOWN_WORD + 1, 0)), persistent=False)
        self.lower, self.upper = nn.GRU(vectors.shape[1] + units, units), nn.GRU(units, units)
        self.projection = nn.Linear(2 * units, units)
        self.shortcut = shortcut
        """Whether the embedding also gets the sum of the words' 4-gram means, over the root of their count."""

    def encode(self, phrases: Sequence[str]) -> Encoded:
        ids = torch.from_numpy(self.featurize(phrases)).view(-1, MOST_WORDS, IDS_OF_A_WORD).long()
        lengths = (ids[:, :, 0] > 0).sum(dim=1).clamp_min(1)
        owners = torch.arange(len(ids)).view(-1, 1, 1).expand(-1, MOST_WORDS, 1)
        padded = torch.cat([owners, ids], dim=2).to(self.word_vectors.device)
        packed = pack_padded_sequence(padded, lengths, batch_first=True, enforce_sorted=False)
        owners, words, grams = packed.data[:, 0], packed.data[:, 1], self.grams(packed.data[:, 2:])
        outputs, lower = self.lower(packed._replace(data=torch.cat([self.word_vectors[words], grams], dim=1)))
        states = torch.cat([lower, self.upper(outputs)[1]])
        embeddings = self.projection(torch.cat(list(states), dim=1))
        if self.shortcut:
            embeddings = embeddings.index_add(0, owners, grams * lengths.to(owners.device)[owners, None].rsqrt())
        return Encoded(states, embeddings)

    def forward(self, phrases: Sequence[str]) -> Tensor:
        return self.encode(phrases).embeddings


class ConceptEncoder(nn.Module, ABC):
    """From concept indices to vectors."""

    recent: Tensor
    """Every concept's vector when it was last computed. Training searches these for a batch's rivals."""

    def __init__(self, count: int, units: int, shortcut: bool) -> None:
        super().__init__()
        self.own = nn.Embedding.from_pretrained(torch.zeros(count, units), False, sparse=True) if shortcut else None
        self.register_buffer("recent", torch.zeros(count, units), persistent=False)

    @abstractmethod
    def from_name(self, concepts: Tensor) -> Tensor: ...

    def forward(self, concepts: Tensor) -> Tensor:
        vectors = self.from_name(concepts)
        if self.own is not None:
            vectors = vectors + _OWN_WEIGHT * self.own(concepts)
        self.recent[concepts] = vectors.detach()
        return vectors

    @torch.no_grad()
    def refresh(self) -> Tensor:
        """Computes the vectors of all concepts, which is too dear for every step."""
        for part in torch.arange(len(self.recent), device=self.recent.device).split(_AT_ONCE):
            self(part)
        return self.recent


class GramConcepts(ConceptEncoder):
    """The mean of the 4-grams of the preferred name."""

    ids: Tensor

    def __init__(self, names: Sequence[str], grams: GramBag, shortcut: bool) -> None:
        super().__init__(len(names), grams.table.embedding_dim, shortcut)
        self.grams = grams
        rows = [(four_grams(name, grams.table.num_embeddings) + [0] * _MOST_GRAMS)[:_MOST_GRAMS] for name in names]
        self.register_buffer("ids", torch.tensor(rows), persistent=False)

    def from_name(self, concepts: Tensor) -> Tensor:
        vectors: Tensor = self.grams(self.ids[concepts])
        return vectors


class RoutedConcepts(GramConcepts):
    """Adds a routing vector: a learnt map of the mean of the children, each taken with its own children.

    The paper found this too dear. Here the means are cached between refreshes, and no gradient flows into them.
    """

    below: Tensor

    def __init__(self, names: Sequence[str], grams: GramBag, shortcut: bool, hierarchy: Hierarchy) -> None:
        super().__init__(names, grams, shortcut)
        self.route = nn.Linear(grams.table.embedding_dim, grams.table.embedding_dim, bias=False)
        nn.init.zeros_(self.route.weight)
        self.register_buffer("below", torch.zeros(len(names), grams.table.embedding_dim))
        self._families = [(parent, children) for parent, children in enumerate(hierarchy.children) if children]

    def from_name(self, concepts: Tensor) -> Tensor:
        vectors: Tensor = super().from_name(concepts) + self.route(self.below[concepts])
        return vectors

    @torch.no_grad()
    def refresh(self) -> Tensor:
        whole, below = self.grams(self.ids).cpu().numpy(), self.below.cpu().numpy()
        for parent, children in reversed(self._families):
            below[parent] = whole[children].mean(axis=0)
            whole[parent] = (whole[parent] + below[parent]) / 2
        self.below.copy_(torch.from_numpy(below))
        return super().refresh()


class SiameseConcepts(ConceptEncoder):
    """The span encoder reads the preferred name. Only the concepts that a step samples are encoded."""

    def __init__(self, names: Sequence[str], spans: SpanEncoder, shortcut: bool) -> None:
        super().__init__(len(names), spans.projection.out_features, shortcut)
        self.spans, self._names = spans, names
        # A span implies its ancestors and they do not imply it, so the two sides cannot be the same function.
        self.turn = nn.Linear(spans.projection.out_features, spans.projection.out_features)
        nn.init.eye_(self.turn.weight).data *= _FIRST_LIKENESS

    def from_name(self, concepts: Tensor) -> Tensor:
        vectors: Tensor = self.turn(self.spans([self._names[concept] for concept in concepts.tolist()]))
        return vectors
