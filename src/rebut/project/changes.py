"""A change with its coverage."""

from rebut.config.policy import Policy
from rebut.core import reasons
from rebut.core.change import Covered
from rebut.git.change import Change
from rebut.git.coverage import classify
from rebut.git.target import REPOSITORY
from rebut.project.workspace import Workspace, excluded_by


def trusted_tree(ws: Workspace, shared: str, scope: str) -> str:
    """The tree that may call a file generated. Files that were named one by one are read whatever it says."""
    return shared if scope == REPOSITORY else ws.repo.empty_tree


def load_change(
    ws: Workspace, policy: Policy, trusted: str, base: str, head: str, left_out: list[Covered] | None = None
) -> tuple[Change, list[Covered]]:
    diff = ws.repo.diff(base, head)
    coverage = classify(diff, ws.repo.tree(trusted), excluded_by(policy), left_out or [])
    frozen = [entry for entry in coverage if entry.path in diff.by_path]
    summed_up = {
        e.path: e.reason for e in frozen if e.status == "skipped" and e.reason and e.reason in reasons.SUMMED_UP
    }
    files = [diff.by_path[entry.path] for entry in frozen if entry.status == "reviewed" or entry.path in summed_up]
    views = ws.view(base, policy), ws.view(head, policy)
    return Change(diff, *views, files, summed_up, ws.repo.tree(trusted)), coverage
