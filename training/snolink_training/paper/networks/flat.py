"""The flat decoder (section 3.5.1): a sigmoid for each concept, true along the traversal."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from snolink.terminology.concepts import ROOT
from snolink_training.paper.data.hierarchy import Hierarchy
from snolink_training.paper.networks.beam import search
from snolink_training.paper.networks.network import Decoded, Network
from snolink_training.paper.networks.scoring import MOST_ANSWERS

_END_WEIGHT, _CONSIDERED = 4.0, 48
_RIVALS, _FLOOR, _CACHED_ROWS = 512, -20.0, 512
_FOLLOWED = -2.0
"""A traversal goes on to a concept above this logit."""
_BROAD, _LIKE_ITS_NAME = 30, 0.8
"""A traversal that ends above so many concepts has mostly lost its way. It is an answer only if the span's embedding
has this cosine with that of the concept's name."""
_PRIOR = -5.0
"""Added to every logit in training: nearly all concepts are false, and an untrained network should say so."""
BIAS = _PRIOR - math.log(_END_WEIGHT)
"""Added to every logit in use. It takes back the odds that the loss's weight gave to a traversal's end."""


class FlatDecoder(Network):
    def loss(self, phrases: Sequence[str], targets: Sequence[int]) -> Tensor:
        """Scores the batch's own traversals and its rivals. The rest of the concepts would add next to nothing.

        The concept itself weighs more than its ancestors, which many more spans teach.
        """
        spans = self.spans(phrases)
        cells = [(row, node) for row, target in enumerate(targets) for node in self.hierarchy.lineages[target]]
        rows, nodes = torch.tensor(cells, device=self.device).unbind(dim=1)
        sampled, columns = torch.cat([nodes, self._rivals(spans, nodes)]).unique(return_inverse=True)
        logits = spans @ self.concepts(sampled).T + _PRIOR
        true = logits[rows, columns[: len(nodes)]]
        weights = torch.where(nodes == nodes.new_tensor(targets)[rows], _END_WEIGHT, 1.0)
        # The floor keeps the gradient clear of denormal numbers, which are many times slower.
        false = functional.softplus(logits.clamp_min(_FLOOR)).sum() - functional.softplus(true.clamp_min(_FLOOR)).sum()
        total: Tensor = false + (weights * functional.softplus(-true)).sum()
        return total / len(targets)

    @torch.no_grad()
    def _rivals(self, spans: Tensor, taken: Tensor) -> Tensor:
        """The other concepts that score highest for any of the spans."""
        highest = torch.cat([(part @ spans.T).amax(dim=1) for part in self.concepts.recent.split(_CACHED_ROWS)])
        highest[taken] = highest[ROOT] = -math.inf
        return highest.topk(min(_RIVALS, len(highest) - 1)).indices

    def decode(self, phrases: Sequence[str], concept_vectors: Tensor) -> list[Decoded]:
        spans = self.spans(phrases)
        logits = spans @ concept_vectors[ROOT + 1 :].T + BIAS
        values, places = logits.topk(min(_CONSIDERED, logits.shape[1]))
        rows = (dict(zip(*row, strict=True)) for row in zip((places + 1).tolist(), values.tolist(), strict=True))
        decoded = [(search if self.design.graph else greedy)(row, self.hierarchy) for row in rows]
        best = [ends[0] if ends else ROOT for ends in decoded]
        cosines = functional.cosine_similarity(spans, self.spans([self.names[end] for end in best])).tolist()
        return [
            Decoded(ends, self.hierarchy.sizes[end] < _BROAD or cosine > _LIKE_ITS_NAME)
            for ends, end, cosine in zip(decoded, best, cosines, strict=True)
        ]


def greedy(logits: dict[int, float], tree: Hierarchy) -> list[int]:
    """Accepts each likely concept, from the likeliest down, that lies on one traversal with those before it.

    `logits` is ordered best first. After the traversal's end come the best concepts that are not on it.
    """
    end = ROOT
    for concept, logit in logits.items():
        if logit > _FOLLOWED and (end == ROOT or end in tree.lineages[concept]):
            end = concept
    others = [concept for concept in logits if concept not in tree.lineages[end]]
    return [end, *others][:MOST_ANSWERS] if end != ROOT else []
