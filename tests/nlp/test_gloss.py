import pytest


@pytest.mark.parametrize(
    ("words", "gloss"),
    [
        ("gout", ""),
        ("Asthma", ""),
        ("heart attack", ""),
        ("MI", "myocardial infarction"),
        ("wheezy", "wheez"),
        ("throbbing holocranial headaches", "headache"),
    ],
)
def test_the_reader_checks_a_concept_only_where_the_words_leave_doubt(bundled, words, gloss):
    span = bundled.span_of(words)
    given = bundled.candidate(span, *bundled.traversals([span])).gloss.lower()
    assert gloss in given and bool(given) == bool(gloss)
