import pytest

from cli import configure, one_sentence
from shop import FIXED

SQL = "---\nid: sql-safety\ntitle: SQL\npaths: ['*.sql']\n---\nLook at every migration.\n"


def add(rebut, text):
    return rebut("roles", "add", "-", stdin=text.encode())


def asked(model):
    return {request["role"] for request in model.requests}


def test_the_roster_lists_built_in_roles_and_the_users_own(rebut):
    assert add(rebut, "\ufeff" + SQL.replace("\n", "\r\n")).code == 0
    listed = {role["id"]: role["own"] for role in rebut("roles", "--format", "json").json}
    assert listed["sql-safety"] and not any(listed[name] for name in ("general", "red-team", "judge", "adviser"))
    assert rebut("roles", "show", "sql-safety").out == SQL
    assert rebut("roles", "remove", "sql-safety").code == 0 and "sql-safety" not in rebut("roles").out
    one_sentence(rebut("roles", "remove", "general"), "built in")


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Look.", "front matter"),
        (SQL.replace("title: SQL", "title: [a"), "not valid"),
        (SQL.replace("title: SQL", 'title: "\\UFFFFFFFF"'), "not valid"),
        (SQL.replace("title: SQL", "title: SQL\n2026-13-45: on"), "2026-13-45"),
        (SQL.replace("sql-safety", "../Sql"), "kebab-case"),
        (SQL.replace("title: SQL", "title: SQL\naccess: edit"), "edit"),
        (SQL.replace("title: SQL", "title: SQL\nprofiles: [ful]"), "ful"),
        ("---\nid: general\ntitle: G\naccess: edit\n---\nLook.\n", "edit"),
    ],
)
def test_a_bad_role_never_replaces_a_good_one(rebut, text, word):
    add(rebut, SQL)
    before = rebut("roles", "--format", "json").json
    one_sentence(add(rebut, text), word)
    assert rebut("roles", "--format", "json").json == before


@pytest.mark.parametrize("word", ["2026-01-01", "2026-13-45", "1.10", "010", "0x_", "no", "1:30", "=", "!!int x"])
def test_front_matter_is_read_as_the_text_that_was_typed(rebut, word):
    said = add(rebut, f"---\nid: 404\ntitle: {word}\ntier: {word}\npaths:\n- {word}\nprofiles:\n---\nLook.\n").out
    role, typed = rebut("roles", "show", "404", "--format", "json").json, word.removeprefix("!!int ")
    assert (role["title"], role["tier"], role["paths"]) == (typed, typed, [typed])
    assert f"profile full, if a changed file matches {typed}." in said


def test_a_role_joins_full_by_its_paths_and_any_review_by_name(rebut, branch, model):
    add(rebut, SQL)
    branch.write({"app.py": FIXED})
    rebut.review("--profile", "full")
    assert "sql-safety" not in asked(model)
    branch.write({"db/1.sql": "DROP TABLE orders;\n"})
    rebut.review("--profile", "full")
    assert "sql-safety" in asked(model)
    model.requests.clear()
    rebut.review("--role", "security")
    assert asked(model) == {"general", "security"}


def test_a_users_role_replaces_the_built_in_one(rebut, branch, model):
    add(rebut, "---\nid: general\ntitle: Ours\naccess: packet\n---\nMind the cents.\n")
    branch.write({"app.py": FIXED})
    rebut.review()
    assert model.requests[0]["prompt"].endswith("Mind the cents.") and "head_dir" not in model.requests[0]


def test_a_tier_names_the_provider_and_a_role_that_nobody_serves_is_told(rebut, branch, add_model):
    cheap = add_model("cheap", roles=["correctness", "general", "verifier"])
    branch.write({"app.py": FIXED})
    one_sentence(rebut("review", "--profile", "bugfix"), "security")
    rest, strong = add_model("rest"), add_model("strong")
    configure(**{"tiers.deep": "strong"})
    rebut.review("--profile", "full")
    assert (asked(cheap), len(asked(rest)), asked(strong)) == ({"correctness"}, 5, {"meta-review"})
