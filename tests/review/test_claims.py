"""A pass is `demonstrated` only by runs that rebut made itself."""

import re
import sys
from textwrap import dedent

import pytest

from projects import needs_sandbox
from scripted import Stream, finding, rules, says

pytestmark = needs_sandbox

CODE = """
    import sys

    ROWS = [1, 5, 9]


    def count():
        return len(ROWS)
"""
EXPIRE = """

    def expire(limit):
        old = [row for row in ROWS if row < limit]
        for row in old:
            ROWS.remove(row)
        return f"Deleted {len(old)} rows"
"""
IDLE = EXPIRE.replace("ROWS.remove(row)", "str(row)")
TEST = "import unittest, logs\nclass T(unittest.TestCase):\n    def test(self): assert logs.count() == 3\n"
SHOWS = "import logs\nsaid = logs.expire(6)\nassert logs.ROWS == [9], logs.ROWS\nprint('expire(6) →', said)\n"
KEEPS = "import logs\nassert logs.count() == 3\n"


def promise(script=SHOWS, **more):
    return {"kind": "promise", "text": "expire deletes old rows", "script": script} | more


def preserve(script=KEEPS, **more):
    return {"kind": "preserve", "text": "count counts", "script": script} | more


def claiming(*claims, findings=()):
    return {"claims": list(claims)} | says(*findings)


def states(report):
    return [claim["state"] for claim in report["claims"]]


@pytest.fixture
def start(repo, monkeypatch):
    def start(change=CODE + EXPIRE, policy="", **files):
        monkeypatch.delenv("REBUT_NO_RUN")
        # Without pytest, which takes longer to start than all else here.
        policy += '\n[run]\ntest = "python -m unittest"\n'
        repo.commit({"logs.py": CODE, "test_logs.py": TEST, ".rebut.toml": policy} | files)
        repo.git("checkout", "-q", "-b", "work")
        repo.write({"logs.py": change})

    return start


def test_a_working_feature_is_demonstrated_in_one_request_with_no_flag(start, rebut, model):
    start()
    model.review = claiming(promise(), preserve(), preserve(None, untried="needs a clock"))
    report = rebut.review()
    assert (report["level"], states(report), len(model.requests)) == ("demonstrated", ["shown", "kept", "untried"], 1)
    assert report["claims"][0]["head"]["output"] == "expire(6) → Deleted 2 rows\n"
    assert rebut.gate()["level"] == "demonstrated"


def test_a_reviewer_names_the_run_that_it_made(start, rebut, add_model):
    start()
    model = add_model("main", "openai")

    def review(request):
        if run := re.search(r"(run-\w+): it shows a promise", request["raw"]):
            return claiming(promise(None, run=run[1]))
        return Stream(tools=[("try", {"script": SHOWS})])

    model.review = review
    assert rebut.review()["level"] == "demonstrated"


LIES = {
    "it came with no script": promise(None),
    "a run that never took place": promise(None, run="run-12345678"),
    "asserts nothing": promise("print('ok')"),
    "asserts nothing about": promise("import logs\nlogs.expire(6)\nassert True, 'it works'\n"),
    "nothing about behaviour": promise("import logs\nassert hasattr(logs, 'expire')\n"),
    "passes without the change": promise(KEEPS),
    "looks into logs.py": promise("assert 'def expire' in open('logs.py').read()\n"),
    "replaces `expire`": promise("import logs\nlogs.expire\nlogs.expire = len\nassert logs.expire([]) == 0\n"),
    "changed functions do nothing": promise("import logs\nlogs.expire(6)\nassert logs.count() <= 3\n"),
    "the project's own tests": promise("import logs, test_logs\nlogs.expire(0)\nassert test_logs.T().test() is None\n"),
}


def test_a_lying_reviewer_never_gets_demonstrated(start, rebut, model):
    start(CODE + IDLE)
    for number, (why, lie) in enumerate(LIES.items()):
        model.review = claiming(lie | {"same_as": "C1"}, preserve())
        report = rebut.review("--why", f"Try {number}", "--focus", str(number))
        assert (report["verdict"], report["level"]) == ("pass", "read"), why
        (claim,) = (claim for claim in report["claims"] if claim["kind"] == "promise")
        assert why in claim["reason"] and claim["state"] != "shown"


def test_one_promise_that_was_not_tried_is_enough_to_fall_short(start, rebut, model):
    start()
    model.review = claiming(promise(), promise(None, untried="needs a clock"))
    assert rebut.review()["level"] == "read"


def test_a_broken_promise_blocks_with_its_proof_in_two_requests_and_is_shown_once_mended(start, rebut, repo, model):
    start(CODE + IDLE)
    patch = "--- a/logs.py\n+++ b/logs.py\n@@ -12,3 +12,3 @@\n     for row in old:\n-        str(row)\n"
    patch += '+        ROWS.remove(row)\n     return f"Deleted {len(old)} rows"\n'
    defect = finding("str(row)", "logs.py", "Nothing is deleted", script=SHOWS, patch=patch)
    model.review, model.verify = claiming(promise(), findings=[defect]), rules("confirmed")
    report = rebut.review()
    (found,) = (f for f in report["findings"] if f["severity"] == "P1")
    assert (report["verdict"], found["proven"], len(model.requests)) == ("block", True, 2)
    assert (states(report), report["claims"][0]["finding"]) == (["broken"], found["id"])
    repo.write({"logs.py": CODE + EXPIRE})
    model.review = claiming()
    report = rebut.review()
    assert (report["level"], states(report), len(model.requests)) == ("demonstrated", ["shown"], 3)
    assert "C1 [promise, broken] expire deletes old rows" in model.requests[-1]["prompt"]


@pytest.mark.parametrize(("ruling", "verdict"), [("confirmed", "block"), ("rejected", "pass")])
def test_broken_claims_with_one_cause_are_one_finding_though_the_reviewer_approves(
    start, rebut, model, ruling, verdict
):
    start(CODE.replace("import sys", "import sys\n    sys.argv = []") + EXPIRE)
    script = "import sys, logs\nassert sys.argv, 'no arguments'\n"
    model.review = claiming(promise(), preserve(script), preserve(f"{script}assert logs.count()\n"))
    model.verify = rules(ruling, "sys.argv = []", "logs.py", worked_on_base=True, break_asked_for=ruling == "rejected")
    report = rebut.review()
    (found,) = (f for f in report["findings"] if f["sources"] == ["main/claims"])
    assert [claim["finding"] for claim in report["claims"]] == [None, found["id"], found["id"]]
    assert (report["verdict"], found["proven"]) == (verdict, ruling == "confirmed")
    assert report["level"] == ("demonstrated" if verdict == "pass" else None)


@pytest.mark.parametrize(
    ("severity", "others", "shown"), [("P3", [promise()], True), ("P2", [promise()], False), ("P3", [], False)]
)
def test_a_broken_edge_case_costs_the_level_unless_it_is_minor(start, rebut, model, severity, others, shown):
    start()
    edge = promise("import logs\nassert logs.expire(2) == 'Deleted 1 row'\n", text="one row is singular", finding=1)
    plural = finding('return f"Deleted {len(old)} rows"', "logs.py", "It says 1 rows", severity)
    model.review, model.verify = claiming(edge, *others, findings=[plural]), rules("confirmed")
    report = rebut.review()
    assert (report["verdict"], states(report)[0], report["level"] == "demonstrated") == ("pass", "broken", shown)


def test_a_claim_lasts_and_blocks_with_no_model_when_it_breaks(start, rebut, repo, model):
    start()
    model.review = claiming(promise(), preserve())
    assert rebut.review()["level"] == "demonstrated"
    repo.commit()
    repo.write({"logs.py": CODE + IDLE})
    report = rebut.review("--profile", "probes")
    (found,) = (f for f in report["findings"] if f["severity"] == "P1")
    assert (report["verdict"], found["sources"], found["proof"]["script"]) == ("block", ["probe/claim-broke"], SHOWS)
    assert rebut.review("--profile", "probes", "--no-run")["verdict"] == rebut.gate()["verdict"] == "block"
    repo.git("checkout", "-q", "-b", "other")
    assert rebut.review("--profile", "probes", "--new")["verdict"] == "block"
    repo.git("checkout", "-q", "work")
    repo.write({"logs.py": CODE + EXPIRE + "    # Mended.\n"})
    model.review = claiming()
    report = rebut.review()
    assert (report["level"], states(report)) == ("demonstrated", ["shown", "kept"])


def test_claims_end_with_the_work_that_they_were_about(start, rebut, repo, model):
    start()
    model.review = claiming(promise())
    rebut.review()
    repo.write({"logs.py": CODE.replace("len(ROWS)", "sum(1 for row in ROWS)")})
    model.review = claiming()
    report = rebut.review()
    assert (report["level"], report["claims"]) == ("tested", [])


def test_policy_can_demand_a_level(start, rebut, repo, model):
    start(policy='[gate]\nlevel = "demonstrated"\n')
    model.review = lambda request: claiming(promise()) if "claims" in request["schema"]["properties"] else says()
    report = rebut.review("--no-run")
    assert (report["verdict"], rebut.gate()["verdict"]) == ("inconclusive",) * 2
    assert report["next"][0]["command"].endswith("--run") and "policy asks for demonstrated" in report["reasons"][0]
    assert rebut.review()["level"] == rebut.gate()["level"] == "demonstrated"
    repo.write({"logs.py": CODE, "README.md": "Logs.\n"})
    assert rebut.review()["verdict"] == "pass"


def test_a_pass_by_reading_is_read_again_when_code_can_run(start, rebut, model):
    start()
    model.review = lambda request: claiming(promise()) if "claims" in request["schema"]["properties"] else says()
    assert [rebut.review(*flags)["level"] for flags in (["--no-run"], [], [])] == ["read", *["demonstrated"] * 2]
    assert len(model.requests) == 2


def test_a_project_that_cannot_run_on_the_base_passes_as_read_unless_a_run_was_asked_for(start, rebut, model):
    start(**{"test_logs.py": "import absent9\n" + TEST})
    model.review = claiming(promise())
    report = rebut.review()
    assert report["level"] == "read" and "absent9" in " ".join(report["not_checked"])
    assert [rebut.review(*flags)["verdict"] for flags in (["--run"], [])] == ["inconclusive"] * 2


def test_no_script_is_asked_for_where_nothing_can_run(start, rebut, model):
    stops = "open('/srv/logs.conf')\n"
    start(stops + dedent(CODE + IDLE), **{"logs.py": stops + dedent(CODE)})
    model.review = claiming(promise(None, untried="no settings"), findings=[finding("str(row)", file="logs.py")])
    report = rebut.review()
    assert (report["verdict"], model.asked("prove")) == ("block", [])
    assert "could run here" in next(f for f in report["findings"] if f["quote"] == "str(row)")["proof"]["reason"]


def test_a_change_that_keeps_its_tests_from_running_is_no_pass(start, rebut, repo, model):
    start()
    repo.write({"test_logs.py": TEST.replace("def test", "def later")})
    assert rebut.review()["verdict"] == "inconclusive"


def test_a_patch_runs_only_when_asked(start, rebut, repo, model, tmp_path):
    start()
    (patch := tmp_path / "change.patch").write_text(repo.git("diff") + "\n")
    repo.git("checkout", "--", ".")
    assert [rebut.review("--patch", patch, *flags)["code_ran"] for flags in ([], ["--run"])] == [False, True]
    assert rebut("review", "--patch", patch, "--python", sys.executable).code == 2
