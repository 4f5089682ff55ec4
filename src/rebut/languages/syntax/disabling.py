"""Make the changed functions of a file do nothing. A script that passes all the same did not need them."""

import posixpath
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from rebut.languages.syntax.nodes import SgNode, find, kinds, text_of

Insert = tuple[int, str]
"""Text, and the offset in characters at which it goes."""


class Disabled(NamedTuple):
    text: str
    names: list[str]


class Disabling(NamedTuple):
    """The rest of the file stays as it is, so a script that only looks at the source still passes."""

    grammars: Mapping[str, str]
    """ast-grep's, by suffix."""
    functions: str
    """The kinds of their nodes."""
    inserts: Callable[[SgNode], list[Insert]]
    """For a function's body."""

    def applied(self, path: str, text: str, lines: Collection[int]) -> Disabled | None:
        from ast_grep_py import SgRoot

        if not (grammar := self.grammars.get(posixpath.splitext(path)[1])):
            return None
        functions = [node for node in find(SgRoot(text, grammar).root(), kinds(self.functions)) if node.field("body")]
        spans = [(node.range().start.line + 1, node.range().end.line + 1, node) for node in functions]
        around = ([span for span in spans if span[0] <= line <= span[1]] for line in lines)
        # Of several that share a line, the outer one, as the change may lie outside the others.
        innermost = {min(held, key=lambda span: span[1] - span[0])[2] for held in around if held}
        inserts = [insert for node in innermost if (body := node.field("body")) for insert in self.inserts(body)]
        for offset, more in sorted(inserts, reverse=True):
            text = text[:offset] + more + text[offset:]
        return Disabled(text, sorted(filter(None, map(_name, innermost)))) if inserts else None


def after_brace(statement: str) -> Callable[[SgNode], list[Insert]]:
    return lambda body: [(body.range().start.index + 1, statement)] if body.text().startswith("{") else []


def _name(function: SgNode) -> str:
    holder = function.parent()
    return text_of(function, "name") or (text_of(holder, "name") if holder else "")
