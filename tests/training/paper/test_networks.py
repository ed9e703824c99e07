"""Tiny networks, trained for real."""

from dataclasses import replace

import pytest
import torch

from snolink.errors import SetupError
from snolink.terminology.concepts import ROOT
from snolink_training.paper.data.word_vectors import read_word_vectors
from snolink_training.paper.networks import fitting, flat, training
from snolink_training.paper.networks.design import ConceptEncoding, Decoder, Design
from snolink_training.paper.networks.fitted import fit_into, load_fitted, network_blueprint
from snolink_training.paper.networks.fitting import fit_network, new_network
from snolink_training.paper.networks.scoring import strict
from snolink_training.paper.networks.training import Run, dev_scores, digest, read_checkpoint

TINY = Design(units=32, buckets=2048)


@pytest.fixture
def untrained(vocabulary, vector_file):
    return lambda **changes: new_network(replace(TINY, **changes), vocabulary, read_word_vectors(vector_file, ()), 0)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"decoder": Decoder.SEQUENCE},
        {"concept_encoder": ConceptEncoding.SIAMESE},
        {"concept_encoder": ConceptEncoding.ROUTING},
        {"graph": True},
        {"shortcuts": False},
    ],
    ids=["flat", "sequence", "siamese", "routing", "graph", "no shortcuts"],
)
def test_it_learns_to_link_spans_that_it_has_not_seen(untrained, examples, tmp_path, changes):
    network, held_out = untrained(**changes), [example.mention for example in examples if example.is_test]
    spans = [mention.text for mention in held_out]
    before = strict(held_out, network.link(spans)).f1
    fit_network(network, [example for example in examples if not example.is_test], Run(tmp_path / "a.pt", 100, 0, ""))
    assert strict(held_out, network.link(spans)).f1 > max(0.6, before + 0.3)


def test_a_routing_vector_comes_from_the_children(untrained, vocabulary):
    concepts = untrained(concept_encoder=ConceptEncoding.ROUTING).concepts
    before = concepts.refresh().clone()
    torch.nn.init.eye_(concepts.route.weight)
    changed = (concepts.refresh() != before).any(dim=1).nonzero().ravel().tolist()
    assert [vocabulary.codes[concept] for concept in changed[1:]] == ["100", "101", "200", "300"]


def test_an_interrupted_run_ends_with_the_same_weights(untrained, examples, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_STEPS_BETWEEN_SAVES", 4)
    monkeypatch.setattr(fitting, "_STEPS_BETWEEN_REFRESHES", 2)
    whole, cut, resumed = (untrained(concept_encoder=ConceptEncoding.ROUTING) for _ in range(3))
    fit_network(whole, examples, Run(tmp_path / "whole.pt", 10, 0, ""))
    run, calls, loss = Run(tmp_path / "cut.pt", 10, 0, ""), iter(range(6)), cut.loss
    cut.loss = lambda *batch: (next(calls), loss(*batch))[1]
    with pytest.raises(StopIteration):
        fit_network(cut, examples, run)
    assert read_checkpoint(run.checkpoint)["step"] == 4
    fit_network(resumed, examples, run)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    with pytest.raises(SetupError, match="other data or options"):
        fit_network(resumed, examples, replace(run, seed=1))


def test_training_ends_when_the_dev_score_has_stopped_rising(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_STEPS_BETWEEN_SAVES", 2)
    model, run, scores = torch.nn.Linear(1, 1), Run(tmp_path / "a.pt", 20, 0, ""), iter([0.5, 0.4, 0.7, 0.7, 0.6, 0.9])
    for _ in range(2):  # the second call finds the run finished
        training.train(model, lambda *_: model.weight.sum(), run, 0.1, scores.__next__)
        assert dev_scores(run) == {2: 0.5, 4: 0.4, 6: 0.7, 8: 0.7, 10: 0.6}


def test_a_steps_rivals_are_the_other_turns_from_its_node(untrained, vocabulary):
    network, ids = untrained(decoder=Decoder.SEQUENCE), vocabulary.ids
    given, wanted = torch.tensor([ids["300"], ids["101"]]), torch.tensor([ids["301"], ROOT])
    network.concepts.refresh()
    steps, rivals = network._rivals(torch.randn(2, TINY.units), given, wanted, 100)
    assert sorted(zip(steps.tolist(), rivals.tolist(), strict=True)) == [(0, ROOT), (0, ids["302"]), (1, ids["102"])]


def test_a_folder_fitted_before_the_shortcuts_opens_without_them(vocabulary, vector_file, examples, tmp_path):
    blueprint = network_blueprint(replace(TINY, shortcuts=False), vector_file, vocabulary)
    del blueprint["design"]["shortcuts"]
    fit_into(tmp_path, blueprint, vocabulary, examples, 1, 0)
    assert load_fitted(tmp_path, vocabulary).design == replace(TINY, shortcuts=False)


def test_a_traversal_that_ends_on_a_broad_concept_is_an_answer_only_for_its_name(untrained, vocabulary, monkeypatch):
    monkeypatch.setattr(flat, "_BROAD", 2)
    network = untrained()
    for code, name, answers_any_span in (("300", "neoplasm", False), ("301", "breast cancer", True)):
        monkeypatch.setattr(flat, "greedy", lambda *_, code=code: [vocabulary.ids[code]])
        assert [bool(ranking) for ranking in network.link([name, "weak knee"])] == [True, answers_any_span]


def test_a_newer_or_foreign_checkpoint_is_refused(tmp_path):
    torch.save({"format_version": 2}, tmp_path / "newer.pt")
    (tmp_path / "text.pt").write_text("no checkpoint")
    for name, message in (("newer.pt", "format version 2"), ("text.pt", "not a checkpoint")):
        with pytest.raises(SetupError, match=message):
            read_checkpoint(tmp_path / name)


def test_a_second_process_finds_the_checkpoint_whatever_order_its_sets_had(vocabulary):
    assert digest(replace(vocabulary, ids=dict(reversed(vocabulary.ids.items())))) == digest(vocabulary)
    assert digest(replace(vocabulary, ids={})) != digest(vocabulary)
