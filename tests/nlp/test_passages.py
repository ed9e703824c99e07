import pytest

from snolink.nlp import mention, passages


@pytest.fixture
def short_passages(monkeypatch):
    monkeypatch.setattr(passages, "LONGEST_PASSAGE", 1500)


def gist(mentions):
    return [(m.start, m.end, m.text, m.code, m.assertion, m.section, m.cue) for m in mentions]


def test_passages_give_the_mentions_of_the_whole_note(bundled, monkeypatch):
    text = "FAMILY HISTORY:\n" + "Father has gout.\n" * 120 + "\nASSESSMENT:\n" + "She denies any fever today. " * 120
    [whole] = bundled.link([text])
    monkeypatch.setattr(passages, "LONGEST_PASSAGE", 1500)
    assert len(whole) == 240
    assert gist(bundled.link([text])[0]) == gist(whole)


def test_a_denial_governs_its_list_across_passages(bundled, short_passages):
    [mentions] = bundled.link(["She denies " + "fever, nausea, vomiting, " * 200 + "or rash."])
    assert len(mentions) == 601
    assert {m.assertion for m in mentions} == {"absent"}


@pytest.mark.parametrize("filler", ["Seen overnight. ", "seen overnight ", "FH: a:\n", "( ", " "])
def test_the_end_of_a_long_note_is_read(bundled, filler):
    text = filler * (90_000 // len(filler)) + "\nImpression: New pleural effusion, no fever."
    [mentions] = bundled.link([text])
    assert [(text[m.start : m.end], m.assertion) for m in mentions[-2:]] == [
        ("pleural effusion", "present"),
        ("fever", "absent"),
    ]


def test_past_the_limit_the_last_mention_of_each_kind_is_kept(bundled, monkeypatch):
    monkeypatch.setattr(mention, "MOST_MENTIONS", 5)
    text = "She denies fever. " * 50 + "She has gout."
    [mentions] = bundled.link([text])
    assert [m.start for m in mentions] == [11, 29, 47, 65, 83, text.rindex("fever"), text.rindex("gout")]


def test_an_addendum_takes_a_diagnosis_back_from_a_later_passage(bundled, short_passages):
    text = "ADDENDUM:\n" + "We spoke by telephone. " * 200 + "She does not have diabetes."
    [[denied]] = bundled.link([text])
    assert (denied.text, denied.course) == ("diabetes", "ruled-out")
