"""One benchmark made ready for every system: its sieve, its synthetic data, and what each column may train on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from snolink_training.paper.data.benchmarks import Benchmark
from snolink_training.paper.data.corpus import Mention, scored
from snolink_training.paper.data.hierarchy import Hierarchy
from snolink_training.paper.data.vocabulary import UNKNOWN
from snolink_training.paper.data.word_vectors import WordVectors, read_word_vectors
from snolink_training.paper.networks.training import Run, digest
from snolink_training.paper.sieve.rules import Sieve, open_sieve
from snolink_training.paper.sieve.synthetic import Example, as_stems, read_examples, synthesize, write_examples
from snolink_training.progress import console
from snolink_training.terminology.clinical_tables import read_abbreviations

_SYNTHETIC_TESTED, _SYNTHETIC_WATCHED = 5000, 2000


@dataclass(frozen=True)
class Plan:
    work: Path
    word_vectors: Path
    encoder: str
    steps: int
    concepts: int | None
    on_dev: bool
    seed: int


class Study:
    """Everything dear is kept under the plan's work folder, named by a digest of what it was made from."""

    def __init__(self, benchmark: Benchmark, plan: Plan) -> None:
        self.benchmark, self.plan, self.vocabulary = benchmark, plan, benchmark.vocabulary
        self.folder = plan.work / "-".join(as_stems(benchmark.name).split())
        self.documents = benchmark.dev if plan.on_dev else benchmark.test
        self.tested = scored(self.documents)
        taught = scored(benchmark.train if plan.on_dev else benchmark.train + benchmark.dev)
        self.gold = [mention for mention in taught if UNKNOWN not in mention.concepts]
        new = frozenset().union(*(mention.concepts for mention in self.tested))
        self.gold_of_others = [mention for mention in self.gold if new.isdisjoint(mention.concepts)]
        """What the new-concepts columns may train on."""
        self.graph = Hierarchy(self.vocabulary.parents)
        self._source = digest(self.vocabulary, [each.text for each in benchmark.train], plan.concepts, plan.seed)

    @cached_property
    def sieve(self) -> Sieve:
        return open_sieve(self.vocabulary, read_abbreviations())

    @cached_property
    def examples(self) -> list[Example]:
        if not (path := self.path("synthetic", ".jsonl")).exists():
            console.print(f"{self.benchmark.name}: labelling raw text")
            texts, plan = self.benchmark.raw_texts(), self.plan
            examples = synthesize(texts, self.sieve, self.vocabulary, plan.concepts, plan.seed)
            write_examples(examples, self.vocabulary, path)
        return read_examples(path, self.vocabulary)

    @cached_property
    def synthetic_train(self) -> list[Example]:
        return [example for example in self.examples if not example.is_test]

    @cached_property
    def _held_out(self) -> list[Example]:
        taught = set(self.synthetic_train)
        return [example for example in self.examples if example not in taught]

    @cached_property
    def synthetic_test(self) -> list[Mention]:
        """An even sample of one half of the held-out spans. With `on_dev`, it is `synthetic_dev`."""
        return self.synthetic_dev if self.plan.on_dev else _even_sample(self._held_out[::2], _SYNTHETIC_TESTED)

    @cached_property
    def synthetic_dev(self) -> list[Mention]:
        """From the other half. Training watches these."""
        return _even_sample(self._held_out[1::2], _SYNTHETIC_WATCHED)

    @cached_property
    def words(self) -> WordVectors:
        texts = (*(name for name, _ in self.vocabulary.named()), *(example.span for example in self.examples))
        return read_word_vectors(self.plan.word_vectors, set(as_stems(" ".join(texts)).split()))

    def path(self, name: str, suffix: str, *inputs: object) -> Path:
        return self.folder / f"{'-'.join(name.replace(',', '').split())}-{digest(self._source, inputs)[:10]}{suffix}"

    def run(self, name: str, steps: float, *inputs: object) -> Run:
        count = max(round(steps), 1)
        return Run(self.path(name, ".pt", count, inputs), count, self.plan.seed, digest(inputs))


def _even_sample(examples: list[Example], most: int) -> list[Mention]:
    return [example.mention for example in examples[:: len(examples) // most + 1]]
