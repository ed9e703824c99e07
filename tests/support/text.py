"""Sections by the project's word lists, without a model."""

from snolink.text import sections
from snolink.text.sentences import Sentences
from snolink_training.word_lists import read_word_lists

LISTS = read_word_lists()


def find_sections(text):
    return sections.find_sections(text, LISTS)


def sentences_of(text):
    return Sentences(text, [0], LISTS)
