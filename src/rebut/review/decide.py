"""A person answers a breaker."""

import shlex
from pathlib import Path

from rebut.core.errors import UserError
from rebut.core.report import Choice, Decision, Report
from rebut.core.rounds import Round
from rebut.core.verdict import Step
from rebut.git.edits import patch_between
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.review.records import current_report, halt_here, tree_now
from rebut.review.updates import locked, updated


def decide(
    ws: Workspace, choice: Choice, back_to: int | None = None, why: str = "", review: str | None = None
) -> Report:
    ws.require_person(Message("breaker.to-decide"))
    if (choice == "rollback") != (back_to is not None):
        raise UserError(Message("breaker.round-needs-rollback"))
    with locked(ws, _halted(ws, review)) as current:
        if not current.halted:
            raise UserError(Message("breaker.just-decided"))
        decision = Decision(choice, current.number, ws.mask(why), back_to)
        if back_to is not None:
            decision.patch = str(_write_patch(ws, current, back_to))
        current.decisions.append(decision)
        if choice in ("continue", "rollback"):
            current.limit = None
        report = current_report(ws, updated(ws, current))
    if decision.patch:
        report.next = [rollback_of(ws, decision), *report.next]
    return report


def rollback_of(ws: Workspace, decision: Decision) -> Step:
    command = shlex.join(["git", "-C", str(ws.repo.root), "apply", decision.patch or ""])
    return Step(command, Message("breaker.step-apply-rollback", round=decision.back_to))


def _halted(ws: Workspace, review: str | None) -> Round:
    waiting = [each for each in ws.reviews.halted() if review in (None, each.review)]
    if not waiting:
        raise UserError(Message("breaker.not-stopped", review=review) if review else Message("breaker.none-stopped"))
    if found := waiting[0] if review or len(waiting) == 1 else halt_here(ws):
        return found
    raise UserError(Message("breaker.several-stopped", reviews=[each.review for each in waiting]))


def _write_patch(ws: Workspace, current: Round, number: int) -> Path:
    assert current.report
    tree = next((each.head for each in current.report.rounds[:-1] if each.round == number), None)
    if tree is None:
        raise UserError(Message("breaker.no-such-round", round=number, last=current.number - 1))
    if not ws.repo.has(tree):
        raise UserError(Message("breaker.round-gone", round=number))
    named = [] if current.report.target.kind == "change" else [entry.path for entry in current.report.coverage]
    # On another branch the work tree holds other work, which the patch must not undo.
    here = halt_here(ws)
    start = tree_now(ws, current) if here and here.id == current.id else current.head
    patch = patch_between(ws.repo, start, tree, *named)
    if not patch:
        raise UserError(Message("breaker.already-there", round=number))
    path = ws.repo.folder / f"rollback-{current.review}-{current.number}-to-{number}.patch"
    path.write_bytes(patch)
    return path
