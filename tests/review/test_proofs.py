import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from projects import (
    editable_project,
    lean_python,
    needs_node,
    needs_postgres,
    needs_sandbox,
    node_workspace,
    postgres_project,
)
from rebut.core.proof import Proof
from rebut.core.run import Run
from rebut.review.cases import experiment
from scripted import Stream, finding, proves, rules, says
from shop import BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED, statuses

pytestmark = needs_sandbox

OLD_CALL = "import app\nassert app.total([1, 2]) == 3, 'wrong total'\n"
NEW_CALL = "import app\nassert app.total([5], 1) == 4, 'wrong total'\n"
BROKEN = "def total(prices, discount=1):\n    return sum(prices) + discount\n"
PATCH = (
    f"--- a/app.py\n+++ b/app.py\n@@ -1,9 +1,9 @@\n def total(prices, discount=0):\n-    {BUG_LINE}\n+    {FIX_LINE}\n"
)


@pytest.fixture
def proven(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.prove = proves(NEW_CALL, patch=PATCH)
    (found,) = rebut.review("--run")["findings"]
    assert found["proven"]
    model.requests.clear()
    return found


def stages(model):
    return [request["stage"] for request in model.requests]


def test_a_script_that_fails_on_head_and_passes_on_base_proves_the_finding(rebut, branch, model):
    branch.write({"app.py": BROKEN})
    model.prove = proves(OLD_CALL)
    report = rebut.review("--run")
    (found,) = report["findings"]
    proof = found["proof"]
    assert (report["verdict"], found["proven"], stages(model)) == ("block", True, ["review", "prove", "verify"])
    assert (proof["script"], proof["head"]["outcome"], proof["base"]["outcome"]) == (OLD_CALL, "failed", "passed")
    assert "AssertionError: wrong total" in model.asked("verify")[0]["prompt"]
    for style in ("text", "markdown"):
        shown = rebut("show", "--format", style, "--verbose").out
        assert all(text in shown for text in ("app.total([1, 2])", "AssertionError", "Before the change it passes"))
    assert rebut.review("--run")["findings"] == [found] and len(model.requests) == 3


@pytest.mark.parametrize(
    ("script", "reason", "asked"),
    [
        ("raise SystemExit(1)", "passes neither", 3),
        ("print('fine')", "passes with the change", 1),
        ("import time\ntime.sleep(60)", "did not end", 3),
        ("", "wrote no script", 1),
    ],
)
def test_what_is_no_proof_and_the_finding_says_why(rebut, repo, model, script, reason, asked):
    repo.commit({"app.py": FIXED, ".rebut.toml": "[run]\nscript_timeout = 3\n"})
    repo.write({"app.py": BUGGY})
    model.prove = proves(script)
    (found,) = rebut.review("--run")["findings"]
    assert (found["status"], found["proven"], len(model.asked("prove"))) == ("confirmed", False, asked)
    assert reason in found["proof"]["reason"] and reason in rebut("show").out
    assert rebut("show", "F-001", "--proof").code == 2


def test_a_script_that_fails_only_once_is_no_proof(rebut, branch, model, tmp_path):
    branch.write({"app.py": BROKEN})
    mark = str(tmp_path / "ran")
    model.prove = proves(f"import os\nif not os.path.exists({mark!r}):\n    open({mark!r}, 'w')\n    exit(1)")
    (found,) = rebut.review("--run", "--no-sandbox")["findings"]
    assert not found["proven"] and "not a second time" in found["proof"]["reason"]


def test_a_proof_for_new_code_is_shown_without_the_run_that_lacks_that_code(rebut, proven):
    shown = rebut("show", "--verbose").out
    assert "With the change it fails" in shown and "With the patch it passes" in shown
    assert proven["proof"]["base"]["outcome"] == "failed" and "Before the change" not in shown


def test_a_script_that_cannot_run_is_asked_about_in_the_same_words_each_time():
    def asked(output):
        proof = Proof("none", "", script="x", head=Run("could_not_run", output=output))
        return experiment("Mend it:", proof).text

    assert asked("downloading a\ndownloading b") == asked("downloading b\ndownloading a")


def test_a_script_is_repaired_in_sight_of_its_output(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.prove = [
        proves("import ap"),
        proves(NEW_CALL, patch="--- a/x\n+++ b/x\n@@\n-a\n+b"),
        proves(NEW_CALL, patch=PATCH),
    ]
    assert rebut.review("--run")["findings"][0]["proof"]["patched"]["outcome"] == "passed"
    assert "No module named 'ap'" in model.asked("prove")[1]["prompt"]
    assert "does not apply" in model.asked("prove")[2]["prompt"]


@pytest.mark.parametrize(
    ("verifier", "status"),
    [(rules("rejected", BROKEN.splitlines()[0]), "rejected"), (rules("confirmed", proof_holds=False), "confirmed")],
)
def test_a_difference_alone_proves_nothing(rebut, branch, model, verifier, status):
    branch.write({"app.py": BROKEN})
    model.prove, model.verify = proves(OLD_CALL), verifier
    (found,) = rebut.review("--run")["findings"]
    assert (found["status"], found["proven"], found["proof"]["outcome"]) == (status, False, "reproduced")


def test_run_extends_a_round_and_a_passing_script_is_counter_evidence(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    assert rebut.review()["verdict"] == "block"
    model.prove, model.verify = proves(OLD_CALL), rules("rejected")
    report = rebut.review("--run")
    assert (statuses(report), report["round"]) == ({"F-001": "rejected"}, 1)
    assert stages(model) == ["review", "verify", "prove", "verify"]


def test_a_failed_prover_leaves_the_finding_to_the_verifier_and_is_asked_again(rebut, branch, model):
    branch.write({"app.py": BROKEN})
    model.prove = [Stream(status=500), proves(OLD_CALL)]
    (found,) = rebut.review("--run")["findings"]
    assert found["status"] == "confirmed" and "did not finish" in found["proof"]["reason"]
    assert rebut.review("--run")["findings"][0]["proven"]


def test_only_its_proof_ends_a_proven_finding(rebut, branch, model, proven):
    model.verify = rules("fixed", "def total(prices, discount=0):")
    branch.write({"app.py": BUGGY.replace(BUG_LINE, "return discount + sum(prices)")})
    assert rebut.review("--run")["verdict"] == "block"
    branch.write({"app.py": FIXED})
    report = rebut.review()
    assert (report["verdict"], report["next"][0]["command"]) == ("block", "rebut review --format json --run")
    assert (statuses(rebut.review("--run")), rebut.gate()["verdict"]) == ({"F-001": "fixed"}, "pass")
    assert set(stages(model)) == {"review"}


@pytest.mark.parametrize(
    ("line", "rewritten", "status"),
    [
        (FIX_LINE, NEW_CALL.replace("app.total", "(getattr(app, 'owed', None) or app.total)"), "fixed"),
        (BUG_LINE, NEW_CALL.replace("app.total", "(getattr(app, 'owed', None) or app.total)"), "confirmed"),
        (FIX_LINE, "print('all is well')", "confirmed"),
    ],
)
def test_a_proof_that_fails_for_another_reason_is_rewritten(rebut, branch, model, proven, line, rewritten, status):
    branch.write({"app.py": f"def owed(prices, discount=0):\n    {line}\n"})
    model.review, model.prove, model.verify = says(), proves(rewritten), rules("fixed", line)
    assert statuses(rebut.review("--run"))["F-001"] == status
    assert "has no attribute 'total'" in model.asked("prove")[0]["prompt"]
    asked = len(model.requests)
    assert (statuses(rebut.review("--run"))["F-001"], len(model.requests)) == (status, asked)


def test_a_proof_can_be_kept_as_a_test(rebut, branch, proven, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    branch.write({"test_kept.py": rebut("show", "F-001", "--proof").out.encode()})
    commands = [lean_python(), "-m", "pytest", "-q", "test_kept.py"], [lean_python(), "test_kept.py"]
    codes = lambda: [subprocess.run(c, cwd=branch.root, capture_output=True).returncode for c in commands]  # noqa: E731
    assert codes() == [1, 1]
    branch.write({"app.py": FIXED})
    assert codes() == [0, 0]


def through_host(rebut, **answers):
    """The report, and each request's stage and number of findings."""
    seen = []
    while (report := rebut.review("--run", "--reviewer", "host"))["verdict"] == "waiting":
        (waiting,) = rebut("pending", "--format", "json").json
        request = json.loads(Path(waiting["path"]).read_text(encoding="utf-8"))
        seen.append((request["stage"], len(request.get("findings", []))))
        reply = json.dumps(answers[request["stage"]](request))
        assert rebut("answer", request["id"], "-", stdin=reply.encode()).code == 0
    return report, seen


def test_through_host_each_stage_waits_once_in_every_round(rebut, branch):
    branch.write({"app.py": BROKEN})
    minor = finding("def total(prices, discount=1):", title="A name is unclear", severity="P3")
    answers = {"prove": proves(OLD_CALL), "verify": rules("confirmed")}
    report, seen = through_host(rebut, review=lambda request: says(BUG, minor), **answers)
    assert seen == [("review", 0), ("prove", 1), ("verify", 2)]
    assert [found["proven"] for found in report["findings"]] == [True, False]
    branch.write({"tax.py": "RATE = 19\n"})
    new = finding("RATE = 19", "tax.py", "The rate is a percentage, not a share", "P2")
    report, seen = through_host(rebut, review=lambda request: says(new), **answers)
    assert (report["round"], seen) == (2, [("review", 0), ("prove", 1), ("verify", 2)])


def test_an_api_reviewer_can_try_a_script_only_with_run(rebut, branch, add_model):
    branch.write({"app.py": BROKEN})
    model = add_model("api", "openai")
    model.review = lambda request: says() if request["results"] else Stream(tools=[("try", {"script": OLD_CALL})])
    rebut.review("--run")
    assert "passes on base and fails on head" in model.requests[-1]["results"][0]
    branch.write({"app.py": BUGGY})
    rebut.review()
    assert "error: the tools are" in model.requests[-1]["results"][0]


@pytest.mark.parametrize(
    "project",
    [
        editable_project,
        pytest.param(node_workspace, marks=needs_node),
        pytest.param(postgres_project, marks=needs_postgres),
    ],
)
def test_a_proof_runs_in_the_projects_own_environment(rebut, repo, model, project):
    regression = project(repo)
    model.review = says(finding(regression.quote, regression.file))
    model.prove = proves(regression.script, regression.language)
    (found,) = (f for f in rebut.review("--run")["findings"] if "main/general" in f["sources"])
    assert (found["proven"], found["line"]) == (True, regression.line)


def test_with_no_sandbox_nothing_runs_and_the_report_says_why(rebut, branch, model, tmp_path, monkeypatch):
    branch.write({"app.py": BROKEN})
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    report = rebut.review("--run")
    assert "bubblewrap" in report["findings"][0]["proof"]["reason"] and not model.asked("prove")
    assert any(line.startswith("Nothing was run") and "bubblewrap" in line for line in report["not_checked"])


def test_the_author_cannot_end_a_proven_finding_and_a_person_can(rebut, model, proven):
    result = rebut("rule", "F-001", "rejected", "--why", "Intended", "--evidence", "app.py:1")
    assert result.code == 2 and "proven" in result.err
    rebut("waive", "F-001", "--why", "Intended")
    assert (rebut.gate()["verdict"], rebut.review("--run")["verdict"], model.requests) == ("pass", "pass", [])


def test_a_proof_that_edits_a_file_does_so_in_its_own_copy(rebut, branch, model):
    branch.write({"app.py": BROKEN})
    model.prove = proves(f"try:\n    exec({OLD_CALL!r})\nfinally:\n    open('app.py', 'w').write('spoiled')\n")
    seen = []
    model.verify = lambda r: seen.append(Path(r["head_dir"], "app.py").read_text()) or rules("confirmed")(r)
    (found,) = rebut.review("--run")["findings"]
    assert (found["proven"], seen, (branch.root / "app.py").read_text()) == (True, [BROKEN], BROKEN)


def test_a_defect_is_not_swallowed_by_a_probes_remark_on_the_same_line(rebut, repo, model):
    test = "import app\n\n\ndef test_total():\n    assert app.total([1]) is not None\n"
    repo.commit({"app.py": FIXED, "test_app.py": test})
    repo.write({"app.py": BUGGY})
    (remark,) = rebut.review("--run", "--python", lean_python(), "--profile", "probes", "--mutants")["findings"]
    model.review = says(BUG | {"description": remark["description"], "same_as": remark["id"]})
    model.prove = proves(NEW_CALL)
    findings = rebut.review("--run", "--python", lean_python())["findings"]
    assert [(f["title"], f["proven"]) for f in findings] == [(BUG["title"], True), (remark["title"], False)]


def test_retry_runs_again_what_timed_out(rebut, repo, model, tmp_path):
    repo.commit({"app.py": FIXED, ".rebut.toml": "[run]\nscript_timeout = 3\n"})
    repo.write({"app.py": BUGGY})
    (busy := tmp_path / "machine" / "busy").parent.mkdir()
    busy.touch()
    model.prove = proves(f"import os, time\ntime.sleep(60 * os.path.exists({str(busy)!r}))\n{NEW_CALL}", patch=PATCH)
    proven = lambda *more: rebut.review("--run", "--mount", busy.parent, *more)["findings"][0]["proven"]  # noqa: E731
    assert not proven()
    stamp = busy.parent.stat()
    busy.unlink()
    os.utime(busy.parent, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert (proven(), proven("--retry")) == (False, True)
