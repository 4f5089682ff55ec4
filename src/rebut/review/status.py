"""Where the last review stands."""

from collections import Counter
from dataclasses import dataclass, field, replace

from rebut.core.approval import Assurance
from rebut.core.report import SCHEMA, Breaker, Call, Fallback, Report, State, Usage
from rebut.core.rounds import Round
from rebut.core.routing import unanswered
from rebut.core.verdict import Step, Verdict
from rebut.gate.breaker import HaltedError
from rebut.gate.check import gate
from rebut.git.target import INDEX, REPOSITORY, thread_of
from rebut.messages import Message, Text
from rebut.project.rerun import again_here
from rebut.project.workspace import Workspace
from rebut.review.records import current_report, halt_here, shown_round


@dataclass
class Status:
    schema: int
    verdict: Verdict
    reasons: list[Text]
    next: list[Step]
    review: str | None = None
    round: int | None = None
    evidence: str | None = None
    less_independent: bool = False
    breaker: Breaker | None = None
    state: State | None = None
    open: list[str] = field(default_factory=list)
    missing: list[Call] = field(default_factory=list)
    running: bool = False
    fallbacks: list[Fallback] = field(default_factory=list)
    spent: dict[str, Usage] = field(default_factory=dict)
    """In the review's last `run`, and `today` in all projects."""
    level: Assurance | None = None
    claims: dict[str, int] = field(default_factory=dict)
    """How many are in each state."""
    tests_passed: int = 0


def status(ws: Workspace, *, running: bool = False) -> tuple[Status, Report | None]:
    """`running` is for a caller that has just begun a review, which may not hold its lock yet."""
    state, report = _standing(ws, running)
    state.spent = ({"run": report.usage} if report else {}) | {"today": ws.calls.today()}
    return state, report


def is_running(ws: Workspace) -> bool:
    return any(map(ws.is_locked, {thread_of(ws.repo), *ws.reviews.last_thread()}))


def _carried(ws: Workspace, passed: Round, stale: Report) -> Report:
    """The files have changed since the pass, which still holds if the gate carries it."""
    if passed.scope != REPOSITORY or passed.live in (None, INDEX) or not ws.repo.in_git:
        return stale
    now = gate(ws)
    if now.verdict != "pass" or not now.carried:
        return stale
    return replace(
        stale,
        verdict="pass",
        reasons=now.reasons,
        next=[],
        level=now.level,
        target=replace(stale.target, evidence=now.target.evidence),
    )


def _standing(ws: Workspace, running: bool) -> tuple[Status, Report | None]:
    last = ws.reviews.last_round() and shown_round(ws)
    if running or is_running(ws):
        look = Step("rebut status", Message("review.step-status"))
        return Status(SCHEMA, "inconclusive", [Message("review.running")], [look], running=True), None
    if last is None:
        begin = Step("rebut review", Message("review.step-begin"))
        return Status(SCHEMA, "inconclusive", [Message("review.nothing-reviewed")], [begin]), None
    current = halt_here(ws) or last
    go_on = [Step(again_here(ws, current), Message("review.step-go-on"))]
    if current.report is None:
        return Status(SCHEMA, "inconclusive", [Message("review.not-ended")], go_on, current.review), None
    report = HaltedError(current).report if current.halted else current_report(ws, current)
    if current.verdict == "pass" and report.target.evidence == "stale":
        report = _carried(ws, current, report)
    awaited = {asked.id for asked in ws.calls.awaited()}
    if report.verdict == "waiting" and not awaited and not current.halted:
        report.reasons, report.next = [Message("review.host-answered")], go_on
    state = Status(SCHEMA, report.verdict, report.reasons, report.next, report.review, report.round)
    if report.verdict != "waiting" and ws.calls.awaited(current.thread):
        state.next = [Step("rebut pending", Message("review.step-pending"), "host"), *state.next]
    state.breaker, state.state, state.fallbacks = report.breaker, report.state, report.fallbacks
    state.evidence, state.less_independent = report.target.evidence, report.less_independent
    state.level, state.tests_passed = report.level, report.tests_passed
    state.claims = dict(Counter(claim.state for claim in report.claims))
    state.open = [finding.id for finding in report.findings if finding.is_open]
    if report.verdict != "pass":
        state.missing = [*unanswered(report.calls, report.fallbacks), *(c for c in report.calls if c.id in awaited)]
    return state, report
