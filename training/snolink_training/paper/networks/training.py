"""The training loop: seeded, with progress, resumed from its checkpoint, and on a GPU where there is one."""

import hashlib
import pickle
import random
import resource
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import torch
from torch import Tensor, nn

from snolink.errors import SetupError
from snolink_training.paper.data.storage import replacing
from snolink_training.progress import console, steps, warm_then_decay

FORMAT_VERSION = 1
_STEPS_BETWEEN_SAVES = 400
_PATIENCE = 2
"""Training ends when so many dev scores in a row are no better than an earlier one."""
_ROW_RATE = 160
"""How many times the learning rate the sparse tables get."""


class Cost(NamedTuple):
    cpu_seconds: float = 0.0
    peak_bytes: int = 0
    """The most that the whole process has held, so an upper bound."""

    def since(self, began: float) -> "Cost":
        """With the work done since `time.process_time()` gave `began`."""
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Cost(self.cpu_seconds + time.process_time() - began, max(self.peak_bytes, peak))


@dataclass(frozen=True)
class Run:
    checkpoint: Path
    steps: int
    seed: int
    inputs: str
    """A `digest` of all else that decides the weights. A checkpoint of other inputs is never resumed."""

    @property
    def identity(self) -> str:
        return digest(self.steps, self.seed, self.inputs)


def digest(*parts: object) -> str:
    encoded = orjson.dumps(parts, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_SORT_KEYS)
    return hashlib.sha256(encoded).hexdigest()


def _plain(value: Any) -> list[Any]:
    """Of tensors, sets and named tuples."""
    if isinstance(value, Tensor):
        return [value.numpy()]
    return sorted(value) if isinstance(value, frozenset) else list(value)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Tensors and plain values only: nothing in the file is run."""
    try:
        saved: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        version = saved["format_version"]
    except (OSError, RuntimeError, EOFError, KeyError, TypeError, pickle.UnpicklingError):
        raise SetupError(f"{path} is not a checkpoint that `snolink-train` wrote") from None
    if version != FORMAT_VERSION:
        raise SetupError(f"{path} has format version {version}, not {FORMAT_VERSION}: upgrade snolink")
    return saved


def write_checkpoint(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as file:
        torch.save({"format_version": FORMAT_VERSION, **content}, file)


def resumable(run: Run) -> dict[str, Any] | None:
    if not run.checkpoint.exists():
        return None
    if (saved := read_checkpoint(run.checkpoint)).get("identity") != run.identity:
        raise SetupError(f"{run.checkpoint} comes from other data or options: delete it, or name another folder")
    return saved


def dev_scores(run: Run) -> dict[int, float]:
    """By step, those of a run so far."""
    return dict(read_checkpoint(run.checkpoint)["dev_scores"])


def train(
    model: nn.Module,
    loss_at: Callable[[int, random.Random], Tensor],
    run: Run,
    rate: float,
    dev_score: Callable[[], float] | None = None,
) -> Cost:
    """Each step draws from a generator of its own, so an interrupted run ends with the same weights.

    `dev_score` is asked at each checkpoint, and ends the run early once it has stopped rising.
    """
    model.to(best_device())
    tables = [module.weight for module in model.modules() if isinstance(module, nn.Embedding) and module.sparse]
    dense = [weight for weight in model.parameters() if not any(weight is table for table in tables)]
    optimizer = torch.optim.Adam(dense, rate, betas=(0.9, 0.98), fused=True)
    squares, done, cost = [table.new_zeros(len(table)) for table in tables], 0, Cost()
    scores: dict[int, float] = {}
    if saved := resumable(run):
        model.load_state_dict(saved["model"])
        done, cost, scores = saved["step"], Cost(*saved["cost"]), saved.get("dev_scores", {})
        if done < run.steps:
            optimizer.load_state_dict(saved["optimizer"])
            squares = [each.to(best_device()) for each in saved["squares"]]
            console.print(f"{run.checkpoint.stem}: resuming at step {done}")
    began = time.process_time()
    model.train()
    for step in (done + offset for offset in steps(run.checkpoint.stem, run.steps - done)) if done < run.steps else ():
        torch.manual_seed(seed := run.seed * 1_000_003 + step)
        model.zero_grad()
        loss_at(step, random.Random(seed)).backward()
        nn.utils.clip_grad_norm_(dense, 5.0)
        optimizer.param_groups[0]["lr"] = now = rate * warm_then_decay(step, run.steps)
        optimizer.step()
        _update_rows(tables, squares, _ROW_RATE * now)
        if (is_last := step + 1 == run.steps) or (step + 1) % _STEPS_BETWEEN_SAVES == 0:
            cost = cost.since(began)
            if dev_score:
                scores[step + 1] = dev_score()
                console.print(f"{run.checkpoint.stem}: dev F1 {100 * scores[step + 1]:.1f} at step {step + 1}")
                is_last = is_last or _has_stopped_rising(list(scores.values()))
            progress = {"identity": run.identity, "step": run.steps if is_last else step + 1, "cost": tuple(cost)}
            progress |= {"dev_scores": scores, "model": model.state_dict()}
            rest = {} if is_last else {"optimizer": optimizer.state_dict(), "squares": squares}
            write_checkpoint(run.checkpoint, progress | rest)
            if is_last and step + 1 < run.steps:
                break
            began = time.process_time()
    model.eval()
    return cost


def _has_stopped_rising(scores: Sequence[float]) -> bool:
    return len(scores) > _PATIENCE and max(scores[-_PATIENCE:]) <= max(scores[:-_PATIENCE])


@torch.no_grad()
def _update_rows(tables: Sequence[Tensor], squares: Sequence[Tensor], rate: float) -> None:
    """Adagrad with one sum for each row: several times cheaper than `SparseAdam`."""
    for table, sums in zip(tables, squares, strict=True):
        if table.grad is not None:
            rows, gradients = table.grad._indices()[0], table.grad._values()
            sums.index_add_(0, rows, torch.linalg.vector_norm(gradients, dim=1).square() / table.shape[1])
            table.index_add_(0, rows, gradients.mul_((sums[rows] + 1e-10).rsqrt().unsqueeze(1)), alpha=-rate)
