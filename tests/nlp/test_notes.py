"""What the bundled model makes of notes. Each case lists every published mention as (text, concept, assertion)."""

import pytest

CODES = {
    "hepatitis C": "50711007",
    "seizure": "91175000",
    "asthma": "195967001",
    "gout": "90560007",
    "wheezing": "56018004",
    "migraine": "37796009",
    "vomiting": "422400008",
    "hypothyroidism": "40930008",
    "rash": "271807003",
    "itching": "418290006",
    "nausea": "422587007",
    "dizziness": "404640003",
    "tremor": "26079004",
    "dysuria": "49650001",
    "heartburn": "16331000",
    "appendicitis": "74400008",
    "cellulitis": "128045006",
    "jaundice": "18165001",
    "ankle edema": "26237000",
    "pancreatitis": "75694006",
    "atrial fibrillation": "49436004",
    "anemia": "271737000",
    "colon cancer": "363406005",
    "psoriasis": "9014002",
    "pneumonia": "233604007",
    "CHF": "42343007",
    "COPD": "13645005",
    "aortic stenosis": "60573004",
    "mitral stenosis": "79619009",
    "multiple sclerosis": "24700007",
    "pulmonary embolism": "59282003",
    "otitis media": "65363002",
    "conjunctivitis": "9826008",
    "CKD stage 4": "431857002",
    "hip pain": "49218002",
    "knee pain": "30989003",
    "auditory hallucinations": "45150006",
    "visual hallucinations": "64269007",
    "microtia": "35045004",
    "posteriorly rotated ears": "253251006",
    "liver metastases": "94381002",
    "diarrhea": "62315008",
    "abdominal tenderness": "43478001",
    "gastric hemorrhage": "61401005",
    "liver abscess": "27916005",
    "Ménière disease": "13445001",
    "edema": "267038008",
    "left to right shunt": "66130006",
    "depression": "35489007",
    "glioblastoma": "393563007",
    "papillary renal cell carcinoma": "733608000",
    "metastases": "128462008",
    "pulmonary edema": "19242006",
    "back pain": "161891005",
    "lung cancer": "363358000",
    "chest pain": "29857009",
    "Parkinson's disease": "49049000",
    "cancer": "363346000",
    "acquired scoliosis": "111266001",
    "hypertension": "38341003",
}
GASTRIC_HEMORRHAGE = CODES["gastric hemorrhage"]


def published(engine, text):
    return [mention for mention in engine.link([text])[0] if mention.code]


def assert_reads(engine, text, expected):
    found = published(engine, text)
    assert [(m.text, m.assertion.value) for m in found] == [(span, assertion) for span, _, assertion in expected]
    assert [m.code for m in found] == [CODES[concept] for _, concept, _ in expected]


CASES = [
    ("Screening was negative for hepatitis C.", [("hepatitis C", "hepatitis C", "absent")]),
    ("Hepatitis C was negative.", [("Hepatitis C", "hepatitis C", "absent")]),
    ("INTERVAL EVENTS: No further seizures.", [("seizures", "seizure", "absent")]),
    (
        "Asthma: No\nGout: Yes\nWheezing:none",
        [("Asthma", "asthma", "absent"), ("Gout", "gout", "present"), ("Wheezing", "wheezing", "absent")],
    ),
    ("Has migraine with no vomiting.", [("migraine", "migraine", "present"), ("vomiting", "vomiting", "absent")]),
    ("Does not take tablets for her hypothyroidism.", [("hypothyroidism", "hypothyroidism", "present")]),
    (
        "Denies rash, itching, nausea, dizziness, tremor and dysuria.Reports heartburn.",
        [(word, word, "absent") for word in ("rash", "itching", "nausea", "dizziness", "tremor", "dysuria")]
        + [("heartburn", "heartburn", "present")],
    ),
    (
        "Appendicitis cannot be excluded. No improvement in the cellulitis.",
        [("Appendicitis", "appendicitis", "possible"), ("cellulitis", "cellulitis", "present")],
    ),
    (
        "- no jaundice\n- ankle edema\n- remote pancreatitis",
        [
            ("jaundice", "jaundice", "absent"),
            ("ankle edema", "ankle edema", "present"),
            ("pancreatitis", "pancreatitis", "historical"),
        ],
    ),
    (
        "The tracing shows no evidence of atrial\nfibrillation\n  \nAnemia persists",
        [("atrial\nfibrillation", "atrial fibrillation", "absent"), ("Anemia", "anemia", "present")],
    ),
    (
        "FAMILY HISTORY\nColon cancer\n\nAssessment\nFamily history was reviewed. Has psoriasis.",
        [("Colon cancer", "colon cancer", "family"), ("psoriasis", "psoriasis", "present")],
    ),
    ("ALL LINES REMOVED AS PLANNED. PNEUMONIA PERSISTS.", [("PNEUMONIA", "pneumonia", "present")]),
    (
        "PMH: CHF, COPD, AS.",
        [("CHF", "CHF", "present"), ("COPD", "COPD", "present"), ("AS", "aortic stenosis", "present")],
    ),
    (
        "Known mitral stenosis (MS). The MS is worsening.",
        [(span, "mitral stenosis", "present") for span in ("mitral stenosis", "MS", "MS")],
    ),
    ("Relapsing MS, on ocrelizumab.", [("Relapsing MS", "multiple sclerosis", "present")]),
    ("CTPA confirms PE, heparin started.", [("PE", "pulmonary embolism", "present")]),
    ("PE: well appearing, vitals normal.", []),
    pytest.param(
        "(Late entry) Otitis media (OM) with conjunctivitis (left) (",
        [
            ("Otitis media", "otitis media", "present"),
            ("OM", "otitis media", "present"),
            ("conjunctivitis", "conjunctivitis", "present"),
        ],
        marks=pytest.mark.xfail(reason="the reader doubts the abbreviation in brackets", strict=True),
    ),
    ("Chronic kidney disease stage 4.", [("Chronic kidney disease stage 4", "CKD stage 4", "present")]),
    (
        "Complains of hip and knee pain.",
        [("hip and knee pain", "hip pain", "present"), ("knee pain", "knee pain", "present")],
    ),
    (
        "Has auditory and visual hallucinations.",
        [
            ("auditory and visual hallucinations", "auditory hallucinations", "present"),
            ("visual hallucinations", "visual hallucinations", "present"),
        ],
    ),
    (
        "EARS: small, posteriorly rotated",
        [("small", "microtia", "present"), ("posteriorly rotated", "posteriorly rotated ears", "present")],
    ),
    ("CT shows liver mets.", [("liver mets", "liver metastases", "present")]),
    ("The middle finger is 7 cm long. She played soccer in the backyard with her neighbours.", []),
    ("Denies n/v/d.", [("n", "nausea", "absent"), ("v", "vomiting", "absent"), ("d", "diarrhea", "absent")]),
    ("The abdomen is soft but tender.", [("tender", "abdominal tenderness", "present")]),
    ("Endoscopy showed blood in the stomach.", [("blood in the stomach", "gastric hemorrhage", "present")]),
    ("CT shows pus in the liver.", [("pus in the liver", "liver abscess", "present")]),
    ("Gave two units of blood in theatre. Arterial blood was drawn.", []),
    ("Has Me\u0301nie\u0300re disease.", [("Me\u0301nie\u0300re disease", "Ménière disease", "present")]),
    ("Has had diarrhoea and oedema.", [("diarrhoea", "diarrhea", "present"), ("oedema", "edema", "present")]),
    pytest.param(
        "Treated for pnuemonia with amoxicillin now.",
        [("pnuemonia", "pneumonia", "present")],
        marks=pytest.mark.xfail(reason="the reader takes it for historical", strict=True),
    ),
    ("", []),
    (" \r\n\t(", []),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_note(bundled, text, expected):
    assert_reads(bundled, text, expected)


def test_the_papers_example(bundled):
    text = (
        "53 yo woman with history of CAD and CHF.s/p 6 weeks IV antibiotics presents with arthritis, blood in stomach."
    )
    *known, bleeding = published(bundled, text)
    assert [mention.code for mention in known] == ["53741008", "42343007", "3723001"]
    assert bleeding.text == "blood in stomach"
    assert bundled.concepts.is_a(GASTRIC_HEMORRHAGE, bleeding.code)


def test_a_paraphrase_gives_the_concept_or_a_true_ancestor(bundled):
    mentions = published(bundled, "Bleeding from the lining of the stomach.")
    assert mentions
    assert all(bundled.concepts.is_a(GASTRIC_HEMORRHAGE, mention.code) for mention in mentions)


@pytest.mark.parametrize(
    ("text", "look_alike"),
    [
        ("Echo shows a right-to-left shunt.", "left to right shunt"),
        ("ECG SHOWS ST DEPRESSION.", "depression"),
        ("Treated for anti-GBM disease.", "glioblastoma"),
        ("CT shows epiploic appendagitis.", "appendicitis"),
        ("Biopsy shows non-papillary renal cell carcinoma.", "papillary renal cell carcinoma"),
        ("Discharge criteria met.", "metastases"),
        ("Lungs: clear, trace edema.", "pulmonary edema"),
        ("The lungs are clear, and edema is still present.", "pulmonary edema"),
        ("She came back with pain.", "back pain"),
        ("Pain is back.", "back pain"),
        ("Cancer of the breast, lungs: clear.", "lung cancer"),
        ("Pain in the knee, hip - normal.", "hip pain"),
        ("CT of the chest and abdominal pain improved.", "chest pain"),
        ("She had surgery on her back and neck pain began later.", "back pain"),
        ("Seen by Dr. Parkinson today.", "Parkinson's disease"),
        ("Ms. Parkinson is a 60-year-old woman with a cough.", "Parkinson's disease"),
        ("SEEN BY DR. PARKINSON TODAY.", "Parkinson's disease"),
        ("Patient is a dancer.", "cancer"),
        ("Has scoliosis.", "acquired scoliosis"),
    ],
)
def test_a_look_alike_is_not_affirmed(bundled, text, look_alike):
    affirmed = [mention.code for mention in published(bundled, text) if mention.assertion != "absent"]
    assert CODES[look_alike] not in affirmed
    assert bundled.lookup([look_alike])[0].code == CODES[look_alike], "the model could not have affirmed it"


@pytest.mark.parametrize(
    "text", ["The knee is not red, swollen, or tender.", "Abdomen: tenderness, distension and mass are absent."]
)
def test_a_span_does_not_swallow_the_denial_of_its_list(bundled, text):
    assert [mention.assertion for mention in bundled.link([text])[0]] == ["absent"] * 3


@pytest.mark.parametrize(("typed", "meant"), [("athsma", "asthma"), ("hypertention", "hypertension")])
def test_one_slip_is_mended(bundled, typed, meant):
    assert bundled.lookup([typed])[0].code == CODES[meant]


def test_a_word_of_a_million_letters_does_not_hide_the_rest(bundled):
    assert published(bundled, f"Diagnosed with chronic {'ab' * 500_000}itis. Has gout.")[-1].text == "gout"


def test_common_words_are_not_abbreviations(bundled):
    [leukemia] = published(bundled, "Wears hearing aids as all day use helps. Treated for B-cell ALL.")
    assert "ALL" in leukemia.text
    assert "leukemia" in leukemia.display.lower()


def test_a_misspelt_eponym_is_linked_whole(bundled):
    misspelt, shingles = published(bundled, "Parkinsens disease. Shingles.")
    assert misspelt.code == CODES["Parkinson's disease"]
    assert (shingles.text, shingles.code) == ("Shingles", "4740000")


def test_a_definition_does_not_carry_into_the_next_note(bundled):
    later = "MS flare, seen by neurology."
    assert bundled.link(["Known mitral stenosis (MS).", later])[1] == bundled.link([later])[0]
    assert "sclerosis" in published(bundled, later)[0].display


def test_offsets_count_code_points(bundled):
    [gout] = published(bundled, "😷 Café visit.\r\nHas gout.")
    assert (gout.start, gout.end) == (19, 23)


def test_the_end_of_a_long_note_is_read(bundled):
    [effusion] = published(bundled, "Stable overnight. " * 60_000 + "New pleural effusion.")
    assert (effusion.code, effusion.assertion) == ("60046008", "present")
