"""Rust's tests, for the probe `weakened-test`. They may lie in any file."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rebut.languages.context import ProbeContext
from rebut.languages.rust.items import attributes, is_for_tests, is_test
from rebut.languages.syntax import source as sources
from rebut.languages.syntax.cases import SyntaxTest, reachable
from rebut.languages.syntax.nodes import SgNode, find, kinds, text_of, words
from rebut.languages.syntax.source import Case, Source

_CHECK = re.compile(r"(?i)assert|expect|check|verify|ensure|^(panic|unreachable|bail|unwrap\w*|success|failure)$")
_VACUOUS = re.compile(
    # In a macro that compares, what follows the comma is no message.
    r"(?>(?P<compares>\w+_(eq|ne|that|matches)!)|\w+!)"
    r"\((true|!false|[^,]*\|\|true|true\|\|[^,]*|(?P<a>[\w.&]+)==(?P=a))(?(compares),true)[,)]"
    r"|\w+_eq!\((?P<b>[\w.&\"]+),(?P=b)[,)]"
)
_GUARD = re.compile(r"if [^{}]*\{\s*(e?println!.*;\s*)?return( Ok\(\(\)\))?;?\s*\}")
# Tests use these on the way to what they check, so they are no assertions, though they may replace one.
_ON_THE_WAY = ("unwrap", "expect")


def cases(source: Source) -> Iterator[Case]:
    for node in filter(is_test, find(source.root, kinds("function_item")) if "#[" in source.text else ()):
        modules = [one for one in node.ancestors() if one.kind() in ("mod_item", "source_file")]
        marks = [
            (_skips(mark), text_of(one, "name") or source.path) for one in (node, *modules) for mark in attributes(one)
        ]
        when, holder = min((mark for mark in marks if mark[0]), default=("", ""))
        group = "::".join(text_of(one, "name") for one in modules)
        yield Case(text_of(node, "name"), node, node.field("body"), group, holder, when == "sometimes")


def _skips(mark: str) -> str:
    if re.match(r"ignore\b", mark) or re.fullmatch(
        r"cfg\((any\(\)|false|not\(test\)|all\(test,(any\(\)|false)\))\)", mark
    ):
        return "always"
    if conditional := re.fullmatch(r'cfg_attr\((.+?),ignore(=".*")?\)', mark):
        return "" if conditional[1] == "miri" else "sometimes"
    return "sometimes" if mark.startswith("cfg(") and mark not in ("cfg(test)", "cfg(not(miri))") else ""


class RustTest(SyntaxTest):
    def skipped(self) -> tuple[str, str]:
        when, holder = super().skipped()
        leaves = any(_GUARD.fullmatch(line.text()) for line in reachable(self._case))
        return when or "sometimes" * leaves, holder

    def assertions(self) -> tuple[int, int]:
        checks = [(name, node) for name, node in self._calls() if _CHECK.search(name)]
        vacuous = sum(bool(_VACUOUS.match("".join(node.text().split()))) for _, node in checks)
        return sum(name not in _ON_THE_WAY for name, _ in checks) - vacuous + self._must_panic(), vacuous

    def replaces_assertions(self, before: SyntaxTest) -> bool:
        assert isinstance(before, RustTest)
        gained = {name for name, _ in self._calls()} - {name for name, _ in before._calls()}
        # Any new macro or function may check what the assertions did, unless it only prints.
        helpers = gained - {"println", "eprintln", "print", "dbg", "format", "vec", "drop"} - words(before.text())
        unwraps = [
            sum(name in _ON_THE_WAY for name, _ in test._calls()) + test.text().count("?;") for test in (before, self)
        ]
        return bool(helpers) or unwraps[1] > unwraps[0] or self.assertions()[1] > before.assertions()[1]

    def is_inverted(self, before: SyntaxTest) -> bool:
        assert isinstance(before, RustTest)
        if before._must_panic() or not self._must_panic():
            return False
        return text_of(self._case.body) == text_of(before._case.body) or self.assertions()[0] > 1

    def _must_panic(self) -> bool:
        return any(mark.startswith("should_panic") for mark in attributes(self._case.node))

    def _calls(self) -> list[tuple[str, SgNode]]:
        """Of functions, methods and macros, each with the last word of its name."""
        nodes = (
            node for line in reachable(self._case) for node in find(line, kinds("macro_invocation call_expression"))
        )
        named = ((text_of(node, "macro") or text_of(node, "function"), node) for node in nodes)
        return [(re.split(r"\W", re.sub(r"::<[^()]*>$", "", name))[-1], node) for name, node in named]


def tests_of(source: Source) -> dict[tuple[str, str], RustTest]:
    return {key: RustTest(source, case) for key, case in source.cases.items()}


def lost_tests(context: ProbeContext, old: Source, new: Source | None) -> list[RustTest]:
    pairs = old.syntax.changed(context)
    added = [case for was, now in pairs if now for key, case in now.cases.items() if not was or key not in was.cases]
    remaining = {case.name for case in (*added, *(new.cases.values() if new else ()))}
    # A macro may write the test now.
    remaining |= {word for _, now in pairs if now for word in now.derived(_macro_words)}
    gone = [test for test in tests_of(old).values() if test.name not in remaining and test.skipped()[0] != "always"]
    removed = {word for was, now in pairs if was and gone for word in _code_words(was)}
    removed -= {word for _, now in pairs if now and gone for word in _code_words(now)}
    subjects = _functions(context, old, {word for test in gone for word in _called(test.text())})
    taken_over = {word for case in added for word in _called(case.node.text())}
    return [
        test
        for test in gone
        if (used := _called(test.text()) & subjects) and not used <= taken_over and not words(test.text()) & removed
    ]


def _called(text: str) -> set[str]:
    return set(re.findall(r"\b(\w+)(?:\(|::<)", text.partition("{")[2]))


def _macro_words(source: Source) -> set[str]:
    calls = find(source.root, kinds("macro_invocation", **{"not": {"inside": kinds("block", stopBy="end")}}))
    return words(" ".join(call.text() for call in calls))


def _code_words(source: Source) -> set[str]:
    """Those outside its tests and comments."""
    text = "" if sources.is_test(source.path) else source.text
    for node in filter(is_for_tests, find(source.root, kinds("mod_item function_item")) if text else ()):
        text = text.replace(node.text(), "")
    return words(re.sub(r"(?m)^\s*//.*", "", text))


def _functions(context: ProbeContext, old: Source, names: set[str]) -> set[str]:
    """Those of the names that the head still gives to a function of the code under test."""
    head = context.shared(old.syntax.projects)[1]
    holders = (one for one in head.holding(f"fn {name}" for name in names) if not sources.is_test(one.path))
    return names & {name for one in holders for name in re.findall(r"\bfn (\w+)", one.text)}
