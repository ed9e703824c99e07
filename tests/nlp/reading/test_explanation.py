"""Given the assertion, which cue, relative and course explain it. `{...}` marks the finding."""

import pytest

from snolink.inference.repository import open_repository
from snolink.nlp.reading.context import Assertion
from snolink.nlp.reading.cues import CueFinder
from snolink.nlp.reading.explanation import Explanation
from snolink.nlp.reading.reader import READER_TABLE
from snolink.nlp.reading.windows import CandidateSpan, Nature, Outline
from support.text import LISTS, find_sections

CUES = CueFinder(open_repository().json(READER_TABLE)["cues"])


def explain(marked, assertion):
    text = marked.replace("{", "").replace("}", "")
    candidate = CandidateSpan(marked.index("{"), marked.index("}") - 1, Nature.DISORDER)
    return text, Explanation(Outline(text, find_sections(text), LISTS, CUES), candidate, Assertion(assertion))


@pytest.mark.parametrize(
    ("marked", "assertion", "words"),
    [
        ("😷 Negative for {gout}.", "absent", "Negative for"),
        ("{Gout} cannot be excluded.", "possible", "cannot be excluded"),
        ("{Gout}: No", "absent", "No"),
        ("She does not have {gout}.", "absent", "not have"),
        ("He doesn’t get {gout}.", "absent", "doesn’t"),
        ("Denies {fever}, no chills.", "absent", "Denies"),
        ("Abdomen {non-tender}.", "absent", "non-"),
        ("Call us if you have:\n- {fever}", "hypothetical", "if"),
        ("History of {gout}.", "present", "History of"),
        ("{Hypokalemia} on arrival. It was repleted.", "historical", "repleted"),
        ("Her sister has {gout}.", "family", "sister"),
        ("No rash. {Gout}.", "present", None),
    ],
)
def test_cue(marked, assertion, words):
    text, explanation = explain(marked, assertion)
    cue = explanation.cue()
    assert (cue and text[cue.start : cue.end]) == words


@pytest.mark.parametrize(
    ("marked", "relative"),
    [
        ("Mother has {gout}.", "MTH"),
        ("Paternal grandfather had a {stroke}.", "PGRFTH"),
        ("FH: {gout} (brother)", "BRO"),
        ("FH: asthma (mother), {gout} (brother)", "BRO"),
        ("FH: father well, sister {gout}", "SIS"),
        ("Family history of {gout} in her father.", "FTH"),
        ("Asthma in her mother and {gout} in her father.", "FTH"),
        ("Mother has {gout}, father asthma.", "MTH"),
        ("Family history of {gout}.", "FAMMEMB"),
        ("FAMILY HISTORY\n{Gout}", "FAMMEMB"),
        ("No family history of {gout}.", None),
        ("Family history is negative for {gout}.", None),
        ("FAMILY HISTORY\nNo {gout}.", None),
        ("FAMILY HISTORY\n{Gout}: no", None),
        ("FAMILY HISTORY\nMother:\n- {gout}", "MTH"),
        ("Mother does not have {gout}.", None),
        ("Father possibly had {gout}.", None),
        ("Wife has {flu}.", None),
        ("FH: husband has {gout}", None),
        ("Her mother-in-law has {gout}.", None),
        ("Stepfather has {gout}.", None),
    ],
)
def test_a_relative_is_named_only_for_an_affirmed_finding_of_a_blood_relative(marked, relative):
    assert explain(marked, "family")[1].relative() == relative


@pytest.mark.parametrize(
    ("marked", "assertion", "course"),
    [
        ("{Cough} has resolved.", "historical", "resolved"),
        ("{Lymphoma}, in complete remission.", "historical", "remission"),
        ("Resolved problems:\n{Cough}", "historical", "resolved"),
        ("Old {stroke}.", "historical", None),
        ("{Cough} last year that never resolved.", "historical", None),
        ("Prior {stroke}. Her cough has resolved.", "historical", None),
        ("{Sepsis} was ruled out.", "absent", "ruled-out"),
        ("No {fever}. Sepsis was ruled out.", "absent", None),
        ("The diagnosis of {gout} was entered in error.", "absent", "entered-in-error"),
        ("The diagnosis of {gout} in the note above is incorrect.", "absent", "entered-in-error"),
        ("No {gout}. The dose was wrong.", "absent", None),
        ("CT rules out {embolism}.", "absent", "ruled-out"),
        ("{Endocarditis} is no longer suspected.", "absent", "ruled-out"),
        ("Addendum: she does not have {diabetes}.", "absent", "ruled-out"),
        ("Assessment:\nShe does not have {diabetes}.", "absent", "ruled-out"),
        ("She does not have {diabetes}.", "absent", None),
        ("Denies {gout}.", "absent", None),
    ],
)
def test_course(marked, assertion, course):
    assert explain(marked, assertion)[1].course() == course


@pytest.mark.parametrize(
    ("text", "findings", "assertion", "courses"),
    [
        ("Today no chest pain, and MI was ruled out.", ["chest pain", "MI"], "absent", [None, "ruled-out"]),
        ("Old stroke, and her cough has resolved.", ["stroke", "cough"], "historical", [None, "resolved"]),
        ("Fever and chills have resolved.", ["Fever", "chills"], "historical", ["resolved"] * 2),
    ],
)
def test_an_ending_belongs_to_its_own_list(text, findings, assertion, courses):
    outline = Outline(text, find_sections(text), LISTS, CUES)
    spans = [CandidateSpan(text.index(words), text.index(words) + len(words), Nature.SIGN) for words in findings]
    explained = [Explanation(outline, span, Assertion(assertion), spans[n + 1 :]) for n, span in enumerate(spans)]
    assert [each.course() for each in explained] == courses
