# ruff: noqa: F401, F811
"""The page agrees with the store and with `rebut status`."""

import re

from playwright.sync_api import expect

from page_fixtures import browser, form, needs_chromium, page, press, visit
from scripted import finding, rules, says, when_present
from shop import BASE, BUG, BUGGY, FIXED

pytestmark = needs_chromium


def agrees(rebut, page, heading):
    expect(page.locator("h1")).to_have_text(heading)
    assert heading.lower().startswith(rebut("status", "--format", "json").json["verdict"])


def test_a_breaker_recommends_continues_for_three_rounds_and_rolls_back(rebut, branch, model, page, visit):
    def rounds(*numbers):
        for number in numbers:
            branch.write({"app.py": f"{BUGGY}\n\nTRIES = {number}\n"})
            breaker = rebut.review()["breaker"]
        return breaker

    assert rounds(1, 2, 3)
    page.set_viewport_size({"width": 360, "height": 700})
    visit()
    agrees(rebut, page, "Waiting")
    expect(page.locator("#rounds")).to_contain_text("Fixes fall short")
    expect(page.get_by_label("Continue (recommended)")).to_be_checked()
    assert page.locator("html").evaluate("root => root.scrollWidth") <= 360
    assert "rebut " not in page.locator("main").inner_text()
    press(page, "Decide")
    expect(page.locator("#verdict")).to_contain_text("allowed rounds up to 6")
    assert (rounds(4), rounds(5), rounds(6)) == (None, None, "convergence")

    expect(page.get_by_label("Escalate (recommended)")).to_be_checked()
    page.get_by_label("Roll back").check()
    page.locator("#decision select").select_option("1")
    press(page, "Decide")
    expect(page.locator("#rollback-6 pre")).to_contain_text("+TRIES = 1")
    visit()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the patch").click()
    branch.git("apply", download.value.path())
    press(page, "Review again")
    press(page, "Start")
    expect(page.locator(".trend [aria-current] td").first).to_have_text("1")
    expect(page.locator(".chart .score")).to_have_text(["8", *["12"] * 5])
    expect(page.locator("main")).to_contain_text("chose to go back to round 1")
    expect(page.locator("#rollback-6 pre")).to_contain_text("-TRIES = 6")


def test_a_pass_is_carried_or_goes_stale_whatever_it_was_of(rebut, branch, model, page, visit):
    branch.commit({"app.py": FIXED})
    rebut.review()
    branch.write({"app.py": FIXED.replace("discount=0", "discount = 0")})
    visit()
    agrees(rebut, page, "Pass, read")
    expect(page.locator("#verdict")).to_contain_text("A pass is carried over edits to app.py")

    branch.commit({"app.py": f"{FIXED}A = 1\n"})
    rebut.review("--range", "main..HEAD")
    branch.write({"app.py": f"{FIXED}A = 2\n"})
    expect(page.locator("#uncovered")).to_contain_text("No pass covers app.py")
    branch.commit({})
    expect(page.locator("#verdict")).to_contain_text("The end of the range")
    agrees(rebut, page, "Inconclusive stale")

    branch.write({"app.py": f"{FIXED}A = 3\n"})
    branch.git("add", "app.py")
    rebut.review("--staged")
    agrees(rebut, page, "Pass, read")
    branch.write({"app.py": f"{FIXED}A = 4\n"})
    expect(page.locator("#uncovered")).to_contain_text("No pass covers app.py")
    branch.git("add", "app.py")
    agrees(rebut, page, "Inconclusive stale")


def test_each_branch_has_its_front_page_and_an_older_review_takes_a_waiver(rebut, branch, model, page, visit):
    branch.commit({"app.py": BUGGY})
    rebut.review("--why", "The first try")
    rebut.review("--why", "The second try")
    branch.git("checkout", "-q", "-b", "copy")
    visit()
    agrees(rebut, page, "Block")
    branch.git("checkout", "-q", "-b", "other", "main")
    expect(page.locator("h1")).to_have_text("Nothing has been reviewed on this branch.")
    assert rebut("status", "--format", "json").json["review"] is None

    branch.git("checkout", "-q", "work")
    visit("reviews")
    expect(page.locator("#history li").last).to_contain_text(re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d · work · "))
    page.get_by_role("link", name="The first try").click()
    press(page.locator("#F-001"), "Waive")
    form(page).get_by_label("Why the risk").fill("Nobody has a discount yet.")
    press(page, "Accept the risk")
    expect(page.locator("#waivers")).to_contain_text("Nobody has a discount yet.")
    visit()
    agrees(rebut, page, "Pass, read")
    expect(page.locator("#verdict")).to_contain_text("The second try")


def test_a_ruling_takes_consent_for_one_run_and_errors_name_controls(rebut, repo, add_model, page, visit):
    model, rule = add_model("main", "openai", allow=False), "Never add a discount to a total."
    repo.commit({"app.py": BASE, "AGENTS.md": f"{rule}\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY})
    model.review = says(BUG | {"rule": {"file": "AGENTS.md", "quote": rule}})
    rebut.review("--allow", "main")
    visit()
    expect(page.locator("#F-001")).to_contain_text(rule)
    expect(page.locator("#verdict")).to_contain_text("AGENTS.md")
    assert "AGENTS.md" in rebut("status").out

    model.verify = rules("rejected", rule, "AGENTS.md")
    press(page.locator("#F-001"), "Rule")
    form(page).get_by_label("Your reason").fill("It is a surcharge.")
    press(form(page), "Rule")
    expect(form(page).locator(".refusal")).to_contain_text("give one under “Lines that show it”")
    form(page).get_by_label("Lines that show it").fill("app.py:2")
    press(form(page), "Rule")
    expect(page.get_by_text("tick “Allow sending the code”")).to_be_visible()
    page.reload()
    press(page.locator("#F-001"), "Rule")
    form(page).get_by_label("Your reason").fill("It is a surcharge.")
    form(page).get_by_label("Lines that show it").fill("app.py:2")
    form(page).get_by_label("Allow sending the code to main").check()
    press(form(page), "Rule")
    expect(page.locator("#F-001 > summary")).to_contain_text("rejected")

    repo.write({"app.py": FIXED})
    model.requests.clear()
    press(page, "Review again")
    press(page, "Start")
    expect(page.locator("#next a")).to_have_text("Roles and providers")
    assert not model.requests and not re.search(r"--\w|rebut (allow|review)", page.locator("main").inner_text())
