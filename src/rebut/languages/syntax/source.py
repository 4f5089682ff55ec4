"""The syntax of a language, and the files that are read with it."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple, TypeVar, cast

from rebut.core import paths
from rebut.core.record import dataclass
from rebut.core.signal import Severity
from rebut.git.tree import Tree
from rebut.languages.context import ProbeContext
from rebut.languages.files import ancestors, is_among_tests, is_specimen
from rebut.languages.syntax.nodes import Rule, SgNode, find, words

_FOREIGN = re.compile(r"(^|/)(node_modules|vendor|third_party|dist|\.yarn|__testfixtures__)/")
_GENERATED = re.compile(r"Code generated .* DO NOT EDIT|@generated|(?i:auto-?generated)")
_TEST = re.compile(r"(^|/)(__mocks__|e2e|cypress)/|(^|/)tests?\.\w+$|[.-](test|spec|cy)(-d)?\.\w+$")
_NO_NODE, _NO_TEXT = {"kind": "ERROR"}, "(?!)"
T = TypeVar("T")


@dataclass(eq=False)
class Definition:
    name: str
    """`Type.method` for a member."""
    source: Source
    node: SgNode
    function: SgNode | None = None
    arity: tuple[int, float] | None = None
    """The fewest and most arguments that it takes, where that is known."""
    bound: bool = False
    """A decorator, a base class, an interface or the platform may dictate that it exists."""
    erased: bool = False
    """A type that is gone by the time the program runs."""

    @property
    def word(self) -> str:
        return self.name.rpartition(".")[2]


Found = Definition | Literal["missing", "unknown"]


class Use(NamedTuple):
    module: str
    """As the file writes it; empty for the file's own scope."""
    name: str
    """Empty for the import of the module itself."""
    node: SgNode
    sure: bool = True
    """Whether the code fails if the name is gone."""
    arguments: int | None = None
    """How many, if this is a call and they can be counted."""


class Case(NamedTuple):
    """One test."""

    name: str
    node: SgNode
    body: SgNode | None
    group: str = ""
    skipped_by: str = ""
    """The test, group or file that bears a mark which skips it."""
    conditional: bool = False


@dataclass(frozen=True, eq=False)
class Syntax:
    """A probe stays silent about a language that leaves out what it needs."""

    grammars: Mapping[str, str]
    """ast-grep's grammar for each suffix."""
    binder: Rule = field(default_factory=lambda: _NO_NODE)
    """An identifier where it is declared."""
    mention: Rule = field(default_factory=lambda: _NO_NODE)
    """A place that names a definition without using it, such as a list of imports."""
    definitions: Callable[[Source], Iterable[Definition]] = lambda source: ()
    cases: Callable[[Source], Iterable[Case]] = lambda source: ()

    # Patterns for the text of one statement or call.
    unimplemented: str = _NO_TEXT
    empty: str = _NO_TEXT
    skip: str = _NO_TEXT
    assertion: str = _NO_TEXT
    vacuous: str = _NO_TEXT

    offers: Callable[[Source], Mapping[str, Definition]] = lambda source: source.definitions
    """What other code can name because of this file."""
    may_see: Callable[[Source, set[str]], bool] = lambda source, paths: True
    """Whether the file may use anything from these paths, judged without parsing it."""
    uses: Callable[[Source, set[str]], Iterable[Use]] = lambda source, words: ()
    """The file's imports, and its uses of these words."""
    look_up: Callable[[Project, Source, Use], Found] = lambda project, source, use: "unknown"
    misfit: Callable[[Source, Definition, bool], Severity | None] = lambda source, callee, too_few: "P1"
    """How bad a call with too few (True) or too many arguments is."""
    exposure: Callable[[Definition], Literal["entry", "public", "internal"]] = lambda definition: "public"
    """Who can call it: a framework or runtime, other projects, or this project alone."""

    def projects(self, context: ProbeContext) -> tuple[Project, Project]:
        """Base and head. Ask through `ProbeContext.shared`."""
        return Project(context.diff.base, self), Project(context.diff.head, self)

    def changed(self, context: ProbeContext) -> list[tuple[Source | None, Source | None]]:
        """Each changed file, before and after."""
        base, head = context.shared(self.projects)
        pairs = (
            (base.own(file.old_path) if file.old else None, head.own(file.path) if file.new else None)
            for file in context.files
        )
        return [pair for pair in pairs if any(pair)]


class Source:
    """One file, parsed when first needed."""

    def __init__(self, project: Project, path: str, text: str) -> None:
        self.project, self.syntax, self.path, self.text = project, project.syntax, path, text
        self._derived: dict[object, Any] = {}
        self.binders = cache(self._binders)

    @cached_property
    def root(self) -> SgNode:
        from ast_grep_py import SgRoot

        return SgRoot(self.text, self.syntax.grammars[posixpath.splitext(self.path)[1]]).root()

    @cached_property
    def is_broken(self) -> bool:
        """Or newer than the grammar. Either way, what seems absent from it may be there."""
        return self.root.find(kind="ERROR") is not None

    @cached_property
    def words(self) -> set[str]:
        return words(self.text)

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        found = list(self.syntax.definitions(self))
        counts = Counter(definition.name for definition in found)
        for definition in found:
            if counts[definition.name] > 1:
                definition.arity = None
        return {definition.name: definition for definition in found}

    @cached_property
    def cases(self) -> dict[tuple[str, str], Case]:
        """Without tests that share a name, since they cannot be followed through a change."""
        found = list(self.syntax.cases(self))
        counts = Counter((case.group, case.name) for case in found)
        return {(case.group, case.name): case for case in found if counts[case.group, case.name] == 1}

    def _binders(self, scope: SgNode) -> dict[str, list[SgNode]]:
        """Where each name is declared, at any depth within the scope."""
        found: dict[str, list[SgNode]] = {}
        for node in find(scope, self.syntax.binder):
            found.setdefault(node.text(), []).append(node)
        return found

    def derived(self, make: Callable[[Source], T]) -> T:
        """`make(source)`, computed once."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return cast(T, self._derived[make])


class Project:
    """The files of one language in one tree."""

    def __init__(self, tree: Tree, syntax: Syntax) -> None:
        self.tree, self.syntax = tree, syntax
        self.text, self.source = cache(self._text), cache(self._source)

    def _text(self, path: str) -> str:
        return self.tree.text(path) or ""

    def _source(self, path: str) -> Source | None:
        text = self.tree.text(path) if posixpath.splitext(path)[1] in self.syntax.grammars else None
        return None if text is None else Source(self, path, text)

    def own(self, path: str) -> Source | None:
        """None too for what the project did not write, and for what may be broken on purpose."""
        return None if _FOREIGN.search(path) or is_specimen(path) or paths.is_generated(path) else self.source(path)

    def holding(self, words: Iterable[str]) -> Iterator[Source]:
        found = self.tree.files_with(sorted(words), *(f"*{suffix}" for suffix in self.syntax.grammars))
        return filter(None, map(self.own, found))

    def nearest(self, path: str, *names: str) -> str | None:
        """The closest file above the path that has one of these names."""
        files = (posixpath.join(folder, name) for folder in ancestors(path) for name in names)
        return next((file for file in files if file in self.tree.entries), None)

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """The files that lie directly in each folder."""
        found: dict[str, list[str]] = {}
        for path in self.tree.entries:
            found.setdefault(path.rpartition("/")[0], []).append(path)
        return found


def is_test(path: str) -> bool:
    return is_among_tests(path) or bool(_TEST.search(path))


def is_generated(source: Source) -> bool:
    return bool(_GENERATED.search(source.text[:1000]))
