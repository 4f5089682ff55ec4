"""Review a fixed tree afresh, without changing the state of the user's own review."""

from collections.abc import Sequence
from dataclasses import replace

from rebut.core import lifecycle
from rebut.core.profiles import PROFILES
from rebut.core.progress import Progress
from rebut.core.report import Report
from rebut.core.rounds import ASIDE, Round
from rebut.git.base import NAME_THE_BASE
from rebut.messages import Message
from rebut.project.changes import load_change, trusted_tree
from rebut.project.rerun import again_here
from rebut.project.workspace import Workspace, unread
from rebut.review import pipeline
from rebut.review.options import Options
from rebut.review.records import last_round
from rebut.review.work import policy_for, target_of
from rebut.tracking import anchors


def review(
    ws: Workspace, options: Options, current: Round, tree: str, ids: Sequence[str], progress: Progress
) -> Report:
    """From the same base, so it reads the reviewed and the fixed files. Its pass counts once the fix is applied."""
    assert current.report
    target = replace(target_of(current), head=tree, thread=ASIDE + tree, label=Message("fix.label"))
    frozen = ws.repo.diff(current.base, current.head).by_path
    target.left_out = [entry for entry in current.report.coverage if entry.path not in frozen]
    target.unknown_base = next((gap.reason for gap in current.gaps if NAME_THE_BASE in gap.steps), None)
    profile = current.report.profile if PROFILES[current.report.profile].roles else "quick"
    asked = replace(options, target=target, profile=profile, recheck=list(ids), criteria=current.criteria)
    fresh = pipeline.review(ws, replace(asked, again=again_here(ws, current), follows=current), progress)
    _fingerprint_by_fix(ws, current, fresh)
    return fresh


def is_complete(ws: Workspace, fresh: Report) -> bool:
    """A review can block before everyone has answered, and with a file unread."""
    if unread(fresh.coverage):
        return False
    is_read = fresh.verdict in ("pass", "block") and bool(fresh.reviewers)
    return (is_read or is_undone(fresh)) and last_round(ws, fresh.review).complete


def is_undone(fresh: Report) -> bool:
    """The fix takes the work back to its base. That leaves findings to rule on, and nothing to read."""
    return fresh.target.kind == "change" and fresh.target.base == fresh.target.head


def _fingerprint_by_fix(ws: Workspace, current: Round, fresh: Report) -> None:
    """A new finding on the fix's own lines must stand only in trees that hold the fix."""
    policy, trusted = policy_for(ws, current.shared, current.scope), trusted_tree(ws, current.shared, current.scope)
    the_fix = load_change(ws, policy, trusted, current.head, fresh.target.head)[0]
    with ws.db.transaction():
        for finding in ws.reviews.findings(current.scope):
            if finding.history.reviews == [fresh.review] and finding.line in the_fix.diff.added(finding.file or ""):
                tied = lifecycle.Fingerprinted(anchors.fingerprint(finding, the_fix))
                ws.reviews.save_findings(current.scope, [lifecycle.apply(finding, tied)])
