"""What a release stored works in every later one, and its public surface only grows.

Each folder of released/ was recorded by `support.release`. Never change one to make a test pass.
"""

import base64
import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import orjson
import pytest

from snolink.daemon.layout import open_layout
from snolink.errors import SetupError
from snolink.fhir.validation import first_fault
from snolink.kafka.records import Message
from snolink.ledger.records import Update, partition_of
from snolink.settings import sources
from snolink.settings.reading import ReadingSettings
from snolink_training.corpora.labelled import read_labelled_notes
from support.charting import Chart, name, status, subject
from support.release import RELEASED, REPLAY, snolink, updates_of
from support.site import Site
from support.surface import surface
from support.ward import Ward, merge, note

CORRECTED = [
    ("p1", "asthma"),  # edited
    ("p1", "pneumonia"),  # the held draft, signed
    ("p2", "gout"),  # refiled
    ("p4", "asthma"),  # replaced
    ("p5", "anemia"),
    ("p6", "anemia"),
    ("p8", "gout"),  # moved
]


@pytest.fixture(autouse=True, params=sorted(RELEASED.iterdir()), ids=lambda folder: folder.name)
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "release"))
    for dump in Path().rglob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as database:
            database.executescript(dump.read_text())


def lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines() if line.endswith(b"}")]


def standing(output):
    """As a server would hold them: patient and finding. Each retraction must meet the resource that it means."""
    held = {}
    for written in output:
        is_bundle = written["resourceType"] == "Bundle"
        for resource in [entry["resource"] for entry in written.get("entry", ())][:-1] if is_bundle else [written]:
            if status(resource) == "entered-in-error":
                earlier = held.pop(resource["id"])
                assert (subject(earlier), name(earlier)) == (subject(resource), name(resource))
            else:
                held[resource["id"]] = resource
    return sorted((subject(r).get("reference") or subject(r)["identifier"]["value"], name(r)) for r in held.values())


def holds(today, released):
    """Whether it says all that was released. It may say more."""
    if isinstance(released, dict):
        return isinstance(today, dict) and all(key in today and holds(today[key], released[key]) for key in released)
    if isinstance(released, list):
        return isinstance(today, list) and all(any(holds(item, each) for item in today) for each in released)
    return today == released


def topic(wanted):
    records = (record for record in lines("topics.jsonl") if record["topic"] == wanted)
    return [
        Update(r["key"].encode(), base64.b64decode(r["base64"]) if "base64" in r else orjson.dumps(r["value"]))
        for r in records
    ]


def test_the_same_input_gives_the_same_resources():
    today, released = snolink("link", "archive", "--config=settings.toml"), lines("ledger-output.ndjson")
    assert [resource["id"] for resource in today] == [resource["id"] for resource in released]
    assert all(map(holds, today, released))


@pytest.mark.parametrize("resent", [[], ["archive"]])
def test_a_ledger_file_takes_resends_and_corrections(resent):
    arguments = ("--ledger=ledger.sqlite", "--config=settings.toml")
    assert not resent or snolink("link", *resent, *arguments) == []
    assert standing(lines("ledger-output.ndjson") + snolink("link", "corrections", *arguments)) == CORRECTED


@pytest.mark.parametrize("partitions", [1, 6])
def test_a_ledger_gives_a_problem_list_and_follows_a_merge(partitions):
    ward = Ward(partitions, ReadingSettings(identifier_systems={"hosp": "https://example.org/mrn"}), listing=False)
    for store in ward.stores:
        store.rollback()  # it has never been swept
    with closing(sqlite3.connect("ledger.sqlite")) as database:
        for key, value in database.execute("SELECT key, value FROM entries"):
            ward.stores[partition_of(key, partitions)].put(key, value)
    released = lines("ledger-output.ndjson")
    ward.restart(hold_drafts=True)
    assert (ward.conditions, ward.list("p1")) == ({}, "gout: active")  # of those that the ward knows as disorders

    ward.send(merge(9, "p1", "p9"), note(10, "[gout/resolved]"))
    moved = [("p9" if patient == "p1" else patient, finding) for patient, finding in standing(released)]
    assert standing(released + list(ward.conditions.values())) == sorted([*moved, ("p9", "gout")])
    assert (ward.list("p1"), ward.list("p9")) == ("", "gout: resolved")
    assert [fault for each in (*ward.conditions.values(), *ward.log) if (fault := first_fault(each))] == []


def test_updates_that_wait_on_their_topic_are_published():
    chart = Chart(format="bundle", hold_drafts=True)
    for update in topic("updates"):
        chart.take(update)
    released = lines("topics-output.ndjson")
    assert len(chart.output) == len(released) and all(map(holds, chart.output, released))


def test_the_ledger_topic_takes_corrections():
    chart = Chart(format="bundle", hold_drafts=True)
    chart.entries = {entry.key: entry.value for entry in topic("ledger")}
    assert any(not value.startswith(b"{") for value in chart.entries.values()), "one is compressed"
    for update in updates_of("corrections", chart):
        chart.take(update)
    assert standing(lines("topics-output.ndjson") + chart.output) == CORRECTED


def test_documents_stay_in_their_partitions():
    site = Site(ledger_partitions=None)
    site.broker.create_topic(site.settings.ledger_topic, 6, {"cleanup.policy": "compact"})
    site.broker.append([Message(site.settings.ledger_topic, b"layout", b'{"format_version":1,"partitions":6}', (), 0)])
    today, records = open_layout(site.cluster, site.cluster.reader(), site.settings, create=True), lines("topics.jsonl")
    assert [today.partition_of(r["key"].encode()) for r in records] == [r["partition"] for r in records]


def test_a_stopped_replay_opens_and_goes_on_only_under_its_own_version(monkeypatch):
    stopped = {file: lines(f"results/{file}") for file in ("conditions.ndjson", "audit.jsonl", "rejects.jsonl")}
    assert ("p6", "gout") in standing(stopped["conditions.ndjson"])
    monkeypatch.setattr("snolink.replay.to_folder.program_version", lambda: "99")
    with pytest.raises(SetupError, match=r"^the version of snolink changed"):
        snolink(*REPLAY)
    monkeypatch.setattr("snolink.replay.to_folder.program_version", lambda: "0.1.0")
    snolink(*REPLAY)
    for file, begun in stopped.items():
        assert lines(f"results/{file}")[: len(begun)] == begun != []
    output, audit = lines("results/conditions.ndjson"), lines("results/audit.jsonl")
    assert [resource["id"] for resource in output] == [resource["id"] for resource in lines("ledger-output.ndjson")]
    assert audit[-1].keys() >= audit[0].keys()
    summary = json.loads(Path("results/summary.json").read_text())
    assert summary["inputs"] == len(audit) == len({record["origin"] for record in audit})
    assert holds(summary, {"outcomes": {"held": 1, "rejected": 1}, "reasons": {"rejected": {"no-patient": 1}}})
    corrections = snolink("link", "corrections", "--ledger=results/ledger.sqlite", "--config=settings.toml")
    assert standing(output + corrections) == CORRECTED


def test_a_settings_file_means_the_same():
    file, today = sources.read_file(Path("settings.toml")), {"format_version": 1}
    for group in sources.all_groups():
        if file.keys() & group.model_fields.keys():
            today |= sources.resolve(group, {}, file).model_dump(mode="json")
    assert holds(today, tomllib.loads(Path("settings.toml").read_text()))


def test_the_review_pages_download_is_read():
    [note] = read_labelled_notes(Path("labels.jsonl"))
    assert [(note.text[label.start : label.end], label.codes, label.assertion) for label in note.labels] == [
        ("gout", ("90560007",), "present"),
        ("asthma", ("195967001",), "absent"),
        ("Sore hip", ("unknown:sore hip",), "present"),
        ("Fever", (), None),
    ]


def test_the_public_surface_only_grows():
    today, released = surface(), (line.partition(": ") for line in Path("surface.txt").read_text().splitlines())
    assert [(part, n) for part, _, names in released for n in names.split() if n not in today.get(part, ())] == []
