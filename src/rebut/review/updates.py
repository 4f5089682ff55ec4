"""Bring a stored round up to date after a ruling, a waiver or a decision. No model is asked."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from rebut.core import lifecycle
from rebut.core.errors import UserError
from rebut.core.finding import HOST, Finding, Ruling
from rebut.core.lifecycle import apply
from rebut.core.report import Report
from rebut.core.rounds import Round
from rebut.gate.waivers import excused
from rebut.messages import Message
from rebut.project.rerun import again_here
from rebut.project.workspace import Workspace
from rebut.review import approvals
from rebut.review.outcome import settled
from rebut.review.records import last_round
from rebut.review.work import policy_for
from rebut.tracking.fingerprints import follow


@contextmanager
def locked(ws: Workspace, current: Round) -> Iterator[Round]:
    """The round as it is once no review of its work is running."""
    with ws.lock(current.thread):
        yield ws.reviews.last_round(id=current.id) or current


def round_with(ws: Workspace, finding: Finding) -> Round:
    """The round in which a finding is answered: the one that `show` prints, or else the last that had it."""
    shown = last_round(ws)
    review = shown.review if shown.review in finding.history.reviews else finding.history.reviews[-1]
    current = last_round(ws, review)
    if current.verdict in (None, "waiting"):
        raise UserError(Message("ruling.review-not-ended", id=finding.id, command=again_here(ws, current)))
    return current


def updated(ws: Workspace, current: Round, answered: Finding | None = None, *, is_leading: bool = True) -> Round:
    """Stores the round as it is after a ruling on `answered`, a waiver or a decision."""
    report, policy = current.report, policy_for(ws, current.shared, current.scope)
    assert report
    if answered:
        here = follow(ws.repo, ws.view(current.head, policy), answered).finding
        if answered.status == "fixed" and here.is_open:
            here = apply(here, lifecycle.Noted(Message("ruling.fixed-later")))
        if any(finding.id == here.id for finding in report.findings):
            here = apply(here, lifecycle.Reported(current.review, current.number, current.thread))
        findings = sorted([*(f for f in report.findings if f.id != here.id), here], key=Finding.order)
        current, report = _labelled(ws, current, replace(report, findings=findings), answered.ruling)
    coverage = excused(ws, report.coverage, current.head)
    ended = {f.id for f in report.findings if not f.is_open} | {e.path for e in coverage if e.status == "skipped"}
    gaps = [gap for gap in current.gaps if not gap.about or not ended.issuperset(gap.about)]
    with ws.db.transaction():
        ws.reviews.save_findings(current.scope, [answered] if answered else [])
        current = settled(ws, replace(current, gaps=gaps), replace(report, coverage=coverage))
        latest = ws.reviews.last_round(thread=current.thread)
        # An answer in an older review does not put that in the place of the branch's latest.
        is_latest = is_leading and latest and latest.review == current.review
        (ws.reviews.save_round if is_latest else ws.reviews.amend_round)(current)
        approvals.record_approval(ws, policy, current)
    return current


def show_answer_in(ws: Workspace, review: str, name: str) -> None:
    """A finding is answered in the latest review that has it. This brings an earlier one up to date too."""
    finding = ws.reviews.finding(name)[0]
    if review in finding.history.reviews and review != round_with(ws, finding).review:
        with locked(ws, last_round(ws, review)) as earlier:
            if earlier.verdict not in (None, "waiting"):
                updated(ws, earlier, finding, is_leading=False)


def _labelled(ws: Workspace, current: Round, report: Report, ruling: Ruling | None) -> tuple[Round, Report]:
    """Marks the review as less independent, if the host or the author's own model gave the ruling."""
    provider, approval = ws.settings.providers.get(ruling.by if ruling else ""), current.approval
    host = bool(ruling and ruling.by == HOST)
    own = bool(provider and provider.is_model(current.author or ws.settings.author))
    approval = approval and replace(approval, by_host=approval.by_host or host, by_author=approval.by_author or own)
    return replace(current, approval=approval), replace(report, less_independent=report.less_independent or host or own)
