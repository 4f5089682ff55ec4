"""What the probes ask about a test."""

from __future__ import annotations

import re
from itertools import takewhile

from rebut.languages.context import ProbeContext
from rebut.languages.syntax.nodes import SgNode, find, kinds, line_of, statements, text_of, words
from rebut.languages.syntax.source import Case, Definition, Source, Syntax, is_test


class SyntaxTest:
    def __init__(self, source: Source, case: Case) -> None:
        self.name, self.line = case.name, line_of(case.node)
        self._source, self._case = source, case

    def text(self) -> str:
        return self._case.node.text()

    def skipped(self) -> tuple[str, str]:
        case, skip = self._case, self._source.syntax.skip
        if case.skipped_by and not case.conditional:
            return "always", case.skipped_by
        if any(re.match(skip, line.text()) for line in statements(case.body)):
            return "always", case.name
        guarded = any(re.search(skip, line.text()) for line in statements(case.body) if line.kind() == "if_statement")
        return "sometimes" if case.skipped_by or guarded else "", case.skipped_by or case.name

    def size(self) -> int | None:
        return len(reachable(self._case)) if self._case.body else None

    def assertions(self) -> tuple[int, int]:
        case, syntax = self._case, self._source.syntax
        # `expect(a).toBe(b)` is two calls that start at one place; the outer one comes first.
        texts = {call.range().start.index: call.text() for call in reversed(_calls(case))}.values()
        checks = [text for text in texts if re.match(syntax.assertion, text)]
        vacuous = sum(bool(re.match(syntax.vacuous, text)) for text in checks)
        others = sum(len(re.findall(r"\bthrow\b|\.should\.", line.text())) for line in reachable(case))
        return len(checks) - vacuous + others, vacuous

    def replaces_assertions(self, before: SyntaxTest) -> bool:
        helpers = (_callees(self._case) - _callees(before._case)) & self._source.binders(self._source.root).keys()
        return bool(helpers) or self.assertions()[1] > before.assertions()[1]

    def is_inverted(self, before: SyntaxTest) -> bool:
        return False


def tests_of(source: Source) -> dict[tuple[str, str], SyntaxTest]:
    return {key: SyntaxTest(source, case) for key, case in _cases(source).items()}


def lost_tests(context: ProbeContext, old: Source, new: Source | None) -> list[SyntaxTest]:
    pairs = old.syntax.changed(context)
    added = [case for was, now in pairs for key, case in _cases(now).items() if key not in _cases(was)]
    remaining = {case.name for case in (*added, *(new.syntax.cases(new) if new else ()))}
    gone = [case for key, case in _cases(old).items() if key not in _cases(new) and case.name not in remaining]
    return [SyntaxTest(old, case) for case in _with_subject(context, old, gone, added)]


def _cases(source: Source | None) -> dict[tuple[str, str], Case]:
    return source.cases if source and is_test(source.path) else {}


def reachable(case: Case) -> list[SgNode]:
    return list(takewhile(lambda line: not re.fullmatch(r"return( Ok\(\(\)\))?;?", line.text()), statements(case.body)))


def _calls(case: Case) -> list[SgNode]:
    return [call for line in reachable(case) for call in find(line, kinds("call_expression"))]


def _callees(case: Case) -> set[str]:
    return {text_of(call, "function").partition(".")[0] for call in _calls(case)}


def _removed_words(context: ProbeContext, syntax: Syntax) -> set[str]:
    """The words that the change took out of a file of the code under test."""
    removed: set[str] = set()
    for old, new in syntax.changed(context):
        if old and not is_test(old.path) and (lost := old.words - (new.words if new else set())):
            members = re.findall(r"(?<=\.)\w+|\b\w+(?=\??[:(])", old.text)
            removed |= lost & {*members, *old.binders(old.root)}
    return removed


def _with_subject(context: ProbeContext, old: Source, cases: list[Case], added: list[Case]) -> list[Case]:
    if not cases:
        return []
    subjects = {
        word
        for use in old.syntax.uses(old, words(" ".join(case.node.text() for case in cases)) | {"default"})
        if use.name and isinstance(found := old.syntax.look_up(old.project, old, use), Definition)
        if not is_test(found.source.path)
        for word in (found.word, use.node.text())
    }
    removed = _removed_words(context, old.syntax)
    taken_over = words(" ".join(case.node.text() for case in added))
    return [
        case
        for case in cases
        if (used := words(text_of(case.body))) & subjects and SyntaxTest(old, case).skipped()[0] != "always"
        if not used & removed and not used & subjects & taken_over
    ]
