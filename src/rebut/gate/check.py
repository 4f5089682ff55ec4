"""The verdict for a tree, from what is stored. It never asks a model, and its usual path loads little."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from rebut.config.policy import Policy
from rebut.core.approval import ASSURANCES, Approval, acceptable, assurance_of, chains, differing
from rebut.core.change import Covered
from rebut.core.finding import Finding
from rebut.core.profiles import required_level
from rebut.core.report import SCHEMA, GateReport, Subject
from rebut.core.rounds import Round
from rebut.core.verdict import Gap, Step, blockers, decide, doubts
from rebut.gate import waivers
from rebut.gate.breaker import halt_on, reason_for
from rebut.gate.next_review import NextReview
from rebut.git.base import NAME_THE_BASE, UnknownBaseError, shared_base, stacked_on
from rebut.git.freeze import Frozen, freeze_work_tree
from rebut.git.repo import Repo
from rebut.git.target import REPOSITORY, read_policy, refuse_empty, thread_of
from rebut.messages import Message, Text, sentences
from rebut.project.workspace import Workspace, excluded_by, only_secrets, unread
from rebut.report.level import NAMES

_MOST_CARRIED = 50


class _Coverage(NamedTuple):
    passes: list[Approval]
    """Those that lead from the base to the tree."""
    files: list[str]
    """Those that no pass covers."""
    gap: Gap | None = None


def gate(
    ws: Workspace, base_ref: str | None = None, rev: str | None = None, frozen: Callable[[], Frozen] | None = None
) -> GateReport:
    """`frozen` waits for the work tree, where its freezing has begun already."""
    repo = ws.repo
    repo.require_git()
    refuse_empty({"base": base_ref, "rev": rev})
    freeze = cache(partial(_freeze, repo, rev, frozen))
    try:
        start = shared_base(repo, ws.reviews.pin, base_ref, rev, lambda: bool(rev) or repo.is_head(freeze().tree))
    except UnknownBaseError as error:
        return _without_base(ws, freeze().tree, error.text)
    base, (head, left_out) = repo.tree_of(start), freeze()
    policy = read_policy(repo, base)
    level = _level(ws, policy, base, head)
    review = NextReview(ws, base, level, rev)
    target = ["--range", f"{start[:12]}..{rev}"] if rev and start else ["--base", base_ref] if base_ref else []
    again = cache(lambda: Step(review.command(target), Message("gate.step-review")))
    left_out = [entry for entry in waivers.excused(ws, left_out, head) if not excluded_by(policy)(entry.path)]
    gaps = [Gap(Message("gate.unreadable", path=entry.path, why=entry.reason), []) for entry in unread(left_out)]
    subject = Subject(base, head, "limited" if gaps else "complete")
    if base == head and not rev:
        gaps += _besides_the_work_tree(repo, base, left_out, review)
    covered = _coverage(ws, policy, subject, level, again)
    if covered.gap:
        gaps.append(covered.gap if base_ref or rev else _with_parent(ws, policy, start, head, review, covered.gap))
    carried = any(approval.over for approval in covered.passes[-1:])
    stored = ws.reviews.findings(REPOSITORY, policy.gate.fail_on)
    findings = _standing(ws, policy, head, stored, carried_from=base if carried else None)
    if (gaps or findings) and (halted := halt_on(ws, "" if rev else thread_of(repo), head)) and halted.report:
        gaps = [Gap(reason_for(halted, halted.report), halted.report.next, waiting=True)]
    verdict, reasons = decide(findings, policy.gate.fail_on, gaps)
    waived = [
        *waivers.of_findings(_there(ws, policy, head, ws.reviews.waived(REPOSITORY))),
        *waivers.of_paths(ws, head),
    ]
    report = GateReport(SCHEMA, verdict, reasons, subject, files=covered.files, waivers=waived, findings=findings)
    if verdict == "pass":
        return _passed(report, covered.passes, policy)
    if verdict != "waiting" and covered.gap:
        report = _since_the_last_round(ws, policy, report, stored, review.last_here)
    open_ones = [*findings, *report.changed]
    command = review.command(target, run=any(each.needs_run for each in open_ones), verify=bool(open_ones))
    here = Step(command, Message("gate.step-review"))
    if verdict != "block":
        return replace(report, next=[here if step == again() else step for gap in gaps for step in gap.steps] or [here])
    if {each.id for each in findings} <= {each.id for each in report.changed}:
        return replace(report, next=[here])
    return replace(
        report, next=[Step("rebut show", Message("gate.step-show")), Step(command, Message("gate.step-once-fixed"))]
    )


def _since_the_last_round(
    ws: Workspace, policy: Policy, report: GateReport, stored: list[Finding], last: Round | None
) -> GateReport:
    """The gate cannot tell whether an edit is the fix, whether or not the quoted line is still there."""
    head = report.target.head
    if not last or not last.report or last.scope != REPOSITORY or head in (last.head, report.target.base):
        return report
    here, listed = {each.id: each for each in report.findings}, {each.id for each in last.report.findings}
    stored = [each for each in stored if each.id in listed]
    open_ones = [*blockers(stored, policy.gate.fail_on), *doubts(stored, policy.gate.fail_on)]
    changed = [here.get(each.id, each) for each in open_ones if head not in each.history.open_in]
    if last.shared != report.target.base:
        # That round may have been about other work.
        changed = [each for each in changed if each.id in here]
    reasons = report.reasons
    if report.verdict == "block" and last.verdict == "block" and here.keys() <= {each.id for each in changed}:
        reasons = [
            Message("gate.changed-since", round=last.number, ids=sorted(each.id for each in changed)),
            *reasons[1:],
        ]
    return replace(report, changed=changed, reasons=reasons)


def carry_over_edits(ws: Workspace, policy: Policy, base: str, head: str, level: str) -> None:
    """Store the pass that the gate would carry to this tree, so that a review does not send those edits."""
    usable = _passes(ws, policy, level)[1]
    if not usable or head in chains(base, usable):
        return
    if not _standing(ws, policy, head, ws.reviews.findings(REPOSITORY, policy.gate.fail_on), carried_from=base):
        from rebut.gate.carry import Carrier

        carrier = Carrier(ws, policy, base, head)
        if carrier.over_edits(usable) or not policy.gate.carries:
            return
        for approval in [each for each in usable if not each.over][:_MOST_CARRIED]:
            passed = ws.reviews.contents(policy.id, approval)
            if carrier.edits_after_rebase(passed) and carrier.over_rebase(approval, passed):
                return


def _with_parent(ws: Workspace, policy: Policy, start: str | None, head: str, review: NextReview, gap: Gap) -> Gap:
    """A plain review leaves out the branch that this one is stacked on. If that has no pass, the step takes it in."""
    if gap.waiting or not start or not (parent := stacked_on(ws.repo, start, head)):
        return gap
    if ws.repo.tree_of(parent.commit) in chains(ws.repo.tree_of(start), _passes(ws, policy, review.level)[1]):
        return gap
    step = Step(review.command(["--base", start[:12]]), Message("gate.step-with-parent", branch=parent.name))
    return Gap(sentences([gap.reason, Message("gate.parent-unreviewed", branch=parent.name)]), [step])


def _passes(ws: Workspace, policy: Policy, level: str) -> tuple[list[Approval], list[Approval]]:
    """All of them, and those that meet the policy."""
    passes = [approval for approval in ws.reviews.approvals(policy.id) if approval.passed]
    return passes, acceptable(passes, level, independent=policy.gate.independent, exact=not policy.gate.carries)


def _freeze(repo: Repo, rev: str | None, frozen: Callable[[], Frozen] | None) -> Frozen:
    if rev:
        return Frozen(repo.tree_of(repo.commit(rev)), [])
    return frozen() if frozen else freeze_work_tree(repo)


def _without_base(ws: Workspace, head: str, reason: Text) -> GateReport:
    findings = _standing(ws, Policy(), head, ws.reviews.findings(REPOSITORY, "P1"))
    gap = Gap(reason, [NAME_THE_BASE])
    return GateReport(SCHEMA, *decide(findings, "P1", [gap]), Subject("", head), findings=findings, next=gap.steps)


def _besides_the_work_tree(repo: Repo, base: str, left_out: list[Covered], review: NextReview) -> list[Gap]:
    """The frozen files are the base's. That is "no change" only if nothing else differs either."""
    gaps = []
    if not repo.is_head(base):
        step = Step("rebut gate --rev HEAD", Message("gate.step-last-commit"))
        gaps.append(Gap(Message("gate.commit-differs"), [step]))
    elif repo.git.run("diff-index", "--cached", "--name-only", base):
        step = Step(review.command(["--staged"]), Message("gate.step-index"))
        gaps.append(Gap(Message("gate.index-differs"), [step]))
    return gaps + only_secrets(left_out)


def _standing(
    ws: Workspace, policy: Policy, head: str, stored: list[Finding], carried_from: str | None = None
) -> list[Finding]:
    """Findings that keep the gate shut, whichever review raised them, while their code is in this tree."""
    fail_on = policy.gate.fail_on
    stored = [f for f in stored if f.is_open or f.status == "fixed"]
    there = _there(ws, policy, head, stored)
    seen = {each.id for each in there}
    if carried_from and (unseen := [f for f in stored if f.is_open and f.id not in seen]):
        from rebut.gate.carry import Carrier

        # A formatter can change the lines by which a finding is recognised, and it mends nothing.
        carrier = Carrier(ws, policy, carried_from, head)
        there += [f for f in unseen if any(carrier.edits_since(tree) is not None for tree in f.history.open_in[-3:])]
    return blockers(there, fail_on) + doubts(there, fail_on)


def _there(ws: Workspace, policy: Policy, head: str, findings: list[Finding]) -> list[Finding]:
    if not findings:
        return []
    from rebut.tracking.fingerprints import those_there

    return those_there(ws.repo, ws.view(head, policy), findings)


def _level(ws: Workspace, policy: Policy, base: str, head: str) -> str:
    if policy.gate.full_above is None:
        return policy.gate.require
    from rebut.git.coverage import classify, source_lines

    diff = ws.repo.diff(base, head)
    lines = source_lines(diff, classify(diff, diff.base, excluded_by(policy), []))
    return required_level(policy.gate.require, policy.gate.full_above, lines)


def _coverage(ws: Workspace, policy: Policy, subject: Subject, level: str, again: Callable[[], Step]) -> _Coverage:
    base, head = subject.base, subject.head
    passes, usable = _passes(ws, policy, level)
    if (chain := chains(base, usable).get(head)) is not None:
        return _Coverage(chain, [])
    contents = ws.repo.diff(base, head).contents()
    files, objections, fitting = sorted(contents), list[Text](), []
    if usable:
        from rebut.gate.carry import Carrier

        carrier = Carrier(ws, policy, base, head)
        if chain := carrier.over_edits(usable):
            return _Coverage(chain, [])
        for approval in [each for each in usable if not each.over][:_MOST_CARRIED]:
            reviewed = ws.reviews.contents(policy.id, approval)
            if others := differing(contents, reviewed):
                files = min(files, others, key=len)
            else:
                fitting.append(reviewed)
            if policy.gate.carries and (carried := carrier.over_rebase(approval, reviewed)):
                return _Coverage([carried], [])
        objections = carrier.objections
    if fitting and policy.gate.level != "read":
        objections = [Message("gate.not-carried", level=NAMES[policy.gate.level])]
    files = (differing(fitting[0], contents) or sorted(contents)) if fitting else files
    uncovered = Gap(sentences([*objections, Message("gate.no-pass", files=files)]), [again()])
    return _Coverage([], files, _better_reason(ws, policy, passes, level, subject, again()) or uncovered)


def _better_reason(
    ws: Workspace, policy: Policy, passes: list[Approval], level: str, subject: Subject, again: Step
) -> Gap | None:
    """Why this tree has no pass, where rebut knows more than which files are not covered."""
    base, head = subject.base, subject.head
    last = ws.reviews.last_round(head=head)
    if last and last.report and (last.base, last.policy) == (base, policy.id) and last.verdict == "waiting":
        return Gap(last.report.reasons[0], last.report.next, waiting=True)
    if last and last.report and (last.base, last.policy) == (base, policy.id) and last.verdict == "inconclusive":
        return Gap(sentences([Message("gate.was-inconclusive"), last.report.reasons[0]]), last.report.next or [again])
    if head in chains(base, passes):
        needs = Message("gate.needs-profile", level=level)
        if policy.gate.independent:
            needs = Message("gate.needs-independent", needs=needs)
        if policy.gate.exact:
            needs = Message("gate.needs-exact", needs=needs)
        return Gap(Message("gate.below-policy", needs=needs), [again])
    if ws.reviews.has_other_approvals(policy.id, head):
        return Gap(Message("gate.other-policy"), [again])
    return None


def _passed(report: GateReport, passes: list[Approval], policy: Policy) -> GateReport:
    reason = Message("gate.passed") if passes else Message("gate.no-change")
    if carried := any(approval.carried for approval in passes):
        reason = Message("gate.carried")
    reasons: list[Text] = [reason]
    over = passes[-1].over if passes else []
    if over:
        reasons = [
            sentences([Message("gate.carried-over", files=over), Message("gate.rebased-too") if carried else ""])
        ]
    less_independent = any(approval.by_host or approval.by_author for approval in passes)
    level, wanted = assurance_of(passes), policy.gate.level
    if level and len({assurance_of([approval]) for approval in passes}) > 1:
        reasons.append(Message("gate.weakest", n=len(passes)))
    # Each pass was given under this policy, so one below its level was excused from it.
    if passes and level and ASSURANCES.index(level) < ASSURANCES.index(wanted):
        reasons.append(Message("gate.level-excused", level=NAMES[wanted]))
    report = replace(report, carried=carried or bool(over), carried_over=over)
    return replace(report, reasons=reasons, level=level, less_independent=less_independent)
