"""Chooses how spans become the encoder's input, as the repository's manifest says."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from snolink.errors import SetupError
from snolink.inference.repository import Repository
from snolink.nlp.linking.ngrams import NgramFeaturizer
from snolink.nlp.linking.subwords import SubwordFeaturizer
from snolink.nlp.linking.word_ids import WordFeaturizer

WORDS, TOKENIZER = "words.json", "tokenizer.json"

Featurizer = Callable[[Sequence[str]], NDArray[np.int32]]
"""From phrases (stems joined by spaces) to one row each."""


def open_featurizer(repository: Repository) -> Featurizer:
    match repository.manifest["featurizer"]:
        case {"kind": "ngrams", "buckets": buckets, "width": width}:
            return NgramFeaturizer(buckets, width)
        case {"kind": "words", "buckets": buckets}:
            return WordFeaturizer(repository.json(WORDS), buckets)
        case {"kind": "subwords", "width": width}:
            return SubwordFeaturizer(repository.table(TOKENIZER).read_text(encoding="utf-8"), width)
        case other:
            raise SetupError(f"{repository.path} needs a featurizer that this snolink lacks ({other}): upgrade it")
