"""The choices that define one of the paper's networks. Light to import, so that `--help` stays quick."""

from dataclasses import dataclass
from enum import StrEnum


class Decoder(StrEnum):
    FLAT = "flat"
    SEQUENCE = "sequence"


class ConceptEncoding(StrEnum):
    NGRAMS = "ngrams"
    SIAMESE = "siamese"
    ROUTING = "routing"


class Pooling(StrEnum):
    MEAN = "mean"
    CLS = "cls"


@dataclass(frozen=True)
class Design:
    decoder: Decoder = Decoder.FLAT
    concept_encoder: ConceptEncoding = ConceptEncoding.NGRAMS
    graph: bool = False
    """Train on every path to a concept and decode by beam search, in place of the tree."""
    shortcuts: bool = True
    """Not in the paper: a span's 4-grams also pass by its GRU, and each concept has a vector of its own too."""
    units: int = 128
    """The paper has 256, which makes a step three times as dear."""
    buckets: int = 1 << 17
    """How many vectors the 4-grams are hashed into."""
