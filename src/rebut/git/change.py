"""A change as reviewers see it, and its split into parts that fit a model."""

import math
import posixpath
import re
from dataclasses import field

from rebut.core.change import FileChange
from rebut.core.errors import UserError
from rebut.core.record import dataclass
from rebut.git.diff import Diff
from rebut.git.summaries import summary
from rebut.git.tree import Tree
from rebut.git.unified import unified
from rebut.git.view import View
from rebut.messages import Message, Text

MAX_FILES, MAX_LINES, MAX_MEGABYTES = 10_000, 250_000, 50


@dataclass
class Part:
    paths: list[str] = field(default_factory=list)
    text: str = ""


@dataclass
class Change:
    diff: Diff
    base: View
    head: View
    files: list[FileChange]
    """Those that reviewers are sent."""
    summed_up: dict[str, Text] = field(default_factory=dict)
    """For each file of which they get only a summary, the reason."""
    trusted: Tree | None = None
    """The shared base, which is earlier than the diff's where only part of the work is reviewed."""

    @property
    def in_full(self) -> list[FileChange]:
        return [file for file in self.files if file.path not in self.summed_up]

    def require_bounded(self) -> None:
        _at_most(len(self.in_full), MAX_FILES, Message("git.unit-files"))
        blobs = (entry for file in self.in_full if (entry := file.new or file.old) and entry.is_file)
        size = sum(self.diff.head.objects.size(blob.oid) for blob in blobs)
        _at_most(math.ceil(size / 1e6), MAX_MEGABYTES, Message("git.unit-megabytes"))
        _at_most(self.diff.changed_lines(file.path for file in self.in_full), MAX_LINES, Message("git.unit-lines"))

    def pieces(self, file: FileChange, limit: int) -> list[str]:
        if reason := self.summed_up.get(file.path):
            return [summary(file, reason, self.diff, self.base, self.head, limit)]
        return unified(file, self.diff, self.base, self.head, limit)

    def split(self, limit: int) -> list[Part]:
        """As few parts as hold all of it. Related files stay together where they fit."""
        families: dict[tuple[str, str], list[tuple[str, str]]] = {}
        folders: dict[str, str] = {}
        for file in sorted(self.files, key=lambda file: _stem(file.path) != _stem(file.path, as_named=True)):
            stem = _stem(file.path)
            family = folders.setdefault(stem, posixpath.dirname(file.path)), stem
            families.setdefault(family, []).extend((file.path, piece) for piece in self.pieces(file, limit))
        parts: list[Part] = []
        for _, pieces in sorted(families.items()):
            together = sum(len(piece) for _, piece in pieces)
            for index, (path, piece) in enumerate(pieces):
                needed = together if index == 0 and together <= limit else len(piece)
                if not parts or len(parts[-1].text) + needed > limit:
                    parts.append(Part())
                parts[-1].text += piece
                if path not in parts[-1].paths[-1:]:
                    parts[-1].paths.append(path)
        return parts


def _at_most(size: int, limit: int, unit: Message) -> None:
    if size > limit:
        raise UserError(Message("git.too-large", size=size, unit=unit, limit=limit))


def _stem(path: str, *, as_named: bool = False) -> str:
    """`cart.py`, `test_cart.py` and `cart.spec.ts` share one."""
    name = posixpath.splitext(posixpath.basename(path))[0]
    return name if as_named else re.sub(r"^test_|[._](test|spec)$", "", name)
