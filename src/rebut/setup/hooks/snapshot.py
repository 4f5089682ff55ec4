"""The state of a work tree when a turn begins, and what the turn has changed in it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from rebut.core.errors import UserError, explained
from rebut.core.plain import digest
from rebut.git.freeze import freeze_work_tree
from rebut.git.repo import Repo
from rebut.messages import Text
from rebut.store import folders

# The entries of git's reflog that made a commit.
_COMMITTED = re.compile(r"commit|cherry-pick|revert|am:|[^:]*(\((pick|reword|squash|fixup|continue)\):|: Merge made)")


@dataclass
class Snapshot:
    files: str = ""
    """Differs when a file does, also one that is left out of the frozen tree."""
    branches: dict[str, str] = field(default_factory=dict)
    """The commit of each."""
    idle: list[str] = field(default_factory=list)
    """The branches that no work tree has checked out."""
    moves: int = 0
    """How many entries the reflog of HEAD has."""
    clean: bool = False
    error: Text | None = None


def snapshot(root: Path) -> Snapshot:
    try:
        repo = Repo(root, folders.state_folder())
        repo.require_git()
        tree, left_out = freeze_work_tree(repo)
        listed = repo.git.line("for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)", "refs/heads")
        rows = [row.split(" ", 2) for row in listed.split("\n") if row.startswith("refs/")]
        unread = [entry.path for entry in left_out if entry.status == "failed"]
        return Snapshot(
            digest(tree, [(path, _stamp(root / path)) for path in unread]),
            {ref: commit for ref, commit, _ in rows},
            [ref for ref, _, checked_out in rows if not checked_out],
            len(_reflog(repo, "HEAD")),
            not unread and tree == repo.tree_of(repo.head),
        )
    except (UserError, OSError) as error:
        return Snapshot(error=explained(error))


def changed(repo: Repo, before: Snapshot | None, now: Snapshot) -> list[str | None]:
    """What the gate has to judge: None for the work tree, and each branch that got a commit and was then left."""
    if before is None:
        # It is new, or the turn's beginning was not seen. A fresh clone is nobody's work yet.
        return [] if now.clean and now.moves and not _commits(repo, now.moves) else [None]
    moved = [ref for ref in now.idle if now.branches[ref] != before.branches.get(ref)]
    left = [ref for ref in moved if _got_commit(repo, ref, before.branches.get(ref))]
    return [*[None] * (now.files != before.files), *left]


def start_of_pushed(repo: Repo, before: Snapshot | None, now: Snapshot, base: str | None) -> str | None:
    """Where the turn's commits begin, if a push has made them part of the base, so that the gate would miss them."""
    for commit in _commits(repo, now.moves - (before.moves if before else 0)) if base else []:
        if repo.git.maybe("merge-base", commit, str(base)) == commit:
            return repo.git.maybe("rev-parse", "-q", "--verify", "--short=12", f"{commit}^") or repo.empty_tree
    return None


def _commits(repo: Repo, moves: int) -> list[str]:
    """Those that the last moves of HEAD made, the oldest first."""
    return [commit for commit, made in reversed(_reflog(repo, "HEAD")[: max(moves, 0)]) if made]


def _got_commit(repo: Repo, ref: str, old: str | None) -> bool:
    """A branch also moves when it is fetched or made from another."""
    log = _reflog(repo, ref)
    return not log or any(made for _, made in takewhile(lambda entry: entry[0] != old, log))


def _reflog(repo: Repo, ref: str) -> list[tuple[str, bool]]:
    """The newest first: where it went, and whether that made the commit."""
    rows = (repo.git.maybe("log", "-g", "--format=%H %gs", ref, "--") or "").split("\n")
    return [(commit, bool(_COMMITTED.match(text))) for commit, _, text in (r.partition(" ") for r in rows if r)]


def _stamp(path: Path) -> object:
    with suppress(OSError):
        found = os.lstat(path)
        return found.st_size, found.st_mtime_ns
    return None
