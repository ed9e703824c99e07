"""Documents with different ids that stand for one note."""

import base64
import itertools

import pytest

from support.charting import Chart, name
from support.reading import one, read


def cda(number, text, patient="p1", header=""):
    return f"""<ClinicalDocument xmlns="urn:hl7-org:v3"><id root="1.2" extension="{text}"/>
    <setId root="1.3" extension="s1"/><versionNumber value="{number}"/>{header}
    <recordTarget><patientRole><id root="1.4" extension="{patient}"/></patientRole></recordTarget>
    <component><structuredBody><component><section><text>{text}</text></section></component></structuredBody></component>
    </ClinicalDocument>"""


def fhir(kind, text="gout", **elements):
    attachment = {"data": base64.b64encode(text.encode()).decode()}
    body = {"presentedForm": [attachment]} if kind == "DiagnosticReport" else {"content": [{"attachment": attachment}]}
    whose = {"subject": {"reference": "Patient/p1"}, "encounter": {"reference": "Encounter/e1"}}
    return {"resourceType": kind, "id": "1"} | whose | body | elements


def in_any_order(*records, **settings):
    results = []
    for order in itertools.permutations(map(one, records)):
        chart = Chart(**settings)
        chart.send(*order)
        assert chart.send(*order) == []
        results.append(sorted(chart.standing().values(), key=lambda each: (name(each), each["id"])))
    assert all(result == results[0] for result in results)
    return results[0]


APPENDS = '<relatedDocument typeCode="APND"><parentDocument><id root="1.2" extension="gout"/></parentDocument></relatedDocument>'  # noqa: E501


@pytest.mark.parametrize(
    ("others", "standing"),
    [
        ([cda(2, "asthma"), cda(10, "anemia")], ["anemia"]),
        ([cda(1, "asthma")], ["asthma", "gout"]),
        ([cda(2, "asthma", patient="p2")], ["asthma", "gout"]),
        ([cda(2, "asthma", header=APPENDS)], ["asthma", "gout"]),
    ],
    ids=["later", "same-number", "other-patient", "addendum"],
)
def test_the_highest_version_of_a_cda_set_stands(others, standing):
    assert [name(each) for each in in_any_order(cda(1, "gout"), *others)] == standing


REPORT, REFERENCE = fhir("DiagnosticReport"), fhir("DocumentReference")


def test_a_report_stands_for_its_twin():
    [condition] = in_any_order(REPORT, REFERENCE)
    assert condition["evidence"][0]["detail"] == [{"reference": "DiagnosticReport/1"}]


def test_the_twin_that_is_secret_or_excluded_decides():
    [condition] = in_any_order(REPORT, REFERENCE | {"securityLabel": [{"coding": [{"code": "V"}]}]})
    assert condition["meta"]["security"][-1]["code"] == "V"
    assert in_any_order(REPORT, REFERENCE | {"type": {"text": "PSY"}}, exclude_note_types="PSY") == []


def test_a_reports_conclusion_is_published_under_the_label_of_its_twin():
    conditions = in_any_order(REPORT | {"conclusion": "asthma"}, REFERENCE | {"securityLabel": [{"text": "V"}]})
    assert [(name(each), each["meta"]["security"][-1]["code"]) for each in conditions] == [
        ("asthma", "V"),
        ("gout", "V"),
    ]


def test_an_addendum_in_fhir_or_cda_takes_back_what_it_rules_out():
    appends = [{"code": "appends", "target": {"reference": "DocumentReference/1"}}]
    addendum = fhir("DocumentReference", "gout/absent/ruled-out", id="2", relatesTo=appends)
    assert in_any_order(REFERENCE, addendum) == in_any_order(REPORT, REFERENCE, addendum) == []
    assert in_any_order(cda(1, "gout"), cda(2, "gout/absent/ruled-out", header=APPENDS)) == []


def test_a_twin_that_is_labelled_later_labels_the_report():
    labelled = REFERENCE | {"securityLabel": [{"coding": [{"code": "V"}]}], "meta": {"versionId": "2"}}
    [condition] = in_any_order(REPORT, REFERENCE | {"meta": {"versionId": "1"}}, labelled)
    assert condition["meta"]["security"][-1]["code"] == "V"


@pytest.mark.parametrize("twin", [REPORT, REFERENCE])
def test_withdrawing_either_twin_withdraws_the_note(twin):
    assert in_any_order(REPORT, REFERENCE, twin | {"status": "entered-in-error"}) == []


def test_a_report_with_a_conclusion_stands_for_the_twin_that_has_only_its_attachment():
    report = REPORT | {"conclusion": "asthma"}
    conditions = in_any_order(report, REFERENCE)
    assert [name(each) for each in conditions] == ["asthma", "gout"]
    assert {each["evidence"][0]["detail"][0]["reference"] for each in conditions} == {"DiagnosticReport/1"}
    assert in_any_order(report, REFERENCE, REFERENCE | {"status": "entered-in-error"}) == []

    chart = Chart()
    chart.send(*read({"resourceType": "Bundle", "entry": [{"resource": REFERENCE}, {"resource": report}]}))
    assert sorted(map(name, chart.output)) == ["asthma", "gout"]


@pytest.mark.parametrize(("twin", "other"), [(REPORT, REFERENCE), (REFERENCE, REPORT)])
def test_a_twin_that_is_reinstated_brings_the_note_back(twin, other):
    first, second, third = ({"meta": {"versionId": str(number)}} for number in (1, 2, 3))
    [condition] = in_any_order(other, twin | first, twin | second | {"status": "entered-in-error"}, twin | third)
    assert condition["evidence"][0]["detail"] == [{"reference": "DiagnosticReport/1"}]


@pytest.mark.parametrize(
    "other",
    [
        REPORT | {"encounter": {"reference": "Encounter/e2"}},
        REFERENCE | {"id": "2"},
        fhir("DiagnosticReport", "gout x"),
    ],
)
def test_other_notes_are_no_twins(other):
    assert len(in_any_order(REFERENCE, other)) == 2
