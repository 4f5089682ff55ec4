"""What `untested` and `mutant` share: which changed functions matter most, and how many become findings."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rebut.core.signal import Signal
from rebut.languages.python.statements import Statement

MOST_FINDINGS = 3


def by_function(statements: Iterable[Statement]) -> list[list[Statement]]:
    """Functions that were there before come first, as they have callers who rely on them; then the larger change."""
    groups: dict[tuple[str, str], list[Statement]] = {}
    for statement in statements:
        if statement.fresh and statement.in_product and not statement.excused:
            groups.setdefault((statement.path, statement.function), []).append(statement)
    return sorted(groups.values(), key=lambda group: (not group[0].in_old_function, -len(group)))


def thinned(found: list[tuple[Statement, Signal]]) -> Iterator[Signal]:
    """The first few stay findings, of which at most one is in new code. The others become hints."""
    room = MOST_FINDINGS
    for statement, signal in found:
        yield signal if room else replace(signal, severity=None)
        room = max(0, room - 1) if statement.in_old_function else 0
