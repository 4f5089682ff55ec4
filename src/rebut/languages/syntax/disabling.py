"""Make the changed functions of a file do nothing. A script that passes all the same did not need them."""

import posixpath
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from rebut.languages.syntax.nodes import Rule, SgNode, find, kinds, parts, text_of

Insert = tuple[int, str]
"""Text, and the offset in characters at which it goes."""
Code = tuple[str, str]
"""A grammar, and a file's text with all that is not in it blanked out."""


class Disabled(NamedTuple):
    text: str
    names: list[str]


class Disabling(NamedTuple):
    """The rest of the file stays as it is, so a script that only looks at the source still passes.

    The result has to compile, or any script would fail on it. A function throws only where nothing quieter is sure
    to: a script that calls it and checks nothing then fails too.
    """

    grammars: Mapping[str, str]
    """ast-grep's, by suffix."""
    functions: Rule
    inserts: Callable[[SgNode, SgNode, str], list[Insert]]
    """From a function, its body and the grammar."""
    embedded: Callable[[str, str], list[Code]] = lambda suffix, text: []
    """Its code in a file of another kind."""

    def applied(self, path: str, text: str, lines: Collection[int]) -> Disabled | None:
        suffix, inserts, names = posixpath.splitext(path)[1], list[Insert](), set[str]()
        for grammar, code in (
            [(self.grammars[suffix], text)] if suffix in self.grammars else self.embedded(suffix, text)
        ):
            for function in self._innermost(grammar, code, lines):
                inserts += self.inserts(function, body, grammar) if (body := function.field("body")) else []
                names.add(_name(function))
        for offset, more in sorted(inserts, reverse=True):
            text = text[:offset] + more + text[offset:]
        return Disabled(text, sorted(names - {""})) if inserts else None

    def _innermost(self, grammar: str, code: str, lines: Collection[int]) -> set[SgNode]:
        from ast_grep_py import SgRoot

        functions = [node for node in find(SgRoot(code, grammar).root(), self.functions) if node.field("body")]
        spans = [(node.range().start.line + 1, node.range().end.line + 1, node) for node in functions]
        around = ([span for span in spans if span[0] <= line <= span[1]] for line in lines)
        # Of several that share a line, the outer one, as the change may lie outside the others.
        return {min(held, key=lambda span: span[1] - span[0])[2] for held in around if held}


def start(node: SgNode) -> int:
    return node.range().start.index


def end(node: SgNode) -> int:
    return node.range().end.index


def returns_value(function: SgNode, functions: str) -> bool:
    """By a statement of its own. `functions` are the kinds of node that have their own."""
    valued = (node for node in find(function, kinds("return_statement")) if parts(node))
    return any(
        next((up for up in node.ancestors() if up.kind() in functions.split()), None) == function for node in valued
    )


def _name(function: SgNode) -> str:
    named = function
    while inner := named.field("declarator") or (named != function and named.field("name")):
        named = inner
    if named != function:
        return named.text() if named.kind().endswith("identifier") else ""
    return text_of(function, "name") or text_of(function.parent(), "name")
