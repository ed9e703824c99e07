"""Figure 4: span embeddings on their first two principal components."""

from pathlib import Path

import torch
from matplotlib.figure import Figure

from snolink_training.paper.data.storage import replacing
from snolink_training.paper.networks.network import Network
from snolink_training.paper.sieve.synthetic import as_stems

_GROUPS = (
    ("chest pain", "pain in the chest", "thoracic pain", "severe chest pain"),
    ("heart failure", "failure of the heart", "cardiac failure", "cardiac insufficiency"),
    ("kidney stones", "renal calculi", "stone in the kidney", "nephrolithiasis"),
    ("hearing loss", "loss of hearing", "deafness", "impaired hearing"),
    ("lung cancer", "cancer of the lung", "pulmonary neoplasm", "lung tumor"),
)


@torch.no_grad()
def draw_embeddings(network: Network, path: Path) -> None:
    vectors = network.spans([as_stems(phrase) for group in _GROUPS for phrase in group]).cpu()
    directions, spreads, _ = torch.linalg.svd(vectors - vectors.mean(dim=0), full_matrices=False)
    points, shares = (directions * spreads)[:, :2], spreads**2 / (spreads**2).sum()
    figure = Figure(figsize=(7.5, 5), layout="constrained")
    axes = figure.add_subplot(title="Span embeddings of the flat decoder")
    axes.set(xlabel=f"First component ({shares[0]:.0%} of variance)", ylabel=f"Second component ({shares[1]:.0%})")
    for number, (group, places) in enumerate(zip(_GROUPS, points.split([len(g) for g in _GROUPS]), strict=True)):
        for phrase, (x, y), marker in zip(group, places.tolist(), "os^D", strict=True):
            axes.scatter(x, y, color=f"C{number}", marker=marker, alpha=0.8, label=phrase)
    figure.legend(loc="outside right center", fontsize=9, frameon=False)
    with replacing(path) as file:
        figure.savefig(file, dpi=90, format="png")
