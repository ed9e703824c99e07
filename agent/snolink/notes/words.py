"""The names and values that exports and senders write, in any letter case and with any separators."""

import re

_NULLS = {"", "null", "\\n", "na", "n/a", "#n/a", "nan", "nat", "none", "undefined", "unk"}
_NULLS |= {"0000-00-00", "0000-00-00 00:00:00"}  # MySQL's
_RESULT_VALUE = re.compile(
    r"[\W\d]*+|(?:"
    r"(?:not?[ -]?|non[ -]?|weakly |presumptive )?(?:reactive|detected|positive|negative|pos|neg|immune|seen)"
    r"|normal|abnormal|equivocal|indeterminate|inconclusive|invalid|pending|present|absent|none|trace|yes|no|y|n"
    r"|see (?:note|comment|below|report)s?)\W*",
    re.IGNORECASE,
)


def name_key(name: str) -> str:
    """SQL Server's `__$operation` becomes `cdcoperation`, since a column `operation` may be a surgeon's."""
    return re.sub(r"[^a-z0-9]", "", name.lower().replace("__$", "cdc")) or name.strip()


def is_result_value(value: str) -> bool:
    """Whether it only answers a laboratory test, and is no line of a report."""
    return _RESULT_VALUE.fullmatch(value.strip()) is not None


def unless_null(value: str) -> str:
    """Empty for a word that stands in for a missing value. As an id it would make many documents or patients one."""
    return "" if value.lower() in _NULLS else value
