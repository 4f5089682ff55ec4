"""What git's refs and reflogs say of the branches: their copies, and where each came from."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from rebut.git.repo import Repo

LOCAL, REMOTE = "refs/heads/", "refs/remotes/"
_PUSHED, _CREATED = "update by push", "branch: Created from "
_COMMITTED = r"commit|cherry-pick|revert|am:|[^:]*: Merge made"


class Ref(NamedTuple):
    target: str
    """Of a symbolic ref."""
    upstream: str


class Branches:
    def __init__(self, repo: Repo) -> None:
        self.repo, self._reflog = repo, cache(partial(reflog, repo))
        rows = repo.git.line("for-each-ref", "--format=%(refname) %(symref) %(upstream)", LOCAL, REMOTE)
        self.refs = {name: Ref(*rest) for name, *rest in (row.split(" ") for row in rows.split("\n") if row)}

    def upstream(self, name: str) -> str:
        return self.refs[LOCAL + name].upstream if LOCAL + name in self.refs else ""

    def copies(self, name: str) -> list[str]:
        """The branches of that name. The remotes' come first, as an agent can commit to the local one."""
        upstream = self.upstream(name)
        found = [ref for ref, about in self.refs.items() if name_of(ref) == name and not about.target]
        return sorted(found, key=lambda ref: (ref.startswith(LOCAL), ref != upstream, ref != f"{REMOTE}origin/{name}"))

    def remote_defaults(self) -> list[str]:
        heads = sorted(
            (ref != f"{REMOTE}origin/HEAD", about.target) for ref, about in self.refs.items() if about.target
        )
        return [target for _, target in heads]

    def source(self, name: str) -> str | None:
        """The ref of another name that this branch was made from, if git remembers it and it is still there."""
        if LOCAL + name not in self.refs or not (first := self._reflog(LOCAL + name)[-1]).startswith(_CREATED):
            return None
        own = [name, *_moved_from(self._reflog(LOCAL + name))]
        given = _left_for(self._reflog, name, own) if first == f"{_CREATED}HEAD" else first.removeprefix(_CREATED)
        found = next((ref for ref in (given, f"{LOCAL}{given}", f"{REMOTE}{given}") if ref in self.refs), None)
        return found if found and name_of(found) not in own and not self.refs[found].target else None

    def was_pushed_to(self, ref: str) -> bool:
        return _PUSHED in self._reflog(ref)

    def began_here(self, ref: str) -> bool:
        """Whether a push from this clone created that remote's branch."""
        log = self._reflog(ref)
        # A clone logs nothing of the branches that it brings, but the first entry knows the value before it.
        return log[-1] == _PUSHED and not self.repo.git.maybe("rev-parse", "-q", "--verify", f"{ref}@{{{len(log)}}}")

    def made_on(self, name: str, first_parents: dict[str, str]) -> set[str]:
        """The commits that were made while this branch was checked out. `first_parents` has those that matter."""
        made = set()
        for row in self._reflog(LOCAL + name, "%H %gs") if LOCAL + name in self.refs else ():
            commit, _, action = row.partition(" ")
            if re.match(_COMMITTED, action):
                made.add(commit)
            elif rebased := re.search(r"\(finish\): .* onto (\w+)$", action):
                while commit in first_parents and commit != rebased[1]:
                    made.add(commit)
                    commit = first_parents[commit]
        return made


def name_of(ref: str) -> str:
    return ref.removeprefix(LOCAL) if ref.startswith(LOCAL) else ref.split("/", 3)[-1]


def remote_of(ref: str) -> str | None:
    return ref.split("/")[2] if ref.startswith(REMOTE) else None


def earlier_names(repo: Repo, branch: str) -> list[str]:
    """Of the branches that this one was renamed or copied from."""
    return _moved_from(reflog(repo, LOCAL + branch))


def _moved_from(log: list[str]) -> list[str]:
    moves = [row.split()[2] for row in log if row.startswith(("Branch: ren", "Branch: cop"))]
    return [name.removeprefix(LOCAL) for name in moves]


def created_from(repo: Repo, branch: str) -> str | None:
    """The branch that was left by `git checkout -b`, which takes uncommitted work along."""
    log = partial(reflog, repo)
    return _left_for(log, branch, [branch]) if log(LOCAL + branch)[-1] == f"{_CREATED}HEAD" else None


def reflog(repo: Repo, ref: str, form: str = "%gs") -> list[str]:
    """The newest entry comes first."""
    return (repo.git.maybe("log", "--walk-reflogs", "--date=unix", f"--format={form}", ref, "--") or "").split("\n")


def _left_for(log: Callable[[str, str], list[str]], branch: str, names: list[str]) -> str | None:
    """HEAD's reflog outlives a deleted branch, so the checkout has to fit where and when this one was created."""
    start, created = log(LOCAL + branch, "%H %gd")[-1].split()
    for row in reversed(log("HEAD", "%H %gd %gs")):
        match row.split():
            case [commit, when, "checkout:", "moving", "from", left, "to", name] if name in names:
                if commit == start and _seconds(when) >= _seconds(created):
                    return left
    return None


def _seconds(entry: str) -> int:
    """Of a name such as `HEAD@{1700000000}`."""
    return int(entry.rpartition("{")[2].removesuffix("}"))
