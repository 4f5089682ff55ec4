"""An import of a package that the project does not ask to have installed."""

import re
import sys
from collections.abc import Iterator
from functools import cache

from rebut.core import paths
from rebut.core.signal import Severity, Signal
from rebut.languages.context import ProbeContext
from rebut.languages.files import is_among_tests, is_aside, is_test_module
from rebut.languages.python import requirements
from rebut.languages.python.packages import added_imports, needed_imports
from rebut.languages.python.places import Place
from rebut.languages.python.project import Project, changed, outside_packages, projects
from rebut.languages.python.requirements import provides
from rebut.languages.python.source import Source
from rebut.messages import Message, Text, sentences
from rebut.probes.probe import Probe

# In the standard library of other Pythons, or in nearly every environment.
_GIVEN = """annotationlib compression profiling distutils imp asyncore asynchat smtpd cgi cgitb imghdr telnetlib crypt
pipes audioop lib2to3 __main__ _typeshed setuptools pip test"""
_ASIDE = re.compile(r"(^|/)(examples?|bench\w*|\.\w+)/")
_TOOLING = re.compile(r"(^|/)(scripts?|tools)/|(^|/)(setup|noxfile|tasks|fabfile)\.py$")


def reads(path: str) -> bool:
    return path.endswith(".py") or bool(requirements.LISTS.search(path))


def check(context: ProbeContext) -> Iterator[Signal]:
    base, head = context.shared(projects)
    declared = cache(requirements.declared)
    seen: set[str] = set()
    for old, new in sorted(changed(context), key=lambda pair: bool(pair[1] and not _ships(head, pair[1].path))):
        if new is None or (old and old.tree is None):
            continue
        for name, line, place in added_imports(context, new):
            if name in seen or not _is_foreign(context, name, new.path):
                continue
            signal = _judge(head, declared(head), name, line, place)
            if signal and not head.may_be_built(name) and not _was_imported(base, name, new.path):
                seen.add(name)
                yield signal
    if any(requirements.LISTS.search(file.old_path) for file in context.files):
        yield from _dropped(context, declared(base) - declared(head), declared(head), seen)


def _is_foreign(context: ProbeContext, name: str, importer: str) -> bool:
    if name in sys.stdlib_module_names or name in _GIVEN.split() or name in context.shared(_own_names):
        return False
    _, head = context.shared(projects)
    return requirements.lists_dependencies(head, importer)


def _own_names(context: ProbeContext) -> set[str]:
    """A script may put any folder on the path. What the change removed is for `stale-caller`."""
    files = (path for tree in (context.diff.base, context.diff.head) for path in tree.entries if path.endswith(".py"))
    return {part for path in files for part in path.removesuffix(".py").split("/")}


def _ships(project: Project, path: str) -> bool:
    return not (is_aside(path) or _ASIDE.search(path) or _TOOLING.search(outside_packages(project.tree, path)))


def _was_imported(base: Project, name: str, importer: str) -> bool:
    """An import that only tests had, or that was optional, does not excuse one in the program."""
    return any(_ships(base, source.path) or not _ships(base, importer) for source, _ in _importers(base, name))


def _importers(project: Project, name: str) -> Iterator[tuple[Source, int]]:
    for path, line in project.imports_of(name):
        if (source := project.source(path)) and project.is_code(path):
            yield from ((source, line) for found, _, _ in needed_imports(source, [line]) if found == name)


def _judge(head: Project, declared: set[str], name: str, line: int, place: Place) -> Signal | None:
    source = place.source
    script = re.search(r"(?ms)^# /// script$.*?^# ///$", source.text)
    if (script and provides(requirements.named_in(script[0]), name)) or "importorskip" in source.text:
        return None
    if not provides(declared, name):
        if name.lstrip("_") == "pytest" and is_among_tests(source.path):
            return None
        severity: Severity | None = "P2" if _ships(head, source.path) else "P3" if is_test_module(source.path) else None
        if requirements.brings(declared, name):
            severity = None
        elif severity and (place.scopes or _is_locked(head, name)):
            severity = "P3"
        return _signal(name, Message("names.unlisted"), severity, source.path, line)
    installed = requirements.installed_with(head, source.path)
    if not installed or place.scopes or not _ships(head, source.path) or provides(installed[0], name):
        return None
    # A module that only its users import may well need an extra.
    loaded = source.path.endswith("__init__.py") and source.path.removeprefix("src/").count("/") == 1
    if provides(installed[1], name):
        cause = Message("names.only-an-extra")
        return _signal(name, cause, "P2" if loaded else None, source.path, line)
    cause = Message("names.only-for-development")
    certain = loaded or (installed[0] and "/" in source.path and not requirements.brings(installed[0], name))
    return _signal(name, cause, "P3" if certain else None, source.path, line)


def _is_locked(head: Project, name: str) -> bool:
    """Whether another dependency happens to bring it."""
    texts = (head.tree.text(path) or "" for path in head.tree.entries if paths.is_lock(path))
    return provides((one for text in texts for one in re.findall(r'(?m)^name = "(.+)"', text)), name)


def _dropped(context: ProbeContext, gone: set[str], declared: set[str], seen: set[str]) -> Iterator[Signal]:
    """What the change takes off the lists while code still imports it."""
    _, head = context.shared(projects)
    files = [path for path in head.tree.entries if path.endswith(".py")] if gone else []
    pattern = re.compile(r"(?m)^ *(?:from|import) +(\w+)")
    for name in sorted({name for path in files for name in pattern.findall(head.tree.text(path) or "")} - seen):
        if not provides(gone, name) or provides(declared, name):
            continue
        for source, line in sorted(_importers(head, name), key=lambda found: not _ships(head, found[0].path))[:1]:
            if _is_foreign(context, name, source.path) and not head.may_be_built(name):
                severity: Severity | None = "P2" if _ships(head, source.path) else "P3"
                severity = None if requirements.brings(declared, name) else severity
                yield _signal(name, Message("names.dependency-dropped"), severity, source.path, line)


def _signal(name: str, cause: Text, severity: Severity | None, path: str, line: int) -> Signal:
    return Signal(
        Message("names.undeclared", name=name),
        sentences([cause, Message("names.undeclared-why", name=name)]),
        severity,
        7 if severity == "P2" else 6,
        path,
        line,
        name,
        Message("names.undeclared-advice"),
    )


PROBE = Probe("undeclared-import", (), check, reads)
