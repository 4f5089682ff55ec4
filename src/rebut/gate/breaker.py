"""A tripped breaker stops reviews of its line of work until a person decides."""

from dataclasses import replace

from rebut.core.breaker import MEANINGS, MORE_ROUNDS
from rebut.core.errors import UserError
from rebut.core.report import Report, Usage
from rebut.core.rounds import Round
from rebut.core.verdict import Gap, Step, blockers
from rebut.git.branches import earlier_names
from rebut.git.target import REPOSITORY, branch_thread, read_policy
from rebut.messages import Message, Text, sentences
from rebut.project.workspace import Workspace


class HaltedError(UserError):
    """`report` is that of the round which tripped the breaker, with the verdict `waiting`."""

    def __init__(self, halted: Round) -> None:
        assert halted.report
        reason = reason_for(halted, halted.report)
        super().__init__(sentences([reason, Message("breaker.see-choices")]))
        self.report = replace(halted.report.judged([Gap(reason, [], waiting=True)]), calls=[], usage=Usage())


def halt_on(ws: Workspace, thread: str, head: str, scope: str = REPOSITORY) -> Round | None:
    """The round whose breaker stopped this work, even if its branch has since been renamed or copied."""
    halted = [each for each in ws.reviews.halted() if each.scope == scope]
    own = next((each for each in halted if each.thread == thread), None)
    return own or next((each for each in halted if is_same_work(ws, each, thread, head)), None)


def is_same_work(ws: Workspace, other: Round, thread: str, head: str) -> bool:
    """Whether a round of another branch is about this work: that branch was renamed, or its code is here."""
    return _renamed(ws, other, thread) or (other.report is not None and _has_its_work(ws, other, head))


def refuse_if_halted(ws: Workspace, thread: str, head: str, scope: str) -> None:
    if halted := halt_on(ws, thread, head, scope):
        raise HaltedError(halted)


def reason_for(halted: Round, report: Report) -> Text:
    assert report.breaker
    stopped = Message("breaker.stopped", round=halted.number, why=MEANINGS[report.breaker])
    until = Message("breaker.escalated") if halted.choice == "escalate" else Message("breaker.until-decided")
    return sentences([stopped, until])


def choices(report: Report) -> list[Step]:
    assert report.retrospective
    back = min(report.retrospective.best_round, report.round - 1)
    options = {
        "continue": Message("breaker.continue", n=MORE_ROUNDS),
        "accept": Message("breaker.accept"),
        f"rollback {back}": Message("breaker.rollback", round=back),
        "escalate": Message("breaker.escalate"),
    }
    advised = report.retrospective.recommended
    ordered = sorted(options.items(), key=lambda option: option[0].split()[0] != advised)
    return [Step(f"rebut decide {choice}", why, "person") for choice, why in ordered]


def _renamed(ws: Workspace, halted: Round, thread: str) -> bool:
    if not thread.startswith("branch:") or not ws.repo.branch:
        return False
    return any(halted.thread == branch_thread(name) for name in earlier_names(ws.repo, ws.repo.branch))


def _has_its_work(ws: Workspace, halted: Round, head: str) -> bool:
    from rebut.tracking.fingerprints import follow

    assert halted.report
    view = ws.view(head, read_policy(ws.repo, halted.shared if ws.repo.has(halted.shared) else ws.repo.empty_tree))
    blocking = blockers(halted.report.findings, halted.report.fail_on)
    return head == halted.head or any(follow(ws.repo, view, finding).has_change for finding in blocking)
