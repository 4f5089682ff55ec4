"""Where the source of a change's dependencies lies, among the folders that its runs may read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rebut.core.job import Component
from rebut.core.run import Run
from rebut.git.change import Change
from rebut.git.repo import Repo
from rebut.languages.layout import touched
from rebut.languages.machine import Machine
from rebut.languages.python.installed import installed
from rebut.languages.side import Side
from rebut.languages.tools import Tools
from rebut.sandbox.environment import Environments, Trees

if TYPE_CHECKING:
    from rebut.sandbox.runner import Runner


class Found(NamedTuple):
    folders: dict[str, Path]
    """By the name that reviewers know it by, which is the same on any machine. No path has a link in it."""
    hidden: set[Path]


class PackageFolders:
    def __init__(self, repo: Repo, change: Change, shared: str, runner: "Runner | None") -> None:
        self._repo, self._change, self._shared, self._runner = repo, change, shared, runner

    @contextmanager
    def held(self) -> Iterator[Found]:
        """Packages that rebut downloaded stay in its cache meanwhile. Raises `CannotRunError` if that failed."""
        head, found = self._change.diff.head.id, Found({}, set())
        side = self._environments.side(head)
        with ExitStack() as stack:
            for component in self._components(side):
                if self._runner:
                    tools = stack.enter_context(self._runner.packages(head, (component,)))
                else:
                    tools = self._environments.of(head, (component,)).tools
                found.hidden.update(file.resolve() for file in tools.hidden)
                for name, folder in _folders(side, component, tools):
                    if _is_installed(side.machine, real := folder.resolve()) and real not in found.folders.values():
                        names = (name, *(f"{name}-{n}" for n in range(2, len(found.folders) + 2)))
                        found.folders[next(each for each in names if each not in found.folders)] = real
            yield found

    @cached_property
    def _environments(self) -> Environments:
        if self._runner:
            return self._runner.environments
        trees = Trees(self._shared, self._change.diff.base.id, self._change.diff.head.id)
        return Environments(Machine(self._repo), trees, Tools(), lambda job: Run("could_not_run"), lambda: False)

    def _components(self, side: Side) -> Sequence[Component]:
        changed = touched(side.tree, side.layout, self._change.diff.by_path)
        return [one for one in changed if one in side.layout.code] or changed or list(side.layout.code)


def _folders(side: Side, component: Component, tools: Tools) -> Iterator[tuple[str, Path]]:
    root = side.machine.repo.root
    if component.language == "Python":
        has = installed(side, component.folder)
        downloaded = [mount.source / "site" for mount in tools.mounts if mount.label == "<packages>"]
        yield from (("site-packages", site) for site in (*downloaded, *has.sites))
        for prefix in has.prefixes:
            yield from (("stdlib", file.parent) for file in sorted(prefix.glob(f"lib*/python{has.minor}*/os.py")))
    # Node looks in the nearest folder first.
    modules = [mount for mount in tools.mounts if mount.place.name == "node_modules" and root in mount.place.parents]
    above = [mount for mount in modules if (root / component.folder).is_relative_to(mount.place.parent)]
    for mount in sorted(above, key=lambda mount: -len(mount.place.parts)):
        yield mount.place.relative_to(root).as_posix(), mount.source
    for mount in tools.mounts:
        if mount.label.startswith("<go modules>/") and "." in mount.source.name:
            yield mount.source.name, mount.source
        elif mount.place.parts[-2:] == (".cargo", "registry"):
            yield from (("crates", index) for index in sorted(mount.source.glob("src/*")))
        elif mount.place.parts[-2:] == (".cargo", "git"):
            yield "git-crates", mount.source / "checkouts"


def _is_installed(machine: Machine, folder: Path) -> bool:
    """Not what the project tracks, whose live files may differ from the frozen ones and may be excluded."""
    root = machine.repo.root.resolve()
    if not folder.is_dir() or machine.is_private(folder):
        return False
    return not folder.is_relative_to(root) or bool(machine.untracked(folder.relative_to(root).as_posix()))
