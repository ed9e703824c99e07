"""The phrases that spans become, on a terminology small enough to read and with a tagger that marks every name."""

from unittest.mock import patch

import numpy as np
import pytest

from snolink.nlp.detection.finder import SpanFinder
from snolink.nlp.linking.fallback import broader_name
from snolink.nlp.linking.site_checks import adds_a_site, is_elsewhere
from snolink.terminology.names import Kind
from snolink.text.words import bag_key, content_words
from snolink_training.terminology.assembly import assemble
from snolink_training.terminology.entries import Entry
from support.text import find_sections

NAMES = [
    "Cancer", "Breast cancer", "Lung cancer", "Liver cancer", "Stomach cancer", "Adenocarcinoma",
    "Adenocarcinoma of lung", "Metastasis", "Bone metastasis", "Liver metastasis", "Lung metastasis", "Pregnant",
    "Alcohol abuse", "Opioid abuse", "Opioid dependence", "Cocaine use", "Diabetes", "Diabetes type 2",
    "Pain", "Neck pain", "Knee pain", "Back pain", "Swelling", "Knee swelling", "Abscess", "Abscess of upper limb",
    "Cyst", "Lung nodule", "Stroke", "Cerebral infarction", "Pericardial fluid collection", "Nausea", "Vomiting",
    "Nausea and vomiting", "Hepatitis A", "Hepatitis C",
]  # fmt: skip


@pytest.fixture(scope="module")
def terminology():
    entries = {str(code): Entry(str(code), name, [(name, Kind.PREFERRED)]) for code, name in enumerate(NAMES, 100)}
    return assemble(entries, []).terminology


def display(terminology, name):
    return terminology.concepts.displays[terminology.names.concepts[name]]


def name_of(terminology, stems):
    return terminology.names.matching(bag_key(stems))[0]


def tag_the_names(_, tokens):
    return np.where(tokens[:, -1:] > 0, [[0.0, 1.0, 0.0]], [[1.0, 0.0, 0.0]]).astype(np.float32)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Breast cancer metastatic to the sternum and both lungs.", "Breast cancer; Bone metastasis; Lung metastasis"),
        ("Metastatic gastric cancer to the spleen.", "Metastasis; gastric cancer"),
        ("Her cancer has spread to the liver.", "Cancer; Liver metastasis"),
        ("Metastatic breast cancer.", "Metastasis; Breast cancer"),
        ("No metastases in the liver, and the lungs are clear.", "Liver metastasis"),
        ("Metastases to bone and back pain.", "Bone metastasis; Back pain"),
        ("The redness spread to the knee.", ""),
        ("Lung, right upper lobe, wedge resection: Adenocarcinoma.", "Adenocarcinoma of lung"),
        ("A. Stomach, antrum, biopsy:\n- Invasive adenocarcinoma.", "Stomach cancer"),
        ("Liver, biopsy: Adenocarcinoma, favor a pancreatic primary.", "Adenocarcinoma"),
        ("Lung, biopsy: Benign. History: adenocarcinoma.", "Adenocarcinoma"),
        ("Abscess, left forearm.", "Abscess of upper limb"),
        ("Knee pain and swelling.", "Knee pain; Knee swelling"),
        ("The knee shows swelling.", "Knee swelling"),
        ("She scraped her knee yesterday and reports pain.", "Pain"),
        ("Pain which radiates to his neck.", "Pain"),
        ("28 yo G2P1 at 37 4/7 for a check.", "Pregnant"),
        ("Primigravida at 31 weeks' gestation.", "Pregnant"),
        ("This G1 P0 in her first pregnancy at 38 weeks is well.", "Pregnant"),
        ("G2 P1 whose first pregnancy was induced at 38 weeks.", ""),
        ("A girl born at 34 weeks' gestation.", ""),
        ("G2 P2, seen at 6 weeks postpartum.", ""),
        ("G3 P2 with a loss at 9 weeks.", ""),
        ("Review at 12 weeks.", ""),
        ("She abuses fentanyl and alcohol.", "Opioid abuse; Alcohol abuse"),
        ("Addicted to oxycodone.", "Opioid dependence"),
        ("He snorts cocaine.", "Cocaine use"),
        ("She uses oxycodone at night.", ""),
        ("Has diabetes 2, on metformin.", "Diabetes type 2"),
        ("Diabetes, type II.", "Diabetes type 2"),
        ("Found to have diabetes 2 years ago.", "Diabetes"),
        ("1. Diabetes 2. Stroke", "Diabetes; Stroke"),
        ("Has nausea and vomiting.", "Nausea; Vomiting"),
        ("Had a hepatitis C flare.", "Hepatitis C"),
    ],
)
def test_phrases(terminology, text, expected):
    with patch("snolink.nlp.detection.finder.tag", tag_the_names):
        [spans] = SpanFinder(None, terminology).find([text], [find_sections(text)])
    wanted = [sorted(content_words(name)) for name in expected.split("; ") if name]
    assert sorted(sorted(span.stems) for span in spans) == sorted(wanted)


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("spiculated middle lobe nodule", "Lung nodule"),
        ("vitreous cyst", "Cyst"),
        ("signet ring adenocarcinoma of the antrum", "Stomach cancer"),
        ("loculated abscess of the left wrist with drainage", "Abscess of upper limb"),
        ("heat stroke", None),
        ("pseudo cyst", None),
        ("cyst fluid", None),
    ],
)
def test_a_phrase_backs_off_to_what_it_is_a_kind_of(terminology, phrase, expected):
    name = broader_name(terminology, content_words(phrase))
    assert (None if name is None else display(terminology, name)) == expected


def test_a_candidate_may_not_add_a_site_or_change_it(terminology):
    collection = name_of(terminology, content_words("pericardial fluid collection"))
    assert adds_a_site(terminology, ("fluid", "collection"), collection)
    assert not adds_a_site(terminology, ("pericardial", "fluid"), collection)
    infarction = name_of(terminology, content_words("cerebral infarction"))
    assert is_elsewhere(terminology, ("renal", "infarction"), infarction)
    assert not is_elsewhere(terminology, ("thalamic", "infarction"), infarction)
