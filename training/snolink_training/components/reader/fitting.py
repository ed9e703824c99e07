"""Trains the reader. A run that was stopped goes on from its checkpoint."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from snolink.nlp.reading.context import Role
from snolink.nlp.reading.scores import ASSERTIONS, CONCEPT, DIAGNOSIS, FINDING
from snolink.nlp.reading.windows import Column
from snolink_training.components.reader.examples import ReaderExample
from snolink_training.components.reader.pretrained import TrainableReader
from snolink_training.components.resuming import save_whole
from snolink_training.progress import console

PIECES_IN_A_BATCH = 1536
_BATCHES_IN_A_DRAW = 50
"""Windows are drawn for so many steps at once, so that each batch can hold windows of one length."""
_WARM_UP, _COOL_DOWN = 0.02, 0.4
_ROLE_WEIGHT, _GLOSS_WEIGHT = 0.5, 0.7
_HIDDEN_PIECES, _HIDDEN_CUES, _HIDDEN_SECTIONS = 0.04, 0.1, 0.1
# A window is drawn more often the worse it was read last time, within these bounds: some labels are wrong.
_EASIEST, _HARDEST = 0.25, 1.0


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float = 2e-4
    seed: int = 0

    def share_of_rate(self, step: int) -> float:
        """Rises, holds, and falls to nothing."""
        return min((step + 1) / (_WARM_UP * self.steps), 1.0, (self.steps - step) / (_COOL_DOWN * self.steps))


def fit_reader(
    reader: TrainableReader,
    corpora: Sequence[tuple[Sequence[ReaderExample], float]],
    schedule: Schedule,
    checkpoint: Path | None = None,
) -> None:
    """Each corpus has a weight, by which its windows are drawn."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network, hidden_piece = reader.network.to(device), reader.table["hidden_piece"]
    examples = [example for corpus, _ in corpora for example in corpus]
    weights = np.array([weight for corpus, weight in corpora for _ in corpus])
    keys = [hashlib.sha256(example.rows[:, Column.PIECE].tobytes()).hexdigest()[:16] for example in examples]
    new = [*network.tags.parameters(), *network.head.parameters()]
    groups = [{"params": list(network.encoder.parameters()), "speed": 1}, {"params": new, "speed": 5}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    step, losses = 0, dict[str, float]()
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, device)
        network.load_state_dict(saved["network"])
        optimizer.load_state_dict(saved["optimizer"])
        step, losses = saved["step"], saved["losses"]

    network.train()
    while step < schedule.steps:
        random = np.random.default_rng([schedule.seed, step])
        hardness = np.clip([losses.get(key, _HARDEST) for key in keys], _EASIEST, _HARDEST)
        recent = []
        for batch in _draw(examples, weights * hardness, random)[: schedule.steps - step]:
            chosen = [examples[index] for index in batch]
            rows = _with_noise(_padded(chosen), hidden_piece, random)
            scores = network(rows.to(device)).cpu()
            each = _answer_losses(scores, chosen) + _gloss_losses(scores, chosen)
            for group in optimizer.param_groups:
                group["lr"] = schedule.learning_rate * group["speed"] * schedule.share_of_rate(step)
            optimizer.zero_grad()
            (each.sum() / sum(len(example.answers) for example in chosen)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            for index, loss in zip(batch, each.tolist(), strict=True):
                losses[keys[index]] = loss / 2 / max(len(examples[index].rows) / 100, 1)
            recent.append(each.sum().item() / sum(len(example.answers) for example in chosen))
            step += 1
        console.print(f"reader: step {step} of {schedule.steps}, loss {np.mean(recent):.3f}")
        if checkpoint:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            save_whole(state | {"step": step, "losses": losses}, checkpoint)
    network.eval().cpu()


def _draw(
    examples: Sequence[ReaderExample], weights: NDArray[np.float64], random: np.random.Generator
) -> list[list[int]]:
    """Batches of indices, drawn without replacement."""
    order = np.argsort(random.exponential(size=len(weights)) / weights)
    lengths = np.array([len(example.rows) for example in examples])
    enough = int(np.searchsorted(np.cumsum(lengths[order]), PIECES_IN_A_BATCH * _BATCHES_IN_A_DRAW)) + 1
    batches: list[list[int]] = [[]]
    for index in sorted(order[:enough].tolist(), key=lengths.__getitem__):
        if batches[-1] and len(batches[-1]) * lengths[index] >= PIECES_IN_A_BATCH:
            batches.append([])
        batches[-1].append(index)
    return [batches[number] for number in random.permutation(len(batches))]


def _padded(examples: Sequence[ReaderExample]) -> Tensor:
    return pad_sequence([torch.from_numpy(example.rows).long() for example in examples], batch_first=True)


def _with_noise(rows: Tensor, hidden_piece: int, random: np.random.Generator) -> Tensor:
    """Hides some words, and in some windows all cues or the section: real notes have cues and headings of their own."""
    windows, pieces, _ = rows.shape
    is_ordinary = (rows[:, :, Column.CUE] == 0) & (rows[:, :, Column.CASE] > 0)
    is_hidden = is_ordinary & torch.from_numpy(random.random((windows, pieces)) < _HIDDEN_PIECES)
    rows[:, :, Column.PIECE][is_hidden] = hidden_piece
    without_cues = torch.from_numpy(random.random(windows) < _HIDDEN_CUES)
    rows[without_cues, :, Column.CUE] = 0
    rows[without_cues, :, Column.SCOPE] = 0
    rows[torch.from_numpy(random.random(windows) < _HIDDEN_SECTIONS), :, Column.SECTION] = 0
    return rows


def _mean_scores(scores: Tensor, places: Sequence[tuple[int, slice]]) -> Tensor:
    """A row for each place, which is a window's number and some of its pieces."""
    shares = torch.zeros(len(places), *scores.shape[:2])
    for row, (number, place) in enumerate(places):
        shares[row, number, place] = 1 / (place.stop - place.start)
    return shares.flatten(1) @ scores.flatten(0, 1)


def _by_window(losses: Tensor, places: Sequence[tuple[int, slice]], windows: int) -> Tensor:
    return torch.zeros(windows).index_add(0, torch.tensor([number for number, _ in places], dtype=torch.long), losses)


def _gloss_losses(scores: Tensor, examples: Sequence[ReaderExample]) -> Tensor:
    """For each window, the sum over its glosses."""
    places = [(number, place) for number, example in enumerate(examples) for place, _ in example.glosses]
    truths = torch.tensor([float(is_true) for example in examples for _, is_true in example.glosses])
    each = binary_cross_entropy_with_logits(_mean_scores(scores, places)[:, CONCEPT], truths, reduction="none")
    return _by_window(_GLOSS_WEIGHT * each, places, len(examples))


def _answer_losses(scores: Tensor, examples: Sequence[ReaderExample]) -> Tensor:
    """For each window, the sum over its answers."""
    places = [(number, place) for number, example in enumerate(examples) for place, _ in example.answers]
    answers = [answer for example in examples for _, answer in example.answers]
    own = _mean_scores(scores, places)
    is_finding = torch.tensor([float(answer.is_finding) for answer in answers])
    assertions = torch.tensor([ASSERTIONS.index(a.assertion) if a.assertion else -1 for a in answers])
    is_diagnosis = torch.tensor([float(answer.role is Role.DIAGNOSIS) for answer in answers])
    role_weights = torch.tensor([_ROLE_WEIGHT if answer.role else 0.0 for answer in answers])
    each = (
        binary_cross_entropy_with_logits(own[:, FINDING], is_finding, reduction="none")
        + cross_entropy(own[:, : len(ASSERTIONS)], assertions, ignore_index=-1, reduction="none")
        + binary_cross_entropy_with_logits(own[:, DIAGNOSIS], is_diagnosis, role_weights, reduction="none")
    )
    return _by_window(each, places, len(examples))
