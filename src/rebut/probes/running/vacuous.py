"""New tests that also pass without the change, and so do not test it."""

import re
from collections.abc import Iterator

from rebut.core import paths
from rebut.core.signal import Signal
from rebut.languages.analysis import parses
from rebut.languages.python.project import changed
from rebut.languages.python.source import Source
from rebut.languages.python.syntax import Def
from rebut.languages.registry import ANALYSES, is_test
from rebut.messages import Message
from rebut.probes.running.results import Results, unparametrised
from rebut.probes.running.trial import NotCheckedError, NothingToCheckError, Trial


def check(trial: Trial) -> Iterator[Signal]:
    changes_code = any(not is_test(file.path) and paths.language(file.path) for file in trial.context.files)
    if not changes_code or not any(file.new for file in trial.changed_tests):
        raise NothingToCheckError
    head = trial.require_tests()
    places = _new_in_python(trial, head) if head.pytest_root is not None else _new_by_name(trial, head)
    if not places:
        raise NothingToCheckError
    trial.tell(Message("tests.running-new"))
    # The edited tests run too: one of them may be what tests the change.
    files = [head.name_of(file.path) for file in trial.changed_tests if file.new]
    # A test for a hang that the change mends does hang here, and that is a failure like any other.
    limit = min(trial.runner.policy.timeout, 10 + 3 * head.run.seconds)
    only = files if head.pytest_root is None else set(files) & head.files
    without = trial.test(trial.new_tests_on_old_code, only, timeout=limit)
    if not without.run.ended and not without.late & head.passed_tests:
        raise NotCheckedError(Message("tests.new-ended", summary=without.run.summary))
    idle = sorted(places.keys() & unparametrised(without.passed) - unparametrised(without.failed))
    trial.probed.checked.append(Message("tests.vacuous-tally", idle=len(idle), n=len(places)))
    if idle:
        none_fails = len(idle) == len(places) and not without.failed.keys() & head.passed
        yield Signal(
            Message("tests.all-vacuous") if none_fails else Message("tests.some-vacuous", n=len(idle)),
            Message("tests.vacuous-why", tests=idle),
            "P3" if none_fails else None,
            7,
            *places[idle[0]],
            "all" if none_fails else "some",
            Message("tests.vacuous-advice"),
        )


def _new_in_python(trial: Trial, head: Results) -> dict[str, tuple[str, int]]:
    pairs = changed(trial.context)
    known = {node.name for old, _ in pairs for node in _definitions(old).values()}
    found = {
        head.name_of(new.path, name): (new.path, node.lineno)
        for _, new in pairs
        for name, node in _definitions(new).items()
        if new and node.name not in known
    }
    return {test: found[test] for test in found.keys() & unparametrised(head.passed_tests)}


def _definitions(source: Source | None) -> dict[str, Def]:
    definitions = source.definitions if source and is_test(source.path) else {}
    return {name: node for name, node in definitions.items() if isinstance(node, Def)}


def _new_by_name(trial: Trial, head: Results) -> dict[str, tuple[str, int]]:
    """Runners put a group or a file before a test's own name, and parameters after it."""
    found: dict[str, tuple[str, int]] = {}
    for analysis in ANALYSES:
        pairs = [pair for pair in analysis.changed(trial.context) if parses(*pair)]
        known = {test.name for old, _ in pairs if old for test in analysis.tests(old).values()}
        for new in (new for _, new in pairs if new and is_test(new.path)):
            for test in (test for test in analysis.tests(new).values() if test.name not in known):
                own = re.compile(rf"(^|\W){re.escape(test.name)}(\(\))?$")
                found |= {name: (new.path, test.line) for name in unparametrised(head.passed_tests) if own.search(name)}
    return found
