"""Compare two syntax trees from ast-grep, leaving out what a language says is layout."""

from collections.abc import Iterator
from itertools import pairwise

from ast_grep_py import SgNode, SgRoot

from rebut.gate.harmless.comments import Span, directives

Part = SgNode | str
CLOSERS = (")", "]", "}", ">")


class Grammar:
    """As it is, every token counts. A language overrides `inner` and `parts` to say which do not."""

    comments: tuple[str, ...] = ("comment",)
    meaningful_comments = ""
    counted = r"\w{}"

    def __init__(self, name: str) -> None:
        self.name = name

    def same(self, old: str, new: str) -> bool:
        before, after = SgRoot(old, self.name).root(), SgRoot(new, self.name).root()
        if before.find(kind="ERROR") or after.find(kind="ERROR") or not self._same(before, after):
            return False
        return self._directives(old, before) == self._directives(new, after)

    def inner(self, node: SgNode) -> Part:
        """What the node stands for, such as the expression in needless parentheses."""
        return node

    def parts(self, node: SgNode, children: list[SgNode]) -> list[Part]:
        """What counts of a node with these children, which are no comments."""
        return list(children)

    def children(self, node: SgNode) -> list[SgNode]:
        return [child for child in node.children() if child.kind() not in self.comments]

    def named(self, node: SgNode) -> list[SgNode]:
        return [child for child in self.children(node) if child.is_named()]

    def _same(self, a: Part, b: Part) -> bool:
        a, b = self._innermost(a), self._innermost(b)
        if isinstance(a, str) or isinstance(b, str):
            return isinstance(a, str) and isinstance(b, str) and a == b
        if a.kind() != b.kind():
            return False
        if a.text() == b.text():
            return True
        if a.is_leaf() or b.is_leaf() or a.kind().endswith(("string_literal", "char_literal", "regex")):
            return False
        ours, theirs = self._parts(a), self._parts(b)
        return len(ours) == len(theirs) and all(map(self._same, ours, theirs))

    def _innermost(self, part: Part) -> Part:
        while not isinstance(part, str) and (inner := self.inner(part)) is not part:
            part = inner
        return part

    def _parts(self, node: SgNode) -> list[Part]:
        children = self.children(node)
        if not all(child.text() for child in children):
            raise SyntaxError("the parser made up a token")
        # Some tokens are no node, and show only as text between the nodes.
        hidden = "" if node.kind() == "jsx_element" else "".join("".join(_gaps(node)).split())
        return [*self.parts(node, children), hidden]

    def _directives(self, text: str, root: SgNode) -> list[object]:
        spans: list[Span] = []
        for comment in root.find_all(any=[{"kind": kind} for kind in self.comments]):
            start, said = comment.range().start.index, comment.text().rstrip("\n")
            if not text.startswith(said, start):
                raise ValueError("the parser counts places in another way")
            spans.append((start, start + len(said)))
        return directives(text, sorted(spans), self.meaningful_comments, self.counted)


def without_last_comma(children: list[SgNode]) -> list[SgNode]:
    if len(children) > 3 and children[-1].kind() in CLOSERS and children[-2].kind() == "," and children[-3].is_named():
        return [*children[:-2], children[-1]]
    return children


def line_breaks(children: list[SgNode]) -> Iterator[tuple[SgNode, SgNode, bool]]:
    """Each pair of neighbours, and whether a line ends between them."""
    for left, right in pairwise(children):
        yield left, right, left.range().end.line != right.range().start.line


def _gaps(node: SgNode) -> Iterator[str]:
    text, start, done = node.text(), node.range().start.index, 0
    for child in node.children():
        place = child.range()
        yield text[done : place.start.index - start]
        done = place.end.index - start
    yield text[done:]
