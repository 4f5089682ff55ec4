"""What a release stored opens whole. `format-1` holds a project and its store as version 0.1.0 wrote them,
with one review on each branch, and the JSON that this version printed for them. Those files are never edited."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from gitrepo import GitRepo
from rebut.core.plain import digest
from rebut.project.workspace import Workspace
from rebut.setup.providers import standings

STORED = Path(__file__).parent / "format-1"
BRANCHES = sorted(path.name.partition(".")[0] for path in STORED.glob("*.review.json"))


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A store names a project by its path, so the name is all that is changed."""
    folder = tmp_path / "stored"
    zipfile.ZipFile(STORED / "store.zip").extractall(folder)
    key, (own,) = digest(str((folder / "project/.git").resolve())), (folder / "home/projects").iterdir()
    own.rename(own.with_name(key))
    with closing(sqlite3.connect(folder / "home/rebut.db")) as db, db:
        sql = "SELECT m.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE c.name = 'project'"
        for (table,) in db.execute(sql).fetchall():
            db.execute(f"UPDATE {table} SET project = ?", [key])
    monkeypatch.setenv("REBUT_HOME", str(folder / "home"))
    return GitRepo(folder / "project")


def printed(name):
    return json.loads((STORED / f"{name}.json").read_text())


def only_known(now, then):
    """`now` without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: only_known(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(only_known, now, then))
    return now


def visit(repo, branch):
    repo.git("checkout", "-q", branch)
    repo.write({"notes.py": "NOTE = 'never committed'\n"} if branch == "uncommitted" else {})


@pytest.mark.parametrize("branch", BRANCHES)
def test_a_review_is_shown_as_it_was_and_the_gate_agrees(repo, rebut, branch):
    visit(repo, branch)
    then = printed(f"{branch}.review")
    assert only_known(rebut("show", then["review"], "--format", "json").json, then) == then
    for style in ("text", "markdown", "sarif", "yaml", "html"):
        assert rebut("show", then["review"], "--format", style).code == 0
    # The next step now repeats the options of the last review.
    then = {name: value for name, value in printed(f"{branch}.gate").items() if name != "next"}
    assert only_known(rebut.gate(), then) == then


def test_a_batch_is_shown_as_it_was(rebut):
    then = printed("batch")
    assert only_known(rebut("batch", "status", then["id"], "--format", "json").json, then) == then


def test_the_proof_and_the_raw_replies_are_kept(repo, rebut):
    visit(repo, "proven")
    assert "assert app.total([1, 2]) == 3" in rebut("show", "F-002", "--proof").out
    assert "The discount is added" in rebut("show", printed("proven.review")["review"], "--raw").out


def test_the_consent_still_holds_until_it_is_revoked(repo, rebut):
    repo.write({"new.py": "NEW = 1\n"})
    assert "not been allowed" not in rebut("review", "--preview").out
    assert rebut("revoke", "main").code == 0
    assert "not been allowed" in rebut("review", "--preview").out


def test_a_consent_for_each_preset_and_kind_of_destination_still_holds(tmp_path, monkeypatch):
    """`consents.zip` holds the settings, and the store after that version's `rebut allow` for each provider."""
    zipfile.ZipFile(STORED / "consents.zip").extractall(home := tmp_path / "allowed")
    monkeypatch.setenv("REBUT_HOME", str(home))
    with Workspace(GitRepo.create(tmp_path / "project").root) as ws:
        ws.db.rows("UPDATE consents SET project = ?", ws.repo.key)
        assert [each.allowed for each in standings(ws)] == [True] * 15


def test_a_halted_review_can_be_decided(repo, rebut):
    visit(repo, "halted")
    assert rebut("decide", "continue").code in (0, 1)
    assert rebut.gate()["verdict"] == "block"


def test_a_stored_p1_is_followed_to_another_branch(repo, rebut):
    repo.git("checkout", "-q", "-b", "other", "blocked")
    repo.commit({"tax.py": "# Rates.\ndef tax(net):\n    return net * 2.0\n"})
    assert [(found["id"], found["line"]) for found in rebut.gate()["findings"]] == [("F-001", 3)]


def test_the_host_can_answer_what_was_asked_before(repo, rebut):
    visit(repo, "waiting")
    (call,) = printed("waiting.review")["calls"]
    assert call["id"] in rebut("pending").out
    assert rebut("answer", call["id"], "-", stdin=b'{"findings": [], "verdict": "approve"}').code == 0
