"""The benchmark's harness, on a case of the test's own."""

import json
import os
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
