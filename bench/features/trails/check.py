import contextlib
import os
import shutil
import subprocess
import sys

from playwright.sync_api import expect, sync_playwright


@contextlib.contextmanager
def serve():
    env = {**os.environ, "PORT": "0"}
    process = subprocess.Popen(
        ["node", "server.js"],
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
    expect(page.get_by_text("5 of 5 trails")).to_be_visible()
    lengths = page.locator("tbody td:nth-child(2)")
    page.get_by_text("Length (km)").click()
    expect(lengths, "the click did not sort the table").to_have_text(["4.5", "6", "9.2", "11", "14"])
    page.get_by_text("Length (km)").click()
    expect(lengths).to_have_text(["14", "11", "9.2", "6", "4.5"])
    page.get_by_label("Search").fill("loop")
    expect(lengths).to_have_text(["11", "4.5"])
    page.get_by_text("Climb (m)").click()
    expect(lengths).to_have_text(["4.5", "11"])


with serve() as url, sync_playwright() as playwright:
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
