"""How true a traversal is when its leaf is wrong: python benchmarks/traversals.py WORK PLOT [MODEL_REPO]

WORK is the folder of a finished `snolink-train experiments`. Nothing is trained: the decoders' verdicts on the exam
lines are read from it, and only the model repository is asked. The mentions are those whose HPO term refers to one
of its SNOMED CT codes.
"""

import sys
from pathlib import Path

from speed import DATA

from snolink.inference.repository import bundled_path
from snolink_training.builds.finishing import embedded_engine
from snolink_training.paper.experiments.traversals import (
    TRAVERSALS,
    PathTruth,
    agent_verdicts,
    draw_traversals,
    summary,
)
from snolink_training.paper.networks.training import read_checkpoint
from snolink_training.terminology.open_sources import read_clinical_terms


def main(work: Path, plot: Path, model_repo: Path | None = None) -> None:
    kept, terms = read_checkpoint(work / "exam-line" / TRAVERSALS), read_clinical_terms(DATA)
    engine = embedded_engine(model_repo or bundled_path())
    codes = [[code for code in terms[term].snomed if code in engine.concepts] for _, term in kept["mentions"]]
    shared = [place for place, own in enumerate(codes) if own]
    systems = {name: [PathTruth(*verdicts[place]) for place in shared] for name, verdicts in kept["verdicts"].items()}
    phrases = [kept["mentions"][place][0] for place in shared]
    systems["Shipped model"] = agent_verdicts(engine, phrases, [codes[place] for place in shared])
    draw_traversals(systems, plot)
    for name, verdicts in systems.items():
        print(f"{name}: {'; '.join(f'{column.lower()} {cell}' for column, cell in summary(verdicts).items())}")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
