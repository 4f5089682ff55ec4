"""However branches and remotes are laid out, a review reads the branch's own work, and unread work shuts the gate."""

import pytest

from cli import Rebut, one_sentence
from gitrepo import GitRepo
from shop import BASE, BUGGY, coverage


def work(repo, name):
    return repo.commit({f"{name}.py": f"{name.upper()} = 1\n"})


def cut(repo, name, *source):
    repo.git("checkout", "-q", "-b", name, *source)


def due(repo, *args):
    return Rebut(repo.root).gate(*args)["files"]


@pytest.fixture
def team(repo):
    """The shared repository, whose `main` lags behind `develop`."""
    repo.commit({"app.py": BASE})
    for name in ("release/1.2", "dev", "integration", "develop"):
        cut(repo, name, "main")
        repo.commit({"theirs.py": f"LINE = {name!r}\n"})
    repo.git("checkout", "-q", "main")
    repo.git("config", "receive.denyCurrentBranch", "ignore")
    return repo


def clone(source, *options, name="clone"):
    source.git("clone", "-q", *options, source.root.as_uri(), source.root.parent / name)
    return GitRepo(source.root.parent / name)


def advance(team, branch, name):
    team.git("checkout", "-q", branch)
    work(team, name)
    team.git("checkout", "-q", "main")


@pytest.mark.parametrize("line", ["develop", "release/1.2", "dev"])
def test_a_branch_from_a_long_lived_one(team, line):
    mine = clone(team)
    mine.git("checkout", "-q", line)
    assert due(mine) == []
    cut(mine, "topic")
    assert due(mine) == []
    work(mine, "own")
    mine.git("push", "-q", "-u", "origin", "topic")
    advance(team, line, "later")
    mine.git("pull", "-q", "--no-rebase", "--no-edit", "origin", line)
    assert due(mine) == due(mine, "--rev", "topic") == ["own.py"]
    mine.git("checkout", "-q", "--detach")
    assert due(mine) == ["own.py"]


def test_a_remote_branch_of_any_name_stays_the_base_after_a_push(team):
    cut(mine := clone(team), "topic", "origin/integration")
    work(mine, "own")
    mine.git("push", "-q", "-u", "origin", "topic")
    assert due(mine) == ["own.py"]


def test_git_flow_with_no_remote(team, rebut, model):
    team.git("checkout", "-q", "develop")
    cut(team, "topic")
    assert due(team) == ["theirs.py"]
    work(team, "own")
    assert list(coverage(rebut.review())) == ["own.py"] and rebut("gate").code == 0
    team.git("checkout", "-q", "develop")
    team.git("merge", "-q", "topic")
    team.git("branch", "release/2.0")
    assert "theirs.py" in due(team)


@pytest.mark.parametrize("how", ["--ff-only", "--no-ff", "rebased"])
def test_work_that_was_merged_into_another_line_is_still_work(team, how):
    cut(mine := clone(team), "topic", "--no-track", "origin/develop")
    work(mine, "one")
    work(mine, "two")
    if how == "rebased":
        advance(team, "develop", "later")
        mine.git("pull", "-q", "--rebase", "origin", "develop")
    mine.git("checkout", "-q", "develop")
    mine.git("merge", "-q", "--no-edit", how.replace("rebased", "--ff-only"), "topic")
    mine.git("push", "-q", "origin", "develop")
    mine.git("checkout", "-q", "topic")
    assert due(mine) == ["one.py", "two.py"]


@pytest.mark.parametrize("name", ["release/2.0", "next", "development"])
def test_a_long_lived_name_does_not_excuse_a_branch_that_began_here(team, name):
    cut(mine := clone(team), name)
    work(mine, "own")
    mine.git("push", "-q", "-u", "origin", name)
    assert due(mine) == ["own.py"]


def test_on_develop_only_what_the_remote_lacks_is_work(team):
    (mine := clone(team)).git("checkout", "-q", "develop")
    work(mine, "pushed")
    mine.git("push", "-q")
    work(mine, "own")
    assert due(mine) == ["own.py"]


@pytest.mark.parametrize("named", [False, True])
def test_a_fork_that_lags_behind_upstream(team, named):
    mine = clone(clone(team, "--bare", name="fork"))
    work(team, "later")
    mine.git("remote", "add", "-f", "upstream", team.root)
    if named:
        mine.git("config", "rebut.base", "main")
    mine.git("merge", "-q", "upstream/main")
    assert due(mine) == []
    cut(mine, "topic")
    work(mine, "own")
    assert due(mine) == ["own.py"]


def test_where_work_is_deployed_is_no_base(team):
    cut(mine := clone(team), "topic")
    work(mine, "own")
    mine.git("remote", "add", "deploy", clone(team, "--bare", name="host").root)
    mine.git("push", "-q", "deploy", "topic:main")
    cut(mine, "other")
    assert due(mine) == ["own.py"]


def test_a_default_branch_that_was_renamed(team):
    team.git("branch", "-m", "master")
    mine = clone(team)
    team.git("branch", "-m", "main")
    work(team, "later")
    mine.git("fetch", "-q")
    cut(mine, "topic")
    mine.git("rebase", "-q", "origin/main")
    work(mine, "own")
    assert due(mine) == ["own.py"]


def test_a_shallow_clone_in_which_only_develop_is_connected(team):
    cut(mine := clone(team, "--depth=1", "--no-single-branch"), "topic", "--no-track", "origin/develop")
    work(mine, "own")
    assert due(mine) == ["own.py"]


def test_a_detached_checkout_in_ci(team, monkeypatch):
    (job := clone(team)).git("checkout", "-q", "--detach", "origin/develop")
    assert due(job) == ["theirs.py"]
    job.git("checkout", "-q", "--detach", "origin/integration")
    work(job, "own")
    monkeypatch.setenv("GITHUB_BASE_REF", "integration")
    assert due(job) == ["own.py"]
    monkeypatch.setenv("GITHUB_BASE_REF", "absent")
    one_sentence(Rebut(job.root)("gate"), "absent", "fetch")


@pytest.mark.parametrize("parent_passed", [True, False])
def test_a_stacked_branch(rebut, branch, model, parent_passed):
    work(branch, "first")
    assert not parent_passed or rebut.review()["verdict"] == "pass"
    cut(branch, "stacked")
    work(branch, "second")
    report = rebut.review()
    assert (report["verdict"], list(coverage(report))) == ("pass", ["second.py"])
    assert "FIRST" not in model.asked("review")[-1]["prompt"]
    if not parent_passed:
        gate = rebut.gate()
        assert gate["verdict"] == "inconclusive" and "builds on work" in gate["reasons"][0]
        assert list(coverage(rebut.review(*gate["next"][0]["command"].split()[2:]))) == ["first.py", "second.py"]
    assert rebut("gate").code == 0


def test_a_stacked_branch_with_the_name_of_a_deleted_one(rebut, branch, monkeypatch):
    work(branch, "first")
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        branch.git("checkout", "-q", "--detach")
        cut(branch, "stacked")
    branch.git("checkout", "-q", "main")
    branch.git("branch", "-q", "-D", "stacked")
    cut(branch, "stacked")
    branch.git("checkout", "-q", "work")
    branch.git("branch", "-q", "-D", "stacked")
    cut(branch, "stacked")
    branch.git("checkout", "-q", "main")
    branch.git("checkout", "-q", "stacked")
    work(branch, "second")
    assert list(coverage(rebut.review())) == ["second.py"]


def test_a_stack_whose_parent_was_amended_and_has_a_defect(rebut, branch, model):
    branch.commit({"app.py": BUGGY})
    assert rebut.review()["verdict"] == "block"
    cut(branch, "stacked")
    work(branch, "second")
    branch.git("checkout", "-q", "work")
    branch.git("commit", "-q", "--amend", "-m", "Other words")
    branch.git("checkout", "-q", "stacked")
    assert list(coverage(rebut.review())) == ["second.py"] and rebut.gate()["verdict"] == "block"
