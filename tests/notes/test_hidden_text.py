"""Text that stands outside a note's usual place: in a text box, a coded value, an Observation or a narrative."""

import io
import zipfile

import pytest

from support import hl7
from support.reading import one, outcomes, read

SHAPE = r"{\shp{\*\shpinst\shpleft0{\sp{\sn shapeType}{\sv 202}}{\shptxt \pard Has gout.\par}}%s}"
OLD_SHAPE = r"{\*\do\dobxcolumn{\dptxbxtext\pard Has gout.\par}}"


@pytest.mark.parametrize(
    ("drawing", "boxes"),
    [
        (SHAPE % "", 1),
        (SHAPE % (r"{\shprslt" + OLD_SHAPE + "}"), 1),
        (OLD_SHAPE, 1),
        (r"{\shpgrp{\*\shpinst" + SHAPE % "" * 2 + "}}", 2),
        (r"{\header " + SHAPE % "" + "}", 0),
        (SHAPE.replace("Has", r"\strike Has") % "", 0),
    ],
)
def test_an_rtf_text_box_is_read_once_after_its_line(drawing, boxes):
    note = one(rf"{{\rtf1\ansi No evidence of {drawing}pneumonia.\par Seen today.}}", patient="p1")
    assert note.text == "No evidence of pneumonia.\n" + "Has gout.\n" * boxes + "Seen today."


def test_a_word_text_box_is_read_after_its_line():
    box = "<r><pict><txbxContent><p><r><t>Has gout.</t></r></p></txbxContent></pict></r>"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("word/document.xml", f"<document><p><r><t>No </t></r>{box}<r><t>acne.</t></r></p></document>")
    assert one(file.getvalue(), patient="p1").text == "No acne.\nHas gout."


@pytest.mark.parametrize(
    ("value", "outcome"),
    [
        (r"CF|71020^CXR||79989^\H\Heart:\N\\.br\Enlarged.^99X", "Heart:\nEnlarged."),
        ("CF|71020^CXR||79989^^99X", "rejected: unsupported"),
        ("CE|71020&IMP^Chest||^Mass, left lower lobe", "Mass, left lower lobe"),
        ("CWE|22637-3^Path Dx^LN||M10.9^Gout^I10~L70^Acne^I10^^^^^^Bad acne", "Final diagnosis:\nGout\nBad acne"),
        ("CE|29308-4^Diagnosis^LN||90560007^Gout^SCT", "Gout"),
        ("CE|IMP||Gout", "Gout"),
        ("CE|1^Impression||N^Negative", "skipped: no-text"),
        ("CWE|1^Differential diagnosis||1^Gout", "skipped: no-text"),
        ("CWE|1^Condition tested for||1^Cystic fibrosis", "skipped: no-text"),
    ],
)
def test_a_coded_value_is_read_where_it_states_a_finding(value, outcome):
    message = hl7.oru(None, document="r1", patient="p1") + f"OBX|1|{value}||||||F\r".encode()
    assert outcomes(read(message)) == [outcome]


def report(**elements):
    return {"resourceType": "DiagnosticReport", "id": "r1", "subject": {"reference": "Patient/p1"}} | elements


def narrative(status, words):
    return {"status": status, "div": f'<div xmlns="http://www.w3.org/1999/xhtml"><p>{words}</p></div>'}


RESULT, RADIOLOGY = [{"reference": "Observation/o1"}], [{"coding": [{"code": "RAD"}]}]


@pytest.mark.parametrize(
    ("elements", "outcome"),
    [
        ({"text": narrative("additional", "Gout")}, "Gout"),
        ({"text": narrative("additional", "Gout"), "resourceType": "DocumentReference"}, "Gout"),
        ({"text": narrative("additional", "Gout"), "conclusion": "Acne"}, "Gout\n\nAcne"),
        ({"text": narrative("generated", "Has gout.")}, "Has gout."),
        ({"text": narrative("generated", "Has gout."), "result": RESULT, "category": RADIOLOGY}, "Has gout."),
        ({"text": narrative("generated", "A test for gout."), "conclusion": "Acne"}, "Acne"),
        ({"text": narrative("generated", "A test for gout."), "result": RESULT}, "skipped: no-text"),
        ({"text": narrative("generated", "Generated Narrative: a test for gout.")}, "skipped: no-text"),
        ({"text": narrative("generated", "Hepatitis B panel")}, "skipped: no-text"),
        ({"text": narrative("empty", "No text was given.")}, "skipped: no-text"),
        ({"result": RESULT, "category": RADIOLOGY}, "rejected: unsupported"),
    ],
)
def test_a_narrative_is_read_unless_it_only_renders_the_resource(elements, outcome):
    assert outcomes(read(report(**elements))) == [outcome]


@pytest.mark.parametrize("place", ["contained", "bundle", "large bundle"])
def test_a_report_is_read_from_its_observations(place):
    values = [
        {"code": {"text": "Reason for exam"}, "valueString": "Pneumonia?"},
        {"code": {"text": "Lungs"}, "valueString": "A small nodule."},
        {"code": {"text": "Lungs"}, "valueString": "Edema.", "status": "entered-in-error"},
        {"code": {"text": "Influenza"}, "valueString": "Not detected"},
        {"code": {"text": "Tested for"}, "valueCodeableConcept": {"text": "Tuberculosis"}},
        {"component": [{"code": {"text": "Impression"}, "valueCodeableConcept": {"text": "Emphysema"}}]},
    ]
    observations = [{"resourceType": "Observation", "id": f"o{n}"} | value for n, value in enumerate(values)]
    prefix = "#" if place == "contained" else "Observation/"
    record = report(result=[{"reference": prefix + each["id"]} for each in observations])
    if place == "contained":
        record["contained"] = observations
    else:
        record["padding"] = "x" * 2**20 * (place == "large bundle")
        record = {"resourceType": "Bundle", "entry": [{"resource": each} for each in (record, *observations)]}
    assert one(record).text == "Indication:\nPneumonia?\n\nNarrative:\nA small nodule.\n\nEmphysema"
