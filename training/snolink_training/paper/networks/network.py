"""What the two decoders share: the encoders, the hierarchy, and the way from spans to answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from snolink_training.paper.data.hierarchy import Hierarchy, as_tree
from snolink_training.paper.data.vocabulary import Vocabulary
from snolink_training.paper.data.word_vectors import WordVectors
from snolink_training.paper.networks.design import ConceptEncoding, Design
from snolink_training.paper.networks.encoders import (
    ConceptEncoder,
    GramBag,
    GramConcepts,
    RoutedConcepts,
    SiameseConcepts,
    SpanEncoder,
)
from snolink_training.paper.networks.scoring import Ranking
from snolink_training.paper.sieve.synthetic import as_stems

_AT_ONCE = 256


class Decoded(NamedTuple):
    ends: list[int]
    """Of a span's best traversals, best first. None if the best one stays at the root."""
    is_sure: bool


class Network(nn.Module, ABC):
    def __init__(self, design: Design, vocabulary: Vocabulary, words: WordVectors) -> None:
        super().__init__()
        self.design = design
        self.hierarchy = Hierarchy(vocabulary.parents) if design.graph else as_tree(vocabulary)
        grams, names = GramBag(design.buckets, design.units), [as_stems(names[0]) for names in vocabulary.names]
        self.names = names
        """The stems of each concept's preferred name."""
        self.spans = SpanEncoder(words, grams, design.shortcuts)
        self.concepts: ConceptEncoder
        match design.concept_encoder:
            case ConceptEncoding.NGRAMS:
                self.concepts = GramConcepts(names, grams, design.shortcuts)
            case ConceptEncoding.ROUTING:
                self.concepts = RoutedConcepts(names, grams, design.shortcuts, self.hierarchy)
            case ConceptEncoding.SIAMESE:
                self.concepts = SiameseConcepts(names, self.spans, design.shortcuts)

    @property
    def device(self) -> torch.device:
        return self.spans.word_vectors.device

    @abstractmethod
    def loss(self, phrases: Sequence[str], targets: Sequence[int]) -> Tensor:
        """The sampled cross-entropy of a batch of phrases (stems joined by spaces) and their concepts."""

    @abstractmethod
    def decode(self, phrases: Sequence[str], concept_vectors: Tensor) -> list[Decoded]: ...

    @torch.no_grad()
    def read(self, spans: Sequence[str]) -> list[Decoded]:
        vectors, phrases = self.concepts.refresh(), list(dict.fromkeys(map(as_stems, spans)))
        parts = (phrases[start : start + _AT_ONCE] for start in range(0, len(phrases), _AT_ONCE))
        decoded = dict(zip(phrases, (each for part in parts for each in self.decode(part, vectors)), strict=True))
        return [decoded[as_stems(span)] for span in spans]

    def link(self, spans: Sequence[str]) -> list[Ranking]:
        """Gives no answer where the decoder is unsure."""
        return [[frozenset([end]) for end in ends] if is_sure else [] for ends, is_sure in self.read(spans)]
