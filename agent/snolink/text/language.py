"""Tells a note in another language, whose denials would be read as findings: "Kein Hinweis auf Asthma"."""

import re

import pycld2

_WORD = re.compile(r"[^\W\d_]+")
_SHORTEST_TO_JUDGE = 250
"""In characters. A shorter English note may look like any language: "Weiss ring OD", "Patella baja"."""
_FOREIGN_DENIALS = frozenset(
    """kein keine keinen keiner nicht ohne pas sans aucun aucune sin niega tiene ningún ninguna geen niet zonder nessun
    nessuna senza sem não nega ingen inte ikke brak nie""".split()  # noqa: SIM905
)
"""A short note is refused only if it has one of these. Not in capitals: PAS and SEM are abbreviations."""
_LEAST_ENGLISH_PERCENT = 25
"""An English note keeps its findings when a longer leaflet in the patient's language follows it."""


def foreign_language(text: str) -> str | None:
    """The name of the note's language, if that is surely not English."""
    words = _WORD.findall(text)
    letters = " ".join(words)  # the detector refuses control characters
    has_foreign_denial = any(word.lower() in _FOREIGN_DENIALS and not word.isupper() for word in words)
    if len(letters) < _SHORTEST_TO_JUDGE and not has_foreign_denial:
        return None
    is_reliable, _, languages = pycld2.detect(letters, isPlainText=True)
    percents: dict[str, int] = {name: percent for name, _, percent, _ in languages if name != "Unknown"}
    if not is_reliable or not percents or percents.get("ENGLISH", 0) >= _LEAST_ENGLISH_PERCENT:
        return None
    return max(percents, key=lambda name: percents[name]).title()
