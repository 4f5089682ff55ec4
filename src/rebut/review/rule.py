"""The author answers a finding. What would open the gate goes to the verifier."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from rebut.core import lifecycle, rulings
from rebut.core.errors import UserError
from rebut.core.finding import AUTHOR, STATUS_NAMES, Finding, Quote, Ruling, Status, add_once
from rebut.core.lifecycle import apply
from rebut.core.progress import Progress, silent
from rebut.core.record import dataclass
from rebut.core.report import Call, Report
from rebut.core.verdict import Gap, Step
from rebut.gate.breaker import refuse_if_halted
from rebut.llm.options import ModelOptions
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.review.appeal import appeal
from rebut.review.records import current_report, tree_now
from rebut.review.rulings import may_be_caused
from rebut.review.updates import locked, round_with, updated
from rebut.review.work import Work, load_work, target_of
from rebut.tracking.fingerprints import closed, follow

Outcome = Literal["stands", "withdrawn", "upheld", "waiting", "inconclusive"]
"""The author's word `stands`, or the verifier has `withdrawn` or `upheld` the finding, or has not said."""


@dataclass
class Ruled:
    outcome: Outcome
    reason: Text
    finding: Finding
    report: Report
    calls: list[Call]
    next: list[Step]


def rule(
    ws: Workspace,
    name: str,
    status: Status,
    why: str,
    evidence: list[str],
    options: ModelOptions,
    progress: Progress = silent,
    *,
    retry: bool = False,
) -> Ruled:
    """`evidence` holds FILE:LINE. `options` only serve to choose and allow a verifier."""
    if not why.strip():
        raise UserError(Message("ruling.needs-reason"))
    with locked(ws, round_with(ws, ws.reviews.finding(name)[0])) as current:
        refuse_if_halted(ws, current.thread, current.head, current.scope)
        now, finding = tree_now(ws, current), ws.reviews.finding(name)[0]
        # A fix is judged on the files as they now are; all else on those that were reviewed, whose verdict it changes.
        work = load_work(ws, replace(target_of(current), head=now if status == "fixed" else current.head), progress)
        head, gate = work.target.head, work.policy.gate
        finding = follow(ws.repo, work.change.head, finding).finding
        answer = Ruling(status, AUTHOR, ws.mask(why.strip()), evidence=[_quote(work, now, each) for each in evidence])
        if not finding.is_open and finding.answer == answer:
            # `rebut answer` has gone on with this very command, and a program now repeats it.
            report = current_report(ws, current)
            return Ruled(*_outcome(finding, True, None), finding, report, [], report.next)
        caused = status == "deferred" and may_be_caused(work, finding)
        if refusal := rulings.why_refused(finding, answer, head, caused=caused):
            raise UserError(refusal)
        ws.repo.keep(current.shared, head)
        gap, calls = None, list[Call]()
        if appealed := rulings.needs_verifier(finding, answer, gate.fail_on, gate.final_say):
            finding, gap, calls = appeal(work, options, current, finding, answer, retry=retry)
        elif status == "fixed":
            finding = closed(ws.repo, work.change.head, finding, answer)
        else:
            finding = apply(finding, lifecycle.Ruled(answer, head))
        assert current.report
        add_once(current.requests, *(call.id for call in calls))
        known = {call.id for call in current.report.calls}
        current.report.calls += [call for call in calls if call.outcome == "ok" and call.id not in known]
        ws.calls.set_awaited(current.thread, [call.id for call in calls if call.outcome == "waiting"])
        report = current_report(ws, updated(ws, current, None if gap else finding))
        return Ruled(*_outcome(finding, appealed, gap), finding, report, calls, gap.steps if gap else report.next)


def _outcome(finding: Finding, appealed: bool, gap: Gap | None) -> tuple[Outcome, Text]:
    if gap:
        return "waiting" if gap.waiting else "inconclusive", gap.reason
    if not appealed:
        return "stands", Message("ruling.stands", id=finding.id, status=STATUS_NAMES[finding.status])
    if finding.is_open:
        return "upheld", Message("ruling.upheld", id=finding.id)
    return "withdrawn", Message("ruling.withdrawn", id=finding.id)


def _quote(work: Work, now: str, place: str) -> Quote:
    repo, view = work.ws.repo, work.change.head
    name, _, number = place.rpartition(":")
    if not name or not number.isdecimal():
        raise UserError(Message("ruling.not-a-place", place=place))
    path = next((path for path in (repo.relative(Path(name)), name) if path and view.lines(path)), None)
    if path is None:
        raise UserError(Message("ruling.not-a-file", file=name))
    if repo.tree(now).oid(path) != view.tree.oid(path):
        raise UserError(Message("ruling.file-changed", file=name))
    lines, line = view.lines(path) or [], int(number)
    if not 1 <= line <= len(lines) or not lines[line - 1].strip():
        raise UserError(Message("ruling.empty-line", file=name, line=line))
    return Quote(path, line, lines[line - 1].strip())
