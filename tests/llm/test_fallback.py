"""Stand-ins, key pools, caps and resuming, through the command line."""

import json
import runpy
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from cli import configure
from scripted import Stream, finding, rules, says
from shop import BUG, BUG_LINE, BUGGY, FIXED

KEYS = {"KEY_A": "first-key-plughxyzzy-0123", "KEY_B": "second-key-frobozz-4567"}
POOL = {"api_key_env": "KEY_A", "spare_key_envs": ["KEY_B"]}


def refusal(status, code, message="No."):
    return Stream(json.dumps({"error": {"code": code, "message": message}}), status=status)


SPENT = refusal(429, "insufficient_quota", "Spent. It will reset at 2031-01-02 03:04.")
UNKNOWN = refusal(404, "model_not_found")
TOO_LONG = refusal(400, "context_length_exceeded")


@pytest.fixture
def add(branch, add_model, monkeypatch):
    branch.write({"app.py": BUGGY})
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    return lambda name, **settings: add_model(name, "openai", **{"model": f"model-{name}", "quality": 2} | settings)


def limit(period, **caps):
    path = configure()
    rows = "".join(f"{name} = {cap}\n" for name, cap in caps.items())
    path.write_text(f"{path.read_text().partition('[limits')[0]}\n[limits.{period}]\n{rows}")


def test_spent_quota_moves_on_and_all_names_are_of_who_answered(rebut, branch, add):
    main, spare = add("main"), add("spare")
    main.review = SPENT
    report = rebut.review()
    (found,) = report["findings"]
    assert (report["reviewers"], found["sources"], found["ruling"]["by"]) == (["spare"], ["spare/general"], "spare")
    assert "spare (general, verifier) stood in for main (quota)" in rebut("status").out
    assert "代替了 main（配额已用尽）" in rebut("status", "--lang", "zh").out
    again = yaml.safe_load(rebut("review", "--format", "yaml").out)
    assert {"from": "main", "to": "spare", "role": "general", "why": "quota"} in again["fallbacks"]
    assert again["quota"] == {"exhausted": ["main"], "reset_hint": "2031-01-02 03:04"}
    assert (len(main.requests), len(spare.requests)) == (1, 2)


def test_what_holds_for_a_whole_panel_is_said_once(rebut, branch, add):
    main, _ = add("main"), add("spare")
    branch.write({"app.py": FIXED})
    main.review = SPENT
    lines = [line for line in rebut.review("--profile", "bugfix")["checked"] if line.startswith("spare")]
    assert [line.split()[:4] for line in lines] == [
        ["spare", "(correctness,", "security)", w] for w in ("read", "stood")
    ]
    assert all(
        words in rebut("show", "--lang", "zh", "--verbose").out for words in ("security）阅读了", "security）代替了")
    )


def test_with_no_fit_stand_in_it_stops_and_goes_on_after_a_top_up(rebut, add):
    main = add("main")
    twin = add("twin", base_url=main.settings("openai")["base_url"])
    unfit = [twin, add("weak", quality=1), add("unasked", allow=False), add("narrow", roles=["judge"])]
    main.review = [SPENT, says()]
    report, state = rebut.review(), rebut("status", "--format", "json").json
    assert report["verdict"] == "inconclusive" and "2031-01-02 03:04" in report["reasons"][0]
    assert [(call["provider"], call["outcome"]) for call in state["missing"]] == [("main", "quota")]
    assert [step["command"].split()[-1] for step in state["next"]] == ["json", "weak", "unasked", "host"]
    assert {step["who"] for step in state["next"]} == {"person"} and len(main.requests) == 1
    assert rebut.review()["state"] == "reviewer_approved" and not any(model.requests for model in unfit)


def test_a_smaller_stand_in_gets_requests_of_its_own_size(rebut, branch, add):
    main, small = add("main"), add("small", max_prompt_chars=8_000, access="packet")
    branch.write({"app.py": FIXED} | {f"t{n}.txt": f"line {n} of some text\n" * 200 for n in range(3)})
    main.review = UNKNOWN
    assert rebut.review()["verdict"] == "pass" and len(small.requests) > 1
    assert all(len(request["prompt"]) <= 8_000 and "tools" not in request for request in small.requests)


def test_a_verifier_that_takes_less_is_shown_less_of_the_change(rebut, branch, add):
    main, small = add("main"), add("small")
    branch.write({"rows.txt": "".join(f"this is row {n} of the table\n" for n in range(2_500))})
    small.verify, who = TOO_LONG, ("--reviewer", "main", "--verifier", "small")
    report = rebut.review(*who)
    assert report["verdict"] == "inconclusive" and "larger context" in json.dumps(report["next"])
    small.verify = lambda request: TOO_LONG if len(request["prompt"]) > 30_000 else rules("confirmed")(request)
    assert rebut.review(*who)["verdict"] == "block"
    assert f"+    {BUG_LINE}" in small.requests[-1]["prompt"] and len(main.requests) == 1


def test_a_group_of_findings_that_is_too_long_is_halved(rebut, branch, add):
    main, names = add("main"), ["a.py", "b.py", "c.py"]
    branch.write(dict.fromkeys(names, BUGGY))
    main.review = says(*(finding(BUG_LINE, name) for name in names))
    main.verify = lambda request: TOO_LONG if len(request["findings"]) > 1 else rules("confirmed")(request)
    assert [found["status"] for found in rebut.review()["findings"]] == ["confirmed"] * 3


def test_what_the_first_choice_finished_is_kept(rebut, branch, add):
    main, spare = add("main", max_prompt_chars=8_000), add("spare")
    branch.write({f"t{n}.txt": f"line {n} of some text\n" * 200 for n in range(3)})
    main.review = lambda request: says(BUG) if BUG_LINE in request["prompt"] else SPENT
    report = rebut.review()
    assert (report["verdict"], report["reviewers"]) == ("block", ["main", "spare"])
    assert not any(BUG_LINE in request["prompt"] for request in spare.asked("review"))


def test_a_side_never_falls_back_onto_the_other_or_its_model(rebut, branch, add):
    one, two, clone = add("one"), add("two"), add("clone", model="maker/model-two")
    branch.write({"app.py": FIXED})
    one.review, both = SPENT, ("--reviewer", "one", "--reviewer", "two")
    assert (rebut.review(*both)["verdict"], len(two.requests), clone.requests) == ("inconclusive", 1, [])
    add("third")
    report = rebut.review(*both)
    assert (report["state"], report["reviewers"]) == ("dual_approved", ["third", "two"])


@pytest.mark.parametrize(("failure", "asked"), [(UNKNOWN, 2), (SPENT, 3)])
def test_each_round_tries_the_first_choice_until_two_have_failed(rebut, branch, add, failure, asked):
    main, spare = add("main"), add("spare")
    main.review, spare.review = failure, says(BUG)
    for number in range(3):
        branch.write({"app.py": f"{BUGGY}# {number}\n"})
        assert rebut.review()["reviewers"] == ["spare"]
    assert len(main.requests) == asked


def test_a_spent_key_cools_down_and_none_is_written_anywhere(rebut, branch, add, home, monkeypatch):
    model, (first, second) = add("main", **POOL), KEYS.values()
    echo = says(BUG | {"description": f"I got {second}."})
    model.review = lambda r: refusal(402, "insufficient_quota", first) if first in str(r["headers"]) else echo
    shown = [rebut("review", "--preview"), rebut("review"), rebut("show", "--raw"), rebut("status")]
    # The cool-down follows the key to another variable.
    monkeypatch.setenv("KEY_A", second)
    monkeypatch.setenv("KEY_B", first)
    model.review = [refusal(402, "insufficient_quota", second[:20]), says()]
    shown.append(rebut("review", "--why", "Another purpose", "--no-verify"))
    used = [request["headers"]["Authorization"].split()[1] for request in model.requests]
    assert used == [first, second, second, second, first]
    written = str(shown) + "".join(path.read_text("latin-1") for path in home.rglob("*") if path.is_file())
    assert "plughxyzzy" not in written and "frobozz" not in written


def test_a_program_gets_one_key_and_not_on_its_command_line(rebut, branch, add):
    code = "import os, sys; sys.exit(str([sys.orig_argv[3:], os.environ['KEY_A'], os.environ.get('KEY_B')]))"
    configure({"main": {"kind": "command", "command": [sys.executable, "-c", code]} | POOL})
    assert "[[], '[masked]', None]" in rebut.review("--allow", "main")["reasons"][0]


@pytest.mark.parametrize("busy", [0, 1])
def test_a_length_stop_gets_more_room(rebut, add, busy):
    model = add("main", max_output_tokens=500)
    model.review = [refusal(503, "overloaded")] * busy + [Stream('{"findings": [', finish="length"), says()]
    assert rebut.review()["verdict"] == "pass"
    assert [request["max_completion_tokens"] for request in model.requests] == [500] * busy + [500, 1000]


@pytest.mark.parametrize(("cap", "sent"), [({"attempts": 4}, 4), ({"tokens": 200}, 2)])
def test_a_cap_holds_with_calls_at_once_and_keeps_what_is_done(rebut, add, cap, sent):
    model = add("main", input_price=10, output_price=100)
    model.review = says()
    limit("day", **cap)
    for _ in range(2):
        report = rebut.review("--profile", "full")
        assert "limits.day" in report["reasons"][0] and len(model.requests) == sent
    limit("run", attempts=7 - sent)
    assert (rebut.review("--profile", "full")["verdict"], len(model.requests)) == ("pass", 7)
    assert "Today, in all projects: 7 attempts, 770 tokens" in (out := rebut("status").out) and "cost 0.0140" in out


def test_a_cap_on_time_ends_a_silent_call_and_no_cost_is_invented(rebut, add):
    main, spare = add("main"), add("spare")
    main.review = lambda request: time.sleep(30) or says()
    limit("run", seconds=1)
    report = rebut.review()
    assert "limits.run.seconds" in report["reasons"][0] and (report["usage"]["cost"], spare.requests) == (None, [])


def test_of_two_reviewers_the_one_that_is_not_the_author_verifies(rebut, add):
    one, two = add("one"), add("two")
    one.review, two.review = says(), says(BUG)
    rebut.review("--reviewer", "one", "--reviewer", "two", "--author", "model-one")
    assert two.asked("verify") and not one.asked("verify")


def test_a_spent_spare_leaves_a_limited_key_its_retries(rebut, add, monkeypatch):
    pauses = []
    monkeypatch.setattr("rebut.llm.recorder.Recorder._sleep", lambda self, seconds: pauses.append(seconds))
    add("main", **POOL).review = [refusal(429, "rate_limit_exceeded"), SPENT, says()]
    assert (rebut.review()["verdict"], pauses) == ("pass", [1])


def test_revoking_stops_the_requests_that_a_cap_holds_back(rebut, add):
    main = add("main")
    limit("run", tokens=4_000)
    main.review = lambda request: rebut.process("revoke", "main") and says()
    report = rebut.review("--profile", "bugfix")
    assert sorted(call["outcome"] for call in report["calls"]) == ["not_allowed", "ok"]
    assert len(main.requests) == report["usage"]["attempts"] == 1


def test_the_authors_own_model_is_labelled(rebut, branch, add):
    add("main")
    branch.write({"app.py": FIXED})
    assert not rebut.review("--author", "another")["less_independent"]
    assert rebut.review("--author", "Model-Main")["less_independent"]
    for shown in (*(rebut("show", "--format", each) for each in ("text", "markdown", "yaml")), rebut("gate")):
        assert "Less independent" in shown.out


def test_killed_at_every_request_it_pays_for_no_finished_call_again(rebut, add, home):
    main, spare, running, seen = add("main"), add("spare"), [], []

    def killing(reply):
        def answer(request):
            seen.append((request["model"], request["raw"]))
            if seen.count(seen[-1]) == 1:
                running[-1].kill()
                running[-1].wait()
            return reply(request)

        return answer

    main.review = killing(lambda request: UNKNOWN if request["results"] else Stream(tools=[("list", {})]))
    spare.review, spare.verify = killing(lambda request: says(BUG)), killing(spare.verify)
    while not running or running[-1].returncode < 0:
        running.append(rebut.start("review"))
        running[-1].communicate(timeout=120)
    assert (running[-1].returncode, len(running), [seen.count(each) for each in set(seen)]) == (1, 5, [2] * 4)
    with closing(sqlite3.connect(next(home.rglob("rebut.db")))) as db:
        assert db.execute("SELECT count(*) FROM attempts").fetchone() == (8,)


def test_random_faults_give_no_false_pass(tmp_path):
    result = runpy.run_path(str(Path(__file__).parents[2] / "bench" / "faults.py"))["run"](30, 1, tmp_path)
    assert [result[name] for name in ("false_passes", "false_blocks", "tracebacks", "hangs")] == [0] * 4
    assert result["ledger"] == result["requests"] and result["pass"] and result["block"] and result["inconclusive"]


def test_a_verifier_that_failed_in_an_appeal_is_passed_over_in_the_next(rebut, add):
    main, spare = add("main"), add("spare")
    rebut.review()
    main.requests.clear()
    main.verify = SPENT
    for why in ("No", "No!"):
        dispute = ("rule", "F-001", "rejected", "--why", why, "--evidence", "app.py:1", "--verifier", "main")
        assert rebut(*dispute).code == 1
    assert (len(main.requests), len(spare.requests)) == (1, 3)
