# ruff: noqa: F401, F811
from playwright.sync_api import expect

from cli import configure
from page_fixtures import MARKUP, browser, form, needs_chromium, page, press, visit
from shop import BUGGY

pytestmark = needs_chromium


def test_a_role_is_asked_when_the_page_says_and_saving_loses_nothing(rebut, branch, model, page, visit, home):
    def create(name, title, text):
        press(page, "New role")
        expect(form(page).get_by_label("What it looks for")).to_have_value("")
        form(page).locator("[name=role]").fill(name)
        form(page).get_by_label("Title").fill(title)
        form(page).get_by_label("What it looks for").fill(text)

    branch.write({"app.py": BUGGY})
    rebut.review()
    visit("roles")
    create("privacy", "2026-01-01", "Follow the café's 个人数据.")
    press(form(page), "Save")
    expect(page.locator("#activity")).to_contain_text("Asked in reviews with the profile quick, strict, bugfix, full.")
    create("privacy", MARKUP, "Look at the locks.")
    for taken in ("privacy", "security"):
        form(page).locator("[name=role]").fill(taken)
        press(form(page), "Save")
        expect(form(page).locator(".refusal")).to_contain_text(f"There is a role {taken} already")
    form(page).locator("[name=role]").fill("locks")
    form(page).get_by_label("quick").uncheck()
    press(form(page), "Save")
    expect(page.locator("#role-locks")).to_contain_text("The default profile, quick, does not ask it.")
    rebut.review()
    prompts = "".join(each["prompt"] for each in model.requests)
    assert "个人数据" in prompts and "Look at the locks." not in prompts

    visit("roles")
    expect(page.locator("#role-locks b")).to_have_text(MARKUP)
    file, editor = home / "rebut/roles/privacy.md", form(page).locator("textarea")
    saved = file.read_text("utf-8")
    press(page.locator("#role-privacy"), "Edit")
    for typed, refusal in [
        (saved.replace("title:", "access: edit\ntitle:"), "gives a reviewer the access"),
        (saved.replace("id: privacy", "id: locks"), "There is a role locks already"),
    ]:
        editor.fill(typed)
        press(form(page), "Save")
        expect(form(page).locator(".refusal")).to_contain_text(refusal)
        expect(editor).to_have_value(typed)
    press(form(page), "Cancel")
    press(page.locator("#role-privacy"), "Edit")
    expect(editor).to_have_value(saved)

    editor.fill(mine := f"{saved}Mine.\n")
    file.write_text("Half written")
    expect(page.locator("#roles .banner")).to_contain_text("privacy.md")
    file.write_text(theirs := "---\nid: privacy\ntitle: 2026-13-45\n---\nTheirs.\n")
    expect(page.locator("#role-privacy b")).to_have_text("2026-13-45")
    expect(editor).to_be_focused()
    press(form(page), "Save")
    expect(form(page).locator(".refusal")).to_contain_text("changed elsewhere")
    expect(editor).to_have_value(mine)
    assert file.read_text() == theirs
    page.keyboard.press("Escape")
    press(page.locator("#role-privacy"), "Edit")
    expect(editor).to_have_value(theirs)
    editor.fill(mine)
    press(form(page), "Save")
    expect(page.locator("#role-privacy b")).to_have_text("2026-01-01")
    assert rebut("roles", "show", "privacy").out == mine and not page.locator("img").count()


def test_consent_is_given_and_taken_back(rebut, branch, add_model, page, visit):
    add_model("main", "openai", allow=False)
    branch.write({"app.py": BUGGY})
    visit("roles")
    press(page.locator("#provider-main"), "Allow")
    settings = configure()
    settings.write_text(settings.read_text().replace('model = "m"', 'model = "other"'))
    press(form(page), "Allow")
    expect(form(page).locator(".refusal")).to_contain_text("has changed since it was shown")
    page.reload()
    press(page.locator("#provider-main"), "Allow")
    press(form(page), "Allow")
    expect(page.locator("#provider-main .pass")).to_have_text("allowed")
    press(page, "Revoke all, in every project")
    press(form(page), "Cancel")
    assert rebut.review()["verdict"] == "block"

    whole = settings.read_text()
    settings.write_text("not = settings")
    expect(page.locator("#providers .banner")).to_contain_text("config.toml")
    press(page, "Revoke")
    expect(page.locator("#activity")).to_contain_text("Revoked 1 consent.")
    settings.write_text(whole)
    expect(page.locator("#provider-main")).to_contain_text("not allowed")

    rebut("allow", "--downloads")
    rebut("allow", "main")
    page.reload()
    expect(page.locator("#providers li b")).to_have_text(["main", "Package downloads", "host"])
    press(page.locator("#downloads"), "Revoke")
    expect(page.locator("#downloads")).to_have_count(0)
    press(page, "Revoke all, in every project")
    press(form(page), "Revoke all")
    expect(page.locator("#provider-main")).to_contain_text("not allowed")
