"""The names and values that exports and senders write, in any letter case and with any separators."""

import re

_NULLS = {"", "null", "\\n", "na", "n/a", "#n/a", "nan", "nat", "none", "undefined", "unk"}
_NULLS |= {"0000-00-00", "0000-00-00 00:00:00"}  # MySQL's


def name_key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower()) or name.strip()


def unless_null(value: str) -> str:
    """Empty for a word that stands in for a missing value. As an id it would make many documents or patients one."""
    return "" if value.lower() in _NULLS else value
