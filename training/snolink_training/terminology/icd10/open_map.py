"""The bundled model's map to ICD-10-CM: the project's own table, then the tabular list's names, then Mondo's."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from snolink.errors import SetupError
from snolink.terminology.icd10 import ICD10CM, NO_TARGET, Icd10Map
from snolink.text.words import bag_key, content_words
from snolink_training.terminology.assembly import Assembly
from snolink_training.terminology.clinical_tables import read_column
from snolink_training.terminology.icd10.tabular import Rubric, read_tabular, sides_of
from snolink_training.terminology.open_sources import read_mondo

_ADDS_NOTHING = re.compile(r"\([^)]*\)|\[[^]]*\]|\bNOS\b|(?:site )?(?:not specified|unspecified)(?: site)?", re.I)
_CLAIM = re.compile(
    r"\b(?:without|uncomplicated|not intractable|acute|chronic|episodic|idiopathic|noninfective|nontraumatic|shaft)\b"
)
"""What a title may add to a name. ICD files many a bare name under its commonest kind: "sinusitis" under "chronic"."""
_NO_CLAIM = re.compile(r"\([^)]*\)|not specified as .*|unspecified (?:as to|whether) .*")
# Pregnancy, the newborn, causes and encounters: there a name takes its meaning from the chapter.
_CHAPTERS_OF_CONTEXT = tuple("OPVWXYZ")


def open_map(data: Path, assembly: Assembly) -> Icd10Map:
    """Raises `SetupError` if the project's table has a code that the tabular list lacks."""
    tabular, concepts = read_tabular(data), assembly.terminology.concepts
    told = read_column("icd10.tsv", "icd10")
    if strangers := set(told.values()) - tabular.keys() - {NO_TARGET}:
        raise SetupError(f"icd10.tsv has {min(strangers)}, which is not in ICD-10-CM's tabular list")
    named, targets = _by_mondo(data, tabular) | _by_name(tabular), {}
    for code, display, may_be_published in zip(concepts.codes, concepts.displays, concepts.publishable, strict=True):
        if code in told:
            targets[code] = told[code]
        elif may_be_published and (target := named.get(_key(display)) or named.get(_key(concepts.text(code)))):
            targets[code] = _within_the_name(target, f"{display} {concepts.text(code)}", tabular)
    targets = {code: target for code, target in targets.items() if target in tabular}
    sides = sides_of(tabular)
    for side in ("left", "right", "bilateral"):  # where the titles differ in more than the side
        for code, sided in read_column("icd10.tsv", side).items():
            sides.setdefault(told[code], {})[side] = sided
    titles = {code: rubric.title for code, rubric in tabular.items()}
    return Icd10Map(ICD10CM, targets, sides, titles, _history(tabular))


def _key(name: str) -> int:
    return bag_key(content_words(name))


def _by_name(tabular: Mapping[str, Rubric]) -> dict[int, str]:
    """A title outweighs an inclusion term. A name that stands in two categories is left out."""
    titled, included = defaultdict(list), defaultdict(list)
    for code, rubric in tabular.items():
        if not code.startswith(_CHAPTERS_OF_CONTEXT):
            for term in rubric.inclusions:
                included[_key(_ADDS_NOTHING.sub("", term))].append(code)
        titled[_key(_ADDS_NOTHING.sub("", rubric.title))].append(code)
    claims = included | titled
    return {key: max(codes, key=len) for key, codes in claims.items() if len({code[:3] for code in codes}) == 1}


def _by_mondo(data: Path, tabular: Mapping[str, Rubric]) -> dict[int, str]:
    """By a term's label, and not by its SNOMED CT code: two loose cross-references in a row go astray."""
    terms = (term for term in read_mondo(data) if len(term.icd10) == 1 and term.icd10[0] in tabular)
    # A tumor's code is its site's, and Mondo often cites the commonest site of a tumor whose name has none.
    return {_key(term.label): term.icd10[0] for term in terms if not "C" <= term.icd10[0] < "D50"}


def _within_the_name(code: str, name: str, tabular: Mapping[str, Rubric]) -> str:
    """A note that says "diabetes" does not say "without complications": the category above says neither."""
    while _claims(tabular[code].title) - _claims(name):
        if (parent := tabular[code].parent) is None:
            return NO_TARGET
        code = parent
    return code


def _claims(name: str) -> set[str]:
    return set(_CLAIM.findall(_NO_CLAIM.sub("", name.lower())))


def _history(tabular: Mapping[str, Rubric]) -> dict[str, str]:
    """From `icd10_history.tsv`, with each range, such as `J12-J18`, written out as its categories."""
    categories = [code for code, rubric in tabular.items() if rubric.parent is None]
    history: dict[str, str] = {}
    for codes, target in read_column("icd10_history.tsv", "history").items():
        for each in codes.split():
            first, _, last = each.partition("-")
            covered = [code for code in categories if first <= code <= last] if last else [first]
            history |= dict.fromkeys(covered, target)
    return history
