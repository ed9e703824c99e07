"""Statuses, confidentiality, and which messages publish."""

import pytest

from snolink.notes.events import NOT_PRODUCTION
from support import hl7
from support.reading import one, outcomes, read

SAME = {"document": "d1", "patient": "p1"}
CDA = """<ClinicalDocument><id root="d1"/><statusCode code="{}"/>
<recordTarget><patientRole><id root="p1"/></patientRole></recordTarget>
<section><text>Gout</text></section></ClinicalDocument>"""
WITH_STATUS = {
    "JSON": lambda word: {"id": "d1", "patient": "p1", "text": "Gout", "note_status": word},
    "TXA-17": lambda word: hl7.mdm("Gout", **SAME, completion=word),
    "TXA-19": lambda word: hl7.mdm("Gout", **SAME, availability=word),
    "OBR-25": lambda word: report(word, ""),
    "OBX-11": lambda word: report("", word),
    "CDA": CDA.format,
    "FHIR": lambda word: {"resourceType": "DiagnosticReport", "id": "d1", "status": word, "conclusion": "Gout"},
}


def report(order_status, value_status, *segments):
    order = hl7.segment("OBR", {3: "d1", 25: order_status})
    return hl7.message("ORU^R01", ["PID|1||p1", *segments, order, f"OBX|1|TX|N||Gout||||||{value_status}"])


def meaning(record, **settings):
    reading = one(record, patient="p1", **settings)
    if hasattr(reading, "draft"):
        return "draft" if reading.draft else "final"
    return type(reading).__name__.lower()


@pytest.mark.parametrize("form", WITH_STATUS.values(), ids=WITH_STATUS)
def test_an_unknown_status_is_rejected_until_the_site_says_what_it_means(form):
    rejected = one(form("Do not use"), patient="p1")
    assert (rejected.reason, "--statuses" in rejected.detail) == ("unknown-status", True)
    for given, meant in (("final", "final"), ("Draft", "draft"), ("withdrawn", "withdrawal")):
        assert meaning(form("Do not use"), statuses=f"do-not-use={given}") == meant


@pytest.mark.parametrize(
    ("field", "codes", "expected"),
    [
        ("TXA-17", "AU LA", "final"),
        ("TXA-17", "DI DO IN IP PA", "draft"),
        ("TXA-19", "AV", "final"),
        ("TXA-19", "UN", "draft"),
        ("TXA-19", "CA OB", "withdrawal"),
        ("OBR-25", "F C", "final"),
        ("OBR-25", "A M P R", "draft"),
        ("OBR-25", "O I S N Y Z", "skipped"),
        ("OBR-25", "X", "withdrawal"),
        ("OBX-11", "A B C F U V", "final"),
        ("OBX-11", "P R S", "draft"),
        ("OBX-11", "I N O", "skipped"),
        ("OBX-11", "D W X", "withdrawal"),
    ],
)
def test_hl7s_tables(field, codes, expected):
    assert {meaning(WITH_STATUS[field](code)) for code in codes.split()} == {expected}


def test_a_laboratorys_unknown_status_or_stray_byte_makes_no_dead_letter():
    segments = ["PID|1||p1||Ren@e", hl7.segment("OBR", {3: "d1", 25: "Q"}), "OBX|1|NM|K||4.1|mmol/L|||||Q"]
    for kind, reason in (("ORU^R01", "no-text"), ("ADT^A08", "not-a-note")):
        assert outcomes(read(hl7.message(kind, segments).replace(b"@", b"\xe9"))) == [f"skipped: {reason}"]
    assert one(hl7.mdm("Caf@", **SAME).replace(b"@", b"\xe9")).reason == "undecodable"


@pytest.mark.parametrize(("given", "label"), [("U", "N"), ("PSY^Psychiatric", "R"), ("U~V", "V")])
def test_an_orders_confidentiality(given, label):
    assert [code for _, code in one(report("F", "F", hl7.segment("ORC", {28: given}))).confidentiality] == [label]


@pytest.mark.parametrize("event", ["T02", "T11"])
def test_only_production_messages_count_unless_others_are_named(event):
    def sent_as(code, **settings):
        return one(hl7.mdm("Gout", **SAME, event=event).replace(b"|P|", b"|%s|" % code), **settings)

    assert sent_as(b"T").reason == sent_as(b"D^T").reason == NOT_PRODUCTION
    assert sent_as(b"") == sent_as(b"P^T") == sent_as(b"T", processing_ids="p,t") == sent_as(b"P")


def test_a_change_that_names_no_document_is_rejected():
    edit, correction = (
        hl7.mdm("Gout", document="", patient="p1", event="T08"),
        hl7.oru("Gout", document="", patient="p1", status="C"),
    )
    assert one(edit).reason == one(correction).reason == "no-document-id"


@pytest.mark.parametrize(
    ("restriction", "levels"),
    [
        ("A|PSY^Psychiatric^HL70717|PAT", ["R"]),
        ("A|OO", ["R"]),
        ("A|42CFRPart2||||V", ["V"]),
        ("D|PSY", []),
        ("A|NO", []),
        ("A|LOC", []),
    ],
)
@pytest.mark.parametrize("message", [hl7.mdm, hl7.oru])
def test_an_access_restriction_labels_the_note(message, restriction, levels):
    data = message("Gout", document="d1", patient="p1").replace(b"^MR\r", f"^MR\rARV|1|{restriction}\r".encode())
    assert [code for _, code in one(data).confidentiality] == levels


def test_an_access_restriction_is_its_own_patients():
    def report(patient, *restrictions):
        return [f"PID|1||{patient}", *restrictions, f"OBR|1||r{patient}", "OBX|1|TX|||Gout"]

    notes = read(hl7.message("ORU^R01", [*report("1", "ARV|1|A|ALL"), *report("2")]))
    assert [bool(note.confidentiality) for note in notes] == [True, False]
