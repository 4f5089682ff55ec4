"""Fixtures and steps for tests that use the page across a restart of its server."""

from contextlib import ExitStack

import pytest

from browsing import CHROMIUM, chromium, serving
from projects import needs

needs_chromium = needs(CHROMIUM, "Chromium, to show the review page at work")
MARKUP = "<img src=x onerror=\"document.title='ran'\"></textarea>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    """It fails the test if a script throws, an action is refused in an alert, or the security policy stops anything."""
    tab, troubles = browser.new_page(), []
    tab.on("pageerror", lambda error: troubles.append(error))
    tab.on("dialog", lambda alert: troubles.append(alert.message) or alert.dismiss())
    tab.on("console", lambda said: "Content Security Policy" in said.text and troubles.append(said.text))
    yield tab
    tab.close()
    assert troubles == []


@pytest.fixture
def visit(rebut, page):
    """Starts the server anew, and opens a view. Returns the link."""
    with ExitStack() as stack:

        def open_view(view=""):
            page.goto("about:blank")
            stack.close()
            link = stack.enter_context(serving(rebut))
            page.goto(link + view)
            return link

        yield open_view


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def form(page):
    return page.locator("dialog[open]")
