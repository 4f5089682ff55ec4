import contextlib
import os
import shutil
import subprocess
import sys
import tempfile

from playwright.sync_api import expect, sync_playwright


@contextlib.contextmanager
def serve(folder):
    env = {**os.environ, "PORT": "0", "VOTES_FILE": os.path.join(folder, "data")}
    process = subprocess.Popen(
        [sys.executable, "server.py"],
        cwd=sys.argv[1],
        env=env,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    try:
        line = process.stdout.readline()
        assert "http://127.0.0.1:" in line, "the server did not start"
        yield line.split()[-1]
    finally:
        process.terminate()
        process.wait()


def use(page, url):
    page.goto(url)
    for total, option in enumerate(("Pizza", "Pizza", "Salad", "Pizza"), 1):
        page.locator("li", has_text=option).get_by_role("button", name="Vote").click()
        expect(page.get_by_text(f"Votes so far: {total}")).to_be_visible()
    page.wait_for_load_state()
    for option, share in (("Pizza", 75), ("Salad", 25), ("Tacos", 0)):
        row = page.locator("li", has_text=option)
        expect(row).to_contain_text(f"{share}%")
        track, fill = (row.locator(s).evaluate("e => e.getBoundingClientRect().width") for s in (".bar", ".fill"))
        drawn = 100 * fill / track
        assert abs(drawn - share) < 2, f"the bar for {option} is {drawn:.0f}% long, not {share}%"


with tempfile.TemporaryDirectory() as folder, serve(folder) as url, sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"),
        args=["--disable-background-networking", "--disable-component-update", "--no-first-run"],
    )
    try:
        page = browser.new_page()
        page.set_default_timeout(4000)
        expect.set_options(timeout=3000)
        use(page, url)
    finally:
        browser.close()
print("ok")
