"""The statements inside Python functions that a change touched."""

import ast
import re
from collections.abc import Iterator

from rebut.core.record import dataclass
from rebut.git.tree import Tree
from rebut.languages.context import ProbeContext
from rebut.languages.files import is_aside
from rebut.languages.python.project import changed, outside_packages
from rebut.languages.python.source import Source
from rebut.languages.python.syntax import Def, Definition

_ASIDE = re.compile(r"(^|/)(examples?|bench\w*|migrations)/")
_TOOLING = re.compile(r"(^|/)(scripts?|tools)/|(^|/)(\w*setup|versioneer|noxfile|tasks|manage)\.py$")
_ELSEWHERE = re.compile(r"TYPE_CHECKING|version_info|sys\.platform|os\.name|platform\.system|\bPY[23]|\bWIN(DOWS)?\b")
_NO_COVER = re.compile(r"#\s*pragma:?[\w ]*\bno ?cover", re.IGNORECASE)
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")


@dataclass(frozen=True, eq=False)
class Statement:
    source: Source
    function: str
    node: ast.stmt
    lines: range
    """Its own lines, without those of the blocks under it."""
    line: int
    """The first of them that changed."""
    fresh: bool
    """False if it was only moved or laid out anew, or stands next to a deletion."""
    in_old_function: bool
    excused: bool
    """It is marked as not covered, or is for another platform or version, or only makes a `repr`."""
    in_product: bool
    """Elsewhere it is worth no finding, but still has to run for the change to count as tested."""

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def is_guard(self) -> bool:
        """It only raises, and so is seldom worth a test of its own."""
        return isinstance(self.node, ast.Raise | ast.Assert)


def is_product(tree: Tree, path: str, home: str = "") -> bool:
    """`home` is the folder of its project, which may itself lie in one such as `tools`."""
    own, outer = (each.removeprefix(f"{home}/") for each in (path, outside_packages(tree, path)))
    return not (is_aside(own) or _ASIDE.search(own) or _TOOLING.search(outer))


def touched(context: ProbeContext) -> list[Statement]:
    """Ask through `ProbeContext.shared`. A statement's place in this list is its number in the tracer's log."""
    found = []
    for old, new in changed(context):
        if not new or not new.tree or is_aside(new.path):
            continue
        before: dict[str, set[str]] = {}
        for function, node, _ in _walk(old, old.tree) if old and old.tree else ():
            before.setdefault(function, set()).add(_shape(node))
        added, in_product = context.diff.added(new.path), is_product(context.diff.head, new.path)
        gaps = {line for h in context.diff.hunks(new.path) if not h.new for line in (h.new.start - 1, h.new.start)}
        for function, node, excused in _walk(new, new.tree):
            lines = range(node.lineno, max([node.lineno, *(part.end_lineno or 0 for part in _own_parts(node))]) + 1)
            if own := [line for line in lines if line in added] or [line for line in lines if line in gaps]:
                shows = "repr" in function.rpartition(".")[2].split("_")
                fresh, is_old = _shape(node) not in before.get(function, ()), function in before
                found.append(Statement(new, function, node, lines, own[0], fresh, is_old, excused or shows, in_product))
    return found


def expressions(node: ast.stmt) -> list[ast.expr]:
    """Those that the statement itself evaluates."""
    if isinstance(node, ast.With | ast.AsyncWith):
        return [item.context_expr for item in node.items]
    note = getattr(node, "annotation", None)
    return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr) and child is not note]


def _own_parts(node: ast.stmt) -> list[ast.expr] | list[ast.stmt]:
    return expressions(node) if hasattr(node, "body") or hasattr(node, "cases") else [node]


def _shape(node: ast.stmt) -> str:
    kind = "Assign" if isinstance(node, ast.AnnAssign) else type(node).__name__
    operator = type(getattr(node, "op", None)).__name__
    return " ".join([kind, operator, *map(ast.dump, expressions(node))])


def _walk(
    source: Source, parent: ast.AST, name: str = "", inside: bool = False, excused: bool = False
) -> Iterator[tuple[str, ast.stmt, bool]]:
    for node in (node for block in _BLOCKS for node in getattr(parent, block, ())):
        first = source.lines[node.lineno - 1] if hasattr(node, "lineno") else ""
        aside = excused or bool(_NO_COVER.search(first) or (isinstance(node, ast.If) and _ELSEWHERE.search(first)))
        if isinstance(node, Definition):
            inner = name if inside else f"{name}.{node.name}".lstrip(".")
            yield from _walk(source, node, inner, inside or isinstance(node, Def), aside)
            continue
        if inside and isinstance(node, ast.stmt) and _does_something(node):
            yield name, node, aside
        yield from _walk(source, node, name, inside, aside)


def _does_something(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None) | ast.While(test=ast.Constant()):
            return False
    return not isinstance(node, ast.Pass | ast.Global | ast.Nonlocal | ast.Try | ast.TryStar)
