"""What a build keeps from training, how a repository scores on it, and whether it may replace another."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from snolink.inference.embedded import EmbeddedRuntime
from snolink.inference.repository import Repository
from snolink.inference.runtime import Tensors
from snolink.nlp.engine import Engine
from snolink.nlp.linking.resolver import Resolver
from snolink.terminology.names import Kind, Names
from snolink.terminology.tables import Terminology
from snolink.text.words import bag_key
from snolink_training.builds import examples
from snolink_training.builds.finishing import embedded_engine
from snolink_training.corpora.labelled import Label, LabelledNote
from snolink_training.evaluation.scoring import figures, judge
from snolink_training.terminology.assembly import Assembly

Figures = dict[str, float | None]
Scores = dict[str, Figures]
"""For `synonyms` and `notes`, where any were held out."""

NOISE = 0.01
"""A difference in a share that counts as none."""
FEWEST = 100
"""Fewer synonyms or labels than this decide nothing."""
_MOST_SYNONYMS = 2000


@dataclass(frozen=True)
class HeldOut:
    synonyms: Mapping[str, str]
    """From a name's stems to its concept's code. They are in the repository, but no encoder was trained on them."""
    notes: Sequence[LabelledNote]
    """With the codes of every terminology that is scored on them."""


def choose_synonyms(terminology: Terminology, bundled: Names) -> tuple[dict[str, str], dict[str, str]]:
    """Of those that the bundled terminology lacks: up to a fifth to judge by, and half as many to fit the ranker on.

    Going by key keeps the choice between releases.
    """
    names, codes = terminology.names, terminology.concepts.codes
    anchored = {concept for concept, kind in zip(names.concepts, names.kinds, strict=True) if kind <= Kind.PREFERRED}
    _, firsts, counts = np.unique(names.keys, return_index=True, return_counts=True)
    alone = firsts[(counts == 1) & ~np.isin(names.keys[firsts], bundled.keys)]
    shuffled = alone[np.argsort(names.keys[alone] & np.uint64(0xFFFFFFFF), kind="stable")].tolist()
    rows = [row for row in shuffled if names.kinds[row] == Kind.SYNONYM and names.concepts[row] in anchored]
    count = min(len(rows) // 5, _MOST_SYNONYMS)
    chosen = [(names.texts[row], codes[names.concepts[row]]) for row in rows[: count * 3 // 2]]
    return dict(chosen[:count]), dict(chosen[count:])


def coded_for_all(
    notes: Sequence[LabelledNote], assembly: Assembly, others: Iterable[Terminology]
) -> list[LabelledNote]:
    """A label keeps each terminology's code for it, so that a concept which a build has lost counts against it."""
    assemblies = [assembly, *map(Assembly.of, others)]

    def joined(versions: tuple[Label, ...]) -> Label:
        codes = (code for label in versions for code in label.codes if code.isdigit())
        return replace(versions[0], codes=tuple(dict.fromkeys(codes)))

    return [
        replace(same[0], labels=tuple(map(joined, zip(*(note.labels for note in same), strict=True))))
        for same in zip(*(examples.coded(notes, each) for each in assemblies), strict=True)
    ]


def score(repository: Path, held_out: HeldOut) -> Scores:
    scores = {}
    with closing(embedded_engine(repository)) as engine:
        if held_out.notes:
            linked = zip(held_out.notes, engine.link([note.text for note in held_out.notes]), strict=True)
            scores["notes"] = figures([judge(note, mentions, engine.concepts) for note, mentions in linked])
        if held_out.synonyms:
            scores["synonyms"] = _score_synonyms(engine, held_out.synonyms)
    return scores


def losses(new: Scores, old: Scores) -> list[str]:
    """In words, each figure in which `old` is the better."""
    found = []
    for part, name in (("synonyms", "accuracy"), ("notes", "f1"), ("notes", "true")):
        if part in new and (new[part]["gold"] or 0) >= FEWEST:
            ours, theirs = new[part][name] or 0, old[part][name] or 0
            if theirs - ours > NOISE + 1e-9:
                found.append(f"{name} on held-out {part} {theirs:.3f} against {ours:.3f}")
    return found


def rows_of(phrases: Iterable[str], names: Names) -> list[int]:
    return [row for phrase in phrases for row in names.matching(bag_key(phrase.split()))]


@contextmanager
def forgetting(engine: Engine, synonyms: Iterable[str]) -> Iterator[None]:
    """Meanwhile the engine links as it would if its repository did not list them."""
    names, resolver = engine.terminology.names, engine.resolver
    hidden, keys = rows_of(synonyms, names), names.keys.copy()
    keys[hidden] += np.uint64(1)  # in order still, but no phrase's key
    with closing(_Forgetful(engine.repository, hidden)) as runtime:
        engine.resolver = Resolver(runtime, replace(engine.terminology, names=replace(names, keys=keys)))
        yield
    engine.resolver = resolver


def _score_synonyms(engine: Engine, synonyms: Mapping[str, str]) -> Figures:
    with forgetting(engine, synonyms):
        mentions = engine.lookup(list(synonyms))
    notes = [LabelledNote("", text, (Label(0, len(text), (code,)),)) for text, code in synonyms.items()]
    found = figures([judge(note, [mention], engine.concepts) for note, mention in zip(notes, mentions, strict=True)])
    right = sum(mention.best == code for mention, code in zip(mentions, synonyms.values(), strict=True))
    return {"accuracy": round(right / len(notes), 3)} | {name: found[name] for name in ("gold", "true", "ece")}


class _Forgetful(EmbeddedRuntime):
    def __init__(self, repository: Repository, hidden: Sequence[int]) -> None:
        super().__init__(repository)
        self._hidden = hidden

    def run(self, model: str, rows: NDArray[np.int32]) -> Tensors:
        """The last name that is not hidden fills the places of those that are."""
        answer = super().run(model, rows)
        is_hidden = np.isin(answer["names"], self._hidden)
        places = np.minimum(np.arange(is_hidden.shape[1]), (~is_hidden).sum(axis=1, keepdims=True) - 1)
        order = np.take_along_axis(is_hidden.argsort(axis=1, kind="stable"), places, axis=1)
        return {name: np.take_along_axis(values, order, axis=1) for name, values in answer.items()}
