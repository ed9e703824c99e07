"""Runs a BERT so that its upper layers rewrite only the pieces that are judged, which are a quarter of a window.

Those layers still attend to every piece. In the last layer no score changes; below it, training makes up for it.
"""

from typing import Any

import torch
from torch import Tensor

_BERT_LIKE = ("bert", "roberta", "xlm-roberta")


def has_bert_layers(encoder: Any) -> bool:
    return encoder.config.model_type in _BERT_LIKE


def encode_with_focus(encoder: Any, vectors: Tensor, mask: Tensor | None, is_judged: Tensor) -> Tensor:
    """`vectors` are [windows, pieces, width]. `mask` is added to the attention's logits."""
    layers = list(encoder.encoder.layer)
    whole_layers = getattr(encoder.config, "whole_layers", len(layers) - 1)
    states: Tensor = encoder.embeddings(inputs_embeds=vectors)
    for layer in layers[:whole_layers]:
        states = _rewritten(layer, states, states, mask)

    # Each window's judged pieces. One that has fewer than the others is filled up with pieces that stay as they are.
    most = is_judged.sum(dim=1).max().clamp(min=1)
    is_chosen, places = is_judged.float().topk(most, dim=1)  # type: ignore[arg-type]
    places = places[:, :, None].expand(-1, -1, states.shape[2])
    chosen = states.gather(1, places)
    for layer in layers[whole_layers:]:
        chosen = torch.where(is_chosen[:, :, None] > 0, _rewritten(layer, chosen, states, mask), chosen)
        states = states.scatter(1, places, chosen)
    return states


def _rewritten(layer: Any, queries: Tensor, context: Tensor, mask: Tensor | None) -> Tensor:
    """What one of BERT's layers makes of `queries`, which attend to `context`."""
    attention = layer.attention.self

    def by_head(states: Tensor) -> Tensor:
        return torch.unflatten(states, 2, (attention.num_attention_heads, attention.attention_head_size)).transpose(
            1, 2
        )

    asked = by_head(attention.query(queries) * attention.attention_head_size**-0.5)
    logits = asked @ by_head(attention.key(context)).transpose(2, 3)
    weights = (logits if mask is None else logits + mask).softmax(dim=3)
    gathered = (weights @ by_head(attention.value(context))).transpose(1, 2).flatten(2)
    attended = layer.attention.output(gathered, queries)
    rewritten: Tensor = layer.output(layer.intermediate(attended), attended)
    return rewritten
