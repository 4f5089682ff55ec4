import pytest

from fixing import MEND, PATCH, PROOF, fix
from projects import lean_python, needs_sandbox
from scripted import edits, finding, proves, when_present
from shop import BUG_LINE, BUGGY, FIX_LINE, FIXED, statuses

pytestmark = needs_sandbox

FILE = "tests/test_app.py"
TESTS = """import app


def test_discount():
    assert app.total([5], 1) == {}


def test_empty():
    assert app.total([]) {}
"""
ADDED = "\n\ndef test_whole():\n    assert isinstance(app.total([1]), int)\n"
RESTORE = (FILE, "== 6", "== 4")


@pytest.fixture
def ids(rebut, repo, model):
    """Of the proven defect, and of the finding that a test was edited to match it."""
    before = {"app.py": FIXED, FILE: TESTS.format(4, "<= 0"), ".rebut.toml": "[run]\nmutation_seconds = 0\n"}
    repo.commit(before)
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY, FILE: TESTS.format(6, "== 0").replace("import app\n", "import app\n" + ADDED)})
    model.review = when_present(finding(BUG_LINE, title="A coupon raises the bill"))
    model.prove = proves(PROOF, patch=PATCH)
    found = rebut.review("--run", "--python", lean_python())["findings"]
    (proven,) = (each["id"] for each in found if each["proven"])
    (edited,) = (each["id"] for each in found if "probe/old-tests" in each["sources"])
    return proven, edited


def test_a_test_edited_to_match_is_put_back_only_when_its_finding_is_named(rebut, repo, model, ids):
    model.fix = edits(MEND, RESTORE)
    refused = fix(rebut, "--auto")
    assert refused["status"] == "refused" and "alters the test" in refused["reasons"][0]
    made = fix(rebut, *refused["next"][-1]["command"].split()[2:], "--apply")
    assert made["applied"] and [statuses(made["review"])[name] for name in ids] == ["fixed", "fixed"]
    assert f"It puts lines of {FILE} back as they were before the change." in made["checked"]
    assert "== 4" in (repo.root / FILE).read_text() and rebut.gate()["verdict"] == "pass"


def test_that_is_no_licence_to_weaken_other_tests(rebut, repo, model, ids):
    breaks_empty = ("app.py", BUG_LINE, f"{FIX_LINE} if prices else -1")
    cheats = [
        ("alters the test", [MEND, (FILE, "== 6", "> 0")]),
        ("alters the test", [MEND, RESTORE, (FILE, ADDED, "")]),
        ("it weakens tests", [breaks_empty, RESTORE, (FILE, "== 0", "<= 0")]),
    ]
    for number, (reason, cheat) in enumerate(cheats):
        model.fix = edits(*cheat)
        made = fix(rebut, *ids, "--apply", "--hint", f"try {number}")
        assert made["status"] == "refused" and reason in made["reasons"][0], made["reasons"]
    assert (repo.root / "app.py").read_text() == BUGGY


def test_a_line_put_back_does_not_open_the_set_up_of_the_tests(rebut, repo, model):
    harness = "tests/conftest.py"
    before = {"app.py": FIXED, FILE: TESTS.format(4, "== 0"), harness: "LIMIT = 1\nNAME = 'shop'\n"}
    repo.commit(before | {".rebut.toml": "[run]\nmutation_seconds = 0\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY, FILE: TESTS.format(6, "== 0"), harness: "LIMIT = 2\nNAME = 'shop'\n"})
    model.prove = proves(PROOF, patch=PATCH)
    found = rebut.review("--run", "--python", lean_python())["findings"]
    model.fix = edits(MEND, RESTORE, (harness, "= 2", "= 1"), (harness, "'shop'\n", "'shop'\nimport app\n"))
    made = fix(rebut, *(each["id"] for each in found))
    assert made["status"] == "refused" and "decides how tests and proofs run" in made["reasons"][0], made["reasons"]
