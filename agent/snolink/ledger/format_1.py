"""Turns the fields of an update or entry that release 0.1.0 stored into today's."""

from typing import Any

from snolink.notes.versions import END_OF_TIME, FINAL

_Fields = dict[str, Any]

# A version was a list of numbers, whose meaning depended on the source. None marks a place that is no longer used.
_PLACES = {
    "hl7v2": ("time", None, "claimed", "stage", "sent", "signed"),
    "fhir": ("updated", "number", "time", "stage"),
    "cda": ("number", "time"),
    "plain": ("time", "day"),
}
# A FHIR note's version had every place, and a withdrawal's ended at its time.
_FHIR_LENGTHS = (_PLACES["fhir"].index("time") + 1, len(_PLACES["fhir"]))
_HL7_WITHDRAWN = 1
"""In the second place, it marked a withdrawal, whose version ended there."""
_FIRST_DAY, _AFTER_LAST_DAY = 1000_00_00, 10000_00_00
"""A day was the number YYYYMMDD. A time in seconds since 1970 is larger, from March 1973 on."""


def event(fields: _Fields) -> _Fields:
    """That release knew no namesakes, so its withdrawals hold whichever patient they name."""
    version = _version(fields["version"], fields["document"])
    content = _content(fields["content"], version)
    return fields | {"version": version, "content": content, "names_any_patient": True, "parts": [], "member": None}


def entry(fields: _Fields) -> _Fields:
    """It kept no history: only the names of what stood published, and a draft that was held back."""
    scope = next(iter(fields["scopes"]), "")
    version = _version(fields["version"], scope)
    draft = _content(fields.pop("draft"), version)
    history = [draft] if draft else []
    if fields["withdrawn"]:
        history = [{"version": version, "parts": []}]  # a `Deletion` of the whole document
    return fields | {
        "version": version,
        "signed": None if fields["signed"] is None else _version(fields["signed"], scope),
        "history": history,
        "unsigned": draft is not None,
        "has_original": fields["digest"] is not None,
        "refiled": _content(fields["refiled"], {}),
        "earlier": None,
        "twin": None,
        "twin_version": {},
        "live": [[*live, None] for live in fields["live"]],  # they had no category
        "retracted": [],
        "namesakes": [],
        "members": [],
    }


def _content(fields: _Fields | None, version: _Fields) -> _Fields | None:
    return fields and fields | {"version": version, "parts": [], "remarks": [], "denials": [], "refuted": []}


def _version(numbers: list[float | None], key: str) -> _Fields:
    """`key` starts with the source. An entry that never had a patient has none, and the numbers must tell."""
    if not numbers:
        return {}
    if numbers[0] == END_OF_TIME:
        return FINAL.as_dict()
    source = key.partition("|")[0] or _source_of(numbers)
    version: _Fields = {name: number for name, number in zip(_PLACES[source], numbers, strict=False) if name}
    if version.get("time") == END_OF_TIME:
        return FINAL.as_dict() | {"updated": version.get("updated"), "number": version.get("number")}
    if version.get("number") == END_OF_TIME:
        return FINAL.as_dict() | {"updated": version["updated"]}
    if day := version.get("day"):  # 20310304.0, or 20310300.0 for a month
        digits = f"{day:08.0f}"
        version["day"] = f"{digits[:4]}-{digits[4:6]}-{digits[6:]}".replace("-00", "")
    if version.get("claimed") == version.get("time"):
        version["claimed"] = None
    return version


def _source_of(numbers: list[float | None]) -> str:
    """Of a withdrawal, a signature or a replacement that came before its document. Their shapes tell them apart."""
    if len(numbers) in _FHIR_LENGTHS:
        return "fhir"
    if len(numbers) > max(_FHIR_LENGTHS):
        return "hl7v2"
    # The others have two places, and the second is HL7's mark, a plain note's day or a CDA document's time.
    second = numbers[1]
    if second == _HL7_WITHDRAWN:
        return "hl7v2"
    is_day = second is not None and _FIRST_DAY <= second < _AFTER_LAST_DAY
    return "plain" if is_day else "cda"
