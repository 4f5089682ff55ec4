"""A request under the network rules: no redirects, no proxy from the environment, an address in scope."""

import json
import re
import socket
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Literal, get_args

import httpx2

from rebut.config.forges import Site
from rebut.config.provider import Provider
from rebut.core.network import Scope, range_of, scope_of
from rebut.messages import Message, Text
from rebut.net.environment import authorities, proxy_offer

CONNECT_SECONDS = 30
# rebut never poses as another client. A compressed body could not be bounded before it is unpacked.
_HEADERS = {"Content-Type": "application/json", "User-Agent": "rebut", "Accept-Encoding": "identity"}
_UNKNOWN_AUTHORITY = r"CERTIFICATE_VERIFY_FAILED.*(self.signed|issuer certificate|first certificate)"


Route = Provider | Site
"""Whose `network`, `allow_ranges`, `proxy` and `timeout` apply."""


class NetError(Exception):
    def __init__(self, kind: Literal["timeout", "connection", "error"], detail: Text) -> None:
        super().__init__(detail)
        self.kind, self.detail = kind, detail


@contextmanager
def request(route: Route, method: str, url: str, headers: dict[str, str], body: bytes) -> Iterator[httpx2.Response]:
    timeout = httpx2.Timeout(route.timeout, connect=CONNECT_SECONDS)
    try:
        named = httpx2.URL(url)
        headers = {**_HEADERS, "Host": named.netloc.decode(), **headers}
        # Loading the certificates takes longer than a whole local request.
        trust = authorities() if named.scheme == "https" or (route.proxy or "").startswith("https") else None
        via = _checked_proxy(route, named.host)
        proxy = via and httpx2.Proxy(via, ssl_context=trust if via.scheme == "https" else None)
        client = httpx2.Client(trust_env=False, proxy=proxy, timeout=timeout, verify=trust or False)
        with client, closing(_connect(client, route, method, named, headers, body)) as response:
            yield response
    except (httpx2.ReadTimeout, httpx2.WriteTimeout):
        raise NetError(
            "timeout", _with(Message("net.silent", seconds=route.timeout), proxy_offer(route, url))
        ) from None
    except (httpx2.InvalidURL, UnicodeError):
        raise NetError("error", Message("net.invalid-address")) from None
    except (httpx2.HTTPError, OSError) as error:
        cause = Message("net.connection-failed", host=named.host, error=str(error) or Message("net.reset"))
        if re.search(_UNKNOWN_AUTHORITY, str(error)):
            raise NetError("error", _with(cause, Message("net.set-authority"))) from None
        if isinstance(error, httpx2.ProxyError) and str(error).startswith("407"):
            raise NetError("error", _with(cause, Message("net.set-proxy-login"))) from None
        raise NetError("connection", _with(cause, proxy_offer(route, url))) from None


def addresses_of(route: Route, host: str) -> list[str]:
    return _fitting(host, _look_up(host), [route.network], route.allow_ranges)


def _with(cause: Message, remedy: Message | None) -> Message:
    return Message("problem.phrase", cause=cause, remedy=remedy) if remedy else cause


def _connect(
    client: httpx2.Client, route: Route, method: str, url: httpx2.URL, headers: dict[str, str], body: bytes
) -> httpx2.Response:
    # The checked address itself is connected to, so a second look-up cannot swap it. A proxy looks names up itself.
    *others, last = [url.host] if route.proxy else addresses_of(route, url.host)

    def send(address: str) -> httpx2.Response:
        extensions = {} if route.proxy else {"sni_hostname": url.host}
        built = client.build_request(
            method, url.copy_with(host=address), headers=headers, content=body, extensions=extensions
        )
        return client.send(built, stream=True)

    for address in others:
        with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
            return send(address)
    return send(last)


def _checked_proxy(route: Route, host: str) -> httpx2.URL | None:
    """A proxy may be in any scope, and looks names up itself. A host given as an IP address can still be checked."""
    if not route.proxy:
        return None
    with suppress(socket.gaierror):
        _fitting(host, _look_up(host, socket.AI_NUMERICHOST), [route.network], route.allow_ranges)
    proxy = httpx2.URL(route.proxy)
    addresses = _fitting(proxy.host, _look_up(proxy.host), get_args(Scope), route.allow_ranges)
    # Over TLS its name is needed, and its certificate shows who answers. Local proxies often listen on IPv4 alone.
    return proxy if proxy.scheme == "https" else proxy.copy_with(host=min(addresses, key=lambda found: ":" in found))


def _look_up(host: str, flags: int = 0) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)
    return list(dict.fromkeys(str(info[4][0]) for info in found))


def _fitting(host: str, found: list[str], scopes: Sequence[Scope], ranges: list[str]) -> list[str]:
    if fitting := [address for address in found if scope_of(address) in scopes or range_of(address, ranges)]:
        return fitting
    # A VPN's range comes first: beside it there is often a private IPv6 address, which would open more.
    address = max(found, key=lambda each: (bool(range_of(each)), bool(scope_of(each))))
    if whole := range_of(address):
        cause = Message("net.in-vpn-range", host=host, address=address)
        raise NetError("error", _with(cause, Message("net.set-ranges", ranges=json.dumps([*ranges, whole]))))
    if scope := scope_of(address):
        cause = Message("net.out-of-scope", host=host, address=address, scope=scopes[0])
        raise NetError("error", _with(cause, Message("net.set-scope", scope=scope)))
    raise NetError("error", Message("net.forbidden-address", host=host, address=address))
