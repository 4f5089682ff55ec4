"""Post to a provider under the network rules: no redirects, no proxy from the environment, an address in scope."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from rebut.config.settings import Provider
from rebut.core.network import scope_of
from rebut.models.request import Failure

CONNECT_SECONDS = 30


@contextmanager
def post(provider: Provider, url: str, headers: dict[str, str], body: bytes) -> Iterator[httpx.Response]:
    named = httpx.URL(url)
    headers = {"Content-Type": "application/json", "Host": named.netloc.decode(), **headers}
    timeout = httpx.Timeout(provider.timeout, connect=CONNECT_SECONDS)
    # Loading the certificates takes longer than a whole local request.
    verify = named.scheme == "https" or provider.proxy is not None
    try:
        with httpx.Client(trust_env=False, proxy=provider.proxy, timeout=timeout, verify=verify) as client:
            response = _connect(client, provider, named, headers, body)
            try:
                yield response
            finally:
                response.close()
    except (httpx.ReadTimeout, httpx.WriteTimeout):
        raise Failure("timeout", f"it was silent for {provider.timeout:g} s") from None
    except (httpx.HTTPError, OSError) as error:
        raise Failure("connection", f"the connection to {named.host} failed ({error or 'reset'})") from None


def _connect(
    client: httpx.Client, provider: Provider, url: httpx.URL, headers: dict[str, str], body: bytes
) -> httpx.Response:
    # The checked address itself is connected to, so a second look-up cannot swap it. A proxy looks names up itself.
    *others, last = [url.host] if provider.proxy else _addresses(provider, url.host)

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


def _addresses(provider: Provider, host: str) -> list[str]:
    found = list(dict.fromkeys(str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))
    if fitting := [address for address in found if scope_of(address) == provider.network]:
        return fitting
    scope = scope_of(found[0])
    remedy = f'set `network = "{scope}"` for it if that is meant' if scope else "no provider may use such an address"
    raise Failure("error", f"{host} is at {found[0]}, which is not {provider.network}; {remedy}")
