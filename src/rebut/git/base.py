"""The one base that `review` and `gate` share."""

from collections.abc import Callable
from typing import NamedTuple

from rebut.core.errors import UserError
from rebut.core.verdict import Step
from rebut.git.repo import Repo
from rebut.messages import Message

Pin = Callable[[Callable[[], str]], str]
"""Returns the commit that rebut stored at its first run, or "". At that run, its argument supplies the commit."""

_USUAL_NAMES = ("main", "master", "trunk", "develop", "development")
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"
NAME_THE_BASE = Step("git config rebut.base BRANCH", Message("git.name-the-base"), "person")


class NoMergeBaseError(UserError):
    pass


class UnknownBaseError(NoMergeBaseError):
    def __init__(self) -> None:
        super().__init__(Message("git.unknown-base"))


class _Ref(NamedTuple):
    target: str
    """Of a symbolic ref."""
    upstream: str


def shared_base(
    repo: Repo, pin: Pin, named: str | None = None, rev: str | None = None, idle: Callable[[], bool] = lambda: False
) -> str | None:
    """The commit that the work on `rev` (default: HEAD) starts from; None if it starts from nothing.

    `idle` says whether the files under review are exactly those of that commit.
    """
    tip = repo.commit(rev) if rev else repo.head
    if named:
        return merge_base(repo, repo.commit(named), tip, named)
    branch = rev.removeprefix(_LOCAL) if rev and rev != "HEAD" else repo.branch
    try:
        reference = _reference(repo, branch)
    except UnknownBaseError:
        reference = None
        pin(lambda: _only_branch(repo))
    if reference and not reference.startswith(_LOCAL):
        return tip and merge_base(repo, reference, tip, reference.removeprefix(_REMOTE))
    # The default branch is only local, so all that was committed to it since rebut's first run counts as work.
    pinned = pin(lambda: _first_sight(repo, reference))
    if reference and tip:
        fork = merge_base(repo, reference, tip, reference.removeprefix(_LOCAL))
        # A new name for one of the default branch's commits gets that commit's verdict.
        if fork != tip or not idle():
            return fork
    if not pinned or not tip:
        return None
    # After an amended first commit nothing is shared, and all that is there counts as new.
    return tip if pinned == tip else repo.git.maybe("merge-base", pinned, tip)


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
        reference = _reference(repo, None) if repo.in_git and repo.head else None
    except UserError:
        return []
    return repo.git.line("log", "--first-parent", "-1000", "--format=%T", reference, "--").split() if reference else []


def earlier_names(repo: Repo, branch: str) -> list[str]:
    """Of the branches that this one was renamed or copied from."""
    moves = [row.split()[2] for row in _reflog(repo, _LOCAL + branch) if row.startswith(("Branch: ren", "Branch: cop"))]
    return [name.removeprefix(_LOCAL) for name in moves]


def created_from(repo: Repo, branch: str) -> str | None:
    """The branch that was left by `git checkout -b`, which takes uncommitted work along."""
    if _reflog(repo, _LOCAL + branch)[-1] != "branch: Created from HEAD":
        return None
    moves = [row.split() for row in _reflog(repo, "HEAD") if row.startswith("checkout: moving from ")]
    return next((move[3] for move in reversed(moves) if move[-1] == branch), None)


def _first_sight(repo: Repo, reference: str | None) -> str:
    """The default branch's commit; or the one before, where a branch has only just been merged into it."""
    ref = reference or (repo.branch and _LOCAL + repo.branch)
    if not ref or not repo.head:
        return repo.head or ""
    log = _reflog(repo, ref)
    merges = next((n for n, row in enumerate(log) if not row.startswith(("merge ", "commit (merge)"))), 0)
    return repo.commit(f"{ref}@{{{merges}}}" if merges else ref)


def _reference(repo: Repo, branch: str | None) -> str | None:
    """What the work is compared with. None on a default branch that no remote has."""
    rows = repo.git.line("for-each-ref", "--format=%(refname) %(symref) %(upstream)", _LOCAL, _REMOTE)
    refs = {name: _Ref(*rest) for name, *rest in (row.split(" ") for row in rows.split("\n") if row)}
    if chosen := repo.git.maybe("config", "rebut.base"):
        return _default(refs, chosen, branch) if _copies(refs, chosen) else _fixed(repo, chosen)
    if branch and (parent := _parent(repo, refs, branch)):
        return parent
    remote = {_name(ref) for ref in refs if ref.startswith(_REMOTE)}
    for name in (*_remote_defaults(repo, refs), *_USUAL_NAMES):
        # A `develop` that the remote lacks is as likely to be someone's own branch.
        if _copies(refs, name) and (name in remote or not remote or not name.startswith("develop")):
            return _default(refs, name, branch)
    raise UnknownBaseError


def _only_branch(repo: Repo) -> str:
    """A repository's only branch is its default one, whatever its name."""
    refs = repo.git.line("for-each-ref", "--format=%(refname)", _LOCAL, _REMOTE).split()
    if not repo.branch or set(refs) - {_LOCAL + repo.branch}:
        raise UnknownBaseError
    return _first_sight(repo, None)


def _default(refs: dict[str, _Ref], name: str, branch: str | None) -> str | None:
    copy = _copies(refs, name)[0]
    return None if copy == f"{_LOCAL}{branch}" else copy


def _copies(refs: dict[str, _Ref], name: str) -> list[str]:
    """The branches of that name. The remotes' come first, as an agent can commit to the local one."""
    upstream = refs[_LOCAL + name].upstream if _LOCAL + name in refs else ""
    found = [ref for ref, about in refs.items() if _name(ref) == name and not about.target]
    return sorted(found, key=lambda ref: (ref.startswith(_LOCAL), ref != upstream, ref != f"{_REMOTE}origin/{name}"))


def _fixed(repo: Repo, chosen: str) -> str:
    """`rebut.base` may also be a remote's branch, a tag or a commit, but nothing that moves with the work."""
    moves = chosen.startswith(("HEAD", "@", _LOCAL)) or not {"~", "^", "{"}.isdisjoint(chosen)
    if moves or not repo.git.maybe("rev-parse", "-q", "--verify", "--end-of-options", f"{chosen}^{{commit}}"):
        raise UserError(Message("git.bad-base-setting", name=chosen))
    return chosen


def _parent(repo: Repo, refs: dict[str, _Ref], branch: str) -> str | None:
    """The branch of another name that this one tracks, unless that is only its own copy."""
    upstream = refs[_LOCAL + branch].upstream if _LOCAL + branch in refs else ""
    if upstream not in refs or (name := _name(upstream)) == branch or branch in _USUAL_NAMES:
        return None
    if name in _USUAL_NAMES:
        return _copies(refs, name)[0] if upstream.startswith(_LOCAL) else upstream
    return None if name in earlier_names(repo, branch) or "update by push" in _reflog(repo, upstream) else upstream


def _remote_defaults(repo: Repo, refs: dict[str, _Ref]) -> list[str]:
    heads = sorted((ref != f"{_REMOTE}origin/HEAD", about.target) for ref, about in refs.items() if about.target)
    return [_name(target) for _, target in heads if _name(target) in _USUAL_NAMES or _has_all_branches(repo, target)]


def _has_all_branches(repo: Repo, ref: str) -> bool:
    """A clone of a single branch calls that branch the default, whatever it is."""
    return "*" in (repo.git.maybe("config", "--get-all", f"remote.{ref.split('/')[2]}.fetch") or "")


def _name(ref: str) -> str:
    return ref.removeprefix(_LOCAL) if ref.startswith(_LOCAL) else ref.split("/", 3)[-1]


def _reflog(repo: Repo, ref: str) -> list[str]:
    """The newest entry comes first."""
    return (repo.git.maybe("log", "--walk-reflogs", "--format=%gs", ref, "--") or "").split("\n")
