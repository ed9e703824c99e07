"""The fields of a plain note, under the names that exports give them. JSON keys and a table's columns are alike."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from snolink.notes.content.attachments import from_base64
from snolink.notes.events import ROW_DELETED, TOMBSTONE
from snolink.notes.refusal import Refusal
from snolink.notes.words import name_key, unless_null
from snolink.settings.reading import ReadingSettings


def _combined(*choices: str) -> tuple[str, ...]:
    """Each name that takes one word from each choice, in order. A dash is no word."""
    return tuple("".join(words).replace("-", "") for words in product(*map(str.split, choices)))


# Best first. They cover MIMIC, OMOP, Epic's Clarity, Cerner and Debezium. A column called "patient" may hold a name.
_NAMES = {
    "id": ("noteid", "documentid", "docid", "reportid", "id", "rowid"),
    "text": ("text", "notetext", "reporttext", "documenttext", "note", "report", "body"),
    "patient": ("patientid", "subjectid", "personid", "mrn", "patientmrn", "patid", "patient", "patmrnid"),
    "encounter": ("encounterid", "hadmid", "visitoccurrenceid", "visitid", "encounter", "patenccsnid", "encntrid"),
    "date": (
        *("notedatetime", "charttime", "datetime", "date", "notedate", "chartdate"),
        *("documentdate", "reportdate", "servicedate", "contactdate", "dateofservice", "notedttm", "eventenddttm"),
        *_combined("authored exam study encounter visit created", "date datetime at on"),
    ),
    "type": (
        *("type", "notetype", "category", "notetitle", "documenttype", "doctype", "reporttype", "title"),
        *_combined("note ipnote document doc report event", "type class category title", "- name cname text desc"),
    ),
    "status": (
        *("notestatus", "documentstatus", "docstatus", "reportstatus", "status", "notestate", "documentstate"),
        *_combined("note document doc report result", "status", "- name cname disp desc c cd code"),
    ),
    "error": (
        *("iserror", "errorflag", "voided", "retracted", "enteredinerror", "inerror", "fivetrandeleted"),
        *_combined("is", "deleted void voided retracted cancelled canceled enteredinerror"),
        *_combined("delete deleted void voided", "flag yn ind"),
    ),
    "deleted": ("deleted",),
    "deletedat": (*_combined("deleted voided", "at on date datetime time dttm ts"), "deleteinstantdttm"),
    "active": ("isactive", "activeind", "activeflag", "activeyn"),
    "draft": ("isdraft", "draft"),
    "confidentiality": ("confidentiality", "confidentialitycode", "sensitiveyn", "issensitive", "isconfidential"),
    "line": (*_combined("- note text", "line", "- num number no nbr seq"), "blobseqnum"),
    "seq": _combined("- note text", "seq sequence part chunk segment", "- num number no nbr index"),
    "version": ("noteversion", "versionnumber", "version", "revision", "notecsnid"),
    "updated": ("sourcetsms", "updatedat", "modifiedat", "lastupdated", "lastmodified", "updated"),
    "position": ("sourcelsn", "sourcepos"),
    "operation": ("op", "optype", "syschangeoperation", "changetype"),
    # The columns of a change table in SQL Server: see `name_key`.
    **{name: (name,) for name in ("cdcoperation", "cdccommandid", "cdcseqval")},
    "cdcstartlsn": ("cdcstartlsn", "startlsn"),
    "table": ("sourcetable",),
}
_NAMES = {field: tuple(dict.fromkeys(names)) for field, names in _NAMES.items()}
FROM_ANY_COLUMN = ("date", "type", "error")
"""A date may fall back on a coarser one. An id may not: another column's 123 is somebody else."""
# Avro, written as JSON, wraps a value that may be null: `{"string": "Has gout."}`. MongoDB wraps what JSON lacks.
_WRAPPERS = {"string", "int", "long", "boolean", "$oid", "$date", "$numberLong"}
_NEVER = ("1900-01-01", "1970-01-01", "9999-")
"""How a column that cannot be empty says that a row is not deleted."""
JOINED_ROWS = "snolinkjoinedrows"
"""In a note that was put together from a table's numbered rows, how many those were."""
BEFORE_IMAGE = "before-image"
"""The row as it was before an update, whose result is in another row."""
_OPERATIONS = {"delete": "d", "update": "u", "update_postimage": "u", "update_preimage": BEFORE_IMAGE}
_CDC_OPERATIONS = {"1": "d", "2": "c", "3": BEFORE_IMAGE, "4": "u", "5": "c"}


def field_names(settings: ReadingSettings) -> dict[str, tuple[str, ...]]:
    return _NAMES | {field: (name_key(column),) for field, column in settings.csv_columns.items()}


def is_true(value: object) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "t", "y", "yes")


def _is_false(value: object) -> bool:
    return str(value).strip().lower() in ("0", "0.0", "false", "f", "n", "no")


class Fields:
    def __init__(self, given: Mapping[str, Any], settings: ReadingSettings) -> None:
        self._given = {name_key(key): _unwrapped(value) for key, value in given.items()}
        # A row that was cut from a table has the fields' own names, so no setting may give those another meaning.
        columns = {field: name_key(column) for field, column in settings.csv_columns.items()}
        self._columns = {field: name for field, name in columns.items() if name not in _NAMES}

    @property
    def text(self) -> str | None:
        return next((text for key in self._keys("text")[:1] if isinstance(text := self._given[key], str)), None)

    @property
    def types(self) -> tuple[str, ...]:
        """Under every name, since any of them may be one to exclude."""
        values = [self._given[key] for key in self._keys("type")]
        return tuple(dict.fromkeys(filter(None, (_word(each, "type") for each in _leaves(values)))))

    @property
    def is_flagged(self) -> bool:
        """As deleted, or as entered in error."""
        times = (self._spelled("deletedat"), self._spelled("deleted"))
        has_time = any(re.search(r"\d\d", time) and not time.startswith(_NEVER) for time in times)
        return has_time or any(is_true(self._given[key]) for key in self._keys("error"))

    @property
    def is_inactive(self) -> bool:
        return _is_false(self._spelled("active"))

    @property
    def is_later_line(self) -> bool:
        return re.fullmatch(r"[2-9]|[1-9]\d+", self._spelled("line")) is not None

    @property
    def row_number(self) -> str | None:
        return self._spelled("seq") or None

    @property
    def row_count(self) -> int | None:
        """How many numbered rows it holds. None if it has no number."""
        if isinstance(joined := self._given.get(JOINED_ROWS), int):
            return joined
        return 1 if self._spelled("line") or self.row_number else None

    @property
    def may_lack_rows(self) -> bool:
        """A table holds all of a note's rows. A change holds only those that changed, and JSON only one line."""
        is_lone_line = bool(self._spelled("line")) and JOINED_ROWS not in self._given
        return is_lone_line or (self.row_count is not None and bool(self.operation))

    @property
    def is_draft(self) -> bool:
        return is_true(self._spelled("draft"))

    @property
    def confidentiality(self) -> str:
        """A level's code, or anything else that restricts. Empty if the note has none."""
        word = self._spelled("confidentiality").upper()
        return "" if _is_false(word) or word == "NORMAL" else {"VERY RESTRICTED": "V"}.get(word, word)

    @property
    def operation(self) -> str:
        """In Debezium's letters, which other tools write as capitals or words."""
        word = self._spelled("operation").lower()
        if (named := self._spelled("cdcoperation").lower()).isalpha():  # other tools' `cdc_operation`
            word = named
        if word or not (self._spelled("cdcoperation") or self.log_place):
            return _OPERATIONS.get(word, word)
        if (operation := _CDC_OPERATIONS.get(self._spelled("cdcoperation"))) is None:
            raise Refusal("malformed", "the row is from a change table, and needs a __$operation from 1 to 5")
        return operation

    @property
    def log_place(self) -> str | None:
        """Of a row in a change table of SQL Server: its transaction, its statement, its step and its operation."""
        transaction, step = (_hexadecimal(self._spelled(field)) for field in ("cdcstartlsn", "cdcseqval"))
        statement, operation = self._spelled("cdccommandid").zfill(10), self._spelled("cdcoperation")
        return f"{transaction}.{statement}.{step}.{operation}" if transaction else None

    @property
    def deletion(self) -> str | None:
        """The reason to withdraw it, if its database says that the row is gone."""
        if self.operation == TOMBSTONE:
            return TOMBSTONE
        return ROW_DELETED if self.operation == "d" or is_true(self._given.get("deleted")) else None

    def word(self, field: str) -> str:
        """Empty where the note has none."""
        keys = self._keys(field)
        words = (_word(self._given[key], key) for key in (keys if field in FROM_ANY_COLUMN else keys[:1]))
        return next(filter(None, words), "")

    def _spelled(self, field: str) -> str:
        """Like `word`, for a field that may be a flag."""
        values = (self._given[key] for key in self._keys(field))
        return next(filter(None, (unless_null(str(value).strip()) for value in values)), "")

    def _keys(self, field: str) -> list[str]:
        """The keys that hold the field, best first."""
        names = dict.fromkeys((self._columns.get(field), field if field in _NAMES[field] else None, *_NAMES[field]))
        return [name for name in names if name and name in self._given]


def _unwrapped(value: Any) -> Any:
    while isinstance(value, dict) and len(value) == 1 and value.keys() <= _WRAPPERS:
        [value] = value.values()
    return value


def _hexadecimal(lsn: str) -> str:
    """A log sequence number has ten bytes, which JSON holds as base64. Empty for anything else."""
    if re.fullmatch(r"[\w+/]{14}==", lsn, re.ASCII):
        return from_base64(lsn).hex()
    return found[1] if (found := re.fullmatch("(?:0x)?([0-9a-f]{20})", lsn.lower())) else ""


def _leaves(value: Any) -> Iterator[Any]:
    """A type may be a list, or a code with its display."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    else:
        yield value


def _word(value: Any, key: str) -> str:
    if value is None or isinstance(value, str):
        return unless_null((value or "").strip())
    # pandas writes an id column with gaps as floats. Past 2**53 a float has lost digits, and is somebody else's id.
    if type(value) is int or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    if isinstance(value, float) and key in (*_NAMES["date"], *_NAMES["updated"]):
        return f"{value:f}"
    raise Refusal("malformed", f'the note\'s "{key}" must be a string or a whole number')
