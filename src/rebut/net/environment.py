"""What the environment says about the way out. Its certificate authorities are trusted; its proxy is only offered."""

import os
import re
import ssl
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass_environment  # type: ignore[attr-defined]

import certifi

from rebut.config.forges import Site
from rebut.config.provider import Provider
from rebut.core.network import CERTIFICATE_VARIABLES
from rebut.messages import Message


def authorities() -> ssl.SSLContext:
    """The public authorities, and those of this machine, where a company installs its own."""
    context = ssl.create_default_context(cafile=certifi.where())
    context.load_default_certs()
    # Python 3.13 turned this on. It refuses the authorities of many company proxies, which curl and browsers accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    # A relative path would lead into the repository under review.
    for path in filter(Path.is_absolute, (Path(os.environ.get(name, "")) for name in CERTIFICATE_VARIABLES)):
        # Another program's variable may be stale.
        with suppress(OSError):
            context.load_verify_locations(*((None, path) if path.is_dir() else (path,)))
    return context


def proxy_offer(route: Provider | Site, url: str) -> Message | None:
    """The setting that would use the proxy which other programs take to `url`, with no credentials in it."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or route.proxy or route.network == "loopback" or proxy_bypass_environment(parts.netloc, proxies):
        return None
    credentials, _, host = re.sub(r"^\w+://", "", proxy).rpartition("@")
    scheme = "https" if proxy.lower().startswith("https://") else "http"
    setting = f'proxy = "{scheme}://{"USER:PASSWORD@" if credentials else ""}{host.partition("/")[0]}"'
    return Message("net.set-http-proxy" if proxy.lower().startswith("socks") else "net.set-proxy", setting=setting)
