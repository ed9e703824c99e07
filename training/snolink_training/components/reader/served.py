"""The reader as a repository holds it: with 8-bit weights, which can be read back to train on."""

import json
from copy import deepcopy
from pathlib import Path
from typing import Any

import onnx
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import pad

from snolink.inference.repository import READER, TABLES, Repository
from snolink.nlp.reading.reader import READER_TABLE, READER_TOKENIZER
from snolink.nlp.reading.scores import SCORES
from snolink.nlp.reading.windows import WIDTH, Column
from snolink_training.components.quantization import quantize_rows
from snolink_training.components.reader.model import ReaderNetwork
from snolink_training.components.reader.pretrained import TrainableReader
from snolink_training.export.onnx_models import export_reader, read_weights
from snolink_training.export.sealing import write_table

# A CPU without VNNI adds pairs of products in 16 bits. With 7-bit weights they never overflow, so all CPUs agree.
_LINEAR_LEVELS = 63


class ServedReader(nn.Module):
    """For a CPU it multiplies whole numbers and reads one window without its padding. For a GPU it does neither."""

    def __init__(self, network: ReaderNetwork, for_gpu: bool = False) -> None:
        super().__init__()
        self.network, self._for_gpu = deepcopy(network).eval(), for_gpu
        encoder = self.network.encoder
        encoder.set_attn_implementation("eager")
        encoder.set_input_embeddings(_StoredEmbedding(encoder.get_input_embeddings()))
        for parent in list(encoder.modules()):
            for name, child in parent.named_children():
                if isinstance(child, nn.Linear):
                    setattr(parent, name, _StoredLinear(child, in_integers=not for_gpu))

    def forward(self, rows: Tensor) -> Tensor:
        if self._for_gpu:
            scores: Tensor = self.network(rows.long())
            return scores
        length = (rows[0, :, Column.CASE] > 0).sum().clamp(min=1)
        scores = self.network(rows[:, :length].long(), padded=False)
        return pad(scores, (0, 0, 0, WIDTH))[:, :WIDTH]


def write_reader(reader: TrainableReader, repository: Path, for_gpu: bool = False) -> None:
    # The file describes its own network, since Triton's Python backend is given no tables.
    export_reader(ServedReader(reader.network, for_gpu), json.dumps(reader.table["encoder"]), repository)
    write_table(repository, READER_TABLE, reader.table)
    reader.tokenizer.save(str(repository / TABLES / READER_TOKENIZER), pretty=False)


def read_reader(repository: Repository) -> TrainableReader:
    tokenizer = Tokenizer.from_file(str(repository.table(READER_TOKENIZER)))
    return TrainableReader(read_network(repository.onnx(READER)), tokenizer, repository.json(READER_TABLE))


def read_network(path: Path) -> ReaderNetwork:
    """From the ONNX file of a `ServedReader`."""
    network, stored = ReaderNetwork.from_config(json.loads(onnx.load(path).doc_string)), read_weights(path)
    weights = {}
    for module_name, module in network.named_modules():
        for name, _ in module.named_parameters(recurse=False):
            own = f"network.{module_name}"
            if name == "weight" and f"{own}.levels" in stored:
                weight = stored[f"{own}.levels"] * stored[f"{own}.scales"]
                weights[f"{module_name}.{name}"] = weight.T if isinstance(module, nn.Linear) else weight
            else:
                weights[f"{module_name}.{name}"] = stored[f"{own}.{name}"]
    for name in ("head.weight", "head.bias"):  # a reader that reads no glosses has no score for them
        weights[name] = torch.cat([weights[name], torch.zeros_like(weights[name][: SCORES - len(weights[name])])])
    network.load_state_dict(weights)
    return network.eval()


class _StoredEmbedding(nn.Module):
    levels: Tensor
    scales: Tensor

    def __init__(self, embedding: Any) -> None:
        super().__init__()
        levels, scales = quantize_rows(embedding.weight)
        self.register_buffer("levels", levels)
        self.register_buffer("scales", scales)

    def forward(self, ids: Tensor) -> Tensor:
        return self.levels[ids].float() * self.scales[ids]


class _StoredLinear(nn.Module):
    levels: Tensor
    scales: Tensor

    def __init__(self, linear: nn.Linear, in_integers: bool) -> None:
        super().__init__()
        levels, scales = quantize_rows(linear.weight, _LINEAR_LEVELS)
        self.register_buffer("levels", levels.T.contiguous())
        self.register_buffer("scales", scales.flatten())
        self.bias, self._in_integers = linear.bias, in_integers

    def forward(self, inputs: Tensor) -> Tensor:
        multiply = _IntegerProduct.apply if self._in_integers else _product
        outputs: Tensor = multiply(inputs, self.levels, self.scales)
        return outputs if self.bias is None else outputs + self.bias


def _product(inputs: Tensor, levels: Tensor, scales: Tensor) -> Tensor:
    return inputs @ (levels.float() * scales)


class _IntegerProduct(torch.autograd.Function):
    """`_product`, exported as the operators that ONNX Runtime fuses into one 8-bit multiplication."""

    @staticmethod
    def forward(_: Any, inputs: Tensor, levels: Tensor, scales: Tensor) -> Tensor:
        return _product(inputs, levels, scales)

    @staticmethod
    def symbolic(graph: Any, inputs: Any, levels: Any, scales: Any) -> Any:
        quantized, input_scale, input_zero = graph.op("DynamicQuantizeLinear", inputs, outputs=3)
        sums = graph.op("MatMulInteger", quantized, levels, input_zero)
        as_floats = graph.op("Cast", sums, to_i=torch.onnx.TensorProtoDataType.FLOAT)
        return graph.op("Mul", as_floats, graph.op("Mul", input_scale, scales))
