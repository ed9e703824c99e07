"""ICD-10-CM's tabular list: its codes, their titles, and which of them differ only in side."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from snolink.text.words import content_words
from snolink_training.files import find_file, open_text

TABULAR_FILE = "icd10cm/icd10cm-tabular-April-2026.xml"
_SIDES = frozenset(["left", "right", "bilateral"])
# "Otalgia" becomes "Otalgia, left ear", and "Pain in unspecified knee" becomes "Pain in left knee".
_COME_WITH_A_SIDE = frozenset(["unspecified", "side", "eye", "ear"])


@dataclass(frozen=True)
class Rubric:
    """A category, a subcategory or a code, without any seventh character."""

    code: str
    title: str
    parent: str | None
    inclusions: list[str]
    """Other names of what is coded here."""


def read_tabular(data: Path) -> dict[str, Rubric]:
    with open_text(find_file(data, TABULAR_FILE)) as file:
        root = ElementTree.parse(file).getroot()
    return {rubric.code: rubric for section in root.iter("section") for rubric in _rubrics(section, None)}


def _rubrics(element: ElementTree.Element, parent: str | None) -> Iterator[Rubric]:
    for child in element.findall("diag"):
        if child.get("placeholder"):  # "H54.0X" only fills a place
            yield from _rubrics(child, parent)
            continue
        code, inclusions = child.findtext("name", ""), [note.text or "" for note in child.findall("inclusionTerm/note")]
        yield Rubric(code, child.findtext("desc", ""), parent, inclusions)
        yield from _rubrics(child, code)


def sides_of(tabular: dict[str, Rubric]) -> dict[str, dict[str, str]]:
    """For each code without a side: by side, the one code of its category whose title says the same of that side."""
    sideless, sided, meanings_below = {}, defaultdict(list), defaultdict(set)
    for code, rubric in tabular.items():
        words = frozenset(content_words(rubric.title))
        meaning = (code[:3], words - _SIDES - _COME_WITH_A_SIDE)
        meanings_below[rubric.parent].add(meaning)
        if not (named := words & _SIDES):
            sideless[code] = meaning
        elif len(named) == 1:
            sided[meaning, min(named)].append(code)
    sides: dict[str, dict[str, str]] = defaultdict(dict)
    for code, own in sideless.items():
        # The codes under "Carpal tunnel syndrome" all add "upper limb", and differ only in its side.
        meaning = next(iter(meanings_below[code])) if len(meanings_below[code]) == 1 else own
        for side in sorted(_SIDES):
            if found := sided.get((meaning, side)):
                broadest = min(found, key=len)
                # A hip fracture is under "Fracture of femur", but is no "Unspecified fracture of left femur".
                is_vague = [tabular[each].title.startswith("Unspecified") for each in (code, broadest)]
                is_leftover = len(code) == 3 and is_vague == [False, True]
                if all(other.startswith(broadest) for other in found) and not is_leftover:
                    sides[code][side] = broadest
    return dict(sides)
