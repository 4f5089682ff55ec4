"""Breakpoints and debugging output that the change leaves behind."""

import ast
import posixpath
import re
from collections.abc import Iterator

from rebut.core.signal import Severity, Signal
from rebut.languages.context import ProbeContext
from rebut.languages.files import is_among_tests, is_specimen, may_never_run
from rebut.languages.language import DEBUG_NOTE
from rebut.languages.lookup import language_of
from rebut.languages.python.places import walk
from rebut.languages.python.project import changed, projects
from rebut.languages.python.source import Source
from rebut.messages import Message
from rebut.probes.lines import written
from rebut.probes.probe import Probe

_STOPS = re.compile(r"breakpoint|(\w*pu?db\.|pytest\.)?set_trace|__import__\('\w*pdb'\)\.set_trace|IPython\.embed")
_ON_PURPOSE = re.compile(r"(?i)debug|verbose|trace|pdb|breakpoint|interactive|shell|\blog|print|dump|show|main|\bcli\b")
_WAIVED = re.compile(r"noqa|eslint-disable|biome-ignore|rubocop:disable|pylint: *disable")


def reads(path: str) -> bool:
    language = language_of(path)
    return bool(language and (language.name == "Python" or language.breakpoint or language.debug_output))


def check(context: ProbeContext) -> Iterator[Signal]:
    fresh = context.shared(written)
    _, head = context.shared(projects)
    for old, new in changed(context):
        if new:
            in_library = head.is_package(posixpath.dirname(new.path)) and not is_among_tests(new.path)
            quiet = in_library and old is not None and not re.search(r"(?m)^ *print\(|__main__|argv|argparse", old.text)
            yield from _python(new, fresh[new.path], quiet)
    for path, lines in fresh.items():
        if (language := language_of(path)) and not is_specimen(path):
            for stops, pattern in ((True, language.breakpoint), (False, language.debug_output)):
                hits = (n for n, line in lines.items() if pattern and re.search(pattern, line))
                if line := next((n for n in hits if not _WAIVED.search(lines[n])), None):
                    yield _signal(path, line, stops, meant=False)


def _python(source: Source, fresh: dict[int, str], quiet: bool) -> Iterator[Signal]:
    """`quiet` is for a module of a package that has never printed."""
    lines = [n for n, line in fresh.items() if re.search(r"breakpoint|set_trace|embed|print\(", line)]
    lines = [n for n in lines if not _WAIVED.search(fresh[n])]
    asked_for: set[ast.AST] = set()
    first: dict[bool, Signal] = {}
    for node, place in walk(source, lines) if lines else ():
        if isinstance(node, ast.If) and _ON_PURPOSE.search(ast.unparse(node.test)):
            asked_for.update(ast.walk(node))
        if not isinstance(node, ast.Call) or node.lineno not in lines or node in asked_for:
            continue
        callee = ast.unparse(node.func)
        stops = bool(_STOPS.fullmatch(callee))
        if stops and any(not isinstance(n, ast.ImportFrom) for n in source.names.get(callee, [])):
            continue
        if stops or (callee == "print" and node.args and _is_debug_output(node, quiet)):
            around = " ".join([source.path, *(getattr(scope, "name", "") for scope in place.scopes)])
            signal = _signal(source.path, node.lineno, stops, meant=bool(_ON_PURPOSE.search(around)))
            if stops not in first or not first[stops].severity:
                first[stops] = signal
    yield from first.values()


def _is_debug_output(call: ast.Call, quiet: bool) -> bool:
    text = call.args[0]
    if quiet and not call.keywords and not isinstance(text, ast.Constant | ast.JoinedStr):
        return True
    start = text.values[0] if isinstance(text, ast.JoinedStr) and text.values else text
    return isinstance(start, ast.Constant) and bool(re.match(DEBUG_NOTE, str(start.value)))


def _signal(path: str, line: int, stops: bool, meant: bool) -> Signal:
    severity: Severity | None = None if meant or may_never_run(path) else "P2" if stops else "P3"
    advice = Message("leftovers.remove")
    if stops:
        title, effect = Message("leftovers.breakpoint"), Message("leftovers.breakpoint-why")
        return Signal(title, effect, severity, 9, path, line, "breakpoint", advice)
    title, effect = Message("leftovers.output"), Message("leftovers.output-why")
    return Signal(title, effect, severity, 6, path, line, "output", advice)


PROBE = Probe("debug-left", (), check, reads)
