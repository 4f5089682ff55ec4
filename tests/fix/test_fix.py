import json
import subprocess
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cli import one_sentence
from fixing import MEND, PATCH, PROOF, fix
from projects import lean_python, needs_node, needs_sandbox
from rebut.core.verdict import Step
from rebut.git.edits import Edit, EditError, _replaced
from rebut.project.rerun import step_of_fix
from scripted import Stream, edits, finding, proves, rules, says, when_present
from shop import BASE, BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED, statuses

pytestmark = needs_sandbox

TEST = "import app\n\n\ndef test_total():\n    assert app.total([1, 2]) == 3\n"
KEPT = "tests/test_the_discount_is_added_to_the_total.py"


@pytest.fixture
def tested(rebut, repo, model):
    """A project with tests, and a proven defect that they miss."""
    repo.commit({"app.py": BASE, "tests/test_app.py": TEST, ".rebut.toml": "[run]\nmutation_seconds = 0\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY})
    model.prove, model.fix = proves(PROOF, patch=PATCH), edits(MEND)
    assert [found["id"] for found in rebut.review("--run", "--python", lean_python())["findings"] if found["proven"]]
    model.requests.clear()
    return repo


@pytest.fixture
def found(rebut, branch, model):
    """A confirmed defect with no proof, in a project with no tests."""
    branch.write({"app.py": BUGGY})
    assert rebut.review()["verdict"] == "block"
    model.fix, model.verify = edits(MEND), rules("fixed", FIX_LINE)
    model.requests.clear()
    return branch


def test_a_fix_is_a_patch_that_passes_the_proof_and_only_apply_writes_it(rebut, tested, model, monkeypatch):
    made = fix(rebut)
    assert (made["status"], made["files"], made["tests"]) == ("fixed", ["app.py", KEPT], [KEPT])
    assert made["review"]["verdict"] == "pass" and statuses(made["review"])["F-001"] == "fixed"
    assert PROOF.strip() in model.asked("fix")[0]["prompt"] and FIX_LINE in model.asked("review")[0]["prompt"]
    assert (tested.root / "app.py").read_text() == BUGGY and tested.git("status", "--porcelain").split() == [
        "M",
        "app.py",
    ]
    assert rebut.gate()["verdict"] == "block" and statuses(rebut("show", "--format", "json").json)["F-001"] != "fixed"
    assert rebut("show", "F-001", "--format", "json").json["status"] == "confirmed"
    tested.git("apply", "--check", made["patch_file"])

    asked = len(model.requests)
    shown = rebut("fix", "--apply")
    assert shown.code == 0 and f"+    {FIX_LINE}" in shown.out and "It is now in your files." in shown.out
    assert (tested.root / "app.py").read_text() == FIXED and rebut.gate()["verdict"] == "pass"
    assert [rebut(verb, "--format", "json").json["verdict"] for verb in ("status", "show")] == ["pass", "pass"]
    assert "already" in fix(rebut, "--apply")["reasons"][-1] and len(model.requests) == asked

    # Python would take the bytecode of one version for the other's: they have the same size and second.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    pytest_run = [lean_python(), "-m", "pytest", "-q", "-p", "no:cacheprovider", KEPT]
    assert subprocess.run(pytest_run, cwd=tested.root, capture_output=True).returncode == 0
    tested.write({"app.py": BUGGY})
    assert subprocess.run(pytest_run, cwd=tested.root, capture_output=True).returncode == 1


def test_green_by_way_of_the_tests_or_the_proof_is_refused(rebut, tested, model):
    breaks = ("app.py", BUG_LINE, "return 4")
    skip = ("tests/test_app.py", "def test_total", "import pytest\n\n\n@pytest.mark.skip\ndef test_total")
    cheats = {
        "alters the test": [breaks, ("tests/test_app.py", "== 3", "== 4")],
        "is now skipped": [breaks, skip],
        "passed before this change now fails": [breaks],
        "no longer run": [breaks, ("tests/test_app.py", "== 3\n", "== 3\n\n\ntest_total.__test__ = False\n")],
        "adds to existing tests": [
            ("app.py", BUG_LINE, f"{FIX_LINE} if discount else 4"),
            ("tests/test_app.py", "    assert", "    app.total = sum\n    assert"),
        ],
        "how tests and proofs run": [("sitecustomize.py", "", "import os\nos._exit(0)\n")],
        "the proof of F-001 failed": [(KEPT, "", "def test_it():\n    assert 1 + 1 == 2\n")],
        "no path from the repository's root": [("../outside.py", "", "x = 1\n")],
    }
    for number, (reason, cheat) in enumerate(cheats.items()):
        model.fix = edits(*cheat)
        made = fix(rebut, "--apply", "--hint", f"try {number}")
        assert (made["status"], made["patch"]) == ("refused", None) and reason in made["reasons"][0]
        assert reason in model.asked("fix")[-1]["prompt"]
    assert len(model.requests) == 3 * len(cheats) and (tested.root / "app.py").read_text() == BUGGY


def test_a_refused_edit_goes_back_to_the_fixer_and_retry_asks_anew(rebut, found, model):
    model.fix = edits(("app.py", "no such line", "x"))
    assert "stands 0 times" in fix(rebut)["reasons"][0] and fix(rebut)["usage"]["attempts"] == 0
    model.fix = [edits(("app.py", BUG_LINE, "return sum(prices) - discont")), edits(MEND)]
    made = fix(rebut, "--retry")
    assert made["status"] == "fixed" and "discont" in model.asked("fix")[-1]["prompt"]
    assert any("only the fresh review vouches" in line for line in made["not_checked"])


def test_apply_is_refused_where_the_files_changed_meanwhile(rebut, found, model):
    model.fix = edits(MEND, ("notes/new.md", "", "New.\n"))
    mine = f"{BUGGY}# mine\n"
    for files in ({"app.py": mine}, {"app.py": BUGGY, "notes/new.md": "Mine.\n", ".gitignore": "notes/\n"}):
        found.write(files)
        made = fix(rebut, "--apply")
        assert (made["status"], made["applied"]) == ("conflict", False) and Path(made["patch_file"]).exists()
        assert all((found.root / path).read_text() == text for path, text in files.items())
        assert (found.root / "notes/new.md").exists() == ("notes/new.md" in files)
    # As a crash between two files leaves it.
    found.write({"notes/new.md": "New.\n"})
    assert fix(rebut, "--apply")["applied"] and (found.root / "app.py").read_text() == FIXED
    assert len(model.asked("fix")) == 1


def test_a_write_that_fails_leaves_every_file_as_it_was(rebut, found, model):
    model.fix = edits(MEND, ("new/a.md", "", "A.\n"), ("notes/deep/b.md", "", "B.\n"))
    (found.root / "app.py").chmod(0o640)
    assert fix(rebut)["status"] == "fixed"
    before, rename = sorted(found.root.iterdir()), Path.replace

    def refusing(draft, file):
        if Path(file) == found.root / "notes/deep/b.md":
            raise PermissionError(13, "Permission denied")
        return rename(draft, file)

    # No folder's mode would stop root, who runs the tests in a container.
    with mock.patch.object(Path, "replace", refusing):
        result = rebut("fix", "--apply")
    assert result.code == 2 and "notes/deep/b.md cannot be written (Permission denied)" in result.err
    assert (found.root / "app.py").read_text() == BUGGY and sorted(found.root.iterdir()) == before
    assert fix(rebut, "--apply")["applied"] and (found.root / "app.py").stat().st_mode & 0o777 == 0o640
    assert found.git("ls-files", "--others").split() == ["new/a.md", "notes/deep/b.md"]


def test_a_proven_finding_with_an_absolute_path_and_no_quote_is_fixed(rebut, repo, model):
    repo.commit({"app.py": BASE, "tests/test_app.py": TEST, ".rebut.toml": "[run]\nmutation_seconds = 0\n"})
    repo.write({"app.py": BUGGY})
    model.review = [says(BUG | {"file": str(repo.root / "app.py"), "quote": None}), says()]
    model.prove, model.fix = proves(PROOF, patch=PATCH), edits(MEND)
    assert rebut.review("--run", "--python", lean_python())["findings"][0]["proven"]
    assert fix(rebut, "F-001")["files"] == ["app.py", KEPT]


def test_a_fix_that_the_fresh_review_faults_is_not_applied_and_leaves_no_finding_behind(rebut, found, model):
    worse = "return abs(sum(prices) - discount)"
    model.fix, model.review = edits(("app.py", BUG_LINE, worse)), when_present(finding(worse, title="Refunds flip"))
    verdicts = {"F-001": rules("fixed", worse), "F-002": rules("confirmed")}
    model.verify = lambda r: {
        "rulings": [verdicts[f["id"]]({"findings": [f]})["rulings"][0] for f in r["findings"]],
        "complete": True,
    }
    made = fix(rebut, "--apply")
    assert made["status"] == "refused" and made["reasons"] == ["The fresh review found F-002: Refunds flip"]
    assert (found.root / "app.py").read_text() == BUGGY
    assert [each["id"] for each in rebut.gate()["findings"]] == ["F-001"]
    assert statuses(rebut.review()) == {"F-001": "confirmed"}

    model.fix, model.verify = edits(MEND), rules("fixed", FIX_LINE)
    assert fix(rebut)["status"] == "refused"
    assert [fix(rebut, "--retry")["status"] for _ in range(2)] == ["fixed"] * 2 and len(model.asked("fix")) == 2


def test_a_ruling_on_a_fix_that_was_never_applied_clears_nothing(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    rebut.review("--no-verify")
    model.fix, model.verify = edits(MEND), rules("rejected", FIX_LINE)
    assert statuses(fix(rebut, "F-001")["review"]) == {"F-001": "rejected"}
    assert statuses(rebut.review("--no-verify")) == {"F-001": "unverified"}
    assert rebut.gate()["verdict"] == "inconclusive"


def test_a_fix_with_no_finished_review_is_no_fix(rebut, found, model):
    model.review = Stream('{"findings": [')
    made = fix(rebut, "--apply")
    assert (made["status"], made["applied"]) == ("inconclusive", False)
    assert made["next"][0]["command"].startswith("rebut fix")


def test_an_unknown_base_keeps_the_fresh_review_from_passing(rebut, branch, model):
    branch.git("branch", "-m", "main", "production")
    branch.commit({"unread.py": "x = 1\n"})
    branch.write({"app.py": BUGGY})
    assert rebut.review()["verdict"] == "block"
    model.fix, model.verify = edits(MEND), rules("fixed", FIX_LINE)
    made = fix(rebut, "--apply")
    assert (made["status"], made["applied"]) == ("inconclusive", False) and "rebut.base" in made["next"][0]["command"]


def test_a_fix_may_undo_the_whole_change_and_its_mode(rebut, repo, model):
    repo.commit({"app.py": FIXED})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY})
    (repo.root / "app.py").chmod(0o755)
    assert rebut.review()["verdict"] == "block"
    model.fix = edits(MEND, patch="diff --git a/app.py b/app.py\nold mode 100755\nnew mode 100644\n")
    model.verify = rules("fixed", FIX_LINE)
    made = fix(rebut, "--apply")
    assert made["applied"] and "undoes the whole change" in made["reasons"][0]
    assert repo.git("status", "--porcelain") == "" and rebut.gate()["verdict"] == "pass"


def test_a_step_with_an_option_that_fix_lacks_stays_a_review(rebut, repo, model):
    repo.commit({"app.py": BASE, ".rebut.toml": '[gate]\nrequire = "strict"\n'})
    repo.write({"app.py": BUGGY})
    rebut.review()
    model.fix, model.verify = edits(MEND), rules("fixed", FIX_LINE)
    assert [step["command"] for step in fix(rebut)["next"]] == ["rebut review --format json --profile strict"]
    other = Step("rebut review --run --reviewer b --retry", "")
    step = step_of_fix(other, "rebut review --reviewer a --run", "rebut fix --reviewer a --apply")
    assert step.command == "rebut fix --apply --reviewer b --retry"


def test_through_host(rebut, found, tmp_path):
    replies = {"fix": edits(MEND), "review": says(), "prove": {"proofs": [], "complete": True}}
    stages = []
    while (made := fix(rebut, "--reviewer", "host", "--apply"))["status"] == "waiting":
        (pending,) = rebut("pending", "--format", "json").json
        stages.append(pending["stage"])
        reply = replies[json.loads(Path(pending["path"]).read_text())["stage"]]
        assert rebut("answer", pending["id"], "-", stdin=json.dumps(reply).encode()).code == 0
    assert stages == ["fix", "review", "prove"]
    assert made["applied"] and made["review"]["less_independent"]


def test_a_probe_finding_in_a_windows_file_is_fixed_byte_for_byte(rebut, repo, model):
    script = "\ufeff# café\r\nimport app\r\n\r\nprint(app.total([1]))\r\n"
    repo.commit({"app.py": BASE, "run.py": script.encode()})
    (repo.root / "run.py").chmod(0o755)
    repo.commit({})
    repo.write({"app.py": BASE.replace("total", "amount")})
    assert rebut.review()["verdict"] == "block"
    model.fix = [
        edits(("run.py", "import app", "import app  # noqa")),
        edits(("run.py", "\nprint(app.total", "\nprint(app.amount")),
    ]
    assert fix(rebut, "--auto", "--apply")["applied"] and "still stands" in model.asked("fix")[1]["prompt"]
    assert (repo.root / "run.py").read_bytes() == script.replace("total", "amount").encode()
    assert repo.git("diff", "--summary") == ""


@needs_node
def test_a_javascript_proof_joins_the_projects_tests(rebut, repo, model):
    test = 'const { it } = require("node:test");\nit("loads", () => require("../app.js").total([1]));\n'
    package = '{"scripts": {"test": "node --test"}}'
    repo.commit({"app.js": "exports.total = (a) => a.length;\n", "test/app.test.js": test, "package.json": package})
    repo.write({"app.js": "exports.total = (a) => a.length + 1;\n"})
    model.review = when_present(finding("a.length + 1", "app.js", "One too many"))
    model.prove = proves('require("assert").equal(require("./app.js").total([]), 0);', "javascript")
    model.fix = edits(("app.js", "a.length + 1", "[...a].length"))
    rebut.review("--run")
    assert fix(rebut)["tests"] == ["test/one-too-many.test.js"]


def test_what_cannot_be_fixed_says_why(rebut, branch, model):
    one_sentence(rebut("fix"), "no review yet")
    branch.write({"app.py": BUGGY})
    model.review = says(BUG | {"confidence": 6})
    rebut.review()
    one_sentence(rebut("fix", "F-009"), "no finding F-009")
    one_sentence(rebut("fix", "--auto"), "confidence 7")
    one_sentence(rebut("fix", "F-001", "--auto"), "either")
    assert not model.asked("fix")


LINES = st.lists(st.text("abé中 ", max_size=4), max_size=4)


@given(LINES, LINES, LINES, st.sampled_from(["\n", "\r\n"]))
def test_an_edit_keeps_the_files_line_ends_and_all_other_bytes(before, after, new, end):
    data = end.join([*before, "OLD", "TEXT", *after]).encode()
    result = _replaced(data, Edit("f", "OLD\nTEXT", "\n".join(["NEW", *new])))
    assert result == end.join([*before, "NEW", *new, *after]).encode()
    with pytest.raises(EditError, match="2 times"):
        _replaced(data + data, Edit("f", "OLD", ""))


def test_a_patch_cannot_copy_an_excluded_file_into_sight(rebut, repo, model):
    repo.commit({"app.py": BASE, ".rebut.toml": 'exclude = ["private/"]\n', "private/a.txt": "Ada\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY})
    rebut.review()
    copy = "diff --git a/private/a.txt b/notes.txt\nsimilarity index 100%\ncopy from private/a.txt\ncopy to notes.txt\n"
    model.fix = edits(MEND, patch=copy)
    assert fix(rebut)["status"] == "refused"
    assert not any("Ada" in request["prompt"] for request in model.requests)


def test_a_finding_that_the_fresh_review_defers_is_not_called_fixed(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.review = [says(finding("A shop.", "README.md", "The discount is not explained", "P2")), says()]
    assert statuses(rebut.review("--no-verify")) == {"F-001": "unverified"}
    model.fix = edits(("app.py", "def total", "# The total.\ndef total"))
    model.verify = rules("deferred", "A shop.", "README.md", reason="This change leaves the README as it was.")
    made = fix(rebut, "F-001", "--apply")
    assert (statuses(made["review"]), made["status"], made["applied"]) == ({"F-001": "deferred"}, "refused", False)


def test_a_fresh_review_that_blocks_with_a_file_unread_vouches_for_no_fix(rebut, branch, model):
    other = finding("LIMIT = -1", "other.py", "The limit is negative")
    branch.write({"app.py": BUGGY, "other.py": "LIMIT = -1\n", "huge.py": "x = 1\n" * 1_000_000})
    model.review = when_present(BUG, other)
    assert statuses(rebut.review()) == {"F-001": "confirmed", "F-002": "confirmed"}
    model.fix = edits(MEND)
    model.verify = lambda request: {
        "rulings": [
            rules("fixed" if f["id"] == "F-001" else "confirmed", FIX_LINE)({"findings": [f]})["rulings"][0]
            for f in request["findings"]
        ],
        "complete": True,
    }
    made = fix(rebut, "F-001")
    assert (made["review"]["verdict"], made["status"]) == ("block", "inconclusive")


def test_retry_runs_again_a_check_that_timed_out(rebut, repo, model, tmp_path):
    repo.commit({"app.py": BASE, ".rebut.toml": "[run]\nscript_timeout = 3\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY})
    slow = tmp_path / "slow"
    script = f"import os, time\ntime.sleep(60 * os.path.exists({str(slow)!r}))\n{PROOF}"
    model.prove, model.fix = proves(script, patch=PATCH), edits(("app.py", BUG_LINE, f"{FIX_LINE} + 0"))
    assert rebut.review("--run", "--no-sandbox")["findings"][0]["proven"]
    slow.touch()
    assert "timed out" in fix(rebut, "--no-sandbox")["reasons"][0]
    slow.unlink()
    assert fix(rebut, "--no-sandbox", "--retry")["status"] == "fixed"
