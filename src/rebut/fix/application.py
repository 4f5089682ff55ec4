"""A fix that has been made: keep it with its round, and bring it into the user's files."""

from collections.abc import Sequence
from dataclasses import replace

from rebut.core.errors import UserError
from rebut.core.repair import Repair, chosen
from rebut.core.rounds import Round
from rebut.core.verdict import Step
from rebut.fix import work_tree
from rebut.fix.adoption import adopt
from rebut.gate.breaker import refuse_if_halted
from rebut.git.freeze import freeze_work_tree
from rebut.messages import Message
from rebut.project.rerun import again_here
from rebut.project.workspace import Workspace
from rebut.review.records import last_round
from rebut.review.updates import locked


def keep(ws: Workspace, current: Round, repair: Repair | None) -> None:
    """In the place of the round's last one. None discards that."""
    with ws.db.transaction():
        if stored := ws.reviews.last_round(id=current.id):
            ws.reviews.amend_round(replace(stored, repair=repair))


def latest(ws: Workspace, round_id: str) -> Round:
    """That round, unless its review has gone on since."""
    current = ws.reviews.last_round(id=round_id)
    if not current or last_round(ws, current.review).id != round_id:
        raise UserError(Message("fix.review-moved-on"))
    return current


def refuse_if_edited(ws: Workspace, current: Round, ids: Sequence[str]) -> None:
    """A fix starts from the reviewed files. Where those of its findings have been edited, it could not be applied."""
    if current.report and current.live:
        then, now = ws.repo.tree(current.head), ws.repo.tree(freeze_work_tree(ws.repo).tree)
        files = {finding.file for finding in chosen(current.report, ids, auto=False) if finding.file}
        if edited := sorted(path for path in files if then.oid(path) != now.oid(path)):
            raise UserError(Message("fix.edited-since", paths=edited))


def apply_kept(ws: Workspace, round_id: str, tree: str) -> Repair:
    """`tree` names the fix that the user has seen."""
    current = latest(ws, round_id)
    repair = current.repair
    if not repair or repair.tree != tree or repair.status != "fixed" or repair.applied:
        raise UserError(Message("fix.withdrawn"))
    refuse_if_halted(ws, current.thread, current.head, current.scope)
    return applied(ws, current, repair)


def applied(ws: Workspace, current: Round, repair: Repair) -> Repair:
    """Write an accepted fix, exactly as it is. No model is asked."""
    assert repair.status == "fixed" and repair.tree and repair.review
    with locked(ws, current) as current:
        try:
            wrote = work_tree.apply(ws, current.head, repair.tree)
        except work_tree.ConflictError as conflict:
            step = Step(again_here(ws, current), Message("fix.reviews-for-new-fix"))
            return replace(repair, status="conflict", reasons=[conflict.text], next=[step])
        repair = replace(repair, applied=True)
        return _told(ws, adopt(ws, current, repair), repair, wrote=wrote)


def repeated(ws: Workspace, current: Round, ids: Sequence[str], *, auto: bool) -> Repair | None:
    """The fix that led to this round, if the same is asked for again and it is still in the files."""
    if not (current.report and (repair := current.repair) and repair.applied and repair.review):
        return None
    if ids and {ws.reviews.finding(name)[0].id for name in ids} != set(repair.findings):
        return None
    if not ids and chosen(current.report, ids, auto=auto):
        return None
    now = ws.repo.tree(freeze_work_tree(ws.repo).tree if current.live else current.head)
    is_there = all(now.oid(path) == ws.repo.tree(current.head).oid(path) for path in repair.files)
    return _told(ws, current, repair, wrote=False) if is_there else None


def _told(ws: Workspace, following: Round, repair: Repair, *, wrote: bool) -> Repair:
    if following.verdict == "pass" and following.live:
        step = Step("rebut gate", Message("fix.asks-gate"))
    else:
        step = Step(again_here(ws, following), Message("fix.reviews-files"))
    said = Message("fix.applied" if wrote else "fix.applied-already")
    return replace(repair, reasons=[*repair.reasons, said], next=[step])
