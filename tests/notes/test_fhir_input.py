import base64

import pytest

from support.charting import Chart, name
from support.reading import one, outcomes, pdf, read


def attachment(data, content_type="text/plain"):
    return {"contentType": content_type, "data": base64.b64encode(data).decode()}


def reference(data=b"Gout", content_type="text/plain", **elements):
    content = [{"attachment": attachment(data, content_type)}]
    return {
        "resourceType": "DocumentReference",
        "id": "d1",
        "subject": {"reference": "Patient/p1"},
        "content": content,
    } | elements


def report(**elements):
    return {"resourceType": "DiagnosticReport", "id": "r1", "subject": {"reference": "Patient/p1"}} | elements


def bundle(*resources):
    return {
        "resourceType": "Bundle",
        "entry": [{"fullUrl": f"urn:uuid:{n}", "resource": r} for n, r in enumerate(resources)],
    }


@pytest.mark.parametrize(
    ("data", "content_type"),
    [
        ("Ménière".encode("latin-1"), "text/plain; charset=ISO-8859-1"),
        ("Ménière".encode("utf-16"), 'text/plain;charset="utf-16"'),
        ("Ménière".encode("utf-16"), "text/plain"),
        (b"M&eacute;ni&#232;re", "text/html"),
        (rb"{\rtf1\ansi\ansicpg1252 M\'e9ni\u232?re}", "application/rtf"),
    ],
)
def test_attachments(data, content_type):
    assert one(reference(data, content_type)).text == "Ménière"


@pytest.mark.parametrize(
    ("resource", "expected"),
    [
        (reference(pdf("Gout"), "application/octet-stream"), "Gout"),
        (reference(b"GIF89a", "image/gif"), "rejected: unsupported"),
        (reference(b"Gout", "application/pdf"), "rejected: malformed"),
        (reference(b"\xe9", "text/plain; charset=utf-8"), "rejected: undecodable"),
        (reference(content=[{"attachment": {"data": "not base64!"}}]), "rejected: malformed"),
        (reference(content=[{"attachment": {"url": "Binary/1"}}]), "skipped: attachment-by-url"),
        (reference(content=[{"attachment": {"url": "data:text/plain;base64,R291dA=="}}]), "Gout"),
        (reference(content=[None, 7, {"attachment": []}]), "skipped: no-text"),
        (reference(status="superseded"), "Gout"),
        (reference(status="entered-in-error", subject=None), "withdrawal of DocumentReference/d1"),
        (reference(docStatus="entered-in-error"), "withdrawal of DocumentReference/d1"),
        (reference(status="ENTERED_IN_ERROR"), "withdrawal of DocumentReference/d1"),
        (reference(subject=None), "rejected: no-patient"),
        (report(status="cancelled"), "withdrawal of DiagnosticReport/r1"),
        (report(conclusion="Gout", presentedForm=[attachment(b"Gout\n"), attachment(b"<p>Gout</p>")]), "Gout\n"),
        ({"resourceType": "Patient"}, "skipped: not-a-note"),
        ({"resourceType": "Composition"}, "rejected: unsupported"),
        (bundle({"resourceType": "Patient"}, {"resourceType": "Observation"}), "skipped: not-a-note"),
    ],
)
def test_outcomes(resource, expected):
    assert outcomes(read(resource)) == [expected]


@pytest.mark.parametrize(
    "subject", [{"reference": "Group/g1"}, {"display": "somebody"}, {"reference": "#missing"}, "Patient/p1"]
)
def test_another_subject_is_never_the_default_patient(subject):
    assert one(reference(subject=subject), patient="p9").reason == "no-patient"


@pytest.mark.parametrize(
    ("subject", "value", "authority"),
    [
        ({"reference": "Patient/p1/_history/3"}, "Patient/p1", ""),
        ({"reference": "https://example.org/fhir/Patient/p1"}, "Patient/p1", "https://example.org/fhir"),
        ({"identifier": {"system": "urn:oid:1.2", "value": "7"}}, "7", "urn:oid:1.2"),
        ({"reference": "Patient?identifier=urn:oid:1.2%7C7"}, "7", "urn:oid:1.2"),
        ({"reference": "#p"}, "8", "urn:oid:1.3"),
    ],
)
def test_subjects(subject, value, authority):
    contained = [{"resourceType": "Patient", "id": "p", "identifier": [{"system": "urn:oid:1.3", "value": "8"}]}]
    patient = one(reference(subject=subject, contained=contained)).patient
    assert (patient.value, patient.authority) == (value, authority)


@pytest.mark.parametrize(
    ("method", "url", "expected"),
    [
        ("DELETE", "DocumentReference/d1", "withdrawal of DocumentReference/d1"),
        ("delete", "/DiagnosticReport/r1", "withdrawal of DiagnosticReport/r1"),
        ("DELETE", "https://example.org/fhir/DocumentReference/d1/_history/2", "withdrawal of DocumentReference/d1"),
        ("DELETE", "DocumentReference?identifier=urn:oid:1.2|7", "withdrawal of 7"),
        ("DELETE", "DocumentReference?subject=Patient/p1", "rejected: no-document-id"),
        ("PATCH", "DocumentReference/d1", "rejected: unsupported"),
        ("DELETE", "Observation/o1", "skipped: not-a-note"),
    ],
)
def test_no_request_that_changes_a_note_is_passed_over(method, url, expected):
    assert outcomes(read(bundle() | {"entry": [{"request": {"method": method, "url": url}}]})) == [expected]


@pytest.mark.parametrize("url", ["urn:uuid:1", "Binary/b1", "#b1"])
def test_an_attachment_may_lie_in_a_binary_of_its_own_record(url):
    binary = {"resourceType": "Binary", "id": "b1", **attachment(b"M&eacute;ni&#232;re", "text/html")}
    document = reference(content=[{"attachment": {"url": url}}])
    note = one(document | {"contained": [binary]} if url == "#b1" else bundle(document, binary))
    assert (note.text, note.unread_attachments) == ("Ménière", 0)


def test_two_patients_at_one_address_are_refused():
    patients = [{"fullUrl": "urn:uuid:p", "resource": {"resourceType": "Patient", "id": name}} for name in "ab"]
    document = {"resource": reference(subject={"reference": "urn:uuid:p"})}
    assert one(bundle() | {"entry": [patients[0], document, patients[0]]}).patient.value == "Patient/a"
    assert one(bundle() | {"entry": [patients[0], document, patients[1]]}).reason == "malformed"


def test_a_twin_withdraws_what_it_published_on_its_own():
    chart = Chart()
    chart.send(one(reference(b"gout asthma")), *read(bundle(reference(b"gout"), report(conclusion="gout"))))
    assert [name(each) for each in chart.standing().values()] == ["gout"]
    assert (chart.changes[1].outcome, chart.changes[1].reason) == ("skipped", "duplicate")


def test_header():
    label = {"system": "http://terminology.hl7.org/CodeSystem/v3-Confidentiality", "code": "R"}
    note = one(
        reference(docStatus="preliminary", securityLabel=[{"coding": [label]}], type={"coding": [{"code": "11506-3"}]})
    )
    assert note.draft and note.confidentiality == (tuple(label.values()),) and "11506-3" in note.types


@pytest.mark.parametrize(
    ("label", "code"),
    [({"coding": [{"code": "V"}]}, "V"), ({"coding": [{"code": "PSY"}]}, "R"), ({"text": "VIP"}, "R")],
)
def test_a_label_without_a_system_is_not_dropped(label, code):
    assert [label[1] for label in one(reference(securityLabel=[label])).confidentiality] == [code]


def test_an_attachment_by_url_beside_text_is_counted():
    assert one(report(conclusion="Gout", presentedForm=[{"url": "Binary/1"}])).unread_attachments == 1


def test_a_scan_rejects_a_bundle_only_if_it_holds_no_other_note():
    scan = reference(pdf(""), id="scan")
    assert outcomes(read(bundle(scan))) == ["rejected: unsupported"]
    assert outcomes(read(bundle(scan, reference(), reference(subject=None)))) == [
        "skipped: unsupported-attachment",
        "Gout",
        "rejected: no-patient",
    ]


def test_only_replaces_replaces():
    def relating(code, **elements):
        return reference(relatesTo=[{"code": code, "target": {"reference": "DocumentReference/d0"}}], **elements)

    assert one(relating("replaces")).replaces == (one(bundle(reference(id="d0"))).document,)
    assert one(relating("appends")).replaces == ()
    assert outcomes(read(relating("replaces", content=[]))) == ["withdrawal of DocumentReference/d0"]


def test_twins():
    secret = reference(securityLabel=[{"coding": [{"system": "urn:oid:1.2", "code": "R"}]}])
    readings = read(bundle(secret, report(conclusion="Gout")))
    assert outcomes(readings) == ["twin", "Gout"]
    assert readings[1].confidentiality == (("urn:oid:1.2", "R"),)
    for other in ({"subject": {"reference": "Patient/p2"}}, {"encounter": {"reference": "Encounter/e2"}}):
        assert outcomes(read(bundle(reference(), report(conclusion="Gout", **other)))) == ["Gout", "Gout"]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ({"meta": {"versionId": "9"}}, {"meta": {"versionId": "10"}}),
        ({"meta": {"lastUpdated": "2031-03-04T10:00:00+02:00"}}, {"meta": {"lastUpdated": "2031-03-04T09:00:00Z"}}),
        ({"meta": {"lastUpdated": "2031-03-04T09:00:00.1Z"}}, {"meta": {"lastUpdated": "2031-03-04T09:00:00.2Z"}}),
        ({"date": "2031-03-04"}, {"date": "2031-03-05"}),
        ({"date": "2031-03-04"}, {"date": "2031-03-04", "docStatus": "amended"}),
        ({"meta": {"versionId": "2"}}, {"meta": {"versionId": "2"}, "status": "entered-in-error"}),
        ({"meta": {"lastUpdated": "2031-03-04T09:00:00Z"}}, {"status": "entered-in-error"}),
        ({"meta": {"versionId": "2"}}, {"status": "entered-in-error"}),
        ({"date": "2031-03-04"}, {"meta": {"versionId": "2"}, "status": "entered-in-error"}),
        ({"date": "2031-03-04"}, {"date": "2031-03-04", "meta": {"versionId": "2"}, "docStatus": "amended"}),
        ({"date": "2031-03-04", "meta": {"lastUpdated": "2031-03-09T09:00:00Z"}}, {"date": "2031-03-05"}),
    ],
)
def test_what_older_means(older, newer):
    events = [one(reference(b"gout", **older)), one(reference(b"asthma", **newer))]
    for order in (events, events[::-1]):
        chart = Chart()
        chart.send(*order)
        assert [name(each) for each in chart.standing().values()] == ([] if "status" in newer else ["asthma"])


def test_deep_bundles():
    resource = reference()
    for _ in range(9):
        resource = bundle(resource)
    assert one(resource).reason == "too-deep"
