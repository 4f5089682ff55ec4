"""The gate for what `git push` is about to send."""

from collections.abc import Iterator
from typing import NamedTuple

from rebut.core.errors import UserError
from rebut.core.report import GateReport
from rebut.flows.gate import gate
from rebut.flows.workspace import Workspace


class Push(NamedTuple):
    local: str
    oid: str
    remote_ref: str


def parse_pushes(text: str) -> list[Push]:
    # The local side is as the user typed it, and may hold spaces.
    rows = [line.rsplit(" ", 3) for line in text.splitlines() if line.strip()]
    if any(len(row) != 4 for row in rows):
        raise UserError("This is not what git gives a pre-push hook; to judge a commit, run `rebut gate --rev REF`.")
    return [Push(*row[:3]) for row in rows]


def refusals(ws: Workspace, remote: str, pushes: list[Push]) -> Iterator[tuple[str, GateReport]]:
    """Each ref is judged by the commit that it will point to: a pass covers whatever was committed on the way."""
    git = ws.repo.git
    for push in pushes:
        if not push.oid.strip("0") or push.remote_ref.startswith("refs/notes/"):
            continue
        commit = git.maybe("rev-parse", "-q", "--verify", "--end-of-options", f"{push.oid}^{{commit}}")
        is_tag = push.remote_ref.startswith("refs/tags/")
        if is_tag and not (commit and git.line("rev-list", "-1", commit, "--not", f"--remotes={remote}")):
            continue
        commit = commit or ws.repo.commit(push.oid)
        # By name where that is safe, as the default branch has another base than the rest.
        named = push.local.startswith("refs/") and git.maybe("rev-parse", f"{push.local}^{{commit}}") == commit
        report = gate(ws, rev=push.local if named else commit)
        if report.verdict != "pass":
            yield push.remote_ref, report
