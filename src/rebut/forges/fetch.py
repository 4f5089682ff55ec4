"""Fetch a pull request's commits into rebut's own object folder."""

import base64
import os
import re
from functools import partial
from urllib.parse import urlsplit

from rebut.core import secrets
from rebut.core.errors import UserError
from rebut.forges.address import Address
from rebut.git.command import Git, GitError
from rebut.git.repo import Repo
from rebut.messages import Message
from rebut.net.http import NetError, addresses_of


def fetch(repo: Repo, address: Address, base: str, head: str) -> Git:
    """Returns a git that knows their whole history, which the user's clone may not."""
    if not all(re.fullmatch("[0-9a-f]{40}", commit) for commit in (base, head)):
        raise UserError(Message("forge.no-commit", url=address.url))
    git = repo.git.with_env(GIT_DIR=repo.own_git_dir("pulls.git"))
    wanted = [base, head]
    if not repo.in_git or _is_partial(repo):
        # There is no whole history to borrow. Refs of rebut's own then keep the next fetch small.
        git = git.with_env(GIT_DIR=repo.own_git_dir("whole.git"), GIT_ALTERNATE_OBJECT_DIRECTORIES="")
        wanted = [f"+{base}:refs/base/{address.number}", f"+{head}:refs/head/{address.number}"]
    options = ("-q", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules")
    try:
        git.with_env(**_environment(address)).run("fetch", *options, address.clone_url, *wanted)
    except (GitError, NetError) as error:
        hide = partial(secrets.mask, known=list(filter(None, [address.site.token, _login(address)])))
        raise UserError(Message("forge.fetch-failed", url=address.url, said=error.detail).altered(hide)) from None
    return git


def _is_partial(repo: Repo) -> bool:
    return repo.is_partial or repo.git.maybe("rev-parse", "--is-shallow-repository") == "true"


def _login(address: Address) -> str:
    site = address.site
    user = "oauth2" if site.kind == "gitlab" else "x-access-token"
    return site.token and base64.b64encode(f"{user}:{site.token}".encode()).decode()


def _environment(address: Address) -> dict[str, str]:
    """Settings as variables, since anyone on the machine can read a command line."""
    site, http = address.site, f"http.{address.clone_url}"
    settings = [("protocol.version", "2"), (f"{http}.followRedirects", "false"), (f"{http}.proxy", site.proxy or "")]
    settings += [(f"{http}.lowSpeedLimit", "1"), (f"{http}.lowSpeedTime", str(max(1, round(site.timeout))))]
    if login := _login(address):
        header = f"{http}.extraHeader"
        settings += [("credential.helper", ""), (header, ""), (header, f"Authorization: Basic {login}")]
    if not site.proxy:
        url = urlsplit(site.root)
        host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
        if (found := addresses_of(site, host)) != [host]:
            checked = ",".join(f"[{each}]" if ":" in each else each for each in found)
            settings.append((f"{http}.curloptResolve", f"{host}:{port}:{checked}"))
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env = {"GIT_CONFIG_COUNT": str(first + len(settings)), "GIT_ASKPASS": ""}
    for number, (key, value) in enumerate(settings, first):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env
