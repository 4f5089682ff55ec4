"""A design review holds an alternative with its cost, and says truly whether a prototype was tried."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from projects import needs_sandbox
from rebut.core.design import Design, fault_of
from scripted import DESIGN, Stream, says

PLAN = "Keep the orders in memory, and write them to disk every hour."
REVIEW = "--plan", "plan.md"


def designs(**changed):
    return {"design": DESIGN | changed} | says()


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ({"design": None} | says(), "names no other approach"),
        (designs(alternative="Same as the plan."), "names no other approach"),
        (designs(alternative="Write the orders to disk every hour"), "only restates the plan"),
        (designs(cost="N/A"), "what its alternative costs"),
        (designs(prototype=None), "whether a prototype was tried"),
    ],
)
def test_what_is_lacking_is_asked_for_once_and_then_it_is_no_pass(rebut, branch, model, reply, fault):
    branch.write({"plan.md": PLAN})
    model.review = reply
    report = rebut.review(*REVIEW)
    assert (report["verdict"], len(model.requests)) == ("inconclusive", 2) and fault in report["reasons"][0]
    assert fault in model.requests[1]["prompt"] and PLAN in model.requests[1]["prompt"]
    model.review = designs()
    assert (rebut.review(*REVIEW, "--retry")["verdict"], len(model.requests)) == ("pass", 3)


def test_every_format_shows_it_and_a_claimed_prototype_does_not_count(rebut, branch, model):
    branch.write({"plan.md": PLAN})
    model.review = designs(prototype={"result": "I built it.", "run": "run-12345678"})
    assert [design["prototype"] for design in rebut.review(*REVIEW)["designs"]] == [None]
    for style in ("text", "markdown", "yaml", "sarif", "html"):
        said = " ".join(rebut("review", *REVIEW, "--format", style).out.split())
        assert DESIGN["alternative"] in said and DESIGN["cost"] in said
        assert re.search(r'No prototype was tried|prototype"?: null', said)


@needs_sandbox
def test_a_prototype_that_rebut_ran_counts(rebut, branch, add_model):
    branch.write({"plan.md": PLAN})

    def review(request):
        if run := re.search(r"(run-\w+): it is recorded", request["raw"]):
            return designs(prototype={"result": "A total takes no discount.", "run": run[1]})
        return Stream(tools=[("try", {"script": "import app\nassert app.total([2], discount=1) == 1"})])

    add_model("main", "openai").review = review
    said = rebut("review", *REVIEW, "--run")
    assert said.code == 0 and "A prototype was tried, and its script failed" in said.out
    assert "Only read: a plan has nothing to run but a prototype." in said.out


@given(st.sampled_from([PLAN.split(), list("订单保存在内存里每小时写入磁盘")]).flatmap(st.permutations))
def test_no_order_of_the_plans_words_is_an_alternative(words):
    plan = f"# Orders\n\n{PLAN}\n\n订单保存在内存里，每小时写入磁盘。"
    assert fault_of(Design("m", " ".join(words), "Safer", "A week", None, "No sandbox"), plan).id == "design.restates"
