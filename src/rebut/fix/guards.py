"""Reasons to refuse an edit: it cheats the tests, silences a warning or breaks something."""

import posixpath
from collections.abc import Collection, Sequence
from dataclasses import replace

from rebut.config.policy import POLICY_FILE
from rebut.core.claim import Claim
from rebut.git.change import Change
from rebut.git.freeze import with_files
from rebut.languages.files import is_among_tests
from rebut.messages import Message, Text
from rebut.probes.check_disabled import SILENCER
from rebut.probes.running import broke, imports, lasting
from rebut.probes.running.results import START, WHOLE, unparametrised
from rebut.probes.running.scope import scope_of
from rebut.probes.running.trial import NotCheckedError, Trial
from rebut.probes.static import Probed, probe_change, probe_context
from rebut.review.work import Work

_HARNESS = (POLICY_FILE, "conftest.py", "sitecustomize.py", "usercustomize.py", "pytest.ini")
_SHORTCUTS = ("weakened-test", "check-disabled", "injection", "secret")


def with_output(reason: Text, output: str) -> Text:
    """The output follows on lines of its own."""
    return Message("refusal.with-output", reason=reason, output=output.rstrip()) if output.strip() else reason


def change_to(work: Work, tree: str) -> Change:
    """From the work's head to an edited tree."""
    return work.change_between(work.target.head, tree)


def tampering(work: Work, tree: str, subject: Collection[str] = (), restored: Collection[str] = ()) -> Text | None:
    """Runs nothing. A test may lose lines only in `restored` files, or in the `subject` that the task is about."""
    change = change_to(work, tree)
    for file in change.diff.files:
        if file.old_path in subject:
            continue
        if {posixpath.basename(file.path), posixpath.basename(file.old_path)}.intersection(_HARNESS):
            return Message("refusal.harness", path=file.path)
        loses = file.old and (file.status in ("deleted", "renamed") or change.diff.removed(file.path))
        if loses and is_among_tests(file.old_path) and file.path not in restored:
            return Message("refusal.alters-test", path=file.old_path)
    for name, signal in probe_change(change, work.policy).signals:
        if signal.severity == "P1" or (name in _SHORTCUTS and signal.severity):
            return Message(
                "refusal.signal-at",
                title=signal.title,
                file=signal.file,
                line=signal.line,
                description=signal.description,
            )
    return None


def with_tests_unedited(work: Work, tree: str, subject: Collection[str]) -> str:
    """`tree` without its edits to the test files that were there. A line that is only added can defeat a test too."""
    diff = work.ws.repo.diff(work.target.head, tree)
    edited = [file.old_path for file in diff.files if file.old and file.old_path not in subject]
    tests = {path: data for path in edited if is_among_tests(path) and (data := diff.base.raw(path)) is not None}
    return with_files(work.ws.repo, tree, tests) if tests else tree


def silencing(work: Work, tree: str) -> Text | None:
    """For when a linter or a type checker is the judge."""
    diff = change_to(work, tree).diff
    for file in diff.files:
        before, after = diff.base.text(file.old_path) or "", diff.head.text(file.path) or ""
        if len(SILENCER.findall(after)) > len(SILENCER.findall(before)):
            return Message("refusal.silences", path=file.path)
    return None


def broken_claim(work: Work, claims: Sequence[Claim], tree: str) -> Text | None:
    assert work.runner
    context = probe_context(work.change_between(work.target.base, tree), work.policy)
    for claim in lasting.rerun(context, work.runner, [claim for claim in claims if claim.holds]):
        if claim.state == "broken" and claim.head:
            return with_output(Message("claim.no-longer", text=claim.text), claim.head.output[-1_500:])
    return None


def trials_of(work: Work, tree: str) -> list[Trial]:
    """The project's tests on an edited tree, against the work's head. There is one even where it has no tests."""
    runner, change = work.runner, change_to(work, tree)
    assert runner
    context = probe_context(change, work.policy)
    scope = scope_of(context, runner.side(tree), work.test_command or runner.policy.test)
    none = Trial(context, runner, None, lambda s: work.progress(Message("fix.checks"), s, False), Probed())
    return [replace(none, suite=suite) for suite in ([scope.named] if scope.named else scope.suites)] or [none]


def moved_to(work: Work, trial: Trial, tree: str) -> Trial:
    """The same suite, on another edited tree."""
    return replace(trial, context=probe_context(change_to(work, tree), work.policy), probed=Probed())


def breakage(trial: Trial, must_pass: Collection[str] = ()) -> Text | None:
    """Runs the imports and the tests. What could not be checked is left in `trial.probed`."""
    for check in (imports.check, broke.check):
        try:
            if signal := next((signal for signal in check(trial) if signal.severity), None):
                return Message("refusal.signal", title=signal.title, description=signal.description)
        except NotCheckedError as reason:
            trial.probed.not_checked += [reason.text] if reason.text else []
    if not trial.suite:
        return None
    before, after = trial.test(trial.context.diff.base.id), trial.head
    if before.run.ended and not after.run.ended:
        return Message("refusal.tests-do-not-end", summary=after.run.summary)
    if gone := unparametrised(before.passed_tests) - unparametrised({*after.passed, *after.failed}):
        return Message("refusal.tests-gone", tests=sorted(gone))
    if failing := sorted(set(must_pass) & after.failed.keys() | set(must_pass) & ({START, WHOLE} - after.passed)):
        return with_output(Message("refusal.tests-fail", tests=failing), after.run.output[-1_500:])
    return None
