"""From a span of tokens to the phrase to link: its words, with the type and body site that the sentence gives it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from snolink.nlp import anatomy, body_sites
from snolink.nlp.body_sites import SiteMention
from snolink.nlp.detection import sites
from snolink.nlp.detection.lexicon import COORDINATORS, SENTENCE_ENDS
from snolink.nlp.detection.spans import TokenSpan
from snolink.terminology.tables import Terminology
from snolink.text.words import FILLERS, QUALIFIERS, Stems, bag_key, content_words, stem, without_qualifiers

_ONLY_SAY_WHERE = anatomy.SITES | anatomy.SITE_MODIFIERS | anatomy.POSITIONS | QUALIFIERS | COORDINATORS
_GRADINGS = ("type", "stage", "grade")
_NUMBERS = {"i": "1", "one": "1", "two": "2", "v": "5"} | {digit: digit for digit in "12345"}
_MAY_FOLLOW_A_TYPE = SENTENCE_ENDS | {",", "(", ")", "with", "without", "and", "on", "since", "for"}
_REACH_OF_A_LIST = 60
_TUMORS = ("cancer", "malignancy", "tumor", "neoplasm", "mass", "polyp")


class Phrase(NamedTuple):
    """Tokens `first` to `stop` (exclusive) are the mention, and `stems` are what is linked for it."""

    first: int
    stop: int
    stems: Stems
    discontinuous: bool = False
    """Put together from words that do not stand together in the note."""


def stems_of(words: Sequence[str]) -> Stems:
    """The stems that a name may depend on: what `content_words` gives for a text, this gives for tokens."""
    stems = (stem(word) for word in words if word[0].isalnum())
    return tuple(word for word in stems if word not in FILLERS)


def first_coded(terminology: Terminology, options: Iterable[Stems]) -> Stems | None:
    """The first of these phrases that names a concept with a code, or a common one that is published as its class."""
    names, concepts = terminology.names, terminology.concepts
    for stems in options:
        named = [names.concepts[name] for name in names.matching(bag_key(stems))]
        if any(concepts.informative[concept] or concepts.commonness[concept] for concept in named):
            return stems
    return None


class PhraseBuilder:
    """Builds the phrases of one note's tokens."""

    def __init__(self, terminology: Terminology, words: Sequence[str], stems: Sequence[str]) -> None:
        self._terminology, self._words, self._stems = terminology, words, stems

    def phrase(self, span: TokenSpan, free_from: int) -> Phrase | None:
        """None for a site alone. The tokens from `free_from` up to the span belong to no other."""
        phrase = Phrase(span.first, span.stop, self._stems_of(span))
        if span.hit and span.hit.extent:
            return Phrase(*span.hit.extent, phrase.stems, discontinuous=True)
        if not span.hit and all(word in _ONLY_SAY_WHERE or word[:1].isdigit() for word in phrase.stems):
            finding = self._finding_at_site(span.first, free_from)
            if finding is None:
                return None
            phrase = Phrase(finding, span.stop, stems_of(self._words[finding : span.stop]))
        return self._with_type(phrase) or self._with_site(phrase, free_from) or phrase

    def _stems_of(self, span: TokenSpan) -> Stems:
        """A name's own stems, unless the note's order of them matters."""
        if span.hit:
            of_name = tuple(self._terminology.names.texts[span.hit.name].split())
            if not anatomy.direction(of_name):
                return of_name
        return stems_of(self._words[span.first : span.stop])

    def _finding_at_site(self, first: int, free_from: int) -> int | None:
        """A site alone is no finding, but with what is said to be there it is one: "fluid in the" knee."""
        stems = self._stems
        place = first - 2 if stems[first - 1] == "the" else first - 1
        if place > free_from and stems[place] in anatomy.PLACING_WORDS and stems[place - 1] in anatomy.PLACEABLE:
            return place - 1
        return None

    def _with_type(self, phrase: Phrase) -> Phrase | None:
        """Takes in the number of "diabetes mellitus 2" or "chronic kidney disease, stage 3"."""
        stems, place = self._stems, phrase.stop
        gradings = list(_GRADINGS)  # a bare number may be any of them
        if stems[place] in (",", "-", "(") and stems[place + 1] in _GRADINGS:
            place += 1
        if stems[place] in _GRADINGS:
            place, gradings = place + 1, [stems[place]]
        elif not self._is_bare_type(place):
            return None
        if stems[place] not in _NUMBERS:
            return None
        options = ((*phrase.stems, grading, _NUMBERS[stems[place]]) for grading in gradings)
        typed = first_coded(self._terminology, options)
        return Phrase(phrase.first, place + 1, typed) if typed else None

    def _is_bare_type(self, place: int) -> bool:
        """Whether a type's number stands here. Not in "diabetes 2 years ago", "diabetes 2.5", "1. Diabetes 2. Gout"."""
        stems = self._stems
        if stems[place] not in _NUMBERS or stems[place + 1] not in _MAY_FOLLOW_A_TYPE or stems[place + 2].isdigit():
            return False
        if stems[place + 1] not in (".", ")"):
            return True
        # "2." numbers the next item of a list if "1." came before it.
        previous_item = [str(int(_NUMBERS[stems[place]]) - 1), stems[place + 1]]
        earlier = range(max(place - _REACH_OF_A_LIST, 0), place)
        return all(stems[each : each + 2] != previous_item for each in earlier)

    def _with_site(self, phrase: Phrase, free_from: int) -> Phrase | None:
        """ "Abdomen is soft but tender" is abdominal tenderness. The span stays on the finding's own words."""
        stems, finding = self._stems, without_qualifiers(phrase.stems)
        if not finding or body_sites.sites_implied(finding):
            return None
        if not self._is_vague(finding) and finding[-1] not in anatomy.LESIONS:
            return None
        if modifier := sites.site_just_before(stems, phrase.first, free_from):
            placed = self._placed(finding, modifier, is_certain=True)
            return Phrase(modifier.first, phrase.stop, placed) if placed else None
        placed = self._placed_by_sentence(finding, phrase)
        return Phrase(phrase.first, phrase.stop, placed, discontinuous=True) if placed else None

    def _is_vague(self, finding: Stems) -> bool:
        """Whether it says little without a site: a tumour, "swelling", or words that name no one concept."""
        needs_a_site = finding[0] in anatomy.PLACEABLE or anatomy.LESIONS.issuperset(finding)
        return _is_tumor(finding) or needs_a_site or len(self._terminology.names.matching(bag_key(finding))) != 1

    def _placed_by_sentence(self, finding: Stems, phrase: Phrase) -> Stems | None:
        """The finding at the site that follows it, or else at that of its specimen or its sentence's subject."""
        stems, is_tumor = self._stems, _is_tumor(finding)
        specimen = sites.site_of_specimen(stems, phrase.first) if is_tumor else None
        if "metastatic" in finding:  # the sentence's site may be the primary's, but a specimen's is not
            return self._placed(("metastasis",), specimen, is_certain=False) if specimen else None
        if own := sites.site_after(stems, phrase.stop, is_tumor) or sites.site_in_apposition(stems, phrase.stop):
            return self._placed(finding, own, is_certain=True)
        if is_tumor and sites.tells_of_spread(stems, phrase.stop):
            return None  # "Liver, biopsy: adenocarcinoma, consistent with a colon primary"
        borrowed = specimen or (sites.site_of_subject(stems, phrase.first) if self._is_vague(finding) else None)
        return self._placed(finding, borrowed, is_certain=False) if borrowed else None

    def _placed(self, finding: Stems, mention: SiteMention, is_certain: bool) -> Stems | None:
        """The name of the finding at the site, if there is one. `is_certain` says that the site is the finding's."""
        if len(mention.sites) > 1:  # "cervical" may be the neck or the cervix
            return None
        site, findings = mention.sites[0], [finding]
        if finding[0] in anatomy.PLACEABLE and not self._terminology.names.matching(bag_key(finding)):
            findings.append(finding[:1])  # "tender to palpation"
        usual_sites = self._usual_sites(finding)
        if finding[-1].endswith("carcinoma") and site != "lymph node" and not usual_sites:
            findings.append(("cancer",))  # the site tells more than the histology alone
        options = (option for each in findings for option in anatomy.placed_findings(each, site))
        # "Arm swelling" is a name of swelling of the upper arm, which a forearm's is not.
        fitting = (option for option in options if not body_sites.are_apart({site}, self._usual_sites(option)))
        if placed := first_coded(self._terminology, fitting):
            return placed
        # "Distension" alone is the abdomen's. With its own site the linker can see that it is not.
        usual_sites |= self._usual_sites(finding[-1:])
        if is_certain and finding[-1] in anatomy.PLACEABLE and body_sites.are_apart({site}, usual_sites):
            return (*body_sites.wordings(site)[0], *finding)
        return None

    def _usual_sites(self, finding: Stems) -> set[str]:
        """Those of the concepts that these words name by themselves: the abdomen for "distension"."""
        names, concepts = self._terminology.names, self._terminology.concepts
        displays = [concepts.displays[names.concepts[name]] for name in names.matching(bag_key(finding))]
        return {site for display in displays for site in body_sites.sites_named(content_words(display))}


def _is_tumor(finding: Stems) -> bool:
    return finding[-1] in _TUMORS or finding[-1].endswith("oma")
