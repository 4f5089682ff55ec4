"""Whether tests ran a changed file: they loaded it and, where V8 was asked, called its changed functions."""

import posixpath
import re
from collections.abc import Sequence

from rebut.git.tree import Tree
from rebut.languages.javascript.building import outputs
from rebut.languages.javascript.declarations import FUNCTIONS
from rebut.languages.javascript.manifest import Data, texts
from rebut.languages.javascript.workspaces import holder
from rebut.languages.suite import Lines
from rebut.languages.syntax.nodes import SgNode, find, kinds, line_of, parts, text_of

_NAMED = kinds(" ".join((*FUNCTIONS, "function_declaration", "generator_function_declaration", "method_definition")))
_TYPES = re.compile(r"(export )?(default )?(declare|interface|type)\b|import |export \{\};?$")


def reached(tree: Tree, rows: list[Data], changed: Lines) -> dict[str, bool]:
    """A file that may be part of a bundle which the tests loaded is left out, as all are under an unknown runner."""
    loaded = {row["loaded"] for row in rows}
    built, found = loaded - tree.entries.keys(), {}
    for path, lines in changed.items():
        own = [row for row in rows if row["loaded"] == path]
        if own:
            idle, called = ({name for row in own for name in texts(row.get(key))} for key in ("idle", "called"))
            found[path] = not (idle - called) or (idle - called).isdisjoint(_functions_at(tree, path, lines))
        elif _has_only_types(tree, path) or any(_is_compiled_from(output, path) for output in built):
            found[path] = True
        elif loaded and not (built and outputs(tree, holder(tree, path))):
            found[path] = False
    return found


def _is_compiled_from(output: str, source: str) -> bool:
    """As `a/dist/esm/b/c.js` is from `a/src/b/c.ts`."""
    before, _, after = f"/{posixpath.splitext(source)[0]}".rpartition("/src/")
    pattern = (
        rf"{re.escape(before)}/(\.?(dist|build|lib|out)[^/]*/(cjs/|esm/|src/)?)?{re.escape(after.lstrip('/'))}\.[cm]?js"
    )
    return bool(re.fullmatch(pattern, f"/{output}"))


def _parsed(tree: Tree, path: str) -> SgNode:
    from ast_grep_py import SgRoot

    return SgRoot(tree.text(path) or "", "typescript" if path.endswith("ts") else "tsx").root()


def _has_only_types(tree: Tree, path: str) -> bool:
    statements = [part.text() for part in parts(_parsed(tree, path))] if path.endswith("ts") else ["code"]
    is_plain = all(_TYPES.match(text) and not re.match(r"""import ["']""", text) for text in statements)
    return is_plain or bool(re.search(r"\.d\.[cm]?ts$", path))


def _functions_at(tree: Tree, path: str, lines: Sequence[int]) -> set[str]:
    """The names that V8 gives those around the lines. Unlike places, names outlast a compiler."""
    found = set()
    for node in find(_parsed(tree, path), _NAMED):
        if any(line_of(node) <= line <= node.range().end.line + 1 for line in lines):
            given = (text_of(node.parent(), field) for field in ("name", "key", "left"))
            found.add((text_of(node, "name") or next(filter(None, given), "")).rpartition(".")[2])
    return found - {""}
