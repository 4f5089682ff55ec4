"""Which tests a change calls for: those of the components that it touches, and of those that use them."""

from collections.abc import Sequence

from rebut.core import paths
from rebut.core.job import OUTPUT, Component
from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.git.tree import Tree
from rebut.languages.context import ProbeContext
from rebut.languages.layout import touched
from rebut.languages.registry import LANGUAGES
from rebut.languages.side import Side
from rebut.languages.suite import Case, Launch, Lines, Suite


@dataclass(frozen=True)
class NamedSuite(Suite):
    """A command that the user or the policy gave. What it covers is a guess, for its environment."""

    def launch(self, tree: Tree, only: Sequence[str], changed: Lines) -> Launch:
        is_read = any(LANGUAGES[one.language].read_output for one in self.covers)
        return Launch(self.command, collect=[OUTPUT] * is_read)

    def cases(self, tree: Tree, run: Run) -> list[Case]:
        readers = dict.fromkeys(LANGUAGES[one.language].read_output for one in self.covers)
        printed = (case for read in readers if read for case in read(tree, run.collected.get(OUTPUT, "")))
        return super().cases(tree, run) or list(printed)


@dataclass(frozen=True)
class Scope:
    touched: list[Component]
    dependents: list[Component]
    suites: list[Suite]
    """Theirs, those of the touched ones first."""
    named: Suite | None


def needs_run(context: ProbeContext) -> list[str]:
    """The changed paths, unless they are prose."""
    changed = {path for file in context.diff.files for path in (file.path, file.old_path)}
    prose = {path for path in changed if paths.is_docs(path)}
    embedded = {path for path in prose if any(one.embeds(context.diff.head, path) for one in LANGUAGES.values())}
    return sorted(path for path in (changed - prose) | embedded if not context.excluded(path))


def scope_of(context: ProbeContext, side: Side, command: str | None) -> Scope:
    """A change that lies in no component, as to a setting at the top, may affect any."""
    layout = side.layout
    own = touched(side.tree, layout, needs_run(context))
    others = layout.dependents(own) if own else [one for one in layout.code if not one.folder] or list(layout.code)
    named = _named(command, tuple(own or others)) if command else None
    suites = suites_of(side, [*own, *others]) if not (named and len(layout.code) == 1) else []
    return Scope(own, others, sorted(suites, key=lambda suite: set(own).isdisjoint(suite.covers)), named)


def _named(command: str, covers: tuple[Component, ...]) -> Suite:
    makers = {LANGUAGES[one.language].named_suite for one in covers}
    make = makers.pop() if len(makers) == 1 else None
    return make(command, covers) if make else NamedSuite("", command, covers)


def suites_of(side: Side, components: Sequence[Component]) -> list[Suite]:
    languages = dict.fromkeys(component.language for component in components)
    groups = ((name, [one for one in components if one.language == name]) for name in languages)
    return [suite for name, group in groups for suite in LANGUAGES[name].suites(side, group)]
