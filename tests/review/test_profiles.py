import os
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.profiles import PROFILES, SPECIALISTS, Size, checked_claim
from scripted import Stream, finding, says
from shop import BASE, BUG, BUGGY, FIXED


def lines(number):
    return BASE + "".join(f"LIMIT_{n} = {n}\n" for n in range(number))


def roles(model):
    return [request["role"] for request in model.asked("review")]


def test_full_asks_six_at_once_and_then_the_meta_review(rebut, branch, model):
    branch.write({"app.py": FIXED})
    together = threading.Barrier(6, timeout=60)

    def review(request):
        if request["role"] in SPECIALISTS:
            together.wait()
        return says()

    model.review = review
    result = rebut("review", "--profile", "full", "--format", "json")
    assert (result.code, set(roles(model)[:6]), roles(model)[6:]) == (0, set(SPECIALISTS), ["meta-review"])
    assert "full takes 7 to 8 requests (six specialists" in result.err
    assert any("--criteria" in line for line in result.json["not_checked"])


@pytest.mark.parametrize(("content", "seen"), [(BUGGY, BUG["title"]), (lines(201), "Nothing.")])
def test_the_red_team_comes_after_a_p1_or_for_a_large_change(rebut, branch, model, content, seen):
    branch.write({"app.py": content})
    report = rebut.review("--profile", "full")
    assert roles(model)[6:] == ["red-team", "meta-review"]
    assert model.asked("review")[6]["prompt"].count(seen) == 1 + (content == BUGGY)
    assert [(len(f["sources"]), f["confidence"]) for f in report["findings"]] == [(8, 9)] * (content == BUGGY)
    asked = len(model.requests)
    assert rebut.review("--profile", "full")["findings"] == report["findings"] and len(model.requests) == asked


def test_the_specialists_prompts_begin_alike(rebut, branch, model):
    branch.write({"app.py": lines(200)})
    rebut.review("--profile", "full", "--focus", "security=Look at the limits")
    texts = [request["system"] + request["prompt"] for request in model.requests[:6]]
    assert len(set(texts)) == 6 and sum("Look at the limits" in text for text in texts) == 1
    assert len(os.path.commonprefix(texts)) / max(map(len, texts)) > 0.6  # noqa: RUF071


def test_a_failed_specialist_is_no_pass_and_only_the_rest_is_asked_again(rebut, branch, model):
    branch.write({"app.py": FIXED})
    model.review = lambda request: Stream(status=500) if request["role"] == "security" else says()
    assert rebut.review("--profile", "full")["verdict"] == "inconclusive"
    model.review, model.requests = says(), []
    assert (rebut.review("--profile", "full")["verdict"], roles(model)) == ("pass", ["security", "meta-review"])


@pytest.mark.parametrize(
    ("claim", "files", "profile", "asked"),
    [
        ("trivial", {"README.md": "A line.\n" * 4}, "trivial", 0),
        ("trivial", {"app.py": lines(5)}, "quick", 1),
        ("trivial", {"README.md": "A line.\n" * 6}, "quick", 1),
        ("trivial", {"app.py": lines(101)}, "full", 7),
        ("research", {"README.md": "A line.\n" * 500, "docs/a.png": b"\0"}, "docs", 0),
        ("docs", {"app.py": lines(1)}, "quick", 1),
        ("docs", {"requirements.txt": "left-pad\n"}, "quick", 1),
        ("docs", {"AGENTS.md": "Be brief.\n"}, "quick", 1),
        ("bugfix", {"app.py": lines(100), "tests/data.py": lines(300)}, "bugfix", 2),
        ("bugfix", {"app.py": lines(101)}, "full", 7),
        ("strict", {"app.py": lines(101)}, "strict", 2),
    ],
)
def test_a_claim_is_checked(rebut, branch, model, claim, files, profile, asked):
    branch.write(files)
    report = rebut.review("--profile", claim)
    assert (report["profile"], len(roles(model)), rebut.gate()["verdict"]) == (profile, asked, "pass")
    overruled = any(f"run as {profile}, not {claim}" in line for line in report["checked"])
    assert overruled == (profile not in (claim, "docs"))
    assert any("--profile full" in line for line in report["not_checked"]) == (claim == "strict")


def test_a_large_change_is_not_trivial_in_slices(rebut, branch, model):
    branch.commit({"notes.md": "A line.\n" * 4})
    assert rebut.review("--profile", "trivial")["profile"] == "trivial"
    branch.write({"notes.md": "A line.\n" * 8})
    assert rebut.review("--uncommitted", "--profile", "trivial")["profile"] == "quick"


def test_policy_can_demand_full_and_the_next_step_is_one_command(rebut, repo, model):
    repo.commit({"app.py": BASE, ".rebut.toml": "[gate]\nfull_above = 10\n"})
    repo.write({"app.py": lines(11)})
    assert rebut.review("--profile", "strict")["next"][0]["command"] == "rebut review --format json --profile full"
    report = rebut.review("--profile", "full")
    assert (report["round"], rebut.gate()["verdict"]) == (1, "pass")


@given(st.sampled_from(list(PROFILES)), st.integers(0, 300), st.integers(0, 300), st.booleans())
def test_no_model_reads_only_what_is_small_or_prose(claim, source, other, prose):
    profile, why = checked_claim(claim, Size(source, source + other, [] if prose else ["a.py"]))
    assert (why is None) == (profile == claim)
    if not PROFILES[profile].roles and claim != "probes":
        assert source <= 100 and (prose if profile == "docs" else source + other <= 5)


@pytest.mark.parametrize(("profile", "checks"), [("quick", 2), ("strict", 3)])
def test_follow_up_checks_are_bounded_and_ask_for_no_more(rebut, branch, model, profile, checks):
    branch.write({"app.py": BUGGY})
    questions = [f"Is case {n} handled?" for n in range(4)]
    model.review = lambda r: {"follow_ups": questions} | (says(BUG) if questions[1] in r["prompt"] else says())
    report = rebut.review("--profile", profile)
    asked = model.asked("review")
    assert (report["verdict"], len(asked)) == ("block", 1 + checks)
    assert [sum(question in request["prompt"] for question in questions) for request in asked] == [0, 1, 1] + [0] * (
        checks - 2
    )
    assert ["follow_ups" in request["schema"]["properties"] for request in asked] == [True] + [False] * checks
    assert any(questions[3] in line for line in report["not_checked"])


def test_a_follow_up_that_fails_is_no_pass(rebut, branch, model):
    branch.write({"app.py": FIXED})
    model.review = [{"follow_ups": ["Is it rounded?"]} | says(), Stream(status=500)]
    assert rebut.review()["verdict"] == "inconclusive"


@pytest.mark.parametrize(("option", "role"), [("--plan", "design"), ("--content", "content")])
def test_a_document_has_its_own_reviewer_under_any_profile(rebut, branch, model, option, role):
    branch.write({"plan.md": "Keep the orders in memory.\n"})
    model.review = says(finding("Keep the orders in memory.", "plan.md", "Orders are lost on a restart"))
    for profile in ("full", "docs"):
        assert rebut.review(option, "plan.md", "--profile", profile)["verdict"] == "block"
    assert set(roles(model)) == {role}
