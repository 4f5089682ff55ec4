"""Once a fix is applied, its fresh review becomes the latest round of the work that it mended."""

from dataclasses import replace

from rebut.core import lifecycle
from rebut.core.finding import Finding
from rebut.core.repair import Repair
from rebut.core.rounds import Round
from rebut.git.freeze import freeze_work_tree
from rebut.git.target import REPOSITORY, WORK_TREE
from rebut.project.workspace import Workspace
from rebut.review.approvals import record_approval
from rebut.review.options import Options
from rebut.review.outcome import settled
from rebut.review.records import last_round
from rebut.review.rounds import round_for
from rebut.review.work import Work, load_work, target_of
from rebut.tracking.fingerprints import follow


def adopt(ws: Workspace, current: Round, repair: Repair) -> Round:
    """No model is asked. The caller holds the lock of the work."""
    assert current.report and repair.review
    fresh = last_round(ws, repair.review.review)
    assert fresh.report
    work = load_work(ws, replace(target_of(current), head=fresh.head))
    place = round_for(work, Options(profile=current.profile, new=current.number == current.limit))
    is_work_tree = current.scope == REPOSITORY and ws.repo.in_git and freeze_work_tree(ws.repo).tree == fresh.head
    following = replace(
        fresh,
        id=place.id,
        review=place.review,
        number=place.number,
        thread=place.thread,
        stated=place.stated,
        limit=place.limit,
        decisions=place.decisions,
        author=current.author,
        live=WORK_TREE if is_work_tree else current.live,
        tip=None if is_work_tree else current.tip,
        again=current.again,
        folder=current.folder,
        approval=fresh.approval and replace(fresh.approval, review=place.review, thread=place.thread),
        repair=repair,
    )
    findings = _findings(work, current, fresh, following)
    subject = replace(fresh.report.target, label=current.report.target.label)
    report = replace(fresh.report, review=place.review, round=place.number, target=subject, findings=findings)
    with ws.db.transaction():
        ws.reviews.save_findings(current.scope, findings)
        ws.reviews.amend_round(replace(current, repair=None))
        following = settled(ws, following, report)
        ws.reviews.save_round(following)
        record_approval(ws, work.policy, following)
    return following


def _findings(work: Work, current: Round, fresh: Round, following: Round) -> list[Finding]:
    """Those of the fresh review, and the lesser ones of the round before, about which it was not asked."""
    assert current.report and fresh.report
    ws, seen = work.ws, {finding.id: finding for finding in fresh.report.findings}
    for name in dict.fromkeys([*seen, *(finding.id for finding in current.report.findings)]):
        stored = ws.reviews.finding(name)[0]
        # What was waived or ruled out while the fix waited stays so.
        if name not in seen or (seen[name].is_open and not stored.is_open and stored.status != "fixed"):
            seen[name] = follow(ws.repo, work.change.head, stored).finding
    events = (
        lifecycle.Adopted(fresh.key, following.key),
        lifecycle.Reported(following.review, following.number, following.thread),
    )
    return sorted((lifecycle.apply(finding, *events) for finding in seen.values()), key=Finding.order)
