"""Post to a provider under the network rules: no redirects, no proxy from the environment, an address in scope."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import get_args

import httpx

from rebut.config.settings import Provider
from rebut.core.network import Scope, scope_of
from rebut.models.request import Failure

CONNECT_SECONDS = 30
# rebut never poses as another client. A compressed body could not be bounded before it is unpacked.
_HEADERS = {"Content-Type": "application/json", "User-Agent": "rebut", "Accept-Encoding": "identity"}


@contextmanager
def post(provider: Provider, url: str, headers: dict[str, str], body: bytes) -> Iterator[httpx.Response]:
    timeout = httpx.Timeout(provider.timeout, connect=CONNECT_SECONDS)
    try:
        named = httpx.URL(url)
        headers = {**_HEADERS, "Host": named.netloc.decode(), **headers}
        # Loading the certificates takes longer than a whole local request.
        verify = named.scheme == "https" or (provider.proxy or "").startswith("https")
        proxy = _checked_proxy(provider, named.host)
        with httpx.Client(trust_env=False, proxy=proxy, timeout=timeout, verify=verify) as client:
            response = _connect(client, provider, named, headers, body)
            try:
                yield response
            finally:
                response.close()
    except (httpx.ReadTimeout, httpx.WriteTimeout):
        raise Failure("timeout", f"it was silent for {provider.timeout:g} s") from None
    except (httpx.InvalidURL, UnicodeError):
        raise Failure("error", "its `base_url` or `proxy` is no valid address; correct it") from None
    except (httpx.HTTPError, OSError) as error:
        raise Failure("connection", f"the connection to {named.host} failed ({str(error) or 'reset'})") from None


def _connect(
    client: httpx.Client, provider: Provider, url: httpx.URL, headers: dict[str, str], body: bytes
) -> httpx.Response:
    # The checked address itself is connected to, so a second look-up cannot swap it. A proxy looks names up itself.
    *others, last = [url.host] if provider.proxy else _fitting(url.host, _look_up(url.host), [provider.network])

    def send(address: str) -> httpx.Response:
        extensions = {} if provider.proxy else {"sni_hostname": url.host}
        request = client.build_request(
            "POST", url.copy_with(host=address), headers=headers, content=body, extensions=extensions
        )
        return client.send(request, stream=True)

    for address in others:
        try:
            return send(address)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            continue
    return send(last)


def _checked_proxy(provider: Provider, host: str) -> httpx.URL | None:
    """A proxy may be in any scope, and looks names up itself. An address that is spelt out can still be checked."""
    if not provider.proxy:
        return None
    try:
        spelt = _look_up(host, socket.AI_NUMERICHOST)
    except socket.gaierror:
        spelt = []
    if spelt:
        _fitting(host, spelt, [provider.network])
    proxy = httpx.URL(provider.proxy)
    addresses = _fitting(proxy.host, _look_up(proxy.host), get_args(Scope))
    # Over TLS its name is needed, and its certificate shows who answers. Local proxies often listen on IPv4 alone.
    return proxy if proxy.scheme == "https" else proxy.copy_with(host=min(addresses, key=lambda found: ":" in found))


def _look_up(host: str, flags: int = 0) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)
    return list(dict.fromkeys(str(info[4][0]) for info in found))


def _fitting(host: str, found: list[str], scopes: Sequence[Scope]) -> list[str]:
    if fitting := [address for address in found if scope_of(address) in scopes]:
        return fitting
    if scope := scope_of(found[0]):
        remedy = f'set `network = "{scope}"` for it if that is meant'
        raise Failure("error", f"{host} is at {found[0]}, which is not {scopes[0]}; {remedy}")
    raise Failure("error", f"{host} is at {found[0]}, and no provider may use such an address")
