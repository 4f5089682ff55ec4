"""Every reviewer that has tools can run code, on its request's own trees and only while that request waits."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from cli import one_sentence
from projects import needs_sandbox
from scripted import finding, rules, says

CODE = "ROWS = [1, 5, 9]\n"
EXPIRE = "\n\ndef expire(limit):\n    ROWS[:] = [row for row in ROWS if row >= limit]\n"
TEST = "import unittest, logs\nclass T(unittest.TestCase):\n    def test(self): assert logs.ROWS\n"
SHOWS = "import logs\nlogs.expire(6)\nassert logs.ROWS == [9], logs.ROWS\n"


def promising(said):
    run = re.search(r"(run-\w+): it shows a promise", said)
    assert run, said
    return {"claims": [{"kind": "promise", "text": "expire deletes old rows", "run": run[1]}]} | says()


def shell(request, words, stdin=""):
    """As a reviewer might: in another folder, and with none of the review's variables."""
    line = f"{request['tools_command']} {words}"
    return subprocess.run(line, shell=True, cwd="/", env={}, input=stdin, capture_output=True, text=True, check=False)


def waiting(rebut, *flags):
    """The host's request, and a quicker way to its command."""
    assert rebut.review("--reviewer", "host", *flags)["verdict"] == "waiting"
    (pending,) = rebut("pending", "--format", "json").json
    request = json.loads(Path(pending["path"]).read_text())
    file = request["tools_command"].split()[-1]
    return request, lambda *words, stdin="": rebut("tool", file, *words, cwd="/", stdin=stdin.encode())


@pytest.fixture
def change(repo, monkeypatch):
    monkeypatch.delenv("REBUT_NO_RUN")
    repo.commit({"logs.py": CODE, "test_logs.py": TEST, ".rebut.toml": '[run]\ntest = "python -m unittest"\n'})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"logs.py": CODE + EXPIRE})


@needs_sandbox
def test_the_host_runs_scripts_on_the_frozen_trees_while_its_request_waits(change, rebut, repo, tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "limit").write_text("6")
    request, tool = waiting(rebut, "--mount", "../data")
    assert "`try SCRIPT_FILE [--language LANGUAGE] [--patch PATCH_FILE]`" in request["prompt"]
    assert str(tmp_path) not in request["prompt"]
    repo.write({"logs.py": "raise SystemExit(1)\n"})
    said = shell(request, "try -", SHOWS.replace("(6)", f"(int(open({str(data / 'limit')!r}).read()))")).stdout
    repo.write({"logs.py": CODE + EXPIRE})

    (script := tmp_path / "empty.sh").write_text("grep -q 'ROWS = .]' logs.py\n")
    patch = "--- a/logs.py\n+++ b/logs.py\n@@ -1,2 +1,2 @@\n-ROWS = [1, 5, 9]\n+ROWS = []\n \n"
    assert "With the patch it passed" in tool("try", script, "--patch", "-", stdin=patch).out
    for words in (["try"], ["try", "-", "--no-sandbox"], ["try", script, "--language=cobol"], ["shell"]):
        assert (refused := tool(*words)).code == 2 and refused.out.startswith("error: ")

    assert rebut("answer", request["id"], "-", stdin=json.dumps(promising(said)).encode()).code == 0
    one_sentence(tool("try", "-", stdin=SHOWS), "no longer waits")
    assert rebut.review("--reviewer", "host", "--mount", "../data")["level"] == "demonstrated"


@needs_sandbox
def test_a_program_is_served_by_the_review_which_masks_keys_that_the_program_lacks(
    change, rebut, repo, model, add_model, monkeypatch
):
    monkeypatch.setenv("OTHER_KEY", key := "plain words of another provider")
    add_model("other", "openai", allow=False, api_key_env="OTHER_KEY")
    repo.write({"notes.txt": f"{key}\n"})
    heard = []

    def review(request):
        heard.append(shell(request, "try -", f"print(open('notes.txt').read().upper())\n{SHOWS}").stdout)
        return promising(heard[0]) | says(finding("ROWS[:] =", "logs.py", severity="P2", script=SHOWS))

    def verify(request):
        heard.append(shell(request, "").stdout)
        return rules("rejected", "ROWS[:] =", "logs.py")(request)

    model.review, model.verify = review, verify
    report = rebut.review()
    assert report["level"] == "demonstrated", report["reasons"]
    assert "[MASKED]" in heard[0] and key.upper() not in heard[0] and "`try " in heard[1]
    assert "no longer waits" in shell(model.requests[0], "try -", SHOWS).stderr
