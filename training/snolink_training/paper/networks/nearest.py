"""snolink's own architecture on given spans: an encoder on both sides, and the nearest name."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest

import torch
from torch import Tensor

from snolink_training.components.encoder.fitting import Synonyms
from snolink_training.paper.data.corpus import Answer, Mention, write_out
from snolink_training.paper.data.vocabulary import Vocabulary
from snolink_training.paper.networks.scoring import MOST_ANSWERS, Ranking
from snolink_training.paper.sieve.composites import readings
from snolink_training.paper.sieve.synthetic import as_stems

Embed = Callable[[Sequence[str]], Tensor]
"""From phrases (stems joined by spaces) to unit vectors."""
Scored = list[tuple[float, Answer]]

_NEAREST, _AT_ONCE, _SAME = 24, 256, 0.9999
_EXACT = 1.5
"""Only the very phrase scores above this."""
_TAUGHT, _COMMON, _PREFERRED = 0.03, 0.03, 0.002
_MANY_NAMES, _MANY_CHILDREN, _IN_DOCUMENT = 0.02, 0.015, 0.05
_READS_ALIKE, _LEAST_LIKENESS = 0.2, 0.3
"""What is added to a cosine. Chosen on the dev split of NCBI Disease."""


def synonyms(vocabulary: Vocabulary, gold: Iterable[Mention] = ()) -> list[Synonyms]:
    """What an encoder trains on."""
    groups: dict[int, Synonyms] = defaultdict(lambda: Synonyms([]))
    for stems, concept in dict.fromkeys((as_stems(name), concept) for name, concept in vocabulary.named()):
        if stems:
            groups[concept].names.append(stems)
    for stems, concepts in dict.fromkeys((as_stems(mention.written_out), mention.concepts) for mention in gold):
        if stems and len(concepts) == 1 and min(concepts) in groups:
            groups[min(concepts)].mentions.append(stems)
            groups[min(concepts)].weight = 4.0
    return list(groups.values())


class NearestNames:
    """The dictionary is the vocabulary's names and the gold mentions. How often gold had an answer breaks ties."""

    def __init__(
        self, embed: Embed, vocabulary: Vocabulary, gold: Sequence[Mention], listed: Mapping[str, str]
    ) -> None:
        self._embed, self._listed = embed, listed
        taught = Counter((as_stems(text), m.concepts) for m in gold for text in {m.text, m.written_out})
        common = Counter(mention.concepts for mention in gold)
        priors: dict[str, dict[Answer, float]] = defaultdict(dict)
        for name, concept in vocabulary.named():
            prior = _PREFERRED * (name == vocabulary.names[concept][0])
            priors[as_stems(name)].setdefault(frozenset([concept]), prior)
        for (stems, answer), count in taught.items():
            priors[stems][answer] = _TAUGHT * (1 + math.log(count))
        priors.pop("", None)
        self._priors, self._phrases = priors, list(priors)
        self._commonness = {answer: _COMMON * math.log1p(count) for answer, count in common.items()}
        self._vectors = embed(self._phrases)
        children = Counter(parent for above in vocabulary.parents for parent in above)
        self._breadth = [
            _MANY_NAMES * math.log(len(names)) + _MANY_CHILDREN * math.log1p(children[concept])
            for concept, names in enumerate(vocabulary.names)
        ]
        """A text more often means the general, well-known concept than a rare subtype with a like name."""

    def link(self, mentions: Sequence[Mention], likenesses: Sequence[Mapping[Answer, float]] = ()) -> list[Ranking]:
        """Always answers. It leans to what the document names exactly elsewhere, and to a reader's `likenesses`."""
        texts = [self._spelled(mention) for mention in mentions]
        members = (member for text in texts for reading in readings(text) for member in reading)
        found = self._search([*texts, *(mention.text for mention in mentions), *members])
        candidates = [self._candidates(text, m.text, found) for text, m in zip(texts, mentions, strict=True)]
        exact_names: dict[tuple[str, Answer], set[str]] = defaultdict(set)
        for mention, scores in zip(mentions, candidates, strict=True):
            if mention.context and scores[best := max(scores, key=scores.__getitem__)] > _EXACT:
                exact_names[mention.context, best].add(mention.written_out.lower())
        for mention, scores, alike in zip_longest(mentions, candidates, likenesses):
            for answer in scores:
                is_in_document = bool(exact_names[mention.context, answer] - {mention.written_out.lower()})
                scores[answer] += self._breadth[min(answer)] + _IN_DOCUMENT * is_in_document
                if alike:
                    scores[answer] += _READS_ALIKE * max(alike.get(answer, 0) - _LEAST_LIKENESS, 0)
        return [sorted(scores, key=scores.__getitem__, reverse=True)[:MOST_ANSWERS] for scores in candidates]

    def _spelled(self, mention: Mention) -> str:
        """The list of abbreviations is for what the dictionary lacks."""
        text = mention.written_out
        return text if as_stems(text) in self._priors else write_out(text, self._listed)

    def _candidates(self, text: str, as_written: str, found: Mapping[str, Scored]) -> dict[Answer, float]:
        """Each answer with the score of its best name."""
        scored = found[text] + found[as_written]
        if as_stems(text) not in self._priors:
            for reading in readings(text):
                scores, answers = zip(*(found[member][0] for member in reading), strict=True)
                scored.append((min(*scores, 1.0), frozenset().union(*answers)))
        return {answer: score for score, answer in sorted(scored, key=lambda pair: pair[0])}

    def _search(self, texts: Sequence[str]) -> dict[str, Scored]:
        texts, found = list(dict.fromkeys(texts)), list[Scored]()
        for part in torch.split(self._embed([as_stems(text) for text in texts]), _AT_ONCE):
            similarities, rows = torch.topk(part @ self._vectors.T, min(_NEAREST, len(self._phrases)))
            found += map(self._scored, similarities.tolist(), rows.tolist())
        return dict(zip(texts, found, strict=True))

    def _scored(self, similarities: Sequence[float], rows: Sequence[int]) -> Scored:
        """No prior lifts a near name above the very phrase."""
        scored = (
            (similarity + (similarity > _SAME) + prior + self._commonness.get(answer, 0.0), answer)
            for similarity, row in zip(similarities, rows, strict=True)
            for answer, prior in self._priors[self._phrases[row]].items()
        )
        return sorted(scored, key=lambda pair: -pair[0])
