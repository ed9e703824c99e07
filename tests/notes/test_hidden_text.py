"""Text outside a note's usual place: in a text box or footnote, a coded value, an Observation or a narrative."""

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


def test_a_footnote_in_a_table_leaves_its_statuses_whole():
    rows = [("Problem", "Status"), ("Asthma", "Resolved*"), ("Acne", "Resolved")]
    rtf = "".join(rf"\trowd {problem}\cell {status}\cell\row " for problem, status in rows).replace("*", FOOTNOTE)
    table = "".join("<tr>" + "".join(f"<tc><p><t>{cell}</t></p></tc>" for cell in row) + "</tr>" for row in rows)
    table = table.replace("*</t>", '</t><footnoteReference w:id="1"/>')
    for file in (rf"{{\rtf1\ansi {rtf}}}", word_with_footnotes(f"<tbl>{table}</tbl>")):
        lines = [line for line in one(file, patient="p1").text.splitlines() if line]
        assert lines[-3:] == ["Asthma (resolved)", "Acne (resolved)", "Has gout."]


def test_a_word_text_box_is_read_after_its_line():
    box = "<r><pict><txbxContent><p><r><t>Has gout.</t></r></p></txbxContent></pict></r>"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("word/document.xml", f"<document><p><r><t>No </t></r>{box}<r><t>acne.</t></r></p></document>")
    assert one(file.getvalue(), patient="p1").text == "No acne.\nHas gout."


FOOTNOTE = r"{\footnote \pard\plain \s16{\cs17\super \chftn }{ Has gout.}}"


@pytest.mark.parametrize(
    ("anchor", "added"),
    [
        (r"{\super \chftn " + FOOTNOTE + "}", "Has gout.\n"),
        (r"\chftn{\*\footnote\ftnalt Has gout.\par And asthma.}", "Has gout.\nAnd asthma.\n"),
        (r"{\footnote Has {\strike acne}gout.}", "Has gout.\n"),
        (r"{\deleted\super \chftn " + FOOTNOTE + "}", ""),
        (r"{\header " + FOOTNOTE + "}", ""),
        (SHAPE.replace("Has gout.", "Acne." + FOOTNOTE) % "", "Acne.\nHas gout.\n"),
        (r"\'02", ""),
    ],
    ids=["footnote", "endnote", "struck-within", "deleted", "in-header", "in-text-box", "number-alone"],
)
def test_an_rtf_footnote_is_read_after_its_line(anchor, added):
    note = one(rf"{{\rtf1\ansi No evidence of {anchor}pneumonia.\par Seen today.}}", patient="p1")
    assert note.text == f"No evidence of pneumonia.\n{added}Seen today."


@pytest.mark.parametrize(
    ("anchor", "outcome"),
    [
        ('<r><footnoteReference w:id="1"/></r>', "No acne.\nHas gout.\nSeen today."),
        ('<r><endnoteReference w:id="1"/></r>', "No acne.\nHas asthma.\nSeen today."),
        ('<r><footnoteReference w:id="1"/></r>' * 2, "No acne.\nHas gout.\nSeen today."),
        ('<del><r><footnoteReference w:id="1"/></r></del>', "No acne.\nSeen today."),
        ('<r><footnoteReference w:id="2"/></r>', "rejected: malformed"),
    ],
    ids=["footnote", "endnote", "twice", "deleted", "missing"],
)
def test_a_word_footnote_is_read_after_its_line(anchor, outcome):
    body = f"<p><r><t>No </t></r>{anchor}<r><t>acne.</t></r></p><p><r><t>Seen today.</t></r></p>"
    assert outcomes(read(word_with_footnotes(body), patient="p1")) == [outcome]


def word_with_footnotes(body):
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("word/document.xml", f"<document {namespace}>{body}</document>")
        for kind, words in ("footnote", "Has gout."), ("endnote", "Has asthma."):
            note = f'<{kind} w:id="1"><p><r><{kind}Ref/></r><r><t> {words}</t></r></p></{kind}>'
            package.writestr(f"word/{kind}s.xml", f"<{kind}s {namespace}>{note}</{kind}s>")
    return file.getvalue()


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


def report_with_panels(place, observations, release="R4"):
    """Its one result is the first of the observations, whose `members` are their ids."""
    prefix = "#" if place == "contained" else "Observation/"
    resources = []
    for name, elements in observations.items():
        resource = {"resourceType": "Observation", "id": name} | elements
        members = [{"reference": prefix + member} for member in resource.pop("members", ())]
        related = [{"type": "has-member", "target": member} for member in members]
        resources.append(resource | ({"hasMember": members} if release == "R4" else {"related": related}))
    record = report(result=[{"reference": prefix + resources[0]["id"]}])
    if place == "contained":
        return record | {"contained": resources}
    record["padding"] = "x" * 2**20 * (place == "large bundle")
    return {"resourceType": "Bundle", "entry": [{"resource": each} for each in (record, *resources)]}


@pytest.mark.parametrize("release", ["R4", "STU3"])
@pytest.mark.parametrize("place", ["contained", "bundle", "large bundle"])
def test_a_panels_members_are_read_once_and_under_its_heading(place, release):
    observations = {
        "all": {"members": ["family", "lungs", "void", "lungs"]},
        "family": {"code": {"text": "Family history"}, "members": ["mother"]},
        "mother": {"code": {"text": "Diagnosis"}, "valueCodeableConcept": {"text": "Asthma"}},
        "lungs": {"code": {"text": "Lungs"}, "valueString": "A small nodule.", "members": ["all"]},
        "void": {"status": "entered-in-error", "members": ["edema"]},
        "edema": {"valueString": "Edema."},
    }
    note = one(report_with_panels(place, observations, release))
    assert note.text == "Family history:\nAsthma\n\nNarrative:\nA small nodule."


def test_a_member_that_the_report_lists_too_is_read_under_its_panel():
    observations = {
        "all": {"code": {"text": "Family history"}, "members": ["one"]},
        "one": {"valueString": "Has gout."},
    }
    record = report_with_panels("contained", observations)
    record["result"].insert(0, {"reference": "#one"})
    assert one(record).text == "Family history:\nHas gout."


def test_a_report_with_a_member_missing_is_not_read_in_part():
    observations = {"all": {"members": ["lungs", "missing"]}, "lungs": {"valueString": "A small nodule."}}
    assert outcomes(read(report_with_panels("bundle", observations))) == ["rejected: unsupported"]
