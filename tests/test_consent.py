import os

import pytest

from cli import configure, one_sentence
from gitrepo import GitRepo
from scripted import Stream
from shop import BUGGY


@pytest.fixture
def model(branch, add_model):
    branch.write({"app.py": BUGGY})
    return add_model("main", "openai", allow=False)


def edit_settings(old, new):
    path = configure()
    path.write_text(path.read_text().replace(old, new))


def test_being_configured_allows_nothing(rebut, model):
    report = rebut.review()
    assert (report["verdict"], model.requests) == ("inconclusive", [])
    assert report["next"][0].items() >= {"command": "rebut allow main", "who": "person"}.items()


def test_without_a_terminal_nobody_can_consent(rebut, model):
    edit_settings("unattended = true", "")
    one_sentence(rebut("allow", "main"), "terminal", "unattended")
    one_sentence(rebut("review", "--allow", "main"), "terminal")
    assert model.requests == []


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_person_at_a_terminal_can(rebut, model):
    edit_settings("unattended = true", "")
    leader, follower = os.openpty()
    assert rebut.process("allow", "main", stdin=follower).code == 0
    os.close(leader), os.close(follower)
    assert rebut.review()["verdict"] == "block"


def test_allow_on_review_covers_one_run(rebut, model, branch):
    assert rebut.review("--allow", "main")["verdict"] == "block"
    branch.write({"README.md": "Other.\n"})
    rebut.review()
    assert len(model.requests) == 2


def test_consent_binds_to_the_project_with_its_linked_work_trees(rebut, model, branch, tmp_path):
    rebut("allow", "main")
    GitRepo.create(tmp_path / "other").write({"app.py": BUGGY})
    assert (rebut.review(cwd=tmp_path / "other")["verdict"], model.requests) == ("inconclusive", [])
    branch.git("worktree", "add", "-q", tmp_path / "linked")
    GitRepo(tmp_path / "linked").write({"app.py": BUGGY})
    assert rebut.review(cwd=tmp_path / "linked")["verdict"] == "block"


@pytest.mark.parametrize(("old", "new"), [('"m"', '"other"'), ("/v1", "/v2"), ('"loopback"', '"private"')])
def test_a_changed_destination_voids_consent(rebut, model, old, new):
    rebut("allow", "main")
    edit_settings(old, new)
    assert "destination has changed" in rebut.review()["reasons"][0]
    assert model.requests == []


def test_consent_for_a_task_and_a_conversation(rebut, model):
    rebut("allow", "main", "--task", "t1", "--conversation", "c1")
    for bound in ([], ["--task", "t1"], ["--task", "t2", "--conversation", "c1"]):
        assert rebut.review(*bound)["verdict"] == "inconclusive"
    assert rebut.review("--task", "t1", "--conversation", "c1")["verdict"] == "block"
    assert rebut("revoke", "--task", "t1", "--format", "json").json == {"revoked": 1}


@pytest.mark.parametrize("what", ["main", "--all"])
def test_revoking_stops_even_the_retry_of_a_running_review(rebut, model, what):
    model.review = lambda request: rebut.process("revoke", what) and Stream("", finish=None)
    assert rebut.review("--allow", "main")["calls"][0]["outcome"] == "not_allowed"
    assert len(model.requests) == 1


@pytest.mark.parametrize("kind", ["openai", "command"])
def test_a_preview_shows_the_very_bytes_and_sends_nothing(rebut, branch, add_model, kind):
    branch.write({"app.py": BUGGY + "# café 折扣\n"})
    model = add_model("main", kind, allow=False)
    (request,) = rebut("review", "--preview", "--format", "json").json["requests"]
    assert "not been allowed" in request["obstacles"][0] and str(model.port) in request["destination"]
    assert request["body"] in rebut("review", "--preview").out
    assert model.requests == [] and rebut.gate()["verdict"] == "inconclusive"
    rebut.review("--allow", "main")
    assert (model.requests[0]["raw"], len(model.requests[0]["raw"].encode())) == (request["body"], request["bytes"])
