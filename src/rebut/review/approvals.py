"""What earlier reviews have read already, and what this one adds to that."""

from collections.abc import Sequence
from dataclasses import replace

from rebut.config.policy import Policy
from rebut.core.approval import Approval, acceptable, assurance_of, chains
from rebut.core.rounds import Round
from rebut.gate.carry import Carrier
from rebut.git.target import REPOSITORY
from rebut.llm.reviewers import Reviewer
from rebut.project.workspace import Workspace, unread
from rebut.review.work import Work


def latest_read(work: Work, current: Round, level: str, reviewers: Sequence[Reviewer]) -> str:
    """The tree from which these reviewers have to read."""
    ws, target = work.ws, work.target
    reached, changed = chains_from_base(work, current, level), work.change.diff.contents()
    usable = _usable(ws, work.policy, level)
    usable = [each for each in usable if each.head in reached and (each.passed or each.review == current.review)]
    if any(approval.head == target.head for approval in usable):
        # More reviewers on the same tree read all of it for themselves.
        usable = [approval for approval in usable if set(identities(reviewers)) <= set(approval.reviewers)]
    for approval in usable:
        if work.exercises and not approval.exercised and (approval.passed or approval.head != target.head):
            # What was only read has no claims yet. A tree that is blocked gets them in its next round.
            continue
        if approval.head == target.head:
            fits = not (current.evidence or approval.in_relay)
        else:
            # From a pass on a sibling branch, this work would look like the removal of that one.
            passed = ws.reviews.contents(work.policy.id, approval)
            fits = approval.thread == target.thread or passed.keys() <= changed.keys()
        if fits and ws.repo.has(approval.head):
            return approval.head
    return target.base


def chains_from_base(work: Work, current: Round, level: str) -> dict[str, list[Approval]]:
    # A round that blocked has still been read. Its findings live on, so within its review it need not be sent again.
    usable = [each for each in _usable(work.ws, work.policy, level) if each.passed or each.review == current.review]
    return chains(work.target.base, usable)


def has_passed(work: Work, level: str) -> bool:
    """Whether this very tree has passed at `level` or above. A later, lighter review does not undo that."""
    passes = [approval for approval in _usable(work.ws, work.policy, level) if approval.passed]
    return bool(chains(work.target.base, passes).get(work.target.head))


def identities(reviewers: Sequence[Reviewer]) -> list[str]:
    return sorted({reviewer.provider.identity for reviewer in reviewers})


def record_approval(ws: Workspace, policy: Policy, current: Round) -> None:
    report = current.report
    if current.run_gaps and current.scope == REPOSITORY:
        _withdraw_passes(ws, policy, current)
    if not current.approval or not report or report.verdict not in ("pass", "block") or unread(report.coverage):
        return
    approval = replace(current.approval, passed=report.verdict == "pass")
    approval.assurance, approval.tested_on = current.assurance, approval.head
    ws.reviews.save_approval(policy.id, approval, ws.repo.diff(approval.base, approval.head).contents())
    if approval.passed and current.shared != approval.base:
        _record_whole_way(ws, policy, current.shared, approval)


def _withdraw_passes(ws: Workspace, policy: Policy, current: Round) -> None:
    """Passes of this tree, or that could be carried to it, would keep the gate open although the run failed."""
    changed = ws.repo.diff(current.shared, current.head).contents()
    carrier = Carrier(ws, policy, current.shared, current.head)
    for approval in ws.reviews.approvals(policy.id):
        if approval.passed and not approval.withdrawn:
            contents = ws.reviews.contents(policy.id, approval)
            rebased = changed and carrier.edits_after_rebase(contents) is not None
            edited = carrier.edits_since(approval.head) is not None
            if current.head in (approval.head, approval.reviewed) or rebased or edited:
                ws.reviews.save_approval(policy.id, replace(approval, withdrawn=True), contents)


def _record_whole_way(ws: Workspace, policy: Policy, shared: str, last: Approval) -> None:
    """A chain of passes is also stored as one pass of the whole, which a rebase can carry."""
    passes = [approval for approval in _usable(ws, policy, last.level) if approval.passed]
    if way := chains(shared, passes).get(last.head):
        whole = Approval(
            shared, last.head, last.level, True, last.review, [approval.head for approval in way], last.thread
        )
        whole.by_host, whole.carried = any(c.by_host for c in way), any(c.carried for c in way)
        whole.exercised = all(c.exercised for c in way)
        whole.by_author = any(c.by_author for c in way)
        whole.assurance, whole.tested_on = assurance_of(way), last.head
        whole.over, whole.reviewed = last.over, last.reviewed
        whole.signals = sorted({signal for approval in way for signal in approval.signals})
        ws.reviews.save_approval(policy.id, whole, ws.repo.diff(shared, last.head).contents())


def _usable(ws: Workspace, policy: Policy, level: str) -> list[Approval]:
    return acceptable(
        ws.reviews.approvals(policy.id), level, independent=policy.gate.independent, exact=policy.gate.exact
    )
