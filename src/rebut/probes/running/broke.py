"""Tests that the change adds or breaks, and that fail."""

from collections.abc import Iterator

from rebut.core.signal import Signal
from rebut.languages.python.project import changed
from rebut.messages import Message, Text
from rebut.probes.running.blame import Group, grouped
from rebut.probes.running.compare import Compared, compare
from rebut.probes.running.packages import Package, gap_for, missing_package, missing_program
from rebut.probes.running.results import START, WHOLE, Failure, Results, displayed
from rebut.probes.running.trial import NO_TESTS, NotCheckedError, NotRunError, Trial


def check(trial: Trial) -> Iterator[Signal]:
    if not trial.suite:
        raise NotRunError(NO_TESTS)
    head, diff = trial.head, trial.context.diff
    if head.run.outcome == "could_not_run":
        raise NotRunError(Message("tests.ended", summary=head.run.summary))
    lacking = _lacking(trial)
    found = compare(trial, head, head.failed.keys() - lacking, diff.head.id, diff.base.id)
    # Where the base has no tests, a command that ran some and failed stands for the new ones.
    new = found.absent - ({WHOLE} if head.says_tests_ran and trial.changed_tests else {START, WHOLE})
    new -= {test for test in new & head.late if not _hangs(trial, test)} | _moved(trial, new)
    if (ended := new - head.late) and trial.changed_tests:
        # A test that is new, or has moved, may still show that the code got worse.
        found.broke |= compare(trial, head, ended, diff.head.id, trial.new_tests_on_old_code).broke
    edited = _edited(trial, found)
    found.old -= edited
    new = (new | edited) - found.broke
    # What stops the old tests here, such as having no network, stops new ones too.
    stopped = {test for test in new if any(_same_obstacle(head.failed[test], head.failed[old]) for old in found.old)}
    new -= stopped
    for group in grouped(trial, head, found.broke):
        yield _broke(group, head)
    for group in grouped(trial, head, new):
        yield _added(group, head)
    unexplained = head.failed.keys() - found.broke - found.flaky - new - lacking.keys() - found.unknown - head.late
    _describe(trial, sorted(unexplained - stopped), sorted(found.flaky))
    _blame_packages(trial, lacking)
    if reason := _why_not_run(trial, found, sorted(stopped), red=bool(found.broke or new or lacking)):
        raise NotRunError(reason)
    if lacking:
        names = sorted({package.name for package in lacking.values()})
        error = NotCheckedError if head.passed_tests or trial.lacking else NotRunError
        if error is NotRunError and (faults := trial.faults):
            raise error(Message("tests.no-tool", faults=faults))
        if error is NotRunError and all(package.language != "Python" for package in lacking.values()):
            gap = gap_for(trial.context, trial.side, set(lacking.values()))
            raise error(gap.reason if gap.steps else Message("tests.need-packages", names=names))
        raise error(Message("tests.need-packages", names=names))


def _why_not_run(trial: Trial, found: Compared, stopped: list[str], red: bool) -> Text | None:
    head = trial.head
    if not head.run.ended:
        return Message("tests.timed-out", summary=head.run.summary)
    if found.unknown:
        return Message("tests.not-rerun", tests=displayed(sorted(found.unknown)))
    nothing_ran = head.found_none or not (head.passed & {START, WHOLE} or red)
    if nothing_ran and (faults := trial.faults):
        return Message("tests.no-tool", faults=faults)
    for test in head.failed.keys() - found.broke:
        if name := missing_program(head.failed[test]):
            return Message("tests.needs-program", name=name)
    if stopped:
        return Message("tests.blocked-like-old", tests=displayed(stopped), example=_example(head, stopped))
    if nothing_ran:
        last = _example(head, sorted(head.failed)) if head.failed else ""
        return Message("tests.none-passed", last=last or head.run.printed.strip().rpartition("\n")[2][:160] or "-")
    return None


def _lacking(trial: Trial) -> dict[str, Package]:
    """The tests that fail for want of a package."""
    head = trial.head
    found = {test: name for test, failure in head.failed.items() if (name := missing_package(trial.context, failure))}
    # Only under pytest is it known which tests tried to import it.
    unknown = head.pytest_root is None or head.unwatched
    for test in head.failed.keys() - found.keys() if trial.absent else ():
        if unknown or test in (START, WHOLE) or not head.missed.isdisjoint((test, test.partition("::")[0])):
            found[test] = min(trial.absent)
    return found


def _blame_packages(trial: Trial, lacking: dict[str, Package]) -> None:
    """A package that unchanged tests lack with and without the change is not the change's concern."""
    head, diff = trial.head, trial.context.diff
    before = trial.test(diff.base.id, lacking).failed if lacking else {}
    for test, package in lacking.items():
        in_the_change = any(path in diff.by_path for path, _ in head.failed[test].frames)
        if in_the_change or test not in before or missing_package(trial.context, before[test]) != package:
            trial.lacking.add(package)


def _hangs(trial: Trial, test: str) -> bool:
    """Otherwise it was merely under way when a long suite ran out of time."""
    return test in trial.test(trial.context.diff.head.id, [test]).late


def _moved(trial: Trial, tests: set[str]) -> set[str]:
    """Those that failed in the same way in another file, from which they are gone."""
    head = trial.head
    origins = [head.name_of(file.old_path) for file in trial.changed_tests if file.old]
    before = trial.test(trial.context.diff.base.id, origins).failed if tests and origins else {}
    gone = before.keys() - head.failed.keys() - head.passed
    old = {(_own_name(test), before[test].message) for test in gone}
    return {test for test in tests if (_own_name(test), head.failed[test].message) in old}


def _own_name(test: str) -> str:
    return test.rpartition("::")[2].rpartition(" > ")[2]


def _edited(trial: Trial, found: Compared) -> set[str]:
    """Python tests that were red before, and that the change rewrote so that they fail in another way."""
    head = trial.head
    rewritten = {
        head.name_of(new.path, name)
        for old, new in changed(trial.context)
        if old and new and found.old
        for name, node in new.definitions.items()
        if name in old.definitions and new.text_of(node) != old.text_of(old.definitions[name])
    }
    other_way = (test for test in found.old - head.late if head.failed[test].message != found.before[test].message)
    return {test for test in other_way if test.partition("[")[0] in rewritten}


def _same_obstacle(new: Failure, old: Failure) -> bool:
    """Unrelated assertions often fail in the same words, so those have to be one and the same."""
    same_place = bool(new.frames) and new.frames[-1:] == old.frames[-1:]
    return new.message == old.message and (same_place or not new.asserted)


def _broke(group: Group, head: Results) -> Signal:
    title = Message("tests.broke-several", n=len(group.tests))
    if group.tests[0] in (START, WHOLE):
        title = Message("tests.command-broke")
    elif head.files.issuperset(group.tests):
        title = Message("tests.no-longer-load")
    elif len(group.tests) == 1:
        title = Message("tests.broke")
    advice = Message("tests.broke-advice")
    return Signal(
        title, group.account(head), "P1", 10, *group.place[:2], group.place.function, advice, tuple(group.tests)
    )


def _added(group: Group, head: Results) -> Signal:
    title = Message("tests.new-fail-several", n=len(group.tests)) if group.tests[1:] else Message("tests.new-fails")
    advice = Message("tests.new-fails-advice")
    subject = f"new {group.place.function}"
    return Signal(title, group.account(head), "P1", 10, *group.place[:2], subject, advice, tuple(group.tests))


def _example(head: Results, tests: list[str]) -> Text:
    message = head.failed[tests[0]].message
    return message.strip().rpartition("\n")[2][:160] if isinstance(message, str) else message


def _describe(trial: Trial, on_both: list[str], flaky: list[str]) -> None:
    head, probed = trial.head, trial.probed
    probed.passed |= head.passed - {START, WHOLE}
    probed.green += len(head.passed_tests)
    if head.passed_tests or head.failed.keys() - {START, WHOLE}:
        failed = len(head.failed.keys() - {START, WHOLE})
        probed.checked.append(Message("tests.tally", passed=len(head.passed_tests), failed=failed))
    elif WHOLE in head.passed and not head.found_none:
        probed.checked.append(Message("tests.command-passes"))
    if on_both:
        probed.not_checked.append(
            Message("tests.fail-on-both", tests=displayed(on_both), example=_example(head, on_both))
        )
    if flaky:
        probed.not_checked.append(Message("tests.flaky", tests=displayed(flaky)))
