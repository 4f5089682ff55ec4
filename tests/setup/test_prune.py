import json
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from cli import one_sentence
from projects import needs_sandbox
from rebut.project.workspace import Workspace
from rebut.sandbox.cache import Cache
from scripted import rules, says
from shop import BUGGY, FIXED

DAYS = 40 * 86_400


@pytest.fixture
def state(home):
    return home / "rebut"


@pytest.fixture
def age(state):
    """Makes all that is stored 40 days older."""

    def older():
        with closing(sqlite3.connect(state / "rebut.db", isolation_level=None)) as db:
            for table, column in (("rounds", "saved"), ("runs", "saved"), ("attempts", "started")):
                db.execute(f"UPDATE {table} SET {column} = {column} - {DAYS}")
        for path in state.glob("projects/**/*"):
            os.utime(path, (time.time(), path.stat().st_mtime - DAYS))

    return older


def prune(rebut, *args):
    result = rebut("prune", *args, "--format", "json")
    assert result.code == 0, result
    return result.json


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def noise(rows=2_000):
    return "".join(f"{os.urandom(20).hex(' ')}\n" for _ in range(rows))


def test_it_frees_the_disk_and_the_pass_holds(rebut, branch, model, state, age):
    branch.write({"rows.txt": noise()})
    review = rebut.review()["review"]
    assert "Nothing older than 30 days" in rebut("prune").out
    age()
    before, own = contents(state), contents(branch.root)
    assert not any(prune(rebut, "--older-than", "41")["bytes"].values())
    planned = prune(rebut, "--dry-run")
    assert "Would remove 1 review, 1 call" in rebut("prune", "--dry-run").out and contents(state) == before

    done = prune(rebut)
    assert done == planned | {"dry_run": False} and done["reviews"] == [review]
    assert min(done["bytes"][name] for name in ("store", "objects", "copies")) > 50_000
    assert sum(map(len, before.values())) - sum(map(len, contents(state).values())) > 0.9 * sum(done["bytes"].values())
    assert not contents(state / "projects").keys() - set(state.glob("projects/*/locks/*"))
    assert contents(branch.root) == own and not any(prune(rebut)["bytes"].values())

    one_sentence(rebut("show"), "no review yet")
    assert rebut.gate()["verdict"] == rebut.review()["verdict"] == "pass" and len(model.asked("review")) == 1


def test_a_blocked_review_goes_on_as_if_nothing_had_happened(rebut, branch, model, age, tmp_path):
    branch.write({"rows.txt": noise(), "kept.txt": noise(50)})
    passed = rebut.review("--profile", "probes")["review"]
    (branch.root / "rows.txt").unlink()
    branch.write({"app.py": BUGGY})
    blocked = rebut.review()
    age()
    done = prune(rebut)
    assert (done["reviews"], done["kept"]) == ([passed], [f"Review {blocked['review']} has not passed."])
    assert done["bytes"]["objects"] > 50_000

    # Before anything freezes the work tree anew: the kept tree shares a file with the one that went.
    with Workspace(branch.root) as ws:
        assert ws.repo.has(blocked["target"]["head"]) and ws.repo.tree(blocked["target"]["head"]).text("kept.txt")
    assert rebut("export", "--output", tmp_path / "archive").code == 0
    assert rebut.review()["usage"]["attempts"] == 0
    (branch.root / "app.py").rename(branch.root / "moved.py")
    assert [finding["file"] for finding in rebut.gate()["findings"]] == ["moved.py"]
    (branch.root / "moved.py").unlink()
    branch.write({"app.py": FIXED})
    model.verify = rules("fixed", FIXED.splitlines()[0])
    assert [(report := rebut.review())["round"], report["verdict"]] == [2, "pass"]

    age()
    assert prune(rebut)["reviews"] == [blocked["review"]]
    branch.write({"app.py": BUGGY})
    assert rebut.gate()["verdict"] == "block"


def test_waivers_and_consent_outlive_their_review(rebut, branch, model, age):
    branch.write({"app.py": BUGGY, "odd.py": "x = 1\0\n"})
    review = rebut.review()["review"]
    for subject in ("F-001", "odd.py"):
        rebut("waive", subject, "--why", "Known")
    assert rebut.review()["verdict"] == "pass"
    before = rebut.gate()
    age()
    assert prune(rebut)["reviews"] == [review]
    assert rebut.gate() == before and [waiver["subject"] for waiver in before["waivers"]] == ["F-001", "odd.py"]

    asked = len(model.asked("review"))
    branch.write({"more.txt": "More.\n"})
    assert rebut.review()["verdict"] == "pass" and len(model.asked("review")) == asked + 1


def test_work_goes_on_from_a_pass_whose_tree_is_gone(rebut, branch, model, age):
    branch.write({"app.py": FIXED, "notes.txt": "First.\n"})
    head = rebut.review()["target"]["head"]
    age()
    prune(rebut)
    with Workspace(branch.root) as ws:
        assert not ws.repo.has(head)
    branch.write({"notes.txt": "Second.\n"})
    assert rebut.gate()["files"] == ["notes.txt"]
    assert rebut.review()["verdict"] == rebut.gate()["verdict"] == "pass"


def test_a_newer_tree_keeps_the_old_files_that_it_holds(rebut, branch, model, state, age):
    branch.write({"kept.txt": noise(50)})
    rebut.review()
    age()
    with Workspace(branch.root) as ws:
        blob = ws.repo.tree(ws.reviews.last_round().head).oid("kept.txt")
        tree = ws.repo.git.line("mktree", stdin=f"100644 blob {blob}\tother.txt\n".encode())
    assert prune(rebut)["reviews"]
    with Workspace(branch.root) as ws:
        assert ws.repo.tree(tree).text("other.txt") == (branch.root / "kept.txt").read_text()


def test_the_host_can_still_answer(rebut, branch, age, state):
    branch.write({"app.py": FIXED})
    (call,) = rebut.review("--reviewer", "host")["calls"]
    age()
    assert prune(rebut)["reviews"] == []
    request = json.loads(next(state.glob("projects/*/requests/*.json")).read_text())
    assert Path(request["head_dir"], "app.py").read_text() == FIXED
    assert rebut("answer", call["id"], "-", stdin=json.dumps(says()).encode()).code == 0
    assert rebut.review("--reviewer", "host")["verdict"] == "pass"


def test_a_batch_stays_until_it_has_ended(rebut, branch, model, age, state):
    branch.write({f"m{n}.py": f"x = {n}\n" for n in range(4)})
    model.review = says()
    batch = rebut("batch", "files", "--format", "json").json["id"]
    branch.git("clean", "-fdq")
    age()
    kept = prune(rebut)
    assert (kept["batches"], kept["calls"]) == ([], 0) and f"Batch {batch} is open" in kept["kept"][0]
    assert rebut("batch", "accept", "--format", "json").json["done"] == len(model.asked("review")) == 5
    age()
    done = prune(rebut)
    assert (done["batches"], done["calls"]) == ([batch], 5) and not list(state.glob("projects/*/batches"))


def test_other_projects_are_left_alone(rebut, branch, model, age, tmp_path):
    branch.write({"app.py": FIXED})
    rebut.review()
    age()
    (tmp_path / "other").mkdir()
    assert not any(rebut("prune", "--format", "json", cwd=tmp_path / "other").json["bytes"].values())
    assert rebut("show").code == 0


def test_it_refuses_a_wrong_age_and_a_project_at_work(rebut, branch):
    one_sentence(rebut("prune", "--older-than", "0"), "1 or more days")
    with Workspace(branch.root) as ws, ws.lock("a review"):
        one_sentence(rebut("prune"), "at work")


@needs_sandbox
def test_builds_go_unless_a_run_uses_them_and_a_purge_leaves_none(rebut, branch, state):
    branch.write({".rebut.toml": '[run]\nsetup = "seq 20000 >built"\ntest = "test -s built"\n'})
    assert rebut("doctor", "--run").code == 0
    (built,) = state.glob("cache/*/builds/*/copy/built")
    with Cache(built.parents[2], 1).entry(built.parents[1].name):
        prune(rebut)
    assert prune(rebut, "--dry-run")["bytes"]["cache"] > built.stat().st_size
    assert "builds and packages" in rebut("prune").out and not built.exists()
    assert rebut("doctor", "--run").code == 0 and "caches are kept" in rebut("uninstall").out
    assert "builds and downloaded packages" in rebut("uninstall", "--purge").out and not state.exists()
