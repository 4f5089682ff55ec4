"""Folders that rebut keeps between runs and can make again. Several processes may use them at once."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from rebut.core.plain import digest
from rebut.git.copies import remove
from rebut.store.locks import exclusive

# Nothing runs on Windows, but it has to be told so.
if sys.platform != "win32":
    import fcntl


class Entry:
    def __init__(self, folder: Path, lock: IO[bytes]) -> None:
        self.folder, self._lock = folder, lock

    def make(self, fill: Callable[[Path], None]) -> Path:
        """Unless that was done before. What `fill` leaves when it raises is never used."""
        done = self.folder / "complete"
        with exclusive(self.folder.with_suffix(".making")):
            if not done.exists():
                remove(self.folder)
                self.folder.mkdir()
                fill(self.folder)
                done.touch()
        return self.folder

    @contextmanager
    def alone(self) -> Iterator[bool]:
        """Whether nobody else uses it. If so, others wait until the block ends."""
        try:
            yield _taken(self._lock)
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_SH)


class Cache:
    def __init__(self, folder: Path, kept: int) -> None:
        """Beyond the `kept` entries that were used last, only those in use stay."""
        self._folder, self._kept = folder, kept

    @contextmanager
    def entry(self, key: str) -> Iterator[Entry]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / f"{key}.lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            os.utime(lock.fileno())
            if not (self._folder / key).exists():
                self._evict()
            yield Entry(self._folder / key, lock)

    def _evict(self) -> None:
        for folder in self.spare():
            discard(folder)

    def spare(self) -> Iterator[Path]:
        """The entries that need not stay. Nobody can begin to use one until the next is asked for."""
        locks = sorted(self._folder.glob("*.lock"), key=lambda lock: -lock.stat().st_mtime_ns)
        for file in (lock for lock in locks[self._kept :] if lock.with_suffix("").exists()):
            with file.open("ab") as lock:
                if _taken(lock):
                    yield file.with_suffix("")


def discard(entry: Path) -> None:
    (entry / "complete").unlink(missing_ok=True)
    remove(entry)


class Notes:
    """Small facts that save work later, such as how long a suite takes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, *key: object) -> Any:
        return read_json(self._folder / digest(key))

    def set(self, value: object, *key: object) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_json(self._folder / digest(key), value)


def read_json(file: Path) -> Any:
    with suppress(FileNotFoundError, ValueError):
        return json.loads(file.read_bytes())
    return None


def write_json(file: Path, value: object) -> None:
    draft = file.with_suffix(f".{os.urandom(4).hex()}")
    draft.write_text(json.dumps(value))
    draft.replace(file)


def _taken(lock: IO[bytes]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
