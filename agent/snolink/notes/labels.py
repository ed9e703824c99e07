"""Confidentiality, alike for every format."""

from collections.abc import Iterable

_SYSTEM = "http://terminology.hl7.org/CodeSystem/v3-Confidentiality"
_RISING = ("U", "L", "M", "N", "R", "V")


def strictest(codes: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """One security label, or none without a code. A site's own code is taken to restrict, never dropped."""
    known = [code if code in _RISING else "R" for code in codes if code]
    return ((_SYSTEM, max(known, key=_RISING.index)),) if known else ()


def keep_strictest(labels: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """The labels of several notes as those of one resource, which may have only one level of confidentiality."""
    distinct = dict.fromkeys((system, code) for system, code in labels)  # stored ones are lists
    levels = strictest(code for system, code in distinct if system == _SYSTEM)
    return [*(label for label in distinct if label[0] != _SYSTEM), *levels]
