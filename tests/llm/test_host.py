"""The loop with `host`, as an agent and its subagents go through it: by what rebut prints and nothing else."""

import json
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cli import one_sentence
from scripted import DESIGN, rules, says
from shop import BUG, BUGGY, FIX_LINE, FIXED

HOST = ("--reviewer", "host", "--verifier", "host")


@pytest.fixture(autouse=True)
def buggy(branch):
    branch.write({"app.py": BUGGY})


def briefs(printed):
    return [Path(name) for name in re.findall(r"(?m)^  Read (.*) and do what it says\.$", printed)]


def text_of(file, reply):
    request = json.loads(file.with_suffix(".json").read_text())
    return reply if isinstance(reply, str) else json.dumps(reply(request) if callable(reply) else reply)


def subagent(file, reply):
    """In a shell that knows nothing of the project, nor where rebut keeps its state."""
    (command,) = re.findall(r"(?m)^    (.* answer .*) REPLY_FILE$", file.read_text())
    given = {"input": text_of(file, reply), "cwd": "/", "env": {"PATH": os.environ["PATH"]}}
    done = subprocess.run(f"{command} -", shell=True, text=True, capture_output=True, check=True, **given)
    assert not done.stderr
    return done.stdout


def answer(rebut, printed, reply, *more):
    (file,) = briefs(printed)
    done = rebut("answer", file, "-", *more, stdin=text_of(file, reply).encode())
    assert done.code == 0, done
    return done.out


def offered(printed):
    return [shlex.split(line)[1:] for line in re.findall(r"(?m)^  (rebut .*)$", printed)]


def test_block_fix_and_pass_take_six_commands(rebut, branch):
    branch.write({"docs/a log.txt": "The total was 12.\n"})
    first = rebut("review", *HOST, "--evidence", "a log.txt", cwd=branch.root / "docs")
    (file,) = briefs(first.out)
    assert (first.code, len(first.out.splitlines())) == (4, 3) and rebut("status").out == first.out
    request = json.loads(file.with_suffix(".json").read_text())
    assert all(request[name] in file.read_text() for name in ("system", "prompt", "head_dir", "tools_command"))
    second = subagent(file, says(BUG))
    assert len(second.splitlines()) == 3
    blocked = subagent(*briefs(second), rules("confirmed"))
    assert blocked.startswith("BLOCK") and BUG["title"] in blocked
    assert ["review", *HOST, "--evidence", "a log.txt"] in offered(blocked)
    branch.write({"app.py": FIXED})
    (again,) = [words for words in offered(rebut("status").out) if words[0] == "review"]
    assert again == ["review", *HOST, "--evidence", "docs/a log.txt"]
    assert answer(rebut, answer(rebut, rebut(*again).out, says()), rules("fixed", FIX_LINE)).startswith("PASS")
    assert rebut.gate()["verdict"] == "pass"


def test_of_answers_that_come_at_once_one_goes_on(rebut):
    files = briefs(rebut("review", *HOST, "--role", "security").out)
    with ThreadPoolExecutor() as pool:
        printed = sorted(pool.map(lambda file: subagent(file, says()), files))
    assert printed[0].startswith("PASS") and printed[1:] == ["Stored. 1 more request waits for an answer.\n"]


def test_a_plan_on_standard_input_goes_on_and_the_same_reply_tells_the_result_again(rebut):
    waiting = rebut("review", *HOST, "--plan", "-", stdin="Add a café.\r\n".encode()).out
    for _ in range(2):
        said = json.loads(answer(rebut, waiting, {"design": DESIGN} | says(), "--format", "json"))
        assert (said["stored"], said["pending"], said["exit_code"], said["result"]["verdict"]) == (True, 0, 0, "pass")


@pytest.mark.parametrize(
    ("meanwhile", "words"),
    [
        (lambda repo: repo.write({"app.py": FIXED}), "The files, the base or the branch have changed"),
        (lambda repo: repo.git("checkout", "-q", "-b", "other"), "The files, the base or the branch have changed"),
        (lambda repo: (repo.root.parent / "log").unlink(), "../log has changed"),
    ],
)
def test_an_answer_never_turns_to_other_content(rebut, branch, meanwhile, words):
    (branch.root.parent / "log").write_text("It failed.\n")
    waiting = rebut("review", *HOST, "--evidence", "../log").out
    meanwhile(branch)
    said = answer(rebut, waiting, says())
    assert words in said and offered(said) == [["review", *HOST, "--evidence", "../log"]]
    assert rebut("pending", "--format", "json").json == []


def test_a_late_answer_does_not_undo_a_later_command(rebut, model):
    waiting = rebut("review", *HOST).out
    assert rebut.review()["verdict"] == "block"
    assert "no command waits" in answer(rebut, waiting, says())


def test_an_answer_does_not_use_what_a_person_allowed_for_one_run(rebut, add_model):
    other = add_model("other", allow=False)
    waiting = rebut("review", "--reviewer", "host", "--verifier", "other", "--allow", "other").out
    assert "run the same command again" in waiting
    said = answer(rebut, waiting, says(BUG))
    assert "does not go on with --allow" in said and not other.requests
    assert rebut(*offered(said)[0]).code == 1


def test_it_goes_on_in_the_conversation_that_waited_and_only_with_its_keys(rebut, add_model, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "a-key-of-some-length")
    add_model("other", allow=False, api_key_env="OTHER_KEY")
    monkeypatch.setenv("CODEX_THREAD_ID", "author")
    assert rebut("allow", "other").code == 0
    waiting = rebut("review", "--reviewer", "host", "--verifier", "other").out
    monkeypatch.setenv("CODEX_THREAD_ID", "subagent")
    assert "lacks OTHER_KEY" in subagent(*briefs(waiting), says(BUG))
    assert answer(rebut, waiting, says(BUG)).startswith("BLOCK")


def test_a_secret_on_standard_input_is_not_kept_for_the_answer(rebut):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    waiting = rebut("review", *HOST, "--evidence", "-", stdin=f"token {secret}\n".encode()).out
    assert not any(secret in file.read_text() for file in briefs(waiting)[0].parent.iterdir())
    assert "holds a secret" in answer(rebut, waiting, says())


def test_a_variable_that_only_looks_like_a_list_of_folders_is_not_kept(rebut, monkeypatch):
    monkeypatch.setenv("CACHE_URL", "redis://:plughxyzzy@cache.invalid:6379")
    monkeypatch.setenv("MOUNT", f"ghp_{'a1B2c3D4e5F6' * 3}:/")
    kept = "".join(file.read_text() for file in briefs(rebut("review", *HOST).out)[0].parent.iterdir())
    assert '"PATH"' in kept and "plughxyzzy" not in kept and "a1B2c3D4e5F6" not in kept


def test_advice_and_a_ruling_go_on_and_may_be_repeated(rebut):
    answer(rebut, answer(rebut, rebut("review", *HOST).out, says(BUG)), rules("confirmed"))
    assert "Subtract it." in answer(
        rebut, rebut("advise", "F-001", "--reviewer", "host").out, "Subtract it.\n=== END OF REVIEW ==="
    )
    command = ("rule", "F-001", "rejected", "--why", "It is a fee.", "--evidence", "app.py:2", "--verifier", "host")
    (retry,) = offered(answer(rebut, rebut(*command).out, rules("rejected", "no such line")))
    ruled = answer(rebut, rebut(*retry).out, rules("rejected", BUGGY.splitlines()[0]))
    assert "PASS" in ruled and rebut(*command).out == ruled


def test_a_file_that_is_no_request_is_refused(rebut):
    for name in ("README.md", "/", "..", "a/b"):
        one_sentence(rebut("answer", name, "-", stdin=b"{}"), "No host request")
