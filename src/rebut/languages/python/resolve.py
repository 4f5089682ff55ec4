"""Follow names, imports and attributes to what they mean, giving up wherever there is more than one answer."""

import ast
import posixpath
import re
import sys
from dataclasses import replace
from functools import cache

from rebut.languages.files import ancestors
from rebut.languages.python import standard
from rebut.languages.python.places import Place
from rebut.languages.python.project import Module, Project, stem_of
from rebut.languages.python.source import Source
from rebut.languages.python.syntax import PLAIN_DECORATORS, Def, bound_name, decorators, descendants, last_name
from rebut.languages.python.values import Class, Function, Instance, Missing, Standard, Value

_EMPTY_BASES = ("object", "ABC", "Generic", "Protocol")
_THEIR_HOMES = {"builtins", "abc", "typing", "typing_extensions"}


class Resolver:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._known: dict[tuple[ast.AST, str], Value] = {}
        self._lineages: dict[Class, list[Class | None]] = {}
        self._module_member, self._stores = cache(self._in_module), cache(_stores)

    def value(self, node: ast.AST | None, place: Place) -> Value:
        match node:
            case ast.Name(id=name):
                return self._name(name, place)
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super"), args=[]), attr=name):
                return self._inherited(name, place)
            case ast.Attribute(value=owner, attr=name):
                return self.member(self.value(owner, place), name)
            case ast.Call(func=callee):
                made = self.value(callee, place)
                if isinstance(made, Class) and not self.defines(made, "__new__"):
                    return Instance(made, exact=True)
        return None

    def module(self, dotted: str, level: int, importer: str) -> Value:
        """The module that an import statement names."""
        parts = dotted.split(".") if dotted else []
        found: Value
        if level:
            folders = list(ancestors(importer))
            found = Module(folders[level - 1]) if level <= len(folders) else None
        else:
            first = parts.pop(0)
            in_standard = first in sys.stdlib_module_names and not self.project.has(first)
            shadowed = self.project.has(posixpath.join(posixpath.dirname(importer), first))
            if first in sys.stdlib_module_names:
                found = Standard(first) if in_standard and not shadowed else None
            else:
                found = self.project.top(first, importer) or Missing(None, first)
        for part in parts:
            if isinstance(found, Module):
                found = self._submodule(found, part)
            elif isinstance(found, Standard):
                found = standard.member(found, part)
        return found

    def member(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Module):
            return self._module_member(owner, name)
        if isinstance(owner, Standard):
            return standard.member(owner, name)
        if isinstance(owner, Class):
            return self._in_class(owner, name, self.lineage(owner))
        if isinstance(owner, Instance):
            return self._in_instance(owner, name)
        return None

    def starred(self, source: Source, name: str, seen: tuple[Source, ...] = ()) -> Value:
        """What the file's star imports make of a name."""
        for node in reversed(source.names.get("*", [])):
            assert isinstance(node, ast.ImportFrom)
            module = self.module(node.module or "", node.level, source.path)
            other = self._source(module) if isinstance(module, Module) and module.sure else None
            if other is None or other.is_dynamic or other in seen or name in other.rebound:
                return None
            if name in other.names:
                return self._bound(other.names[name], name, Place(other)) if len(source.names["*"]) == 1 else None
            if "__getattr__" in other.names or self.project.has(f"{stem_of(other.path)}/{name}"):
                return None
            if not isinstance(found := self.starred(other, name, (*seen, source)), Missing):
                return found
        return Missing(Module(stem_of(source.path)), name)

    def lineage(self, cls: Class) -> list[Class | None]:
        """The class and its bases in the order of look-up, with None for a base that cannot be read."""
        if cls not in self._lineages:
            self._lineages[cls] = [None]
            found: list[Class | None] = [cls]
            for base in cls.node.bases:
                written = base.value if isinstance(base, ast.Subscript) else base
                parent = self.value(written, cls.place)
                if isinstance(parent, Class):
                    found += self.lineage(parent)
                elif not _is_empty(written, cls.place.source):
                    found.append(None)
            self._lineages[cls] = [one for n, one in enumerate(found) if one is None or one not in found[n + 1 :]]
        return self._lineages[cls]

    def defines(self, cls: Class, name: str) -> bool:
        return any(name in one.place.source.bindings(one.node) for one in self.lineage(cls) if one)

    def _source(self, module: Module) -> Source | None:
        return self.project.source(self.project.file_of(module.stem) or "")

    def _submodule(self, owner: Module, name: str) -> Value:
        stem = posixpath.join(owner.stem, name)
        if self.project.has(stem):
            return Module(stem, owner.sure)
        source = self._source(owner)
        if source and (source.is_dynamic or source.extends_path):
            return None
        return Missing(owner, name)

    def _in_module(self, owner: Module, name: str) -> Value:
        source = self._source(owner)
        if source is None:
            return None if self.project.file_of(owner.stem) else self._submodule(owner, name)
        if name in source.rebound or re.fullmatch(r"__(file|name|doc|path|dict|spec|package|loader|class)__", name):
            return None
        inner = self._submodule(owner, name)
        if name in source.names:
            found = self._bound(source.names[name], name, Place(source))
            # `from . import name` in a package means the submodule.
            own = any(isinstance(n, ast.ImportFrom) and n.level == 1 and not n.module for n in source.names[name])
            return inner if own and found is None and isinstance(inner, Module) else found
        if not isinstance(inner, Missing):
            return inner if isinstance(self.starred(source, name), Missing) else None
        if "__getattr__" in source.names or hasattr(object, name):
            return None
        found = self.starred(source, name)
        return inner if isinstance(found, Missing) else found

    def _name(self, name: str, place: Place) -> Value:
        source, scopes = place.source, place.scopes
        if name in source.rebound:
            return None
        for depth in range(len(scopes), 0, -1):
            scope = scopes[depth - 1]
            if name in source.bindings(scope) and (depth == len(scopes) or not isinstance(scope, ast.ClassDef)):
                return self._bound(source.bindings(scope)[name], name, Place(source, scopes[:depth]))
        if name in source.names:
            return self._bound(source.names[name], name, Place(source))
        found = self.starred(source, name)
        return None if isinstance(found, Missing) else found

    def _bound(self, nodes: list[ast.AST], name: str, place: Place) -> Value:
        key = (nodes[0], name)
        if key not in self._known:
            self._known[key] = None
            real = [node for node in nodes if not (isinstance(node, Def) and "overload" in decorators(node))]
            meanings = {self._meaning(node, name, place) for node in real}
            found = meanings.pop() if len(meanings) == 1 else None
            # What is missing is reported where it is imported, and not again at each use.
            self._known[key] = None if isinstance(found, Missing) else found
        return self._known[key]

    def _meaning(self, node: ast.AST, name: str, place: Place) -> Value:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return Function(node, place) if decorators(node) <= PLAIN_DECORATORS else None
            case ast.ClassDef():
                return Class(node, place)
            case ast.Import() | ast.ImportFrom():
                alias = next(alias for alias in node.names if bound_name(alias) == name)
                if isinstance(node, ast.Import):
                    return self.module(alias.name if alias.asname else name, 0, place.source.path)
                return self.member(self.module(node.module or "", node.level, place.source.path), alias.name)
            case ast.Assign() | ast.AnnAssign():
                in_class = place.scopes and isinstance(place.scopes[-1], ast.ClassDef)
                return None if in_class else self.value(node.value, place)
            case ast.arg():
                return self._parameter(node, place)
        return None

    def _parameter(self, node: ast.arg, place: Place) -> Value:
        *outer, function = place.scopes
        if not isinstance(function, Def) or node in (function.args.vararg, function.args.kwarg):
            return None
        if node.arg == "self" and outer and isinstance(outer[-1], ast.ClassDef) and not node.annotation:
            return Instance(Class(outer[-1], Place(place.source, tuple(outer[:-1]))), exact=False)
        written = node.annotation
        if isinstance(written, ast.Constant) and isinstance(written.value, str):
            written = ast.Name(written.value)
        declared = self.value(written, Place(place.source, tuple(outer)))
        return Instance(declared, exact=False) if isinstance(declared, Class) else None

    def _inherited(self, name: str, place: Place) -> Value:
        receiver = self._name("self", place)
        if not isinstance(receiver, Instance):
            return None
        found = self._in_class(receiver.of, name, self.lineage(receiver.of)[1:])
        return _through(receiver, found) if isinstance(found, Function) else None

    def _in_class(self, owner: Class, name: str, lineage: list[Class | None]) -> Value:
        for cls in lineage:
            if cls is None or is_rewritten(cls):
                return None
            if nodes := cls.place.source.bindings(cls.node).get(name):
                found = self._bound(nodes, name, cls.inside)
                if isinstance(found, Function):
                    return replace(found, bound="classmethod" in decorators(found.node) or name == "__init_subclass__")
                return found
        return None if name.startswith("__") or name in ("mro", "register") else Missing(owner, name)

    def _in_instance(self, owner: Instance, name: str) -> Value:
        lineage = self.lineage(owner.of)
        if stored := [one for cls in lineage if cls for one in self._stores(cls).get(name, [])]:
            key = (owner.of.node, f".{name}")
            if key not in self._known:
                self._known[key] = None
                held = self.value(*stored[0]) if len(stored) == 1 else None
                self._known[key] = replace(held, exact=False) if isinstance(held, Instance) else None
            return self._known[key]
        found = self._in_class(owner.of, name, lineage)
        if isinstance(found, Missing):
            dynamic = any(self.defines(owner.of, hook) for hook in ("__getattr__", "__getattribute__"))
            return None if dynamic else Missing(owner, name)
        return _through(owner, found) if isinstance(found, Function) else found


def _is_empty(base: ast.expr, source: Source) -> bool:
    """The name alone does not say: `asyncio.Protocol` has methods."""
    if last_name(base) not in _EMPTY_BASES:
        return False
    name = ast.unparse(base).partition(".")[0]
    homes: set[str | None] = set()
    for node in source.names.get(name) or source.names.get("*", []):
        if isinstance(node, ast.Import):
            homes |= {alias.name for alias in node.names if bound_name(alias) == name}
        else:
            homes.add(node.module if isinstance(node, ast.ImportFrom) and not node.level else None)
    return name == "object" or (bool(homes) and homes <= _THEIR_HOMES)


def _stores(cls: Class) -> dict[str, list[tuple[ast.expr | None, Place]]]:
    """What the methods assign to each attribute."""
    stores: dict[str, list[tuple[ast.expr | None, Place]]] = {}
    for method in cls.node.body:
        place = Place(cls.place.source, (*cls.inside.scopes, method))
        values: dict[ast.AST, ast.expr | None] = {}
        for node in descendants(method):
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and isinstance(method, Def):
                values[node.targets[0] if isinstance(node, ast.Assign) else node.target] = node.value
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                own = last_name(node.value) == "self"
                stores.setdefault(node.attr, []).append((values.get(node) if own else None, place))
    return stores


def is_rewritten(cls: Class) -> bool:
    """Whether a decorator or a metaclass may have made it something else than its text says."""
    meta = any(word.arg == "metaclass" and last_name(word.value) != "ABCMeta" for word in cls.node.keywords)
    return meta or not decorators(cls.node) <= PLAIN_DECORATORS


def _through(receiver: Instance, method: Function) -> Function:
    return replace(method, bound="staticmethod" not in decorators(method.node), exact=receiver.exact)
