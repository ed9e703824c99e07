"""The ledger of `link` and `replay`: entries in a SQLite file."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from snolink.errors import SetupError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"snol")


class Store:
    """Bytes by key. Nothing lasts until `commit`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: bytes) -> bytes | None:
        row = self._connection.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
        return None if row is None else bytes(row[0])

    def between(self, start: bytes, end: bytes, limit: int | None, *, last: bool = False) -> list[tuple[bytes, bytes]]:
        """The keys from `start` to before `end` with their values, from the first on or from the `last` back."""
        direction = "DESC" if last else "ASC"
        query = f"SELECT key, value FROM entries WHERE key >= ? AND key < ? ORDER BY key {direction} LIMIT ?"
        return self._connection.execute(query, (start, end, limit or -1)).fetchall()

    def put(self, key: bytes, value: bytes) -> None:
        """An empty value deletes the key."""
        if not value:
            self._connection.execute("DELETE FROM entries WHERE key = ?", (key,))
            return
        self._connection.execute(
            "INSERT INTO entries VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", (key, value)
        )

    def commit(self) -> None:
        self._connection.commit()

    def rollback(self) -> None:
        self._connection.rollback()

    @contextmanager
    def undoable(self) -> Iterator[Callable[[], object]]:
        """Gives a function that takes back what was put since the block began."""
        execute = self._connection.execute
        if not self._connection.in_transaction:
            execute("BEGIN")
        execute("SAVEPOINT step")
        try:
            yield lambda: execute("ROLLBACK TO step")
        finally:
            if self._connection.in_transaction:  # a full disk ends it
                execute("RELEASE step")


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """Holds the file against other processes. Without a path, the entries spill to a temporary file."""
    name = path or "the temporary ledger"
    try:
        if path and not path.exists():
            path.touch(mode=0o600)  # entries name patients and their diagnoses
    except OSError as error:
        raise SetupError(f"cannot create the ledger {name}: {error.strerror}") from None
    try:
        with closing(sqlite3.connect(path.absolute() if path else "", timeout=1)) as connection:
            _prepare(connection, str(name))
            yield Store(connection)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise SetupError(f"another process is using {name}: wait for it to end") from None
        raise SetupError(f"cannot use {name} as a ledger: {error}") from None


def _prepare(connection: sqlite3.Connection, name: str) -> None:
    """Takes the lock, makes an empty database a ledger, and refuses one that is no ledger of this format."""
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    connection.execute("BEGIN EXCLUSIVE")
    if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        connection.execute("CREATE TABLE entries (key BLOB PRIMARY KEY, value BLOB NOT NULL)")
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise SetupError(f"{name} is another program's database: name a new file, or a ledger that snolink wrote")
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
        raise SetupError(f"{name} has format version {version}, and this snolink reads {FORMAT_VERSION}: upgrade it")
    connection.commit()
    connection.execute("PRAGMA journal_mode = WAL")
