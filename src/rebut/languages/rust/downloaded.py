"""Which of a workspace's dependencies the user's Cargo has not downloaded."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rebut.git.tree import Tree
from rebut.languages.machine import Machine
from rebut.languages.rust import config
from rebut.languages.rust.cfg import holds
from rebut.languages.rust.manifests import LOCK, MANIFEST, Dependency, closure, crates_of, declared
from rebut.languages.rust.selection import selected
from rebut.languages.rust.toml import parsed, strings, text_at
from rebut.languages.side import Side

_ARCHIVE = re.compile(r"(.+?)-(\d+\.\d+\.\d+.*)\.crate")
_COMPARATOR = re.compile(r"\s*([<>]=?|[=^~]?)\s*(\d+(?:\.\d+){0,2})(\.[*xX])?")


class Locked(NamedTuple):
    name: str
    version: str
    source: str
    """Empty for a package of the project's own."""
    dependencies: tuple[str, ...] = ()


def lock_text(machine: Machine, tree: Tree, root: str) -> str:
    """The committed lock file, else the one that the user's Cargo wrote."""
    path = posixpath.join(root, LOCK)
    if path in tree.entries:
        return tree.text(path) or ""
    return text_at(file) if (file := ignored_lock(machine, root)) else ""


def ignored_lock(machine: Machine, root: str) -> Path | None:
    file = machine.untracked(posixpath.join(root, LOCK))
    return file if file and file.is_file() and not file.is_symlink() else None


def locked(text: str) -> list[Locked]:
    rows = parsed(text).get("package")
    return [
        Locked(str(row.get("name")), str(row.get("version")), str(row.get("source", "")), tuple(strings(uses)))
        for row in (rows if isinstance(rows, list) else ())
        if isinstance(row, dict)
        for uses in [row.get("dependencies")]
    ]


def satisfies(version: str, requirement: str) -> bool:
    """A pre-release counts as its release."""
    numbers = _numbers(version)
    for comparator in filter(None, map(_COMPARATOR.match, requirement.split(","))):
        sign, wanted = comparator[1] or ("=" if comparator[3] else "^"), _numbers(comparator[2])
        given = numbers[: len(wanted)]
        fixed = {"=": 3, "~": 2, "^": next((n for n, part in enumerate(wanted, 1) if part), 3)}.get(sign, 0)
        ordered = {"<": given < wanted, "<=": given <= wanted, ">": given > wanted}.get(sign, given >= wanted)
        if not ordered or given[:fixed] != wanted[:fixed]:
            return False
    return True


def _numbers(version: str) -> list[int]:
    return [int(part[:18]) for part in re.findall(r"\d+", version)[:3]]


@lru_cache(maxsize=32)
def missing(side: Side, root: str) -> list[str]:
    """Only those that the tests surely need, since a build downloads nothing for other platforms and features."""
    settings = config.of_project(side.tree, root), config.of_user(side.machine, root)
    return [] if any(map(config.source_folders, settings)) else sorted(set(_Search(side, root).missing()))


class _Search:
    def __init__(self, side: Side, root: str) -> None:
        self._side, self._root, self._home = side, root, config.cargo_home()
        self._versions: dict[str, dict[str, Path]] = {}
        for file in self._home.glob("registry/cache/*/*.crate"):
            if found := _ARCHIVE.fullmatch(file.name):
                self._versions.setdefault(found[1], {})[found[2]] = file
        self._locked: dict[str, list[Locked]] = {}
        for one in locked(lock_text(side.machine, side.tree, root)):
            self._locked.setdefault(one.name, []).append(one)

    def missing(self) -> Iterator[str]:
        crates, chosen = crates_of(self._side.tree), selected(self._side, self._root)
        patched = {one.name for one in crates.patches(self._root)}
        waiting: list[Locked] = []
        for folder in crates.with_used(chosen):
            for one in crates.dependencies(folder):
                if one.folder is not None or not self._is_built(one, with_tests=folder in chosen):
                    continue
                if pinned := self._pinned(one):
                    waiting.append(pinned)
                elif one.name not in patched and not self._has_any(one):
                    yield one.name
        yield from self._below(waiting)

    def _below(self, waiting: list[Locked]) -> Iterator[str]:
        everything = [one for group in self._locked.values() for one in group]
        users: dict[str, list[str]] = {}
        for one in everything:
            for used in one.dependencies:
                users.setdefault(used.partition(" ")[0], []).append(one.name)
        # Manifests are read only on the way to a package that is not there.
        on_the_way = closure((one.name for one in everything if not self._has(one)), lambda name: users.get(name, ()))
        seen = set[Locked]()
        while waiting:
            if (package := waiting.pop()) in seen or package.name not in on_the_way:
                continue
            seen.add(package)
            if not self._has(package):
                yield package.name
            elif file := self._versions.get(package.name, {}).get(package.version):
                manifest = parsed(text_at(self._home / "registry/src" / file.parent.name / file.stem / MANIFEST))
                names = {used.partition(" ")[0] for used in package.dependencies}
                built = (one for one in declared(manifest) if one.name in names and self._is_built(one))
                waiting += filter(None, map(self._pinned, built))

    def _is_built(self, one: Dependency, with_tests: bool = False) -> bool:
        if (one.kind.startswith("dev") and not with_tests) or (one.platform and not holds(one.platform)):
            return False
        return not one.spec.get("optional") or self._is_in_use(one)

    def _is_in_use(self, one: Dependency) -> bool:
        """It is downloaded, or a version that it replaces is. One that stays locked beside it says nothing."""
        pinned = self._pinned(one)
        beside = {own[:3] for own in self._locked.get(one.name, ()) if pinned and own != pinned}
        texts = (lock_text(self._side.machine, tree, self._root) for tree in self._side.compared)
        versions = (own for text in texts for own in locked(text) if own.name == one.name)
        return any(self._has(own) for own in versions if own[:3] not in beside)

    def _pinned(self, one: Dependency) -> Locked | None:
        fitting = (own for own in self._locked.get(one.name, ()) if satisfies(own.version, _requirement(one)))
        wanted = f"git+{one.spec['git']}" if "git" in one.spec else ""
        return max((own for own in fitting if own.source.startswith(wanted)), key=_order, default=None)

    def _has(self, one: Locked) -> bool:
        if one.source.startswith("git+"):
            commit = re.search(r"#([0-9a-f]{7})", one.source)
            return bool(commit and any(self._home.glob(f"git/checkouts/*/{commit[1]}*")))
        return not one.source or one.version in self._versions.get(one.name, {})

    def _has_any(self, one: Dependency) -> bool:
        if "git" in one.spec:
            name = str(one.spec["git"]).rstrip("/").removesuffix(".git").rpartition("/")[2].lower()
            return any(clone.name.lower().rpartition("-")[0] == name for clone in self._home.glob("git/db/*"))
        return any(satisfies(version, _requirement(one)) for version in self._versions.get(one.name, ()))


def _requirement(one: Dependency) -> str:
    return str(one.spec.get("version", "*"))


def _order(one: Locked) -> list[int]:
    return _numbers(one.version)
