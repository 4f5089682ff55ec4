"""What a script cannot do. Each runs without the sandbox too where that shows that the script itself works."""

import os
import shutil
import socket
import sys

import psutil
import pytest

from cli import configure, one_sentence
from projects import make_venv, needs_sandbox

pytestmark = needs_sandbox


def test_a_listener_on_loopback_is_out_of_reach(project, attempt):
    project()
    configure()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"import socket; socket.create_connection({listener.getsockname()}, 2)"
        assert "ConnectionRefusedError" in attempt(script)["head"]["output"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert attempt(script, "--no-sandbox")["head"]["outcome"] == "passed"


def test_home_variables_and_ignored_files_are_out_of_sight(project, attempt, home, monkeypatch):
    repo = project(files={".gitignore": "notes.txt\n", "notes.txt": "canary in the work tree"})
    configure()
    (home / "diary").write_text("canary at home")
    monkeypatch.setenv("BIRD", "canary in a variable")
    script = f"cat {home}/diary ~/diary {repo.root}/notes.txt; env"
    inside = attempt(f"{script}; cat /proc/[0-9]*/environ", language="shell")["head"]["output"]
    assert "HOME=" in inside and "canary" not in inside
    outside = attempt(script, "--no-sandbox", language="shell")["head"]["output"]
    assert "canary at home" in outside and "canary in a variable" not in outside


def test_nothing_is_written_outside_the_copy(project, attempt, tmp_path):
    repo = project(files={".gitignore": ".venv/\n"})
    packages = make_venv(repo.root / ".venv")
    (data := tmp_path / "data").mkdir()
    (data / "given").write_text("mounted\n")
    targets = [repo.root / "new", tmp_path / "new", packages / "new", data / "new"]
    script = "".join(f"touch {path}\n" for path in targets) + f"echo > answer.py; cat {data}/given; ls new"
    head = attempt(script, "--mount", data, language="shell")["head"]
    assert head["output"].count("Read-only file system") == 2 and head["output"].endswith("mounted\nnew\n")
    assert not any(path.exists() for path in targets)
    assert (repo.root / "answer.py").read_text() == "ANSWER = 2\n"


def test_a_link_in_the_tree_leads_nowhere(project, attempt, home):
    (home / "diary").write_text("canary")
    repo = project()
    (repo.root / "diary").symlink_to(home / "diary")
    (repo.root / "alias.py").symlink_to("answer.py")
    output = attempt("cat diary alias.py", language="shell")["head"]["output"]
    assert "canary" not in output and "ANSWER = 2" in output


def test_a_committed_environment_opens_no_folder(project, attempt, home):
    (home / "papers/lib").mkdir(parents=True)
    (home / "papers/lib/diary").write_text("canary")
    repo = project()
    make_venv(repo.root / ".venv")
    (repo.root / ".venv/pyvenv.cfg").write_text(f"home = {home}/papers/bin\n")
    (repo.root / "node_modules").symlink_to(home / "papers")
    repo.git("add", "--force", ".venv", "node_modules")
    head = attempt(f"cat {home}/papers/lib/diary node_modules/lib/diary", language="shell")["head"]
    assert head["output"].count("No such file") == 2


def test_an_interpreter_linked_from_a_folder_does_not_open_it(project, attempt, home):
    project()
    (home / "work/bin").mkdir(parents=True)
    (home / "work/bin/python").symlink_to(os.path.realpath(sys.executable))
    (home / "work/diary").write_text("canary")
    head = attempt(f"open('{home}/work/diary')", "--python", home / "work/bin/python")["head"]
    assert "FileNotFoundError" in head["output"]


@pytest.mark.parametrize("ending, outcome", [("sleep 60", "timeout"), ("sleep 0.1", "passed")])
def test_nothing_outlives_a_run(project, attempt, ending, outcome):
    project(f"script_timeout = {1 if outcome == 'timeout' else 60}")
    seconds = f"61.{os.getpid()}"
    trial = attempt(f"trap '' TERM; (setsid sleep {seconds} &); {ending}", language="shell")
    assert trial["head"]["outcome"] == outcome
    assert not [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", seconds]]


@pytest.mark.parametrize(
    "script, policy, cap",
    [
        ("python3 -c 'import time; data = b\"x\" * 150_000_000; time.sleep(60)'", "memory_mb = 100", "memory"),
        ("for n in $(seq 300); do sleep 60 & done; wait", "", "256 processes"),
        ("yes", "", "printed more than"),
    ],
)
def test_a_run_that_passes_a_cap_is_stopped_and_says_nothing_about_the_code(project, attempt, script, policy, cap):
    project(policy)
    trial = attempt(f"grep -q 1 answer.py && exit; {script}", language="shell")
    assert (trial["result"], trial["head"]["outcome"]) == ("unknown", "could_not_run")
    assert cap in trial["head"]["detail"] and len(trial["head"]["output"]) < 13_000


def test_a_script_sees_no_secret_and_no_excluded_file(project, attempt):
    token = "ghp_" + "a1B2" * 9
    files = {".env": "canary", "private/plan.txt": "canary", "vendor/lib.txt": "needed", "keys.py": f"KEY = '{token}'"}
    project('carry = ["vendor/"]', files, top='exclude = ["private/", "vendor/"]')
    script = f"cat .env private/* vendor/*; fold -w8 keys.py | tr -d '\\n' | rev; echo {token}"
    output = attempt(script, language="shell")["head"]["output"]
    assert "needed" in output and "]deksam[" in output and "[masked]" in output
    assert not any(word in output for word in ("canary", token, token[::-1]))


@pytest.mark.parametrize("on, off", [("[31m", "[0m"), ("[38:5:1m", "(B\x1b[m"), ("[?25l", "[?25h")])
def test_a_coloured_secret_is_masked(project, attempt, on, off):
    project()
    coloured = f"\x1b{on}sk-{'a1B2' * 6}\x1b{off}"
    assert attempt(f"print({coloured[::-1]!r}[::-1])")["head"]["output"] == "[masked]\n"


@pytest.mark.parametrize("bwrap, words", [(None, "apt install bubblewrap"), ("echo denied >&2; exit 1", "(denied)")])
def test_with_no_sandbox_nothing_runs(project, rebut, tmp_path, monkeypatch, bwrap, words):
    project()
    (programs := tmp_path / "programs").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    if bwrap:
        (programs / "bwrap").write_text(f"#!/bin/sh\n{bwrap}\n")
        (programs / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    script = f"open('{tmp_path}/ran', 'w')".encode()
    one_sentence(rebut("try", "-", stdin=script), "Nothing was run", words)
    one_sentence(rebut("try", "-", "--no-sandbox", stdin=script), "Only a person")
    assert not (tmp_path / "ran").exists()
    configure()
    assert rebut("try", "-", "--no-sandbox", stdin=script).code == 0 and (tmp_path / "ran").exists()
