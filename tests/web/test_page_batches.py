# ruff: noqa: F401, F811
import re
import threading

import psutil
from playwright.sync_api import expect

from cli import configure, one_sentence
from page_fixtures import MARKUP, browser, form, needs_chromium, page, press, visit
from projects import needs_sandbox
from scripted import Stream, edits, finding, says, when_present

pytestmark = needs_chromium
FILES = {f"m{n}.py": f"LIMIT = {n}\n" for n in range(1, 9)}


def batch(rebut, *args):
    return rebut("batch", *args, "--format", "json").json


def workers():
    return [each for each in psutil.Process().children(recursive=True) if "batch" in _command(each)]


def _command(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def test_a_pause_holds_and_the_reason_for_a_stop_outlives_the_server(rebut, repo, add_model, page, visit):
    repo.commit(FILES)
    model = add_model("main", "openai")
    asking = batch(rebut, "files", "--jobs", 1)
    visit(view := f"tasks?batch={asking['id']}")
    expect(page.locator("#cost")).to_have_text("no price is known")
    may_answer = threading.Event()
    model.review = lambda request: may_answer.wait(60) and says()
    for button in ("Run the rest", "Resume"):
        may_answer.clear()
        page.get_by_role("button", name=button).press("Enter")
        expect(page.get_by_role("button", name="Pause")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("#stage")).to_contain_text("paused")
        may_answer.set()
        assert not psutil.wait_procs(workers(), 60)[1]
        state = batch(rebut, "status")
        # On a slow machine, one item can have begun before each pause.
        assert state["stage"] == "paused" and state["done"] <= 3

    quota = '{"error": {"code": "insufficient_quota", "message": "You exceeded your current quota."}}'
    model.review = Stream(quota, status=429)
    press(page, "Resume")
    expect(page.locator(".halted")).to_contain_text("quota")
    visit(view)
    expect(page.locator(".halted")).to_contain_text("quota")
    assert "quota" in rebut("batch", "status").out and ": stopped;" in rebut("batch", "list").out

    model.review = says()
    press(page, "Set a budget")
    form(page).get_by_label("The new total").fill("5")
    page.keyboard.press("Enter")
    expect(form(page).locator(".refusal")).to_contain_text(f"has spent {state['tokens']:,} tokens already")
    for words in (["budget", asking["id"], 5], ["files", "--budget", 5]):
        one_sentence(rebut("batch", *words), "has spent")
    form(page).get_by_label("The new total").fill(str(state["tokens"] + asking["tokens"] * 3 // 2))
    page.keyboard.press("Enter")
    expect(page.locator("#stage")).to_contain_text("out of budget")
    expect(page.locator("#count-done")).to_have_text(str(state["done"] + 1))
    press(page, "Close with what is done")
    press(page, "Close the batch")
    expect(page.locator("#count-skipped")).to_have_text(str(7 - state["done"]))


def test_each_batch_keeps_its_address_and_an_audit_shows_its_findings(rebut, repo, add_model, page, visit):
    repo.commit(FILES)
    model = add_model("main", "openai", input_price=0.5, output_price=0.5)
    visit("tasks")
    expect(page.locator("h1")).to_have_text("There is no batch yet.")
    model.review = Stream(status=400)
    first = batch(rebut, "files", "--focus", MARKUP, "--yes")["id"]
    page.get_by_role("link", name=first).click()
    second = batch(rebut, "files", "--focus", "Rounding", "--no-work")["id"]
    press(page, "Narrow")
    form(page).locator("textarea").fill("2, 9-12")
    press(page, "Keep only these")
    expect(form(page).locator(".refusal")).to_contain_text("'9-12' matches no item")
    form(page).locator("textarea").fill("2, 4 - 5\nm8.py")
    press(page, "Keep only these")
    expect(page.locator("#items .chip")).to_have_text(
        ["failed", "queued", "skipped", "queued", "queued", "skipped", "skipped", "queued"]
    )
    expect(page.locator("#heading")).to_contain_text(MARKUP)

    model.review = when_present(finding("LIMIT = 1", "m1.py", title=MARKUP))
    press(page, "Resume")
    press(page, "Try the failed and blocked items again")
    expect(page.locator("#A-001 h3")).to_have_text(MARKUP)
    expect(page.locator("#count-done")).to_have_text("5")
    with configure().open("a") as settings:
        settings.write("[limits.day]\nattempts = 1\n")
    assert batch(rebut, "resume", second)["stopped"]
    visit(f"tasks?batch={second}")
    expect(page.locator(".halted")).to_contain_text("cap")
    page.get_by_role("link", name="All batches").click()
    expect(page.locator("#batches li")).to_have_text(
        [re.compile(rf"{second}.*Rounding.*stopped", re.S), re.compile(rf"{first}.*5 done.*finished", re.S)]
    )
    page.get_by_role("link", name=first).click()
    expect(page.locator("#A-001 .here")).to_contain_text("LIMIT = 1")
    assert 0 < float(page.locator("#cost").inner_text().removeprefix("< ")) < 0.01 and not page.locator("img").count()
    press(page, "中文")
    expect(page.locator("#heading")).to_contain_text("审计 8 个文件")


@needs_sandbox
def test_a_patch_is_shown_with_what_the_command_made_of_it(rebut, repo, add_model, page, visit):
    repo.commit({f"{name}.py": "x = 'old'\n" for name in "ab"})
    model = add_model("main", access="packet")
    model.fix = lambda request: edits((re.search(r"<<file \w+>>\n(.*)", request["prompt"])[1], "old", "new"))
    name = batch(rebut, "files", "--migrate", "Say new.", "--oracle", "grep -q old *.py")["id"]
    visit(f"tasks?batch={name}")
    expect(page.locator("#patch")).to_contain_text("+++ b/a.py")
    expect(page.locator("#checks")).to_contain_text("has not been run on all the edits together")
    press(page, "Run the rest")
    expect(page.locator("#edits .banner")).to_contain_text("do not work together")
    expect(page.locator("#patch")).to_contain_text("+++ b/b.py")
    assert not page.locator("#next").count() and not repo.git("status", "--short")
