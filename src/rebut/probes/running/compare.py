"""Tell the failures that a change caused from old and flaky ones."""

from collections.abc import Iterable
from dataclasses import field

from rebut.core.record import dataclass
from rebut.messages import Message
from rebut.probes.running.results import Failure, Results
from rebut.probes.running.trial import Trial

_QUICK_SECONDS = 30
_LEAST_SECONDS = 20


@dataclass
class Compared:
    broke: set[str] = field(default_factory=set)
    old: set[str] = field(default_factory=set)
    absent: set[str] = field(default_factory=set)
    """The baseline has no such test, or skips it."""
    flaky: set[str] = field(default_factory=set)
    unknown: set[str] = field(default_factory=set)
    """Time ran out, or a run could not be made."""
    before: dict[str, Failure] = field(default_factory=dict)
    """How the old ones fail on the baseline."""


def compare(trial: Trial, first: Results, tests: Iterable[str], tree: str, baseline: str) -> Compared:
    """`tests` failed in `first`, a run on `tree`. One broke if it fails there each time and passes on the baseline
    each time."""
    suspects, found = set(tests), Compared()
    if not suspects:
        return found
    trial.tell(Message("tests.rerunning"))
    before = trial.test(baseline, _selection(first, suspects))
    found.old, found.before = suspects & before.failed.keys(), before.failed
    (found.absent if before.run.ended else found.unknown).update(suspects - found.old - before.passed)
    suspects &= before.passed
    # A test that was merely under way when a long suite ran out of time has not hung.
    limit = min(trial.runner.policy.timeout, max(_LEAST_SECONDS, 10 * before.run.seconds))
    if limit < 3 * before.run.seconds:
        found.unknown |= suspects & first.late
        suspects -= first.late
    always, never = set(suspects), set(suspects)
    for attempt in (1, 2) if before.run.seconds < _QUICK_SECONDS else (1,):
        if always | never:
            after = trial.test(tree, _selection(first, suspects), attempt=attempt, timeout=limit)
            steady = trial.test(baseline, _selection(first, suspects), attempt=attempt).passed
            found.unknown |= suspects - after.passed - after.failed.keys()
            always, never = always & after.failed.keys() & steady, never & after.passed & steady
    found.unknown |= never & first.late
    # They pass alone, so the change may have made one test disturb another.
    alone = never if first.pytest_root is not None and first.run.ended else set()
    if alone and (again := alone & trial.test(tree, attempt=1).failed.keys()):
        always |= again & trial.test(baseline).passed
    found.broke, found.flaky = always, suspects - always - found.unknown
    return found


def _selection(first: Results, suspects: set[str]) -> list[str]:
    """A file that could not be loaded is only loaded again: no test in it has the empty name."""
    return [f"{test}::" if test in first.files else test for test in suspects]
