"""What the stages that run code rely on."""

import json
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from projects import make_venv, needs_sandbox
from rebut.core.job import SCRATCH, Job
from rebut.git.target import read_policy
from rebut.project.workspace import Workspace
from rebut.sandbox.options import RunOptions, runner_for
from rebut.sandbox.output import MOST_CHARS, cleared, tidy, without_paths

RANDOM = "od -N8 -An /dev/urandom"


@pytest.fixture
def new_runner(project, repo):
    project(f'setup = "cp answer.py built; {RANDOM} > build-id"', {".gitignore": ".venv/\n"}).commit()
    with Workspace(repo.root) as ws:
        yield lambda: runner_for(ws, read_policy(ws.repo, repo.tree()), RunOptions())


def shell(repo, text, **more):
    return Job(repo.tree(), ["sh", "-c", text], **more)


@needs_sandbox
def test_a_run_is_replayed_until_the_attempt_or_the_environment_changes(repo, new_runner):
    packages, job = make_venv(repo.root / ".venv"), shell(repo, RANDOM)
    first = new_runner().run(job)
    assert first.outcome == "passed" and new_runner().run(job) == first
    assert new_runner().run(replace(job, attempt=1)).output != first.output
    (packages / "installed.py").touch()
    assert new_runner().run(job).output != first.output


@needs_sandbox
@pytest.mark.parametrize("folder", ["local/lib/python3.11/dist-packages", "lib64/python3.12/site-packages"])
def test_a_run_is_not_replayed_after_pip_changed_a_system_python(repo, new_runner, home, monkeypatch, folder):
    for name in (folder, "bin"):
        (home / "usr" / name).mkdir(parents=True)
    (home / "usr/bin/python3").symlink_to(os.path.realpath(sys.executable))
    monkeypatch.setenv("PATH", f"{home}/usr/bin:{os.environ['PATH']}")
    first = new_runner().run(job := shell(repo, RANDOM))
    assert new_runner().run(job) == first
    (home / "usr" / folder / "installed.py").touch()
    assert new_runner().run(job).output != first.output


@needs_sandbox
def test_what_could_not_run_is_tried_again(repo, new_runner):
    make_venv(repo.root / ".venv")
    runner, job = new_runner(), Job(repo.tree(), ["late-tool"])
    assert "late-tool is not installed" in str(runner.run(job).detail)
    (repo.root / ".venv/bin/late-tool").symlink_to("/bin/true")
    assert runner.run(job).outcome == "passed"


@needs_sandbox
def test_runs_share_one_build_and_nothing_else(repo, new_runner, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    script = "cat build-id; mkdir mine /tmp/mine ~/mine && touch mine/file && chmod 0 mine"
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(new_runner().run, [shell(repo, script, attempt=n) for n in range(4)]))
    assert {(run.outcome, run.output) for run in runs} == {("passed", runs[0].output)}
    assert not list(temporary.iterdir())


@needs_sandbox
def test_scratch_files_go_in_and_come_back_but_not_through_a_link(repo, new_runner, home):
    (home / "diary").write_text("canary")
    script = f"cat $IN built > {SCRATCH}/out; cd {SCRATCH}; ln -s {home}/diary link; ln -s {home} folder; mkfifo pipe"
    job = shell(repo, script, scratch={"in": "given\n"}, env={"IN": f"{SCRATCH}/in"}, overlay={"answer.py": "mutant"})
    run = new_runner().run(replace(job, collect=["out", "link", "folder/diary", "pipe", "absent"]))
    assert run.collected == {"out": "given\nmutant"}


def test_only_whole_paths_are_replaced():
    text = "/app/a.py /app /apple /x/app/b file:///app/c.js <s>/app</s> /app/.venv/lib /app.bak"
    expected = "a.py . /apple /x/app/b c.js <s>.</s> <python>/lib /app.bak"
    assert without_paths(text, {"/app": ".", "/app/.venv": "<python>"}) == expected


def test_a_coloured_secret_is_masked_in_a_report_file():
    text = json.dumps("\x1b[31mkey\x1b[0m \\u001b[0m") + "<a>#x1B[31mkey#x1B[0m</a>"
    assert cleared(text, {"/app": "."}, lambda text: re.sub(r"\bkey", "*", text)) == '"* \\\\u001b[0m"<a>*</a>'


@given(st.floats(0, 500), st.binary(), st.integers(0, 400))
def test_output_is_capped_and_keeps_its_end_without_the_timing(seconds, noise, times):
    text = tidy(noise * times + f"\n=== 1 failed in {seconds:.2f}s ===\n".encode(), {"/app": "."}, str)
    assert len(text) < MOST_CHARS + 100 and text.endswith("=== 1 failed in ...s ===\n")
