"""Build the project's own packages whose entry points are not in the tree, each after those that it uses."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from rebut.core.job import Component
from rebut.git.tree import Tree
from rebut.languages.files import ancestors, is_ignored
from rebut.languages.javascript import managers
from rebut.languages.javascript.manifest import delegates, manifest, scripts, steps, texts
from rebut.languages.javascript.workspaces import (
    NAME,
    declared,
    holder,
    joined,
    members,
    root_of,
    test_script,
    uses,
)
from rebut.languages.language import Build
from rebut.languages.side import Layout, Side, within

_BUILDS = ("build", "compile", "prepare", "prepack")
_ENDINGS = ("", ".js", ".json", "/index.js")
_GENERATES = re.compile(r"(svelte-kit sync|astro sync|(nux[it]|wxt) prepare|react-router typegen)\b")


def build(side: Side, component: Component) -> Build:
    tree, folder = side.tree, component.folder
    root = root_of(tree, folder)
    tested = members(tree, root) if test_script(tree, root) else [folder]
    # What a test script builds itself is not built twice.
    if _builds_first(tree, root):
        return Build(list(_generating(side, tested)))
    used = {one for user in (root, *tested) for one in uses(tree, user) if one != user}
    used |= {one for one in tested if _loads_own_build(tree, one) and not _builds_first(tree, one)}
    return Build([*_generating(side, tested), *commands(side, used)])


def commands(side: Side, folders: Iterable[str]) -> list[str]:
    """Those that build these packages, and all that they use."""
    tree, start = side.tree, Component("", "")
    graph, left = {start: frozenset(Component(one, NAME) for one in folders)}, list(folders)
    while left:
        if (one := Component(left.pop(), NAME)) not in graph:
            graph[one] = frozenset(Component(used, NAME) for used in declared(tree, one.folder))
            left += [used.folder for used in graph[one]]
    found: list[str] = []
    for folder in (one.folder for one in Layout({}, graph).dependencies(start) if outputs(tree, one.folder)):
        ways = (
            (home, name) for home in (folder, root_of(tree, folder)) for name in _BUILDS if name in scripts(tree, home)
        )
        if way := next(ways, None):
            found.append(within(way[0], managers.run_script(side, *way)))
    return list(dict.fromkeys(found))


def outputs(tree: Tree, folder: str) -> set[str]:
    """Where its entry points lead that only a build makes: files or folders, each right below the package's."""
    data, found = manifest(tree, folder), set()
    for entry in texts([data.get(key) for key in ("main", "module", "exports", "types", "typings", "bin")]):
        inner = joined("", entry.replace("*", "x")).lstrip("/")
        path = posixpath.join(folder, inner)
        if not any(path + ending in tree.entries for ending in _ENDINGS) and is_ignored(tree, path, _ENDINGS):
            found.add(inner.partition("/")[0])
    return found


def _builds_first(tree: Tree, folder: str) -> bool:
    name, called = test_script(tree, folder), set[str]()
    own = steps(scripts(tree, folder), name, called) if name else []
    return "build" in called or any(delegates(step) and re.search(r"\bbuild\b", step) for step in own)


def _loads_own_build(tree: Tree, folder: str) -> bool:
    """Most tests import the sources, and then a build would only cost time."""
    if not (built := outputs(tree, folder)):
        return False
    names = "|".join(name.replace(".", r"\.") for name in built if re.fullmatch(r"[\w.-]+", name)) or "dist"
    name = str(manifest(tree, folder).get("name")).replace(".", r"\.")
    own = rf"\.\./?|\./|{name}(/[^\"']*)?" if re.fullmatch(r"[\w@\\./-]+", name) else r"\.\./?|\./"
    pattern = rf"""["'`](\.\.?/)+({names})[/"'`]|(from|import|require)[ (]*["']({own})["']"""
    hits = {path for path, _ in tree.grep(pattern, under=folder) if holder(tree, path) == folder}
    is_loaded = any(re.search(r"(^|[/._-])(tests?|spec)[/._-].*\b[cm]?[jt]sx?$", path) for path in hits)
    command = " ".join(steps(scripts(tree, folder), test_script(tree, folder) or ""))
    return is_loaded or bool(re.search(rf"\b({names})/", command))


def _generating(side: Side, folders: list[str]) -> Iterator[str]:
    """Frameworks write types and settings when packages are installed, and their tests do not start without."""
    for folder in folders:
        known = scripts(side.tree, folder)
        for found in filter(None, map(_GENERATES.match, [*steps(known, "postinstall"), *steps(known, "prepare")])):
            depth = len(list(ancestors(folder)))
            programs = ":".join(f"$PWD/{'../' * up}node_modules/.bin" for up in range(depth + 1))
            yield within(folder, f'PATH="{programs}:$PATH" {managers.run_program(side, folder, found[0])}')
