"""Find the components of a tree, and those that a change touches."""

import posixpath
import re
from collections.abc import Iterable
from functools import cache, lru_cache

from rebut.core import paths
from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors, is_specimen
from rebut.languages.lookup import language_of
from rebut.languages.registry import LANGUAGES
from rebut.languages.side import Layout

# These serve the code around them, and seldom have tests of their own.
_GLUE = ("Shell", "PowerShell", "SQL", "Terraform")
_MANIFESTS = {name: re.compile(language.manifest) for name, language in LANGUAGES.items() if language.manifest}
_SETTINGS = {name: re.compile(language.settings) for name, language in LANGUAGES.items() if language.settings}
_ASIDE = re.compile(r"(^|/)node_modules/|^(examples?|\.[^/]+)/")
_DOCS = ("doc", "docs")
_VENDORED = re.compile(r"(^|/)(vendor|third[_-]?party)/")


def layout_of(tree: Tree) -> Layout:
    entries = [path for path, entry in tree.entries.items() if entry.is_file and not _is_aside(tree, path)]
    homes = {Component(posixpath.dirname(path), name) for path in entries if (name := _manifest_of(tree, path))}
    takes: dict[tuple[str, str], Component] = {}
    for home in sorted(homes):
        takes |= {(home.folder, other): home for other in LANGUAGES[home.language].compiles(tree, home.folder)}
    takes |= {(home.folder, home.language): home for home in homes}

    @cache
    def owner(folder: str, language: str) -> Component:
        above = (takes.get((one, language)) for one in ancestors(posixpath.join(folder, "x")))
        return next(filter(None, above), Component("", language))

    code: dict[Component, list[str]] = {}
    for path in entries:
        if language := _language_of(path):
            code.setdefault(owner(posixpath.dirname(path), language), []).append(path)
    known, needs = homes | code.keys(), {}
    for name in {component.language for component in known}:
        folders = sorted(component.folder for component in known if component.language == name)
        for folder, used in LANGUAGES[name].needs(tree, folders).items():
            needs[Component(folder, name)] = frozenset(known.intersection(used) - {Component(folder, name)})
    # A manifest with no code counts only where it stands between components that have some.
    used = {one for component in code for one in Layout(code, needs).dependencies(component)}
    return Layout({one: code.get(one, []) for one in sorted(used | code.keys())}, needs)


def owners(tree: Tree, layout: Layout, path: str) -> list[Component]:
    """The components that a file is part of. None for a setting at the top that no code names."""
    name = posixpath.basename(path)
    if not _is_aside(tree, path):
        if language := _language_of(path) or _named(_MANIFESTS, name) or _named(_SETTINGS, name):
            holders = [component for component, code in layout.code.items() if path in code]
            above = (Component(folder, language) for folder in ancestors(path))
            if found := holders or [component for component in above if component in layout.code][:1]:
                return found
        around = [one for one in layout.code if one.folder and path.startswith(f"{one.folder}/")]
        if around:
            return [max(around, key=lambda one: (len(one.folder), len(layout.code[one])))]
    if _language_of(path) or name.startswith("."):
        return []
    naming = set(tree.files_with([name])) if len(layout.code) > 1 else set()
    return [component for component, code in layout.code.items() if not naming.isdisjoint(code)]


def touched(tree: Tree, layout: Layout, changed: Iterable[str]) -> list[Component]:
    return sorted({component for path in changed for component in owners(tree, layout, path)})


def _language_of(path: str) -> str | None:
    language = None if _named(_MANIFESTS, posixpath.basename(path)) else language_of(path)
    return language.name if language and language.name not in _GLUE else None


def _named(patterns: dict[str, re.Pattern[str]], file: str) -> str | None:
    return next((name for name, pattern in patterns.items() if pattern.fullmatch(file)), None)


def _manifest_of(tree: Tree, path: str) -> str | None:
    name = _named(_MANIFESTS, posixpath.basename(path))
    is_own = name and not paths.is_test(path) and not _VENDORED.search(path)
    return name if name and is_own and LANGUAGES[name].is_manifest(tree, path) else None


def _is_aside(tree: Tree, path: str) -> bool:
    is_apart = path.startswith(_manuals(tree)) or bool(_ASIDE.search(path))
    return is_apart or (is_specimen(path) and paths.is_test(path))


@lru_cache(32)
def _manuals(tree: Tree) -> tuple[str, ...]:
    """A project's `docs` folder, unless it is a tested project itself. One such as `apps/docs` is no manual."""
    homes = {posixpath.dirname(path) for path in tree.entries if _manifest_of(tree, path)}
    folders = {posixpath.join(home, name) for home in {"", *homes} for name in _DOCS}
    own = tuple(f"{folder}/" for folder in folders & homes)
    tests = [path for path in tree.entries if path.startswith(own) and paths.is_test(path) and not is_specimen(path)]
    return tuple(
        f"{folder}/" for folder in folders - {one for path in tests for one in ancestors(path) if one in homes}
    )
