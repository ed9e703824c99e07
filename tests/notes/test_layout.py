"""Line breaks, boxes and pages, as exports and word processors leave them."""

import base64
import io
import zipfile

import pytest

from support import hl7
from support.reading import one, outcomes, read_path

LINES = ["Asthma: No", "Gout: Yes", "No fever", "Migraine"]


def text_of(text):
    return one({"id": "d1", "patient": "p1", "text": text}).text


def lines(text):
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def report(*values, kind="TX"):
    observations = [f"OBX|{n}|{kind}|RPT|{n}|{value}||||||F" for n, value in enumerate(values, 1)]
    return one(hl7.message("ORU^R01", ["PID|1||p1", "OBR|1||r1", *observations])).text


MARKS = r"\n \r\n \\n \.br\ ¿ ¶ ~ <br> &lt;br&gt; _x000D_ &#10; \u000a \x0d\x0a %0D%0A CHAR(10) {CRLF}"


@pytest.mark.parametrize("mark", ["  ", "\xa0\xa0", "\v", "<BR />", "<br clear=all>", "_x000D_\n", *MARKS.split()])
def test_a_flattened_break_comes_back_and_moves_no_offset(mark):
    flat = mark.join(LINES)
    assert lines(text_of(flat)) == lines(one(hl7.mdm(flat, document="d1", patient="p1")).text) == LINES
    assert text_of(flat).index("Migraine") == flat.index("Migraine")


@pytest.mark.parametrize(
    "text",
    [
        "FAMILY HISTORY:  Mother had gout.  Father is well.  No asthma.",
        "No evidence of  pneumonia or  effusion",
        "A cyst of ~5 mm and one of ~ 2 cm",
        'She asked "¿Tengo asma?" and was reassured.',
        "No fever  Cough  Rash\nSaved as C:\\notes",
        "BP <120 and >90. See page 2 of 3 of the letter.\nNo gout",
        "Has gout.\nCopied from the consultant's note, page 2 of 3.\nNo fever",
    ],
)
def test_ordinary_text_stays_as_it_is(text):
    assert text_of(text) == text


def test_answers_and_apostrophes_are_no_breaks():
    assert lines(text_of("Asthma  No  Gout  Yes  Migraine:  No")) == ["Asthma No", "Gout Yes", "Migraine: No"]
    assert lines(text_of("She doesn¿t have gout¿Fever? No¿Rash? No")) == [
        "She doesn't have gout",
        "Fever? No",
        "Rash? No",
    ]


@pytest.mark.parametrize(
    "cell",
    [
        r"{\rtf1 No fever\par Gout{\strike Acne}}",
        "<p>No fever</p><p>Gout<s>Acne</s></p>",
        "No fever\n<b>Gout</b><del>Acne</del>",
        base64.b64encode(rb"{\rtf1 No fever\par Gout}").decode(),
    ],
)
def test_markup_in_a_cell(cell):
    assert lines(text_of(cell)) == ["No fever", "Gout"]


@pytest.mark.parametrize(
    "between",
    [
        "\n\nPage 1 of 2\n\n",
        "\nPAGE 1/2\nExample Hospital - Radiology report\n",
        "\nDoe, Jane  MRN 123  Page 1 of 2\n\f",
        "\nSunnyside\n1\n\fDoe, Jane\n\n",
        "\nPrinted 3/14/2031\n\fPatient: Jane Doe\nDOB: 1/2/1960\n",
    ],
)
def test_a_sentence_goes_on_over_a_page_break(between):
    text = f"Doe, Jane\nThere is no evidence of{between}pneumonia.\nSunnyside\n2"
    assert lines(text_of(text))[1:3] == ["There is no evidence of", "pneumonia."]
    assert len(text_of(text)) == len(text)


def test_a_pages_own_lines_are_kept():
    text = "FAMILY HISTORY:\nNo fever\fCrohn disease in the terminal\nileum.\fFAMILY HISTORY:\nGout"
    assert lines(text_of(text)) == lines(text.replace("\f", "\n"))


def form_field(values):
    return r"{\field{\*\fldinst {FORMCHECKBOX} {\*\formfield{\fftype1%s}}}{\fldrslt}}" % values  # noqa: UP031


@pytest.mark.parametrize(
    ("ticked", "empty"),
    [
        (form_field(r"\ffres1\ffdefres0"), form_field(r"\ffres0\ffdefres1")),
        (form_field(r"\ffres25\ffdefres1"), form_field(r"\ffres25")),
        (r"{\f1\'fe}", r"{\f1\fs20 \'a8}"),
        (r"\f1\u-3842?\f0 ", r"\f1 o\f0 "),
        (r"{\f12 R}", r"{\f12\'a3}"),
        (
            r'{\field{\*\fldinst SYMBOL 254 \\f "Wingdings"}{\fldrslt}}',
            r'{\field{\*\fldinst SYMBOL 111 \\f "Wingdings"}}',
        ),
    ],
)
def test_boxes_in_rtf(ticked, empty):
    fonts = r"{\fonttbl{\f0 Arial;}{\f1\fnil\fcharset2{\*\panose 0500}Wingdings;}{\f12\fcharset2 Wingdings 2;}}"
    rtf = rf"{{\rtf1{fonts}{ticked} Gout\par {empty} Asthma}}"
    assert lines(one(rtf, patient="p1").text) == ["[x] Gout", "[ ] Asthma"]


LONG = "The film of the chest shows no evidence of pneumonia, and the heart is of normal size."


@pytest.mark.parametrize("size", [21, 33])
def test_text_that_is_cut_at_a_fixed_size(size):
    pieces = [LONG[start : start + size] for start in range(0, len(LONG), size)]
    encoded = [f"^TEXT^plain^Base64^{base64.b64encode(piece.encode()).decode()}" for piece in pieces]
    assert report(*pieces) == report(*encoded, kind="ED") == LONG


def test_lines_are_not_glued():
    encoded = [f"^TEXT^plain^Base64^{base64.b64encode(line.encode()).decode()}" for line in LINES]
    assert report(*LINES) == report(*encoded, kind="ED") == "\n".join(LINES)


@pytest.mark.parametrize("encoding", ["A", "ASCII", "Text", "8bit"])
def test_words_for_no_encoding(encoding):
    assert report(f"^Text^plain^{encoding}^Has gout", kind="ED") == "Has gout"


def docx(body):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("word/document.xml", f'<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>')
        package.writestr("word/footer1.xml", "<footer>Asthma clinic</footer>")
    return file.getvalue()


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def cells(*texts):
    return "<w:tr>" + "".join(f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in texts) + "</w:tr>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"<w:p>{run('No fe')}{run('ver')}<w:r><w:br/></w:r>{run('Gout')}</w:p>", ["No fever", "Gout"]),
        (f"<w:p>{run('Acne', '<w:strike/>')}{run('Rash', '<w:vanish/>')}<w:del>{run('x')}</w:del></w:p>", []),
        ("<w:p><w:ins>" + run("Gout", '<w:strike w:val="0"/>') + "</w:ins></w:p>", ["Gout"]),
        (f'<w:p><w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>{run("Gout")}</w:p>', ["[ ] Gout"]),
        (f'<w:p><w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>{run("Gout")}</w:p>', ["[x] Gout"]),
        (f"<w:tbl>{cells('Asthma', 'No')}{cells('Gout', 'Resolved')}</w:tbl>", ["Asthma | No", "Gout (resolved)"]),
    ],
)
def test_word(body, expected):
    assert lines(one(docx(body), patient="p1").text) == expected


def test_a_word_file_in_an_archive_is_one_note(tmp_path):
    with zipfile.ZipFile(tmp_path / "letters.zip", "w") as archive:
        archive.writestr("letter.docx", docx(f"<w:p>{run('Gout')}</w:p>"))
    assert outcomes(read_path(tmp_path / "letters.zip", patient="p1")) == ["Gout"]


def test_a_word_file_that_is_damaged_or_unpacks_to_too_much():
    assert one(docx("<w:p/>")[:-40], patient="p1").reason == "malformed"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("word/document.xml", " " * 100_000)
    assert one(file.getvalue(), patient="p1", max_record_bytes=10_000).reason == "too-large"
