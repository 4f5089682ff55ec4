"""Tools' results are budgeted to the model's context."""

import json
import re

import pytest

from scripted import Stream, says
from service_failures import coded, whole
from shop import BUG, BUGGY

ROWS = {name: "".join(f"{row} {n}\n" for n in range(2_000)) for name, row in (("a.txt", "a row"), ("b.txt", "第几行"))}
READS = Stream(tools=[("read", {"path": "a.txt"}), ("read", {"path": "app.py"}), ("read", {"path": "b.txt"})])


@pytest.fixture(autouse=True)
def buggy(repo):
    repo.commit(ROWS | {"app.py": "x = 1\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY})


def size(request):
    return sum(len((message.get("content") or "").encode()) for message in request["messages"])


def reads_until_told(request):
    return says(BUG) if "Give your answer now" in "".join(request["results"]) else READS


@pytest.mark.parametrize("kind", ["ollama", "openai"])
def test_results_stay_within_the_context_and_each_cut_is_named(rebut, add_model, kind):
    model = add_model("main", kind, context_tokens=8_192)
    model.review = reads_until_told
    report = rebut.review()
    assert report["verdict"] == "block" and "shortened" in report["calls"][1]["detail"]
    asked = model.asked("review")
    assert max(map(size, asked)) < 3 * 8_192 * 0.8
    long, short, chinese = asked[1]["results"]
    assert "left out" not in short and asked[-1]["results"][:3] == [long, short, chinese]
    for result in (long, chinese):
        assert re.search(r"^1: .* 0\n(?s:.*) \d+\n\(\d+ characters are left out here.*\n.*go on with line=", result)
    assert (rebut.review()["verdict"], len(model.asked("review"))) == ("block", len(asked))


def test_a_server_whose_context_is_unknown_is_asked_again_with_less(rebut, add_model):
    model = add_model("main", "openai")
    refusal = coded(400, "context_length_exceeded")
    model.review = lambda request: refusal if size(request) > 20_000 else says(BUG) if request["results"] else READS
    assert rebut.review()["verdict"] == "block"
    assert "left out here" in model.asked("review")[-1]["results"][0]


def test_a_reviewer_with_no_room_to_read_gives_no_pass(rebut, add_model):
    model = add_model("main", "openai")
    model.review = lambda request: coded(413, None) if request["results"] else Stream(tools=READS.tools[:1])
    report = rebut.review()
    assert report["verdict"] == "inconclusive" and "no room" in report["reasons"][0]


def test_a_change_that_outgrows_ollamas_context_is_split_before_it_is_sent(rebut, repo, add_model):
    repo.write({"c.txt": ROWS["a.txt"]})
    model = add_model("main", "ollama", context_tokens=8_192)
    assert rebut.review()["verdict"] == "block"
    assert max(map(size, model.requests)) < 3 * 8_192 and any("a row 1999" in r["prompt"] for r in model.requests)


def test_a_reply_from_a_context_that_ollama_filled_does_not_count(rebut, add_model):
    reply = {"message": {"content": json.dumps(says())}, "done": True, "done_reason": "stop"}
    add_model("main", "ollama").review = whole(reply | {"prompt_eval_count": 32_768, "eval_count": 9})
    report = rebut.review()
    assert report["verdict"] == "inconclusive" and "`context_tokens`" in report["reasons"][0]
