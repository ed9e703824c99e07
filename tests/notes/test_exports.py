"""Notes as databases, interface engines and spreadsheets really hand them over."""

import base64
import io

import openpyxl
import pypdf
import pytest

from support import hl7
from support.reading import one, outcomes, pdf, read, read_path

ROW = {"id": "d1", "patient": "p1", "text": "Has gout."}
NOTE = "The patient has gout."


def b64(text):
    return base64.b64encode(text.encode()).decode()


@pytest.fixture(params=["JSON", "CSV"])
def with_columns(request, tmp_path):
    def reading(**columns):
        row = ROW | columns
        if request.param == "JSON":
            return one(row)
        (tmp_path / "notes.csv").write_text(f"{','.join(row)}\n{','.join(map(str, row.values()))}\n")
        [found] = read_path(tmp_path / "notes.csv")
        return found

    return reading


@pytest.mark.parametrize(
    ("columns", "outcome"),
    [
        ({"NOTE_STATUS_C_NAME": "Deleted"}, "withdrawal of d1"),
        ({"NOTE_STATUS_C": 4}, "rejected: unknown-status"),
        ({"DELETE_INSTANT_DTTM": "2031-03-04 10:00"}, "withdrawal of d1"),
        ({"result_status_disp": "In Error"}, "withdrawal of d1"),
        ({"voided": 1}, "withdrawal of d1"),
        ({"_fivetran_deleted": True}, "withdrawal of d1"),
        ({"deleted": "2031-03-04T10:00:00Z"}, "withdrawal of d1"),
        ({"Op": "D"}, "withdrawal of d1"),
        ({"active_ind": 0}, "rejected: unknown-status"),
        ({"active_ind": 1, "voided": False, "deleted": 0, "state": "OH"}, "Has gout."),
        *(({"deleted_at": never}, "Has gout.") for never in ("0000-00-00 00:00:00", "1900-01-01", "9999-12-31", 0)),
    ],
)
def test_a_row_that_is_marked_as_gone_is_not_published(with_columns, columns, outcome):
    assert outcomes([with_columns(**columns)]) == [outcome]


def test_a_vendors_columns_give_the_type_date_status_and_label(with_columns):
    note = with_columns(IP_NOTE_TYPE_C_NAME="Therapy", date_of_service="1998-03-04", isDraft=True, SENSITIVE_YN="Y")
    assert (note.types, note.date, note.draft, note.confidentiality[0][1]) == (("Therapy",), "1998-03-04", True, "R")
    assert with_columns(SENSITIVE_YN="N").confidentiality == ()


@pytest.mark.parametrize(
    "date",
    [
        "14-MAR-31 10.15.00.000000 AM",
        "2031-03-14T10:15:00-05:00[America/New_York]",
        "Fri Mar 14 10:15:00 UTC 2031",
        "/Date(1931249700000)/",
        "3/14/2031 1015",
        {"$date": {"$numberLong": "1931249700000"}},
    ],
)
def test_a_date_as_programs_print_it(date):
    note = one(ROW | {"date": date}, time_zone="UTC")
    assert note.date.startswith("2031-03-14T10:15:00")


def test_one_line_of_a_note_does_not_take_the_notes_place():
    assert outcomes(read([ROW | {"line": 1}, ROW | {"line": 2}])) == ["Has gout.", "rejected: malformed"]


@pytest.mark.parametrize(
    ("data", "document"), [(ROW, "d1"), ({"resourceType": "DocumentReference", "id": "1"}, "DocumentReference/1")]
)
def test_a_cloud_event_that_tells_of_a_deletion_withdraws_its_data(data, document):
    event = {"specversion": "1.0", "source": "/notes", "type": "org.example.note.deleted.v1", "data": data}
    assert outcomes(read(event)) == [f"withdrawal of {document}"]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (b64(NOTE), NOTE),
        (b64(f"<html><body><p>{NOTE}</p></body></html>"), NOTE),
        ("0x" + NOTE.encode().hex().upper(), NOTE),
        ("Hypercholesterolemia", "Hypercholesterolemia"),
        ("Hypothyroidism\nHyperlipidemia", "Hypothyroidism\nHyperlipidemia"),
        ("She doesn&#39;t have Crohn&apos;s &amp; gout", "She doesn't have Crohn's & gout"),
        ("&lt;p&gt;No fever&lt;/p&gt;&lt;p&gt;Gout&lt;/p&gt;", "No fever\n\nGout"),
        ("<b>Labs</b>: K <normal, gout, Na >130", "Labs: K <normal, gout, Na >130"),
        ("\ufeff{\\rtf1 Gout}", "Gout"),
        (r"{\\rtf1\\ansi Gout{\\strike asthma}}", "Gout"),
        ("Progress note\n{\\rtf1 Gout{\\strike asthma}}", "Progress note\nGout"),
        (r"{\rtf1 Gout}{\rtf1 Addendum: asthma}", "Gout\nAddendum: asthma"),
    ],
)
def test_a_text_in_whatever_form_its_column_keeps(cell, text):
    assert one(ROW | {"text": cell}).text == one(hl7.mdm(cell, document="d1", patient="p1")).text == text
    assert one({"resourceType": "DiagnosticReport", "conclusion": cell}, patient="p1").text == text


def oru(*segments, status="F", **settings):
    order = hl7.segment("OBR", {3: "r1", 25: status})
    return outcomes(read(hl7.message("ORU^R01", ["PID|1||p1", order, *segments]), **settings))


def mdm(event, *segments):
    return one(hl7.message(f"MDM^{event}", ["PID|1||p1", hl7.segment("TXA", {12: "d1"}), *segments]))


def test_a_report_under_the_status_of_a_scheduled_order_is_not_skipped():
    report = "OBX|1|TX|RPT||IMPRESSION: Gout"
    assert oru(report, status="S") == ["rejected: unknown-status"]
    assert oru(report, status="S", statuses={"S": "final"}) == ["IMPRESSION: Gout"]
    assert oru("OBX|1|TX|RPT||Query gout", status="S") == ["skipped: no-text"]


def test_a_message_that_breaks_off_in_its_text_is_no_shorter_note():
    values = ["OBX|1|TX|RPT||Impression:||||||F", "OBX|2|TX|RPT||Embolism is not seen||||||F"]
    whole = hl7.message("ORU^R01", ["PID|1||p1", "OBR|1||r1", *values])
    assert outcomes(read(whole[: whole.index(b" is not")])) == ["rejected: malformed"]
    assert one(whole.rstrip()).text == one(whole.removesuffix(b"||||||F\r") + b"\r").text == one(whole).text


def test_comments_are_read_where_they_are_the_report_or_add_to_it():
    assert oru("NTE|1||Gout", "OBX|1|RP|URL||pacs^1", "OBX|2|ST|UID||1.2.840.1") == ["Gout"]
    comments = ["NTE|1||Screens for lupus", "NTE|2||Addendum:", "NTE|3||Asthma"]
    assert oru("OBX|1|TX|RPT||Gout", *comments) == ["Gout\n\nAddendum:\nAsthma"]
    assert outcomes([mdm("T02", "NTE|1||Gout"), mdm("T03", "NTE|1||Gout")]) == ["Gout", "skipped: no-text"]


def test_an_mdm_without_a_completion_status_is_as_preliminary_as_its_text():
    assert [mdm("T02", f"OBX|1|TX|N||Gout||||||{status}").draft for status in "PF"] == [True, False]


def test_an_identifier_that_counts_lines_parts_no_sentence():
    assert oru("OBX|1|TX|L1^Line 1||No evidence of", "OBX|2|TX|L2^Line 2||gout") == ["No evidence of\ngout"]


@pytest.mark.parametrize(
    ("identifier", "heading"),
    [
        *((name, "Family history:\n") for name in ("FH", "FHX", "FAMHX^Fam Hx", "7^Family_History")),
        ("&CLH^Clinical history", "Indication:\n"),
        ("ALG^Allergy", "Allergies:\n"),
        ("PMH", "Past medical history:\n"),
        ("FHR^Fetal heart rate", ""),
        ("7^Allergy clinic letter", ""),
    ],
)
def test_a_senders_own_name_for_a_section(identifier, heading):
    assert oru(f"OBX|1|TX|{identifier}||Gout") == [f"{heading}Gout"]


@pytest.mark.parametrize(
    ("rows", "first_words"),
    [
        ([["Condition", "Status"], ["Gout", "Resolved 03/2020"]], "Gout (resolved)"),
        ([["Problem", "Status"], ["Gout", "Completed"]], "Gout (resolved)"),
        ([["Problem", "Status"], ["Asthma", "Active"], ["Gout", "Canceled"]], "Asthma | Active"),
        ([["Problem", "Start", "End date"], ["Gout", "2019", "2020"]], "Gout (resolved) | 2019 | 2020"),
        ([["Problem", "Gout"], ["Status", "Resolved"]], "Problem | Gout (resolved)"),
        ([["Diagnosis", "Visit status", "End"], ["Gout", "Completed", "2020"]], "Gout | Completed | 2020"),
    ],
)
def test_a_problems_status_in_a_table(rows, first_words):
    html = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    assert one(ROW | {"text": f"<table>{html}</table>"}).text.splitlines()[-1] == first_words


def test_a_scanned_page_beside_typed_ones_is_marked_and_counted():
    writer, file = pypdf.PdfWriter(), io.BytesIO()
    scan, logo = (1728, 2200), (300, 100)
    for page in (pdf("Has gout.", logo), pdf("", scan), pdf(""), pdf("Fax 4 March", scan)):
        writer.append(io.BytesIO(page))
    writer.write(file)
    note = one(file.getvalue(), patient="p1")
    assert (note.unread_attachments, note.text.count("not read"), note.text[:9]) == (2, 2, "Has gout.")


def test_what_a_spreadsheet_did_to_a_cell(tmp_path):
    rows = ['="001",="007",Gout', "2,'008,Gout", "3,p1,#NAME?", "4,#REF!,Gout", "5,p1," + "x" * 32_767]
    (tmp_path / "notes.csv").write_text("\n".join(["id,patient,text", *rows]))
    first, second, *spoiled = read_path(tmp_path / "notes.csv")
    assert (first.document.value, first.patient.value, second.patient.value) == ("001", "007", "008")
    assert outcomes(spoiled) == ["rejected: malformed"] * 3


@pytest.mark.parametrize(
    ("sheet", "rest"),
    [
        ([["d2", "p2", NOTE]], ["rejected: malformed"]),
        ([["id", "patient", "Wording"], ["d2", "p2", NOTE]], ["rejected: malformed"]),
        ([["This export was made for the audit."], ["Rows", 1]], []),
    ],
)
def test_a_sheet_of_notes_without_a_known_header_is_not_passed_over(tmp_path, sheet, rest):
    workbook = openpyxl.Workbook()
    for rows, into in (([list(ROW), list(ROW.values())], workbook.active), (sheet, workbook.create_sheet())):
        for row in rows:
            into.append(row)
    workbook.save(tmp_path / "notes.xlsx")
    assert outcomes(read_path(tmp_path / "notes.xlsx")) == ["Has gout.", *rest]


@pytest.mark.parametrize("name", ["notes.xlsx", "note.docx", "note.pdf"])
def test_a_file_that_a_failed_export_left_empty_withdraws_nothing(tmp_path, name):
    (tmp_path / name).touch()
    assert outcomes(read_path(tmp_path / name, patient="p1")) == ["rejected: malformed"]
