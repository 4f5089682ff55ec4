"""Read blobs through long-lived `git cat-file` processes."""

import subprocess
import threading
from typing import IO

from rebut.core.errors import UserError
from rebut.target.git import Git

# Each probe reads the changed files again.
_KEPT_BYTES = 16_000_000


class Objects:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._lock = threading.Lock()
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._sizes: dict[str, int] = {}
        self._kept: dict[str, bytes] = {}
        self._room = _KEPT_BYTES

    def size(self, oid: str) -> int:
        with self._lock:
            if oid not in self._sizes:
                self._sizes[oid] = self._ask("--batch-check", oid)[0]
            return self._sizes[oid]

    def read(self, oid: str) -> bytes:
        with self._lock:
            if (data := self._kept.get(oid)) is None:
                size, out = self._ask("--batch", oid)
                data = out.read(size)
                out.read(1)
                if size <= self._room:
                    self._kept[oid], self._room = data, self._room - size
            return data

    def close(self) -> None:
        while self._processes:
            self._processes.popitem()[1].communicate()

    def _ask(self, mode: str, oid: str) -> tuple[int, IO[bytes]]:
        if mode not in self._processes:
            self._processes[mode] = self._git.start("cat-file", mode)
        process = self._processes[mode]
        assert process.stdin and process.stdout
        process.stdin.write(f"{oid}\n".encode())
        process.stdin.flush()
        header = process.stdout.readline().split()
        if len(header) != 3:
            raise UserError(f"git cannot read the object {oid}; fetch it, or run `git fsck` to see what is damaged.")
        return int(header[2]), process.stdout
