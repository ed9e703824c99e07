"""Entries of release 0.1.0 meet events of kinds that it did not know. tests/project/test_released.py has the rest."""

import sqlite3
from contextlib import closing

import pytest

from snolink.ledger.entry import decode_entry
from support import hl7
from support.charting import Chart, name, status
from support.reading import one
from support.release import RELEASED


@pytest.fixture
def chart():
    chart = Chart()
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript((RELEASED / "0.1.0/ledger.sql").read_text())
        chart.entries = dict(database.execute("SELECT * FROM entries"))
    return chart


def published(chart, record):
    return [(name(each), status(each)) for each in chart.send(one(record))]


def test_every_version_keeps_its_meaning(chart):
    versions = {key: decode_entry(entry).version.as_dict() for key, entry in chart.entries.items()}
    nine, ten = 1930377600, 1930381200
    assert versions[b"hl7v2|NOTES@HOSP|draft"] == {"time": nine, "stage": 0, "sent": nine, "signed": False}
    assert versions[b"hl7v2|NOTES@HOSP|withdrawn"] == {"time": ten}
    assert versions[b"fhir||DocumentReference/f1"] == {"number": 1, "stage": 1}
    assert versions[b"plain||n1"] == {"time": 1930381200, "day": "2031-03-04"}


def test_an_addendum_leaves_what_was_published_and_a_cancellation_takes_both(chart):
    same = {"document": "published", "patient": "p1"}
    assert published(chart, hl7.mdm("lobar", **same, event="T06")) == [("lobar", "unconfirmed")]
    retracted = published(chart, hl7.mdm(None, **same, event="T11", time="20310305"))
    assert {"gout", "asthma", "lobar"} <= {code for code, how in retracted if how == "entered-in-error"}


def test_an_addendum_takes_back_what_was_published(chart):
    addendum = hl7.mdm("gout/absent/entered-in-error", document="published", patient="p1", event="T06")
    assert published(chart, addendum) == [("gout", "entered-in-error")]


def test_another_patients_note_with_the_id_retracts_nothing(chart):
    assert published(chart, {"id": "n2", "patient": "p9", "text": "asthma"}) == [("asthma", "unconfirmed")]
