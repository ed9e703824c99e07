import pytest

from snolink_training.components.encoder.fitting import fit_encoder
from snolink_training.components.encoder.ngram import NgramEncoder
from snolink_training.paper.data.benchmarks import Benchmark
from snolink_training.paper.data.corpus import Mention, document
from snolink_training.paper.experiments import systems
from snolink_training.paper.experiments.study import Plan, Study
from snolink_training.paper.experiments.tables import report
from snolink_training.paper.networks.flat import FlatDecoder
from snolink_training.paper.networks.nearest import NearestNames, synonyms


@pytest.fixture
def study(vocabulary, vector_file, tmp_path):
    def notes(*rows):
        return [document(text, [(((0, len(text)),), vocabulary.concepts([code]))]) for text, code in rows]

    train, test = notes(("gonalgia", "202"), ("tightness", "201")), notes(("gonalgia", "202"), ("heart failure", "101"))
    benchmark = Benchmark("Tiny", vocabulary, train, notes(("cardiac weakness", "101")), test, lambda: iter(["Pain."]))
    return Study(benchmark, Plan(tmp_path, vector_file, "", steps=2, concepts=20, on_dev=False, seed=0))


def test_new_concepts_leave_out_the_gold_mentions_of_every_tested_concept(study):
    assert [mention.text for mention in study.gold] == ["gonalgia", "tightness", "cardiac weakness"]
    assert [mention.text for mention in study.gold_of_others] == ["tightness"]


def test_the_report_has_a_row_for_each_system_and_a_second_run_trains_nothing(study, monkeypatch):
    chosen = systems.MAIN
    lines = list(report(study, chosen))
    rows = [line.strip("| ").split(" | ") for line in lines if line.count(" / ") == 8]
    assert [row[0] for row in rows] == [system.name for system in chosen]
    assert rows[0][2:4] == ["100.0 / 100.0 / 100.0", "100.0 / 50.0 / 66.7"]
    assert (study.folder / "figure4.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.setattr(systems, "fit_encoder", None)
    monkeypatch.setattr(FlatDecoder, "loss", None)
    assert list(report(study, chosen)) == lines


def test_nearest_names_break_ties_by_frequency_and_split_composites(vocabulary):
    def mention(text, *codes):
        return Mention(text, text, vocabulary.concepts(codes))

    gold = [mention("sugar trouble", "400"), *[mention("sugar trouble", "500")] * 2]
    encoder = fit_encoder(synonyms(vocabulary, gold), 10, 0, NgramEncoder(4096, 32))
    tested = [gold[-1], mention("breast and ovarian cancer", "301", "302"), mention("CHF", "102")]
    tested.append(mention("gastric hemorage", "600"))
    rankings = NearestNames(encoder.embed, vocabulary, gold, {"CHF": "congestive heart failure"}).link(tested)
    assert [ranking[0] for ranking in rankings] == [each.concepts for each in tested]


def test_a_shared_name_goes_to_the_concept_that_the_document_names_or_the_reader_finds_alike(vocabulary):
    names = NearestNames(NgramEncoder(4096, 32).embed, vocabulary, [], {})
    for code, name in (("400", "adult onset diabetes"), ("500", "Wiskott-Aldrich syndrome")):
        answer, text = vocabulary.concepts([code]), f"sugar trouble, or {name}"
        mentions = document(text, [(((0, 13),), answer), (((18, len(text)),), answer)]).mentions
        assert names.link(mentions)[0][0] == answer
        assert names.link(mentions[:1], [{answer: 1.0}])[0][0] == answer
