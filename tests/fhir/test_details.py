"""Details from the note's words to Conditions, the problem list and the export."""

from dataclasses import replace

import pytest

from snolink.export.rows import row_of
from snolink.fhir.details import side_of
from snolink.fhir.icd10 import icd10_of_problem
from snolink.fhir.validation import first_fault
from snolink.ledger.entry import LiveResource
from snolink.ledger.published import bare_finding
from snolink.nlp.details.reading import with_details
from snolink.terminology.icd10 import ICD10CM
from snolink.text.sentences import Sentences
from support import ward
from support.charting import Chart, cancellation, note
from support.text import LISTS


@pytest.fixture
def engine():
    class DetailedEngine(ward.BracketEngine):
        def link(self, texts):
            sentences = (Sentences(text, [0], LISTS) for text in texts)
            mentions, lasts = super().link(texts), self.concepts.lasts
            return [with_details(*each, lasts) for each in zip(texts, mentions, sentences, strict=True)]

    return DetailedEngine()


def conditions(engine, text, **settings):
    written = Chart(engine, **settings).send(note(text, date="2031-03-04"))
    assert [fault for each in written if (fault := first_fault(each))] == []
    return written


def rows(engine, text, **settings):
    return list(map(row_of, conditions(engine, text, **settings)))


def test_two_sides_are_both_kept_under_the_same_id(engine):
    [both] = conditions(engine, "Severe left knee [gout] since 2019. Mild right knee [gout].")
    assert both["id"] == conditions(engine, "[gout]")[0]["id"]
    assert (both["severity"]["coding"][0]["code"], both["onsetDateTime"]) == ("24484000", "2019")
    coded = [
        (site["coding"][0]["code"], *(each["valueCodeableConcept"]["coding"][0]["code"] for each in site["extension"]))
        for site in both["bodySite"]
    ]
    assert coded == [("72696002", "7771000", "24484000"), ("72696002", "24028007", "255604002")]
    row = row_of(both)
    assert (row.site, row.side, row.severity, row.onset) == ("Left knee|Right knee", "left|right", "severe", "2019")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Left [pneumonia/possible]. No right [pneumonia/absent].", [("suspected", "left")]),
        ("Left [pneumonia/possible]. No left [pneumonia/absent].", []),
        ("Left [pneumonia/possible]. No [pneumonia/absent].", []),
        ("Left [pneumonia]. No right [pneumonia/absent].", [("active", "left")]),
        (
            "Left [pneumonia/possible]. Right [pneumonia/possible]. No left [pneumonia/absent].",
            [("suspected", "right")],
        ),
        ("Left [pneumonia]. Right [pneumonia/historical/resolved].", [("active", "left")]),
        ("Left [fracture/historical] in 2005. Now a [fracture].", [("active", None)]),
    ],
)
def test_one_side_says_nothing_of_the_other(engine, text, expected):
    assert [(row.status, row.side) for row in rows(engine, text)] == expected


def test_a_refutation_keeps_its_side(engine):
    [row] = rows(engine, "No severe left [pneumonia/absent].", publish_refuted=True)
    assert (row.status, row.side, row.severity) == ("refuted", "left", None)


def test_a_vague_finding_gives_its_details_to_its_kind_unless_it_lies_elsewhere(engine):
    [row] = rows(engine, "A [hip fracture]. The left [fracture/finding] occurred three days ago.")
    assert (row.display, row.side, row.onset) == ("hip fracture", "left", "2031-03-01")
    found = rows(engine, "A [hip fracture]. A left wrist [fracture/finding].")
    assert [(row.display, row.site) for row in found] == [("hip fracture", None), ("fracture", "Left wrist")]


def test_stage_age_and_abatement(engine):
    [row] = rows(engine, "Stage IIB [lymphoma/historical/remission], diagnosed at age 20, in remission since 2012.")
    assert (row.stage, row.onset_age, row.abatement) == ("Stage 2B", 20, "2012")
    [row] = rows(engine, "[lymphoma], in remission since 2012.")
    assert (row.status, row.abatement) == ("active", None)


def test_only_a_stated_diagnosis_has_that_category(engine):
    text = "[gout]. [syncope/finding]."
    assert [row.role for row in rows(engine, text)] == ["diagnosis", "finding"]
    assert [row.display for row in rows(engine, text, only="diagnoses")] == ["gout"]


def test_a_retraction_keeps_the_category_of_its_condition(engine):
    chart = Chart(engine, republish=True)
    published = {each["id"]: each["category"] for each in chart.send(note("[gout]. [syncope/finding].", 1))}
    assert len(set(map(str, published.values()))) == 2
    for _ in ("first", "again"):
        assert {each["id"]: each["category"] for each in chart.send(cancellation(2))} == published


def test_an_open_problem_never_has_a_history_code():
    history = {"system": ICD10CM, "code": "Z86.718"}
    finding = replace(bare_finding(LiveResource("1", "DVT", None, "historical", None)), lasts=False, icd10=history)
    assert [icd10_of_problem(finding, None, is_open=is_open) for is_open in (True, False)] == [None, history]


def test_a_left_knee_and_a_right_hip_are_not_bilateral():
    sites = ("left knee", "right knee", "right hip")
    left_knee, right_knee, right_hip = ({"name": n, "side": s} for s, n in map(str.split, sites))
    assert side_of({"body_sites": [left_knee, right_knee]}) == "bilateral"
    assert side_of({"body_sites": [left_knee, right_hip]}) is None
    assert side_of({"body_sites": [right_knee, right_hip]}) == "right"


def test_the_side_reaches_the_icd_10_code(bundled):
    [row] = rows(bundled, "Diagnosis: left carpal tunnel syndrome.", icd10=True)
    assert (row.icd10, row.side) == ("G56.02", "left")


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ({0: "Left [gout] since 2019.", 90: "Right [gout].", 91: "[gout]."}, ("active", "left|right", "2019")),
        ({0: "Left [fracture].", 400: "Right [fracture]."}, ("active", "right", None)),
        ({0: "Left [pneumonia].", 1: "No right [pneumonia/absent]."}, ("active", "left", None)),
        ({0: "Left [pneumonia].", 1: "Right [pneumonia/historical/resolved]."}, ("active", "left", None)),
        ({0: "Left [pneumonia].", 1: "Left [pneumonia/historical/resolved]."}, ("resolved", "left", None)),
    ],
)
def test_a_problem_gathers_the_details_of_its_episode(engine, notes, expected, monkeypatch):
    monkeypatch.setattr(ward, "BracketEngine", lambda: engine)
    listing = ward.Ward()
    listing.send(*(ward.note(day, text, encounter=f"e{day}") for day, text in notes.items()))
    row = row_of(listing.log[-1])
    assert (row.status, row.side, row.onset) == expected
