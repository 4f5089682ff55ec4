"""One SQLite file for all projects. Every write is a transaction, so a killed process leaves it whole."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rebut.core.errors import UserError
from rebut.store.schema import MIGRATIONS


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        if self._version() != len(MIGRATIONS):
            self._migrate()

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._explained():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Around the turning of stored JSON into records."""
        try:
            yield
        except ValueError as error:
            raise UserError(f"The store {self.path} is damaged ({error}); restore it or move it away.") from None

    def close(self) -> None:
        self._connection.close()

    def _version(self) -> int:
        return int(self.value("PRAGMA user_version"))

    def _migrate(self) -> None:
        with self.transaction():
            version = self._version()
            if version > len(MIGRATIONS):
                raise UserError(f"{self.path} was written by a newer rebut; upgrade rebut to use it.")
            for statements in MIGRATIONS[version:]:
                for statement in statements:
                    self.rows(statement)
            self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise UserError(
                f"The store {self.path} cannot be used ({error}); if it is damaged, restore it or move it away."
            ) from None


@contextmanager
def exclusive(path: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """A lock between processes. SQLite's own works on every platform and ends with its holder, however that dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
        if not _locked(connection):
            on_wait()
            while not _locked(connection):
                time.sleep(0.1)
        yield


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    with closing(sqlite3.connect(path, timeout=0.05, isolation_level=None)) as connection:
        return not _locked(connection)


def _locked(connection: sqlite3.Connection) -> bool:
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_BUSY":
            raise
        return False
    return True
