"""The normal form of words and names. Model repositories store its output, so it is part of their format."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from snolink.text.tokens import WORD

Stems = tuple[str, ...]
"""A phrase or a name in normal form."""

_WORD = re.compile(WORD)
_BRITISH = re.compile(
    r"""(?<=\w)[ao](?=e\w\w)                  # anaemia, foetal
      | ^[ao](?=e\w{3})                       # oedema
      | (?<=\w\wo)u(?=r(?:s|al|ed)?$)         # tumour
      | (?<=rrh)o(?=ea) | (?<=pn)o(?=ea)      # diarrhoea, dyspnoea""",
    re.VERBOSE,
)
"""The letter that British spelling adds."""
_PLURALS = (("ies", "y"), ("sses", "ss"), ("shes", "sh"), ("xes", "x"), ("oses", "osis"), ("ae", "a"))
_IRREGULAR = {
    # Plurals that no rule covers, Roman numerals, and names of diseases that only look like plurals.
    "feet": "foot", "teeth": "tooth", "calves": "calf", "nevi": "nevus", "emboli": "embolus", "thrombi": "thrombus",
    "calculi": "calculus", "metastases": "metastasis", "diverticula": "diverticulum", "noses": "nose", "doses": "dose",
    "stitches": "stitch", "twitches": "twitch", "patches": "patch", "arches": "arch", "scratches": "scratch",
    "ii": "2", "iii": "3", "iv": "4", "aids": "aids", "piles": "piles", "hives": "hives", "nits": "nits",
    "mets": "mets", "graves": "graves",
    # A finding that carries its own denial links as the finding; its assertion carries the denial.
    "nontender": "tender", "nondistended": "distended", "afebrile": "febrile", "apyrexial": "pyrexial",
    "anicteric": "icteric", "nonicteric": "icteric", "nonerythematous": "erythematous", "acyanotic": "cyanotic",
}  # fmt: skip

FILLERS = frozenset(["of", "the", "in", "on", "to", "at", "his", "her", "their", "my", "an"])
"""Words that no name depends on: "pain in the chest" is "chest pain"."""
COPULAS = frozenset(["is", "are", "was", "were", "feel", "felt", "appear", "look", "seem", "remain"])
SIDES_AND_DEGREES = frozenset(
    "left right bilateral bilaterally both l r mildly slightly somewhat very quite still".split()  # noqa: SIM905
)
IDLE_WORDS = (
    COPULAS | SIDES_AND_DEGREES | frozenset("sided side slight significant marked minimal some trace a".split())  # noqa: SIM905
) - {"bilateral", "bilaterally", "both"}
"""Words that make no other concept of a phrase, unless a name has them."""
QUALIFIERS = IDLE_WORDS | frozenset(
    """bilateral bilaterally both unilateral mild moderate moderately severe severely small large acute chronic
    new worsening increasing""".split()  # noqa: SIM905
)
"""Words that may be dropped where no concept has them."""


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    """Lower case, American and singular, without accents or a possessive."""
    word = word.casefold().removesuffix("'s").removesuffix("’s")
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    if "ae" in word or "oe" in word or "our" in word:
        word = _BRITISH.sub("", word)
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) < 4 or not word.endswith(("s", "ae")):
        return word
    for plural, singular in _PLURALS:
        if word.endswith(plural):
            return word.removesuffix(plural) + singular
    return word if word.endswith(("ss", "us", "is")) else word.removesuffix("s")


def root(stemmed: str) -> str:
    """For a loose comparison of words: five letters let "dilated" meet "dilation"."""
    return stemmed[:5]


def content_words(text: str) -> Stems:
    """The stems of a name or span, in order."""
    return tuple(word for word in map(stem, _WORD.findall(text)) if word not in FILLERS)


def stem_set(words: str) -> frozenset[str]:
    """For a word list, written with spaces between its words."""
    return frozenset(map(stem, words.split()))


def names_a_chamber(word: str, following: str) -> bool:
    """The side of a heart chamber is part of its name: a dilated ventricle is the brain's."""
    return word in ("left", "right") and following in ("ventricle", "ventricular", "atrium", "atrial")


def without_qualifiers(stems: Sequence[str], qualifiers: frozenset[str] = QUALIFIERS) -> Stems:
    """ "Severe left knee pain" becomes "knee pain". The "left" of "left ventricle" stays."""
    pairs = pairwise([*stems, ""])
    return tuple(word for word, following in pairs if word not in qualifiers or names_a_chamber(word, following))


@lru_cache(maxsize=1 << 17)
def word_key(stemmed: str) -> int:
    """A hash of 56 bits, so that the sum for any name fits in 64."""
    return int.from_bytes(hashlib.blake2b(stemmed.encode(errors="replace"), digest_size=7).digest())


def bag_key(words: Iterable[str]) -> int:
    """Equal for the same stems in any order. Being a sum, it can be slid over a note."""
    return sum(map(word_key, words)) % 2**64
