"""Bring the findings of earlier trees into this round."""

from rebut.core import lifecycle
from rebut.core.finding import Finding
from rebut.core.lifecycle import apply
from rebut.git.branches import created_from, earlier_names
from rebut.git.target import branch_thread, thread_of
from rebut.review.context import Findings, ReviewContext, StageResult
from rebut.tracking import anchors
from rebut.tracking.fingerprints import Followed, follow


def recall(context: ReviewContext) -> StageResult:
    ws, current = context.ws, context.round
    passed = any(each.passed and each.head == current.head for each in ws.reviews.approvals(context.policy.id))
    # Back at a tree that passed, or at the base, only findings whose code is there are reported.
    settled = passed or current.head == current.base
    reported, dormant, absent = [], list[Finding](), list[Finding]()
    for stored in ws.reviews.findings(context.target.scope):
        followed = _undeferred(context, follow(ws.repo, context.change.head, stored))
        finding = followed.finding
        if _belongs(context, followed, settled):
            reported.append(apply(finding, lifecycle.Reported(current.review, current.number, current.thread)))
        else:
            (dormant if followed.there and finding.status != "fixed" else absent).append(finding)
    earlier = [
        f"{f.id} [{f.severity}, {'open' if f.is_open else f.status}] {f.file or ''}: {f.title}"
        for f in reported
        if f.status != "fixed" and not f.history.probes
    ]
    # Reviewers are told the same in every run of a round, so that their requests can be replayed.
    return StageResult(
        Findings(reported, dormant, absent), earlier=earlier if current.earlier is None else current.earlier
    )


def prepare_retry(context: ReviewContext, so_far: StageResult) -> StageResult:
    """For `--retry`: invalid replies, void rulings and proofs that timed out are tried once more."""
    if not context.options.retry:
        return StageResult()
    context.ws.calls.retire(context.round.invalid_replies)
    event = lifecycle.Retried(context.target.head, can_run=context.runner is not None)
    return StageResult(so_far.known.updated(apply(finding, event) for finding in so_far.known.reported))


def _adds_its_line(context: ReviewContext, followed: Followed) -> bool:
    finding = followed.finding
    added = context.change.diff.added(finding.file or "")
    return followed.has_line and finding.anchored and finding.side == "head" and finding.line in added


def _undeferred(context: ReviewContext, followed: Followed) -> Followed:
    """A deferral of a P1 does not hold for the work that brought the defect."""
    finding, change, target = followed.finding, context.change, context.target
    if finding.status != "deferred" or finding.severity != "P1" or not _adds_its_line(context, followed):
        return followed
    event = lifecycle.Introduced(target.base, target.head, anchors.fingerprint(finding, change))
    return Followed(apply(finding, event), has_line=True, has_change=True)


def _belongs(context: ReviewContext, followed: Followed, settled: bool) -> bool:
    finding, there = followed.finding, followed.there
    if finding.id in context.options.recheck or (finding.status == "waived" and there):
        return True
    if context.round.review in finding.history.reviews and (there or not settled or not finding.is_open):
        return True
    if not finding.is_open or not (finding.severity == "P1" or finding.reaches(context.policy.gate.fail_on)):
        return False
    if there or settled:
        return there
    # Only a verifier can tell whether the defect lay in what differs here, such as the kind of quotes.
    return followed.has_change or _adds_its_line(context, followed) or _is_earlier_work(context, finding)


def _is_earlier_work(context: ReviewContext, finding: Finding) -> bool:
    """It was open on this branch, under this name or another, or in a commit that this work builds on."""
    repo, history, thread = context.ws.repo, finding.history, context.round.thread
    if thread in history.threads or not set(context.target.between).isdisjoint(history.open_in):
        return True
    if not repo.branch or thread != thread_of(repo):
        return False
    names = earlier_names(repo, repo.branch)
    if finding.file in context.change.diff.by_path and (left := created_from(repo, repo.branch)):
        names.append(left)
    return any(branch_thread(name) in history.threads for name in names)
