"""`rule` and `waive`."""

import json

import pytest

from cli import one_sentence
from scripted import Stream, finding, rules, says
from shop import BASE, BUG, BUGGY, FIX_LINE, FIXED, statuses

HEADER = "def total(prices, discount=0):"
DISPUTE = ("rule", "F-001", "rejected", "--why", "Discounts are negative here", "--evidence", "app.py:1")


@pytest.fixture
def blocked(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    assert rebut.review()["verdict"] == "block"
    model.requests.clear()


def verdicts(rebut):
    return {rebut(verb, "--format", "json").json["verdict"] for verb in ("show", "status", "gate")}


def under_policy(repo, gate):
    repo.commit({"app.py": BASE, ".rebut.toml": f"[gate]\n{gate}\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": BUGGY})


@pytest.mark.parametrize(
    ("verifier", "code", "outcome", "verdict"),
    [
        (rules("rejected", HEADER), 0, "withdrawn", "pass"),
        (rules("confirmed"), 1, "upheld", "block"),
        (rules("rejected", "no such line"), 3, "inconclusive", "block"),
        (Stream(status=500), 3, "inconclusive", "block"),
    ],
)
def test_the_verifier_hears_the_dismissal_of_a_p1(rebut, model, blocked, verifier, code, outcome, verdict):
    model.verify = verifier
    result = rebut(*DISPUTE, "--format", "json")
    assert (result.code, result.json["outcome"], verdicts(rebut)) == (code, outcome, {verdict})
    assert rebut.review()["verdict"] == verdict
    assert "--retry" not in result.out
    (request,) = model.requests
    assert f"Discounts are negative here\napp.py:1: {HEADER}" in request["prompt"]
    rebut(*DISPUTE)
    assert len(model.requests) == 1 + (outcome == "inconclusive")


def test_rewording_an_answer_ends_after_two_hearings_until_the_code_changes(rebut, branch, model, blocked):
    reworded = lambda why, *more: rebut(*DISPUTE[:4], why, *DISPUTE[5:], *more)  # noqa: E731
    assert [reworded(why).code for why in ("No", "No!", "No")] == [1, 1, 1]
    one_sentence(reworded("Really not"), "upheld", "rebut waive F-001")
    one_sentence(reworded("No", "--verifier", "host"), "upheld")
    assert len(model.requests) == 2
    branch.write({"README.md": "A small shop.\n"})
    rebut.review("--new")
    one_sentence(reworded("Really not"), "upheld")
    branch.write({"app.py": BUGGY.replace("discount=0", "discount=-1")})
    rebut.review()
    assert reworded("Really not").code == 1


def test_a_deferred_finding_says_who_set_it_aside(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.review, model.verify = says(BUG | {"severity": "P2"}), rules("deferred")
    assert "set aside by main, as outside this change" in rebut("review").out
    assert "已搁置（main 裁定），不属于本次改动" in rebut("show", "--lang", "zh").out


def test_on_a_p2_the_author_has_the_say_until_it_is_raised_as_a_p1(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.review = says(BUG | {"severity": "P2"})
    rebut.review()
    model.requests.clear()
    assert "rejected by the author" in rebut(*DISPUTE).out
    assert (statuses(rebut("show", "--format", "json").json), model.requests) == ({"F-001": "rejected"}, [])
    branch.write({"other.py": "OTHER = 1\n"})
    model.review = says(BUG)
    assert statuses(rebut.review()) == {"F-001": "confirmed"}


@pytest.mark.parametrize(
    ("gate", "severity", "verdict"), [('final_say = "author"', "P1", "pass"), ('fail_on = "P2"', "P2", "block")]
)
def test_policy_says_what_goes_to_the_verifier(rebut, repo, model, gate, severity, verdict):
    under_policy(repo, gate)
    model.review = says(BUG | {"severity": severity})
    rebut.review()
    rebut(*DISPUTE)
    assert (verdicts(rebut), len(model.asked("verify"))) == ({verdict}, 1 + (verdict == "block"))


def test_a_fix_closes_the_finding_and_passes_neither_tree(rebut, branch, model, blocked):
    branch.write({"app.py": FIXED})
    one_sentence(rebut(*DISPUTE), "changed since")
    claim = ("rule", "F-001", "fixed", "--why", "It subtracts now", "--evidence", "app.py:2")
    model.verify = [rules("rejected", FIX_LINE), rules("fixed", FIX_LINE)]
    assert [rebut(*claim).code for _ in range(2)] == [3, 0]
    assert rebut.gate()["verdict"] == "inconclusive"
    branch.write({"app.py": BUGGY})
    assert rebut.gate()["verdict"] == "block"
    branch.write({"app.py": FIXED})
    report = rebut.review()
    assert (report["verdict"], statuses(report)) == ("pass", {"F-001": "fixed"})


@pytest.mark.parametrize(("reviewer", "code", "verdict"), [("host", 0, "pass"), ("main", 3, "block")])
def test_host_withdraws_only_its_own_p1(rebut, branch, model, reviewer, code, verdict):
    def answer(reply):
        (waiting,) = rebut("pending", "--format", "json").json
        assert rebut("answer", waiting["id"], "-", stdin=json.dumps(reply).encode()).code == 0

    branch.write({"app.py": BUGGY})
    if reviewer == "host":
        rebut.review("--reviewer", "host")
        answer(says(BUG))
    rebut.review("--reviewer", reviewer)
    assert rebut(*DISPUTE, "--reviewer", "host").code == 4
    assert rebut("status", "--format", "json").json["next"][0]["who"] == "host"
    answer(rules("rejected", HEADER)({"findings": [{"id": "F-001"}]}))
    assert (rebut(*DISPUTE, "--reviewer", "host").code, verdicts(rebut)) == (code, {verdict})
    assert rebut.gate()["less_independent"] == (reviewer == "host")


def test_the_verifier_needs_consent(rebut, add_model, blocked):
    other = add_model("other", allow=False)
    assert (rebut(*DISPUTE, "--verifier", "other").code, other.requests) == (3, [])
    assert (rebut(*DISPUTE, "--allow", "other").code, len(other.requests)) == (1, 1)


def test_bad_answers_get_one_sentence(rebut, model, blocked):
    for words, cause in [
        (("rule", "F-009", *DISPUTE[2:]), "no finding"),
        (DISPUTE[:5], "--evidence"),
        ((*DISPUTE[:6], "app.py"), "FILE:LINE"),
        ((*DISPUTE[:6], "app.py:99"), "line 99"),
        ((*DISPUTE[:6], "none.py:1"), "none.py"),
        (("rule", "F-001", "deferred", "--why", "Later"), "introduced"),
        (("rule", "F-001", "fixed", *DISPUTE[3:]), "these very files"),
        (("waive", "F-001", "--why", " "), "--why"),
        (("waive", "app.py", "--why", "Fine"), "could not read"),
    ]:
        one_sentence(rebut(*words), cause)
    assert (verdicts(rebut), model.requests) == ({"block"}, [])


def test_a_waiver_opens_the_gate_and_stays_in_every_report(rebut, branch, model, blocked):
    assert rebut("waive", "F-001", "--why", "Ships behind a flag").code == 0
    assert (verdicts(rebut), rebut.review()["state"], model.requests) == ({"pass"}, "finalized_with_dissent", [])
    branch.write({"README.md": "A small shop.\n"})
    for words in (["review"], ["gate"], ["status"], ["show", "--format", "markdown"]):
        result = rebut(*words)
        assert result.code == 0 and "Ships behind a flag" in result.out


def test_waiving_what_no_verifier_answered_for(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.review, model.verify = says(BUG, finding("A shop.", "README.md", "Terse", "P3")), Stream(status=500)
    assert rebut.review()["verdict"] == "inconclusive"
    rebut("waive", "F-001", "--why", "Known")
    assert verdicts(rebut) == {"pass"}


@pytest.mark.parametrize("content", [b"x = 1\0\n", b"# x\n" * 1_300_000], ids=["nul", "large"])
def test_the_waiver_of_a_path_holds_for_its_content(rebut, branch, model, content):
    branch.write({"app.py": FIXED, "odd.py": content})
    assert "rebut waive odd.py" in rebut.review()["next"][0]["command"]
    rebut("waive", "odd.py", "--why", "A fixture")
    assert (verdicts(rebut), rebut.review()["verdict"], len(model.requests)) == ({"pass"}, "pass", 1)
    assert [waiver["subject"] for waiver in rebut.gate()["waivers"]] == ["odd.py"]
    branch.write({"odd.py": content + b"y = 2\n"})
    assert (rebut.gate()["verdict"], rebut.review()["verdict"]) == ("inconclusive", "inconclusive")
