"""Open a pull request: find its forge, pin its base and head, and fetch them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from rebut.config.forges import KNOWN
from rebut.core.anchor import locate
from rebut.core.errors import UserError
from rebut.core.pull import Pull, Thread
from rebut.forges.address import Address, address_of, projects_at
from rebut.forges.api import understood
from rebut.forges.fetch import fetch
from rebut.forges.forge import Forge
from rebut.forges.gitea import Gitea
from rebut.forges.github import GitHub
from rebut.forges.gitlab import GitLab
from rebut.git.target import Target, commits_between
from rebut.git.tree import split_lines
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.store import folders

_FORGES: dict[str, Callable[[Address], Forge]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}


@dataclass
class Opened:
    address: Address
    forge: Forge
    pull: Pull
    target: Target
    """Its `base` and `head` are trees that `ws.repo` can read."""
    queued: str | None = None
    """The commit that a merge queue made of it, if that is what is reviewed."""


def pull_with_threads(ws: Workspace, ref: str, *, anywhere: bool = True) -> tuple[Opened, list[Thread]]:
    """`ref` is a number or a URL. What the threads say is other people's text, and not masked."""
    opened = open_pull(ws, ref, anywhere=anywhere)
    return opened, threads_of(ws, opened)


def open_pull(ws: Workspace, ref: str, queue: str | None = None, *, anywhere: bool = True) -> Opened:
    """`queue` is a merge queue's range. Unless `anywhere`, the project has to be one of this repository's remotes."""
    address = _address(ws, ref, anywhere)
    forge = _FORGES[address.site.kind](address)
    with understood(address.site):
        pull = forge.pull()
    if queue is not None and not re.fullmatch(r"[0-9a-f]{40}\.\.[0-9a-f]{40}", queue):
        raise UserError(Message("pull.bad-queue-range"))
    first, last = queue.split("..") if queue else (pull.base, pull.head)
    with ws.lock("fetch"):
        git = fetch(ws.repo, address, first, last)
    if not (start := git.maybe("merge-base", first, last)):
        raise UserError(Message("pull.no-common-commit", url=pull.url, branch=pull.into))
    base, head = (git.line("rev-parse", f"{commit}^{{tree}}") for commit in (start, last))
    label, thread = (
        Message("pull.label", number=pull.number, commit=last[:8]),
        f"{'queue' if queue else 'pull'}:{pull.url.lower()}",
    )
    target = Target("change", label, base, head, base, thread, between=commits_between(git, start, last)[0])
    target.base_commit = start
    target.purpose = f"{pull.title}\n\n{pull.description}".replace("\r\n", "\n").strip()
    return Opened(address, forge, pull, target, last if queue else None)


def threads_of(ws: Workspace, opened: Opened) -> list[Thread]:
    """Each at the line where its code now is."""
    with understood(opened.address.site):
        threads = opened.forge.threads()
    head = ws.repo.tree(opened.target.head)
    return [
        replace(each, line=locate(split_lines(head.text(each.file) or ""), each.quote, each.line))
        if each.file and each.line and each.quote.strip()
        else each
        for each in threads
    ]


def _address(ws: Workspace, ref: str, anywhere: bool) -> Address:
    sites = [*ws.settings.forges.values(), *KNOWN]
    rows = ws.repo.git.fields("config", "-z", "--get-regexp", r"^remote\..*\.url$", ok=(0, 1))
    urls = {key.removeprefix("remote.").removesuffix(".url"): url for key, _, url in (r.partition("\n") for r in rows)}
    address = address_of(ref, sites, urls, str(folders.settings_file()))
    own = [(site, project.lower()) for site, project in projects_at(sites, list(urls.values()))]
    if not anywhere and (address.site, address.project.lower()) not in own:
        raise UserError(Message("pull.not-a-remote", project=address.project))
    if not re.fullmatch(r"[!-~]*", address.site.token):
        raise UserError(Message("pull.bad-token", variable=address.site.token_env))
    return address
