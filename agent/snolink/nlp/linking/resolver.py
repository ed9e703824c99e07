"""Links phrases: finds each one's candidates, ranks them, and remembers the traversals of recent ones."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence

from snolink.inference.repository import LINKER
from snolink.inference.runtime import Runtime
from snolink.nlp.linking.candidates import Candidate, CandidateFinder
from snolink.nlp.linking.features import compute_features
from snolink.nlp.linking.featurizers import open_featurizer
from snolink.nlp.linking.ranking import Candidates, Ranker, corrected_by_rules
from snolink.nlp.linking.traversal import Traversal, traverse
from snolink.terminology.tables import Terminology
from snolink.text.words import Stems

_REMEMBERED, _AT_ONCE = 20_000, 1_024


class Resolver:
    def __init__(self, runtime: Runtime, terminology: Terminology) -> None:
        self._runtime, self._terminology = runtime, terminology
        self._featurize = open_featurizer(runtime.repository)
        self._finder = CandidateFinder(terminology)
        self._ranker = Ranker(runtime.repository.json("ranker.json"))
        self._recent: OrderedDict[Stems, Traversal] = OrderedDict()
        self.hits = self.misses = 0

    def resolve(self, phrases: Iterable[Stems]) -> dict[Stems, Traversal]:
        """The traversal of each phrase, from memory where it was seen lately. May raise `Outage`."""
        resolved, new = {}, []
        for stems in dict.fromkeys(phrases):
            if stems in self._recent:
                self._recent.move_to_end(stems)
                resolved[stems] = self._recent[stems]
            else:
                new.append(stems)
        self.hits, self.misses = self.hits + len(resolved), self.misses + len(new)
        for start in range(0, len(new), _AT_ONCE):
            batch = new[start : start + _AT_ONCE]
            for stems, traversal in zip(batch, self.rank(self.candidates(batch)), strict=True):
                resolved[stems] = self._recent[stems] = traversal
            while len(self._recent) > _REMEMBERED:
                self._recent.popitem(last=False)
        return resolved

    def candidates(self, phrases: Sequence[Stems], withheld: Sequence[frozenset[int]] = ()) -> list[Candidates]:
        """Each phrase's candidates. The models are asked only about phrases that no exact name settles.

        Training gives `withheld`, to see each phrase as if the terminology lacked those concepts.
        """
        found: dict[int, list[Candidate]] = {}
        for place, stems in enumerate(phrases):
            if not withheld and (settled := self._finder.settled(stems)):
                found[place] = [settled]
        if unsettled := [place for place in range(len(phrases)) if place not in found]:
            answer = self._runtime.run(LINKER, self._featurize([" ".join(phrases[place]) for place in unsettled]))
            for place, nearest, similarities in zip(unsettled, answer["names"], answer["scores"], strict=True):
                hidden = withheld[place] if withheld else frozenset()
                found[place] = self._finder.find(phrases[place], nearest.tolist(), similarities.tolist(), hidden)
        return [self._with_features(stems, found[place]) for place, stems in enumerate(phrases)]

    def _with_features(self, stems: Stems, candidates: Sequence[Candidate]) -> Candidates:
        concepts = [candidate.concept for candidate in candidates]
        return Candidates(concepts, compute_features(self._terminology, stems, candidates))

    def rank(self, phrases: Sequence[Candidates]) -> list[Traversal]:
        """For each phrase, the path to its likeliest candidate."""
        concepts, traversals = self._terminology.concepts, []
        for candidates in phrases:
            probabilities = corrected_by_rules(concepts, candidates, self._ranker.probabilities(candidates))
            of_best = candidates.features[probabilities.index(max(probabilities))]
            traversals.append(traverse(concepts, candidates.concepts, probabilities, of_best))
        return traversals
