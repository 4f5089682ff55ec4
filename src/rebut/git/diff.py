"""The difference between two frozen trees."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from rebut.core.change import Entry, FileChange, Hunk
from rebut.git.command import GitError, nul_joined
from rebut.git.tree import MAX_FILE_BYTES, Tree

_HEADER = re.compile(rb"^(?:diff --git a/(\d+) |@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", re.MULTILINE)


class Diff:
    def __init__(self, base: Tree, head: Tree) -> None:
        self.base, self.head = base, head

    @cached_property
    def files(self) -> list[FileChange]:
        if self.base.id == self.head.id:
            return []
        options = ("-r", "-z", "--raw", "--no-abbrev", "-l2000", "--ignore-submodules=none", self.base.id, self.head.id)
        try:
            fields = iter(self.head.git.fields("diff-tree", "-M", *options))
        except GitError:
            if not self.head.objects.lacking:
                raise
            # A rename with an edit is found by reading files, which a partial clone may be unable to fetch.
            fields = iter(self.head.git.fields("diff-tree", "-M100%", *options))
        files = []
        for meta in fields:
            old_mode, new_mode, old_oid, new_oid, status = meta[1:].split()
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            files.append(FileChange(path, old_path, _entry(old_mode, old_oid), _entry(new_mode, new_oid)))
        return sorted(files, key=lambda file: file.path)

    @cached_property
    def by_path(self) -> dict[str, FileChange]:
        return {file.path: file for file in self.files}

    def only(self, paths: Collection[str | None]) -> "Diff":
        """The diff of these files alone, which spares reading all the others."""
        part = Diff(self.base, self.head)
        part.files = [file for file in self.files if file.path in paths or file.old_path in paths]
        return part

    def contents(self) -> dict[str, str]:
        """Each changed path's old and new content, in a form that is equal exactly when both are."""
        sides: dict[str, list[Entry | None]] = {}
        for file in self.files:
            if file.old:
                sides.setdefault(file.old_path, [None, None])[0] = file.old
            if file.new:
                sides.setdefault(file.path, [None, None])[1] = file.new
        return {path: " ".join(":".join(side or ()) for side in both) for path, both in sides.items()}

    def hunks(self, path: str) -> list[Hunk]:
        """Empty for a path that did not change, and for what is not a text file."""
        return self._hunks.get(path, [])

    def changed_lines(self, paths: Iterable[str]) -> int:
        return sum(len(hunk.old) + len(hunk.new) for path in paths for hunk in self.hunks(path))

    def added(self, path: str) -> set[int]:
        return {line for hunk in self.hunks(path) for line in hunk.new}

    def removed(self, path: str) -> set[int]:
        """Numbered as in the base's version, which lies at the file's `old_path`."""
        return {line for hunk in self.hunks(path) for line in hunk.old}

    @cached_property
    def _hunks(self) -> dict[str, list[Hunk]]:
        # The blobs are compared under numbers for names, so that no attribute applies and no path needs unquoting.
        if not self.files:
            return {}
        pairs = [(self._text_blob(file.old), self._text_blob(file.new)) for file in self.files]
        sides = b"".join(_numbered([pair[side] for pair in pairs]) for side in (0, 1))
        trees = self.head.git.line("mktree", "-z", "--batch", stdin=sides).split()
        options = ("-p", "-U0", "--text", "--no-renames", "--no-ext-diff", "--no-textconv", "--indent-heuristic")
        hunks: dict[str, list[Hunk]] = {}
        current: list[Hunk] = []
        for match in _HEADER.finditer(self.head.git.run("diff-tree", *options, *trees)):
            if match[1]:
                current = hunks[self.files[int(match[1])].path] = []
            else:
                current.append(Hunk(_span(match[2], match[3]), _span(match[4], match[5])))
        return hunks

    def _text_blob(self, entry: Entry | None) -> str | None:
        objects = self.head.objects
        if entry is None or not entry.is_file or objects.size(entry.oid) > MAX_FILE_BYTES:
            return None
        return None if b"\0" in objects.read(entry.oid) else entry.oid


def _numbered(blobs: list[str | None]) -> bytes:
    """One tree for `mktree --batch`, where an empty row ends it."""
    return nul_joined([*(f"100644 blob {oid}\t{number}" for number, oid in enumerate(blobs) if oid), ""])


def _entry(mode: str, oid: str) -> Entry | None:
    return None if mode == "000000" else Entry(mode, oid)


def _span(start: bytes, count: bytes | None) -> range:
    size = 1 if count is None else int(count)
    first = int(start) + (size == 0)
    return range(first, first + size)
