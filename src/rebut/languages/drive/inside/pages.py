"""Pages in Chromium, set up to look the same each time, with what goes wrong in them noted."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright import sync_api
from playwright.sync_api import ConsoleMessage, Error, Locator, Page, Request, Response, expect

from . import servers
from .outlet import at_end, give_up, keep_picture, remark

__all__ = ["Browser", "expect"]

_WAIT_MS, _LOAD_MS = 5_000, 25_000
# Playwright's own switches turn off background networking, updates and sync.
_SWITCHES = ["--disable-gpu", "--disable-quic", "--no-pings", "--disable-lcd-text", "--disable-partial-raster"]
_STEADY = {
    "viewport": {"width": 1280, "height": 720},
    "locale": "en-US",
    "timezone_id": "UTC",
    "reduced_motion": "reduce",
    "permissions": ["clipboard-read", "clipboard-write"],
}
_LOCAL = ("localhost", "127.0.0.1", "::1", None)

expect.set_options(timeout=_WAIT_MS)


class Browser:
    def __init__(self, program: str) -> None:
        self._program = program
        self._pages: list[Page] = []

    @cached_property
    def _browser(self) -> sync_api.Browser:
        try:
            playwright = sync_api.sync_playwright().start()
            at_end.append(lambda failed: playwright.stop())
            browser = playwright.chromium.launch(executable_path=self._program, args=_SWITCHES, timeout=_LOAD_MS)
        except (Error, OSError) as error:
            give_up("browser-failed", str(error)[-1_500:])
        at_end.append(self._end)
        return browser

    def browse(self, address: str = "/", **options: Any) -> Page:
        """A page of a new visitor. A path leads to the server that was started last, or with none to a file."""
        settings: dict[str, Any] = _STEADY | ({"base_url": servers.started[-1].url} if servers.started else {})
        context = self._browser.new_context(**settings | options)
        context.set_default_timeout(_WAIT_MS)
        context.set_default_navigation_timeout(_LOAD_MS)
        context.on("page", self._opened)
        context.on("console", _logged)
        context.on("weberror", lambda thrown: remark(f"[browser] uncaught {_thrown(thrown.error)}"))
        context.on("response", _answered)
        context.on("requestfailed", _failed)
        page = context.new_page()
        if not (urlsplit(address).scheme or "base_url" in settings | options):
            address = Path.cwd().as_uri() + "/" + address.lstrip("/")
        page.goto(address)
        return page

    def screenshot(self, name: str, of: Page | Locator | None = None, **options: Any) -> None:
        """By default, of the page that was opened last."""
        if not (subject := of or next((page for page in reversed(self._pages) if not page.is_closed()), None)):
            raise RuntimeError("no page is open")
        settings: dict[str, Any] = {"animations": "disabled", "timeout": 2 * _WAIT_MS}
        keep_picture(name, subject.screenshot(**settings | options))

    def _opened(self, page: Page) -> None:
        self._pages.append(page)
        page.on("crash", lambda page: remark("[browser] the page crashed"))

    def _end(self, failed: bool) -> None:
        for number, page in enumerate([page for page in self._pages if not page.is_closed()][-3:], 1):
            with suppress(Error):
                self.screenshot("end" if number == 1 else f"end-{number}", page)
        if failed and not self._browser.is_connected():
            give_up("browser-failed")


def _thrown(error: Error) -> str:
    places = [line.strip() for line in (error.stack or "").split("\n") if line.lstrip().startswith("at ")]
    return f"{error.name or 'error'}: {error.message} {''.join(places[:1])}".removeprefix("Uncaught ")


def _logged(message: ConsoleMessage) -> None:
    # That is said of the request.
    if message.type in ("error", "assert") and not message.text.startswith("Failed to load resource"):
        remark(f"[browser] console error: {message.text}")


def _answered(response: Response) -> None:
    if response.status >= 400 and not response.url.endswith("/favicon.ico"):
        remark(f"[browser] {response.status} for {response.request.method} {response.url}")


def _failed(request: Request) -> None:
    if urlsplit(request.url).hostname not in _LOCAL:
        remark(f"[browser] not loaded, as the sandbox has no network: {request.url}")
    elif request.failure != "net::ERR_ABORTED":
        remark(f"[browser] {request.failure} for {request.method} {request.url}")
