"""A forge in the user's settings. Only these, and the two that everyone knows, are ever sent a token."""

import os
from dataclasses import field
from typing import Literal
from urllib.parse import urlsplit

from rebut.config.address import ranges_fault, url_fault
from rebut.core.network import Scope
from rebut.core.record import dataclass
from rebut.messages import Message

STORE_KEY = "REBUT_STORE_KEY"
_API_PATHS = {"github": "/api/v3", "gitlab": "/api/v4", "gitea": "/api/v1"}


@dataclass(frozen=True)
class Site:
    kind: Literal["github", "gitlab", "gitea"]
    url: str
    token_env: str | None = None
    """It has no default: the token for github.com must not go to another GitHub."""
    api_url: str | None = None
    network: Scope = "public"
    proxy: str | None = None
    timeout: float = 60
    allow_ranges: list[str] = field(default_factory=list)

    @property
    def root(self) -> str:
        return self.url.rstrip("/")

    @property
    def api(self) -> str:
        usual = "https://api.github.com" if self.root == "https://github.com" else self.root + _API_PATHS[self.kind]
        return (self.api_url or usual).rstrip("/")

    @property
    def key_variables(self) -> list[str]:
        return [self.token_env] if self.token_env else []

    @property
    def token(self) -> str:
        return os.environ.get(self.token_env or "", "").strip()


KNOWN = (Site("github", "https://github.com", "GITHUB_TOKEN"), Site("gitlab", "https://gitlab.com", "GITLAB_TOKEN"))


def site_fault(site: Site) -> Message | None:
    if site.token_env and not site.token_env.isidentifier():
        return Message("settings.needs-token-variable")
    if not 0 < site.timeout < float("inf"):
        return Message("settings.needs-timeout")
    if set("@?#") & set(site.url + (site.api_url or "")):
        return Message("settings.credentials-in-address")
    given = {"url": site.url, "api_url": site.api_url, "proxy": site.proxy}
    if fault := next(filter(None, (url_fault(key, url) for key, url in given.items() if url is not None)), None):
        return fault
    if fault := ranges_fault(site.allow_ranges):
        return fault
    plain = any(urlsplit(url).scheme == "http" for url in (site.url, site.api))
    return Message("settings.needs-https") if plain and site.network == "public" else None
