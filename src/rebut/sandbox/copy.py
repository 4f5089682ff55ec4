"""Write a frozen tree into a folder that a run may change."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from rebut.config.policy import Policy
from rebut.core import paths
from rebut.core.plain import digest
from rebut.sandbox.job import Job
from rebut.target.copies import is_safe
from rebut.target.repo import Repo

_LINK, _PROGRAM = "120000", "100755"


class Copier:
    def __init__(self, repo: Repo, policy: Policy, mask: Callable[[str], str]) -> None:
        self._repo, self._carry, self._mask = repo, policy.run.carry, mask
        self._excluded, self._wanted = paths.matcher(policy.exclude), paths.matcher(self._carry)
        self._masked: dict[str, bytes] = {}

    @cached_property
    def carried(self) -> dict[str, Path]:
        """Only what git ignores: anything else belongs to one side of the change."""
        if not self._carry:
            return {}
        ignored = self._repo.git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
        files = {path: self._repo.root / path for path in ignored if self._wanted(path) and not _installed(path)}
        return {path: file for path, file in files.items() if file.is_file() and not file.is_symlink()}

    @cached_property
    def id(self) -> str:
        return digest({path: file.stat().st_mtime_ns for path, file in self.carried.items()})

    def write(self, job: Job, folder: Path) -> None:
        folder.mkdir()
        entries = self._repo.tree(job.tree).entries
        for path, file in self.carried.items():
            if path not in entries and self._shown(job, path):
                data = file.read_bytes()
                put(folder, path, self._hidden(data) if job.masked else data, program=os.access(file, os.X_OK))
        shown = {path: entry for path, entry in entries.items() if self._shown(job, path)}
        for path, entry in shown.items():
            if entry.is_file:
                put(folder, path, self._blob(entry.oid, job.masked), program=entry.mode == _PROGRAM)
        for path, text in job.overlay.items():
            put(folder, path, encoded(text))
        # Links come last, so that nothing is written through one.
        for path, entry in shown.items():
            link = folder / path
            if entry.mode == _LINK and is_direct(link.parent) and not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(os.fsdecode(self._repo.objects.read(entry.oid)))

    def _shown(self, job: Job, path: str) -> bool:
        withheld = job.masked and (paths.is_secret(path) or (self._excluded(path) and not self._wanted(path)))
        return is_safe(path) and not withheld

    def _blob(self, oid: str, masked: bool) -> bytes:
        if not masked:
            return self._repo.objects.read(oid)
        if oid not in self._masked:
            self._masked[oid] = self._hidden(self._repo.objects.read(oid))
        return self._masked[oid]

    def _hidden(self, data: bytes) -> bytes:
        if b"\0" in data:
            return data
        return self._mask(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _installed(path: str) -> bool:
    return not {"node_modules", "site-packages"}.isdisjoint(path.split("/"))


def put(folder: Path, path: str, data: bytes, *, program: bool = False) -> None:
    if is_safe(path):
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        if program:
            file.chmod(0o755)


def encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def is_direct(path: Path) -> bool:
    """No link lies on the way. One that a run or a tree made could lead anywhere on the machine."""
    return os.path.realpath(path) == str(path)
