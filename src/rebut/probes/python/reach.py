"""The untouched lines that a change may have broken, found without parsing their files."""

import ast
import posixpath
import re

from rebut.probes.probe import Scene
from rebut.probes.python.project import changed, projects, stem_of
from rebut.probes.python.source import Source
from rebut.probes.python.syntax import Def, Definition

_MAX_HOPS = 4


def reached(scene: Scene) -> dict[str, list[int]]:
    """By path, the lines that name something whose interface changed."""
    _, head = scene.shared(projects)
    words = {word for old, new in changed(scene) if old for word in _altered(old, new)}
    words = fresh = {word for word in words if word.isidentifier()}
    holders: set[str] = set()
    # An alias or a subclass passes the change on under another name.
    for _ in range(_MAX_HOPS):
        found = head.tree.files_with(sorted(fresh), "*.py")
        holders.update(found)
        any_of = "|".join(fresh)
        passed = re.compile(rf"class (\w+)\([^)]*\b(?:{any_of})\b|\b(?:{any_of}) as (\w+)")
        texts = (source.text for path in found if (source := head.source(path)))
        fresh = {match[1] or match[2] for text in texts for match in passed.finditer(text)} - words
        words = words | fresh
    pattern = re.compile(rf"\b(?:{'|'.join(words)})\b|\.__init__\(")
    return {
        path: lines
        for path in sorted(holders)
        if head.is_code(path) and (source := head.source(path))
        if (lines := [n for n, line in enumerate(source.lines, 1) if pattern.search(line)])
    }


def _altered(old: Source, new: Source | None) -> set[str]:
    if new is None or new.path != old.path:
        return {posixpath.basename(stem_of(old.path))} | (_altered(old, Source(old.path, new.text)) if new else set())
    if new.tree is None:
        return set()
    before, after = _interface(old), _interface(new)
    altered = [name for name in before.keys() | after.keys() if before.get(name) != after.get(name)]
    words = set()
    for name in altered:
        owner, _, last = name.rpartition(".")
        if last == "__init__":
            words.add(owner.rpartition(".")[2])
        elif name == "*":
            words.add(posixpath.basename(stem_of(old.path)))
        elif name in before:
            words.add(last)
    return words


def _interface(source: Source) -> dict[str, object]:
    found: dict[str, object] = {name: [_origin(node) for node in nodes] for name, nodes in source.names.items()}
    return found | {name: _shape(node) for name, node in source.definitions.items()}


def _origin(node: ast.AST) -> str | None:
    return node.module if isinstance(node, ast.ImportFrom) else None


def _shape(node: Definition) -> object:
    marks = [ast.dump(mark) for mark in node.decorator_list]
    if isinstance(node, Def):
        args = node.args
        kinds = (args.posonlyargs, args.args, args.kwonlyargs, [args.vararg], [args.kwarg])
        names = [[arg.arg for arg in kind if arg] for kind in kinds]
        return marks, names, len(args.defaults), [default is None for default in args.kw_defaults]
    fields = [ast.dump(child) for child in node.body if isinstance(child, ast.AnnAssign)]
    return marks, fields, [ast.dump(base) for base in node.bases]
