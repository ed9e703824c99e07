"""The GPU benchmarks are first run in earnest on someone else's machine, so they must at least work on this one."""

import runpy

import pytest

from snolink_training.export.accelerated.torch_session import TorchSession
from support.needs import ROOT


@pytest.fixture
def benchmark(exports, monkeypatch):
    flags = ["--engine", "torch", "--batches", "1", "8", "--calls", "3"]
    monkeypatch.setattr("sys.argv", ["gpu.py", str(exports["python"]), *flags])
    return lambda: runpy.run_path(str(ROOT / "benchmarks/gpu.py"), run_name="__main__")


def test_it_prints_a_row_for_each_batch_size(benchmark, capsys):
    benchmark()
    assert [line.split()[:2] for line in capsys.readouterr().out.splitlines()[3:]] == [["model", "1"], ["model", "8"]]


def test_it_fails_if_a_device_answers_otherwise_in_a_large_batch(benchmark, monkeypatch):
    run = TorchSession.run

    def drifting(session, outputs, inputs):
        results = run(session, outputs, inputs)
        return [results[0], results[1] + 0.01] if "scores" in outputs and len(results[0]) == 8 else results

    monkeypatch.setattr(TorchSession, "run", drifting)
    with pytest.raises(SystemExit, match="differ from the CPU's"):
        benchmark()


def test_the_readers_benchmark_prints_its_rows_and_fails_on_drift(exports, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["gpu_reader.py", str(exports["python"]), "--batches", "1", "3", "--calls", "1"])
    runpy.run_path(str(ROOT / "benchmarks/gpu_reader.py"), run_name="__main__")
    assert [line.split()[3] for line in capsys.readouterr().out.splitlines()[1:]] == ["1", "3"]
    run = TorchSession.run

    def drifting(session, outputs, inputs):
        return [result + 0.1 * (len(result) == 3) for result in run(session, outputs, inputs)]

    monkeypatch.setattr(TorchSession, "run", drifting)
    with pytest.raises(SystemExit, match="differ from the CPU's"):
        runpy.run_path(str(ROOT / "benchmarks/gpu_reader.py"), run_name="__main__")
