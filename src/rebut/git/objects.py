"""Read blobs through a long-lived `git cat-file`."""

import subprocess
import sys
import threading

from rebut.core.errors import UserError, problem
from rebut.git.command import Git
from rebut.git.partial import Lacking
from rebut.messages import Message

# Blobs are kept in memory up to this size in all, as each probe reads the changed files again.
_KEPT_BYTES = 16_000_000


class Objects:
    def __init__(self, git: Git, lacking: Lacking | None = None) -> None:
        self._git, self.lacking = git, lacking
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._sizes: dict[str, int] = {}
        self._kept: dict[str, bytes] = {}
        self._room = _KEPT_BYTES

    def size(self, oid: str) -> int:
        # Callers read the blob next, so it is fetched and kept now, unless it is large.
        if oid not in self._sizes:
            self.read_up_to(oid, _KEPT_BYTES)
        return self._sizes[oid]

    def read(self, oid: str) -> bytes:
        return self.read_up_to(oid, sys.maxsize) or b""

    def read_up_to(self, oid: str, most: int) -> bytes | None:
        """None for a larger one."""
        with self._lock:
            if self._sizes.get(oid, 0) > most:
                return None
            return self._kept[oid] if oid in self._kept else self._fetch(oid, most)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.communicate()

    def _fetch(self, oid: str, most: int) -> bytes | None:
        if self.lacking:
            self.lacking.require([oid])
        process = self._process = self._process or self._git.start("cat-file", "--batch")
        assert process.stdin and process.stdout
        process.stdin.write(f"{oid}\n".encode())
        process.stdin.flush()
        header = process.stdout.readline().split()
        if len(header) != 3:
            # git may have ended over it.
            self.close()
            raise UserError(problem(Message("git.unreadable-object", oid=oid), Message("git.fetch-object")))
        size = self._sizes[oid] = int(header[2])
        if size > most:
            self._process = None
            with process:
                process.kill()
            return None
        data = process.stdout.read(size)
        process.stdout.read(1)
        if size <= self._room:
            self._kept[oid], self._room = data, self._room - size
        return data
