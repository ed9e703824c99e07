import math

import pytest

from snolink.nlp.linking.features import FEATURES, Features
from snolink.nlp.linking.ranking import Candidates, Ranker, corrected_by_rules
from snolink.terminology.concepts import Concepts

ULCER, MOUTH_ULCER, RASH = 1, 2, 3
CONCEPTS = Concepts(
    codes=["0", "1", "2", "3"],
    displays=["Finding", "Ulcer", "Ulcer of mouth", "Rash"],
    parents=[[], [0], [ULCER], [0]],
    edge_sources=[[], ["snomed"], ["snomed"], ["snomed"]],
    commonness=[0] * 4,
    informative=[False, True, True, True],
    publishable=[False, True, True, True],
    preferred=[True] * 4,
    lasting=[False] * 4,
    disorders=[True] * 4,
)


def features(**given):
    return Features(**dict.fromkeys(FEATURES, 0) | given)


def linear(weights, **more):
    return Ranker({"hidden": [weights], "hidden_bias": [0], "output": [0], "linear": weights, "bias": 0} | more)


def test_a_ranker_reads_features_by_name_and_ignores_the_rest():
    ranker = linear([math.log(3), 0], features=["exact", "similarity"])
    candidates = Candidates([ULCER], [features(exact=True, similarity=0.5, is_fallback=True)])
    assert ranker.probabilities(candidates) == pytest.approx([0.75])


def test_a_ranker_of_the_first_release_reads_its_31():
    ranker = linear([0] * 30 + [math.log(3)])
    assert ranker.probabilities(Candidates([ULCER], [features(by_alias=True)])) == pytest.approx([0.75])


def test_a_guessed_site_yields_to_the_candidate_above_it():
    candidates = Candidates([MOUTH_ULCER, ULCER], [features(adds_a_site=True), features()])
    assert corrected_by_rules(CONCEPTS, candidates, [0.8, 0.1]) == pytest.approx([0.16, 0.74])


def test_the_fallback_takes_over_from_a_doubtful_rival_only():
    candidates = Candidates([RASH, ULCER], [features(), features(is_fallback=True)])
    assert corrected_by_rules(CONCEPTS, candidates, [0.3, 0.1])[1] > 0.85
    assert corrected_by_rules(CONCEPTS, candidates, [0.7, 0.1]) == [0.7, 0.1]
