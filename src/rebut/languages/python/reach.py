"""The untouched lines that a change may have broken, found without parsing their files."""

import ast
import posixpath
import re
import sys

from rebut.languages.context import ProbeContext
from rebut.languages.python.closure import import_words
from rebut.languages.python.project import Project, changed, projects, stem_of
from rebut.languages.python.source import Source
from rebut.languages.python.syntax import Def, Definition

_MAX_HOPS = 4
_PLAIN_IMPORT = re.compile(r"(?m)^ *(?:from (\w+)[\w.]* import [\w, ]+|import (\w+))$")


def reached(context: ProbeContext) -> dict[str, list[int]]:
    """By path, the lines that name something whose interface changed."""
    _, head = context.shared(projects)
    moved = {name for old, new in changed(context) if old for name in altered(old, new)}
    # A method's name may be as common as `get`, so it counts only in files that name its class.
    methods = {name.rpartition(".")[2] for name in moved if "." in name}
    names = {name for name in moved if name.isidentifier()}
    homes = {new for _, new in changed(context) if new}
    names, direct = _spread(head, names, homes)
    _, by_class = _spread(head, {name.partition(".")[0] for name in moved if "." in name}, homes)
    pattern = re.compile(rf"\b(?:{'|'.join([*names, *methods, *(['__init__'] if names else [])])})\b")
    return {
        source.path: lines
        for source in sorted(direct | by_class, key=lambda source: source.path)
        if head.is_code(source.path)
        if (lines := [n for n, line in enumerate(source.lines, 1) if pattern.search(line)])
    }


def _spread(head: Project, names: set[str], homes: set[Source]) -> tuple[set[str], set[Source]]:
    """The names with their aliases, subclasses and module-level instances, and the files that hold any of them."""
    holders: set[Source] = set()
    fresh = names
    for hop in range(_MAX_HOPS):
        word = rf"(?:{'|'.join(fresh)})\b"
        imported = rf"(?:\bimport .*\b|^ +(?=\w+(?: as \w+)?,$)){word}"
        passed = re.compile(rf"class (\w+)\([^)]*\b{word}|{imported} as (\w+)|^(\w+)(?:: .*)? = (?:\w+\.)*{word}")
        # A derived name is often an everyday word, so it counts only where it comes from another module.
        taken = re.compile(rf"{imported}|(?<!self)\.{word}[.(]" if hop else "")
        sources = list(filter(None, map(head.source, head.tree.files_with(sorted(fresh), "*.py"))))
        if not hop:
            sources = [source for source in sources if source in homes or _may_take(source, names)]
        fresh = set()
        for source in sources:
            lines = _lines_with(source, word)
            if source in holders or any(map(taken.search, lines)):
                holders.add(source)
                fresh |= {match[match.lastindex or 0] for line in lines for match in passed.finditer(line)} - names
        names = names | fresh
    return names, holders


def _may_take(source: Source, names: set[str]) -> bool:
    """Whether it can have one of the names from another of the project's files. Most have `Path` from elsewhere."""
    if re.search(rf"import[\s\\]*\*|\.[\s\\]*(?:{'|'.join(names)})\b", source.text):
        return True
    text = _PLAIN_IMPORT.sub(lambda row: "" if (row[1] or row[2]) in sys.stdlib_module_names else row[0], source.text)
    return not names.isdisjoint(import_words(text))


def _lines_with(source: Source, word: str) -> list[str]:
    return list(filter(re.compile(rf"\b{word}").search, filter(re.compile(word).search, source.lines)))


def altered(old: Source, new: Source | None) -> set[str]:
    """Modules by their last name, and what is in them by its dotted name. A constructor counts as its class."""
    module = posixpath.basename(stem_of(old.path))
    found = {module} if new is None or new.path != old.path else set()
    if new is None or new.tree is None:
        return found
    before, after = _interface(old), _interface(new)
    for name in before.keys() | after.keys():
        if before.get(name) != after.get(name) and (name in before or name.endswith(".__init__")):
            found.add(module if name == "*" else name.removesuffix(".__init__"))
    return found


def _interface(source: Source) -> dict[str, object]:
    found: dict[str, object] = {name: [_origin(node) for node in nodes] for name, nodes in source.names.items()}
    for owner, node in source.definitions.items():
        if isinstance(node, ast.ClassDef):
            found |= {f"{owner}.{name}": "bound" for name in source.bindings(node)}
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
