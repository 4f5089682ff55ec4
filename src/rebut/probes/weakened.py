"""A test that the change skipped, emptied, deleted or stripped of its assertions."""

from collections.abc import Iterator

from rebut.core.signal import Severity, Signal
from rebut.git.diff import Diff
from rebut.languages.analysis import Analysis, File, Test, parses
from rebut.languages.context import ProbeContext
from rebut.messages import Message, Text
from rebut.probes.every_language import for_each_language

_RESTORE = Message("weakened.advice")
_MOST_NAMED = 5


def check(context: ProbeContext, analysis: Analysis[File]) -> Iterator[Signal]:
    for old, new in analysis.changed(context):
        if not (old and (before := analysis.tests(old)) and parses(old, new)):
            continue
        path, after = (new or old).path, analysis.tests(new) if new else {}
        weakened = [found for key in before if key in after and (found := _weakened(path, before[key], after[key]))]
        # One mark on a group or a file is one signal, however many tests it skips.
        yield from {signal.subject: signal for signal in reversed(weakened)}.values()
        if before.keys() - after.keys() and (lost := analysis.lost_tests(context, old, new)):
            yield _deleted(context.diff, path, lost[0].line, [test.name for test in lost])


def _weakened(path: str, before: Test, after: Test) -> Signal | None:
    name = after.name

    def signal(title: Text, effect: Text, severity: Severity | None = "P2", subject: str = name) -> Signal:
        return Signal(title, effect, severity, 8 if severity == "P2" else 5, path, after.line, subject, _RESTORE)

    (was_skipped, _), (skipped, holder) = before.skipped(), after.skipped()
    if was_skipped == "always":
        return None
    if skipped == "always":
        return signal(Message("weakened.skipped", name=holder), Message("weakened.skipped-why"), "P2", holder)
    if skipped and not was_skipped:
        return signal(Message("weakened.sometimes", name=holder), Message("weakened.sometimes-why"), "P3", holder)
    if after.is_inverted(before):
        return signal(Message("weakened.inverted", name=name), Message("weakened.inverted-why"))
    if before.text() == after.text() or after.size() is None:
        return None
    if before.size() and not after.size():
        return signal(Message("weakened.emptied", name=name), Message("weakened.emptied-why"))
    (had, was_vacuous), (has, vacuous) = before.assertions(), after.assertions()
    if has >= had:
        return None
    if not has and not after.replaces_assertions(before):
        return signal(Message("weakened.unasserted", name=name), Message("weakened.unasserted-why"))
    if vacuous > was_vacuous:
        return signal(Message("weakened.vacuous", name=name), Message("weakened.vacuous-why"))
    return signal(Message("weakened.fewer", name=name), Message("weakened.fewer-why", had=had, has=has), None)


def _deleted(diff: Diff, path: str, line: int, names: list[str]) -> Signal:
    """`line` is where the first of them stood in the base."""
    if (text := diff.head.text(path)) is not None:
        starts = [hunk.new.start for hunk in diff.hunks(path) if hunk.old.start <= line]
        line = max(1, min(starts[-1] if starts else 1, text.count("\n")))
    first = [f"`{name}`" for name in names[:_MOST_NAMED]]
    tests = Message("weakened.and-more", tests=first) if names[_MOST_NAMED:] else first
    title = (
        Message("weakened.deleted-several", n=len(names)) if names[1:] else Message("weakened.deleted", name=names[0])
    )
    return Signal(title, Message("weakened.deleted-why", tests=tests), "P2", 6, path, line, "deleted tests", _RESTORE)


PROBE = for_each_language("weakened-test", check)
