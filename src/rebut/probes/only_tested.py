"""New code that was written and tested, and never wired in."""

import re
from collections.abc import Iterator

from rebut.core.signal import Severity, Signal
from rebut.git.tree import Tree
from rebut.languages.analysis import Analysis, File, Symbol, parses
from rebut.languages.context import ProbeContext
from rebut.languages.files import FOR_TESTS
from rebut.messages import Message
from rebut.probes.every_language import for_each_language

_PROSE = (".md", ".rst", ".txt", ".adoc")


def check(context: ProbeContext, analysis: Analysis[File]) -> Iterator[Signal]:
    pairs = analysis.changed(context)
    known = {name for old, _ in pairs if old for name in analysis.symbols(context, old)}
    fresh = [
        (new, old is None, symbol, name.rpartition(".")[2])
        for old, new in pairs
        if new and analysis.is_product(new) and not FOR_TESTS.search(new.path) and parses(old, new)
        for name, symbol in analysis.symbols(context, new).items()
        if name not in known and symbol.needs_caller()
    ]
    holders = _holders(context.diff.head, {word for *_, word in fresh})
    reported: set[tuple[str, str]] = set()
    for file, is_new, symbol, word in fresh:
        # Its own file is parsed already, and most often settles the matter.
        users = sorted(holders.get(word, []), key=lambda path: path != file.path)
        tests = list(filter(analysis.is_test, users))
        if not tests or (file.path, symbol.name.partition(".")[0]) in reported:
            continue
        if any(symbol.is_used_in(path) for path in users if path not in tests and not path.endswith(_PROSE)):
            continue
        if (test := next(filter(symbol.is_named_in, tests), None)) and not symbol.is_entry_point():
            reported.add((file.path, symbol.name))
            yield _signal(file.path, symbol, test, symbol.severity_if_unused(is_new))


def _holders(tree: Tree, names: set[str]) -> dict[str, list[str]]:
    """For each name, the files of any kind that hold it as a word."""
    found: dict[str, list[str]] = {}
    for path in tree.files_with(sorted(names)):
        for name in names.intersection(re.findall(r"\w+", tree.text(path) or "")):
            found.setdefault(name, []).append(path)
    return found


def _signal(path: str, symbol: Symbol, test: str, severity: Severity | None) -> Signal:
    return Signal(
        Message("stub.only-tested", name=symbol.name),
        Message("stub.only-tested-why", name=symbol.name, test=test),
        severity,
        7 if severity == "P2" else 5,
        path,
        symbol.line,
        symbol.name,
        Message("stub.only-tested-advice"),
    )


PROBE = for_each_language("test-only", check, by_names=True)
