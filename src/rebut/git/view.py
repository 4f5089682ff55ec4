"""A frozen tree as a model may see it: secrets masked; secret files, excluded files and links absent."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from rebut.core import anchor, paths, secrets
from rebut.git.partial import NotFetchedError
from rebut.git.tree import Tree, split_lines

# A quote may also begin or end inside a mask.
_ON_A_MASK = r"\[masked\]|\[m?a?s?k?e?d?$|^m?a?s?k?e?d?\]"


class View:
    def __init__(self, tree: Tree, excluded: Callable[[str], bool], known_secrets: Sequence[str] = ()) -> None:
        self.tree, self._excluded, self._known = tree, excluded, known_secrets
        self._lines: dict[str, list[str] | None] = {}
        self._unformatted: dict[str, str] = {}
        self._bare: dict[str, str] = {}

    @cached_property
    def paths(self) -> list[str]:
        return [path for path, entry in self.tree.entries.items() if entry.is_file and self.shows(path)]

    def shows(self, path: str) -> bool:
        return not paths.is_secret(path) and not self._excluded(path)

    def text(self, path: str) -> str | None:
        text = self._unmasked(path)
        return text and self.mask(text)

    def _unmasked(self, path: str) -> str | None:
        try:
            return self.tree.text(path) if self.shows(path) else None
        except NotFetchedError:
            # A changed file is read through the diff, which does fail over this.
            return None

    def mask(self, text: str) -> str:
        return secrets.mask(text, self._known)

    def lines(self, path: str) -> list[str] | None:
        if path not in self._lines:
            text = self.text(path)
            self._lines[path] = None if text is None else split_lines(text)
        return self._lines[path]

    def unformatted(self, path: str) -> str:
        if path not in self._unformatted:
            self._unformatted[path] = anchor.unformatted("".join(self.lines(path) or []))
        return self._unformatted[path]

    def has_any(self, path: str, fragments: Collection[str]) -> bool:
        """In its `unformatted` text. Masking is slow, and is spared where the file lacks them even with its secrets."""
        if path not in self._lines and not any(re.search(_ON_A_MASK, part) for part in fragments):
            if path not in self._bare:
                self._bare[path] = anchor.unformatted(self._unmasked(path) or "")
            if not any(part in self._bare[path] for part in fragments):
                return False
        return any(part in self.unformatted(path) for part in fragments)

    def grep(self, pattern: str, *flags: str, under: str = "", most: int = 500) -> list[tuple[str, int, str]]:
        hits = []
        for path, number in self.tree.grep(pattern, *flags, under=under):
            lines = self.lines(path) or []
            # A line that holds a secret never matches: a search could otherwise spell the secret out.
            if number <= len(lines) and secrets.MASK not in lines[number - 1]:
                hits.append((path, number, lines[number - 1]))
            if len(hits) == most:
                break
        return hits
