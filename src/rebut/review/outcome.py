"""All that follows from a round's findings and gaps: the verdict, the next steps, the trend and a breaker."""

from dataclasses import replace

from rebut.core import breaker
from rebut.core.report import Report
from rebut.core.rounds import Round, final_state, summary_of
from rebut.core.verdict import Gap, Step, blockers, doubts
from rebut.gate import waivers
from rebut.gate.breaker import choices, reason_for
from rebut.git.command import GitError
from rebut.messages import Message
from rebut.project.rerun import fix_command, with_run, without
from rebut.project.workspace import Workspace, unread
from rebut.review.setbacks import look_back


def settled(ws: Workspace, current: Round, report: Report) -> Round:
    """The round with this report, judged."""
    gaps = list({gap.reason: gap for gap in current.gaps}.values())
    subject = replace(report.target, evidence="limited" if unread(report.coverage) else "complete")
    report = replace(report, target=subject, level=current.assurance).judged(gaps)
    report.waivers = [*waivers.of_findings(report.findings), *waivers.of_paths(ws, current.head)]
    report.next = _next(current, report, gaps)
    _add_trend(ws, current, report)
    current = replace(current, report=report, halted=bool(report.breaker) and current.choice != "accept")
    if current.halted:
        report.reasons.append(reason_for(current, report))
        report.next = choices(report)
    elif report.state == "blocked" and current.choice != "accept":
        report.reasons.append(Message("verdict.last-round", n=current.limit))
        report.next = [Step(f"{current.again} --new", Message("verdict.step-new-review"))]
    return current


def _next(current: Round, report: Report, gaps: list[Gap]) -> list[Step]:
    again, verdict, findings, fail_on = current.again, report.verdict, report.findings, report.fail_on
    steps = [step for gap in gaps if gap.waiting or verdict != "waiting" for step in gap.steps]
    if verdict == "block":
        run = not current.ran and any(f.needs_run for f in blockers(findings, fail_on))
        steps.insert(0, Step(with_run(again) if run else again, Message("verdict.step-once-fixed")))
        if any(finding.proven for finding in blockers(findings, fail_on)):
            steps.append(Step(fix_command(again), Message("verdict.step-fix")))
    if verdict != "waiting":
        undecided = doubts(findings, fail_on) + blockers(findings, fail_on)
        if any(f.note and current.head in f.history.asked_in for f in undecided):
            steps.append(Step(f"{again} --retry", Message("verdict.step-retry")))
        elif doubts(findings, fail_on) and not steps:
            steps.append(Step(without(again, "--no-verify"), Message("verdict.step-verify")))
    if verdict == "pass" and current.live and current.base != current.shared:
        steps.append(Step("rebut gate", Message("verdict.step-gate")))
    return list({step.command: step for step in reversed(steps)}.values())[::-1]


def _add_trend(ws: Workspace, current: Round, report: Report) -> None:
    others = [each for each in reversed(ws.reviews.rounds(review=current.review)) if each.id != current.id]
    earlier = {each.number: each.report.rounds[-1] for each in others if each.report and each.number < current.number}
    trend = [earlier[number] for number in sorted(earlier)]
    now = summary_of(current, report, trend)
    now.changed = _changed(ws, trend[-1].head, current.head) if trend else []
    report.rounds = trend = [*trend, now]
    report.decisions = sorted((d for each in (*others, current) for d in each.decisions), key=lambda d: d.round)
    report.warnings = breaker.warnings(trend, report.decisions)
    latest = all(each.number <= current.number for each in others)
    goes_on = current.choice in ("continue", "rollback")
    # A fix that only a run can see must not trip the breaker, which would then forbid that run.
    unseen = not current.ran and any(f.needs_run for f in blockers(report.findings, report.fail_on))
    counts = current.complete and latest and not goes_on and not unseen
    report.breaker = breaker.tripped(trend, report.decisions) if counts else None
    report.retrospective = look_back(ws, report) if report.breaker else None
    report.state = final_state(current, report)


def _changed(ws: Workspace, before: str, head: str) -> list[str]:
    try:
        return [file.path for file in ws.repo.diff(before, head).files]
    except GitError:
        # `git gc` has deleted that tree.
        return []
