"""The reader's network: a Hugging Face encoder that is also told each piece's tags, under a linear head."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from snolink.nlp.reading.scores import SCORES
from snolink.nlp.reading.windows import TAG_VALUES, Column
from snolink_training.components.reader.focus import encode_with_focus, has_bert_layers

_TAG_COLUMNS = len(Column) - 1


class ReaderNetwork(nn.Module):
    def __init__(self, encoder: Any) -> None:
        """`encoder` is a model of `transformers`."""
        super().__init__()
        self.encoder = encoder
        if hasattr(encoder, "pooler"):
            encoder.pooler = None  # it sums up a whole text
        pieces = encoder.get_input_embeddings()
        # Zeros, so that training starts from the encoder as it was pretrained.
        self.tags = nn.Embedding(_TAG_COLUMNS * TAG_VALUES, pieces.weight.shape[1])
        nn.init.zeros_(self.tags.weight)
        self.head = nn.Linear(encoder.config.hidden_size, SCORES)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "ReaderNetwork":
        """Without weights, and without asking a model hub."""
        return cls(AutoModel.from_config(AutoConfig.for_model(**config)))

    def forward(self, rows: Tensor, padded: bool = True) -> Tensor:
        """From [windows, pieces, columns] to each piece's scores. Only a candidate's or a gloss's mean anything."""
        tags = rows[:, :, 1:] + torch.arange(_TAG_COLUMNS, device=rows.device) * TAG_VALUES
        vectors = self.encoder.get_input_embeddings()(rows[:, :, Column.PIECE]) + self.tags(tags).sum(dim=2)
        mask = None
        if padded:
            is_padding = rows[:, None, None, :, Column.CASE] == 0
            mask = is_padding.to(vectors.dtype) * -1e4
        if has_bert_layers(self.encoder):
            encoded = encode_with_focus(self.encoder, vectors, mask, is_judged=rows[:, :, Column.CANDIDATE] > 0)
        else:
            encoded = self.encoder(inputs_embeds=vectors, attention_mask=mask).last_hidden_state
        scores: Tensor = self.head(encoded)
        return scores
