"""Wherever an agent has worked in a turn, the hook at its end finds the work."""

import json

import pytest

from gitrepo import GitRepo
from rebut.setup.hooks import work_trees
from shop import BASE, BUGGY, FIXED


@pytest.fixture
def hook(rebut):
    def send(name, cwd, session="s"):
        event = {"session_id": session, "cwd": str(cwd), "hook_event_name": name}
        result = rebut("hook", "claude", stdin=json.dumps(event).encode())
        assert (result.code, result.err) == (0, "")
        return result.json if result.out else {}

    return send


def project(root):
    made = GitRepo.create(root)
    made.commit({"app.py": BASE})
    return made


def test_each_changed_repository_below_the_folder_is_judged(rebut, branch, model, hook, tmp_path):
    deep, dirty = project(tmp_path / "team/services/api"), project(tmp_path / "dirty").write({"app.py": BUGGY})
    hook("UserPromptSubmit", tmp_path)
    branch.write({"app.py": FIXED})
    deep.commit({"app.py": FIXED})
    reason = hook("Stop", tmp_path)["reason"]
    assert f"In {branch.root} " in reason and f"In {deep.root} " in reason and str(dirty.root) not in reason
    rebut.review()
    reason = hook("Stop", tmp_path)["reason"]
    assert str(branch.root) not in reason and str(deep.root) in reason
    rebut("allow", "main", cwd=deep.root)
    rebut.review(cwd=deep.root)
    assert not hook("Stop", tmp_path)


def test_the_agent_may_end_in_another_folder_than_it_worked_in(branch, hook, tmp_path):
    other = project(tmp_path / "other")
    hook("UserPromptSubmit", tmp_path)
    assert not hook("Stop", other.root)
    hook("UserPromptSubmit", other.root)
    branch.write({"app.py": FIXED})
    assert str(branch.root) in hook("Stop", tmp_path / "a folder that is gone")["reason"]


@pytest.mark.parametrize("place", ["../beside", ".claude/worktrees/inside"])
def test_a_linked_work_tree_is_judged_once_it_holds_work(branch, hook, place):
    branch.commit({".gitignore": ".claude\n", "app.py": BUGGY})
    hook("UserPromptSubmit", branch.root)
    branch.git("worktree", "add", "-qb", "topic", place)
    assert not hook("Stop", branch.root)
    hook("UserPromptSubmit", branch.root)
    linked = GitRepo((branch.root / place).resolve()).write({"app.py": FIXED})
    assert f"In {linked.root} " in hook("Stop", branch.root)["reason"]


def test_another_agents_work_tree_is_told_of_and_left_to_it(branch, hook, tmp_path):
    branch.git("worktree", "add", "-qb", "topic", theirs := tmp_path / "theirs")
    hook("UserPromptSubmit", theirs, "other")
    hook("UserPromptSubmit", branch.root)
    GitRepo(theirs).write({"app.py": FIXED})
    answer = hook("Stop", branch.root)
    assert answer.keys() == {"systemMessage"} and "Another agent" in answer["systemMessage"]
    assert hook("Stop", theirs, "other")["decision"] == "block"


def test_an_ignored_repository_and_a_submodule_inside_the_project(branch, hook, tmp_path):
    branch.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", project(tmp_path / "lib").root, "lib")
    branch.commit({".gitignore": "repos/\n"})
    inner = project(branch.root / "repos/inner")
    hook("UserPromptSubmit", branch.root)
    inner.write({"app.py": FIXED})
    branch.write({"lib/app.py": FIXED})
    reason = hook("Stop", branch.root)["reason"]
    assert f"In {inner.root} " in reason and f"In {branch.root / 'lib'} " in reason


def test_a_new_repository_is_all_work_and_a_fresh_clone_is_none(branch, hook, tmp_path):
    branch.commit({"app.py": BUGGY})
    hook("UserPromptSubmit", tmp_path)
    branch.git("clone", "-q", branch.root, tmp_path / "clone")
    assert not hook("Stop", tmp_path)
    hook("UserPromptSubmit", tmp_path)
    assert str(project(tmp_path / "new").root) in hook("Stop", tmp_path)["reason"]


def test_a_broken_repository_hides_no_other(branch, hook, tmp_path):
    broken = project(tmp_path / "broken")
    hook("UserPromptSubmit", tmp_path)
    (broken.root / ".git/index").write_text("damaged")
    branch.write({"app.py": FIXED})
    answer = hook("Stop", tmp_path)
    assert str(branch.root) in answer["reason"] and str(broken.root) in answer["systemMessage"]


def test_a_folder_too_large_to_search_is_told_once(branch, hook, tmp_path, monkeypatch):
    monkeypatch.setattr(work_trees, "MOST_ENTRIES", 1)
    assert "too large" in hook("Stop", tmp_path)["systemMessage"]
    assert not hook("Stop", tmp_path)


def test_work_of_an_interrupted_turn_is_judged_at_the_next_stop(branch, hook):
    hook("UserPromptSubmit", branch.root)
    branch.write({"app.py": FIXED})
    hook("UserPromptSubmit", branch.root)
    assert "app.py" in hook("Stop", branch.root)["reason"]


def test_a_branch_that_got_a_commit_and_was_left_is_judged(rebut, branch, model, hook):
    branch.commit({"app.py": BUGGY})
    branch.git("checkout", "-q", "main")
    hook("UserPromptSubmit", branch.root)
    branch.git("branch", "copy", "work")
    branch.git("checkout", "-qb", "topic")
    branch.commit({"app.py": FIXED})
    branch.git("checkout", "-q", "main")
    reason = hook("Stop", branch.root)["reason"]
    assert "refs/heads/topic" in reason and "copy" not in reason
    assert rebut(*reason.partition("Next: rebut ")[2].partition("  #")[0].split()).code == 0
    assert not hook("Stop", branch.root)


@pytest.mark.parametrize("reviewed", [False, True])
def test_work_that_the_turn_pushed_to_the_default_branch_is_judged(rebut, branch, model, hook, tmp_path, reviewed):
    branch.git("checkout", "-q", "main")
    branch.git("init", "-q", "--bare", tmp_path / "remote.git")
    branch.git("remote", "add", "origin", tmp_path / "remote.git")
    branch.commit({"earlier.py": "X = 1\n"})
    branch.git("push", "-qu", "origin", "main~:refs/heads/main")
    hook("UserPromptSubmit", branch.root)
    branch.commit({"app.py": FIXED})
    assert not reviewed or rebut.review()["verdict"] == "pass"
    branch.git("push", "-q", "origin", "main")
    if not reviewed:
        reason = hook("Stop", branch.root)["reason"]
        assert rebut(*reason.partition("Next: rebut ")[2].partition("  #")[0].split()).code == 0
    assert not hook("Stop", branch.root)


def test_a_first_commit_that_the_turn_pushed_is_judged(rebut, branch, model, hook, tmp_path):
    branch.git("init", "-q", "--bare", tmp_path / "remote.git")
    hook("UserPromptSubmit", tmp_path)
    new = project(tmp_path / "new")
    new.git("remote", "add", "origin", tmp_path / "remote.git")
    new.git("push", "-qu", "origin", "main")
    step = hook("Stop", tmp_path)["reason"].partition("&& rebut ")[2].partition("  #")[0]
    rebut("allow", "main", cwd=new.root)
    assert rebut(*step.split(), cwd=new.root).code == 0
    assert not hook("Stop", tmp_path)


def test_what_the_turn_only_pulled_is_not_its_work(branch, hook, tmp_path):
    branch.git("checkout", "-q", "main")
    branch.git("clone", "-q", branch.root, clone := tmp_path / "clone")
    hook("UserPromptSubmit", clone)
    branch.commit({"app.py": BUGGY})
    GitRepo(clone).git("pull", "-q")
    assert not hook("Stop", clone)


def test_a_new_file_too_large_to_review_is_a_change(branch, hook):
    hook("UserPromptSubmit", branch.root)
    branch.write({"large.py": b"X = 1\n" * 1_000_000})
    assert "large.py" in hook("Stop", branch.root)["reason"]
