"""Where the last review stands."""

from collections import Counter
from dataclasses import field, replace

from rebut.core.approval import Assurance
from rebut.core.record import dataclass
from rebut.core.report import SCHEMA, Breaker, Call, Fallback, Report, State, Usage
from rebut.core.rounds import Round
from rebut.core.routing import unanswered
from rebut.core.verdict import Step, Verdict
from rebut.gate.breaker import HaltedError, is_same_work
from rebut.gate.check import gate
from rebut.git.freeze import freeze_work_tree
from rebut.git.target import INDEX, REPOSITORY, WORK_TREE, thread_of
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


def round_here(ws: Workspace) -> Round | None:
    """The round that says where the checked-out work stands. Another branch's counts only if its work is here."""
    if not ws.reviews.last_thread():
        return None
    if halted := halt_here(ws):
        return halted
    last = shown_round(ws)
    if not last.thread.startswith("branch:") or last.thread == (thread := thread_of(ws.repo)):
        return last
    here = freeze_work_tree(ws.repo).tree
    return last if is_same_work(ws, last, thread, here) or _is_carried(ws, last) else None


def report_now(ws: Workspace, current: Round) -> Report:
    """As the round now stands: stopped by its breaker, stale, or with its pass carried over harmless edits."""
    return HaltedError(current).report if current.halted else carried_report(ws, current)


def carried_report(ws: Workspace, current: Round) -> Report:
    """A pass is not stale while the gate carries it."""
    report = current_report(ws, current)
    return _carried(ws, current, report) if current.verdict == "pass" and report.target.evidence == "stale" else report


def beyond(ws: Workspace, current: Round, report: Report) -> list[Text]:
    """Why the gate is shut all the same, after a pass of only a part of the work."""
    is_part = current.live != WORK_TREE or current.base != current.shared
    if report.verdict != "pass" or current.scope != REPOSITORY or not is_part or not ws.repo.in_git:
        return []
    now = gate(ws)
    return [] if now.verdict == "pass" else now.reasons


def _is_carried(ws: Workspace, other: Round) -> bool:
    return other.verdict == "pass" and other.live == WORK_TREE and report_now(ws, other).verdict == "pass"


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
    current = round_here(ws)
    if running or is_running(ws):
        look = Step("rebut status", Message("review.step-status"))
        return Status(SCHEMA, "inconclusive", [Message("review.running")], [look], running=True), None
    if current is None:
        begin = Step("rebut review", Message("review.step-begin"))
        return Status(SCHEMA, "inconclusive", [Message("review.nothing-reviewed")], [begin]), None
    go_on = [Step(again_here(ws, current), Message("review.step-go-on"))]
    if current.report is None:
        return Status(SCHEMA, "inconclusive", [Message("review.not-ended")], go_on, current.review), None
    report = report_now(ws, current)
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
