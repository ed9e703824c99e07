"""A new reader from a Hugging Face encoder, and the two tables that the agent needs beside its weights."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer, logging

from snolink.errors import SetupError
from snolink.nlp.reading.windows import WindowCutter
from snolink.text.tokens import tokenize
from snolink_training.components.reader.model import ReaderNetwork
from snolink_training.word_lists import read_phrases

_COMMONEST_PIECES = 14_000
_NO_DROPOUT = ("hidden_dropout_prob", "attention_probs_dropout_prob", "dropout", "attention_dropout")


@dataclass
class TrainableReader:
    network: ReaderNetwork
    tokenizer: Tokenizer
    table: dict[str, Any]
    """The repository's reader.json: cues, the numbers of tags, and the encoder's configuration."""

    def cutter(self) -> WindowCutter:
        return WindowCutter(self.table, self.tokenizer)

    def save(self, folder: Path) -> None:
        """`folder` must be new. It appears whole or not at all."""
        draft = folder.with_name(f"{folder.name}.partial")
        draft.mkdir(parents=True, exist_ok=True)
        torch.save(self.network.state_dict(), draft / "weights.pt")
        self.tokenizer.save(str(draft / "tokenizer.json"))
        (draft / "table.json").write_text(json.dumps(self.table))
        draft.rename(folder)

    @classmethod
    def load(cls, folder: Path) -> "TrainableReader":
        table = json.loads((folder / "table.json").read_text())
        network = ReaderNetwork.from_config(table["encoder"])
        network.load_state_dict(torch.load(folder / "weights.pt"))
        return cls(network, Tokenizer.from_file(str(folder / "tokenizer.json")), table)


def load_pretrained(name: str, layers: int, texts: Iterable[str]) -> TrainableReader:
    """Keeps the encoder's lowest `layers`, and the word pieces that are common or in `texts`. Raises `SetupError`."""
    logging.set_verbosity_error()  # it would list every weight of the layers that are left out
    try:
        config = AutoConfig.from_pretrained(name)
        config.num_hidden_layers = min(layers, config.num_hidden_layers)
        config.whole_layers = config.num_hidden_layers // 2  # `focus.py` runs the others
        # On a CPU, drawing dropout's masks takes a fifth of the time. Training hides word pieces instead.
        config.update({key: 0.0 for key in _NO_DROPOUT if hasattr(config, key)})
        encoder = AutoModel.from_pretrained(name, config=config)
        pretrained = AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise SetupError(f"cannot load the encoder {name}: {str(error).splitlines()[0]}") from None
    tokenizer = Tokenizer.from_str(pretrained.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if json.loads(tokenizer.to_str())["model"]["type"] == "WordPiece":
        tokenizer, kept = _with_fewer_pieces(tokenizer, texts)
        vectors = encoder.get_input_embeddings().weight.detach()[kept]
        encoder.set_input_embeddings(torch.nn.Embedding.from_pretrained(vectors, freeze=False))
        config.vocab_size = encoder.config.vocab_size = len(kept)
    table = _tag_table() | {
        "encoder": encoder.config.to_diff_dict() | {"model_type": config.model_type},
        "reads_glosses": True,
        "hidden_piece": pretrained.mask_token_id,
    }
    return TrainableReader(ReaderNetwork(encoder), tokenizer, table)


def _with_fewer_pieces(tokenizer: Tokenizer, texts: Iterable[str]) -> tuple[Tokenizer, list[int]]:
    """The smaller tokenizer, and the old id of each of its pieces. A word that lost its piece is spelt with others.

    WordPiece's ids fall with frequency, and the special pieces come first, so they keep their ids.
    """
    definition = json.loads(tokenizer.to_str())
    ids = definition["model"]["vocab"]
    used = {piece for text in texts for piece in tokenizer.encode(text).ids}
    used |= {number for piece, number in ids.items() if piece.startswith("##") and len(piece) < 6 and piece.isascii()}
    used |= {token["id"] for token in definition["added_tokens"]}
    kept = sorted(used | set(range(min(_COMMONEST_PIECES, len(ids)))))
    new_ids = {old: new for new, old in enumerate(kept)}
    definition["model"]["vocab"] = {piece: new_ids[old] for piece, old in ids.items() if old in new_ids}
    return Tokenizer.from_str(json.dumps(definition)), kept


def _tag_table() -> dict[str, Any]:
    cues: dict[str, str] = {}
    for group, phrases in read_phrases("cues").items():
        for phrase in phrases:
            cues.setdefault(" ".join(tokenize(phrase).words), group)
    groups = list(dict.fromkeys(cues.values()))
    # To the reader all blood relatives are alike.
    tags = ["relative" if group.isupper() and group != "OTHER" else group for group in groups]
    numbers = {tag: number for number, tag in enumerate(dict.fromkeys(tags), 1)}
    return {
        "cues": cues,
        "cue_ids": {group: numbers[tag] for group, tag in zip(groups, tags, strict=True)},
        "sections": list(read_phrases("headings")),
    }
