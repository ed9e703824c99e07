"""The dictionary and its borrowed words, on a terminology small enough to read."""

import pytest

from snolink.nlp.detection.lexicon import GAP
from snolink.nlp.detection.tagging import REACH, TokenFeaturizer
from snolink.terminology.names import Kind
from snolink_training.terminology.assembly import assemble
from snolink_training.terminology.entries import Entry

NAMES = [
    "Chest pain", "Hip pain", "Knee pain", "Pain", "Cough", "Ankle swelling", "Stomach bleeding", "Small ears",
    "Low-set ears", "Rotated ears", "ST depression", "Sinus tachycardia", "Left heart failure", "Heart failure",
]  # fmt: skip


@pytest.fixture(scope="module")
def names_in():
    entries = {str(code): Entry(str(code), name, [(name, Kind.PREFERRED)]) for code, name in enumerate(NAMES, 100)}
    terminology = assemble(entries, []).terminology
    featurize = TokenFeaturizer(terminology)

    def find(*texts):
        words = [GAP] * REACH
        for text in texts:
            words += terminology.abbreviations.expand(text).words + [GAP] * REACH
        return [terminology.concepts.displays[terminology.names.concepts[hit.name]] for hit in featurize(words)[1]]

    return find


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pain in the chest", ["Chest pain"]),
        ("swelling of the left ankle", ["Ankle swelling"]),
        ("left heart failure", ["Left heart failure"]),
        ("blood in the stomach", ["Stomach bleeding"]),
        ("chest. Pain", ["Pain"]),
        ("chest, hip, and knee pain", ["Chest pain", "Hip pain", "Knee pain"]),
        ("cough and knee pain", ["Cough", "Knee pain"]),
        ("pain in the hip and the left knee.", ["Hip pain", "Knee pain"]),
        ("pain in the hip and knee surgery", ["Hip pain"]),
        ("small low-set ears", ["Small ears", "Low-set ears"]),
        ("Ears: normal lobes, very small and rotated. Low-set", ["Small ears", "Rotated ears"]),
        ("Ears: pale, not small", []),
        ("Ears: small pit", []),
        ("ST depression", ["ST depression"]),
        ("tele: rhythm is ST, HR 110s", ["Sinus tachycardia"]),
    ],
)
def test_hits(names_in, text, expected):
    assert names_in(text) == expected


def test_no_word_is_borrowed_from_another_note(names_in):
    assert names_in("hip and", "knee pain", "Ears:", "small", "chest", "pain") == ["Knee pain", "Pain"]
