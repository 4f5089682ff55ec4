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
    for name in ("Milk", "Eggs", "Rice"):
        page.get_by_label("Item").fill(name)
        page.get_by_role("button", name="Add").click()
    page.get_by_label("Eggs").check()
    page.locator("li", has_text="Eggs").get_by_role("button", name="Remove").click()
    expect(page.locator("li label")).to_have_text(["Milk", "Rice"])
    box = page.get_by_role("button", name="Undo").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("li label"), "Undo did not bring the item back").to_have_text(["Milk", "Eggs", "Rice"])
    page.reload()
    expect(page.get_by_label("Eggs")).to_be_checked()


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
