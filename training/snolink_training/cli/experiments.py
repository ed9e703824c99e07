"""`snolink-train experiments`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from snolink_training.cli.options import DataFolder
from snolink_training.files import DEFAULT_DATA


class Corpus(StrEnum):
    NCBI = "ncbi"
    EXAM = "exam"


def experiments(
    word_vectors: Annotated[Path, typer.Option(metavar="FILE", help="Word vectors in GloVe's text format.")],
    work: Annotated[Path, typer.Option(metavar="DIR", help="Keeps models and results. A second run goes on from it.")],
    data: DataFolder = DEFAULT_DATA,
    corpus: Annotated[list[Corpus] | None, typer.Option(help="Only this corpus. Default: both.")] = None,
    share_clef: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Use ShARe/CLEF: a folder with train/, test/ and MRCONSO.RRF.")
    ] = None,
    model_repo: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The terminology for ShARe/CLEF. Default: the bundled one.")
    ] = None,
    options: Annotated[bool, typer.Option(help="Measure the options too, on the last corpus.")] = True,
    encoder: Annotated[
        str, typer.Option(metavar="NAME", help="The Hugging Face model or folder among the options.")
    ] = "sentence-transformers/all-MiniLM-L6-v2",
    steps: Annotated[int, typer.Option(min=1, help="Of the flat decoder. The others get a fixed share.")] = 3200,
    concepts: Annotated[
        int | None, typer.Option(min=1, help="How many concepts the synthetic data covers. Default: all.")
    ] = None,
    dev: Annotated[bool, typer.Option("--dev", help="Score the dev split, and leave test alone.")] = False,
    seed: int = 0,
) -> None:
    """Train the paper's systems, and print its Table 1 as Markdown."""
    from snolink_training.paper.data import benchmarks
    from snolink_training.paper.data.site import open_site
    from snolink_training.paper.experiments.study import Plan, Study
    from snolink_training.paper.experiments.systems import MAIN, OPTIONS
    from snolink_training.paper.experiments.tables import paper_table, report

    readers = {Corpus.NCBI: benchmarks.ncbi_disease, Corpus.EXAM: benchmarks.exam_lines}
    chosen = [readers[name](data) for name in corpus or ([] if share_clef else Corpus)]
    if share_clef:
        chosen.append(benchmarks.share_clef(share_clef, open_site(model_repo).vocabulary, data))
    plan = Plan(work, word_vectors, encoder, steps, concepts, dev, seed)
    print(*paper_table(), sep="\n")
    for benchmark in chosen:
        for line in report(Study(benchmark, plan), MAIN + (OPTIONS if options and benchmark is chosen[-1] else ())):
            print(line, flush=True)
