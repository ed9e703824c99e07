"""Checks that a candidate does not put a finding where the phrase did not."""

from collections.abc import Sequence

from snolink.nlp import body_sites
from snolink.terminology.tables import Terminology
from snolink.text.words import root, without_qualifiers


def adds_a_site(terminology: Terminology, stems: Sequence[str], name: int) -> bool:
    """Whether the name is the phrase at a site that it never gave: "pericardial fluid" for "fluid"."""
    of_name = terminology.names.texts[name].split()
    has_all_words = set(map(root, without_qualifiers(stems))) <= set(map(root, of_name))
    return has_all_words and bool(body_sites.sites_named(of_name)) and not body_sites.sites_implied(stems)


def is_elsewhere(terminology: Terminology, stems: Sequence[str], name: int) -> bool:
    """Whether the name's concept is of another body site than the phrase: cerebral infarction for "renal infarct"."""
    of_concept = body_sites.sites_implied(terminology.names.texts[name].split())
    of_concept |= body_sites.sites_of_concept(terminology.concepts, terminology.names.concepts[name])
    return body_sites.are_apart(body_sites.sites_implied(stems), of_concept)
