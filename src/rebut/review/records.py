"""Look at what is stored: the last report, its raw replies, and what the host still has to answer."""

import re
from contextlib import suppress
from dataclasses import replace

from rebut.core.claim import Claim
from rebut.core.errors import UserError
from rebut.core.record import dataclass
from rebut.core.report import Report
from rebut.core.rounds import ASIDE, Round
from rebut.core.verdict import Gap, Step
from rebut.gate.breaker import halt_on
from rebut.git.freeze import freeze_index, freeze_work_tree
from rebut.git.target import INDEX, WORK_TREE, thread_of
from rebut.messages import Message
from rebut.project.rerun import again_here, steps_here
from rebut.project.workspace import Workspace

_MOVED: dict[str | None, Message] = {
    WORK_TREE: Message("verdict.work-tree-changed"),
    INDEX: Message("verdict.index-changed"),
    None: Message("verdict.range-moved"),
}


@dataclass
class RawReply:
    id: str
    provider: str
    role: str
    stage: str
    outcome: str
    text: str


def last_round(ws: Workspace, review: str | None = None) -> Round:
    """Of the named review; else the last one, unless that was of another branch and this one has its own."""
    found = ws.reviews.last_round(review=review) if review else ws.reviews.last_round()
    if found and not review and found.thread.startswith("branch:") and found.thread != thread_of(ws.repo):
        found = ws.reviews.last_round(thread=thread_of(ws.repo)) or found
    if found is None:
        raise UserError(Message("review.unknown", review=review) if review else Message("review.none-yet"))
    return found


def shown_round(ws: Workspace, review: str | None = None) -> Round:
    return last_round(ws, review) if review else after_fix(ws, last_round(ws))


def after_fix(ws: Workspace, current: Round) -> Round:
    """The fresh review of a fix takes the place of the round, once it has passed and the files are the fixed ones."""
    newest = ws.reviews.last_round(project=ws.reviews.project)
    if newest and newest.thread.startswith(ASIDE) and newest.verdict == "pass" and tree_now(ws, current) == newest.head:
        return newest
    return current


def counted_rounds(ws: Workspace, review: str) -> list[Round]:
    """In their order, and of each number the last that has a report."""
    rounds = {each.number: each for each in reversed(ws.reviews.rounds(review=review)) if each.report}
    return [rounds[number] for number in sorted(rounds)]


def with_all_rounds(ws: Workspace, report: Report) -> Report:
    """After a rollback an earlier round is the current one again, and its own trend lacks those that followed."""
    later = [each.report for each in counted_rounds(ws, report.review) if each.report and each.number > report.round]
    decisions = later[-1].decisions if later else report.decisions
    return replace(report, rounds=[*report.rounds, *(each.rounds[-1] for each in later)], decisions=decisions)


def halt_here(ws: Workspace) -> Round | None:
    """The round whose breaker stopped the work that is in the work tree."""
    if not ws.repo.in_git or not ws.reviews.halted():
        return None
    return halt_on(ws, thread_of(ws.repo), freeze_work_tree(ws.repo).tree)


def tree_now(ws: Workspace, current: Round) -> str:
    """What the round was frozen from, as it now is."""
    if not current.live:
        with suppress(UserError):
            return ws.repo.tree_of(ws.repo.commit(current.tip)) if current.tip else current.head
        # The branch at which the range ended has been deleted.
        return current.head
    return (freeze_index if current.live == INDEX else freeze_work_tree)(ws.repo).tree


def work_now(ws: Workspace) -> list[str | None]:
    """Changes whenever a file, the branch or any ref does."""
    if not ws.repo.in_git:
        return []
    refs = ws.repo.git.line("for-each-ref", "--format=%(objectname)")
    return [freeze_work_tree(ws.repo).tree, ws.repo.branch, ws.repo.head, refs]


def current_report(ws: Workspace, current: Round) -> Report:
    """The round's report, marked as stale if what it was frozen from has changed since."""
    report = current.report
    if report is None:
        raise UserError(Message("review.unfinished"))
    report = replace(report, next=steps_here(ws, current, report.next))
    if report.platform and report.platform.moved:
        reason = Message("verdict.pull-changed")
    elif tree_now(ws, current) != current.head:
        reason = _MOVED[current.live]
    else:
        return report
    stale = report.judged([*current.gaps, Gap(reason, [])])
    return replace(
        stale,
        target=replace(report.target, evidence="stale"),
        reasons=[reason] if report.verdict == "pass" else [*report.reasons, reason],
        next=report.next
        if report.verdict == "block"
        else [Step(again_here(ws, current), Message("verdict.step-review-now"))],
    )


def is_claim_id(name: str) -> bool:
    return bool(re.fullmatch(r"C\d{1,4}", name, re.IGNORECASE))


def claim_named(current: Round, name: str) -> Claim:
    for claim in current.report.claims if current.report else ():
        if claim.id == name.upper():
            return claim
    raise UserError(Message("claims.unknown", id=name.upper()))


def sealed(report: Report) -> bool:
    """The host has yet to review, and may not see what the reviewers beside it said."""
    return any(call.stage == "review" and call.outcome == "waiting" for call in report.calls)


def raw_replies(ws: Workspace, current: Round) -> list[RawReply]:
    """As received, failed attempts too, apart from any verification."""
    calls = current.report.calls if current.report and not sealed(current.report) else []
    return [
        RawReply(call.id, call.provider, call.role, call.stage, attempt.outcome, attempt.reply["text"])
        for call in calls
        for attempt in ws.calls.attempts(call.id)
        if attempt.reply and attempt.reply["text"]
    ]
