"""The one base that `review` and `gate` share."""

from collections.abc import Callable

from rebut.core.errors import UserError
from rebut.target.repo import Repo

Pin = Callable[[str], str]
"""Takes the current commit, and returns the one that was current when rebut first looked. Empty for none."""

_USUAL_NAMES = ("main", "master", "trunk")


class NoMergeBaseError(UserError):
    pass


def shared_base(repo: Repo, pin: Pin, named: str | None = None, rev: str | None = None) -> str | None:
    """The commit that the work on `rev` (default: HEAD) starts from; None if it starts from nothing."""
    tip = repo.commit(rev) if rev else repo.head
    if named:
        return merge_base(repo, repo.commit(named), tip, named)
    if reference := _reference(repo, rev):
        return tip and merge_base(repo, reference, tip, reference.split("/", 2)[2])
    pinned = pin(repo.head or "")
    if not pinned or not tip:
        return None
    if pinned == tip:
        return tip
    # After an amended first commit nothing is shared, and all that is there counts as new.
    return repo.git.maybe("merge-base", pinned, tip)


def merge_base(repo: Repo, other: str, tip: str | None, name: str) -> str:
    found = repo.git.maybe("merge-base", other, tip) if tip else other
    if not found:
        shallow = repo.git.maybe("rev-parse", "--is-shallow-repository") == "true"
        remedy = "run `git fetch --unshallow`" if shallow else "pass --base with a commit that it descends from"
        raise NoMergeBaseError(f"This work has no merge base with {name}; {remedy}.")
    return found


def _reference(repo: Repo, rev: str | None) -> str | None:
    """The default branch, or on that branch its upstream. A remote's copy comes first: an agent can commit locally."""
    rows = repo.git.line(
        "for-each-ref", "--format=%(refname) %(symref) %(upstream)", "refs/heads", "refs/remotes/origin"
    )
    refs = {name: (symref, upstream) for name, symref, upstream in (row.split(" ") for row in rows.split("\n") if row)}
    remote_head = refs.get("refs/remotes/origin/HEAD", ("", ""))[0].removeprefix("refs/remotes/origin/")
    for name in filter(None, (remote_head, *_USUAL_NAMES)):
        local, remote = f"refs/heads/{name}", f"refs/remotes/origin/{name}"
        if local not in refs and remote not in refs:
            continue
        upstream = refs.get(local, ("", ""))[1]
        if upstream and (upstream in refs or repo.git.maybe("rev-parse", "-q", "--verify", upstream)):
            return upstream
        if remote in refs:
            return remote
        return None if name == repo.branch or rev in (name, local) else local
    upstream = refs.get(f"refs/heads/{repo.branch}", ("", ""))[1]
    return upstream if upstream in refs else None
