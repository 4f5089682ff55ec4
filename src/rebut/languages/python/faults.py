"""References that lead nowhere and calls that do not fit, where the change is the cause."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache

from rebut.core.record import dataclass
from rebut.core.signal import Severity, Signal
from rebut.languages.context import ProbeContext
from rebut.languages.files import may_never_run
from rebut.languages.python.places import IMPORT_ERRORS, Place, walk
from rebut.languages.python.project import Module, changed, projects
from rebut.languages.python.reach import reached
from rebut.languages.python.resolve import Resolver
from rebut.languages.python.signatures import misfit, signature
from rebut.languages.python.source import Source
from rebut.languages.python.syntax import last_name
from rebut.languages.python.values import Class, Function, Missing, Value
from rebut.messages import Message, Text, sentences

_WAIVED = re.compile(r"#\s*(type|pyright|ty): *ignore|#\s*pylint: *disable=.*(no-member|no-name|import-error)")


@dataclass(frozen=True)
class Fault:
    node: ast.expr | ast.stmt | ast.alias
    place: Place
    subject: str
    target: Missing | Function | Class
    misfit: str = ""

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def path(self) -> str:
        return self.place.source.path

    @property
    def error(self) -> str:
        if self.misfit:
            return "TypeError"
        return "AttributeError" if isinstance(self.node, ast.Attribute) else "ImportError"

    @property
    def outcome(self) -> Text:
        if self.place.typing:
            return Message("names.fails-in-types")
        if self.place.scopes:
            return Message("names.raises-at-line", error=self.error)
        return Message("names.raises-on-load", error=self.error)

    def severity(self, sure: bool) -> Severity:
        waived = _WAIVED.search(self.place.source.lines[self.line - 1])
        return "P1" if sure and not (self.place.typing or waived or may_never_run(self.path)) else "P2"

    def signal(self, title: Text, cause: Text, suggestion: Text, sure: bool = True) -> Signal:
        severity, description = self.severity(sure), sentences([cause, self.outcome])
        confidence = 10 if severity == "P1" else 6
        return Signal(title, description, severity, confidence, self.path, self.line, self.subject, suggestion)


def resolvers(context: ProbeContext) -> tuple[Resolver, Resolver]:
    """Base and head. Ask through `ProbeContext.shared`."""
    base, head = context.shared(projects)
    return Resolver(base), Resolver(head)


def introduced(context: ProbeContext) -> list[Fault]:
    """The first fault of each subject in each file, unless the base had it. Ask through `ProbeContext.shared`."""
    base, head = context.shared(resolvers)
    pairs = changed(context)
    suspects: dict[str, Sequence[int] | None] = {**reached(context), **{new.path: None for _, new in pairs if new}}

    @cache
    def before(path: str) -> list[Fault]:
        return list(_faults(base, base.project.source(path), suspects.get(path)))

    found: dict[tuple[str, str], Fault] = {}
    for path, lines in suspects.items():
        for fault in _faults(head, head.project.source(path), lines):
            if isinstance(fault.target, Missing) and fault.target.owner is None and not existed(context, fault):
                continue
            if any(_same(fault, old) for old in before(old_path(context, path))):
                continue
            moved = (
                old for source, _ in pairs if source and _text(fault) in source.text for old in before(source.path)
            )
            if not any(_same(fault, old) and _text(fault) == _text(old) for old in moved):
                found.setdefault((path, fault.subject), fault)
    return list(found.values())


def old_path(context: ProbeContext, path: str) -> str:
    file = context.diff.by_path.get(path)
    return file.old_path if file else path


def on_base(context: ProbeContext, now: Class | Function) -> Value:
    """The same class or function as the base had it."""
    base, _ = context.shared(resolvers)
    source = base.project.source(old_path(context, now.place.source.path))
    if source is None:
        return None
    first, *rest = dotted(now).split(".")
    found = base.value(ast.Name(first), Place(source))
    for name in rest:
        found = base.member(found, name)
    return found


def existed(context: ProbeContext, fault: Fault) -> bool:
    """Whether what is missing now was there on the base."""
    base, _ = context.shared(resolvers)
    assert isinstance(fault.target, Missing)
    owner, name = fault.target.owner, fault.target.name
    if owner is None:
        return base.project.top(name, old_path(context, fault.path)) is not None
    if isinstance(owner, Module):
        return base.project.has(owner.stem) and not isinstance(base.member(owner, name), Missing)
    cls = getattr(owner, "of", owner)
    old = on_base(context, cls) if isinstance(cls, Class) else None
    return isinstance(old, Class) and base.defines(old, name)


def _text(fault: Fault) -> str:
    return fault.place.source.lines[fault.line - 1].strip()


def _same(new: Fault, old: Fault) -> bool:
    # An import that was never the project's is no old fault.
    foreign = isinstance(old.target, Missing) and old.target.owner is None
    return new.subject == old.subject and not foreign


def _faults(resolver: Resolver, source: Source | None, lines: Sequence[int] | None) -> Iterator[Fault]:
    for node, place in walk(source, lines) if source else ():
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            if not place.expects(*IMPORT_ERRORS):
                yield from _imports(resolver, node, place)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            target = resolver.value(node, place)
            if isinstance(target, Missing) and not place.expects("AttributeError"):
                yield Fault(node, place, f"{last_name(node.value)}.{node.attr}", target)
        elif isinstance(node, ast.Call) and not place.expects("TypeError"):
            callee = resolver.value(node.func, place)
            expected = signature(resolver, callee)
            if expected is not None and (reason := misfit(node, expected)):
                assert isinstance(callee, Function | Class)
                yield Fault(node, place, f"{dotted(callee)}()", callee, reason)


def dotted(value: Function | Class) -> str:
    return ".".join(getattr(node, "name", "") for node in (*value.place.scopes, value.node))


def _imports(resolver: Resolver, node: ast.Import | ast.ImportFrom, place: Place) -> Iterator[Fault]:
    path = place.source.path
    if isinstance(node, ast.Import):
        for alias in node.names:
            if isinstance(target := resolver.module(alias.name, 0, path), Missing):
                yield Fault(alias, place, alias.name, target)
        return
    written = "." * node.level + (node.module or "")
    module = resolver.module(node.module or "", node.level, path)
    if isinstance(module, Missing):
        yield Fault(node, place, written, module)
    for alias in node.names:
        target = None if alias.name == "*" else resolver.member(module, alias.name)
        if isinstance(module, Module) and resolver.project.file_of(module.stem) == path:
            # A package that imports from itself binds the very name that it asks for.
            own = len(place.source.names.get(alias.name, [])) == 1 and not alias.asname and not place.scopes
            target = resolver.module(alias.name, 1, path) if own and "*" not in place.source.names else target
        if isinstance(target, Missing):
            yield Fault(alias, place, f"{written}{'.' if node.module else ''}{alias.name}", target)
