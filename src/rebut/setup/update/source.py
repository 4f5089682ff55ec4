"""Read a release's files from a folder or a URL, never more of one than is expected."""

from pathlib import Path

import httpx2

from rebut.core.errors import UserError
from rebut.messages import Message
from rebut.net.environment import authorities

_TIMEOUT = 60


def is_url(source: str) -> bool:
    return source.startswith(("https://", "http://"))


def fetch(source: str, name: str, size: int) -> bytes | None:
    """Up to one byte more than `size`, which shows that it is too long. None if there is no such file."""
    if is_url(source):
        return _download(f"{source.rstrip('/')}/{name}", size)
    try:
        with Path(source, name).open("rb") as file:
            return file.read(size + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _download(url: str, size: int) -> bytes | None:
    try:
        with (
            httpx2.Client(
                timeout=_TIMEOUT, verify=authorities(), follow_redirects=True, event_hooks={"response": [_no_downgrade]}
            ) as client,
            client.stream("GET", url, headers={"User-Agent": "rebut", "Accept-Encoding": "identity"}) as response,
        ):
            if response.status_code == httpx2.codes.NOT_FOUND:
                return None
            if not response.is_success:
                raise UserError(Message("update.source-refused", status=response.status_code))
            data = bytearray()
            for chunk in response.iter_raw():
                data += chunk
                if len(data) > size:
                    break
            return bytes(data[: size + 1])
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise UserError(Message("update.source-unreachable", error=error)) from None


def _no_downgrade(response: httpx2.Response) -> None:
    if response.has_redirect_location:
        onward = response.url.join(response.headers["location"])
        if onward.scheme != "https" and (onward.scheme, onward.netloc) != (response.url.scheme, response.url.netloc):
            raise UserError(Message("update.source-redirects"))
