"""The pre-push hook beside the real husky, lefthook and pre-commit, which lie in REBUT_TEST_HOOK_TOOLS."""

import os
import pty
import subprocess
import sys

import pytest

from cli import SOURCE, one_sentence
from shop import FIXED

TOOLS = os.environ.get("REBUT_TEST_HOOK_TOOLS")
needs_tools = pytest.mark.skipif(not (TOOLS or os.environ.get("CI")), reason="REBUT_TEST_HOOK_TOOLS names no folder")
THEIRS = "cat > ../seen"
MANAGERS = {
    "husky": (["husky"], {".husky/pre-push": f"{THEIRS}\n"}),
    "lefthook": (
        ["lefthook", "install"],
        {"lefthook.yml": f"pre-push:\n  commands:\n    own:\n      run: {THEIRS}\n      use_stdin: true\n"},
    ),
    "pre-commit": (
        ["pre-commit", "install", "-t", "pre-push"],
        {
            ".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n"
            "  - {id: own, name: own, language: system, always_run: true, entry: 'sh -c \"env > ../seen\"'}\n"
        },
    ),
}


@pytest.fixture
def run(branch, tmp_path, monkeypatch):
    (programs := tmp_path / "programs").mkdir()
    (programs / "rebut").write_text(f'#!/bin/sh\nexec "{sys.executable}" -P -m rebut "$@"\n')
    (programs / "rebut").chmod(0o755)
    tools = f"{TOOLS}/node_modules/.bin:{TOOLS}/venv/bin:" if TOOLS else ""
    monkeypatch.setenv("PATH", f"{programs}:{tools}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", SOURCE)
    branch.git("init", "-q", "--bare", tmp_path / "remote.git")
    branch.git("remote", "add", "origin", tmp_path / "remote.git")
    branch.git("push", "-q", "origin", "main")

    def run(*command):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, cwd=branch.root, text=True, timeout=120, **pipes)

    return run


@needs_tools
@pytest.mark.parametrize("manager_first", [True, False], ids=["manager first", "rebut first"])
@pytest.mark.parametrize("name", MANAGERS)
def test_the_hook_outlives_the_managers_install_and_goes_with_uninstall(
    rebut, branch, model, run, tmp_path, name, manager_first
):
    install, files = MANAGERS[name]
    branch.commit(files)
    branch.git("push", "-q", "origin", "work:main")
    assert not manager_first or run(*install).returncode == 0
    assert rebut("install", "git").code == 0
    branch.commit({"app.py": FIXED})
    for _ in range(2):
        assert "rebut stops the push to refs/heads/work" in run("git", "push", "origin", "work").stdout
        assert run(*install).returncode == 0
    branch.git("branch", "other")
    branch.git("branch", "-f", "main", "origin/main")
    assert "stops the push to refs/heads/other" in run("git", "push", "origin", "main:refs/heads/new", "other").stdout

    assert rebut.review()["verdict"] == "pass"
    assert run("git", "push", "origin", "work").returncode == 0 and "refs/heads/work" in (tmp_path / "seen").read_text()
    assert rebut("uninstall", "git").code == 0
    branch.commit({"app.py": f"{FIXED}X = 1\n"})
    assert run("git", "push", "origin", "work").returncode == 0
    assert not branch.git("diff", "--name-only", "origin/main", "--", ":!app.py")
    assert not run("grep", "-rl", "rebut's gate", ".").stdout


@pytest.mark.parametrize("earlier", [False, True], ids=["this release", "an earlier one"])
def test_a_hook_that_was_moved_aside_outlives_a_renaming_of_rebuts(rebut, branch, run, earlier):
    hook, theirs = branch.root / ".git/hooks/pre-push", f"#!{sys.executable}\nexit('Theirs says no')\n"
    branch.write({".git/hooks/pre-push": theirs})
    hook.chmod(0o755)
    rebut("install", "git")
    legacy = hook.rename(hook.with_suffix(".legacy"))
    if earlier:
        gate = legacy.read_text().partition("rebut_next=")[0]
        legacy.write_text(gate + '[ ! -x "$0.before-rebut" ] || exec "$0.before-rebut" "$@"\n')
    else:
        assert "Theirs says no" in run(legacy).stdout
    rebut("uninstall", "git")
    assert legacy.read_text() == theirs


@pytest.mark.parametrize("work", ['"$(basename "$0")"', '"${0##*/}"', '"$0.d"'])
def test_a_hook_that_goes_by_its_name_is_not_moved(rebut, branch, work):
    branch.write({".git/hooks/dispatch": f"#!/bin/sh\nrun-parts {work}\n"})
    (hook := branch.root / ".git/hooks/pre-push").symlink_to("dispatch")
    hook.chmod(0o755)
    one_sentence(rebut("install", "git"), "its own name", "rebut hook git")
    assert hook.is_symlink()


def test_huskys_own_folder_may_be_made_anew(rebut, branch, run):
    def regenerate():
        branch.write({".husky/_/.gitignore": "*", ".husky/_/pre-push": '#!/bin/sh\nsh -e .husky/pre-push "$@"\n'})
        (branch.root / ".husky/_/pre-push").chmod(0o755)

    branch.git("config", "core.hooksPath", ".husky/_")
    regenerate()
    branch.commit({"app.py": FIXED})
    assert ".husky/pre-push" in rebut("install", "git").out
    regenerate()
    assert "rebut stops" in run("git", "push", "origin", "work").stdout
    rebut("uninstall", "git")
    assert not branch.git("status", "--porcelain")


def test_lefthooks_local_settings_are_added_to_or_left_to_the_user(rebut, branch):
    own = "colors: false\n"
    branch.commit({"lefthook.yml": "{}\n", "lefthook-local.yml": own, ".gitignore": "lefthook-local.yml\n"})
    rebut("install", "git")
    assert (branch.root / "lefthook-local.yml").read_text().startswith(f"{own}# rebut")
    assert not branch.git("status", "--porcelain") and "Added" not in rebut("install", "git").out
    rebut("uninstall", "git")
    assert (branch.root / "lefthook-local.yml").read_text() == own and not (branch.root / ".lefthook-local").exists()
    branch.write({"lefthook-local.yml": "pre-push:\n  parallel: true\n"})
    one_sentence(rebut("install", "git"), "lefthook-local.yml", "use_stdin")


@pytest.mark.parametrize("arguments", [["git"], ["git", "origin", "a/url"], ["pre-commit"]])
def test_without_gits_input_the_current_branch_is_judged(rebut, branch, model, run, arguments):
    branch.commit({"app.py": FIXED})
    for given in (b"", b"\n"):
        result = rebut("hook", *arguments, stdin=given)
        assert result.code == 3 and "refs/heads/work" in result.err and "app.py" in result.err
    branch.git("checkout", "-q", "--detach")
    assert rebut("hook", *arguments).code == 3
    rebut.review()
    assert rebut("hook", *arguments).code == 0


def test_a_terminal_is_not_waited_for(rebut, branch, run):
    branch.commit({"app.py": FIXED})
    ends = pty.openpty()
    assert rebut.process("hook", "git", stdin=ends[1]).code == 3
    for end in ends:
        os.close(end)


def test_a_push_with_nothing_to_send_is_not_stopped(rebut, branch, run):
    rebut("install", "git")
    branch.commit({"app.py": FIXED})
    done = run("git", "push", "origin", "main")
    assert done.returncode == 0 and "up-to-date" in done.stdout
