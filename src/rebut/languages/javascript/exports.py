"""What one module exports, in either module system, and who can call it."""

import posixpath
import re
from dataclasses import field
from typing import Literal

from rebut.core.record import dataclass
from rebut.languages.javascript.declarations import declared_by, define
from rebut.languages.syntax.nodes import SgNode, find, kind_of, kinds, parts, text_of
from rebut.languages.syntax.source import Definition, Source, is_test

# Frameworks and hosts load these by their path or name.
_ENTRY_FILE = re.compile(
    r"(^|/)(pages|routes|functions)/|(^|/)(\+[\w.]+|route|page|layout|middleware|gatsby-\w+|[\w.]+\.(config|stories))\.\w+$"
)
_ENTRY_NAME = re.compile(r"[A-Z]+|main|handler|loader|action|(de)?activate|register|setup|teardown")


@dataclass
class Exports:
    names: dict[str, Definition] = field(default_factory=dict)
    forwarded: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The module and name behind `export { a as b } from`."""
    stars: list[str] = field(default_factory=list)
    complete: bool = True
    """False where it may export more than its text shows."""


def exports(source: Source) -> Exports:
    """Ask through `Source.derived`."""
    found = Exports()
    for statement in parts(source.root):
        if statement.kind() == "export_statement":
            _read_statement(source, statement, found)
    common = find(source.root, kinds("identifier property_identifier", regex="^exports$"))
    for node in common:
        _read_assignment(source, node, found)
    if common:
        found.names.setdefault("default", Definition("default", source, common[0]))
    # A declaration file exports what it does not mark, too.
    if source.is_broken or re.search(r"\.d\.[cm]?ts$", source.path) or (not found.names and "define(" in source.text):
        found.complete = False
    return found


def module_of(statement: SgNode) -> str:
    return text_of(statement, "source")[1:-1]


def _local(source: Source, name: str, node: SgNode) -> Definition:
    return source.definitions.get(name) or Definition(name, source, node)


def _read_statement(source: Source, statement: SgNode, found: Exports) -> None:
    module, tokens = module_of(statement), {child.kind(): child for child in statement.children()}
    declared = [definition.name for definition in declared_by(source, statement) if "." not in definition.name]
    if "default" in tokens:
        found.names["default"] = _local(source, declared[0] if declared else text_of(statement, "value"), statement)
    elif "export_clause" in tokens:
        for specifier in parts(tokens["export_clause"]):
            name = text_of(specifier, "name").strip("'\"")
            alias = text_of(specifier, "alias").strip("'\"") or name
            found.names[alias] = Definition(alias, source, specifier) if module else _local(source, name, specifier)
            if module:
                found.forwarded[alias] = module, name
    elif "namespace_export" in tokens:
        name = tokens["namespace_export"].text().split()[-1]
        found.names[name] = Definition(name, source, statement)
    elif module:
        found.stars.append(module)
    else:
        found.names |= {name: _local(source, name, statement) for name in declared}
        found.complete &= bool(declared)


def _read_assignment(source: Source, node: SgNode, found: Exports) -> None:
    assignment = next((above for above in node.ancestors()[:3] if above.kind() == "assignment_expression"), None)
    target = re.fullmatch(r"(?:module\.)?exports(?:\.([\w$]+))?", text_of(assignment, "left"))
    value = assignment.field("right") if assignment else None
    if not (assignment and target and value) or value in (node, *node.ancestors()):
        found.complete = False
    elif target[1]:
        found.names[target[1]] = _local(source, value.text() if value.kind() == "identifier" else target[1], node)
    elif value.kind() == "object" and kind_of(assignment.parent()) == "expression_statement":
        for entry in parts(value):
            name = (text_of(entry, "key") or text_of(entry, "name") or entry.text()).strip("'\"")
            found.complete &= bool(re.fullmatch(r"[\w$]+", name))
            shorthand = entry.kind() == "shorthand_property_identifier"
            found.names[name] = (
                _local(source, name, entry) if shorthand else define(source, name, entry, entry.field("value"))
            )
    else:
        found.complete = False


def exposure(definition: Definition) -> Literal["entry", "public", "internal"]:
    source, owner = definition.source, definition.name.partition(".")[0]
    names = [name for name, found in source.derived(exports).names.items() if found.name == owner]
    if names and (_ENTRY_FILE.search(source.path) or _ENTRY_NAME.fullmatch(definition.name)):
        return "entry"
    if "default" in names and owner == definition.name:
        return "entry"
    project, bare = source.project, posixpath.splitext(source.path)[0]
    stem = re.escape(posixpath.basename(bare.removesuffix("/index")))
    # Whoever takes the module whole may pass on, or look up, any name in it.
    whole = rf"""(\*( as \w+)? from|(?<!\}} = )require\(|import\()\s*["'][^"']*\b{stem}(/index)?(\.\w+)?["']"""
    users = project.holding([posixpath.basename(bare.removesuffix("/index"))])
    if any(re.search(whole, user.text) for user in users if not is_test(user.path)):
        return "public"
    manifest = project.text(project.nearest(source.path, "package.json") or "")
    library = re.search(r'"(exports|module|types|typings|files)"\s*:', manifest) or (
        '"main"' in manifest and not re.search(r'"private"\s*:\s*true|"start"\s*:', manifest)
    )
    is_entry = bare.endswith("index") or re.search(rf'/{stem}\.\w+"|"{stem}\.\w+"', manifest)
    return "public" if library or is_entry else "internal"
