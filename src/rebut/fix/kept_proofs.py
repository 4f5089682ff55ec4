"""Keep proofs as regression tests, where the project has tests that would run them."""

from collections.abc import Sequence

from rebut.core.finding import Finding
from rebut.core.repair import Repair
from rebut.fix import guards
from rebut.git.freeze import with_files
from rebut.messages import Message, Text
from rebut.probes.running.trial import Trial
from rebut.report import regression
from rebut.review.work import Work

_FAILS = Message("kept-proofs.fails")


def with_kept_proofs(work: Work, tree: str, findings: Sequence[Finding], repair: Repair) -> tuple[str, list[str]]:
    """The tree with the tests, and their paths. They are kept only if they fail without the fix and pass with it."""
    tests: dict[str, str] = {}
    lacking = []
    fixed = work.ws.view(tree, work.policy)
    for finding in findings:
        proof = finding.proof
        assert proof
        if kept := regression.as_test(fixed, finding.title, proof.language, proof.script, finding.file or "", tests):
            tests[kept[0]] = kept[1]
        else:
            lacking.append(finding)
    why: Text = Message("kept-proofs.no-tests")
    whole = tree
    if tests:
        files = {path: text.encode(errors="replace") for path, text in tests.items()}
        whole = with_files(work.ws.repo, tree, files)
        if fault := _fault(work, tree, whole, with_files(work.ws.repo, work.target.head, files)):
            why, whole, tests, lacking = fault, tree, {}, list(findings)
    repair.checked += [Message("kept-proofs.kept", path=path) for path in tests]
    repair.not_checked += [Message("kept-proofs.not-kept", id=finding.id, why=why) for finding in lacking]
    return whole, list(tests)


def _fault(work: Work, fixed: str, whole: str, unfixed: str) -> Text | None:
    trials = [trial for trial in guards.trials_of(work, fixed) if trial.suite]
    if not trials:
        return Message("kept-proofs.no-command")
    work.progress(Message("fix.checks"), Message("kept-proofs.running"), False)
    added = list(work.ws.repo.diff(fixed, whole).by_path)
    faults = {_fault_in(work, trial, added, whole, unfixed) for trial in trials}
    return _FAILS if _FAILS in faults else None if None in faults else Message("kept-proofs.not-run")


def _fault_in(work: Work, trial: Trial, added: list[str], whole: str, unfixed: str) -> Text | None:
    only = [trial.head.name_of(path) for path in added]
    after, before, old = trial.test(whole, only), trial.test(unfixed, only), trial.test(work.target.head)
    if not after.run.ended or after.failed.keys() - trial.head.failed.keys():
        return _FAILS
    return None if before.failed.keys() - old.failed.keys() else Message("kept-proofs.not-run")
