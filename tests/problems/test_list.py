"""What a patient's list shows after a few notes."""

import pytest

from snolink.fhir.validation import first_fault
from support.ward import Ward, at, cancel, code_in, discharge, edit, note

LONG = "with a potassium of 3.1 this morning, so replete and check again"


def after(*texts):
    """Notes on consecutive days of one stay."""
    ward = Ward()
    ward.send(*(note(day, text) for day, text in enumerate(texts)))
    return ward.list()


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["[syncope/finding]", "[pneumonia/finding]", "[gout/family]", "[gout/absent]"], ""),
        (["[syncope/finding]", "[syncope]"], "syncope: active"),
        (["[syncope]", "[syncope/resolved/finding]"], "syncope: resolved"),
        (["[syncope/resolved/finding]"], ""),
        (["[embolism/possible/differential]"], ""),
        (["[pneumonia/historical]"], "pneumonia: inactive"),
    ],
)
def test_it_holds_diagnoses(texts, expected):
    assert after(*texts) == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            ["[heart failure]", "[systolic heart failure]", "[congestive heart failure]"],
            "systolic heart failure: active",
        ),
        (["[pneumonia]", "[lobar pneumonia/unsure]"], "pneumonia: active"),
        (["[pneumonia]", "[lobar pneumonia/unsure]", "Still [lobar pneumonia/unsure]"], "lobar pneumonia: active"),
        (["[pneumonia]", "[viral pneumonia/possible]"], "pneumonia: active"),
        (["[pneumonia]", "[lobar pneumonia]", "[lobar pneumonia/resolved]"], "lobar pneumonia: resolved"),
        (["[lobar pneumonia]", "[pneumonia/resolved]"], "lobar pneumonia: resolved"),
        (["[fracture]", "[hip fracture]", "[wrist fracture]"], "hip fracture: active; wrist fracture: active"),
        (["[diabetes] [ketoacidosis due to diabetes]"], "diabetes: active; ketoacidosis due to diabetes: active"),
        (["[acute systolic heart failure]"], "acute systolic heart failure: active"),
        (
            ["[acute systolic heart failure]", "[acute systolic heart failure/resolved]"],
            "systolic heart failure: active",
        ),
        (["[heart failure]", "Her [heart failure/resolved] exacerbation is over"], "heart failure: active"),
    ],
)
def test_one_problem_covers_a_concept_and_its_broader_wordings(texts, expected):
    assert after(*texts) == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["[embolism/possible]"], "embolism: active?"),
        (["[embolism/possible]", "[embolism]", "Maybe [embolism/possible]"], "embolism: active"),
        (["[embolism/possible]", "No [embolism/absent]"], "embolism: refuted"),
        (["No [embolism/absent]", "[embolism/possible]"], "embolism: active?"),
        (["[embolism/possible]", "No [lung disease/absent]"], "embolism: active?"),
        (["[hip fracture/possible]", "No [fracture/absent]"], "hip fracture: refuted"),
        (["[hip fracture]", "No [fracture/absent]"], "hip fracture: active"),
        (["[pneumonia]", "No [viral pneumonia/absent]"], "pneumonia: active"),
        (["[pneumonia]", "No [pneumonia/absent]"], "pneumonia: inactive"),
        (["[pneumonia]", "No [pneumonia/absent]", "[pneumonia/absent/ruled-out]"], "pneumonia: refuted"),
        (["[pneumonia]", "History of [pneumonia/historical]"], "pneumonia: active"),
        (["[hypokalemia]", "[hypokalemia/resolved]"], "hypokalemia: resolved"),
        (["[hypokalemia]", "[hypokalemia/resolved]", "[hypokalemia] again"], "hypokalemia: recurrence"),
        (["[hypokalemia]", "[hypokalemia/resolved]", "[hypokalemia/past_history]"], "hypokalemia: resolved"),
        (["[lymphoma]", "[lymphoma/remission]", "[lymphoma/past_history]"], "lymphoma: remission"),
        (["[lymphoma/remission]", "[lymphoma] is back"], "lymphoma: relapse"),
        (["[heart failure]", "No [heart failure/absent] on the film"], "heart failure: active"),
        (["[gout]", "[gout] flare", "No [gout/absent/assessment] today"], "gout: active"),
        (
            ["[acute systolic heart failure]", "[acute systolic heart failure/absent/entered-in-error]"],
            "acute systolic heart failure: refuted",
        ),
        (["[diabetes]", "[type 2 diabetes]", "[type 2 diabetes/absent/entered-in-error]"], "diabetes: active"),
        (["[gout]", "ADDENDUM: no [gout/absent]"], "gout: refuted"),
        (
            ["[type 2 diabetes]", "Has [type 2 diabetes]", "[diabetes/absent/ruled-out]"],
            "type 2 diabetes: refuted",
        ),
        (["[gout]", "[gout/absent/entered-in-error]", "PMH [gout/past_history]"], "gout: refuted"),
        (["[gout]", "[gout/absent/entered-in-error]", *(f"No [gout/absent] {n}" for n in range(30))], "gout: refuted"),
    ],
)
def test_the_latest_clinical_word_decides(texts, expected):
    assert after(*texts) == expected


def test_notes_of_one_day_are_ordered_by_their_own_time_however_late_they_are_edited():
    ward = Ward()
    ward.send(note(0.6, "No [embolism/absent]"), note(0.4, "[embolism/possible]"))
    ward.send(edit(0.9, 0.4, "Signed. [embolism/possible]"))
    assert ward.list() == "embolism: refuted"


def test_an_addendum_under_its_notes_id_takes_a_diagnosis_back():
    ward = Ward()
    ward.send(note(0, "[gout] [diabetes]"), note(1, "Treat the [gout]"))
    ward.send(note(2, "Addendum: [gout/absent/ruled-out]", document="d0", event="T06", written=at(0)))
    assert ward.list() == "diabetes: active; gout: refuted"


@pytest.mark.parametrize(
    ("text", "addendum", "expected"),
    [
        ("[gout] [diabetes]", "[gout/absent/ruled-out]", "diabetes: active; gout: refuted"),
        ("[gout/historical]", "[gout/absent/entered-in-error]", "gout: refuted"),
        ("[embolism]", "[lung disease/absent/ruled-out]", "embolism: refuted"),
        ("[lymphoma/possible]", "No [lymphoma/absent]", "lymphoma: refuted"),
    ],
)
@pytest.mark.parametrize("settings", [{}, {"publish_refuted": True}])
def test_what_an_addendum_takes_back_of_the_only_note_shows_as_refuted(text, addendum, expected, settings):
    messages = [note(0, text), note(2, addendum, document="d0", event="T06", written=at(0))]
    for order in (messages, messages[::-1]):
        ward = Ward(**settings)
        ward.send(*order)
        assert ward.list() == expected
        ward.send(cancel(3, 0))
        assert ward.list() == ""


def test_ruling_out_a_second_embolism_does_not_refute_the_first():
    ward = Ward()
    ward.send(note(0, "[embolism]"), note(400, "[embolism/possible]", encounter="e2"))
    assert ward.list() == "embolism: active?"
    ward.send(note(401, "[embolism/absent/ruled-out]", encounter="e2"))
    assert ward.list() == "embolism: inactive"


def test_this_years_pneumonia_is_not_given_last_years_code():
    ward = Ward()
    ward.send(note(0, "[viral pneumonia]"), note(400, "[pneumonia]", encounter="e2"))
    assert ward.list() == "pneumonia: active"


def test_a_broad_word_for_a_new_problem_does_not_wake_an_old_one():
    ward = Ward()
    ward.send(note(0, "[fracture] [wrist fracture]"), note(400, "A [fracture]. [hip fracture]", encounter="e2"))
    assert ward.list() == "hip fracture: active; wrist fracture: inactive"


class TestCopies:
    def test_a_copy_changes_nothing(self):
        ward = Ward()
        ward.send(note(0, f"1. [hypokalemia] {LONG}"), note(1, "[hypokalemia/resolved]"))
        assert ward.send(note(2, f"Slept well.\n3. [hypokalemia]  {LONG.upper()}")) == []
        assert ward.send(note(3, f"[hypokalemia] {LONG}", encounter="e2")) == []

    def test_a_copy_does_not_support_a_code(self):
        assert after("[pneumonia]", *[f"[lobar pneumonia/unsure] {LONG}"] * 3) == "pneumonia: active"

    def test_a_heading_is_judged_with_the_line_below_it(self):
        begun = ["# [hypokalemia]\nK is 3.1", "[hypokalemia/resolved]"]
        assert after(*begun, "# [hypokalemia]\nK is 3.1") == "hypokalemia: resolved"
        assert after(*begun, "# [hypokalemia]\nK is 2.8") == "hypokalemia: recurrence"

    def test_a_few_words_in_another_stay_are_no_copy(self):
        ward = Ward()
        ward.send(note(0, "[hypokalemia]"), note(1, "[hypokalemia/resolved]"), note(9, "[hypokalemia]", encounter="e2"))
        assert ward.list() == "hypokalemia: recurrence"

    def test_a_copy_becomes_the_original_when_that_is_cancelled(self):
        ward = Ward()
        ward.send(note(0, f"[gout] {LONG}"), note(1, f"[gout] {LONG}"))
        [problem] = ward.send(cancel(2, 0))
        assert (ward.list(), problem["recordedDate"]) == ("gout: active", "2031-03-02")


class TestEndings:
    STAY = "[pneumonia] [gout] [embolism/possible] [lymphoma/possible] [acute systolic heart failure]"
    ENDED = "embolism: inactive?; gout: active; lymphoma: active?; pneumonia: inactive; systolic heart failure: active"

    def test_a_discharge_ends_what_does_not_last_until_it_is_cancelled(self):
        ward = Ward()
        ward.send(note(0, self.STAY))
        during = ward.list()
        ward.send(discharge(3))
        assert ward.list() == self.ENDED
        ward.send(discharge(3.1, event="A13"))
        assert ward.list() == during
        ward.send(discharge(4))
        assert ward.list() == self.ENDED

    def test_a_late_summary_belongs_to_the_stay_and_a_later_visit_does_not(self):
        ward = Ward()
        ward.send(note(0, "[hypokalemia]", encounter=None), discharge(3), note(5, "Treated for [pneumonia]"))
        assert ward.list() == "hypokalemia: inactive; pneumonia: inactive"
        ward.send(note(9, "Still has [pneumonia]", encounter="e2"))
        assert ward.list() == "hypokalemia: inactive; pneumonia: active"

    def test_the_end_of_an_outpatient_visit_ends_nothing(self):
        ward = Ward()
        ward.send(note(0, "[pneumonia]"), discharge(0.1, patient_class="O"))
        assert ward.list() == "pneumonia: active"

    def test_so_do_later_notes_that_have_long_left_it_out(self):
        ward = Ward()
        ward.send(note(0, self.STAY))
        during = ward.list()
        assert ward.send(note(50, "Well", encounter="e2")) == []
        ward.send(note(70, "Well", encounter="e3"))
        assert ward.list() == self.ENDED
        ward.send(cancel(71, 70))
        assert ward.list() == during

    def test_a_mistyped_year_ages_nothing(self):
        ward = Ward()
        ward.send(note(0, "[pneumonia]"), note(1, "Well", written=at(3650)))
        assert ward.list() == "pneumonia: active"

    def test_an_old_archive_leaves_only_what_lasts_active(self):
        ward = Ward()
        ward.send(note(-12_000, "[pneumonia] [gout]"))
        assert ward.list() == "gout: active; pneumonia: inactive"


class TestTheCondition:
    def test_it_keeps_its_id_and_names_a_bounded_list_of_notes(self):
        ward = Ward()
        changes = ward.send(*(note(day, f"Day {day} of [{'systolic ' * (day > 0)}heart failure]") for day in range(25)))
        problem = changes[-1]
        assert {change["id"] for change in changes} == {"11444491-9e4b-872f-869e-978e1241c448"}
        assert first_fault(problem) is None
        assert problem["category"][0]["coding"][0]["code"] == "problem-list-item"
        assert code_in(problem, "verificationStatus") == "unconfirmed"
        assert [label["code"] for label in problem["meta"]["security"]] == ["AIAST"]
        notes = [each["detail"][0]["identifier"]["value"] for each in problem["evidence"]]
        assert notes == ["d0", *(f"d{day}" for day in range(16, 25))]
        extensions = {each["url"].rpartition("/")[2]: each for each in problem["extension"]}
        assert (problem["recordedDate"], extensions["last-noted"]["valueDateTime"]) == ("2031-03-01", "2031-03-25")
        steps = [step["extension"][0]["valueCoding"] for step in extensions["confidence-traversal"]["extension"]]
        assert [step["display"] for step in steps] == ["finding", "heart failure", "systolic heart failure"]

    def test_it_is_worked_out_again_and_withdrawn_with_its_evidence(self):
        ward = Ward()
        ward.send(note(0, "[pneumonia] [gout]"), note(1, "[lobar pneumonia]"), note(2, "[pneumonia/resolved]"))
        ward.send(cancel(3, 2))
        assert ward.list() == "gout: active; lobar pneumonia: active"
        ward.send(edit(3, 1, "Nothing"))
        assert ward.list() == "gout: active; pneumonia: active"
        retractions = ward.send(edit(4, 0, "[pneumonia] [gout]", patient="p2"))[:2]
        assert [(code_in(each, "verificationStatus"), first_fault(each)) for each in retractions] == [
            ("entered-in-error", None)
        ] * 2
        assert (ward.list(), ward.list("p2")) == ("", "gout: active; pneumonia: active")

    def test_labels_follow_the_evidence(self):
        ward = Ward()
        ward.send(note(0, "[gout]"), note(1, "Secret [gout]", confidentiality="V"))
        problem = ward.send(*(note(day, f"[gout] {day}", confidentiality="R") for day in range(2, 30)))[-1]
        assert [label["code"] for label in problem["meta"]["security"]] == ["AIAST", "V"]
        [problem] = ward.send(cancel(31, 1))
        assert [label["code"] for label in problem["meta"]["security"]] == ["AIAST", "R"]

    def test_it_is_a_draft_until_a_signed_note_says_it(self):
        ward = Ward()
        [draft] = ward.send(note(0, "[gout]", completion="PA"))
        [signed] = ward.send(note(1, None, document="d0", event="T03"))
        assert (draft["meta"]["tag"][0]["code"], signed["meta"].get("tag")) == ("draft", None)

    def test_a_held_correction_only_takes_away(self):
        ward = Ward(hold_drafts=True)
        ward.send(note(0, "[gout] [pneumonia/resolved] [diabetes]"))
        ward.send(edit(1, 0, "[gout] [pneumonia/resolved] [lymphoma]", completion="PA"))
        assert ward.list() == "gout: active; pneumonia: resolved"

    def test_republishing_refills_a_consumer_that_lost_its_output(self):
        ward, messages = Ward(), [note(0, "[gout]"), note(1, "[diabetes]"), cancel(2, 1)]
        ward.send(*messages)
        published, ward.problems = ward.problems, {}
        assert ward.send(*messages) == []
        ward.restart(republish=True)
        ward.send(*messages)
        assert ward.problems == published
