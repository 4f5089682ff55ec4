"""The one base that `review` and `gate` share."""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rebut.core.errors import UserError
from rebut.core.verdict import Step
from rebut.git.branches import LOCAL, REMOTE, Branches, earlier_names, name_of, reflog, remote_of
from rebut.git.repo import Repo
from rebut.messages import Message

Pin = Callable[[Callable[[], str]], str]
"""Returns the commit that rebut stored at its first run, or "". At that run, its argument supplies the commit."""

_USUAL_NAMES = ("main", "master", "trunk", "develop", "development")
_RELEASE = r"(releases?|rel|stable|support|maint|maintenance)[/_-]v?\d[\d.x]*|v?\d+\.[\d.x]+|\d[\d.x-]*-stable"
# People also give these names to branches of their own.
_OFTEN_SHARED = ("dev", "devel", "next", "canary", "stable")
# The branch that a pull request is for, in GitHub's and Gitea's Actions, GitLab, Bitbucket, Azure, Jenkins, Buildkite.
_CI_TARGETS = (
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "CHANGE_TARGET",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
)
NAME_THE_BASE = Step("git config rebut.base BRANCH", Message("git.name-the-base"), "person")


class NoMergeBaseError(UserError):
    pass


class UnknownBaseError(NoMergeBaseError):
    def __init__(self) -> None:
        super().__init__(Message("git.unknown-base"))


class Parent(NamedTuple):
    """The branch of work in progress that another is stacked on."""

    name: str
    commit: str


class _Reference(NamedTuple):
    ref: str | None
    """What the work is compared with. None on a default branch that no remote has."""
    others: Sequence[str] = ()
    """The long-lived branches that the work may have been cut from instead."""
    named: bool = False


def shared_base(
    repo: Repo, pin: Pin, named: str | None = None, rev: str | None = None, idle: Callable[[], bool] = lambda: False
) -> str | None:
    """The commit that the work on `rev` (default: HEAD) starts from; None if it starts from nothing.

    `named` is a commit, or the id of the empty tree for nothing.
    `idle` says whether the files under review are exactly those of that commit.
    """
    tip = repo.commit(rev) if rev else repo.head
    if named:
        return None if named == repo.empty_tree else merge_base(repo, repo.commit(named), tip, named)
    branch, branches = rev.removeprefix(LOCAL) if rev and rev != "HEAD" else repo.branch, Branches(repo)
    try:
        reference, others, _ = _reference(branches, branch)
    except UnknownBaseError:
        reference = None
        pin(lambda: _only_branch(branches))
    fork = None
    if reference and tip:
        fork = _fork(branches, branch, tip, reference, others, lambda: bool(rev) or idle())
    if reference and not reference.startswith(LOCAL):
        return fork
    # The default branch is only local, so all that was committed to it since rebut's first run counts as work.
    pinned = pin(lambda: _first_sight(repo, reference))
    # A new name for one of the default branch's commits gets that commit's verdict.
    if fork and (fork != tip or not idle()):
        return fork
    if not pinned or not tip:
        return None
    # After an amended first commit nothing is shared, and all that is there counts as new.
    return tip if pinned == tip else repo.git.maybe("merge-base", pinned, tip)


def stacked_on(repo: Repo, start: str | None, head: str) -> Parent | None:
    """Where the current branch's own work starts, if that is after the shared base `start` and before the tree `head`.

    A review reads from there. The gate still asks for passes from `start`, since nobody may have read the parent.
    """
    if not start or not repo.branch or start == repo.head or _is_long_lived(repo.branch):
        return None
    branches = Branches(repo)
    if not (source := branches.source(repo.branch)):
        return None
    try:
        reference, others, named = _reference(branches, repo.branch)
    except UnknownBaseError:
        return None
    # What was committed to a local `main` goes to the remote with this branch.
    if named or not reference or name_of(source) in map(name_of, [reference, *others]):
        return None
    # The fork point is found also after the parent was amended or rebased.
    fork = repo.git.maybe("merge-base", "--fork-point", source, "HEAD") or repo.git.maybe("merge-base", source, "HEAD")
    work = _commits(repo, "HEAD", start)
    if not fork or fork not in work or fork in branches.made_on(repo.branch, work) or repo.tree_of(fork) == head:
        return None
    # Once it has merged a later base, the way from the parent holds other people's work.
    return Parent(name_of(source), fork) if repo.git.maybe("merge-base", start, fork) == start else None


def merge_base(repo: Repo, other: str, tip: str | None, name: str) -> str:
    found = repo.git.maybe("merge-base", other, tip) if tip else other
    if not found:
        shallow = repo.git.maybe("rev-parse", "--is-shallow-repository") == "true"
        remedy = Message("git.unshallow") if shallow else Message("git.pass-base")
        raise NoMergeBaseError(Message("git.no-merge-base", name=name, remedy=remedy))
    return found


def default_trees(repo: Repo) -> list[str]:
    """Those of the default branch's latest commits."""
    try:
        reference = _reference(Branches(repo), None).ref if repo.in_git and repo.head else None
    except UserError:
        return []
    return repo.git.line("log", "--first-parent", "-1000", "--format=%T", reference, "--").split() if reference else []


def _fork(
    branches: Branches, branch: str | None, tip: str, reference: str, others: Sequence[str], idle: Callable[[], bool]
) -> str:
    repo = branches.repo
    fork = repo.git.maybe("merge-base", reference, tip)
    later = _later_fork(branches, branch, tip, fork, others) if others and fork != tip else None
    if later == tip and idle():
        # Unless this branch was just cut from that one, it may be a pull request from it.
        names = name_of(reference), name_of((branch and branches.source(branch)) or "")
        later = _later_fork(branches, branch, tip, fork, [r for r in others if remote_of(r) and name_of(r) in names])
    return later or fork or merge_base(repo, reference, tip, reference.removeprefix(REMOTE).removeprefix(LOCAL))


def _later_fork(
    branches: Branches, branch: str | None, tip: str, fork: str | None, others: Sequence[str]
) -> str | None:
    """The newest commit after `fork` that one of `others` stood at. Merging this work into them does not move it."""
    git, work = branches.repo.git, _commits(branches.repo, tip, fork)
    # This walk ends where the work does, and the next one goes through all that the others have added.
    unshared = git.line("rev-list", "--count", tip, "--stdin", stdin=_revisions([], [fork, *others]))
    if int(unshared) == len(work):
        return None
    theirs = set(git.line("rev-list", "--first-parent", "--stdin", stdin=_revisions(others, [fork])).split())
    theirs -= branches.made_on(branch, work) if branch else set()
    return next((commit for commit in work if commit in theirs), None)


def _commits(repo: Repo, tip: str, since: str | None) -> dict[str, str]:
    """Each with its first parent, the newest first."""
    rows = repo.git.line("rev-list", "--date-order", "--parents", "--stdin", stdin=_revisions([tip], [since]))
    return {commit: parents.partition(" ")[0] for commit, _, parents in (r.partition(" ") for r in rows.splitlines())}


def _revisions(wanted: Sequence[str], without: Sequence[str | None]) -> bytes:
    return os.fsencode("".join(f"{row}\n" for row in (*wanted, *(f"^{each}" for each in without if each))))


def _first_sight(repo: Repo, reference: str | None) -> str:
    """The default branch's commit; or the one before, where a branch has only just been merged into it."""
    ref = reference or (repo.branch and LOCAL + repo.branch)
    if not ref or not repo.head:
        return repo.head or ""
    log = reflog(repo, ref)
    merges = next((n for n, row in enumerate(log) if not row.startswith(("merge ", "commit (merge)"))), 0)
    return repo.commit(f"{ref}@{{{merges}}}" if merges else ref)


def _reference(branches: Branches, branch: str | None) -> _Reference:
    if chosen := branches.repo.git.maybe("config", "rebut.base"):
        if not branches.copies(chosen):
            return _Reference(_fixed(branches.repo, chosen), named=True)
        return _all_copies(branches, chosen, branch)._replace(named=True)
    if target := _ci_target(branches, branch):
        return _Reference(target, named=True)
    if branch and (tracked := _tracked(branches, branch)):
        return _Reference(tracked, _long_lived(branches, tracked, branch))
    default = _default_name(branches)
    if branch and (branch == default or _is_shared(branches, branch)):
        return _all_copies(branches, branch, branch)
    reference = branches.copies(default)[0]
    others = _long_lived(branches, reference, branch)
    return _Reference(reference, [*others, *_cut_from(branches, branch, [reference, *others])])


def _default_name(branches: Branches) -> str:
    remote = {name_of(ref) for ref in branches.refs if ref.startswith(REMOTE)}
    heads = [ref for ref in branches.remote_defaults() if name_of(ref) in _USUAL_NAMES or _has_all(branches.repo, ref)]
    for name in (*map(name_of, heads), *_USUAL_NAMES):
        # A `develop` that the remote lacks is as likely to be someone's own branch.
        if branches.copies(name) and (name in remote or not remote or not name.startswith("develop")):
            return name
    raise UnknownBaseError


def _only_branch(branches: Branches) -> str:
    """A repository's only branch is its default one, whatever its name."""
    repo = branches.repo
    if not repo.branch or branches.refs.keys() - {LOCAL + repo.branch}:
        raise UnknownBaseError
    return _first_sight(repo, None)


def _all_copies(branches: Branches, name: str, branch: str | None) -> _Reference:
    """In a fork, either `origin` or `upstream` may lag."""
    first, *rest = branches.copies(name)
    if first == f"{LOCAL}{branch}":
        return _Reference(None)
    return _Reference(first, [ref for ref in rest if remote_of(ref) in ("origin", "upstream")])


def _fixed(repo: Repo, chosen: str) -> str:
    """`rebut.base` may also be a remote's branch, a tag or a commit, but nothing that moves with the work."""
    moves = chosen.startswith(("HEAD", "@", LOCAL)) or not {"~", "^", "{"}.isdisjoint(chosen)
    if moves or not repo.git.maybe("rev-parse", "-q", "--verify", "--end-of-options", f"{chosen}^{{commit}}"):
        raise UserError(Message("git.bad-base-setting", name=chosen))
    return chosen


def _ci_target(branches: Branches, branch: str | None) -> str | None:
    name = next(filter(None, map(os.environ.get, _CI_TARGETS)), "").removeprefix(LOCAL)
    if not name or name == branch:
        return None
    found = next(filter(remote_of, branches.copies(name)), None)
    # On a branch, this may be another repository than the pull request's.
    if not found and not branches.repo.branch:
        raise NoMergeBaseError(Message("git.target-not-fetched", name=name))
    return found


def _tracked(branches: Branches, branch: str) -> str | None:
    """The branch of another name that this one tracks, unless that is only its own copy."""
    upstream = branches.upstream(branch)
    if upstream not in branches.refs or (name := name_of(upstream)) == branch or branch in _USUAL_NAMES:
        return None
    if name in _USUAL_NAMES:
        return branches.copies(name)[0] if upstream.startswith(LOCAL) else upstream
    return None if name in earlier_names(branches.repo, branch) or branches.was_pushed_to(upstream) else upstream


def _cut_from(branches: Branches, branch: str | None, known: list[str]) -> list[str]:
    """The remote's branch that this one was made from and tracked, until `git push -u` made it track its own copy."""
    remote = {ref for ref in branches.refs if remote_of(ref) and name_of(ref) not in (branch, "HEAD")}
    source = branches.source(branch) if branch and remote - set(known) else None
    return [source] if source in remote and source not in known and not branches.was_pushed_to(source) else []


def _long_lived(branches: Branches, reference: str, branch: str | None) -> list[str]:
    """Any other remote may be a contributor's, or where this work is deployed. Local ones count where none is used."""
    remotes = {remote_of(reference), "origin", "upstream"}
    defaults = {name_of(ref) for ref in branches.remote_defaults() if remote_of(ref) == "upstream"}
    found = [
        ref
        for ref in branches.refs
        if remote_of(ref) in remotes and ref != reference and (name := name_of(ref)) != branch
        if _is_long_lived(name)
        or (name in defaults and remote_of(ref) == "upstream")
        or (name in _OFTEN_SHARED and remote_of(ref) and not branches.began_here(ref))
    ]
    # Two long-lived branches must not each count the same work as the other's.
    if branch in _USUAL_NAMES:
        return [ref for ref in found if name_of(ref) == name_of(reference)]
    return [ref for ref in found if name_of(ref) in _USUAL_NAMES] if branch and _is_long_lived(branch) else found


def _is_long_lived(name: str) -> bool:
    return name in _USUAL_NAMES or bool(re.fullmatch(_RELEASE, name))


def _is_shared(branches: Branches, branch: str) -> bool:
    """Whether it is a long-lived branch that the remote had already. One that was begun here is this clone's work."""
    if not (_is_long_lived(branch) or branch in _OFTEN_SHARED):
        return False
    copy = next(iter(branches.copies(branch)), LOCAL)
    return bool(remote_of(copy)) and not branches.began_here(copy)


def _has_all(repo: Repo, ref: str) -> bool:
    """A clone of a single branch calls that branch the default, whatever it is."""
    return "*" in (repo.git.maybe("config", "--get-all", f"remote.{remote_of(ref)}.fetch") or "")
