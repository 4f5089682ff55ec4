"""A name that is not defined, and a file that no longer parses."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from rebut.core.signal import Severity, Signal
from rebut.languages.context import ProbeContext
from rebut.languages.files import may_never_run
from rebut.languages.python import ruff
from rebut.languages.python.excuses import defined_somewhere, is_injected
from rebut.languages.python.faults import dotted, existed, introduced, resolvers
from rebut.languages.python.places import Place, walk
from rebut.languages.python.project import Project, changed, stem_of
from rebut.languages.python.resolve import Resolver
from rebut.languages.python.source import Source
from rebut.languages.python.syntax import Def
from rebut.languages.python.values import Class, Instance, Missing
from rebut.messages import Message, sentences
from rebut.probes.probe import Probe

# Built into newer Pythons or other systems.
_GIVEN = ("PythonFinalizationError", "WindowsError", "__annotate__", "__IPYTHON__")
# Those too, or put there by gettext and notebooks. But they are also names that a module imports or defines.
_OFTEN_GIVEN = "frozendict sentinel reveal_type _ ngettext get_ipython display get_config spark dbutils"
_WAIVED = re.compile(r"#\s*noqa(?!:)|#\s*noqa:.*F(821|405)|#\s*type: *ignore|undefined-variable", re.IGNORECASE)
_FILE_WAIVED = re.compile(r"^#\s*((flake8|ruff): *noqa(?!:)|.*(noqa.*F821|disable=.*undefined-variable))", re.MULTILINE)
_TEMPLATE = re.compile(r"\{%.*%\}|\{\{ *[\w.]+ *(\|.*)?\}\}|\$\{\w+\}|<%|@[A-Z_]+@")


class Use(NamedTuple):
    line: int
    typing: bool


def check(context: ProbeContext) -> Iterator[Signal]:
    base, head = context.shared(resolvers)
    pairs = changed(context)
    undefined_before = cache(partial(_undefined, base))
    for old, new in pairs:
        if new is None:
            continue
        if error := syntax_error(new):
            if old is None or not syntax_error(old):
                yield _unparsable(new, error, is_new=old is None)
            continue
        for name, use in _undefined(head, new).items():
            # The line may have come from another file, with its fault.
            text = new.lines[use.line - 1].strip()
            origins = (source for source, _ in pairs if source and (source is old or text in source.text))
            is_old = any(name in undefined_before(source) for source in origins)
            if not (is_old or _is_given(head.project, old, name) or is_injected(head.project, new, name)):
                yield _undefined_signal(head.project, new, name, use)
    yield from _members(context)


def _is_given(project: Project, old: Source | None, name: str) -> bool:
    if name not in _OFTEN_GIVEN.split():
        return False
    if not old or name not in old.names:
        return True
    by_gettext = name in ("_", "ngettext") and project.imports_of("gettext")
    return bool(by_gettext and project.mentions(".install(", r"\.install\("))


def syntax_error(source: Source) -> ruff.Complaint | None:
    if is_misread(source):
        return None
    try:
        # Compiling runs nothing, and finds what parsing lets through, such as `return` outside a function.
        with warnings.catch_warnings(action="ignore"):
            compile(source.parsed.text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        # Neither of these has changed between versions of Python. Of all else, ruff knows whether it is only new.
        if (source.tree and "future feature" not in error.msg) or isinstance(error, TabError):
            return ruff.Complaint(True, error.msg[:1].upper() + error.msg[1:], error.lineno or 1)
    except (ValueError, RecursionError, MemoryError):
        return None
    else:
        if source.parsed.text == source.text:
            return None
    return next((complaint for complaint in ruff.complaints(source.text) if complaint.is_syntax), None)


def is_misread(source: Source) -> bool:
    """It names an encoding of its own, and so is not the text that Python sees."""
    return bool(re.search(r"\A(.*\n)?#.*coding[:=]", source.text)) and "\ufffd" in source.text


def is_template(source: Source, error: ruff.Complaint) -> bool:
    line = source.lines[_line_of(source, error) - 1]
    return bool(_TEMPLATE.search(line) or re.match(r"\s*[%!]\w", line))


def _line_of(source: Source, error: ruff.Complaint) -> int:
    return max(1, min(error.line, len(source.text.rstrip("\n").split("\n"))))


def _unparsable(source: Source, error: ruff.Complaint, is_new: bool) -> Signal:
    severity: Severity | None = "P1"
    if is_template(source, error) or may_never_run(source.path):
        severity = None if is_new else "P2"
    return Signal(
        Message("names.invalid"),
        Message("names.invalid-why", error=error.message.rstrip(".")),
        severity,
        10 if severity == "P1" else 6,
        source.path,
        _line_of(source, error),
        "syntax",
        Message("names.invalid-advice"),
    )


def _undefined(resolver: Resolver, source: Source) -> dict[str, Use]:
    """Each undefined name with its first use, one that runs if there is one."""
    if _FILE_WAIVED.search(source.text):
        return {}
    found: dict[str, Use] = {}
    for name, use in sorted(_uses(resolver, source), key=lambda pair: (pair[1].typing, pair[1].line)):
        if name.isidentifier() and name not in _GIVEN and not _WAIVED.search(source.lines[use.line - 1]):
            found.setdefault(name, use)
    return found


def _uses(resolver: Resolver, source: Source) -> Iterator[tuple[str, Use]]:
    from pyflakes import checker, messages

    if source.tree is None:
        for complaint in ruff.complaints(source.text):
            if not complaint.is_syntax:
                yield complaint.message.split("`")[1], Use(complaint.line, typing=False)
        return
    for message in checker.Checker(source.tree, source.path, source.parsed.type_parameters, withDoctest=False).messages:
        if not isinstance(message, messages.UndefinedName | messages.ImportStarUsage):
            continue
        name, line = message.message_args[0], message.lineno
        if isinstance(message, messages.ImportStarUsage) and not isinstance(resolver.starred(source, name), Missing):
            continue
        place = _place(source, name, line)
        # Where a name is bound but may be unset or deleted, only a run can tell.
        bound = name in source.rebound or (place.scopes and name in source.names and not _only_annotated(source, name))
        in_loop = _is_set_by_loop(source, name, line)
        if not (place.expects("NameError") or bound or in_loop or name in source.submodules):
            yield name, Use(line, place.typing)


def _only_annotated(source: Source, name: str) -> bool:
    return all(isinstance(node, ast.AnnAssign) and node.value is None for node in source.names[name])


def _is_set_by_loop(source: Source, name: str, line: int) -> bool:
    """An earlier turn of a loop may have set a name that the text sets only later."""
    loops = (node for node, _ in walk(source, [line]) if isinstance(node, ast.For | ast.AsyncFor | ast.While))
    return any(name in source.bindings(loop) for loop in loops)


def _place(source: Source, name: str, line: int) -> Place:
    """A name that has no node stands in a quoted annotation."""
    uses = (
        place
        for node, place in walk(source, [line])
        if isinstance(node, ast.Name) and (node.id, node.lineno) == (name, line)
    )
    return next(uses, Place(source, typing=True))


def _undefined_signal(project: Project, source: Source, name: str, use: Use) -> Signal:
    severity: Severity | None = "P1"
    outcome = Message("names.raises-at-line", error="NameError")
    if use.typing and (source.tree is None or project.defers_annotations or not _is_evaluated(source, name, use.line)):
        severity, outcome = "P3", Message("names.only-a-type")
    elif source.tree is None or may_never_run(source.path) or source.path.endswith("/conf.py"):
        severity = "P2"
    elif source.path.endswith("/__init__.py") and project.has(f"{stem_of(source.path)}/{name}"):
        # Any module that imports this submodule binds its name here.
        severity = "P2"
    if (
        source.tree
        and source.is_dynamic
        and re.search(r"\b(globals|locals|vars|exec)\(|setattr\(|global_enum", source.text)
    ):
        severity = None
    return Signal(
        Message("names.undefined", name=name),
        sentences([Message("names.undefined-why", name=name), outcome]),
        severity,
        10 if severity == "P1" else 7,
        source.path,
        use.line,
        name,
        Message("names.undefined-advice", name=name),
    )


def _is_evaluated(source: Source, name: str, line: int) -> bool:
    """Before Python 3.14, annotations that are not quoted are evaluated, but for those of a function's variables."""
    if "annotations" in source.names or "TYPE_CHECKING" in source.text:
        return False
    annotations = (
        getattr(node, "returns", None) or getattr(node, "annotation", None)
        for node, place in walk(source, [line])
        if not (isinstance(node, ast.AnnAssign) and place.scopes and isinstance(place.scopes[-1], Def))
    )
    eager = (annotation for annotation in annotations if annotation and not isinstance(annotation, ast.Lambda))
    names = (inner for annotation in eager for inner in ast.walk(annotation))
    return name not in source.names and any(isinstance(inner, ast.Name) and inner.id == name for inner in names)


def _members(context: ProbeContext) -> Iterator[Signal]:
    _, head = context.shared(resolvers)
    for fault in context.shared(introduced):
        match fault.target:
            case Missing(Instance(of=cls) | (Class() as cls), name) if not existed(context, fault):
                texts = "".join(one.place.source.text for one in head.lineage(cls) if one)
                if not re.search(r"setattr|__dict__|vars\(", texts) and not defined_somewhere(head.project, name):
                    cause = Message("names.no-member-why", owner=dotted(cls), name=name)
                    yield fault.signal(
                        Message("names.no-member", owner=dotted(cls), name=name),
                        cause,
                        Message("names.add", name=name),
                        sure=False,
                    )


PROBE = Probe("missing-name", ("Python",), check)
