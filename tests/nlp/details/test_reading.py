import random
import re
from pathlib import Path

import pytest

from snolink.nlp.details.reading import with_dates, with_details
from snolink.nlp.details.times import dated
from snolink.nlp.details.values import When
from snolink.nlp.mention import Mention
from snolink.nlp.reading.context import Assertion
from snolink.text.sentences import Sentences
from support.text import LISTS

CASES = [line for line in Path(__file__).with_name("cases.txt").read_text().splitlines() if line and line[0] != "#"]


def read(marked):
    text, mentions = "", []
    for before, mark, words in re.findall(r"([^[]*)(?:\[([*~]?)([^]]+)])?", marked):
        text += before + words
        if words:
            assertion = Assertion.HISTORICAL if mark == "~" else Assertion.PRESENT
            place = {"start": len(text) - len(words), "end": len(text), "text": words, "assertion": assertion}
            mentions.append(Mention(**place, code=mark + words, best=mark, display=None, confidence=1, traversal=()))
    sentences = Sentences(text, [0], LISTS)
    return with_dates(with_details(text, mentions, sentences, lambda code: code[0] == "*"), "2031-03-04")


@pytest.mark.parametrize("case", CASES)
def test_details(case):
    marked, expected = case.split("=>")
    assert [str(each.details) for each in read(marked.strip().replace("\\n", "\n"))] == [
        *map(str.strip, expected.split("|"))
    ]


def test_what_is_hardly_a_finding_can_still_place_one():
    text = "Tenderness in the left lower quadrant."
    known = {"best": "1", "display": None, "traversal": ()}
    tenderness = Mention(start=0, end=10, text=text[:10], code="1", confidence=1, **known)
    quadrant = Mention(start=23, end=37, text=text[23:37], code=None, confidence=0.02, **known)
    detailed, _ = with_details(text, [tenderness, quadrant], Sentences(text, [0], LISTS), bool)
    assert detailed.details.sides == {"left"}


@pytest.mark.parametrize(
    ("ago", "note_date", "date"),
    [
        ("P3D", "2031-03-02T23:30:00-05:00", "2031-02-27"),
        ("P3D", "2031-03", None),
        ("P3M", "2031-03", "2030-12"),
        ("P3M", "2031", None),
        ("P3Y", "2031", "2028"),
        ("PT6H", "2031-03-04T02:00:00Z", "2031-03-03"),
        ("PT6H", "2031-03-04", None),
        ("PT48H", "2031-03-04", "2031-03-02"),
        ("P3D", None, None),
        ("P3D", "0001-01-01", None),
    ],
)
def test_a_date_is_no_finer_than_the_notes(ago, note_date, date):
    assert dated(When(ago=ago), note_date).date == date


def test_no_order_of_words_breaks_the_rules():
    words = re.findall(r"\[[^]]*]|[\w/]+|\S", " ".join(case.split("=>")[0] for case in CASES))
    words += ["0", "999", "13/13/2019", "0/0/00", "2019-99", "age", "May", "\n", "İ", "²", "٣"] * 5
    choose = random.Random(0)
    for _ in range(1000):
        first = choose.randrange(len(words))
        sentence = words[first : first + 12]
        for _ in range(3):
            sentence[choose.randrange(len(sentence))] = choose.choice(words)
        for mention in read(" ".join(sentence)):
            details = mention.details
            assert all(site.name or site.side for site in details.body_sites)
            assert details.stage is None or details.stage[0] in "012345"
            assert not (details.onset and details.onset.date) or details.onset.date <= "2031-03-04"
