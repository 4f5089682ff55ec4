"""Java's syntax, for the probes `stub` and `weakened-test`. The compiler finds stale callers, and frameworks call
too much by reflection to say that only tests use a method."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rebut.core import paths
from rebut.languages.analysis import HOOK_CLASS
from rebut.languages.files import FOR_TESTS
from rebut.languages.java import sources
from rebut.languages.syntax.analysis import analysis_of
from rebut.languages.syntax.cases import SyntaxTest, reachable
from rebut.languages.syntax.nodes import SgNode, find, kinds, line_of, parts, statements, text_of
from rebut.languages.syntax.source import Case, Definition, Found, Project, Source, Syntax, Use, is_generated, is_test
from rebut.languages.syntax.symbols import SyntaxSymbol

_TYPES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
_NO_TEST = re.compile(
    r"(Before|After)\w*|Override|SuppressWarnings|Deprecated|DisplayName|Tag|Order|Timeout|Disabled\w*|Enabled\w*|Ignore"
    r"|\w*Source|DataProvider|Parameters|Bean|SafeVarargs|Nullable|NonNull"
)
_CALLED = r"(?s)(?:\w+\s*\.\s*)*?(?:<[^()]*>)?"
_ASSERTION = re.compile(
    _CALLED + r"(assert|verify|expect|check|fail(?!ed|ure)|then(?=\s*\()|thenThrownBy|should|await)\w*\s*\("
    r"|.*\.\s*(andExpect|expect[A-Z]|assert[A-Z]|verify|should)\w*\s*\("
)
_VALUE = r'(?P<value>[\w.]+|"[^"]*")'
_MESSAGE = r'(?:"[^"]*",)?'
_VACUOUS = re.compile(
    rf"(\w+\.)*(assertTrue\({_MESSAGE}true[,)]|assertFalse\({_MESSAGE}false[,)]|assertNull\({_MESSAGE}null[,)]"
    rf"|assert(Equals|Same|That)\({_MESSAGE}{_VALUE}(,|\)\.is(EqualTo|SameAs)\()(?P=value)[,)]"
    r"|assertThat\(true\)\.isTrue|assertThat\(false\)\.isFalse)|asserttrue[;:]"
)
_SKIPS = re.compile(
    r"(\w+\.)*(assumeTrue\((\"[^\"]*\",)?false[,)]|assumeFalse\((\"[^\"]*\",)?true[,)]|abort\((\"|\)))"
    r"|thrownew(\w+\.)*(Skip|TestAborted|AssumptionViolated)Exception"
)


def _marks(node: SgNode) -> dict[str, str]:
    """Its annotations with their arguments, and its modifiers."""
    found = [child for part in node.children() if part.kind() == "modifiers" for child in part.children()]
    return {(text_of(one, "name") or one.text()).rpartition(".")[2]: text_of(one, "arguments") for one in found}


def _methods(source: Source) -> Iterator[tuple[SgNode, list[SgNode]]]:
    """Each with the types around it, the outermost first. Those of local and anonymous classes are left out."""
    for method in find(source.root, kinds("method_declaration")):
        around = method.ancestors()
        if not any(one.kind() in ("block", "object_creation_expression", "enum_constant") for one in around):
            yield method, [one for one in reversed(around) if one.kind() in _TYPES]


def _owner(types: list[SgNode]) -> str:
    return ".".join(text_of(one, "name") for one in types)


def definitions(source: Source) -> Iterator[Definition]:
    """A name holds the types of the parameters, as overloads are different methods."""
    for method, types in _methods(source):
        taken = (text_of(one, "type") or one.text().partition(".")[0] for one in parts(method.field("parameters")))
        signature = ", ".join(re.sub(r"<.*>|\w+\.|\s", "", one, flags=re.DOTALL) for one in taken)
        name = f"{_owner(types)}.{text_of(method, 'name')}({signature})".lstrip(".")
        inherits = any(types[-1].field(name) for name in ("superclass", "interfaces")) if types else False
        marks = _marks(method).keys()
        is_open = "default" in marks or "protected" in marks or (bool(types) and "abstract" in _marks(types[-1]))
        bound = is_open or any(mark[0].isupper() for mark in marks) or (inherits and "public" in marks)
        yield Definition(name, source, method, method, bound=bound)


def cases(source: Source) -> Iterator[Case]:
    is_annotated = bool(re.search(r"org\.(junit\.(jupiter|Test|\*)|testng)|@Test\b", source.text))
    for method, types in _methods(source):
        name, marks = text_of(method, "name"), _marks(method)
        annotations = [mark for mark in marks if mark[0].isupper()]
        # An annotation that the project made may stand for `@Test`.
        is_marked = any(not _NO_TEST.fullmatch(mark) for mark in annotations) or "Override" in marks
        by_class = bool(types) and ("Test" in _marks(types[-1]) or (not is_annotated and name.startswith("test")))
        runs = is_marked or (by_class and "public" in marks and not any(map(_is_fixture, annotations)))
        is_helper = len(re.findall(rf"\b{re.escape(name)}\s*\(|::{re.escape(name)}\b", source.text)) > 1
        if any(map(_is_fixture, annotations)) or (not runs and is_helper):
            continue
        if "Override" in marks and len(annotations) == 1 and not name.startswith("test"):
            continue
        holder, conditional = _skipped_by([*types, method])
        if not runs or "private" in marks or ("static" in marks and "Test" in marks):
            holder, conditional = name, False
        yield Case(name, method, method.field("body"), _owner(types), holder, conditional)


def _is_fixture(annotation: str) -> bool:
    return annotation.startswith(("Before", "After", "DataProvider", "Parameters", "Bean"))


def _skipped_by(nodes: list[SgNode]) -> tuple[str, bool]:
    """The class or method whose mark skips it, and whether that has a condition."""
    found = ("", False)
    for node in nodes:
        marks, name = _marks(node), text_of(node, "name")
        if "Disabled" in marks or "Ignore" in marks or re.search(r"enabled\s*=\s*false", marks.get("Test", "")):
            return name, False
        if any(re.match(r"(Dis|En)abled(On|If|For|In)", mark) for mark in marks):
            found = name, True
    return found


def uses(source: Source, words: set[str]) -> Iterator[Use]:
    for call in find(source.root, kinds("method_invocation")):
        if (name := call.field("name")) and name.text() in words:
            yield Use("", name.text(), name)


def look_up(project: Project, source: Source, use: Use) -> Found:
    """A method of that name in a class which the file names. It takes types to be sure, so none is ever missing."""
    return source.derived(_nearby).get(use.name, "unknown")


def _nearby(source: Source) -> dict[str, Definition]:
    files = sources.by_name(source.project.tree)
    named = (source.project.own(path) for word in sorted(source.words) for path in files.get(f"{word}.java", ()))
    return {
        name: Definition(name, one, method)
        for one in named
        if one and not _is_test(one.path)
        for method, _ in _methods(one)
        if (name := text_of(method, "name"))
    }


def _is_test(path: str) -> bool:
    return is_test(path) or bool(re.search(sources.TEST_FILES, path))


class _Test(SyntaxTest):
    def __init__(self, source: Source, case: Case) -> None:
        super().__init__(source, case)
        self.line = line_of(case.node.field("name") or case.node)

    def skipped(self) -> tuple[str, str]:
        how, holder = super().skipped()
        lines = [_squeezed(line) for line in statements(self._case.body)]
        if how != "always" and any(map(_SKIPS.match, lines)):
            return "always", self.name
        is_assumed = any(
            re.search(r"\bassume(True|False|That|NotNull)\(", line) or _SKIPS.search(line) for line in lines
        )
        return how or ("sometimes" if is_assumed else ""), holder

    def _reachable(self, rule: str) -> list[SgNode]:
        return [node for line in reachable(self._case) for node in find(line, kinds(rule))]

    def assertions(self) -> tuple[int, int]:
        # `assertThat(a).isEqualTo(b)` is two calls that start at one place; the outer one comes first.
        calls = {call.range().start.index: call for call in reversed(self._reachable("method_invocation"))}
        checks = [call for call in calls.values() if _ASSERTION.match(_chain(call))]
        checks += self._reachable("assert_statement throw_statement")
        vacuous = sum(bool(_VACUOUS.match(_squeezed(check))) or _is_bare(check) for check in checks)
        expects = bool(re.search(r"\bexpected\w*\s*=", _marks(self._case.node).get("Test", "")))
        return len(checks) - vacuous + expects, vacuous

    def _callees(self) -> set[str]:
        calls = self._reachable("method_invocation")
        own = (
            call
            for call in calls
            if re.fullmatch(r"|this|super|\w*(Test|Assert|Util|Helper)\w*", text_of(call, "object"))
        )
        return {text_of(call, "name") for call in own}

    def replaces_assertions(self, before: SyntaxTest) -> bool:
        """A new call of a helper may: it can be inherited or imported."""
        assert isinstance(before, _Test)
        return bool(self._callees() - before._callees()) or self.assertions()[1] > before.assertions()[1]


def _squeezed(node: SgNode) -> str:
    return re.sub(r"\s", "", node.text())


def _chain(call: SgNode) -> str:
    """Its text without arguments."""
    target = call.field("object")
    before = f"{_chain(target) if target.kind() == 'method_invocation' else target.text()}." if target else ""
    return f"{before}{text_of(call, 'name')}()"


def _is_bare(check: SgNode) -> bool:
    """AssertJ's `assertThat(a)` and Mockito's `verify(a)` check nothing until a method is called on them."""
    parent = check.parent()
    is_alone = (
        parent is not None and parent.kind() == "expression_statement" and len(parts(check.field("arguments"))) == 1
    )
    return is_alone and bool(re.fullmatch(r"(Assertions\.)?assertThat\(\)|Mockito\.verify\(\)", _chain(check)))


class _Method(SyntaxSymbol):
    def __init__(self, definition: Definition) -> None:
        super().__init__(definition)
        self.line = line_of(definition.node.field("name") or definition.node)

    def text(self) -> str:
        """Without the words that every such method has, which would pass for an explanation."""
        return re.sub(r"@Override\b|UnsupportedOperationException", "", super().text())

    def may_be_hook(self, worked: bool) -> bool:
        definition, (owner, _, word) = self._definition, self.name.partition("(")[0].rpartition(".")
        if not worked:
            body = text_of(definition.node, "body")
            if self.body() == "raises" and re.search(_NOT_YET, body):
                return False
            is_hook = re.match(r"(on|before|after|pre|post|visit)[A-Z]|(close|flush|dispose|init|main)$", word)
            if definition.bound or is_hook or HOOK_CLASS.search(owner) or re.search(r"//|/\*|\"", body):
                return True
        heirs = self._source.project.holding([f"extends {owner.rpartition('.')[2]}"] if owner else [])
        return any(word in heir.words for heir in heirs)

    def needs_caller(self) -> bool:
        return False


_NOT_YET = r"(?i:not (yet )?implemented|unimplemented|implement me|todo)|NotImplemented"
SYNTAX = Syntax(
    grammars={".java": "java"},
    definitions=definitions,
    cases=cases,
    unimplemented=rf'throw new [\w.]*(UnsupportedOperationException|NotImplemented\w*|\w+\(\s*"[^"]*({_NOT_YET}))',
    empty=r"return;",
    uses=uses,
    look_up=look_up,
)
ANALYSIS = analysis_of(SYNTAX)._replace(
    is_product=lambda source: (
        not (_is_test(source.path) or FOR_TESTS.search(paths.without_package(source.path)) or is_generated(source))
    ),
    follows_names=False,
    is_test=_is_test,
    symbols=lambda context, source: {name: _Method(found) for name, found in source.definitions.items()},
    tests=lambda source: {key: _Test(source, case) for key, case in source.cases.items() if _is_test(source.path)},
    stale_uses=lambda context: (),
)
