"""The reader's windows per second by batch size: python benchmarks/gpu_reader.py EXPORT [--triton HOST:PORT]

EXPORT is a folder that `snolink-train export-gpu` wrote. The windows are those of the project's dictated notes. "torch"
runs the reader here, on CUDA if there is any; "triton" calls it as agents do. The exit status is 1 if any score that
was timed differs from the CPU's.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import torch

from snolink.inference.embedded import EmbeddedRuntime
from snolink.inference.repository import READER, Repository, open_repository
from snolink.inference.triton import TritonRuntime
from snolink.nlp.engine import Engine
from snolink.nlp.reading.windows import WIDTH, Column
from snolink.settings.linking import LinkingSettings
from snolink.settings.triton import TritonSettings
from snolink_training.components.reader.examples import reader_examples
from snolink_training.components.reader.served import read_reader
from snolink_training.corpora.written import read_dictated_notes
from snolink_training.export.accelerated.torch_session import TorchSession

MOST_DRIFT = 0.01
"""In logits."""


def windows_of_notes(repository: Repository, count: int) -> np.ndarray:
    engine = Engine(EmbeddedRuntime(repository), LinkingSettings(model_repo=repository.path))
    examples = reader_examples(read_dictated_notes(), engine, read_reader(repository).cutter())
    windows = np.zeros((count, WIDTH, len(Column)), np.int32)
    for window, example in zip(windows, examples, strict=False):
        window[: len(example.rows)] = example.rows
    return windows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("--triton", metavar="HOST:PORT", help="a Triton that serves EXPORT")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 16, 64, 256], metavar="SIZE")
    parser.add_argument("--calls", type=int, default=50, help="for each batch size")
    options = parser.parse_args()
    repository = open_repository(options.export)
    if "exported_from" not in repository.manifest:
        sys.exit(f"{options.export} is no export: run `snolink-train export-gpu` on it first")

    windows = windows_of_notes(repository, max(options.batches))
    expected = EmbeddedRuntime(repository).run(READER, windows)["piece_scores"]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    session = TorchSession(repository.onnx(READER), device)
    readers = {f"torch on {device}": lambda rows: session.run(["piece_scores"], {"pieces": rows})[0]}
    if options.triton:
        triton = TritonRuntime(repository, TritonSettings(triton=options.triton))
        readers["triton"] = lambda rows: triton.run(READER, rows)["piece_scores"]

    print(f"{'':14}{'batch':>6}{'windows/s':>11}{'drift':>8}")
    worst = 0.0
    for where, read in readers.items():
        for size in options.batches:
            read(windows[:size])  # a new shape is slow once
            began = time.perf_counter()
            answers = [read(windows[:size]) for _ in range(options.calls)]
            rate = size * options.calls / (time.perf_counter() - began)
            is_judged = windows[:size, :, Column.CANDIDATE] > 0
            drift = max(np.abs(answer - expected[:size])[is_judged].max() for answer in answers)
            print(f"{where:14}{size:6}{rate:11,.0f}{drift:8.4f}", flush=True)
            worst = max(worst, drift)
    if worst > MOST_DRIFT:
        sys.exit("answers differ from the CPU's")


if __name__ == "__main__":
    main()
