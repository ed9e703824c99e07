"""How a note's mentions of one concept become its finding. The mentions are given, so no model decides."""

from dataclasses import replace

import pytest

from snolink.fhir.findings import merge
from snolink.fhir.last_word import Denial
from snolink.ledger.entry import LiveResource
from snolink.ledger.published import bare_finding
from snolink.nlp.mention import Mention
from snolink.nlp.reading.context import Assertion, Role

PNEUMONIA, ASPIRATION_PNEUMONIA, INFECTION, CYSTITIS = "233604007", "422588002", "40733004", "68566005"
PAIN, CHEST_PAIN = "22253000", "29857009"


@pytest.fixture
def findings(bundled):
    def findings(*said):
        """Each is a code, an assertion and perhaps more fields."""
        mentions = [
            Mention(
                **{"role": Role.DIAGNOSIS, "code": code, **(fields[0] if fields else {})},
                start=20 * place,
                end=20 * place + 5,
                text="words",
                display=code,
                confidence=0.9,
                best=code,
                traversal=(),
                assertion=Assertion(assertion),
            )
            for place, (code, assertion, *fields) in enumerate(said)
        ]
        return [each for each in merge(mentions, bundled.concepts, relatives=False) if each.assertion != "absent"]

    return findings


@pytest.mark.parametrize(
    ("first", "last", "course", "expected"),
    [
        ("present", "historical", "resolved", [("historical", "resolved", True)]),
        ("present", "historical", None, [("present", None, True)]),
        ("present", "absent", "ruled-out", []),
        ("present", "absent", "entered-in-error", []),
        ("present", "absent", None, [("present", None, False)]),
        ("possible", "absent", None, []),
        ("historical", "absent", "ruled-out", [("historical", None, True)]),
        ("historical", "absent", "entered-in-error", []),
        ("absent", "present", None, [("present", None, True)]),
    ],
)
def test_the_last_word_decides(findings, first, last, course, expected):
    found = findings((PNEUMONIA, first), (PNEUMONIA, last, {"course": course}))
    assert [(each.assertion, each.course, each.status_is_sure) for each in found] == expected


def test_what_comes_back_after_it_resolved_is_present(findings):
    [finding] = findings((PNEUMONIA, "historical", {"course": "resolved"}), (PNEUMONIA, "present"))
    assert (finding.assertion, finding.course) == ("present", None)


def test_only_a_narrow_denial_ends_a_suspicion_of_its_kinds(findings):
    assert findings((ASPIRATION_PNEUMONIA, "possible"), (PNEUMONIA, "absent")) == []
    assert [each.code for each in findings((CYSTITIS, "possible"), (INFECTION, "absent"))] == [CYSTITIS]


def test_doubt_about_the_status_costs_the_status_and_not_the_confidence(findings):
    doubt = {"statement_confidence": 1.0, "status_confidence": 0.55, "status_is_sure": False}
    [finding] = findings((PNEUMONIA, "present", doubt))
    assert (finding.confidence, finding.status_is_sure) == (0.9, False)


def test_a_vague_finding_becomes_evidence_for_its_kind_but_a_stated_diagnosis_stands(findings):
    [pain] = findings((PAIN, "present", {"role": Role.FINDING}), (CHEST_PAIN, "present"))
    assert (pain.code, pain.mentions, pain.spans) == (CHEST_PAIN, 2, [(0, 5), (20, 5)])
    assert len(findings((PAIN, "present", {"role": Role.FINDING}), (CHEST_PAIN, "historical"))) == 2
    assert len(findings((PNEUMONIA, "present"), (ASPIRATION_PNEUMONIA, "possible"))) == 2


@pytest.mark.parametrize("first", ["possible", "present"])
def test_a_denial_too_unsure_to_be_published_still_rules_out(findings, first):
    assert findings((PNEUMONIA, first), (PNEUMONIA, "absent", {"code": None, "course": "ruled-out"})) == []


def test_ruling_out_a_broader_or_the_backed_off_concept_counts(findings):
    ruled_out = {"course": "ruled-out"}
    assert findings((ASPIRATION_PNEUMONIA, "present"), (PNEUMONIA, "absent", ruled_out)) == []
    backed_off = (ASPIRATION_PNEUMONIA, "possible", {"code": PNEUMONIA})
    assert findings(backed_off, (ASPIRATION_PNEUMONIA, "absent", ruled_out)) == []


def test_an_old_episode_in_the_past_history_does_not_end_todays(findings):
    old = {"course": "resolved", "section": "past_history"}
    [finding] = findings((PNEUMONIA, "present", {"section": "present_illness"}), (PNEUMONIA, "historical", old))
    assert (finding.assertion, finding.course) == ("present", None)


@pytest.mark.parametrize(
    ("found", "ruled_out", "is_gone"),
    [("left", ["left"], True), ("left", [], True), ("left", ["right"], False), ("bilateral", ["left"], False)],
)
def test_an_addendum_that_rules_out_one_side_leaves_the_other(found, ruled_out, is_gone):
    finding = replace(
        bare_finding(LiveResource("1", "", None, "present", None)), details={"body_sites": [{"side": found}]}
    )
    assert finding.is_taken_back_by(Denial("1", "1", "ruled-out", ruled_out)) is is_gone
