"""The tests in a C or C++ file: those of GoogleTest, Catch2, doctest and their like, and plain functions."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Self

from rebut.languages.c.source import Function, Source

_MACRO = re.compile(r"(?!\w*(SETUP|TEAR_?DOWN|GROUP|SUITE))([A-Z_]*(TEST|SCENARIO)[A-Z_]*|Test)")
_PLAIN = re.compile(r"(?i)test\w*|\w+_test|main")
_CHECKS = re.compile(
    r"(?i:\w*assert\w*|(\w+_)?(expect|require|check|verify|fail)(_\w+)?)|ADD_FAILURE|(BOOST_)?TEST(?!_(IGNORE|PASS))\w*"
    r"|ok|abort"
)
_FAILS = r"\bthrow\b|\b(?:return\s+|exit\s*\(\s*)(?:-?[1-9]|EXIT_FAILURE|false)\b"
_SKIP = (
    r"(?:GTEST_SKIP|TEST_IGNORE(?:_MESSAGE)?|SKIPm?|cr_skip_test)\s*\(|skip\s*\(\s*\)|(?:return\s+|exit\s*\(\s*)77\b"
)
_ENDS = r"(?:return\s*(?:0|EXIT_SUCCESS)?|TEST_PASS\s*\( *\))\s*;"
_MARKED = r"\bDISABLED_|\[(\.|!hide|!mayfail)|\b(skip|may_fail|disabled)\((true)?\)|\.disabled *= *[t1]"
_STATEMENT = r"(?:^|[;}])\s*"


class Test:
    def __init__(self, source: Source, function: Function, name: str, is_dropped: bool) -> None:
        self.name, self.line, self.function = name, function.lines[0], function
        self._source, self._is_dropped = source, is_dropped
        certain = _outermost(function.body)
        for part in source.choices(function):
            certain = certain[: part.start] + " " * len(certain[part]) + certain[part.stop :]
        end = re.search(_STATEMENT + f"({_ENDS})", certain)
        self._reachable = function.body[: end.start(1) if end else None]
        self._certain = certain[: len(self._reachable)]

    def text(self) -> str:
        return self._source.text[self.function.start : self.function.end] + "NDEBUG" * self._is_assert_off

    def skipped(self) -> tuple[str, str]:
        marks, body = self.function.parameters, self._reachable
        if self._is_dropped or re.search(_MARKED, marks) or re.search(f"{_STATEMENT}({_SKIP})", self._certain):
            return "always", self.name
        # A return that is left here stands under an `#if`.
        end = re.search(_STATEMENT + _ENDS, _outermost(body))
        leaves = end and any(_CHECKS.fullmatch(name) for name, _ in _calls(body[end.end() :]))
        may_skip = leaves or re.search(rf"\b({_SKIP})", body) or re.search(r"skip\((?!false)", marks)
        return "sometimes" if may_skip else "", self.name

    def size(self) -> int:
        return len(re.findall(r"[^\s;][^;]*", self._reachable))

    def assertions(self) -> tuple[int, int]:
        checks = [(name, arguments) for name, arguments in _calls(self._reachable) if _CHECKS.fullmatch(name)]
        vacuous = sum(_is_vacuous(*check) or (check[0] == "assert" and self._is_assert_off) for check in checks)
        return len(checks) - vacuous + len(re.findall(_FAILS, self._reachable)), vacuous

    def replaces_assertions(self, before: Self) -> bool:
        """Any macro may hold one."""
        own = {function.name.rpartition(".")[2] for function in self._source.functions}
        fresh = self.callees - before.callees
        return any(name in own or name.isupper() for name in fresh) or self.assertions()[1] > before.assertions()[1]

    def is_inverted(self, before: Self) -> bool:
        was, now = (
            re.search(r"\[!shouldfail|should_fail\((true)?\)", one.function.parameters) for one in (before, self)
        )
        return bool(now) and not was

    @property
    def callees(self) -> set[str]:
        names = {name for name, _ in _calls(self._reachable) if not _CHECKS.fullmatch(name)}
        return names - {"if", "for", "while", "switch", "return", "sizeof", "catch"}

    @property
    def _is_assert_off(self) -> bool:
        return re.findall(r"(?m)^#\s*(define|undef)\s+NDEBUG\b", self._source.live) == ["define"]


def tests_in(source: Source, dropped: frozenset[str] = frozenset()) -> dict[str, Test]:
    """Without those that share a name. `dropped` are functions that nothing calls any more."""
    named = [(name, function) for function in source.functions if (name := _name(function))]
    counts = Counter(name for name, _ in named)
    return {name: Test(source, function, name, name in dropped) for name, function in named if counts[name] == 1}


def _name(function: Function) -> str:
    word, parameters = function.name.rpartition(".")[2], function.parameters
    if _MACRO.fullmatch(word):
        title = re.search(r'"((?:\\.|[^"\\])*)"', parameters)
        return title[1] if title else ".".join(re.findall(r"\w+", parameters)[:2]).replace("DISABLED_", "")
    # One that takes arguments serves tests. cmocka gives each test its state.
    is_test = word == "main" or re.fullmatch(r"\s*(void\s*(\*\*.*)?)?", parameters)
    return word if is_test and word == function.name and _PLAIN.fullmatch(word) else ""


def _outermost(body: str) -> str:
    """Blank within brackets."""
    pieces, depth = [], 0
    for piece in re.split(r"([(){}])", body):
        depth -= piece in (")", "}")
        pieces.append(" " * len(piece) if depth and piece != "77" else piece)
        depth += piece in ("(", "{")
    return "".join(pieces)


def _calls(body: str) -> Iterator[tuple[str, str]]:
    """Each with its arguments, if they hold no brackets."""
    return ((call[1], call[2] or "") for call in re.finditer(r"\b(\w+)\s*\((?=([^()]*)\)|)", body))


def _is_vacuous(name: str, arguments: str) -> bool:
    first, *rest = ("".join(one.split()) for one in arguments.split(","))
    if re.search(r"(?i)eq(ual|_|$)", name):
        return bool(re.fullmatch(r"\w+", first)) and rest[:1] == [first] and not re.search(r"(?i)not", name)
    if re.search(r"(?i)false", name):
        return first in ("0", "false")
    is_plain = re.search(r"(?i)(true|assert|check|require|test|ok)(_message)?$", name)
    return bool(is_plain and re.fullmatch(r"(1|true|(\w+)==\2)(\|\|.*)?|.*\|\|(1|true)", first))
