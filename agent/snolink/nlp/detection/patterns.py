"""Diagnoses that notes tell without naming them: where a cancer has spread, weeks of pregnancy, a drug abused.

Each pattern takes the stems of a note's tokens and a place, and gives the phrases that it finds there.
"""

import re
from collections.abc import Iterator, Sequence

from snolink.nlp import anatomy, body_sites
from snolink.nlp.body_sites import SiteMention
from snolink.nlp.detection.lexicon import COORDINATORS, SENTENCE_ENDS
from snolink.nlp.detection.phrases import Phrase, first_coded, stems_of
from snolink.terminology.tables import Terminology
from snolink.text.words import COPULAS, QUALIFIERS, stem, stem_set

_LONGEST_SENTENCE, _LONGEST_PRIMARY = 40, 6

_ONLY_SAY_CANCER = frozenset(["disease", "spread", "lesion", "deposit", "focus", "foci", "involvement", "primarily"])
"""After "metastatic", these name no primary tumour."""
_LEAD_TO_SITES = frozenset(["to", "in", "involving", "within", "throughout"])
_BEFORE_A_SITE = (
    QUALIFIERS
    | anatomy.POSITIONS
    | COORDINATORS
    | _LEAD_TO_SITES
    | {"the", "his", "her", "multiple", "several", "as", "well"}
)
_OPEN_ANOTHER_STATEMENT = anatomy.PLACEABLE | anatomy.LESIONS | anatomy.ALL_WELL | COPULAS | {":", "show"}
"""After a site, these take it out of the list: "metastases to bone and back pain", "... and the lungs are clear"."""

_GESTATIONAL_AGE = re.compile(
    r"""(?:at|@)\ (?:[4-9]|[1-3]\d|4[0-4])   # the tokens of a sentence, joined by spaces
    (?: w[0-6]d                                                     # 38w2d
      | (?:\ -|\ and)?\ [0-6]\ /\ 7(?:th)?(?:\ weeks?|\ wks?)?      # 38 2/7
      | \ \+\ [0-6](?:\ weeks?|\ wks?)?                             # 38+2
      | (?:\ \.\ \d)? \ ?(?:-\ )?(?:week|wks?) )\b                  # 38 weeks, 38.2 wks
    (?P<gestation>\ (?:'\ |’\ )?(?:of\ )?(?:gestation|ga|ega)\b)?""",
    re.VERBOSE,
)
_OF_A_MOTHER = re.compile(r"\b(?:g ?\d+ ?(?:, )?p ?\d+|\w*gravida|\w+iparous|iup|pregnancy|pregnant)\b")
_OF_A_WOMAN = re.compile(r"\b(?:woman|lady|year - old|yo)\b")
_OF_ANOTHER_TIME = re.compile(
    r"\b(?:born|birth|baby|infant|newborn|neonate|mother|boy|girl|postpartum|miscarri\w+|abortion|loss|lost|ended"
    r"|terminat\w+|stillb\w+|previous|prior|last|delivered)\b"
    r"|\bfirst (?!pregnancy)|(?<!in her )\bfirst pregnancy"
)
_NOT_OF_GESTATION = frozenset(["postpartum", "post", "postoperative", "after", "old"])

_ABUSE = {"abuse": "abuse", "abused": "abuse", "abusing": "abuse", "misuse": "abuse", "misused": "abuse",
    "misusing": "abuse", "addicted": "dependence", "addiction": "dependence", "dependent": "dependence",
    "dependence": "dependence"}  # fmt: skip
"""By the note's word, the one that ends the disorder's name."""
_USE = stem_set("use used using inject injected injecting snort snorted snorting shoots smoke smoked smoking")
_STREET_DRUGS = stem_set("heroin cocaine crack methamphetamine meth cannabis marijuana")
"""Only their use is a finding: oxycodone is prescribed, and most people drink."""
_BEFORE_SMOKES = (
    stem_set("he she patient pt who still has had and but currently previously formerly never not") | SENTENCE_ENDS
)
"""After one of these, "smoke" is a verb."""
_NOT_TOBACCO = stem_set("pot weed inhalation exposure detector alarm fish salmon meat food")
_SUBSTANCES = {
    stem(word): substance
    for substance, words in {
        "alcohol": "alcohol ethanol etoh",
        "opioid": "opioids opiates narcotics heroin fentanyl oxycodone hydrocodone morphine percocet vicodin oxycontin",
        "cocaine": "cocaine crack",
        "amphetamine": "amphetamines methamphetamine meth",
        "cannabis": "cannabis marijuana",
        "benzodiazepine": "benzodiazepines benzos alprazolam xanax diazepam valium",
        "nicotine": "nicotine tobacco cigarettes",
        "drug": "drugs substances",
    }.items()
    for word in words.split()
}
"""By each word for a substance, its class."""
_BEFORE_A_SUBSTANCE = COORDINATORS | stem_set(
    "of to on both his her prescription prescribed iv intravenous illicit illegal street recreational other crystal"
)


def find_patterns(terminology: Terminology, stems: Sequence[str]) -> Iterator[Phrase]:
    """`stems` must begin and end with gaps."""
    for place, word in enumerate(stems):
        if word in anatomy.METASTASIS or (word == "spread" and any(map(_is_cancer, _sentence_before(stems, place)))):
            yield from list(_metastases(terminology, stems, place)) or _metastatic_cancer(terminology, stems, place)
        elif word in _ABUSE or word in _USE:
            yield from list(_substances(terminology, stems, place)) or _smoking(terminology, stems, place)
        elif word in ("at", "@"):
            yield from _pregnancy(stems, place)


def _metastases(terminology: Terminology, stems: Sequence[str], trigger: int) -> Iterator[Phrase]:
    """ "Metastatic prostate cancer to the spine and ribs" tells of the primary, and of a metastasis at each site."""
    lead = trigger + 1  # will be the place of the "to"
    while stems[lead] not in _LEAD_TO_SITES:
        if stems[lead] in SENTENCE_ENDS or stems[lead] in (",", "with") or lead - trigger > _LONGEST_PRIMARY:
            return
        lead += 1
    primary = tuple(word for word in stems_of(stems[trigger + 1 : lead]) if word not in _ONLY_SAY_CANCER)
    if primary and not (stems[trigger] == "metastatic" and _is_cancer(primary[-1])):
        return
    sites = list(_listed_sites(stems, lead + 1))
    if sites and primary:
        yield Phrase(trigger + 1, lead, primary)
    for mention in sites:
        options = (each for site in mention.sites for each in anatomy.placed_findings(("metastasis",), site))
        yield Phrase(trigger, mention.stop, first_coded(terminology, options) or ("metastasis",), discontinuous=True)


def _metastatic_cancer(terminology: Terminology, stems: Sequence[str], trigger: int) -> Iterator[Phrase]:
    """ "Metastatic breast cancer" tells of both as well, unless it is one concept's name."""
    if stems[trigger] != "metastatic":
        return
    for stop in range(trigger + 2, trigger + 2 + _LONGEST_PRIMARY):
        if not stems[stop - 1].isalnum():
            return
        if _is_cancer(stems[stop - 1]):
            primary = tuple(stems[trigger + 1 : stop])
            is_one_name = first_coded(terminology, [("metastatic", *primary)])
            if body_sites.find_sites(primary) and not is_one_name and first_coded(terminology, [primary]):
                yield Phrase(trigger, stop, ("metastasis",), discontinuous=True)
                yield Phrase(trigger + 1, stop, primary)
            return


def _is_cancer(word: str) -> bool:
    return word in ("cancer", "ca", "tumor", "melanoma") or word.endswith(("carcinoma", "sarcoma"))


def _sentence_before(stems: Sequence[str], place: int) -> Sequence[str]:
    first = place
    while stems[first - 1] not in SENTENCE_ENDS and place - first < _LONGEST_SENTENCE:
        first -= 1
    return stems[first:place]


def _listed_sites(stems: Sequence[str], place: int) -> Iterator[SiteMention]:
    """The sites of "the liver, both lungs and mediastinal nodes"."""
    is_first = True
    while True:
        site = body_sites.site_at(stems, place)
        if site is None:
            if stems[place] not in _BEFORE_A_SITE:
                return
            place += 1
            continue
        while following := body_sites.site_at(stems, site.stop):  # the last word names it: mediastinal nodes
            site = following
        if not is_first and stems[site.stop] in _OPEN_ANOTHER_STATEMENT:
            return
        yield site
        place, is_first = site.stop, False


def _substances(terminology: Terminology, stems: Sequence[str], trigger: int) -> Iterator[Phrase]:
    """ "He abused alcohol and heroin" tells of two disorders."""
    if stems[trigger + 1] in COORDINATORS or stems[trigger - 1] in _SUBSTANCES:
        return  # "alcohol abuse, cocaine"
    is_abuse = stems[trigger] in _ABUSE
    heads = [_ABUSE[stems[trigger]]] if is_abuse else ["use", "user"]
    place = trigger + 1
    while stems[place] in _SUBSTANCES or stems[place] in _BEFORE_A_SUBSTANCE:
        word = stems[place]
        if word in _SUBSTANCES and (is_abuse or word in _STREET_DRUGS):
            # "Heroin abuse" if that has a code, else "opioid abuse".
            options = ((substance, head) for substance in (word, _SUBSTANCES[word]) for head in heads)
            if named := first_coded(terminology, options):
                yield Phrase(trigger, place + 1, named, discontinuous=True)
        place += 1


def _smoking(terminology: Terminology, stems: Sequence[str], verb: int) -> Iterator[Phrase]:
    """ "She smokes half a pack" tells of a smoker. Smoke inhalation and "smokes pot" do not."""
    is_verb = stems[verb] in ("smoke", "smoked") and stems[verb - 1] in _BEFORE_SMOKES
    is_of_tobacco = stems[verb + 1] not in _STREET_DRUGS | _NOT_TOBACCO
    if is_verb and is_of_tobacco and first_coded(terminology, [("smoker",)]):
        yield Phrase(verb, verb + 1, ("smoker",))


def _pregnancy(stems: Sequence[str], at: int) -> Iterator[Phrase]:
    """ "G3 P2 at 38 2/7" is pregnant. A child who was born at 38 weeks is not, nor a patient seen again at 6 weeks."""
    age = _GESTATIONAL_AGE.match(" ".join(stems[at : at + 12]))
    if age is None:
        return
    before, stop = " ".join(_sentence_before(stems, at)), at + len(age[0].split(" "))
    is_a_mother = _OF_A_MOTHER.search(before) or (age["gestation"] and _OF_A_WOMAN.search(before))
    if is_a_mother and not _OF_ANOTHER_TIME.search(before) and stems[stop] not in _NOT_OF_GESTATION:
        yield Phrase(at, stop, ("pregnant",), discontinuous=True)
