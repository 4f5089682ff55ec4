"""One frozen git tree, unmasked. What goes to a model is read through `View`."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property

from rebut.core.change import Entry
from rebut.git.command import Git
from rebut.git.objects import Objects

MAX_FILE_BYTES = 5_000_000
MAX_SUMMED_BYTES = 50_000_000
_GREP = ("grep", "-z", "--text", "--no-color", "--no-textconv", "--no-column", "--full-name")


class Tree:
    def __init__(self, git: Git, objects: Objects, oid: str) -> None:
        self.git, self.objects, self.id = git, objects, oid

    @cached_property
    def entries(self) -> dict[str, Entry]:
        entries = {}
        for row in self.git.fields("ls-tree", "-r", "-z", "--full-tree", self.id):
            meta, path = row.split("\t", 1)
            mode, _, oid = meta.split()
            entries[path] = Entry(mode, oid)
        return entries

    def oid(self, path: str) -> str | None:
        entry = self.entries.get(path)
        return entry.oid if entry else None

    def raw(self, path: str) -> bytes | None:
        """None for what is missing, too large, a link or a submodule."""
        entry = self.entries.get(path)
        return self.objects.read_up_to(entry.oid, MAX_FILE_BYTES) if entry and entry.is_file else None

    def text(self, path: str) -> str | None:
        """The file with `\\n` line ends; None where `raw` is, and for a binary file."""
        data = self.raw(path)
        return None if data is None or b"\0" in data else decode(data)

    def files_with(self, words: Iterable[str], *globs: str) -> list[str]:
        """The paths, among those that match the globs, that hold any of the words. One git call however many."""
        patterns = "".join(f"{word}\n" for word in words if word).encode()
        if not patterns:
            return []
        self._fetch(*globs)
        found = self.git.fields(*_GREP, "-l", "-F", "-f", "-", self.id, "--", *globs, stdin=patterns, ok=(0, 1))
        return [path.removeprefix(f"{self.id}:") for path in found]

    def grep(self, pattern: str, *flags: str, under: str = "") -> list[tuple[str, int]]:
        """Path and line of each match of a POSIX extended regular expression, or what `flags` make of it."""
        paths = [f"./{under}"] if under else []
        self._fetch(*[under] * bool(under))
        out = self.git.run(*_GREP, "-n", "-o", "-E", *flags, "-e", pattern, self.id, "--", *paths, ok=(0, 1))
        rows = (row.split(b"\0", 2) for row in out.split(b"\n"))
        prefix = f"{self.id}:"
        hits = ((os.fsdecode(r[0]).removeprefix(prefix), int(r[1])) for r in rows if len(r) == 3 and r[1].isdigit())
        return list(dict.fromkeys(hits))

    def _fetch(self, *globs: str) -> None:
        """What a partial clone lacks of the files that are about to be searched."""
        if lacking := self.objects.lacking:
            patterns = [pattern for glob in globs or ["*"] for pattern in (glob, f"{glob.rstrip('/')}/*")]
            files = ((path, entry.oid) for path, entry in self.entries.items() if entry.is_file)
            lacking.require(oid for path, oid in files if any(fnmatchcase(path, each) for each in patterns))


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    """Lines as git counts them: `str.splitlines` also breaks at form feeds and more."""
    return text.removesuffix("\n").split("\n") if text else []
