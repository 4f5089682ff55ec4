"""Only the link opens the page, and only the page itself may act."""

from collections.abc import Callable, MutableMapping
from dataclasses import dataclass
from hmac import compare_digest
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from rebut.messages import Locale, Message, say

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass
class Guard:
    """The token is the first part of each path. A cookie would be sent to every other port of this machine too."""

    app: ASGIApp
    token: str
    language: Callable[[Request], Locale]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: MutableMapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        refusal = self._refusal(request)
        answer = PlainTextResponse(say(refusal, self.language(request)), 403) if refusal else self.app
        await answer(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Message | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # Any port, for whoever reaches it through a tunnel.
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return Message("page.wrong-host")
        if origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
            return Message("page.wrong-origin")
        if not compare_digest(request.scope["path"].removeprefix("/").partition("/")[0].encode(), self.token.encode()):
            return Message("page.wrong-token")
        return None
