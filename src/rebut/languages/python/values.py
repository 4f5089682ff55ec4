"""What an expression can be known to mean. None stands for anything else."""

import ast

from rebut.core.record import dataclass
from rebut.languages.python.places import Place
from rebut.languages.python.project import Module
from rebut.languages.python.syntax import Def


@dataclass(frozen=True)
class Class:
    node: ast.ClassDef
    place: Place

    @property
    def inside(self) -> Place:
        return Place(self.place.source, (*self.place.scopes, self.node))


@dataclass(frozen=True)
class Instance:
    of: Class
    exact: bool
    """False where it may be of a subclass."""


@dataclass(frozen=True)
class Function:
    node: Def
    place: Place
    bound: bool = False
    exact: bool = True


@dataclass(frozen=True)
class Standard:
    """Something in the standard library."""

    dotted: str


@dataclass(frozen=True)
class Missing:
    owner: Module | Class | Instance | Standard | None
    """None for a top-level module that the project does not hold."""
    name: str


Value = Module | Class | Instance | Function | Standard | Missing | None
