"""Tests that fail with the change and pass without it."""

from collections.abc import Iterator

from rebut.core.signal import Signal
from rebut.core.text import listed
from rebut.probes.running.blame import Group, grouped
from rebut.probes.running.compare import compare
from rebut.probes.running.lacking import missing_package
from rebut.probes.running.results import START, WHOLE, Failure, Results
from rebut.probes.running.trial import NotCheckedError, Trial

_SET_UP = "name the project's environment with --python, or its test command with --test-command"


def check(trial: Trial) -> Iterator[Signal]:
    if not trial.command:
        raise NotCheckedError("No tests ran, as none were found; name a command with --test-command.")
    head, diff = trial.head, trial.scene.diff
    if head.run.outcome == "could_not_run":
        raise NotCheckedError(f"The tests {head.run.summary}.")
    lacking = {test: name for test, failure in head.failed.items() if (name := missing_package(trial.scene, failure))}
    found = compare(trial, head, head.failed.keys() - lacking, diff.head.id, diff.base.id)
    new = found.absent - head.late - {START, WHOLE}
    if new and trial.changed_tests:
        # A test that is new, or has moved, may still show that the code got worse.
        ported = compare(trial, head, new, diff.head.id, trial.new_tests_on_old_code)
        found.broke, found.flaky = found.broke | ported.broke, found.flaky | ported.flaky
        new -= ported.broke | ported.flaky
    # What stops the old tests here, such as having no network, stops new ones too.
    stopped = {test for test in new if any(_same_obstacle(head.failed[test], head.failed[old]) for old in found.old)}
    new -= stopped
    for group in grouped(trial, head, found.broke):
        yield _broke(group, head)
    for group in grouped(trial, head, new):
        title = f"{len(group.tests):,} new tests fail" if group.tests[1:] else "A new test fails"
        advice = "Make it pass. If it needs the network or a service, see [run] in the policy."
        yield Signal(title, group.account(head), "P2", 8, *group.place[:2], f"new {group.place.function}", advice)
    unexplained = head.failed.keys() - found.broke - found.flaky - new - lacking.keys() - found.unknown - head.late
    _describe(trial, sorted(unexplained - stopped), sorted(stopped), sorted(found.flaky))
    if lacking:
        names = listed(sorted(set(lacking.values())))
        raise NotCheckedError(f"Tests that need {names}, which the environment lacks; install that, or use --python.")
    if not head.run.ended:
        raise NotCheckedError(
            f"The tests {head.run.summary}; use --retry, raise `timeout` in [run], or narrow --test-command."
        )
    if found.unknown:
        raise NotCheckedError(f"Why these tests fail, as they could not be run again: {listed(sorted(found.unknown))}.")
    if not head.passed & {START, WHOLE} and not found.broke:
        raise NotCheckedError(f"No test passed; {_SET_UP}.")


def _same_obstacle(new: Failure, old: Failure) -> bool:
    """Unrelated assertions often fail in the same words, so those have to be one and the same."""
    same_place = bool(new.frames) and new.frames[-1:] == old.frames[-1:]
    return new.message == old.message and (same_place or not new.asserted)


def _broke(group: Group, head: Results) -> Signal:
    title = f"{len(group.tests):,} tests that passed before this change now fail"
    if group.tests[0] in (START, WHOLE):
        title = "The test command passed before this change and now fails"
    elif head.files.issuperset(group.tests):
        title = "Tests that ran before this change can no longer be loaded"
    elif len(group.tests) == 1:
        title = "A test that passed before this change now fails"
    advice = "Mend the code. If the new behaviour is meant, change the test to say so."
    return Signal(
        title, group.account(head), "P1", 10, *group.place[:2], group.place.function, advice, tuple(group.tests)
    )


def _describe(trial: Trial, on_both: list[str], stopped: list[str], flaky: list[str]) -> None:
    head, probed = trial.head, trial.probed

    def example(tests: list[str]) -> str:
        return head.failed[tests[0]].message.strip().rpartition("\n")[2][:160]

    probed.passed = head.passed - {START, WHOLE}
    if head.passed_tests or head.failed.keys() - {START, WHOLE}:
        failed = len(head.failed.keys() - {START, WHOLE})
        probed.checked.append(f"Tests on the change: {len(head.passed_tests):,} passed, {failed:,} failed.")
    elif WHOLE in head.passed:
        probed.checked.append("The test command passes on the change.")
    if on_both:
        probed.not_checked.append(f"What fails with and without the change: {listed(on_both, 3)} ({example(on_both)}).")
    if stopped:
        probed.not_checked.append(f"New tests that fail as old ones do: {listed(stopped, 3)} ({example(stopped)}).")
    if flaky:
        probed.not_checked.append(f"What fails only now and then: {listed(flaky, 3)}.")
