"""Write a frozen tree into a folder that a run may change."""

import codecs
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from rebut.config.policy import Policy
from rebut.core import paths, secrets
from rebut.core.job import Job
from rebut.core.plain import digest
from rebut.core.text import listed
from rebut.git.copies import is_safe
from rebut.git.repo import Repo
from rebut.sandbox import runnable
from rebut.sandbox.cache import Notes
from rebut.sandbox.environment import Trees

_LINK, _PROGRAM = "120000", "100755"
_MOST_REMEMBERED = 100_000
_FOR_NOW = "for now "
"""Marks a file whose masking depends on more than its blob, and so is not remembered."""


class Copier:
    def __init__(self, repo: Repo, policy: Policy, keys: Sequence[str], notes: Notes, trees: Trees) -> None:
        self._repo, self._carry, self._keys, self._notes = repo, policy.run.carry, keys, notes
        self._trees, self._rules = trees, digest(secrets.REVISION, keys)
        self._excluded, self._wanted = paths.matcher(policy.exclude), paths.matcher(self._carry)
        self._masked: dict[str, bytes | None] = {}
        self._values: dict[str | Path, set[str]] = {}
        self._searched: dict[str, tuple[str, secrets.Values]] = {}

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
        for path, source in self._sources(job.tree).items():
            if self._is_copied(job, path):
                program = os.access(source, os.X_OK) if isinstance(source, Path) else entries[path].mode == _PROGRAM
                masked = job.masked and self._altered(path, source)
                put(folder, path, masked or self._read(source), program=program)
        copied = {path: entry for path, entry in entries.items() if self._is_copied(job, path)}
        for path, text in job.overlay.items():
            put(folder, path, encoded(text))
        # Links come last, so that nothing is written through one.
        for path, entry in copied.items():
            link = folder / path
            if entry.mode == _LINK and is_direct(link.parent) and not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(os.fsdecode(self._repo.objects.read(entry.oid)))

    def contents(self, job: Job) -> dict[str, str]:
        """A name for what each of the tree's own files holds in the job's copy."""
        sources = self._sources(job.tree).items()
        own = ((path, blob) for path, blob in sources if isinstance(blob, str) and path not in job.overlay)
        return {path: blob + " masked" * bool(job.masked and self._altered(path, blob)) for path, blob in own}

    def alterations(self, tree: str) -> str:
        """How a masked copy differs from the tree, in words; empty if it does not."""
        return self._search(tree)[0]

    def values(self, tree: str) -> secrets.Values:
        """The tree's secrets. A run can print one without the name that gives it away in its file."""
        return self._search(tree)[1]

    def _search(self, tree: str) -> tuple[str, secrets.Values]:
        if tree not in self._searched:
            sources, found = self._sources(tree), set[str]()
            for path, source in sources.items():
                if self._altered(path, source) and source not in self._values:
                    self._values[source] = secrets.values_in(_decoded(self._read(source))[0])
                found |= self._values.get(source, set())
                found |= secrets.suspects_in(_decoded(self._read(source))[0]) if paths.is_secret(path) else set()
            self._remember_clean()
            masked = [
                path for path, source in sources.items() if not self._withheld(path) and self._altered(path, source)
            ]
            said = [f"secrets are masked in {listed(masked, 3)}"] if masked else []
            said += ["secret or excluded files are absent"] * any(map(self._withheld, sources))
            self._searched[tree] = " and ".join(said), secrets.Values(found)
        return self._searched[tree]

    @cached_property
    def _vendored(self) -> dict[str, str]:
        """Blobs by path. They are the base's, or a change could unmask any folder by calling it vendored."""
        entries = self._repo.tree(self._trees.shared).entries
        folders = runnable.vendored(entries)
        return {path: entry.oid for path, entry in entries.items() if path.startswith(folders)}

    @cached_property
    def _clean(self) -> dict[str, None]:
        """Files in which an earlier command found no secret. Searching takes seconds for each megabyte."""
        return dict.fromkeys(self._notes.get("without secrets", self._rules) or ())

    def _remember_clean(self) -> None:
        clean = [name for name, masked in list(self._masked.items()) if not masked and not name.startswith(_FOR_NOW)]
        if new := [name for name in clean if name not in self._clean]:
            self._clean.update(dict.fromkeys(new))
            self._notes.set(list(self._clean)[-_MOST_REMEMBERED:], "without secrets", self._rules)

    def _sources(self, tree: str) -> dict[str, str | Path]:
        """Each file's blob, or where it is carried from."""
        entries = self._repo.tree(tree).entries
        carried = {path: file for path, file in self.carried.items() if path not in entries}
        return {**carried, **{path: entry.oid for path, entry in entries.items() if entry.is_file}}

    def _is_copied(self, job: Job, path: str) -> bool:
        return is_safe(path) and not (job.masked and self._withheld(path))

    def _withheld(self, path: str) -> bool:
        return paths.is_secret(path) or (self._excluded(path) and not self._wanted(path))

    def _read(self, source: str | Path) -> bytes:
        return source.read_bytes() if isinstance(source, Path) else self._repo.objects.read(source)

    def _altered(self, path: str, source: str | Path) -> bytes | None:
        """The file masked, if that changes it."""
        grammar, trusted = runnable.grammar_of(path), self._repo.tree(self._trees.shared).entries.get(path)
        new_code = bool(grammar and isinstance(source, str) and not (trusted and trusted.oid == source))
        name = f"{_FOR_NOW * (new_code or isinstance(source, Path))}{source} {grammar}"
        if name in self._clean or self._vendored.get(path) == source:
            return None
        if name not in self._masked:
            text, codec = _decoded(self._read(source))
            masked = runnable.masked(path, text, self._keys, self._outside_code if new_code else ())
            self._masked[name] = None if masked == text else masked.encode(codec, errors="surrogateescape")
        return self._masked[name]

    @cached_property
    def _outside_code(self) -> set[str]:
        """The secrets of files that are no code. Renaming such a file to `.py` must not pass them off as names."""
        files = {file for tree in set(self._trees) for file in self._sources(tree).items()}
        holders = {source for path, source in files if not runnable.grammar_of(path) and self._altered(path, source)}
        texts = (_decoded(self._read(source))[0] for source in holders)
        return {text[secret.start : secret.end] for text in texts for secret in secrets.find(text)}


def _decoded(data: bytes) -> tuple[str, str]:
    """With the codec that gives the bytes back. A binary file has no text."""
    for mark, codec in ((codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")):
        if data.startswith(mark):
            with suppress(UnicodeDecodeError):
                return data.decode(codec), codec
    return "" if b"\0" in data else data.decode(errors="surrogateescape"), "utf-8"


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
