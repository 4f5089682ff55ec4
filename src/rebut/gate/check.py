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
from rebut.core.verdict import Gap, Step, blockers, decide, doubts
from rebut.gate import waivers
from rebut.gate.breaker import halt_on, reason_for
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
    again = Step(" ".join(["rebut review", *_options(start, base_ref, rev, level)]), Message("gate.step-review"))
    left_out = [entry for entry in waivers.excused(ws, left_out, head) if not excluded_by(policy)(entry.path)]
    gaps = [Gap(Message("gate.unreadable", path=entry.path, why=entry.reason), []) for entry in unread(left_out)]
    subject = Subject(base, head, "limited" if gaps else "complete")
    if base == head and not rev:
        gaps += _besides_the_work_tree(repo, base, left_out)
    covered = _coverage(ws, policy, subject, level, again)
    if covered.gap:
        gaps.append(covered.gap if base_ref or rev else _with_parent(ws, policy, start, head, level, covered.gap))
    findings = _standing(ws, policy, head)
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
    if verdict != "block":
        return replace(report, next=[step for gap in gaps for step in gap.steps] or [again])
    command = again.command + " --run" * any(finding.needs_run for finding in findings)
    return replace(
        report, next=[Step("rebut show", Message("gate.step-show")), Step(command, Message("gate.step-once-fixed"))]
    )


def _with_parent(ws: Workspace, policy: Policy, start: str | None, head: str, level: str, gap: Gap) -> Gap:
    """A plain review leaves out the branch that this one is stacked on. If that has no pass, the step takes it in."""
    if gap.waiting or not start or not (parent := stacked_on(ws.repo, start, head)):
        return gap
    if ws.repo.tree_of(parent.commit) in chains(ws.repo.tree_of(start), _passes(ws, policy, level)[1]):
        return gap
    command = " ".join(["rebut review", *_options(start, start[:12], None, level)])
    step = Step(command, Message("gate.step-with-parent", branch=parent.name))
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
    findings = _standing(ws, Policy(), head)
    gap = Gap(reason, [NAME_THE_BASE])
    return GateReport(SCHEMA, *decide(findings, "P1", [gap]), Subject("", head), findings=findings, next=gap.steps)


def _besides_the_work_tree(repo: Repo, base: str, left_out: list[Covered]) -> list[Gap]:
    """The frozen files are the base's. That is "no change" only if nothing else differs either."""
    gaps = []
    if not repo.is_head(base):
        step = Step("rebut gate --rev HEAD", Message("gate.step-last-commit"))
        gaps.append(Gap(Message("gate.commit-differs"), [step]))
    elif repo.git.run("diff-index", "--cached", "--name-only", base):
        step = Step("rebut review --staged", Message("gate.step-index"))
        gaps.append(Gap(Message("gate.index-differs"), [step]))
    return gaps + only_secrets(left_out)


def _standing(ws: Workspace, policy: Policy, head: str) -> list[Finding]:
    """Findings that keep the gate shut, whichever review raised them, while their code is in this tree."""
    fail_on = policy.gate.fail_on
    stored = [f for f in ws.reviews.findings(REPOSITORY, fail_on) if f.is_open or f.status == "fixed"]
    there = _there(ws, policy, head, stored)
    return blockers(there, fail_on) + doubts(there, fail_on)


def _there(ws: Workspace, policy: Policy, head: str, findings: list[Finding]) -> list[Finding]:
    if not findings:
        return []
    from rebut.tracking.fingerprints import follow

    followed = (follow(ws.repo, ws.view(head, policy), finding) for finding in findings)
    return [each.finding for each in followed if each.there]


def _level(ws: Workspace, policy: Policy, base: str, head: str) -> str:
    if policy.gate.full_above is None:
        return policy.gate.require
    from rebut.git.coverage import classify, source_lines

    diff = ws.repo.diff(base, head)
    lines = source_lines(diff, classify(diff, diff.base, excluded_by(policy), []))
    return required_level(policy.gate.require, policy.gate.full_above, lines)


def _coverage(ws: Workspace, policy: Policy, subject: Subject, level: str, again: Step) -> _Coverage:
    base, head = subject.base, subject.head
    passes, usable = _passes(ws, policy, level)
    if (chain := chains(base, usable).get(head)) is not None:
        return _Coverage(chain, [])
    # A pass is carried if each changed file has the same old and new content here as it had there.
    contents = ws.repo.diff(base, head).contents()
    files, objections, fitting = sorted(contents), list[Text](), []
    for approval in usable[:_MOST_CARRIED]:
        reviewed = ws.reviews.contents(policy.id, approval)
        if others := differing(contents, reviewed):
            files = min(files, others, key=len)
            continue
        fitting.append(reviewed)
        agree, objections = (False, []) if not policy.gate.carries else _probes_agree(ws, policy, approval, subject)
        if agree:
            carried = replace(approval, base=base, head=head, between=[], carried=True)
            ws.reviews.save_approval(policy.id, carried, contents)
            return _Coverage([carried], [])
    if fitting and policy.gate.level != "read":
        objections = [Message("gate.not-carried", level=NAMES[policy.gate.level])]
    files = (differing(fitting[0], contents) or sorted(contents)) if fitting else files
    uncovered = Gap(sentences([*objections, Message("gate.no-pass", files=files)]), [again])
    return _Coverage([], files, _better_reason(ws, policy, passes, level, subject, again) or uncovered)


def _probes_agree(ws: Workspace, policy: Policy, approval: Approval, subject: Subject) -> tuple[bool, list[Text]]:
    from rebut.probes.static import probe_change, signal_key
    from rebut.project.changes import load_change

    probed = probe_change(load_change(ws, policy, subject.base, subject.base, subject.head)[0], policy)
    new = [s for probe, s in probed.signals if s.severity and signal_key(probe, s) not in approval.signals]
    said: list[Text] = [Message("gate.new-signal", title=ws.mask(s.title), file=s.file, line=s.line) for s in new[:3]]
    return not (new or probed.failed or probed.gaps), said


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
    less_independent = any(approval.by_host or approval.by_author for approval in passes)
    reasons: list[Text] = [reason]
    level, wanted = assurance_of(passes), policy.gate.level
    if level and len({assurance_of([approval]) for approval in passes}) > 1:
        reasons.append(Message("gate.weakest", n=len(passes)))
    # Each pass was given under this policy, so one below its level was excused from it.
    if passes and level and ASSURANCES.index(level) < ASSURANCES.index(wanted):
        reasons.append(Message("gate.level-excused", level=NAMES[wanted]))
    return replace(report, reasons=reasons, level=level, carried=carried, less_independent=less_independent)


def _options(start: str | None, base_ref: str | None, rev: str | None, level: str) -> list[str]:
    import shlex

    options = ["--base", base_ref] if base_ref else []
    if rev and start:
        options = ["--range", f"{start[:12]}..{rev}"]
    return [*map(shlex.quote, options), *(["--profile", level] if level not in ("probes", "quick") else [])]
