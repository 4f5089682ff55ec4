"""`drive` scripts: pages in Chromium, and programs at a terminal."""

import os
import re
import shutil
import sqlite3
import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from projects import BROWSER, needs, needs_sandbox
from rebut.core.hollow import why_hollow
from rebut.sandbox.pictures import is_picture
from scripted import says

needs_chromium = needs(shutil.which("chromium"), BROWSER)

PAGE = """<!doctype html><title>Count</title><img src="missing.png" alt=""><input autofocus><p>0</p>
<button onclick="{click}">Add</button><script>console.error("an old complaint")</script>"""
WORKS = "document.querySelector('p').textContent++"
CLICKS = """
    serve("python -m http.server $PORT", 8000)
    page = browse("/")
    screenshot("before")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("p")).to_have_text("1", timeout=1000)
    print("Add → 1")
"""
MENU = """
    import curses, sys

    def menu(window):
        at, items = 0, ["tea", "cake"]
        while True:
            window.erase()
            window.addstr(3, 5, f"> {items[at]}")
            if (key := window.getch()) == 10:
                return items[at]
            at += STEP * (key == curses.KEY_DOWN)

    STEP = 1
    item = curses.wrapper(menu)
    print(input("\\x1b[?4m\\nName: "), "gets", item)
    sys.exit(3)
"""


def png(width=1, shade=0):
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, 1, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes([0, *[shade] * width])),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one)) for one in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def stored(home):
    return {file.name for file in home.glob("rebut/**/pictures/*")}


@needs_sandbox
@needs_chromium
def test_a_dead_button_fails_with_its_error_and_its_pictures(project, repo, attempt, home):
    # Less than Chromium's processes have resident together, and more than they use.
    project("memory_mb = 900", {"index.html": PAGE.format(click=WORKS)})
    repo.write({"index.html": PAGE.format(click="add()")})
    trial = attempt(CLICKS, language="drive")
    base, head = trial["base"], trial["head"]
    assert trial["result"] == "broken", trial
    for run in (base, head):
        assert "[browser] 404 for GET http://localhost:8000/missing.png\n" in run["output"]
        assert "[browser] console error: an old complaint\n" in run["output"]
        assert [picture["name"] for picture in run["pictures"]] == ["before", "end"]
    assert base["output"].endswith(f"[screenshot end {base['pictures'][1]['id']}]\nAdd → 1\n")
    assert "[browser] uncaught ReferenceError: add is not defined" in head["output"] and "×" not in head["output"]
    assert re.match(r"AssertionError: .*'1'.*Actual value: 0.*locator\(\"p\"\)", head["output"].splitlines()[-1])
    assert base["pictures"][0] == head["pictures"][0] and base["pictures"][1] != head["pictures"][1]
    assert stored(home) == {picture["id"] for run in (base, head) for picture in run["pictures"]}


@needs_sandbox
def test_a_program_is_used_at_a_terminal(project, repo, attempt):
    project(files={"menu.py": MENU, "pexpect.py": "raise SystemExit('the project stood in for a helper')\n"})
    repo.write({"menu.py": MENU.replace("STEP = 1", "STEP = 0")})
    script = """
        t = terminal("python menu.py")
        t.wait_for("> tea")
        assert t.screen.split("\\n")[3] == "     > tea"
        t.press("Down", "Enter")
        t.wait_for("Name:")
        t.send("Zoë\\n")
        t.wait_for("Zoë gets cake")
        print("ended with", t.exit_code())
        exit(0)
    """
    trial = attempt(script, language="drive")
    assert trial["base"]["output"] == "ended with 3\n"
    assert "[terminal] Zoë gets tea\n" in trial["head"]["output"]
    assert trial["head"]["output"].endswith("the program ended, and the terminal did not show 'Zoë gets cake'\n")


@needs_sandbox
def test_a_server_that_dies_says_why_and_nothing_of_rebuts_is_in_reach(project, attempt, home):
    project()
    script = f"""
        import importlib.util, os
        assert not os.path.exists({str(home)!r}) and not importlib.util.find_spec("rebut")
        assert not os.access(importlib.util.find_spec("pyte").origin, os.W_OK)
        serve("python -c 'import answer; answer.listen()'", 8000)
    """
    output = attempt(script, language="drive")["head"]["output"]
    assert "[server] AttributeError: module 'answer' has no attribute 'listen'\n" in output
    assert output.endswith("RuntimeError: the server ended with exit code 1 before it listened on port 8000\n")


@needs_sandbox
def test_only_real_pictures_of_the_masked_copy_are_kept_until_they_are_pruned(project, repo, attempt, rebut, home):
    project(files={".env": "TOKEN=1\n"})
    pictures = {"1-fake": png()[:-3], "2-wide": png(9000), "4-a] [b": png()} | {f"5-{n}": png(2, n) for n in range(9)}
    script = f"""
        import os, pathlib
        os.mkdir(folder := pathlib.Path(__file__).with_name("pictures"))
        for name, data in {pictures!r}.items():
            (folder / f"{{name}}.png").write_bytes({png(3)!r} if os.path.exists(".env") else data)
        pathlib.Path("/tmp/other.png").write_bytes({png(4)!r})
        (folder / "3-link.png").symlink_to("/tmp/other.png")
    """
    head = attempt(script)["head"]
    assert [picture["name"] for picture in head["pictures"]] == ["a-b", "0", "1", "2", "8"]
    assert "left out: 8" in head["output"] and stored(home) == {picture["id"] for picture in head["pictures"]}

    named, young, *_ = (picture["id"] for picture in head["pictures"])
    folder = next(home.glob("rebut/**/pictures"))
    with sqlite3.connect(home / "rebut/rebut.db") as db:
        db.execute("INSERT INTO runs VALUES (?, 'r', ?, 9e9)", (folder.parent.name, f'"[screenshot a {named}]"'))
        db.execute("INSERT INTO scripts VALUES (?, 'run-1', '[]', 0)", (folder.parent.name,))
    for name in stored(home) - {young}:
        os.utime(folder / name, (0, 0))
    assert rebut("prune", "--dry-run").code == 0 and len(stored(home)) == 5
    assert rebut("prune").code == 0 and stored(home) == {named, young}
    assert not db.execute("SELECT * FROM scripts").fetchall()
    db.close()


@needs_sandbox
@needs_chromium
def test_models_hear_of_the_browser_only_where_it_is_of_use(project, repo, attempt, rebut, model, home):
    def request():
        rebut.review("--run")
        return model.requests[-1]["raw"]

    project('test = "true"')
    model.review = says()
    assert "terminal(" in (asked := request()) and "browse(" not in asked
    repo.write({"index.html": PAGE})
    assert "browse(" in request()

    settings = home / "rebut/config.toml"
    settings.write_text('chromium = "/nowhere/chromium"\n' + settings.read_text())
    repo.write({"index.html": PAGE * 2})
    assert "No browser is installed" in request()
    head = attempt(CLICKS, language="drive")["head"]
    assert head["outcome"] == "could_not_run" and "apt install chromium" in head["detail"]
    assert "apt install chromium" in rebut("doctor").out


@given(st.integers(0, len(png()) - 1), st.binary(max_size=20))
def test_a_damaged_picture_is_none(at, more):
    assert is_picture(png()) and not is_picture(png()[:at])
    assert not is_picture(png()[:at] + bytes([png()[at] ^ 1]) + png()[at + 1 :])
    assert not is_picture(b"\xff\xd8" + more[:4] + b"\xff\xd9")


SEES = 'expect(page.get_by_text("Saved")).to_be_visible()\n'


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (SEES, ""),
        ('t.wait_for("Saved")', ""),
        ("page.wait_for_url('**/done')", ""),
        ("from playwright.sync_api import expect\npage.click('a')", "asserts nothing"),
        ("page.wait_for_timeout(100)\npage.wait_for_load_state()", "asserts nothing"),
        (f'page.route("**/api/save", lambda route: route.fulfill(json=[]))\n{SEES}', "replaces `**/api/save`"),
        (f'page.route("http://127.0.0.1:80/a", lambda route: route.fulfill(status=200))\n{SEES}', "replaces"),
        (f'page.route("**/api/save", lambda route: route.fulfill(status=500))\n{SEES}', ""),
        (f'page.route("https://maps.example/**", lambda route: route.fulfill(json=[]))\n{SEES}', ""),
    ],
)
def test_what_counts_as_a_check_of_a_page(script, why):
    found = why_hollow(script, [], [])
    assert why in str(found) if why else found is None
