"""What `go.mod` and `go.work` say."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from rebut.core import paths
from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors

_WORD = re.compile(r'"([^"]*)"|`([^`]*)`|(//.*|[()]|=>|(?:(?!//|=>)[^\s()])+)')
_LOCAL = re.compile(r"\.\.?(/|$)|/")


class Line(NamedTuple):
    verb: str
    words: tuple[str, ...]
    is_indirect: bool = False


class Pin(NamedTuple):
    path: str
    version: str

    @property
    def escaped(self) -> "Pin":
        """As the module cache spells it."""
        return Pin(*(re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", word) for word in self))


class Manifest(NamedTuple):
    folder: str
    lines: Sequence[Line]

    def value(self, verb: str) -> str:
        return next((line.words[0] for line in self.lines if line.verb == verb), "")

    @property
    def members(self) -> list[str]:
        return [self._folder(line.words[0]) for line in self.lines if line.verb == "use"]

    @property
    def required(self) -> dict[Pin, bool]:
        """Each with whether the module's own code imports it."""
        lines = (line for line in self.lines if line.verb == "require" and len(line.words) == 2)
        return {Pin(*line.words): not line.is_indirect for line in lines}

    @property
    def replaced(self) -> dict[tuple[str, ...], Pin | str]:
        """From a module's path, with or without a version, to another module or to a folder."""
        found: dict[tuple[str, ...], Pin | str] = {}
        for words in (line.words for line in self.lines if line.verb == "replace" and "=>" in line.words[1:-1]):
            old, new = words[: words.index("=>")], words[words.index("=>") + 1 :]
            found[old] = self._folder(new[0]) if _LOCAL.match(new[0]) or not new[1:] else Pin(*new[:2])
        return found

    def _folder(self, path: str) -> str:
        folder = posixpath.normpath(posixpath.join(self.folder, path))
        return "" if folder == "." else folder


@lru_cache(1024)
def _lines(text: str) -> list[Line]:
    lines: list[Line] = []
    block: list[str] = []
    for row in text.split("\n"):
        words = ["".join(groups) for groups in _WORD.findall(row)]
        comment = words.pop() if words and words[-1].startswith("//") else ""
        if words[-1:] in (["("], [")"]):
            block = words[:1] * (words[-1] == "(")
        elif len(whole := block + words) > 1:
            lines.append(Line(whole[0], tuple(whole[1:]), bool(re.match(r"//\s*indirect\b", comment))))
    return lines


def manifest(tree: Tree, folder: str, name: str = "go.mod") -> Manifest:
    return Manifest(folder, _lines(tree.text(posixpath.join(folder, name)) or ""))


def nearest(tree: Tree, folder: str, name: str) -> str | None:
    """This folder, or the first above it, that holds such a file."""
    above = ancestors(posixpath.join(folder, name))
    return next((one for one in above if posixpath.join(one, name) in tree.entries), None)


def workspace(tree: Tree, folder: str) -> Manifest | None:
    """The one that the module in this folder is a member of."""
    root = nearest(tree, folder, "go.work")
    work = None if root is None else manifest(tree, root, "go.work")
    return work if work and folder in work.members else None


def resolved(tree: Tree, folder: str) -> dict[Pin | str, bool]:
    """The modules and folders that a build here takes its requirements from, each with whether it is a direct one."""
    work = workspace(tree, folder)
    mains = [manifest(tree, one) for one in (work.members if work else [folder])]
    replaced = {old: new for one in (*mains, *filter(None, [work])) for old, new in one.replaced.items()}
    members = {one.value("module"): one.folder for one in mains}
    required = {pin: False for one in mains for pin in one.required} | manifest(tree, folder).required
    return {
        members.get(pin.path, replaced.get(pin, replaced.get(pin[:1], pin))): is_direct
        for pin, is_direct in required.items()
    }


def pins(tree: Tree, folder: str) -> dict[Pin, bool]:
    return {pin: is_direct for pin, is_direct in resolved(tree, folder).items() if isinstance(pin, Pin)}


def needs(tree: Tree, folders: list[str]) -> dict[str, list[Component]]:
    found: dict[str, set[str]] = {}
    for folder in folders:
        own, work = manifest(tree, folder), workspace(tree, folder)
        replaced = own.replaced | (work.replaced if work else {})
        found.setdefault(folder, set()).update(new for new in replaced.values() if isinstance(new, str))
        if work and (name := own.value("module")):
            found[folder].add(work.folder)
            # In a workspace, a member may import another without requiring it.
            for path in tree.files_with([f'"{name}"', f'"{name}/'], "*.go"):
                if (user := nearest(tree, posixpath.dirname(path), "go.mod")) in work.members:
                    found.setdefault(user or "", set()).add(folder)
    return {folder: [Component(one, "Go") for one in found[folder]] for folder in folders}


def has_cgo(tree: Tree, folder: str) -> bool:
    is_c = (paths.language(path) in paths.LANGUAGES["c"] for path in tree.entries)
    files = tree.files_with(['"C"'], "*.go") if any(is_c) else []
    own = (path for path in files if nearest(tree, posixpath.dirname(path), "go.mod") == folder)
    return any(re.search(r'(?m)^\s*(import\s+)?"C"\s*(//.*)?$', tree.text(path) or "") for path in own)


def embeds(tree: Tree, path: str) -> bool:
    return any(fnmatchcase(path, glob) or fnmatchcase(path, f"{glob}/*") for glob in _embedded(tree))


@lru_cache(8)
def _embedded(tree: Tree) -> list[str]:
    files = tree.files_with(["//go:embed"], "*.go") if any(path.endswith(".go") for path in tree.entries) else []
    return [
        posixpath.join(posixpath.dirname(path), "".join(word).removeprefix("all:"))
        for path in files
        for globs in re.findall(r"(?m)^\s*//go:embed\s(.*)", tree.text(path) or "")
        for word in _WORD.findall(globs)
    ]


def sources(tree: Tree, folder: str) -> Iterator[str]:
    """The Go files that `./...` matches in the module in this folder."""
    prefix = posixpath.join(folder, "")
    inner = tuple(p.removesuffix("go.mod") for p in tree.entries if p.endswith("/go.mod") and p.startswith(prefix))
    inner = tuple(one for one in inner if one != prefix)
    for path in tree.entries:
        is_own = path.endswith(".go") and path.startswith(prefix) and not path.startswith(inner)
        if is_own and not re.search(r"(^|/)([_.]|(testdata|vendor)/)", path[len(prefix) :]):
            yield path


def has_tests(tree: Tree, folder: str) -> bool:
    return any(path.endswith("_test.go") for path in sources(tree, folder))


class Imports:
    """Between import paths and the folders of a tree."""

    def __init__(self, tree: Tree, first: str = "") -> None:
        """Of modules that share a name, the one in `first` counts."""
        folders = [posixpath.dirname(path) for path in tree.entries if posixpath.basename(path) == "go.mod"]
        self._names = {folder: manifest(tree, folder).value("module") for folder in folders}
        ranked = sorted(self._names, key=lambda folder: (folder == first, -len(folder)))
        self._folders = {self._names[folder]: folder for folder in ranked if self._names[folder]}

    def module(self, package: str) -> str | None:
        """The folder of the module that holds it."""
        return next((self._folders[name] for name in ancestors(f"{package}/x") if name in self._folders), None)

    def folder(self, package: str) -> str | None:
        if (module := self.module(package)) is None:
            return None
        return posixpath.join(module, package[len(self._names[module]) + 1 :]).rstrip("/")

    def package(self, file: str) -> str:
        """The import path of its package; empty outside all modules."""
        if (module := next((one for one in ancestors(file) if one in self._names), None)) is None:
            return ""
        rest = posixpath.dirname(file)[len(module) :].strip("/")
        if rest.startswith("vendor/"):
            return rest.removeprefix("vendor/")
        return posixpath.join(self._names[module], rest).rstrip("/")


def pattern(folder: str, start: str = "") -> str:
    """What the go command calls the package in that folder, when it runs in `start`."""
    way = posixpath.relpath(f"/{folder}", f"/{start}")
    return way if way == "." or way.startswith("../") else f"./{way}"
