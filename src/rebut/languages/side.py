"""One version of the project, as a language is given it to say how it runs."""

import posixpath
import shlex
from collections.abc import Callable, Iterable, Mapping

from rebut.core.job import Component, Job
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages.machine import Machine


@dataclass(frozen=True)
class Layout:
    """The components of a tree. `languages/layout.py` finds them."""

    code: Mapping[Component, list[str]]
    """The source files of each, tests included. The root of a workspace may have none."""
    needs: Mapping[Component, frozenset[Component]]
    """Those that each uses directly."""

    def of(self, language: str) -> list[Component]:
        return sorted(component for component in self.code if component.language == language)

    def main(self, language: str) -> Component:
        """The one at the top, else the largest. There may be no code at all in it."""
        ranked = sorted(self.of(language), key=lambda one: (bool(one.folder), -len(self.code[one])))
        return ranked[0] if ranked else Component("", language)

    def dependencies(self, component: Component) -> list[Component]:
        """All that it uses, each after those that it uses itself."""
        order: list[Component] = []
        seen, way = {component}, [(component, iter(sorted(self.needs.get(component, ()))))]
        while way:
            if used := next((one for one in way[-1][1] if one not in seen), None):
                seen.add(used)
                way.append((used, iter(sorted(self.needs.get(used, ())))))
            else:
                order.append(way.pop()[0])
        return order[:-1]

    def dependents(self, components: Iterable[Component]) -> list[Component]:
        """All others that use one of them, the nearest first."""
        found = list(components)
        given, reached = len(found), set(found)
        while more := sorted(one for one, used in self.needs.items() if one not in reached and used & reached):
            found += more
            reached.update(more)
        return found[given:]


@dataclass(frozen=True, eq=False)
class Side:
    tree: Tree
    layout: Layout
    machine: Machine
    trusted: Tree
    """The base that the policy comes from. Settings that must not be the change's own are read here."""
    compared: tuple[Tree, Tree]
    """The base and the head of the change. `tree` is one of them, or was made from them."""
    run: Callable[[Job], Run]

    def has(self, folder: str, name: str) -> bool:
        return posixpath.join(folder, name) in self.tree.entries

    def text(self, folder: str, name: str) -> str:
        return self.tree.text(posixpath.join(folder, name)) or ""


def within(folder: str, command: str) -> str:
    """For a shell that starts at the top of the tree."""
    return f"cd {shlex.quote(f'./{folder}')} && {command}" if folder else command
