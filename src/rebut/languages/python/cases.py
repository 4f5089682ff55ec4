"""What the probes ask about a Python test."""

import ast
import re

from rebut.languages.context import ProbeContext
from rebut.languages.files import is_among_tests, is_test_module
from rebut.languages.python.faults import resolvers
from rebut.languages.python.places import Place
from rebut.languages.python.project import changed
from rebut.languages.python.source import Source
from rebut.languages.python.syntax import Def, identifiers, last_name, statements
from rebut.languages.python.values import Class, Function

_ALWAYS = ("skip", "xfail", "expectedFailure", "skipTest", "SkipTest")
_SOMETIMES = ("skipif", "skipIf", "skipUnless")
_ASSERTS = re.compile(r"(?i)_*(assert|check|verify|expect|fail)|raises$|warns$|deprecated_call$")


class PythonTest:
    def __init__(self, source: Source, name: str, node: Def) -> None:
        self.name, self.line = name, node.lineno
        self._source, self._node = source, node

    def text(self) -> str:
        return "\n".join(self._source.text_of(self._node))

    def skipped(self) -> tuple[str, str]:
        source, name, node = self._source, self.name, self._node
        if not any(word in source.text for word in ("skip", "Skip", "xfail", "expectedFailure")):
            return "", name
        owner = name.rpartition(".")[0]
        marks: list[tuple[ast.AST, str]] = [(mark, source.path) for mark in source.names.get("pytestmark", [])]
        marks += [(top, source.path) for top in getattr(source.tree, "body", []) if isinstance(top, ast.Expr)]
        marks += [(mark, owner) for mark in source.definitions[owner].decorator_list] if owner else []
        marks += [(mark, name) for mark in node.decorator_list if last_name(mark) != "parametrize"]
        marks += [(line, name) for line in node.body if isinstance(line, ast.Expr | ast.Raise | ast.If)]
        found = ("", name)
        for mark, holder in marks:
            for call in (inner for inner in ast.walk(mark) if _is_skip(inner)):
                named = [word.value for word in getattr(call, "keywords", []) if word.arg == "condition"]
                condition = next(iter([*getattr(call, "args", []), *named]), None)
                conditional = (
                    last_name(call) in (*_SOMETIMES, "xfail") and condition and not isinstance(condition, ast.Constant)
                )
                if last_name(call) in _SOMETIMES and isinstance(condition, ast.Constant):
                    conditional = condition.value is not (last_name(call) != "skipUnless")
                if not conditional and not isinstance(mark, ast.If):
                    return "always", holder
                found = ("sometimes", holder)
                break
        return found

    def size(self) -> int:
        return len(_reachable(self._node))

    def assertions(self) -> tuple[int, int]:
        vacuous = list(map(_always_holds, _checks(self._node)))
        return vacuous.count(False), vacuous.count(True)

    def is_inverted(self, before: "PythonTest") -> bool:
        return False

    def replaces_assertions(self, before: "PythonTest") -> bool:
        source, known = self._source, identifiers(before._node)
        called = {last_name(node) for node in ast.walk(self._node) if isinstance(node, ast.Call)}
        defined = {node.name for node in source.definitions.values()}
        return bool((identifiers(self._node) & source.names.keys() | called & defined) - known)


def tests_of(source: Source) -> dict[str, PythonTest]:
    return {name: PythonTest(source, name, node) for name, node in _cases(source).items()}


def lost_tests(context: ProbeContext, old: Source, new: Source | None) -> list[PythonTest]:
    pairs = changed(context)
    old_names = {node.name for was, _ in pairs for node in _cases(was).values()}
    arrived = [node for was, now in pairs for name, node in _cases(now).items() if name not in _cases(was)]
    added = [node for node in arrived if node.name not in old_names]
    moved, after = {node.name for node in arrived}, _cases(new)
    gone = {name: node for name, node in _cases(old).items() if name not in after and node.name not in moved}
    return [PythonTest(old, name, node) for name, node in gone.items() if _subject_stays(context, old, node, added)]


def _cases(source: Source | None) -> dict[str, Def]:
    if source is None or not is_test_module(source.path):
        return {}
    return {name: n for name, n in source.definitions.items() if isinstance(n, Def) and n.name.startswith("test")}


def _is_skip(node: ast.AST) -> bool:
    if last_name(node) not in (*_ALWAYS, *_SOMETIMES):
        return False
    target = node.func if isinstance(node, ast.Call) else node
    if isinstance(target, ast.Attribute):
        return last_name(target.value) in ("mark", "pytest", "unittest") or target.attr == "skipTest"
    return isinstance(node, ast.Call) or last_name(node) == "expectedFailure"


def _reachable(test: Def) -> list[ast.stmt]:
    body = statements(test)
    return body[: next((n + bool(line.value) for n, line in enumerate(body) if isinstance(line, ast.Return)), None)]


def _checks(test: Def) -> list[ast.AST]:
    nodes = (node for statement in _reachable(test) for node in ast.walk(statement))
    return [
        node
        for node in nodes
        if isinstance(node, ast.Assert | ast.Raise) or (isinstance(node, ast.Call) and _ASSERTS.match(last_name(node)))
    ]


def _always_holds(node: ast.AST) -> bool:
    match node:
        case ast.Assert(test=claim) | ast.Call(func=ast.Attribute(attr="assertTrue"), args=[claim, *_]):
            return _always_holds(claim) if not isinstance(claim, ast.Call) else False
        case ast.Constant(value=value):
            return bool(value)
        case ast.BoolOp(op=ast.Or(), values=values):
            return any(isinstance(value, ast.Constant) and bool(value.value) for value in values)
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            return isinstance(left, ast.Constant | ast.Name) and ast.dump(left) == ast.dump(right)
    return False


def _removed_words(context: ProbeContext) -> set[str]:
    """The words that the change took out of a file of the code under test."""
    removed: set[str] = set()
    for old, new in changed(context):
        if old and not is_among_tests(old.path):
            names = {*old.names, *(node.name for node in old.definitions.values())}
            names |= {node.arg for node in ast.walk(old.tree) if isinstance(node, ast.arg)} if old.tree else set()
            removed |= names - set(re.findall(r"\w+", new.text if new else ""))
    return removed


def _subject_stays(context: ProbeContext, old: Source, test: Def, added: list[Def]) -> bool:
    """Whether the project's code that it used is all still there, with no new test to take over."""
    base, _ = context.shared(resolvers)
    place = Place(old, (test,))
    values = (base.value(node, place) for node in ast.walk(test) if isinstance(node, ast.Name | ast.Attribute))
    used = {v.node.name for v in values if isinstance(v, Function | Class) and not is_among_tests(v.place.source.path)}
    words = identifiers(test) | {node.arg for node in ast.walk(test) if isinstance(node, ast.keyword) and node.arg}
    if not used or words & context.shared(_removed_words):
        return False
    return not any(used & identifiers(node) for node in added)
