"""How much of a traversal is true."""

import pytest

from snolink.inference.repository import bundled_path
from snolink_training.builds.finishing import embedded_engine
from snolink_training.paper.data.corpus import Mention
from snolink_training.paper.data.hierarchy import Hierarchy
from snolink_training.paper.data.vocabulary import Vocabulary
from snolink_training.paper.data.word_vectors import read_word_vectors
from snolink_training.paper.experiments.traversals import (
    PathTruth,
    agent_verdicts,
    decoder_verdicts,
    draw_traversals,
    summary,
)
from snolink_training.paper.networks.design import Design
from snolink_training.paper.networks.fitting import new_network
from snolink_training.paper.networks.network import Decoded


@pytest.mark.parametrize(
    ("end", "gold", "verdict"),
    [
        ("102", "102", (True, 3, 3)),
        ("101", "102", (False, 2, 2)),  # too coarse, and so true
        ("102", "103", (False, 3, 1)),
        ("103", "201", (False, 2, 1)),  # chest pain is under heart disease
        ("202", "201", (False, 2, 1)),  # and under pain, whichever the tree kept
        ("301", "102", (False, 2, 0)),
        (None, "102", (False, 0, 0)),
    ],
)
def test_a_node_is_true_if_any_path_leads_from_it_to_the_gold_concept(vocabulary, vector_file, end, gold, verdict):
    network = new_network(Design(units=8, buckets=64), vocabulary, read_word_vectors(vector_file, ()), 0)
    network.decode = lambda *_: [Decoded([vocabulary.ids[end]] if end else [], is_sure=False)]
    mention = Mention("pain", "pain", vocabulary.concepts([gold]))
    assert decoder_verdicts(network, [mention], Hierarchy(vocabulary.parents)) == [verdict]


def test_a_node_above_every_concept_counts_no_more_than_the_root(vector_file):
    vocabulary = Vocabulary(list("rabc"), [["root"], ["any"], ["pain"], ["rash"]], [[], [0], [1], [1]], {})
    network = new_network(Design(units=8, buckets=64), vocabulary, read_word_vectors(vector_file, ()), 0)
    network.decode = lambda *_: [Decoded([2], is_sure=True)]
    assert decoder_verdicts(network, [Mention("rash", "rash", frozenset([3]))], network.hierarchy) == [(False, 1, 0)]


def test_the_agent_is_judged_in_its_own_hierarchy():
    heart_failure, congestive, asthma = "84114007", "42343007", "195967001"
    gold = [[asthma, heart_failure], [congestive], [asthma]]
    right, coarse, wrong = agent_verdicts(embedded_engine(bundled_path()), ["heart failure"] * 3, gold)
    assert [verdict.is_right for verdict in (right, coarse, wrong)] == [True, False, False]
    assert wrong.true_depth < coarse.true_depth == coarse.depth


def test_only_wrong_leaves_are_summed_up_and_the_root_counts_for_nothing(tmp_path):
    verdicts = [PathTruth(True, 9, 9), PathTruth(False, 4, 3), PathTruth(False, 1, 0), PathTruth(False, 4, 1)]
    assert list(summary(verdicts).values()) == ["3 of 4", "33%", "67%", "1.3 of 3.0"]
    draw_traversals({"some wrong": verdicts, "none wrong": verdicts[:1]}, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
