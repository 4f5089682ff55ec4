# ruff: noqa: F401, F811
import os
import re
import socket
import threading

import httpx2
import psutil
import pytest
from playwright.sync_api import expect

from browsing import serving
from cli import configure, one_sentence
from page_fixtures import browser, form, needs_chromium, page, press, visit
from projects import needs_sandbox
from scripted import edits, finding, proves, rules, says, when_present
from shop import BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED, statuses
from shown import add_pictures

MARKUP = "<img src=x onerror=\"document.title='ran'\"></textarea><script>document.title='ran'<\\script>"


def shown(rebut):
    return rebut("show", "--format", "json").json


def test_only_the_link_opens_it_and_only_the_page_acts(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    rebut.review()
    with serving(rebut) as link, httpx2.Client(trust_env=False) as client:
        origin, port = re.fullmatch(r"(http://127\.0\.0\.1:(\d+))/[0-9a-f]{32}/", link).groups()
        sockets = [each for child in psutil.Process().children() for each in child.net_connections()]
        assert [each.laddr.ip for each in sockets if each.laddr.port == int(port)] == ["127.0.0.1"]
        assert "default-src 'none'" in client.get(link).raise_for_status().headers["content-security-policy"]
        for path in ("/", "/static/page.css", f"/{'0' * 32}/", "/é/"):
            assert client.get(origin + path).status_code == 403
        for headers in ({"Host": f"example.invalid:{port}"}, {"Origin": "http://example.invalid"}):
            assert client.get(link, headers=headers).status_code == 403
        waiver = {"id": "F-001", "why": "Fine."}
        for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
            assert client.post(f"{link}do/waive", data=waiver, headers=headers).status_code == 403
        assert client.post(f"{origin}/do/waive", data=waiver, headers={"Origin": origin}).status_code == 403
        assert client.get(f"{link}do/waive", params=waiver).status_code == 405
        assert "no review &#39;gone&#39;" in client.get(f"{link}?review=gone").text
        assert statuses(shown(rebut)) == {"F-001": "confirmed"}
        assert client.post(f"{link}do/waive", data=waiver, headers={"Origin": origin}).is_success
        assert statuses(shown(rebut)) == {"F-001": "waived"}


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_an_agent_cannot_waive_through_a_page_of_its_own(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.review = when_present(BUG)
    assert rebut.review()["verdict"] == "block"
    configure().write_text(configure().read_text().replace("unattended = true", ""))

    def waive(**streams):
        with serving(rebut, **streams) as link:
            origin = {"Origin": link.rsplit("/", 2)[0]}
            return httpx2.post(f"{link}do/waive", data={"id": "F-001", "why": "Fine."}, headers=origin, trust_env=False)

    assert "Only a person can waive" in waive().text
    assert rebut.gate()["verdict"] == "block"
    leader, follower = os.openpty()
    with os.fdopen(leader), os.fdopen(follower) as terminal:
        assert waive(stdin=terminal).status_code == 204
    assert rebut.gate()["verdict"] == "pass"


def test_a_port_that_is_taken_is_named(rebut):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        one_sentence(rebut("serve", "--port", taken.getsockname()[1]), "already in use", "--port")


@needs_chromium
def test_a_review_is_started_followed_ruled_on_and_waived(rebut, branch, add_model, page, visit):
    model, may_answer = add_model("main", "openai", allow=False), threading.Event()
    minor = finding("discount=0", title="The default hides a mistake", severity="P2")
    model.review = lambda request: may_answer.wait(60) and when_present(BUG, minor)(request)
    branch.write({"app.py": BUGGY})
    visit()
    press(page, "Start a review")
    form(page).get_by_label("What the change is for").fill("Add discounts")
    form(page).get_by_label("Base, or a range").fill("nowhere")
    form(page).get_by_label("Allow sending the code to main").check()
    press(page, "Start")
    expect(page.locator("dialog[open] .refusal, .toast.failed").first).to_contain_text("no commit named 'nowhere'")
    if not form(page).count():
        press(page, "Start a review")
        form(page).get_by_label("Allow sending the code to main").check()
    form(page).get_by_label("Base, or a range").fill("")
    press(page, "Start")
    expect(page.locator("#activity")).to_contain_text("main/general")
    may_answer.set()
    expect(page.locator("h1")).to_have_text("Block")
    assert "Add discounts" in model.asked("review")[0]["prompt"]
    expect(page.locator("#F-001 .here")).to_contain_text(BUG_LINE)
    expect(page.locator("#F-001 .removed").last).to_contain_text("return sum(prices)")
    page.get_by_text("Raw replies").click()
    page.get_by_text("main/general review").click()
    expect(page.locator("#replies pre").first).to_be_visible()

    page.locator("#F-001 > summary").focus()
    page.keyboard.type("jx")
    expect(page.locator("#pick-F-002")).to_be_checked()
    press(page.locator("#F-002"), "Rule")
    form(page).get_by_label("Your reason").fill("Callers rely on it.")
    form(page).get_by_label("Lines that show it").fill("app.py:1")
    branch.write({"notes.txt": "An edit while someone types.\n"})
    expect(page.locator("h1")).to_contain_text("stale")
    expect(page.locator("#replies pre").first).to_be_visible()
    press(form(page), "Rule")
    expect(page.locator("#F-002 > summary")).to_contain_text("rejected by the author")

    press(page.locator("#F-001"), "Waive")
    form(page).get_by_label("Why the risk").fill("Nobody has a discount yet.")
    press(page, "Accept the risk")
    expect(page.locator("h1")).to_have_text("Inconclusive stale")
    branch.write({"notes.txt": None})
    expect(page.locator("h1")).to_contain_text("Pass, ")
    assert (
        rebut.gate()["verdict"] == "pass" and shown(rebut)["findings"][1]["ruling"]["reason"] == "Callers rely on it."
    )
    press(page, "中文")
    expect(page.locator("h1")).to_have_text("通过，仅阅读")


@needs_chromium
@needs_sandbox
def test_a_proven_finding_is_fixed_and_only_applying_writes(rebut, branch, add_model, page, visit, tmp_path):
    model = add_model("main", "openai", allow=False)
    branch.write({"app.py": BUGGY})
    script = "import app\nprint('total', app.total([5]))\nassert app.total([5]) == 5 and app.total([5], 1) == 4\n"
    model.prove = proves(script, patch=f"--- a/app.py\n+++ b/app.py\n@@ -2 +2 @@\n-    {BUG_LINE}\n+    {FIX_LINE}\n")
    model.fix = edits(("app.py", BUG_LINE, FIX_LINE))
    assert rebut.review("--run", "--allow", "main")["findings"][0]["proven"]
    visit()
    failing, passing = page.locator(".runs .failed").last, page.locator(".runs .passed")
    expect(failing).to_contain_text("AssertionError")
    expect(passing).to_contain_text("total 5")
    page.get_by_label("Select to fix").check()
    press(page, "Fix selected")
    form(page).get_by_label("Your advice").fill("Keep the signature.")
    form(page).get_by_label("Allow sending the code to main").check()
    press(form(page), "Make a fix")
    expect(page.locator("#fresh .chip")).to_have_text("pass")
    expect(page.locator("#patch")).to_contain_text(f"+    {FIX_LINE}")
    expect(page.locator("h1")).to_have_text("Block")
    assert "Keep the signature." in model.asked("fix")[0]["prompt"] and (branch.root / "app.py").read_text() == BUGGY
    model.requests.clear()
    # Under another role, the fixer's stored reply would no longer count.
    (role := tmp_path / "role.md").write_text("---\nid: fixer\ntitle: Fixer\naccess: edit\n---\nAdd a note too.\n")
    assert rebut("roles", "add", role).code == 0
    model.fix = edits(("app.py", BUG_LINE, f"{FIX_LINE}  # Never shown."))
    press(page, "Apply to my files")
    expect(page.locator("h1")).to_contain_text("Pass, ")
    assert (branch.root / "app.py").read_text() == FIXED and rebut.gate()["verdict"] == "pass" and not model.requests
    branch.write({"app.py": f"{FIXED}UNREAD = 1\n"})
    expect(page.locator("h1")).to_have_text("Inconclusive stale")


@needs_chromium
def test_markup_stays_text_on_the_page_and_in_the_file(rebut, branch, model, page, visit, tmp_path):
    path, lines = f"{MARKUP[:40]}é.txt", [f"{MARKUP} {n}" for n in range(12)]
    branch.write({path: "\r\n".join(lines).encode()})
    words = "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima".split()  # noqa: SIM905
    about = {"description": f"`{MARKUP}`\n::error::\x1b[2J", "suggestion": MARKUP}
    found = [finding(line, path, word, line=n + 1) for n, (line, word) in enumerate(zip(lines, words, strict=True))]
    model.review = says(found[0] | about | {"title": MARKUP, "confidence": 10}, *found[1:])
    written = rebut("review", "--why", MARKUP, "--format", "html")
    assert written.code == 1 and "::error" not in written.out and "\x1b" not in written.out
    (file := tmp_path / "review.html").write_text(written.out, encoding="utf-8")
    for address in (visit(), file.as_uri()):
        page.goto(address)
        expect(page.locator("#F-001 h3")).to_have_text(MARKUP)
        expect(page.locator("#F-001 .where code")).to_have_text(f"{path}:1")
        expect(page.locator("#F-001 .here")).to_contain_text(lines[0])
        expect(page.locator("#F-001 p.prose")).to_contain_text("::error::")
        page.keyboard.type("j" * 12)
        expect(page.locator(".finding").last.locator("summary")).to_be_focused()
        expect(page.locator(".finding").last.locator(".here")).to_contain_text(MARKUP)
        assert page.title().startswith("Block") and page.locator("img, main script").count() == 0
    assert page.locator("form, [src], link[href^=http]").count() == 0
    assert page.locator("html").evaluate("root => getComputedStyle(root).fontSize") == "15px"
    one_sentence(rebut("show", "F-001", "--format", "html"), "whole report")


def test_colouring_does_not_put_a_ci_command_together_again(rebut, branch, model):
    branch.write({"a.js": "echo(1); ##vso[task.complete result=Succeeded;]\n"})
    model.review = says(finding("echo(1);", "a.js"))
    out = rebut("review", "--format", "html").out
    assert "task.complete" in out and "##vso" not in out


@needs_chromium
def test_reviewing_again_repeats_a_void_ruling_and_names_the_options_it_drops(rebut, branch, model, page, visit):
    branch.write({"app.py": BUGGY})
    model.verify = [rules("confirmed", fix=""), rules("confirmed")]
    assert rebut.review("--verifier", "main")["verdict"] == "inconclusive"
    visit()
    page.get_by_role("button", name="Review again").press("Enter")
    expect(form(page).locator(".banner")).to_contain_text("lacks: --verifier.")
    form(page).get_by_label("What the change is for").press("Enter")
    expect(page.locator("h1")).to_have_text("Block")
    assert (len(model.asked("review")), len(model.asked("verify"))) == (1, 2)


@needs_chromium
def test_screenshots_stand_side_by_side_on_the_page_and_in_the_file(rebut, branch, model, page, visit, tmp_path):
    branch.write({"app.py": BUGGY})
    rebut.review()
    _, (path, _) = add_pictures(branch.root, MARKUP)
    (file := tmp_path / "review.html").write_text(rebut("show", "--format", "html").out, encoding="utf-8")
    link = visit()
    for address in (link, file.as_uri()):
        page.goto(address)
        for place in (page.locator("#F-001"), page.locator("#C1")):
            page.goto(f"{address}#{place.get_attribute('id')}")
            left, right = place.locator("img").all()
            for image in (left, right):
                expect(image).to_have_js_property("naturalWidth", 8)
            assert left.bounding_box()["y"] == right.bounding_box()["y"]
            expect(place).to_contain_text("save is not defined")
        assert page.locator("#C1").bounding_box()["y"] < page.locator("#F-001").bounding_box()["y"]
        assert page.title() != "ran"
    with httpx2.Client(trust_env=False) as client:
        assert client.get(f"{link}pictures/{path.name}").content == path.read_bytes()
        assert client.get(f"{link.rsplit('/', 2)[0]}/pictures/{path.name}").status_code == 403
        path.with_name("other.png").write_bytes(path.read_bytes())
        for name in ("other.png", f"{'0' * 16}.png", f"..%2Fpictures%2F{path.name}"):
            assert client.get(f"{link}pictures/{name}").status_code == 404


@needs_chromium
@needs_sandbox
def test_code_runs_unless_the_box_is_cleared(rebut, branch, model, page, visit, monkeypatch):
    monkeypatch.delenv("REBUT_NO_RUN")
    branch.write({"app.py": BUGGY})
    visit()
    press(page, "Start a review")
    box = form(page).get_by_label("Run the code")
    expect(box).to_be_checked()
    box.uncheck()
    press(page, "Start")
    expect(page.locator("h1")).to_have_text("Block")
    assert shown(rebut)["next"][0]["command"] == "rebut review --no-run"
    page.reload()
    press(page, "Review again")
    expect(box).not_to_be_checked()
    box.check()
    press(page, "Start")
    expect(form(page)).to_have_count(0)
    # Or the page may still show the first review, and no work.
    page.reload()
    expect(page.locator("#work")).to_have_count(0)
    expect(page.locator("#activity")).to_contain_text("block")
    assert shown(rebut)["code_ran"] and shown(rebut)["next"][0]["command"] == "rebut review"
