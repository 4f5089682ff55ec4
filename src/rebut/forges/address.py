"""From what the user named to a pull request on a forge that the user's settings know."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from rebut.config.forges import Site
from rebut.core.errors import UserError
from rebut.messages import Message

_PAGES = {"github": "pull", "gitlab": "-/merge_requests", "gitea": "pulls"}
_NAME = r"(?!\.\.?(?:/|$))[A-Za-z0-9_.][A-Za-z0-9_.-]*"
_NUMBER = "[1-9][0-9]{0,9}"


class Address(NamedTuple):
    site: Site
    project: str
    number: int

    @property
    def url(self) -> str:
        return f"{self.site.root}/{self.project}/{_PAGES[self.site.kind]}/{self.number}"

    @property
    def clone_url(self) -> str:
        return f"{self.site.root}/{self.project}.git"


def address_of(ref: str, sites: Sequence[Site], remotes: Mapping[str, str], settings: str) -> Address:
    """`remotes` has the URL for each name."""
    add = Message("forge.add-to-settings", settings=settings)
    if number := re.fullmatch(rf"[#!]?({_NUMBER})", ref.strip()):
        # In the clone of a fork, pull requests are at `upstream`. At any other remote, the number is another's.
        names = [name for name in ("upstream", "origin") if name in remotes][:1] or list(remotes)
        if len(names) != 1:
            raise UserError(Message("forge.no-remote"))
        if found := projects_at(sites, [remotes[names[0]]]):
            return Address(*found[0], int(number[1]))
        raise UserError(Message("forge.unknown-remote", name=names[0], remedy=add))
    if not re.match(r"https?://[^\s@/]+/\S+$", ref := ref.strip()):
        raise UserError(Message("forge.bad-reference"))
    for site in (known := [site for site in sites if ref.lower().startswith(f"{site.root.lower()}/")]):
        page = rf"/({_project(site)})/{_PAGES[site.kind]}/({_NUMBER})(?:[/?#].*)?"
        if match := re.fullmatch(page, ref[len(site.root) :]):
            return Address(site, match[1], int(match[2]))
    if known:
        raise UserError(Message("forge.not-a-pull-url", example=Address(known[0], "OWNER/NAME", 12).url))
    raise UserError(Message("forge.unknown-site", site="/".join(ref.split("/")[:3]), remedy=add))


def projects_at(sites: Sequence[Site], remotes: Sequence[str]) -> list[tuple[Site, str]]:
    return [(site, project) for remote in remotes for site in sites if (project := _project_at(site, remote))]


def _project_at(site: Site, remote: str) -> str | None:
    root = urlsplit(site.root)
    if web := re.fullmatch(r"https?://(?:[^/]*@)?(.+)", remote):
        start = f"{root.netloc}{root.path}/".lower()
        path = web[1][len(start) :] if web[1].lower().startswith(start) else ""
    else:
        ssh = re.fullmatch(r"ssh://(?:[^/]*@)?([^/:]+)(?::\d+)?/(.+)|(?:[^/]*@)?([^/:]+):/?(.+)", remote)
        path = (ssh[2] or ssh[4]) if ssh and (ssh[1] or ssh[3]).lower() == root.hostname else ""
    path = path.rstrip("/").removesuffix(".git")
    return path if re.fullmatch(_project(site), path) else None


def _project(site: Site) -> str:
    return rf"{_NAME}(?:/{_NAME}){'+' if site.kind == 'gitlab' else ''}"
