"""Every pass says whether code ran."""

import sqlite3

import yaml
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.approval import Approval, assurance_of
from shop import BUGGY, FIXED


def link(assurance, tested_on="b"):
    return Approval("a", "b", "quick", True, "r", assurance=assurance, tested_on=tested_on)


@given(st.lists(st.sampled_from(["read", "tested", "demonstrated", None]), min_size=1))
def test_the_weakest_pass_of_a_chain_decides(levels):
    assert assurance_of([link(each) for each in levels]) == min(
        levels, key=["read", None, "tested", "demonstrated"].index
    )


def test_tests_that_ran_on_another_tree_do_not_count():
    assert assurance_of([link("tested"), link("tested", tested_on="c")]) == "read"


def test_a_pass_without_a_run_says_so_in_every_format(rebut, branch, model):
    branch.write({"app.py": FIXED})
    assert (
        rebut.review()["level"] == rebut.gate()["level"] == rebut("status", "--format", "json").json["level"] == "read"
    )
    for style in ("text", "markdown", "html", "sarif"):
        assert "Only read: no code was run." in rebut("show", "--format", style).out
    assert rebut("status").out.startswith("PASS, read\n")
    assert yaml.safe_load(rebut("show", "--format", "yaml").out)["level"] == "read"
    assert rebut("show", "--format", "sarif").json["runs"][0]["properties"]["level"] == "read"
    (line,) = rebut("gate").out.splitlines()
    assert line.startswith("PASS, read: ") and "Only read" in line


def test_only_a_pass_has_a_level(rebut, branch, model):
    branch.write({"app.py": FIXED})
    rebut.review()
    branch.write({"app.py": BUGGY})
    assert rebut("show", "--format", "json").json["level"] is None
    assert (rebut.review()["level"], rebut.gate()["level"]) == (None, None)
    rebut("waive", "F-001", "--why", "Meant")
    assert (rebut("show", "--format", "json").json["level"], rebut.gate()["level"]) == ("read", "read")


def test_a_pass_that_was_stored_without_a_level_claims_none(rebut, branch, model, home):
    branch.write({"app.py": FIXED})
    rebut.review()
    db = sqlite3.connect(next(path for path in (home / "rebut").rglob("*") if path.suffix in (".db", ".sqlite")))
    with db:
        db.execute("UPDATE approvals SET data = json_remove(data, '$.assurance', '$.tested_on', '$.withdrawn')")
    db.close()
    assert (rebut.gate()["verdict"], rebut.gate()["level"]) == ("pass", None)
    assert rebut("gate").out == "PASS: This tree passed its review.\n"


def test_the_policy_that_init_writes_offers_a_level_which_prose_need_not_reach(rebut, repo, model):
    rebut("init", "--policy")
    policy = (repo.root / ".rebut.toml").read_text().replace('level = "read"', 'level = "tested"')
    repo.commit({".rebut.toml": policy, "app.py": BUGGY})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"README.md": "A shop.\n"})
    assert rebut.review()["level"] == "read" and "Policy asks for tested, but not of" in rebut("gate").out
    repo.write({"app.py": FIXED})
    rebut.review()
    assert "policy asks for tested" in rebut.gate()["reasons"][0]


def test_a_pull_request_is_told_the_level(rebut, forge, branch, model, monkeypatch):
    branch.commit({"app.py": FIXED})
    forge.take(branch)
    sent, set_status = [], type(forge)._status
    monkeypatch.setattr(
        type(forge), "_status", lambda self, data, sha: sent.append(data) or set_status(self, data, sha)
    )
    assert rebut.review("--pr", "7", "--post")["level"] == "read"
    assert "pass, read" in forge.own()[0] and sent[-1]["description"].startswith("pass, read: ")


def test_a_waiver_does_not_excuse_from_the_level(rebut, repo, model):
    repo.commit({".rebut.toml": '[gate]\nlevel = "tested"\n', "app.py": BUGGY})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": FIXED, "tool.so": b"\x7fELF\0"})
    rebut.review()
    assert rebut("waive", "tool.so", "--why", "Ours").code != 2
    assert rebut.gate()["verdict"] == "inconclusive" and "policy asks for tested" in rebut("gate").out
