"""What a job is given, from what each language says of its components."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rebut.core.errors import UserError
from rebut.core.job import BIN, Component, Job
from rebut.core.plain import digest
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.languages.layout import layout_of
from rebut.languages.machine import Machine
from rebut.languages.need import Need, Recipe
from rebut.languages.registry import LANGUAGES
from rebut.languages.side import Side
from rebut.languages.tools import Mount, Tools
from rebut.messages import Message

_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")
# One of these changes when the system gets a library or a header.
_INSTALLED = [Path(name) for name in ("/etc/ld.so.cache", "/var/lib/dpkg/status", "/usr/include")]


class Trees(NamedTuple):
    shared: str
    """The trusted base, which the policy comes from."""
    base: str
    head: str


@dataclass(frozen=True)
class Environment:
    tools: Tools
    recipes: Sequence[Recipe]
    """For the packages that rebut prepares in place of the user's."""
    unmet: dict[Component, Need]
    """Those that the change calls for, and that rebut may not or cannot prepare."""
    build: Sequence[str]

    @cached_property
    def id(self) -> str:
        """Installing or removing a package changes it."""
        return digest(identity(self.tools), [recipe_key(recipe) for recipe in self.recipes], self.build)


class Environments:
    def __init__(
        self, machine: Machine, trees: Trees, mounts: Tools, run: Callable[[Job], Run], may_download: Callable[[], bool]
    ) -> None:
        self.trees, self.may_download = trees, may_download
        self._machine, self._mounts, self._run = machine, mounts, run
        self._sides: dict[str, Side] = {}
        self._found: dict[tuple[str, tuple[Component, ...]], Environment] = {}

    def side(self, tree: str) -> Side:
        if tree not in self._sides:
            frozen, shared, base, head = map(self._machine.repo.tree, (tree, *self.trees))
            self._sides[tree] = Side(frozen, layout_of(frozen), self._machine, shared, (base, head), self._run)
        return self._sides[tree]

    def of(self, tree: str, components: tuple[Component, ...]) -> Environment:
        if (tree, components) not in self._found:
            self._found[tree, components] = self._find(self.side(tree), components)
        return self._found[tree, components]

    def _find(self, side: Side, components: tuple[Component, ...]) -> Environment:
        own = [component for component in components if component in side.layout.code]
        needs = {one: need for one in own if (need := LANGUAGES[one.language].need(side, one.folder))}
        recipes = {one: need.recipe for one, need in needs.items() if need.recipe and self.may_download()}
        chosen, tools = {one.language: one for one in reversed(components)}, Tools()
        for name, language in LANGUAGES.items():
            component = chosen.get(name) or side.layout.main(name)
            if component not in recipes and (name in chosen or component in side.layout.code or language.is_everywhere):
                tools += language.tools(side, component.folder)
        return Environment(
            tools + self._mounts,
            list({recipe_key(recipe): recipe for recipe in recipes.values()}.values()),
            {one: need for one, need in needs.items() if one not in recipes and need.cause != "absent"},
            list(dict.fromkeys(line for one in own for line in LANGUAGES[one.language].build(side, one).commands)),
        )


def mounted(machine: Machine, names: Iterable[str]) -> Tools:
    """The folders that the user named."""
    tools = Tools()
    for name in names:
        path = machine.absolute(name)
        if not path.exists():
            raise UserError(Message("sandbox.no-mount", name=name))
        if machine.is_private(path):
            raise UserError(Message("sandbox.mount-too-wide", name=name))
        programs = path if path.name == "bin" else path / "bin"
        if path.is_file() and os.access(path, os.X_OK):
            programs = path.parent
        hidden = machine.installation(path, "").hidden if path.is_dir() else ()
        tools += Tools([Mount(path, f"<{path.name}>")], hidden, [str(programs)] * programs.is_dir())
    return tools


def search_path(tools: Tools) -> list[str]:
    """Python's folder comes late, as it may hold much else, such as an older `node`."""
    found = sorted(map(str, reversed(tools.path)), key=lambda folder: _PATH.index(folder) if folder in _PATH else -1)
    return list(dict.fromkeys([*tools.own_path, BIN, *found, *_PATH]))


def identity(tools: Tools) -> str:
    programs = [Path(folder) for folder in search_path(tools) if folder.startswith("/")]
    watched = [*tools.watched, *tools.copied.values(), *(mount.source for mount in tools.mounts), *programs]
    times = [(str(path), path.stat().st_mtime_ns) for path in (*watched, *_INSTALLED) if path.exists()]
    return digest(repr(replace(tools, found=(), faults=())), times)


def recipe_key(recipe: Recipe) -> str:
    return digest(dict(recipe.files), recipe.download, recipe.finish, repr(replace(recipe.manager, found=())))
