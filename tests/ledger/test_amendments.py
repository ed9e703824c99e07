"""Addenda and corrections that hold only part of their document."""

import itertools

import pytest

from snolink.ledger.entry import decode_entry
from support import hl7, ward
from support.charting import Chart, status
from support.reading import one


def at(hour):
    return f"20310304{hour:02}0000"


def mdm(text, hour, event="T02", **fields):
    return one(hl7.mdm(text, **{"document": "d1", "patient": "p1"} | fields, event=event, time=at(hour)))


def oru(hour, status, *values):
    """Each value is `set id|OBX-3|OBX-4|text|OBX-11`, or a whole NTE."""
    observations = [v if v[:3] == "NTE" else "OBX|{}|TX|{}|{}|{}||||||{}".format(*v.split("|")) for v in values]
    segments = ["PID|1||p1^^^HOSP", hl7.segment("OBR", {3: "r1", 22: at(hour), 25: status}), *observations]
    return one(hl7.message("ORU^R01", segments, time=at(hour)))


def in_any_order(*events, **settings):
    """What stands, which must not depend on the order, nor change when all is sent again."""
    results = set()
    for order in itertools.permutations(events):
        chart = Chart(**settings)
        chart.send(*order)
        assert chart.send(*order) == []
        results.add(" ".join(chart.names()))
    [result] = results
    return result


REPORT = oru(9, "F", "1|FIND|1|gout|F", "2|IMP|1|asthma gout|F")


@pytest.mark.parametrize(
    ("later", "standing"),
    [
        ([mdm("asthma", 10, "T06")], "asthma gout"),
        ([mdm("asthma", 10, "T06", parent="d1"), mdm("gout anemia", 11, "T06")], "anemia asthma gout"),
        ([mdm("asthma", 10, "T06"), mdm("anemia", 11, "T08")], "anemia"),
        ([mdm("anemia", 10, "T08"), mdm("asthma", 11, "T06")], "anemia asthma"),
        ([mdm("asthma", 10, "T06"), mdm(None, 11, "T11")], ""),
    ],
)
def test_an_addendum_under_its_parents_id_adds(later, standing):
    assert in_any_order(mdm("gout", 9), *later) == standing


RULED_OUT, IN_ERROR = "/absent/ruled-out", "/absent/entered-in-error"


@pytest.mark.parametrize(
    ("texts", "standing"),
    [
        (["gout asthma", f"gout{RULED_OUT}"], "asthma"),
        (["gout asthma", f"gout{IN_ERROR}"], "asthma"),
        (["gout/possible", f"gout{RULED_OUT}"], ""),
        (["gout", "gout/absent"], "gout"),
        (["gout/historical", f"gout{RULED_OUT}"], "gout"),
        (["gout/historical", f"gout{IN_ERROR}"], ""),
        (["gout/historical", "gout/possible", f"gout{RULED_OUT}"], "gout"),
        (["lobar", f"pneumonia{IN_ERROR}"], ""),
        (["lobar", f"pneumonia{RULED_OUT}"], ""),
        (["pneumonia", f"lobar{RULED_OUT}"], "pneumonia"),
        (["lobar/possible", "pneumonia/absent"], ""),
        (["pneumonia>lobar", f"lobar{IN_ERROR}"], ""),
        (["asthma", "gout", f"gout{RULED_OUT}"], "asthma"),
        (["gout", f"gout{RULED_OUT}", "It is gout"], "gout"),
        (["gout", f"gout{RULED_OUT} but then gout"], "gout"),
    ],
)
def test_an_addendum_takes_back_what_it_rules_out_or_calls_an_error(texts, standing):
    addenda = [mdm(text, hour, "T06") for hour, text in enumerate(texts[1:], 10)]
    assert in_any_order(mdm(texts[0], 9), *addenda) == standing
    assert in_any_order(mdm(" ".join(texts), 9)) == standing, "the same words in one note"


def addendum(text, hour, document="a1", **fields):
    return mdm(text, hour, "T06", **{"document": document, "parent": "d1"} | fields)


@pytest.mark.parametrize(
    ("later", "standing"),
    [
        ([addendum(f"gout{RULED_OUT}", 10)], "asthma"),
        ([addendum("gout/absent", 10)], "asthma gout"),
        ([addendum(f"gout{RULED_OUT}", 10, patient="p2")], "asthma gout"),
        ([addendum(f"gout{RULED_OUT}", 10), mdm(None, 11, "T11", document="a1")], "asthma gout"),
        ([addendum(f"gout{RULED_OUT}", 10), mdm(f"asthma{IN_ERROR}", 11, "T08", document="a1")], "gout"),
        ([addendum(f"gout{RULED_OUT}", 10), mdm("gout lobar", 11, "T08")], "lobar"),
        ([addendum(f"gout{RULED_OUT}", 10), addendum("gout", 11, "a2")], "asthma gout"),
        ([addendum("lobar", 10), addendum(f"pneumonia{IN_ERROR}", 11, "a2")], "asthma gout"),
        ([addendum("lobar", 10), addendum(f"gout{IN_ERROR}", 11, "a2", parent="a1")], "asthma lobar"),
        ([mdm(f"Addendum: gout{RULED_OUT}", 10, document="a1", parent="d1")], "asthma"),
        ([mdm(f"gout{RULED_OUT}", 10, document="a1", parent="d1")], "asthma gout"),
    ],
)
def test_an_addendum_with_its_own_id_takes_back_while_it_stands(later, standing):
    assert in_any_order(mdm("gout asthma", 9), *later) == standing


def test_an_addendum_for_another_patient_is_rejected_until_its_document_moves():
    chart = Chart()
    chart.send(mdm("gout", 9), mdm("asthma", 11, "T06", patient="p2"))
    assert [(change.outcome, change.reason) for change in chart.changes[1:]] == [("rejected", "id-clash")]
    assert (chart.names("p1"), chart.names("p2")) == (["gout"], [])
    chart.send(mdm("gout", 10, "T08", patient="p2"))
    assert (chart.names("p1"), chart.names("p2")) == ([], ["asthma", "gout"])


def test_an_addendum_finds_its_own_patients_document_among_those_with_its_id():
    for order in itertools.permutations([mdm("gout", 9), mdm("lobar", 10, patient="p2"), mdm("asthma", 11, "T06")]):
        chart = Chart()
        chart.send(*order)
        assert (chart.names("p1"), chart.names("p2")) == (["asthma", "gout"], ["lobar"])


def test_an_addendum_leaves_a_relatives_finding():
    assert in_any_order(mdm("gout/family/MTH", 9), mdm(f"gout{IN_ERROR}", 10, "T06"), format="bundle") == "gout"


@pytest.mark.parametrize(("added", "verdict"), [("gout/absent", "unconfirmed"), (f"gout{RULED_OUT}", "refuted")])
def test_where_denials_are_published_a_mere_one_in_an_addendum_refutes_nothing(added, verdict):
    chart = Chart(publish_refuted=True)
    chart.send(mdm("gout", 9), mdm(added, 10, "T06"))
    assert [status(resource) for resource in chart.standing().values()] == [verdict]


def test_a_comment_that_is_replaced_takes_nothing_back():
    comments = oru(10, "C", f"NTE|1||gout{IN_ERROR}"), oru(11, "C", "NTE|1||Called to the ward")
    assert in_any_order(REPORT, comments[0]) == "asthma"
    assert in_any_order(REPORT, *comments) == "asthma gout"


@pytest.mark.parametrize(
    ("between", "standing"),
    [([], "asthma gout"), ([mdm("anemia", 11, "T08")], "gout"), ([mdm(None, 11, "T11")], "gout")],
)
@pytest.mark.parametrize("completion", ["PA", "AU"])
def test_a_change_of_status_that_repeats_the_note_keeps_its_addendum(between, standing, completion):
    first, again = mdm("gout", 9, completion=completion), mdm("gout", 12, "T04", written=at(9))
    assert in_any_order(first, mdm("asthma", 10, "T06"), *between, again) == standing


def test_an_addendum_that_overtakes_a_cancellation_does_not_save_its_note():
    assert in_any_order(mdm("gout", 9), mdm(None, 10, "T11"), mdm("asthma", 11, "T06")) == "asthma"


def test_an_entry_does_not_grow_with_each_repeat_of_its_note():
    chart, sizes = Chart(), []
    chart.send(mdm("gout", 0), mdm("asthma", 1, "T06"))
    for hour in range(2, 24):
        chart.send(mdm("gout", hour, "T04"))
        sizes += [len(decode_entry(entry).history) for entry in chart.entries.values()]
    assert (sizes[-1], chart.names()) == (sizes[-10], ["asthma", "gout"])


def test_an_addendum_is_as_secret_and_as_excluded_as_its_note():
    published = Chart().send(mdm("gout", 9, confidentiality="V"), mdm("asthma", 10, "T06"))
    assert {"V"} <= {label["code"] for label in published[-1]["meta"]["security"]}
    assert Chart(exclude_note_types="PSY").send(mdm("gout", 9, note_type="PSY"), mdm("asthma", 10, "T06")) == []


@pytest.mark.parametrize(
    ("later", "standing"),
    [
        ([oru(10, "C", "2|IMP|1|anemia|C")], "anemia gout"),
        ([oru(10, "C", "2|IMP|1|anemia|F")], "anemia gout"),
        ([oru(10, "C", "1|FIND|1|anemia|C")], "anemia asthma gout"),
        ([oru(10, "C", "1|FIND|1||U", "2|IMP|1|anemia|C")], "anemia gout"),
        ([oru(10, "C", "1|FIND|1|lobar|C"), oru(11, "C", "2|IMP|1|anemia|C")], "anemia lobar"),
        ([oru(10, "C", "2|IMP|1|lobar|C"), oru(11, "C", "2|IMP|1|anemia|C")], "anemia gout"),
        ([oru(10, "C", "1|FIND|1|lobar|C", "2|IMP|1|anemia|C")], "anemia lobar"),
        ([oru(10, "C", "1|IMP|1|anemia|F")], "anemia"),
        ([oru(10, "C", "1|OTHER|1|anemia|C")], "anemia"),
        ([oru(10, "C", "1|OTHER|1|Addendum: anemia|C")], "anemia asthma gout"),
        ([oru(10, "C", "NTE|1||Called to the ward")], "asthma gout"),
    ],
)
def test_a_correction_replaces_the_parts_that_it_holds(later, standing):
    assert in_any_order(REPORT, *later) == standing


@pytest.mark.parametrize(
    ("later", "standing"),
    [
        ([oru(10, "C", "2|IMP|1||D")], "gout"),
        ([oru(9, "C", "2|IMP|1||D")], "gout"),
        ([oru(10, "C", "1|FIND|1||W", "2|IMP|1||W")], ""),
        ([oru(10, "C", "1|OTHER|1||D")], ""),
        ([oru(10, "C", "2|IMP|1||D"), oru(11, "C", "1|FIND|1||D")], ""),
        ([oru(10, "C", "2|IMP|1||D"), oru(11, "X")], ""),
        ([oru(10, "C", "2|IMP|1||D"), oru(11, "C", "1|FIND|1|anemia|C")], "anemia"),
        ([oru(10, "C", "1|FIND|1|anemia|C"), oru(11, "C", "2|IMP|1||D")], "anemia"),
        ([oru(10, "C", "2|IMP|1|anemia|C"), oru(11, "C", "2|IMP|1||D")], "gout"),
        ([oru(10, "C", "2|IMP|1||D"), oru(11, "F", "1|FIND|1|lobar|F", "2|IMP|1|anemia|F")], "anemia lobar"),
        ([oru(10, "F", "1|IMP|1|anemia|F"), oru(11, "C", "1|IMP|1||D")], ""),
    ],
)
def test_a_deleted_value_takes_only_its_own_findings(later, standing):
    assert in_any_order(REPORT, *later) == standing


def test_a_deletion_of_some_lines_leaves_the_report_in_either_order():
    report = oru(9, "F", "1|RPT|1|gout|F", "2|RPT|2|asthma|F")
    assert in_any_order(report, oru(10, "C", "2|RPT|2||D")) == "asthma gout"


@pytest.mark.parametrize("value", ["3|COMMENT||anemia|C", "3|COMMENT|1|anemia|C", "3|COMMENT|||D"])
def test_a_change_to_a_later_value_that_the_report_never_had_leaves_it_standing(value):
    chart, change = Chart(), oru(10, "C", value)
    chart.send(REPORT, change)
    assert chart.changes[-1].rejected.reason == "partial-correction"
    assert in_any_order(REPORT, change) == "asthma gout"


def test_a_deletion_does_not_bring_back_a_cancelled_report():
    for first_two in itertools.permutations([oru(10, "X"), oru(11, "C", "2|IMP|1||D")]):
        assert Chart().send(*first_two, REPORT) == []


def test_a_report_in_comments_is_corrected_like_any_other():
    assert in_any_order(oru(9, "F", "NTE|1||gout"), oru(10, "C", "NTE|1||asthma")) == "asthma"


@pytest.mark.parametrize(
    ("values", "standing"),
    [
        (["1|RPT|2|lobar|C"], None),
        (["2|RPT||lobar|C"], None),
        (["1|RPT|1|lobar|C"], None),
        (["2|RPT|2||D"], None),
        (["1|RPT|1|lobar|C", "2|RPT|2|gout|C"], ["gout", "lobar"]),
        (["1|RPT||lobar|C"], ["lobar"]),
    ],
)
def test_some_lines_of_a_text_are_rejected_but_a_shorter_text_is_not(values, standing):
    chart = Chart()
    chart.send(oru(9, "F", "1|RPT|1|gout|F", "2|RPT|2|asthma|F", "3|RPT|3|anemia|F"), oru(10, "C", *values))
    assert chart.names() == (standing or ["anemia", "asthma", "gout"])
    assert (chart.changes[-1].reason == "partial-correction") is (standing is None)


def test_a_replacement_without_its_parent_needs_the_id_of_a_known_document():
    chart = Chart()
    assert chart.send(mdm("gout", 9), mdm("asthma", 10, "T10", document="d2"))[1:] == []
    assert chart.changes[-1].rejected.reason == "no-document-id"
    chart.send(mdm("asthma", 10, "T10"))
    assert chart.names() == ["asthma"]


@pytest.mark.parametrize("vague", ["20310304", "2031030410", "203103041030"])
@pytest.mark.parametrize(("text", "event", "standing"), [("asthma", "T08", "asthma"), (None, "T11", "")])
def test_a_change_with_a_vague_time_follows_a_note_within_that_time(vague, text, event, standing):
    original = hl7.mdm("gout", document="d1", patient="p1", time="20310304103045-0500")
    change = hl7.mdm(text, document="d1", patient="p1", event=event, time=vague + "-0500" * (len(vague) > 8))
    assert in_any_order(one(original), one(change)) == standing


def test_a_correction_that_is_too_long_to_read_still_supersedes():
    chart, correction = Chart(), hl7.mdm("asthma anemia", document="d1", patient="p1", event="T08", time=at(10))
    chart.send(mdm("gout", 9), one(correction, max_note_characters=10))
    assert chart.names() == []
    chart.send(one(correction))
    assert chart.names() == ["anemia", "asthma"]


def test_an_addendum_with_its_own_id_takes_back_under_a_merged_patient_id():
    sent = [
        ward.note(0, "[gout] [diabetes]"),
        ward.note(1, "[gout/absent/ruled-out]", patient="p2", event="T06", parent="d0"),
        ward.merge(2, "p1", "p2"),
    ]
    for order in itertools.permutations(sent):
        hospital = ward.Ward(3, listing=False)
        hospital.send(*order)
        assert hospital.filed() == [("p2", "diabetes")]
