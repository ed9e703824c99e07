"""What stands at the end of a change log. It is kept on disk, so memory does not grow with the log."""

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson
from pydantic import TypeAdapter

from snolink.errors import SetupError
from snolink.export.rows import Row, is_retracted, row_of
from snolink.notes.files.archives import InputRecord
from snolink.replay.folder import REJECTS, SUMMARY
from snolink.replay.to_folder import RESULTS

_ROW = TypeAdapter(Row)
_RESULT_FILES = sorted({name for names in RESULTS.values() for name in names})
_LEFT_OUT = ("FamilyMemberHistory", "Provenance")


def result_files(paths: Sequence[str]) -> list[str]:
    """A replay's folder stands for its results, without its ledger and rejects."""
    files = []
    for path in paths:
        results = [str(Path(path, name)) for name in _RESULT_FILES if Path(path, name).is_file()]
        files += results or [path]
    return files


def is_unfinished_replay(path: str) -> bool:
    return Path(path, REJECTS).is_file() and not Path(path, SUMMARY).is_file()


class StandingConditions:
    """A later version of a Condition overwrites an earlier one, and a retraction removes it."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE standing (id TEXT PRIMARY KEY, code TEXT, row BLOB)")

    def take(self, record: InputRecord) -> str | None:
        """Returns why the record could not be read. Raises `SetupError` for JSON that snolink did not publish."""
        if record.rejected:
            return record.rejected.detail
        if not record.data.strip():
            return None
        try:
            value = orjson.loads(record.data.removeprefix(b"\xef\xbb\xbf"))
        except ValueError:
            return "it is not whole JSON"
        try:
            is_bundle = value["resourceType"] == "Bundle"
            for resource in [entry["resource"] for entry in value.get("entry", ())] if is_bundle else [value]:
                if resource["resourceType"] in _LEFT_OUT:
                    continue
                if is_retracted(resource):
                    self._database.execute("DELETE FROM standing WHERE id = ?", [str(resource["id"])])
                else:
                    self._put(_ROW.validate_python(row_of(resource)))
        except (LookupError, TypeError, AttributeError, ValueError):
            raise SetupError(
                f"{record.origin} is no Condition or Bundle of snolink's: "
                "export what `link` or `replay` wrote with --format conditions, bundle or problems"
            ) from None
        return None

    def codes(self) -> list[str]:
        return [code for (code,) in self._database.execute("SELECT DISTINCT code FROM standing ORDER BY code")]

    def rows(self) -> Iterator[Row]:
        """In the order in which they were last written."""
        for (row,) in self._database.execute("SELECT row FROM standing ORDER BY rowid"):
            yield Row(*orjson.loads(row))

    def _put(self, row: Row) -> None:
        self._database.execute("REPLACE INTO standing VALUES (?, ?, ?)", [row.id, row.code, orjson.dumps(tuple(row))])
