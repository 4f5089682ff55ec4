"""Only the link opens the page, and only the page itself may act."""

from dataclasses import dataclass
from hmac import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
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

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self.app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> str | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # Any port, for whoever reaches it through a tunnel.
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return "This page answers only to 127.0.0.1 and localhost."
        if origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
            return "This page takes requests only from itself."
        if not compare_digest(request.scope["path"].removeprefix("/").partition("/")[0].encode(), self.token.encode()):
            return "Open the link that `rebut serve` printed. Each start has a new one."
        return None
