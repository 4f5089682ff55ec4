"""Run the script of each serious finding. A model writes those that are missing, and mends those that show nothing."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from rebut.core import lifecycle, rulings
from rebut.core.finding import Finding, Ruling
from rebut.core.lifecycle import apply
from rebut.core.proof import Proof, fails_alike, weigh
from rebut.core.run import Run
from rebut.git.command import GitError
from rebut.git.old_tests import with_old_tests
from rebut.git.patch import patched
from rebut.llm import replies
from rebut.llm.ask import Answer
from rebut.llm.replies import ProveReply
from rebut.llm.reviewers import Reviewer
from rebut.messages import Message, Text
from rebut.probes.static import Probed, probe_context
from rebut.review import cases
from rebut.review.context import ReviewContext, StageResult
from rebut.review.raised import UNPARSED
from rebut.review.work import Work
from rebut.roles.prompts import Material
from rebut.tracking.fingerprints import closed

if TYPE_CHECKING:
    from rebut.probes.running.packages import Package

REPAIRS = 2
_PROOFS = Message("proof.progress")


def rerun_proofs(context: ReviewContext, so_far: StageResult) -> StageResult:
    """Run the proofs of earlier versions on this one. Those that now pass end their findings."""
    head, changed = context.target.head, []
    for finding in so_far.known.reported if context.options.run else ():
        proof = finding.proof
        if proof and finding.is_open and (mended := _mended(context, so_far, proof)):
            changed.append(apply(finding, lifecycle.ProofRan(mended)))
        if not (proof and finding.proven and finding.is_open) or head == proof.tree or head in finding.history.asked_in:
            continue
        if reason := _obstacle(context, so_far, head):
            changed.append(apply(finding, lifecycle.Noted(Message("proof.cannot-rerun", why=reason))))
        else:
            changed.append(_rerun(context, finding, proof))
    return StageResult(so_far.known.updated(changed)) if changed else StageResult()


def prove(context: ReviewContext, so_far: StageResult) -> StageResult:
    head, known, prover = context.target.head, so_far.known, _prover(context, so_far)
    due = [f for f in known.reported if f.kind != UNPARSED and (rulings.needs_proof(f, head) or _outdated(f, head))]
    # A broken rule is shown by its quote. A script that came with it is run, and none is asked for.
    due = [f for f in due if not f.rule or f.proven or (f.proof and f.proof.is_untried)]
    if not (context.options.run and due):
        return StageResult()
    if reason := _obstacle(context, so_far, head):
        kept = ((f, f.proof if f.proof and f.proof.is_untried else Proof("none", "")) for f in due if not f.proven)
        return StageResult(known.updated(apply(f, lifecycle.ProofRan(replace(p, reason=reason))) for f, p in kept))
    tried: dict[str, list[Proof]] = {finding.id: [] for finding in due}
    for finding in (f for f in due if f.proof and f.proof.is_untried and not f.proven):
        assert finding.proof
        tried[finding.id].append(_run(context, so_far, finding, finding.proof))
    left = [f for f in due if not tried[f.id] or (not f.rule and _repairable(f, tried[f.id][-1]))]
    if _nothing_runs(so_far, tried):
        tried |= {f.id: [Proof("none", Message("proof.nothing-runs"))] for f in left if not tried[f.id]}
        left = []
    for attempt in range(1 + REPAIRS):
        if not (prover and (left := [finding for finding in left if len(tried[finding.id]) <= REPAIRS])):
            break
        answers = cases.ask_about(context, so_far, prover, "prove", left, partial(_past, tried), ProveReply, attempt)
        # Nothing is applied while the host is awaited, so that running the command again asks the same.
        if waiting := [context.models.gap(answer) for _, answer in answers if answer.outcome == "waiting"]:
            return StageResult(gaps=waiting)
        for finding, answer in ((finding, answer) for group, answer in answers for finding in group):
            tried[finding.id].append(_attempt(context, so_far, finding, answer))
        left = [finding for finding in left if _repairable(finding, tried[finding.id][-1])]
    proofs = [(finding, _best(finding, tried[finding.id])) for finding in due if tried[finding.id]]
    changed = [
        _rewritten(context, f, proof) if f.proven else apply(f, lifecycle.ProofRan(proof)) for f, proof in proofs
    ]
    return StageResult(known.updated(changed), probed=_with_missing_packages(context, so_far, proofs))


def _nothing_runs(so_far: StageResult, tried: dict[str, list[Proof]]) -> bool:
    """The tests could not run, and the reviewer got no script to pass. Asking for one again would be in vain."""
    runs = [run for claim in so_far.claims or () for run in (claim.base, claim.head)]
    runs += [run for proofs in tried.values() for proof in proofs for run in (proof.base, proof.head, proof.patched)]
    passed = any(run and run.outcome == "passed" for run in runs)
    return bool(so_far.claims) and "test-broke" not in so_far.probes.ran and not passed


def _best(finding: Finding, attempts: list[Proof]) -> Proof:
    """The script that came with a finding is not lost because no better one was written."""
    first, last = attempts[0], attempts[-1]
    came_with_it = finding.proof and finding.proof.is_untried and not finding.proven
    return first if came_with_it and not last.script else last


def _mended(work: Work, so_far: StageResult, proof: Proof) -> Proof | None:
    """A script that proved nothing may do so once the environment is mended. Until then its runs are replayed."""
    same_trees = (proof.base_tree, proof.tree) == (work.target.base, work.target.head)
    if proof.outcome != "none" or not (proof.script and same_trees) or _obstacle(work, so_far, proof.tree):
        return None
    again = _tried(work, so_far, replace(proof, patch=None, base=None, patched=None, judged=False), proof.patch)
    return None if again.outcome == "none" else again


def _prover(context: ReviewContext, so_far: StageResult) -> Reviewer | None:
    """A reviewer writes the script if one can, so that the verifier judges a script that is not its own."""
    providers = [each.provider for each in (*context.reviewers(so_far), context.verifier(so_far)) if each]
    return next((Reviewer(each, context.ws.roster["prover"]) for each in providers if each.serves("prover")), None)


def _obstacle(work: Work, so_far: StageResult, tree: str) -> Text | None:
    if so_far.probes.lacking and tree == work.target.head:
        return Message("proof.package-lacking")
    return work.obstacle(tree)


def _outdated(finding: Finding, head: str) -> bool:
    """Its proof now fails for another reason than the defect."""
    proof = finding.proof
    failing = proof and proof.latest_tree == head and proof.latest and proof.latest.outcome == "failed"
    return bool(failing and finding.proven and finding.is_open and head not in finding.history.asked_in)


def _rerun(work: Work, finding: Finding, proof: Proof, *, rewritten: bool = False) -> Finding:
    assert work.runner and proof.head
    head = work.target.head
    work.progress(_PROOFS, Message("proof.progress-rerunning", id=finding.id), False)
    run = work.runner.script(head, proof.language, proof.script)
    # A script that runs the project's tests also passes once they are weakened.
    if run.outcome == "passed" and (tree := with_old_tests(work.ws.repo, proof.tree, head)):
        run = work.runner.script(tree, proof.language, proof.script)
    work.progress(_PROOFS, Message("proof.progress-reran"), True)
    note = None if run.ended else Message("proof.on-this-version", ends=run.summary)
    finding = apply(finding, lifecycle.ProofRan(replace(proof, latest=run, latest_tree=head)), lifecycle.Noted(note))
    if run.outcome == "passed" and proof.judged:
        return closed(work.ws.repo, work.change.head, finding, Ruling("fixed", "proof", Message("proof.now-passes")))
    still_fails = run.outcome == "failed" and (rewritten or fails_alike(proof.head, run))
    return apply(finding, lifecycle.StillFails(head)) if still_fails else finding


def _rewritten(context: ReviewContext, finding: Finding, proof: Proof) -> Finding:
    if proof.outcome == "reproduced":
        return _rerun(context, finding, proof, rewritten=True)
    note = Message("proof.outdated", why=proof.reason)
    if not proof.tree:
        return apply(finding, lifecycle.Noted(note))
    context.models.reject(call for call in context.models.calls if call.stage == "prove")
    return apply(finding, lifecycle.Noted(note), lifecycle.Heard(context.target.head))


def _repairable(finding: Finding, proof: Proof) -> bool:
    wanted = ("reproduced",) if finding.proven else ("reproduced", "passes")
    return bool(proof.script and proof.tree) and proof.outcome not in wanted


def _past(tried: dict[str, list[Proof]], group: list[Finding]) -> list[Material]:
    materials = []
    for finding in group:
        if finding.proven and finding.proof:
            caption = (
                f"This proved {finding.id} on an earlier version, and on the latest it fails for another reason. Write "
                "one that runs on both: it must still fail on the earlier version, and pass only if the defect is gone:"
            )
            materials.append(cases.experiment(caption, finding.proof))
        for number, proof in enumerate(tried[finding.id], 1):
            caption = f"Attempt {number} at {finding.id} proved nothing: {proof.reason}. Mend it, or say why none can:"
            materials.append(cases.experiment(caption, proof))
    return materials


def _attempt(context: ReviewContext, so_far: StageResult, finding: Finding, answer: Answer[ProveReply]) -> Proof:
    """On this head; a proof that is being rewritten, on the trees where it was proven."""
    if not answer.value:
        return Proof("none", context.models.gap(answer).reason)
    written = {script.id: script for script in answer.value.proofs}.get(finding.id) or replies.Written(id=finding.id)
    mask, by, script = context.ws.mask, answer.provider.name, written.script or ""
    proof = Proof("none", mask(written.reason or Message("proof.no-script", who=by)), by=by)
    if script.strip():
        proof.language, proof.script, proof.patch = written.language, mask(script), written.patch
    return _run(context, so_far, finding, proof)


def _run(context: ReviewContext, so_far: StageResult, finding: Finding, given: Proof) -> Proof:
    old = finding.proof if finding.proven else None
    base, head = (old.base_tree, old.tree) if old else (context.target.base, context.target.head)
    proof = Proof("none", given.reason, head, given.by, base_tree=base)
    if not given.script:
        return proof
    if old and not (context.ws.repo.has(base) and context.ws.repo.has(head)):
        return replace(proof, reason=Message("proof.version-gone"))
    context.progress(_PROOFS, Message("proof.progress-running", id=finding.id), False)
    proof.language, proof.script = given.language, given.script
    proof = _tried(context, so_far, proof, given.patch or (old.patch if old else None))
    context.progress(_PROOFS, Message("proof.progress-ran"), True)
    return proof


def _tried(work: Work, so_far: StageResult, proof: Proof, patch: str | None) -> Proof:
    runner, head = work.runner, proof.tree
    assert runner
    proof.head = runner.script(head, proof.language, proof.script)
    again, patch_error = None, None
    if proof.head.outcome == "failed":
        again = runner.script(head, proof.language, proof.script, attempt=1)
        patch_error = _run_controls(work, so_far, proof, patch)
    proof.outcome, reason = weigh(proof.head, again, proof.control)
    proof.reason = reason if patch_error is None else Message("proof.bad-patch", why=reason, error=patch_error)
    if proof.outcome == "reproduced" and (package := _missing_package(work, proof.head)):
        # With no tree it is tried again, which is right once the package is there.
        proof.outcome, proof.tree = "none", ""
        proof.reason = Message("proof.only-package-lacking", name=package.name)
    return proof


def _missing_package(work: Work, run: Run) -> "Package | None":
    from rebut.probes.running.packages import missing_package
    from rebut.probes.running.results import Failure

    return missing_package(probe_context(work.change, work.policy), Failure(output=run.output))


def _with_missing_packages(work: Work, so_far: StageResult, proofs: list[tuple[Finding, Proof]]) -> Probed | None:
    """If a script failed for want of a package that the change declares, the review cannot pass."""
    from rebut.probes.running.packages import gap_for, manifests_of

    assert work.runner
    change = probe_context(work.change, work.policy)
    missing = [_missing_package(work, proof.head) for _, proof in proofs if proof.head and not proof.tree]
    declared = {package for package in missing if package and manifests_of(change, package)}
    return (
        replace(so_far.probes, lacking=gap_for(change, work.runner.side(work.target.head), declared))
        if declared
        else None
    )


def _run_controls(work: Work, so_far: StageResult, proof: Proof, patch: str | None) -> Text | None:
    """Returns why the patch does not apply, if it does not."""
    assert work.runner
    if not _obstacle(work, so_far, proof.base_tree):
        proof.base = work.runner.script(proof.base_tree, proof.language, proof.script)
    if (proof.base and proof.base.outcome == "passed") or not patch:
        return None
    proof.patch = work.ws.mask(patch)
    try:
        tree = patched(work.ws.repo, proof.tree, proof.patch, work.change.head.shows)
    except GitError as error:
        return work.ws.mask(error.detail)
    proof.patched = work.runner.script(tree, proof.language, proof.script)
    return None
