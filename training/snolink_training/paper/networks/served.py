"""The flat decoder in the form that is exported: one graph encodes a span, and one scores the concepts."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from snolink.nlp.linking.word_ids import IDS_OF_A_WORD, MOST_WORDS
from snolink.terminology.concepts import ROOT
from snolink.terminology.names import Names
from snolink_training.components.scorer import TOP_K
from snolink_training.paper.networks.encoders import SpanEncoder
from snolink_training.paper.networks.flat import BIAS, FlatDecoder

_LEAST_LOG = -20.0


class ServedSpanEncoder(nn.Module):
    """Runs over the padding too, and takes each layer's state at the last real word."""

    def __init__(self, trained: SpanEncoder) -> None:
        super().__init__()
        self.trained = trained

    def forward(self, features: Tensor) -> Tensor:
        trained, ids = self.trained, features.view(-1, MOST_WORDS, IDS_OF_A_WORD).transpose(0, 1).long()
        words, grams = ids[:, :, 0], ids[:, :, 1:]
        present = (grams > 0).float()
        shares = present / present.sum(dim=2, keepdim=True).clamp_min(1)
        means = (shares.unsqueeze(2) @ functional.embedding(grams, trained.grams.table.weight)).squeeze(2)
        lower, _ = trained.lower(torch.cat([functional.embedding(words, trained.word_vectors), means], dim=2))
        upper, _ = trained.upper(lower)
        is_last = (words > 0).sum(dim=0).clamp_min(1) == torch.arange(1, MOST_WORDS + 1).unsqueeze(1)
        embeddings: Tensor = trained.projection((torch.cat([lower, upper], dim=2) * is_last.unsqueeze(2)).sum(dim=0))
        if trained.shortcut:
            return embeddings + means.sum(dim=0) / (words > 0).sum(dim=0).clamp_min(1).unsqueeze(1).float().sqrt()
        return embeddings


class ServedFlatScorer(nn.Module):
    """Scores how likely a traversal is to end at each concept: it is true, and none of its children is.

    A sigmoid alone would put the ancestors first. Each concept answers with its strongest name.
    """

    vectors: Tensor
    parents: Tensor
    children_of_them: Tensor
    named: Tensor
    names: Tensor

    def __init__(self, network: FlatDecoder, names: Names) -> None:
        super().__init__()
        strongest = {names.concepts[row]: row for row in sorted(range(len(names)), key=lambda row: -names.kinds[row])}
        strongest.pop(ROOT, None)
        edges = [(parent, child) for child, above in enumerate(network.hierarchy.parents) for parent in above]
        self.register_buffer("vectors", network.concepts.refresh().T.contiguous())
        self.register_buffer("parents", torch.tensor([parent for parent, _ in edges]))
        self.register_buffer("children_of_them", torch.tensor([child for _, child in edges]))
        self.register_buffer("named", torch.tensor(list(strongest)))
        self.register_buffer("names", torch.tensor(list(strongest.values()), dtype=torch.int32))
        self._top_k = min(TOP_K, len(strongest))

    def forward(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        logits = embedding @ self.vectors + BIAS
        against = functional.softplus(logits)[:, self.children_of_them]
        costs = functional.softplus(-logits).scatter_add(1, self.parents.expand_as(against), against)
        logs, places = (-costs[:, self.named]).topk(self._top_k)
        return self.names[places], 1 - 2 * logs.clamp_min(_LEAST_LOG) / _LEAST_LOG
