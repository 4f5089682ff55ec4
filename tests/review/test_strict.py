"""`strict` always makes checks, and plans them from the change."""

import re

import pytest

from projects import needs_sandbox
from scripted import Stream, finding, says
from shop import BASE, BUG, BUGGY, FIXED

STRICT = "--profile", "strict"
PAGE = {"form.html": "<form><button disabled>Pay</button></form>\n"}
DEAD_BUTTON = finding("<form><button disabled>Pay</button></form>", "form.html", "Nobody can pay")


def question(request):
    found = re.search(r"<<question \w+>>\n(.*)", request["prompt"])
    return found[1] if found else ""


@pytest.mark.parametrize(
    ("files", "risks", "named"),
    [
        ({"app.py": FIXED}, ["callers"], "app.py"),
        (PAGE, ["page", "callers"], "form.html"),
        ({"ui.py": "import curses\n\ncurses.initscr()\n"}, ["terminal", "callers"], "ui.py"),
        ({"get.py": "import os, app\nfrom httpx import get\n\nget(os.sep)\n"}, ["library", "callers"], "httpx"),
        ({"own.py": "import json\nimport app\n\njson.loads(app.X)\n"}, ["hint", "callers"], "own.py:4"),
        ({"s/__init__.py": "", "s/redis.py": "import redis\n\nredis.Redis()\n"}, ["library", "callers"], "of redis"),
        ({"a.ts": "import { z } from 'zod'\nimport b from './b'\nz.parse(b)\n"}, ["library", "callers"], "of zod take"),
        (
            {"go.mod": "module x.io/me\n", "a.go": 'package a\n\nimport (\n\t"x.io/me/b"\n\t"y.io/yaml"\n)\n'},
            ["library", "callers"],
            "of y.io/yaml take",
        ),
        (PAGE | {"db.py": "import db2\nLock(db2.commit())\n"}, ["page", "library", "storage"], "form.html"),
        ({"README.md": "Run `shop`.\n"}, ["text"], "README.md"),
    ],
)
def test_checks_are_planned_from_what_the_change_touches(rebut, branch, model, files, risks, named):
    branch.write(files)
    checks = rebut.review(*STRICT)["checks"]
    assert [check["risk"] for check in checks] == risks and named in checks[0]["question"]
    assert sorted(map(question, model.asked("review"))) == sorted(["", *(check["question"] for check in checks)])


def test_after_quick_only_the_checks_are_paid_for_and_a_fix_gets_one(rebut, branch, model):
    branch.write({"app.py": BUGGY} | PAGE)
    model.review = says(BUG)
    rebut.review()
    model.requests.clear()
    model.review = lambda r: says(DEAD_BUTTON) if "browser" in question(r) else says(verdict="needs_changes")
    report = rebut.review(*STRICT)
    asked = model.asked("review")
    assert (report["round"], len(asked), all(map(question, asked))) == (1, 2, True)
    assert all(BUG["title"] in r["prompt"] and BUG["description"] not in r["prompt"] for r in asked)
    assert {f["id"]: f["sources"] for f in report["findings"]} == {"F-001": ["main/general"], "F-002": ["main/check"]}
    assert [(c["outcome"], c["findings"]) for c in report["checks"]] == [("found", ["F-002"]), ("clear", [])]
    model.requests.clear()
    said = " ".join(rebut("review", *STRICT).out.split())
    assert "Check 1 by main (a page changed): Does the page of form.html" in said and "→ Found F-002." in said
    sarif = rebut("review", *STRICT, "--format", "sarif").json
    assert sarif["runs"][0]["properties"]["checks"] == report["checks"] and not model.requests

    branch.write({"app.py": FIXED, "form.html": "<form><button>Pay</button></form>\n"})
    model.review = says()
    report = rebut.review(*STRICT)
    assert (report["round"], len(model.asked("review")), len(report["checks"])) == (2, 2, 1)


def test_no_strict_pass_without_its_checks(rebut, repo, model):
    repo.commit({"app.py": BASE, ".rebut.toml": '[gate]\nrequire = "strict"\n'})
    repo.write({"app.py": FIXED})
    model.review = [says(), Stream(status=400)]
    report = rebut.review(*STRICT)
    assert (report["verdict"], report["checks"][0]["outcome"]) == ("inconclusive", "unfinished")
    assert rebut.gate()["verdict"] != "pass"
    model.review = {"check": {"answer": "It needs a printer.", "settled": False, "run": "run-invented"}} | says()
    report = rebut.review(*STRICT)
    assert [(c["outcome"], c["ran"]) for c in report["checks"]] == [("unsettled", False)]
    assert "Not settled. It needs a printer." in report["not_checked"][0] and rebut.gate()["verdict"] == "pass"


@needs_sandbox
def test_a_check_runs_what_the_reviewer_did_not(rebut, branch, add_model, monkeypatch):
    monkeypatch.delenv("REBUT_NO_RUN")
    branch.write({"app.py": FIXED})
    model = add_model("api", "openai")

    def review(request):
        if not question(request):
            return {"claims": [{"kind": "promise", "text": "totals are rounded", "untried": "no time"}]} | says()
        if not request["results"]:
            return Stream(tools=[("try", {"script": "import app"})])
        return {"check": {"answer": "They are.", "run": re.search(r"run-\w+", request["results"][-1])[0]}} | says()

    model.review = review
    check = rebut.review(*STRICT, "--reviewer", "api")["checks"][0]
    assert (check["risk"], check["ran"], check["answer"]) == ("untried", True, "They are.")
    assert "totals are rounded" in check["question"]
