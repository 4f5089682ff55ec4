"""`doctor --run`: build, test and check the work tree as a review would, with nothing replayed."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from rebut.config.policy import POLICY_FILE
from rebut.core.job import BIN, FAILED_BUILD, OWN, Component, Job
from rebut.core.run import Run
from rebut.git.target import Selector, select
from rebut.languages.context import ProbeContext
from rebut.languages.registry import LANGUAGES, is_test
from rebut.languages.side import within
from rebut.languages.suite import Suite
from rebut.messages import Message, Text, labelled
from rebut.probes.running import checks, reach
from rebut.probes.running.results import START, WHOLE, Failure, Results
from rebut.probes.running.scope import NamedSuite, suites_of
from rebut.probes.running.trial import Trial
from rebut.probes.static import Probed
from rebut.project.workspace import Workspace, excluded_by
from rebut.sandbox.options import RunOptions, policy_to_try, runner_for
from rebut.setup.check import Check, Status, Tally
from rebut.setup.components import components_in, described
from rebut.setup.remedies import Remedies, in_policy

_SHOWN_LINES = 10
_FILES_TO_CHECK = 2


@dataclass(frozen=True)
class Asked:
    options: RunOptions
    test_command: str | None
    tell: Callable[[Text], None]


def try_project(ws: Workspace, asked: Asked, folder: str) -> Iterator[Check]:
    target = select(ws.repo, Selector(), ws.reviews.pin)
    policy, note = policy_to_try(ws, target.shared)
    runner = runner_for(ws, policy, asked.options, target, recorded=False, tell=asked.tell)
    if note:
        yield Check(Message("doctor-run.run-table", file=POLICY_FILE), "ok", note)
    # No file counts as changed, so a failure is never put down to the change.
    context = ProbeContext(ws.repo.diff(target.head, target.head), [], excluded_by(policy))
    whole = Trial(context, runner, None, lambda text: None, Probed())
    components = components_in(whole.side.layout, folder)
    if folder and (left := len(whole.side.layout.code) - len(components)):
        detail, remedy = Message("doctor-run.narrowed", n=left, folder=folder), Message("doctor-run.run-at-top")
        yield Check(Message("doctor.the-rest"), "skipped", detail, remedy)
    tryout = _Tryout(whole, components, Remedies(ws, whole), asked.tell)
    yield from tryout.tests(asked.test_command or policy.run.test)
    yield from tryout.own_checks()


class _Tryout:
    def __init__(
        self, whole: Trial, components: list[Component], remedies: Remedies, tell: Callable[[Text], None]
    ) -> None:
        self._whole, self._components, self._remedies, self._tell = whole, components, remedies, tell
        self._runner, self._side = whole.runner, whole.side
        self._described: set[Component] = set()
        self._tried: list[Suite] = []

    def tests(self, command: str | None) -> Iterator[Check]:
        layout, left = self._side.layout, self._components
        named = replace(self._whole, suite=NamedSuite("", command, tuple(left))) if command else None
        if named:
            yield from self._suite(named)
            left = left if len(layout.code) > 1 and named.head.passed else []
        for suite in suites_of(self._side, left) or suites_of(self._side, layout.dependents(left)):
            # As in a review, a component's own command runs where the named one does not get to it.
            if not (named and all(reach.runs(named, one) for one in suite.covers if layout.code[one])):
                yield from self._suite(replace(self._whole, suite=suite))
        for component in [one for one in self._components if one not in self._described]:
            yield from self._without_suite(component)
        if not self._tried:
            yield Check(Message("doctor-run.tests"), "failed", Message("doctor-run.no-tests"), _NAME_TESTS)

    def own_checks(self) -> Iterator[Check]:
        """One that fails or cannot run keeps no review from passing, so it is a warning."""
        side, named = self._side, self._runner.policy.checks
        code = ([path for path in side.layout.code[one] if not is_test(path)] for one in self._components)
        files = [path for own in code for path in own[:_FILES_TO_CHECK]]
        for found in checks.checks_of(side, named, self._components, files).values():
            check = found.check
            if not check.command or not self._runner.unmet.keys().isdisjoint(found.components):
                continue
            name, command = Message("doctor-run.check", name=check.name), _typed(check.folder, check.command)
            self._tell(name)
            run = self._runner.run(checks.job_for(side, found))
            detail = Message("doctor-run.ended", command=command, summary=run.summary, seconds=run.seconds)
            if run.outcome == "passed":
                yield Check(name, "ok", detail)
            elif checks.obstacle(self._whole, run):
                remedies = self._for_run(run, check.folder)
                yield _with(Check(name, "warning", detail), remedies, () if remedies else _end_of(run.printed))
            else:
                yield _with(Check(name, "warning", detail), [Message("doctor-run.red-check")], _end_of(run.printed))

    def _suite(self, trial: Trial) -> Iterator[Check]:
        assert trial.suite
        suite, parts = trial.suite, [one.label for one in trial.suite.covers]
        self._tried.append(suite)
        name = Message("doctor-run.tests-of", parts=parts) if parts else Message("doctor-run.tests")
        build, faults = self._build(suite.covers), self._faults(suite.covers)
        if build and build.status == "failed":
            result = Check(name, "skipped", Message("doctor-run.not-built"))
            build = _with(build, [*faults, *_remedies_of(build)], build.output)
        else:
            self._tell(name)
            result = self._judged(name, suite, trial.head, faults, build)
        is_told = "failed" in (result.status, build and build.status)
        for component in [one for one in suite.covers if one not in self._described]:
            yield self._component(component, [] if is_told else self._faults([component]))
        yield from filter(None, [build, result])
        if result.suite and trial.head.run.ended:
            yield from self._misloaded(suite.covers)

    def _judged(self, name: Text, suite: Suite, head: Results, faults: list[Text], build: Check | None) -> Check:
        run, command, remedies = head.run, _typed(suite.folder, suite.command), self._remedies
        failing = sorted(head.failed.keys() - {START, WHOLE})
        counts = len(head.passed_tests), len(failing), len(head.skipped)
        labels = [one.label for one in suite.covers]
        tally = Tally(suite.folder, _typed("", suite.command), labels, run.outcome, *counts, run.seconds, failing)
        has_run = run.ended and START in head.passed and not head.found_none
        check = Check(name, "ok", _account(command, head, tally), suite=tally)
        is_unmet = not self._runner.unmet.keys().isdisjoint(suite.covers)
        if has_run and run.outcome == "passed" and not (failing or is_unmet):
            return check
        failures = [Failure(output=run.printed), *(head.failed[test] for test in failing)]
        is_failed = not has_run or is_unmet or bool(remedies.for_installs(list(head.failed.values())))
        found = [*remedies.for_caps(run), *faults * is_failed, *remedies.for_installs(failures)]
        found += remedies.for_surroundings(failures, suite.folder)
        if not found and build and build.remedy:
            found = [Message("doctor-run.mend-build")]
        elif not found and run.ended and not head.failed:
            found = [_NAME_TESTS]
        elif not found and (run.ended or run.output):
            found = [Message("doctor-run.compare", command=command, file=POLICY_FILE)]
        shown: list[Text] = [_gist(test, head.failed[test]) for test in failing[:_SHOWN_LINES]]
        shown += [Message("doctor-run.more", n=len(failing) - _SHOWN_LINES)] * (len(failing) > _SHOWN_LINES)
        status: Status = "failed" if is_failed else "warning"
        return _with(replace(check, status=status), found, shown or _end_of(run.printed))

    def _build(self, components: Sequence[Component]) -> Check | None:
        """The tests then start from what this built."""
        runner, tree = self._runner, self._side.tree.id
        environment = runner.environments.of(tree, tuple(components))
        if not (commands := [runner.policy.setup] if runner.policy.setup else list(environment.build)):
            return None
        name, began = Message("doctor-run.build", parts=[one.label for one in components]), time.monotonic()
        self._tell(name)
        run = runner.run(Job(tree, ["true"], services=False, components=tuple(components)))
        typed, folder = _typed("", "; ".join(commands)), next((one.folder for one in components), "")
        what = Message("doctor-run.own-build") if f"{OWN}/" in typed else f"`{typed}`"
        if not run.ended:
            check = Check(name, "failed", run.detail or run.summary)
            return _with(check, self._for_run(run, folder), _end_of(run.printed))
        if (output := run.collected.get(FAILED_BUILD)) is None:
            seconds = time.monotonic() - began
            return Check(name, "ok", Message("doctor-run.build-passed", what=what, seconds=seconds))
        found = self._for_run(Run("failed", output=output), folder)
        otherwise = Message("doctor-run.other-build", how=in_policy("setup", "COMMAND"))
        check = Check(name, "warning", Message("doctor-run.build-failed", what=what))
        return _with(check, found or [otherwise], _end_of(output))

    def _without_suite(self, component: Component) -> Iterator[Check]:
        code = self._side.layout.code[component]
        yield self._component(component, self._faults([component]) if code else [])
        if not code:
            return
        yield from filter(None, [self._build([component])])
        name = Message("doctor-run.tests-of", parts=[component.label])
        kin = (one.folder for suite in self._tried for one in suite.covers if one.language == component.language)
        may_be_run = any(not above or component.folder.startswith(f"{above}/") for above in kin)
        if not self._tried:
            return
        if {is_test(path) for path in code} == {True, False} and not may_be_run:
            yield Check(name, "failed", Message("doctor-run.no-command"), _NAME_TESTS)
        else:
            yield Check(name, "skipped", Message("doctor-run.none-of-its-own"))

    def _component(self, component: Component, faults: list[Text]) -> Check:
        self._described.add(component)
        found: Sequence[Text] = LANGUAGES[component.language].tools(self._side, component.folder).found
        if self._is_prepared(component):
            found = [Message("doctor-run.downloaded")]
        return described(self._side, component, found, faults)

    def _is_prepared(self, component: Component) -> bool:
        return bool(self._runner.environments.of(self._side.tree.id, (component,)).recipes)

    def _faults(self, components: Sequence[Component]) -> list[Text]:
        found: list[Text] = []
        for one in (one for one in components if not self._is_prepared(one)):
            language = LANGUAGES[one.language]
            faults, need = language.tools(self._side, one.folder).faults, language.need(self._side, one.folder)
            found += faults
            if need and not any(need.install in str(fault) for fault in faults):
                found.append(Message("doctor-run.install-packages", command=need.install))
            found += [Message("doctor-run.or-downloads")] * bool(need and need.recipe)
        return list(dict.fromkeys(found))

    def _misloaded(self, components: Sequence[Component]) -> Iterator[Check]:
        code = [path for one in components for path in self._side.layout.code[one]]
        if reason := self._runner.misloaded(self._side.tree.id, code):
            yield Check(Message("doctor-run.loading"), "failed", Message("doctor-run.misloaded"), reason)

    def _for_run(self, run: Run, folder: str) -> list[Text]:
        remedies, failures = self._remedies, [Failure(output=run.printed)]
        return [*remedies.for_caps(run), *remedies.for_installs(failures), *remedies.for_surroundings(failures, folder)]


_NAME_TESTS = Message("doctor-run.name-tests", how=in_policy("test", "COMMAND"))


def _account(command: str, head: Results, tally: Tally) -> Message:
    run = head.run
    if not run.ended:
        return Message("doctor-run.stopped", command=command, summary=run.summary)
    if tally.passed or tally.failed or tally.skipped:
        counts = Message("doctor-run.counts", passed=tally.passed, failed=tally.failed, skipped=tally.skipped)
        counts = Message("doctor-run.yet", counts=counts, summary=run.summary) if WHOLE in head.failed else counts
        return Message("doctor-run.tally", command=command, counts=counts, seconds=run.seconds)
    if head.found_none or not (head.passed or head.failed):
        return Message("doctor-run.ran-none", command=command)
    return Message("doctor-run.ended", command=command, summary=run.summary, seconds=run.seconds)


def _typed(folder: str, command: str) -> str:
    return within(folder, command.replace(f"{BIN}/", ""))


def _gist(test: str, failure: Failure) -> Text:
    message = " ".join(failure.message.split())[:200] if isinstance(failure.message, str) else failure.message
    return labelled(test, message) if message else test


def _end_of(output: str) -> Sequence[Text]:
    return [line[:200] for line in output.split("\n") if line.strip()][-_SHOWN_LINES:]


def _remedies_of(check: Check) -> list[Text]:
    return [*filter(None, [check.remedy]), *check.more_remedies]


def _with(check: Check, remedies: Sequence[Text], output: Sequence[Text]) -> Check:
    unique = list(dict.fromkeys(remedies))
    return replace(check, remedy=next(iter(unique), None), more_remedies=unique[1:], output=output)
