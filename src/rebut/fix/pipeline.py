"""Fix findings in a throwaway copy: edit, check, keep the proofs as tests, review afresh, and apply if asked."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rebut.advice.views import views_of
from rebut.core.claim import Claim
from rebut.core.errors import UserError
from rebut.core.finding import Finding
from rebut.core.plain import digest
from rebut.core.progress import Progress, silent
from rebut.core.repair import Repair, chosen, objections
from rebut.core.report import Report
from rebut.core.rounds import Round
from rebut.core.verdict import Step
from rebut.fix import fresh_review, guards, old_tests, work_tree
from rebut.fix.application import applied, keep, repeated
from rebut.fix.fixer import Edited, edit
from rebut.fix.kept_proofs import with_kept_proofs
from rebut.gate.breaker import refuse_if_halted
from rebut.git.tree import decode
from rebut.messages import Message, Text
from rebut.probes.static import probe_change, signal_key
from rebut.project.rerun import again_here, again_with, step_of_fix
from rebut.project.workspace import Workspace
from rebut.review import cases
from rebut.review.brief import Brief
from rebut.review.options import Options
from rebut.review.records import last_round
from rebut.review.work import Work, client_for, load_work, target_of
from rebut.roles.prompts import Material
from rebut.sandbox.options import RunOptions

_OUTPUT_CHARS = 1_500


def fix(
    ws: Workspace,
    options: Options,
    ids: Sequence[str] = (),
    *,
    auto: bool = False,
    apply: bool = False,
    hint: str = "",
    fixer: str | None = None,
    review: str | None = None,
    progress: Progress = silent,
) -> Repair:
    """Fixes findings of the last review, or the named one. Run again, it replays the same fix from the store."""
    current = last_round(ws, review)
    if not current.report or current.verdict == "waiting":
        raise UserError(Message("fix.review-unfinished", command=again_here(ws, current)))
    if done := repeated(ws, current, ids, auto=auto):
        return done
    refuse_if_halted(ws, current.thread, current.head, current.scope)
    findings = chosen(current.report, ids, auto=auto)
    if not findings:
        raise UserError(Message("fix.no-sure-p1" if auto else "fix.no-blocker"))
    options, ws.runs.retry = _as_reviewed(options, current), options.retry
    asking = replace(options, reviewers=[fixer] if fixer else options.reviewers[:1])

    def attempt() -> Repair:
        repair = Repair(findings=[finding.id for finding in findings])
        edited = _make(ws, asking, current, findings, hint, repair, progress)
        if repair.tree:
            author = (edited.by.model or edited.by.name) if edited.by else None
            fresh = fresh_review.review(
                ws, replace(options, author=author), current, repair.tree, repair.findings, progress
            )
            _judge(ws, repair, fresh, current, options.again)
        return repair

    with ws.lock(f"fixing {current.id}", lambda: progress("rebut", Message("fix.waiting-for-other"), True)):
        repair = attempt()
        if options.retry and _is_replayed_failure(repair):
            ws.calls.retire([call.id for call in repair.calls])
            repair = attempt()
        keep(ws, current, repair)
        return applied(ws, current, repair) if apply and repair.status == "fixed" else repair


def _is_replayed_failure(repair: Repair) -> bool:
    """An edit whose fresh review has not ended is no failure of the fixer's."""
    failed = repair.status == "refused" or (repair.status == "inconclusive" and not repair.tree)
    return failed and all(call.cached or call.outcome == "too_long" for call in repair.calls)


def _as_reviewed(options: Options, current: Round) -> Options:
    """Code runs as it did in the review, unless the user says otherwise."""
    run = options.run or RunOptions()
    run = replace(run, python=run.python or current.python, mounts=run.mounts or current.mounts)
    command = options.test_command or current.test_command
    return replace(options, run=run, test_command=command, lang=options.lang or current.lang)


def _make(
    ws: Workspace,
    options: Options,
    current: Round,
    findings: list[Finding],
    hint: str,
    repair: Repair,
    progress: Progress,
) -> Edited:
    work = load_work(ws, target_of(current), progress, options.run, options.test_command)
    if work.target.kind in ("change", "code") and (obstacle := work.obstacle(work.target.head)):
        raise UserError(Message("fix.cannot-run", obstacle=obstacle))
    task = [*_task(findings), Material("hint", "The user adds:", ws.mask(hint))]
    files = list(dict.fromkeys(finding.file for finding in findings if finding.file))
    brief = Brief.of(work, current).supplied_with(options.evidence)
    with client_for(work, options, current) as models:
        edited = edit(
            models, brief, task, partial(_refusal, work, findings, current.claims or [], repair), findings, files
        )
    if edited.tree:
        repair.tree, repair.tests = with_kept_proofs(work, edited.tree, _proven(findings), repair)
        path = work_tree.write_patch(ws, current.head, repair.tree)
        repair.patch_file, repair.patch = str(path), ws.mask(decode(path.read_bytes()))
        repair.files = sorted(ws.repo.diff(current.head, repair.tree).contents())
    progress(Message("fix.checks"), Message("fix.done"), True)
    views = views_of(models, [edited.gap] if edited.gap else [], digest("fix", current.id, repair.findings))
    repair.summary, repair.calls, repair.usage = edited.summary, views.calls, views.usage
    if edited.refusal:
        repair.status, repair.reasons = "refused", [Message("fix.refused", refusal=edited.refusal)]
        repair.next = [Step(again_with(options.again, "--hint", "TEXT"), Message("fix.asks-with-hint"))]
        assert current.report
        if more := [name for name in old_tests.about_old_tests(current.report.findings) if name not in repair.findings]:
            command = _with_ids(options.again, [*repair.findings, *more])
            repair.next.append(Step(command, Message("fix.may-restore")))
    elif edited.gap:
        repair.status = "waiting" if edited.gap.waiting else "inconclusive"
        repair.reasons, repair.next = views.reasons, views.next
    return edited


def _with_ids(again: str, ids: Sequence[str]) -> str:
    words = [word for word in shlex.split(again) if word != "--auto"]
    return shlex.join([*words, *(name for name in ids if name not in words)])


def _proven(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.proven and finding.proof]


def _task(findings: Sequence[Finding]) -> list[Material]:
    advice = [
        f"{finding.id}: {text}"
        for finding in findings
        for text in (finding.ruling.fix if finding.ruling else "", finding.suggestion)
        if str(text).strip()
    ]
    proofs = [
        cases.experiment(f"The proof of {f.id}. It must pass as it is, and will be kept as a test:", f.proof)
        for f in findings
        if f.proven and f.proof
    ]
    return [*proofs, Material("advice", "Fix every finding. Reviewers suggested, rightly or not:", "\n".join(advice))]


def _refusal(
    work: Work, findings: Sequence[Finding], claims: Sequence[Claim], repair: Repair, tree: str
) -> Text | None:
    # A finding about a failing test points at the test, which is no licence to edit it.
    subject = [finding.file for finding in findings if finding.file and not finding.needs_run]
    restored = old_tests.restored(work, tree) if old_tests.about_old_tests(findings) and work.runner else []
    if reason := guards.tampering(work, tree, subject, restored) or _still_reported(work, findings, tree):
        return reason
    if not work.runner:
        return None
    for finding in _proven(findings):
        assert finding.proof
        work.progress(Message("fix.checks"), Message("fix.running-proof", id=finding.id), False)
        run = work.runner.script(tree, finding.proof.language, finding.proof.script)
        if run.outcome != "passed":
            fails = Message("refusal.proof-fails", id=finding.id, summary=run.summary)
            return guards.with_output(fails, run.output[-_OUTPUT_CHARS:])
    if reason := guards.broken_claim(work, claims, tree):
        return reason
    trials = guards.trials_of(work, tree)
    must_pass = [test for finding in findings for test in finding.history.tests]
    unedited = guards.with_tests_unedited(work, tree, [*subject, *restored])
    for trial in trials:
        if reason := guards.breakage(trial, must_pass):
            return reason
        if unedited != tree and (reason := guards.breakage(guards.moved_to(work, trial, unedited), must_pass)):
            return Message("refusal.needs-test-edit", reason=reason)
        if restored and (reason := old_tests.weakening(trial)):
            return reason
    repair.checked += [Message("fix.restores", path=path) for path in restored]
    repair.checked += [Message("fix.proof-passes", id=finding.id) for finding in _proven(findings)]
    if any(trial.suite and trial.head.passed for trial in trials):
        repair.checked.append(Message("fix.no-test-broke"))
    repair.not_checked += dict.fromkeys(trials[0].probed.not_checked)
    if unproven := [
        finding.id for finding in findings if not (finding.proven or finding.history.probes or finding.rule)
    ]:
        repair.not_checked.append(Message("fix.unproven", ids=unproven))
    return None


def _still_reported(work: Work, findings: Sequence[Finding], tree: str) -> Text | None:
    owners = {key: finding.id for finding in findings for key in finding.history.probes}
    whole = work.change_between(work.target.base, tree)
    for name, signal in probe_change(whole, work.policy).signals if owners else ():
        if signal.severity and (owner := owners.get(signal_key(name, signal))):
            return Message("refusal.still-reported", id=owner, title=signal.title, file=signal.file, line=signal.line)
    return None


def _judge(ws: Workspace, repair: Repair, fresh: Report, current: Round, again: str) -> None:
    assert current.report
    repair.review = fresh
    if not fresh_review.is_complete(ws, fresh):
        repair.status = "waiting" if fresh.verdict == "waiting" else "inconclusive"
        repair.reasons = [Message("fix.fresh-review-unfinished"), *fresh.reasons]
        repair.next = [step_of_fix(step, again_here(ws, current), again) for step in fresh.next]
    elif against := objections(fresh, current.report, repair.findings):
        repair.status, repair.reasons = "refused", against
        repair.next = [Step(again_with(again, "--hint", "TEXT"), Message("fix.asks-with-hint"))]
    else:
        repair.status = "fixed"
        if fresh.verdict == "block":
            repair.reasons = [Message("fix.still-blocks", ids=repair.findings)]
        else:
            repair.reasons = [
                Message("fix.undoes" if fresh_review.is_undone(fresh) else "fix.passes", ids=repair.findings)
            ]
        repair.next = [Step(again_with(again, "--apply"), Message("fix.writes"))]
