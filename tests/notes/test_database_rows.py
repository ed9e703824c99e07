"""Rows that are not whole, current notes: pieces, changes, and formulas without a result."""

import io
import itertools
import zipfile

import openpyxl
import pytest

from support.charting import Chart
from support.reading import one, outcomes, read_path


@pytest.fixture
def table(tmp_path):
    def readings(text):
        (tmp_path / "notes.csv").write_text(text)
        return read_path(tmp_path / "notes.csv")

    return readings


@pytest.mark.parametrize("column", ["seq", "SEQ_NUM", "Sequence Number", "part", "NOTE_LINE"])
@pytest.mark.parametrize(("first", "second"), [("1", "2"), ("0", "1"), ("1.0", "2.0"), ("001", "002")])
def test_numbered_pieces_are_joined(table, column, first, second):
    rows = f"d1,p1,{second},pneumonia\nd1,p1,{first},No evidence of\nd2,p1,{first},Gout\n"
    assert outcomes(table(f"id,patient,{column},text\n{rows}")) == ["No evidence of pneumonia", "Gout"]


def test_a_seq_that_counts_rows_or_versions_joins_nothing(table):
    rows = "d1,p1,1,draft,Gout\nd1,p1,2,final,Acne\nd2,p1,3,final,Rash\nd2,p2,4,final,Cough\n"
    assert outcomes(table(f"id,patient,seq,status,text\n{rows}")) == ["Gout", "Acne", "Rash", "Cough"]


@pytest.mark.parametrize("numbers", [(1, 2), ("A", "B"), (1, None)])
def test_a_piece_that_comes_apart_from_its_note_is_rejected(numbers):
    chart = Chart()
    for number, text in zip(numbers, ["Has gout and", "asthma"], strict=True):
        chart.send(one({"id": 1, "patient": "p1", "seq": number, "text": text}))
    assert (chart.names(), chart.changes[-1].reason) == (["gout"], "id-clash")


@pytest.mark.parametrize(
    ("changes", "standing"),
    [
        (["1,2,gout", "2,3,gout", "2,4,asthma"], ["asthma"]),
        (["1,2,gout", "2,3,NULL", "2,4,gout"], ["gout"]),
        (["1,2,gout", "2,1,NULL"], []),
        (["1,2,gout", "2,1,gout", "2,2,gout"], ["gout"]),
    ],
    ids=["update", "text-unchanged", "delete", "update-as-delete-and-insert"],
)
def test_a_change_table_of_sql_server_in_any_order(table, changes, standing):
    rows = "".join(f"d1,p1,0x0000002A000001F8000{change}\n" for change in changes)
    for order in itertools.permutations(table(f"id,patient,__$start_lsn,__$operation,text\n{rows}")):
        chart = Chart()
        chart.send(*order, *order)
        assert chart.names() == standing


def change(op, time, text, **numbers):
    row = {"id": "d1", "patient": "p1", "text": text} | numbers
    return one({"op": op, "before" if op == "d" else "after": row, "source": {"ts_ms": 1931249700000 + time * 1000}})


def charted(*readings):
    chart = Chart()
    chart.send(*readings)
    return chart.names(), chart.changes[-1].rejected and chart.changes[-1].reason


@pytest.mark.parametrize("column", ["line", "seq"])
def test_a_change_to_some_rows_of_a_note_is_rejected_in_either_order(table, column):
    [whole] = table(f"id,patient,updated_at,{column},text\nd1,p1,1931249700,1,gout\nd1,p1,1931249700,2,asthma\n")
    changes = [change(op, 1, "anemia", **{column: 1}) for op in "ucr"]
    changes += table(f"id,patient,updated_at,__$operation,{column},text\nd1,p1,1931249701,4,1,anemia\n")
    for some_rows in changes:
        assert charted(whole, some_rows) == (["asthma", "gout"], "partial-correction")
        assert charted(some_rows, whole) == (["anemia"], "partial-correction")


def test_a_lone_line_supersedes_no_note_that_was_sent_whole():
    row = {"id": "d1", "patient": "p1", "status": "amended"}
    whole, line = one(row | {"text": "gout asthma"}), one(row | {"text": "gout", "line": 1})
    assert charted(whole, line) == (["asthma", "gout"], "partial-correction")


@pytest.mark.parametrize("op", "ud")
def test_a_change_to_a_later_row_spares_the_first(op):
    assert charted(change("c", 0, "gout", seq=1), change(op, 1, "asthma", seq=2)) == (["gout"], "partial-correction")


def test_a_change_that_holds_the_whole_note_is_taken(table):
    assert charted(change("c", 0, "gout", line=1), change("u", 1, "asthma", line=1)) == (["asthma"], None)
    assert charted(change("c", 0, "gout", seq=7), change("d", 1, None, seq=7)) == ([], None)
    versions = change("c", 0, "Seen today. gout", seq=1), change("u", 1, "Seen today. asthma", seq=2)
    assert charted(*versions) == (["asthma"], None)

    header = "id,patient,version,op,line,text\n"
    whole = table(header + "d1,p1,1,c,1,gout\nd1,p1,1,c,2,asthma\n")
    all_rows = table(header + "d1,p1,2,u,1,gout\nd1,p1,2,u,2,anemia\n")
    shorter_export = table(header + "d1,p1,2,,1,gout\n")
    assert charted(*whole, *all_rows) == (["anemia", "gout"], None)
    assert charted(*whole, *shorter_export, *whole) == (["gout"], None)


def test_a_deleted_line_is_not_joined_to_those_that_stand(table):
    rows = "d1,p1,u,1,Gout\nd1,p1,d,2,Acne\nd2,p1,d,1,Gout\nd2,p1,d,2,Acne\n"
    assert outcomes(table(f"id,patient,op,line,text\n{rows}")) == ["rejected: partial-correction", "withdrawal of d2"]


def test_a_change_as_json_and_a_surgeons_operation():
    row = {"id": "d1", "patient": "p1", "text": "Gout", "__$start_lsn": "AAAAKgAAAfgAAw=="}
    readings = [one(row | {"__$operation": code}) for code in (1, 3, 6, None)]
    assert outcomes(readings) == ["withdrawal of d1", "skipped: before-image", *["rejected: malformed"] * 2]
    assert one({"id": "d1", "patient": "p1", "text": "Gout", "operation": 1}).text == "Gout"
    assert readings[0].version.log_place.startswith("0000002a000001f80003")


@pytest.mark.parametrize(
    ("column", "saved", "outcome"),
    [
        *((column, "><f>Z1</f><v/>", "rejected: malformed") for column in "ABCD"),
        ("B", "><f>Z1</f><v>0</v>", "rejected: malformed"),
        ("C", ' t="str"><f>Z1</f><v>Acne</v>', "Acne"),
        ("D", ' t="str"><f>Z1</f><v></v>', "Gout"),
        ("E", "><f>Z1</f><v/>", "Gout"),
    ],
)
def test_a_formula_without_its_result_rejects_the_row_that_needs_it(tmp_path, column, saved, outcome):
    book, written = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", "patient", "text", "is_deleted", "length"])
    book.active.append(["d1", "p1", "Gout", 0, 4])
    book.active[f"{column}2"] = "=Z1"
    book.save(written)
    with zipfile.ZipFile(written) as source, zipfile.ZipFile(tmp_path / "notes.xlsx", "w") as target:
        for name in source.namelist():
            xml = source.read(name).decode().replace("<v></v>", "<v/>").replace("<v />", "<v/>")
            target.writestr(name, xml.replace("><f>Z1</f><v/>", saved))
    assert outcomes(read_path(tmp_path / "notes.xlsx")) == [outcome]
