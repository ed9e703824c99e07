"""Public sample messages, against the table of outcomes in their own README."""

import base64
import re
from collections import Counter

import pytest

from snolink.notes.events import Note
from support.needs import need_data
from support.reading import one, outcomes, read, read_path
from support.text import find_sections

WITHOUT_A_NOTE = {
    "hl7v2/mdm-t01-header-only.hl7": ["skipped: no-text"],
    "hl7v2/mdm-t02-empty-pdf.hl7": ["skipped: no-text"],
    "hl7v2/oru-no-pid.hl7": ["rejected: no-patient"],
    "hl7v2/oru-lab-nte-hex.hl7": ["skipped: no-text"],
    "hl7v2/batch-fhs-lab.hl7": ["skipped: no-text"] * 2,
    "fhir/report-url-pdf.json": ["skipped: attachment-by-url"],
    "fhir/bundle-searchset-url.json": ["skipped: attachment-by-url"],
    "fhir/docref-stu3-url.json": ["skipped: attachment-by-url"],
    "ccda/rtf-note-fragment.xml": ["rejected: unsupported"],
}
# The README expects a reader without PDF support. This PDF has a text layer.
PHRASES = {"hl7v2/oru-ed-pdf.hl7": "A Simple PDF File"}
NOTE_COUNTS = {
    "hl7v2/oru-pathology-2-messages.hl7": 2,
    "fhir/bundle-synthea.json": 23,
    "fhir/bulk-docref-100.ndjson": 100,
    "fhir/bulk-report-conclusion.ndjson": 2,
}


def sample(name):
    return read_path(need_data(f"samples/{name}"), processing_ids="P,T")


def test_every_sample_has_its_outcome():
    lines = need_data("samples/README.md").read_text(encoding="utf-8").splitlines()
    rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines if line.startswith("| `")]
    assert len(rows) == len(list(need_data("samples").glob("*/*")))
    for row in rows:
        name, patient, document = (cell.strip(" `") for cell in (row[0], row[4], row[5]))
        readings = sample(name)
        assert read(need_data(f"samples/{name}").read_bytes(), processing_ids="P,T") == readings, (
            f"{name} as one Kafka record"
        )
        if name in WITHOUT_A_NOTE:
            assert outcomes(readings) == WITHOUT_A_NOTE[name], name
            continue
        notes = [reading for reading in readings if isinstance(reading, Note) and not reading.is_twin]
        assert len(notes) == NOTE_COUNTS.get(name, 1), name
        assert len(notes) == len(readings) or "synthea" in name
        note = next(note for note in notes if note.document.value == document)
        assert note.patient.value == patient, name
        assert (PHRASES.get(name) or row[6].split("`")[1].replace("\\|", "|")) in " ".join(note.text.split()), name


@pytest.mark.parametrize(
    ("name", "replaced"),
    [("t06-addendum", []), ("t02-parent-set", []), ("t10-replacement", ["1.2.840.317.5947431.51.20080131155715"])],
)
def test_only_a_replacement_retracts_its_parent(name, replaced):
    assert [parent.value for parent in sample(f"hl7v2/mdm-{name}.hl7")[0].replaces] == replaced


def test_markup_is_not_text():
    assert "getElementById" not in sample("hl7v2/mdm-t02-ed-html.hl7")[0].text
    assert "\\" not in sample("hl7v2/oru-format-escapes.hl7")[0].text


def test_a_bad_attachment_beside_text_is_counted():
    assert sample("hl7v2/mdm-t02-ft-mixed.hl7")[0].unread_attachments == 1


def test_the_encounter_is_read():
    assert sample("fhir/docref-plain.json")[0].encounter.reference == "Encounter/example-1"


def test_twins_are_one_note_and_the_broken_pdf_is_counted():
    counts = Counter(outcomes(sample("fhir/bundle-synthea.json")))
    assert (counts["twin"], counts["skipped: unsupported-attachment"], counts.total()) == (21, 1, 45)


def test_a_relatives_disease_stays_in_its_section():
    text = sample("ccda/discharge-summary.xml")[0].text
    sections = find_sections(text)
    assert sections.at(text.index("Myocardial Infarction")) == sections.at(text.index("Diabetes")) == "family_history"
    assert sections.at(text.index("Dyspnea")) != "family_history"


def test_real_rtf():
    fragment = need_data("samples/ccda/rtf-note-fragment.xml").read_text(encoding="utf-8")
    rtf = base64.b64decode(re.search(r'representation="B64"[^>]*>([^<]+)', fragment)[1])
    assert "lungs are diminished with scattered crackles" in " ".join(one(rtf, patient="p1").text.split())
