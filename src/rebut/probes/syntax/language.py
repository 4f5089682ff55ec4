"""What the probes must be told about a language, and the terms in which it answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from rebut.core.signal import Severity

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from rebut.probes.syntax.project import Project
    from rebut.probes.syntax.source import Source

Rule = dict[str, Any]
"""An ast-grep rule."""


def kinds(names: str, **more: Any) -> Rule:
    return {"any": [{"kind": name} for name in names.split()], **more}


def field_of(parents: str, field: str) -> Rule:
    return {"inside": kinds(parents, field=field)}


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
class Language:
    names: tuple[str, ...]
    """As `core.paths.language` names them."""
    grammars: Mapping[str, str]
    """ast-grep's grammar for each suffix."""
    binder: Rule
    """An identifier where it is declared."""
    mention: Rule
    """A place that names a definition without using it, such as a list of imports."""
    definitions: Callable[[Source], Iterable[Definition]]
    cases: Callable[[Source], Iterable[Case]]

    # Patterns for the text of one statement or call.
    unimplemented: str
    empty: str
    skip: str
    assertion: str
    vacuous: str

    offers: Callable[[Source], Mapping[str, Definition]]
    """What other code can name because of this file."""
    may_see: Callable[[Source, set[str]], bool]
    """Whether the file may use anything from these paths, judged without parsing it."""
    uses: Callable[[Source, set[str]], Iterable[Use]]
    """The file's imports, and its uses of these words."""
    look_up: Callable[[Project, Source, Use], Found]
    misfit: Callable[[Source, Definition, bool], Severity | None]
    """How bad a call with too few (True) or too many arguments is."""
    exposure: Callable[[Definition], Literal["entry", "public", "internal"]]
    """Who can call it: a framework or runtime, other projects, or this project alone."""
