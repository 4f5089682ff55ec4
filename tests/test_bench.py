"""The benchmark's harness, on a case of the test's own."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from cli import SOURCE
from gitrepo import GitRepo
from shop import BASE, FIXED

BENCH = Path(__file__).parent.parent / "bench"
NAME = "shop-forgets-rate"
PADDING = "\n" * 10


@pytest.fixture
def bench(tmp_path):
    case = GitRepo.create(tmp_path / "cases" / NAME)
    for tag, text in (("good", BASE), ("bad", BASE.replace("(prices)\n", "(prices) * rate\n")), ("fixed", FIXED)):
        case.commit({"app.py": text + PADDING}, f"Release {tag}")
        case.git("tag", tag)

    def run(mode, *arguments, lines=(2, 2)):
        row = {"id": NAME, "package": "shop", "bad": "2", "fixed": "3", "file": "app.py", "lines": lines}
        (tmp_path / "cases.jsonl").write_text(json.dumps(row) + "\n")
        sources = [case.root, "HEAD"] if mode == "commits" else ["cases.jsonl", "cases"]
        script = ["score.py", "run"] if mode == "score" else ["run.py", mode, *sources, "run"]
        command = [sys.executable, BENCH / script[0], *script[1:], *arguments]
        env = os.environ | {"PYTHONPATH": SOURCE}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_a_hit_must_lie_near_the_label_and_is_scored_again_from_the_folder(bench):
    assert "Pointed at the fault: 0 of 1" in bench("faults", "--", "--profile", "probes", lines=(8, 9)).stdout
    assert "Pointed at the fault: 1 of 1\n  by probe/missing-name 1" in bench("score", "--slack", "6").stdout
    assert "another folder" in bench("faults", "--", "--profile", "quick").stderr


def test_a_time_out_is_no_hit(bench):
    out = bench("faults", "--timeout", "0.001", "--", "--profile", "probes").stdout
    assert "time-out 1" in out and "Pointed at the fault: 0 of 1" in out


def test_noise_counts_the_changes_that_are_blocked(bench):
    assert "blocked or not finished: 1 of 2" in bench("commits", "--", "--profile", "probes").stdout


def test_a_host_sees_nothing_of_the_case_and_its_reply_resumes_the_run(bench, tmp_path):
    arguments = ("--", "--reviewer", "host", "--no-verify")
    first = bench("faults", *arguments)
    assert first.returncode == 4 and "Pointed at the fault: 0 of 1" in first.stdout
    request, reply = (Path(line.split()[-1]) for line in first.stdout.splitlines()[-2:])
    assert NAME not in f"{request}{request.read_text()}" and "Release" not in request.read_text()
    project = GitRepo(next(tmp_path.glob("run/work/*/project")))
    assert set(project.git("log", "--all", "--format=%s").split()) == {"Update", "Begin"}
    reply.write_text('{"findings": [], "verdict": "approve"}')
    second = bench("faults", *arguments)
    assert second.returncode == 0 and "Pointed at the fault: 1 of 1" in second.stdout


def test_a_public_commit_is_judged_by_its_defect_and_not_by_its_place(tmp_path):
    clone = GitRepo.create(tmp_path / "clones/acme/shop")
    clone.commit({"app.py": BASE})
    clone.commit({"app.py": BASE.replace("(prices)\n", "(prices) * rate\n")}, "Apply the rate")
    base, head = clone.git("rev-parse", "HEAD^", "HEAD").split()
    case = {"id": "a", "repo": "acme/shop", "base": base, "head": head, "file": "app.py", "lines": [90, 90]}
    (tmp_path / "commits.jsonl").write_text(json.dumps(case | {"defect": "No rate exists"}))

    def run(script, *arguments):
        command, env = [sys.executable, BENCH / script, *arguments], os.environ | {"PYTHONPATH": SOURCE}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout

    assert "fault: 0 of 1" in run("run.py", "history", "commits.jsonl", "clones", "run", "--", "--profile", "probes")
    run("judge.py", "run")
    assert "No rate exists" in (tmp_path / "run/judge/request.json").read_text()
    (tmp_path / "run/judge/reply.json").write_text('{"a": [1]}')
    assert "Of 1 defects, 1 were found and 1 block." in run("judge.py", "run")


def test_every_rule_case_lays_out_and_its_rule_stands_in_the_named_file(tmp_path):
    module = runpy.run_path(str(BENCH / "subjects.py"))
    subjects = module["from_rules"](BENCH / "rules", tmp_path)
    assert len(subjects) == 20 and len({subject.rule["file"] for subject in subjects if subject.rule}) == 10
    for number, subject in enumerate(subjects):
        folder = tmp_path / str(number) / "project"
        module["lay_out"](subject, folder)
        project = GitRepo(folder)
        assert project.git("diff", "--name-only", "main").strip()
        assert not list(folder.rglob("*.txt"))
        if subject.rule:
            assert subject.rule["text"] in " ".join(project.git("show", f"main:{subject.rule['file']}").split())


def test_a_rule_case_counts_only_a_finding_that_cites_its_rule():
    summary = runpy.run_path(str(BENCH / "score.py"))["summary"]
    rule = {"file": "AGENTS.md", "text": "Every change to a loan must call `journal.record`."}

    def result(cited, severity="P1"):
        finding = {"status": "confirmed", "shelf": "shown", "severity": severity, "sources": [], "proven": False}
        report = {"findings": [finding | {"rule": cited}]}
        return {"name": "a-breaking", "fault": None, "rule": rule, "outcome": "block", "seconds": 1, "report": report}

    right = {"file": "AGENTS.md", "line": 3, "quote": "- Every change to\n  a loan must call journal.record"}
    wrong = [None, right | {"file": "docs/AGENTS.md"}, right | {"quote": ""}, right | {"quote": "A loan must end."}]
    twin = result(None) | {"name": "a-keeping", "rule": None}
    out = "\n".join(summary([result(right), result(right, "P2"), *map(result, wrong), twin]))
    assert "Cited the broken rule: 2 of 6\n  in a finding that blocks: 1\n" in out
    assert "keep the rules, blocked or not finished: 1 of 1" in out
