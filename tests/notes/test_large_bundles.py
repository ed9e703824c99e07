"""A large Bundle is cut into its notes, and reads as it does whole."""

import base64
import json
import tracemalloc

import pytest

from snolink.notes.fhir.resources import read_fhir
from snolink.notes.files.archives import read_paths
from snolink.settings.reading import ReadingSettings
from support.reading import outcomes, read, read_path


def note(number, **elements):
    attachment = {"data": base64.b64encode(f"Gout {number}. {'No fever. ' * 3000}".encode()).decode()}
    resource = {"resourceType": "DocumentReference", "identifier": [{"value": f"d{number}"}]}
    resource |= {"subject": {"reference": "urn:uuid:p"}, "content": [{"attachment": attachment}]}
    return {"fullUrl": f"urn:uuid:{number}", "resource": resource | elements}


def bundle(notes):
    entries = [
        *map(note, range(notes)),
        note("new", relatesTo=[{"code": "replaces", "target": {"reference": "urn:uuid:0"}}]),
        note("binary", content=[{"attachment": {"url": "Binary/b"}}], context={"encounter": [{"reference": "urn:e"}]}),
        {"request": {"method": "DELETE", "url": "DocumentReference/old"}},
        {"resource": {"resourceType": "Binary", "id": "b", "data": "QXN0aG1h"}},
        {"resource": {"resourceType": "Observation", "valueString": 'a "}]" \\'}},
        {"fullUrl": "urn:e", "resource": {"resourceType": "Encounter", "id": "e1"}},
        {"fullUrl": "urn:uuid:p", "resource": {"resourceType": "Patient", "identifier": [{"value": "p1"}]}},
    ]
    return {"link": [{"relation": "self"}], "entry": entries, "resourceType": "Bundle"}


@pytest.mark.parametrize("indent", [None, 1])
def test_it_reads_as_it_does_whole(tmp_path, indent):
    text = json.dumps(bundle(40), indent=indent)
    (tmp_path / "bundle.json").write_text(f'{text}\n{{"id": "n", "patient": "p2", "text": "Acne"}}\n')
    *readings, after = read_path(tmp_path / "bundle.json")
    assert readings == read(text) == read_fhir(json.loads(text), ReadingSettings()) and after.text == "Acne"
    assert outcomes(readings[-2:]) == ["Asthma", "withdrawal of DocumentReference/old"]
    assert (readings[-3].replaces[0].value, readings[-2].encounter.value) == ("d0", "Encounter/e1")


def test_one_that_is_cut_short_is_rejected_as_a_whole(tmp_path):
    (tmp_path / "bundle.json").write_text(json.dumps(bundle(40))[:-200])
    assert outcomes(read_path(tmp_path / "bundle.json")) == ["rejected: malformed"]


def test_one_in_a_record_is_never_parsed_as_a_whole():
    values = [{"resource": {"resourceType": "Observation", "component": [{"a": "b"}] * 100}}] * 1000
    record = json.dumps({"resourceType": "Bundle", "entry": bundle(1)["entry"] + values}).encode()
    tracemalloc.start()
    try:
        readings = read(record)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(readings) == 4 and peak < 2 * len(record)


def test_it_is_never_in_memory_as_a_whole(tmp_path):
    size, settings = (tmp_path / "bundle.json").write_text(json.dumps(bundle(200))), ReadingSettings()
    tracemalloc.start()
    try:
        count = sum(len(record.readings(settings)) for record in read_paths([str(tmp_path)], settings))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 203 and peak < size / 2
