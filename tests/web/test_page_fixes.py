# ruff: noqa: F401, F811
import psutil
from playwright.sync_api import expect

from fixing import MEND
from page_fixtures import browser, form, needs_chromium, page, press, visit
from projects import needs_sandbox
from scripted import edits, finding, rules, when_present
from shop import BUG, BUGGY, FIX_LINE, FIXED, statuses

pytestmark = [needs_chromium, needs_sandbox]


def test_fixes_outlive_a_restart_follow_each_other_and_end_in_the_branchs_pass(rebut, branch, model, page, visit):
    limit = finding("LIMIT = -1", title="The limit is negative")
    minor = finding("discount=0", title="The default hides a mistake", severity="P3")
    branch.write({"app.py": f"{BUGGY}\n\nLIMIT = -1\n"})
    model.review = when_present(BUG, limit, minor)
    ids = {each["title"]: each["id"] for each in rebut.review()["findings"]}
    first, second, third = (ids[each["title"]] for each in (BUG, limit, minor))
    mended = {first: FIX_LINE}

    def verify(request):
        each = (
            rules("fixed", mended[f["id"]]) if f["id"] in mended else rules("confirmed") for f in request["findings"]
        )
        ruled = [rule({"findings": [f]})["rulings"][0] for rule, f in zip(each, request["findings"], strict=True)]
        return {"rulings": ruled, "complete": True}

    model.review, model.verify, model.fix = when_present(), verify, edits(MEND)
    visit()
    page.locator(f"#pick-{first}").check()
    press(page, "Fix selected")
    press(form(page), "Make a fix")
    expect(page.locator("#fresh h3 .chip")).to_have_text("block")

    visit()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the patch").click()
    branch.git("apply", "--check", download.value.path())
    reviewed = (branch.root / "app.py").read_text()
    branch.write({"app.py": f"{reviewed}MINE = 1\n"})
    press(page, "Apply to my files")
    expect(page.locator("#apply .refusal")).to_contain_text("app.py changed meanwhile")
    page.locator(f"#pick-{second}").check()
    press(page, "Fix selected")
    press(form(page), "Make a fix")
    expect(form(page).locator(".refusal")).to_contain_text("press Review again first")
    press(form(page), "Cancel")
    branch.write({"app.py": reviewed})
    press(page, "Apply to my files")
    expect(page.locator("#verdict")).to_contain_text("1 fixed, 2 still open")

    model.fix, mended[second] = edits(("app.py", "LIMIT = -1", "LIMIT = 1")), "LIMIT = 1"
    press(page, f"Fix {second}")
    press(form(page), "Make a fix")
    press(page, "Apply to my files")
    expect(page.locator("h1")).to_contain_text("Pass, ")
    assert (branch.root / "app.py").read_text() == f"{FIXED}\n\nLIMIT = 1\n" and rebut.gate()["verdict"] == "pass"

    visit("reviews")
    expect(page.locator(".round-links a")).to_have_text(["round 1: block", "round 2: block", "round 3: pass"])
    page.locator("#history .title").click()
    expect(page.locator("#applied")).to_contain_text(f"The fix for {second} was applied.")
    model.requests.clear()
    again = rebut.review()
    assert (again["verdict"], again["round"], model.asked("review")) == ("pass", 3, [])
    assert [statuses(again)[name] for name in (first, second)] == ["fixed", "fixed"] and third in statuses(again)


def test_cancelling_stops_the_sandbox_and_keeps_the_replies(rebut, repo, add_model, page, visit, monkeypatch):
    monkeypatch.delenv("REBUT_NO_RUN")
    model = add_model("main", "openai")
    repo.commit({"app.py": "", ".rebut.toml": '[run]\ntest = "sleep 987"\n'})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY})

    def sleepers():
        return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", "987"]]

    visit()
    press(page, "Start a review")
    press(page, "Start")
    expect(page.locator("#work .progress", has_text="main/general")).to_contain_text("answered")
    for _ in range(600):
        if running := sleepers():
            break
        page.wait_for_timeout(100)
    press(page.locator("#work"), "Cancel")
    expect(page.locator("#activity")).to_contain_text("Cancelled.")
    psutil.wait_procs(running, 10)
    assert running and not sleepers()

    visit()
    expect(page.locator("#state")).to_contain_text("has not ended")
    press(page, "Review again")
    press(page, "Start")
    expect(page.locator("#work .progress", has_text="main/general")).to_be_visible()
    press(page.locator("#work"), "Cancel")
    expect(page.locator("#activity")).to_contain_text("Cancelled.")
    assert len(model.asked("review")) == 1
