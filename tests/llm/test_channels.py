"""The `openai`, `command` and `host` channels."""

import json
import sys
from pathlib import Path

import pytest

from cli import configure, one_sentence
from scripted import Stream, rules, says
from shop import BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED, statuses


@pytest.fixture(autouse=True)
def buggy(branch):
    branch.write({"app.py": BUGGY})


def test_a_connection_that_breaks_in_mid_stream_is_no_answer(rebut, add_model):
    add_model("main", "openai").review = Stream(json.dumps(says()), finish=None, reset=True)
    report = rebut.review()
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])


def test_a_reviewer_whose_reads_all_failed_gives_no_pass(rebut, add_model):
    model = add_model("main", "openai")
    model.review = [Stream(tools=[("read", {"path": "nowhere.py"})]), says()]
    assert rebut.review()["verdict"] == rebut.gate()["verdict"] == "inconclusive"


def test_a_reviewer_that_never_stops_reading_is_stopped(rebut, add_model):
    model = add_model("main", "openai")
    model.review = Stream(tools=[("read", {"path": "app.py"})])
    assert rebut.review()["verdict"] == "inconclusive"
    assert len(model.requests) < 50


def test_a_command_gets_the_request_and_copies_of_both_trees(rebut, model):
    rebut.review()
    request = model.requests[0]
    assert request.keys() >= {"id", "stage", "role", "system", "prompt", "schema", "base_dir", "head_dir"}
    assert Path(request["head_dir"], "app.py").read_text() == BUGGY != Path(request["base_dir"], "app.py").read_text()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["no-such-program"], "cannot be started"),
        ([sys.executable, "-c", 'print(\'{"findings": [], "verdict": "approve"}\'); exit(\'no login\')'], "no login"),
        ([sys.executable, "-c", "import time; time.sleep(60)"], "no answer"),
        ([sys.executable, "reviewer.py"], "exited with 2"),
    ],
)
def test_a_command_that_fails_gives_no_pass(rebut, branch, command, words):
    branch.write({"reviewer.py": f"print({json.dumps(says())!r})\n"})
    configure({"main": {"kind": "command", "command": command, "timeout": 1 if words == "no answer" else 60}})
    report = rebut.review("--allow", "main")
    assert report["verdict"] == "inconclusive" and words in report["reasons"][0]


@pytest.mark.parametrize("detached", [False, True])
def test_a_command_has_answered_when_it_ends_whoever_holds_its_pipes(rebut, detached):
    helper = ["sleep", "20"]
    program = (
        f"import subprocess; subprocess.Popen({helper}, start_new_session={detached}); print({json.dumps(says())!r})"
    )
    configure({"main": {"kind": "command", "command": [sys.executable, "-c", program], "timeout": 15}})
    assert rebut.review("--allow", "main")["verdict"] == "pass"


def answer(rebut, reply):
    (waiting,) = rebut("pending", "--format", "json").json
    request = json.loads(Path(waiting["path"]).read_text())
    assert (request["id"], request["stage"], request["role"]) == (waiting["id"], waiting["stage"], waiting["role"])
    text = json.dumps(reply(request) if callable(reply) else reply)
    assert rebut("answer", waiting["id"], "-", stdin=b"\xef\xbb\xbf" + text.encode()).code == 0


def test_host_goes_on_when_the_same_command_is_run_again(rebut, branch):
    command = ("--reviewer", "host", "--new")
    assert rebut.review(*command)["verdict"] == rebut.gate()["verdict"] == "waiting"
    assert rebut("status", "--format", "json").json["next"][0]["who"] == "host"
    answer(rebut, says(BUG))
    assert rebut.review(*command)["verdict"] == "waiting"
    answer(rebut, rules("confirmed"))
    assert rebut.review(*command)["verdict"] == "block"
    branch.write({"app.py": FIXED})
    for reply in (says(), rules("fixed", FIX_LINE)):
        assert rebut.review("--reviewer", "host")["verdict"] == "waiting"
        answer(rebut, reply)
    report = rebut.review("--reviewer", "host")
    assert (report["verdict"], report["round"], report["less_independent"]) == ("pass", 2, True)
    assert rebut("pending", "--format", "json").json == []
    for shown in (rebut("show"), rebut("show", "--format", "markdown"), rebut("gate"), rebut("status")):
        assert "Less independent" in shown.out


def test_an_answer_that_does_not_fit_is_refused_and_the_request_still_waits(rebut):
    rebut.review("--reviewer", "host")
    (waiting,) = rebut("pending", "--format", "json").json
    one_sentence(rebut("answer", waiting["id"], "-", stdin=b'{"findings": ['), "closing field")
    one_sentence(rebut("answer", waiting["id"], "-", stdin=b'{"findings": [{}], "verdict": "approve"}'), "title")
    one_sentence(rebut("answer", "nonsense", "-", stdin=b"{}"), "rebut pending")
    answer(rebut, says(BUG))
    one_sentence(rebut("answer", waiting["id"], "-", stdin=json.dumps(says()).encode()), "never replaced")


def test_a_request_about_an_earlier_tree_no_longer_waits(rebut, branch):
    rebut.review("--reviewer", "host")
    branch.write({"app.py": FIXED})
    rebut.review("--reviewer", "host")
    assert len(rebut("pending", "--format", "json").json) == 1


def test_host_cannot_answer_for_another_provider(rebut, model):
    model.review = ""
    request = rebut.review()["calls"][0]["id"]
    one_sentence(rebut("answer", request, "-", stdin=json.dumps(says()).encode()), "No host request")


@pytest.mark.parametrize("ruling", [rules("rejected", BUG_LINE), rules("confirmed", severity="P3")])
def test_host_cannot_dismiss_or_lower_the_p1_of_another(rebut, model, ruling):
    rebut.review("--verifier", "host")
    answer(rebut, ruling)
    report = rebut.review("--verifier", "host")
    assert (report["verdict"], statuses(report)) == ("inconclusive", {"F-001": "unverified"})


def test_host_sees_nothing_of_the_reviewer_beside_it(rebut, model):
    both = ("--reviewer", "main", "--reviewer", "host")
    assert rebut.review(*both)["findings"] == []
    answer(rebut, says())
    assert rebut.review(*both)["verdict"] == "block"


def test_an_independent_policy_takes_no_pass_from_host(rebut, repo):
    repo.git("checkout", "-q", "main")
    repo.write({".rebut.toml": "[gate]\nindependent = true\n"}).git("add", ".rebut.toml")
    repo.git("commit", "-qm", "Policy")
    rebut.review("--reviewer", "host")
    answer(rebut, says())
    assert rebut.review("--reviewer", "host")["verdict"] == rebut.gate()["verdict"] == "inconclusive"
