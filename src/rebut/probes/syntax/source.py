"""One file, parsed when first needed."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from rebut.probes.syntax.language import Case, Definition, Language, Rule

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from rebut.probes.syntax.project import Project

T = TypeVar("T")


class Source:
    def __init__(self, project: Project, language: Language, path: str, text: str) -> None:
        self.project, self.language, self.path, self.text = project, language, path, text
        self._derived: dict[object, Any] = {}
        self._binders: dict[SgNode, dict[str, list[SgNode]]] = {}

    @cached_property
    def root(self) -> SgNode:
        from ast_grep_py import SgRoot

        return SgRoot(self.text, self.language.grammars[posixpath.splitext(self.path)[1]]).root()

    @cached_property
    def is_broken(self) -> bool:
        """Or newer than the grammar. Either way, what seems absent from it may be there."""
        return self.root.find(kind="ERROR") is not None

    @cached_property
    def words(self) -> set[str]:
        return words(self.text)

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        found = list(self.language.definitions(self))
        counts = Counter(definition.name for definition in found)
        for definition in found:
            if counts[definition.name] > 1:
                definition.arity = None
        return {definition.name: definition for definition in found}

    @cached_property
    def cases(self) -> dict[tuple[str, str], Case]:
        """Without tests that share a name, since they cannot be followed through a change."""
        found = list(self.language.cases(self))
        counts = Counter((case.group, case.name) for case in found)
        return {(case.group, case.name): case for case in found if counts[case.group, case.name] == 1}

    def binders(self, scope: SgNode) -> dict[str, list[SgNode]]:
        """Where each name is declared, at any depth within the scope."""
        if scope not in self._binders:
            self._binders[scope] = {}
            for node in find(scope, self.language.binder):
                self._binders[scope].setdefault(node.text(), []).append(node)
        return self._binders[scope]

    def derived(self, make: Callable[[Source], T]) -> T:
        """`make(source)`, computed once."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return cast(T, self._derived[make])


def find(node: SgNode, rule: Rule) -> list[SgNode]:
    return node.find_all(**rule)


def words(text: str) -> set[str]:
    return set(re.findall(r"[\w$]+", text))


def one_of(names: Iterable[str]) -> str:
    return f"^({'|'.join(map(re.escape, sorted(names)))})$"


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def text_of(node: SgNode | None, field: str = "") -> str:
    inner = node.field(field) if node and field else node
    return inner.text() if inner else ""


def kind_of(node: SgNode | None) -> str:
    return node.kind() if node else ""


def parts(node: SgNode | None) -> list[SgNode]:
    """Its children, without punctuation and comments."""
    return [child for child in node.named_children() if child.kind() != "comment"] if node else []


def statements(body: SgNode | None) -> list[SgNode]:
    if body and not body.kind().endswith(("block", "statement_list")):
        return [body]
    inner = [part for part in parts(body) if part.kind() != "empty_statement"]
    return statements(inner[0]) if [part.kind() for part in inner] == ["statement_list"] else inner


def arguments_to(callee: SgNode) -> list[SgNode] | None:
    """None unless the node is what a call calls."""
    call = callee.parent()
    if call is None or callee not in (call.field("function"), call.field("constructor")):
        return None
    return parts(call.field("arguments"))
