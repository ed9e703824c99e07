"""The same id for another patient is the same note only if an edit event or the text says so."""

import base64
import itertools

import pytest

from support import hl7
from support.charting import Chart, name, subject
from support.reading import one, read


def row(patient, text, **fields):
    return {"id": 1, "patient": patient, "text": text} | fields


def resource(patient, text, **elements):
    content = [{"attachment": {"data": base64.b64encode(text.encode()).decode()}}]
    own = {"resourceType": "DocumentReference", "id": "1", "subject": {"identifier": {"value": patient}}}
    return own | {"content": content} | elements


def message(patient, text, **fields):
    return hl7.mdm(text, document="1", patient=patient, **fields)


def after(*records):
    chart = Chart()
    for record in records:
        chart.send(*read(record))
    return chart


def standing(chart):
    return sorted((subject(each)["identifier"]["value"], name(each)) for each in chart.standing().values())


@pytest.mark.parametrize(
    ("form", "withdrawn"),
    [(row, {"status": "deleted"}), (resource, {"status": "entered-in-error"}), (message, {"event": "T11"})],
)
def test_each_patients_document_stands_and_falls_on_its_own(form, withdrawn):
    records = [form("p1", "gout"), form("p2", "asthma"), form("p3", "anemia")]
    for order in itertools.permutations(records):
        assert standing(after(*order, *order)) == [("p1", "gout"), ("p2", "asthma"), ("p3", "anemia")]
        chart = after(*order, form("p2", "asthma", **withdrawn), form("p3", "lobar"), records[1])
        assert standing(chart) == [("p1", "gout"), ("p3", "lobar")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (row("p1", "asthma"), row("p2", "asthma")),
        (row("p1", "gout"), row("p2", "asthma", status="Amended")),
        (row("p1", "gout"), {"op": "u", "after": row("p2", "asthma")}),
        (message("p1", "gout"), message("p2", "asthma", event="T08")),
        (
            resource("p1", "gout", date="2031-03-04", meta={"versionId": "1"}),
            resource("p2", "asthma", date="2031-03-04", meta={"versionId": "2"}),
        ),
    ],
)
def test_an_edit_or_the_same_text_moves_the_note(first, second):
    assert standing(after(first, second, first)) == [("p2", "asthma")]


def test_two_servers_revisions_are_no_edit():
    first = resource("p1", "gout", date="2031-03-04", meta={"versionId": "1"})
    second = resource("p2", "asthma", date="2031-03-05", meta={"versionId": "2"})
    assert standing(after(first, second)) == [("p1", "gout"), ("p2", "asthma")]


def test_another_tables_deleted_row_withdraws_nothing():
    for order in itertools.permutations([row("p1", "gout"), row("p2", "asthma", iserror=1)]):
        assert standing(after(*order)) == [("p1", "gout")]


LETTER = "Seen in clinic today. The gout is quiet. Review in a year."
REPORT = "Two views were taken. There is lobar consolidation. The heart is normal."


def change(operation, table, values):
    return {"op": operation, "before" if operation == "d" else "after": values, "source": {"table": table}}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (row("p1", LETTER, type="Draft letter"), row("p1", f"Seen in clinic today. {REPORT}", type="Letter")),
        (row("p1", LETTER), row("p1", REPORT, status="amended")),
        (row("p1", LETTER, status="draft"), row("p1", REPORT)),
        (row("p1", LETTER, version=1), row("p1", REPORT, version=2)),
        (row("p1", LETTER, date="2031-03-04"), row("p1", REPORT, date="2031-03-04")),
        (row("p1", "Has gout", date="2031-03-04"), row("p1", "Has lobar", date="2031-03-05")),
    ],
)
def test_a_new_text_for_the_same_patient_is_otherwise_a_correction(first, second):
    assert standing(after(first, second, first)) == [("p1", "lobar")]


def test_a_change_to_a_row_touches_no_other_tables_row():
    records = [change("c", "letters", row("p1", "gout")), change("u", "reports", row("p2", "asthma"))]
    assert standing(after(*records)) == [("p1", "gout"), ("p2", "asthma")]
    records.append(change("d", "reports", {"id": 1}))
    assert standing(after(*records)) == [("p1", "gout")]
    assert standing(after(*records, change("d", "letters", {"id": 1}))) == []


def served(server, text):
    return {
        "resourceType": "Bundle",
        "entry": [{"fullUrl": f"https://{server}.example/DocumentReference/1", "resource": resource("p1", text)}],
    }


@pytest.mark.parametrize(
    "records",
    [
        [row("p1", "gout"), row("p2", "asthma"), {"id": 1, "status": "deleted"}],
        [row("p1", "gout"), row("p2", "asthma"), row("p3", "anemia", status="edited")],
        [row("p1", "gout"), {"id": 1, "patient": "p2", "status": "deleted"}],
        [row("p1", "gout"), row("p2", "__debezium_unavailable_value")],
        [served("north", "gout"), served("south", "asthma")],
        [change("c", "letters", row("p1", "gout")), change("c", "reports", row("p1", "asthma"))],
        [change("c", "letters", row("p1", "gout")), change("d", "reports", {"id": 1})],
        [row("p1", "Has gout", type="Letter"), row("p1", "Has asthma", type="Radiology")],
        [row("p1", "Has gout", encounter="e1"), row("p1", "Has asthma", encounter="e2")],
        [row("p1", LETTER), row("p1", REPORT)],
        [row("p1", "Has gout", date="2031-03-04"), row("p1", "Has asthma", date="2031-06-04")],
        [row("p1", LETTER, date="2031-03-04"), row("p1", REPORT, date="2030-01-01")],
    ],
)
def test_what_is_ambiguous_is_rejected_and_changes_nothing(records):
    chart = after(*records[:-1])
    entries = dict(chart.entries)
    assert chart.send(one(records[-1])) == []
    assert chart.changes[-1].rejected.reason == "id-clash"
    assert all(chart.entries[key] == entry for key, entry in entries.items())


def test_one_id_for_every_note_is_refused_before_the_entry_outgrows_its_topic():
    chart = after(*(row(f"p{number}", f"gout {number}") for number in range(101)))
    assert (len(chart.standing()), chart.changes[-1].outcome) == (100, "rejected")
