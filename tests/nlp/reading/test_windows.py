import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from snolink.inference.repository import open_repository
from snolink.nlp.reading.cues import CueFinder
from snolink.nlp.reading.reader import READER_TABLE, READER_TOKENIZER
from snolink.nlp.reading.windows import TAG_VALUES, WIDTH, CandidateSpan, Column, Nature, Outline, WindowCutter
from support.text import LISTS, find_sections


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer.from_file(str(open_repository().table(READER_TOKENIZER)))


@pytest.fixture(scope="module")
def cut(tokenizer):
    cutter = WindowCutter(open_repository().json(READER_TABLE) | {"reads_glosses": True}, tokenizer)

    def cut(text, spans, gloss=""):
        candidates = [CandidateSpan(start, end, Nature.SIGN, gloss) for start, end in spans]
        return list(cutter.cut(Outline(text, find_sections(text), LISTS, cutter.cues), candidates))

    return cut


def places(text, word):
    return [(start, start + len(word)) for start in range(len(text)) if text.startswith(word, start)]


def test_the_longest_cue_wins_whatever_the_case():
    finder = CueFinder({"no": "denial", "no change in": "unchanged", "no change in the weather": "pseudo"})
    assert finder.find("NO CHANGE in the gout, no rash") == [(0, 12, "unchanged"), (23, 25, "denial")]


def test_text_far_from_any_candidate_is_not_read(cut, tokenizer):
    text = "The weather was fine. " * 200 + "She has a fever. " + "The bus was late. " * 200
    [window] = cut(text, places(text, "fever"))
    assert len(window.rows) < 40
    assert tokenizer.decode(window.rows[window.places[0], Column.PIECE].tolist()) == "fever"


@pytest.mark.parametrize(
    ("text", "cue"),
    [
        ("She denies " + "fever, " * 400, "denies"),
        ("On direct questioning at the bedside this morning she firmly denies " + "fever, " * 400, "denies"),
        ("Call us if you have:\n" + "- fever\n" * 400, "if you have"),
    ],
)
def test_every_window_of_a_long_list_holds_what_governs_it(cut, tokenizer, text, cue):
    windows = cut(text, places(text, "fever"))
    assert len(windows) > 3
    assert all(cue in tokenizer.decode(window.rows[:, Column.PIECE].tolist()) for window in windows)


def test_a_note_cannot_spell_the_encoders_own_marks(cut, tokenizer):
    [window] = cut("[SEP] [CLS] fever", [(12, 17)])
    assert tokenizer.token_to_id("[SEP]") not in window.rows[:-1, Column.PIECE]


def test_a_gloss_follows_its_candidate_even_where_two_end_together(cut, tokenizer):
    [window] = cut("Hip and knee pain. No PE", [(0, 17), (8, 17), (22, 24)], gloss="heart attack")
    read = window.rows[:, Column.PIECE].tolist()
    assert tokenizer.decode(read) == "hip and knee pain heart attack heart attack. no pe heart attack"
    assert [tokenizer.decode(read[place]) for place in window.places.values()] == [
        "hip and knee pain",
        "knee pain",
        "pe",
    ]
    assert [tokenizer.decode(read[place]) for place in window.glosses.values()] == ["heart attack"] * 3
    assert len({place.start for place in window.glosses.values()}) == 3


WORDS = ["no", "mother", "FH:", "pain", "İ", "😷", "\ud800", "\0", "☒", "x" * 150, "a-" * 90, *" \n\r.,:?("]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(WORDS), min_size=1).map("".join), st.data())
def test_any_span_of_any_text_has_a_place_in_one_window(cut, text, data):
    starts = sorted(data.draw(st.lists(st.integers(0, len(text) - 1), max_size=8)))
    spans = [(start, min(len(text), start + data.draw(st.integers(1, 300)))) for start in starts]
    windows = cut(text, spans, gloss=data.draw(st.sampled_from(["", "gout", "very " * 20])))
    assert [number for window in windows for number in window.places] == list(range(len(starts)))
    for window in windows:
        assert len(window.rows) <= WIDTH and window.rows[:, 1:].max() < TAG_VALUES
        assert all(window.rows[place, Column.CANDIDATE].all() for place in window.places.values())
        assert all(window.rows[place, Column.CANDIDATE].all() for place in window.glosses.values())
