"""Whether a test command gets to some code: seen in its run, or in another in which that code is made invalid."""

from collections.abc import Iterable

from rebut.core import paths
from rebut.core.job import Component
from rebut.languages.python.runners import test_files
from rebut.languages.registry import is_test
from rebut.messages import Message
from rebut.probes.running.scope import needs_run
from rebut.probes.running.trial import Trial

_INVALID = "rebut made this file invalid ( ]\n"
_SECONDS_FOR_SINGLE_FILES = 30


def runs(trial: Trial, component: Component) -> bool:
    """Whether it runs the component's tests or, if it has none, its code."""
    head, code = trial.head, trial.side.layout.code[component]
    has_none = component.language == "Python" and not test_files(trial.side.tree, trial.side.layout, component.folder)
    tests = [] if has_none else [path for path in code if is_test(path)]
    if head.pytest_root is not None and component.language == "Python" and tests:
        # Started in the wrong folder, pytest may find them and still fail them all.
        return not {head.file_of(test) for test in head.passed_tests}.isdisjoint(tests)
    if head.passed and not tests and any(statement.path in code for statement in trial.reached):
        return True
    seen = trial.suite.reached(trial.side.tree, head.run, trial.changed_lines) if trial.suite and not tests else {}
    return bool(head.passed) and (any(map(seen.get, code)) or notices(trial, tests or code))


def is_tested(trial: Trial) -> bool:
    """Whether the tests are green, and ran the changed code."""
    head, tree = trial.head, trial.context.diff.head
    if head.run.outcome != "passed" or head.failed:
        return False
    changed = [path for path in needs_run(trial.context) if path in tree.entries and path not in trial.others]
    code = [path for path in changed if paths.language(path)]
    files = [path for path in code if not is_test(path)] or code or changed
    due = (s for s in trial.statements if s.fresh and not s.excused and not s.is_guard)
    traced = {statement.path for statement in trial.reached}
    if not trial.reached.issuperset(due) or any(s.fresh and s.path not in traced for s in trial.statements):
        return False
    seen = trial.suite.reached(tree, head.run, trial.changed_lines) if trial.suite else {}
    if not all(seen.values()):
        return False
    rest = [path for path in files if path not in traced and path not in seen and path not in head.files]
    alone = int(_SECONDS_FOR_SINGLE_FILES / max(head.run.seconds, 1))
    return all(notices(trial, group) for group in (*([path] for path in rest[:alone]), rest[alone:]) if group)


def notices(trial: Trial, files: Iterable[str]) -> bool:
    """Whether anything more fails when these files hold invalid code."""
    trial.tell(Message("tests.checking-loads"))
    head, tree = trial.head, trial.context.diff.head
    invalid = {path: _INVALID for path in files if tree.entries[path].is_file}
    limit = min(trial.runner.policy.timeout, 20 + 3 * head.run.seconds)
    after = trial.test(tree.id, timeout=limit, mutant=invalid)
    build_failed = isinstance(after.run.detail, Message) and after.run.detail.id == "sandbox.setup-failed"
    return build_failed or (after.run.ended and bool(after.failed.keys() - head.failed.keys()))
