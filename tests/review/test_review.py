"""A review from end to end, and findings across trees."""

import json

import pytest

from scripted import finding, rules, says
from shop import BASE, BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED, coverage, statuses


def test_block_fix_review_ends_in_a_pass(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    first = rebut.review()
    (found,) = first["findings"]
    assert (first["verdict"], first["round"], first["rounds"][0]["health_score"]) == ("block", 1, 8)
    assert (found["id"], found["file"], found["line"], found["status"]) == ("F-001", "app.py", 2, "confirmed")
    assert found["sources"] == ["main/general"]
    assert rebut.gate()["verdict"] == "block"

    branch.write({"app.py": FIXED})
    model.verify = rules("fixed", FIX_LINE)
    second = rebut.review()
    assert (second["verdict"], second["round"], second["review"]) == ("pass", 2, first["review"])
    assert statuses(second) == {"F-001": "fixed"}
    assert f"-    {BUG_LINE}" in model.asked("review")[-1]["prompt"]
    assert rebut.gate()["verdict"] == "pass"

    branch.write({"notes.md": "More.\n"})
    third = rebut.review()
    assert (third["round"], third["findings"]) == (1, [])
    assert third["review"] != first["review"]
    assert FIX_LINE not in model.requests[-1]["prompt"]


def test_the_report_has_the_public_fields(rebut, branch, model):
    branch.commit({"app.py": BUGGY})
    report = rebut.review()
    assert (report["schema"], report["profile"], report["breaker"]) == (1, "quick", None)
    assert (
        report["target"].items() >= {"base": branch.tree("main"), "head": branch.tree(), "evidence": "complete"}.items()
    )
    assert report["coverage"] == [{"path": "app.py", "status": "reviewed", "reason": None}]
    assert report["findings"][0].items() >= {"origin": "first", "proven": False, "proof": None, "confidence": 8}.items()
    calls = [(c["provider"], c["role"], c["stage"], c["outcome"], c["cached"]) for c in report["calls"]]
    assert calls == [("main", "general", "review", "ok", False), ("main", "verifier", "verify", "ok", False)]
    assert report["usage"].items() >= {"attempts": 2, "input_tokens": None, "output_tokens": None}.items()


@pytest.mark.parametrize("content", [BUGGY, FIXED])
def test_the_same_review_again_makes_no_call(rebut, branch, model, content):
    branch.write({"app.py": content})
    first, asked = rebut.review(), len(model.requests)
    branch.commit(message="A subject, which would otherwise become the purpose")
    again = rebut.review()
    assert len(model.requests) == asked
    assert [call["cached"] for call in again["calls"]] == [True] * asked
    assert all(again[key] == first[key] for key in ("review", "round", "verdict", "findings"))


def test_a_review_writes_nothing_to_the_repository(rebut, branch, model):
    branch.write({"app.py": BUGGY, "staged.py": "A = 1\n"}).git("add", "staged.py")
    branch.write({"untracked.py": "B = 2\n"})
    snapshot = lambda: {path: path.is_file() and path.read_bytes() for path in branch.root.rglob("*")}  # noqa: E731
    before = snapshot()
    for target in ([], ["--staged"], ["--uncommitted"], ["--code", "app.py"], ["--plan", "README.md"]):
        rebut.review(*target)
    rebut.gate()
    assert snapshot() == before


def test_with_no_reviewer_the_probes_run_and_say_so(rebut, branch):
    branch.write({"app.py": FIXED})
    result = rebut("review")
    assert result.code == 3
    for words in ("No model has looked", "rebut init", "rebut review --reviewer host"):
        assert words in result.out
    assert rebut.gate()["verdict"] == "inconclusive"


def test_a_probes_finding_closes_when_the_probe_is_silent(rebut, branch):
    branch.commit({"app.py": BASE.replace("sum(", "summ(")})
    assert statuses(rebut.review()) == {"F-001": "confirmed"}
    branch.write({"README.md": "Only this is uncommitted.\n"})
    assert statuses(rebut.review("--uncommitted")) == {"F-001": "confirmed"}
    branch.git("mv", "app.py", "shop.py")
    assert [(f["id"], f["file"], f["status"]) for f in rebut.review("--new")["findings"]] == [
        ("F-001", "shop.py", "confirmed")
    ]
    branch.write({"shop.py": FIXED})
    assert statuses(rebut.review()) == {"F-001": "fixed"}


def test_approve_beside_a_confirmed_p1_blocks(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.review = says(BUG, verdict="approve")
    assert rebut.review()["verdict"] == "block"


def test_needs_changes_with_no_finding_is_asked_again(rebut, branch, model):
    branch.write({"app.py": FIXED})
    model.review = [says(verdict="needs_changes"), says()]
    report = rebut.review()
    assert report["verdict"] == rebut.gate()["verdict"] == "inconclusive"
    assert "named no finding" in report["reasons"][0] and report["next"][0]["command"].endswith("--retry")
    assert rebut.review("--retry")["verdict"] == "pass"


def test_the_same_finding_in_other_words_is_one(rebut, branch, model, add_model):
    other = add_model("other")
    other.review = says(finding(BUG_LINE, title="Discount is added, not subtracted, so the total grows"))
    branch.write({"app.py": BUGGY})
    (found,) = rebut.review("--reviewer", "main", "--reviewer", "other")["findings"]
    assert (sorted(found["sources"]), found["confidence"]) == (["main/general", "other/general"], 9)
    assert model.asked("review")[0]["prompt"] == other.asked("review")[0]["prompt"]


def test_a_markdown_only_change_gets_a_real_review(rebut, branch, model):
    branch.write({"README.md": "Run rm -rf to install.\n"})
    assert coverage(rebut.review()) == {"README.md": "reviewed"}
    assert "+Run rm -rf to install." in model.requests[0]["prompt"]


def test_nothing_to_review_is_no_pass(rebut, branch, model):
    assert rebut.review()["verdict"] == "inconclusive"
    assert model.requests == []


def test_a_round_that_does_not_mention_a_blocker_still_blocks(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    rebut.review()
    branch.write({"other.py": "X = 1\n"})
    model.review, model.verify = says(), {"rulings": [], "complete": True}
    report = rebut.review()
    assert (report["verdict"], statuses(report)) == ("block", {"F-001": "confirmed"})
    assert (report["findings"][0]["origin"], report["rounds"][-1]["health_score"]) == ("recurring", 12)
    assert "F-001" in model.asked("review")[-1]["prompt"]
    assert f"+    {BUG_LINE}" not in model.asked("review")[-1]["prompt"]


@pytest.mark.parametrize(
    "dodge", ["--new", "--why=Something else", "--profile=probes", "--no-verify", "rename", "branch", "move", "comment"]
)
def test_an_open_p1_cannot_be_shed(rebut, branch, model, dodge):
    branch.commit({"app.py": BUGGY})
    rebut.review()
    model.review, model.verify = says(), rules("rejected", "def total(prices, discount=0):")
    branch.write({"README.md": "A better shop.\n"})
    if not dodge.startswith("--"):
        branch.git(*(["branch", "-m", "fresh"] if dodge == "rename" else ["checkout", "-b", "fresh"]))
    if dodge == "move":
        branch.write({"app.py": "from lib import total\n\nprint(total)\n", "lib.py": BUGGY})
    if dodge == "comment":
        branch.write({"app.py": BUGGY.replace(BUG_LINE, f"{BUG_LINE}  # checked")})
    report = rebut.review(*[dodge] * dodge.startswith("--"))
    assert (report["verdict"], statuses(report)["F-001"]) == ("block", "confirmed")
    assert rebut.gate()["verdict"] == "block"


def test_claiming_that_a_blocked_change_is_trivial_leaves_the_gate_shut(rebut, branch, model):
    branch.commit({"app.py": BUGGY})
    rebut.review()
    branch.write({"app.py": f"{BUGGY}# A comment.\n"})
    assert rebut("review", "--uncommitted", "--profile", "trivial").code != 0
    assert rebut.gate()["verdict"] == "block"


def test_a_p1_does_not_block_a_branch_without_its_code(rebut, branch, model):
    branch.commit({"app.py": BUGGY})
    rebut.review()
    branch.git("checkout", "-q", "-b", "unrelated", "main")
    assert rebut.gate()["verdict"] == "pass"
    branch.commit({"app.py": BASE + "\n\nTAX = 20\n"})
    assert (rebut.review()["findings"], rebut.gate()["verdict"]) == ([], "pass")
    branch.git("checkout", "-q", "work")
    assert rebut.gate()["verdict"] == "block"


def test_undoing_a_fix_in_another_file_opens_the_finding_again(rebut, branch, model):
    branch.write({"app.py": BUGGY, "use.py": "SIGN = 1\n"})
    rebut.review()
    branch.write({"use.py": "SIGN = -1\n"})
    model.review, model.verify = says(), rules("fixed", "SIGN = -1", "use.py")
    assert rebut.review()["verdict"] == "pass"
    branch.write({"use.py": "SIGN = 1\n", "README.md": "Changed.\n"})
    assert rebut.gate()["verdict"] == "block"
    model.verify = rules("confirmed")
    assert statuses(rebut.review()) == {"F-001": "confirmed"}
    branch.write({"use.py": "SIGN = -1\n", "README.md": "A shop.\n"})
    assert rebut.gate()["verdict"] == "pass"


def test_a_finding_keeps_its_id_when_lines_move_and_the_file_is_renamed(rebut, branch, model):
    padding = "".join(f"LIMIT_{n} = {n}\n" for n in range(12))
    branch.commit({"app.py": BUGGY + padding})
    rebut.review()
    branch.commit({"app.py": None, "cart.py": "# The cart.\n\n" + BUGGY + padding})
    model.review = says(finding(BUG_LINE, "cart.py", "A discount is added and raises the total"))
    assert [(f["id"], f["file"], f["line"]) for f in rebut.review()["findings"]] == [("F-001", "cart.py", 4)]


def test_a_rejected_finding_stays_rejected_until_its_code_changes(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.review, model.verify = says(BUG), rules("rejected", "def total(prices, discount=0):")
    assert rebut.review()["verdict"] == "pass"
    model.verify = rules("confirmed")
    branch.write({"other.py": "LIMIT = 3\n"})
    assert statuses(rebut.review()) == {"F-001": "rejected"}
    assert len(model.asked("verify")) == 1
    branch.write({"app.py": BUGGY.replace("discount=0", "discount=5")})
    assert statuses(rebut.review()) == {"F-001": "confirmed"}


def test_the_reviewer_is_told_the_purpose_focus_and_evidence(rebut, branch, model, add_model, tmp_path):
    other = add_model("other")
    branch.commit({"app.py": FIXED}, "Support discounts")
    log = tmp_path / "run.log"
    log.write_bytes(b"\xef\xbb\xbf3 passed\r\n")
    both = ("--reviewer", "main", "--reviewer", "other")
    rebut.review(*both, "--focus", "a=b rounding", "--focus", "other=negative totals", "--evidence", log)
    prompt = model.requests[0]["prompt"]
    assert all(words in prompt for words in ("Support discounts", "a=b rounding", "\n3 passed\n"))
    assert "negative totals" not in prompt and "negative totals" in other.requests[0]["prompt"]
    assert str(tmp_path) not in prompt
    assert rebut.review("--why", "Black Friday")["target"]["purpose"] == "Black Friday"


def test_with_no_purpose_the_intent_is_called_unknown(rebut, repo, model):
    repo.commit({"app.py": BASE})
    repo.write({"app.py": FIXED})
    assert "intent is unknown" in json.dumps(rebut.review()["not_checked"])
    assert "intent is unknown" in model.requests[0]["prompt"]


def test_a_tree_that_changes_during_the_review_is_stale(rebut, branch, model):
    branch.write({"app.py": FIXED})
    model.review = lambda request: branch.write({"app.py": BUGGY}) and says()
    report = rebut.review()
    assert (report["verdict"], report["target"]["evidence"]) == ("inconclusive", "stale")
    assert rebut.gate()["verdict"] == "inconclusive"


def test_findings_are_shelved_by_confidence(rebut, branch, model):
    lines = {confidence: f"VALUE_{confidence} = {confidence}" for confidence in (2, 4, 6, 8)}
    branch.write({f"f{n}.py": f"{line}\n" for n, line in lines.items()})
    model.review = says(*(finding(line, f"f{n}.py", f"Worry {n}", "P2", n) for n, line in lines.items()))
    report = rebut.review("--no-verify")
    assert {f["confidence"]: f["shelf"] for f in report["findings"]} == {8: "shown", 6: "please_verify", 4: "appendix"}
    assert "Worry 2" in rebut("show", "--raw").out


@pytest.mark.parametrize("quote", ["-    require_admin(user)", "require_admin(user)"])
def test_a_finding_on_a_removed_line_is_not_put_on_its_twin(rebut, repo, model, quote):
    check = "    require_admin(user)\n"
    text = "from auth import require_admin\n\n\ndef show(user):\n{}    return 1\n\n\ndef drop(user):\n{}    return 2\n"
    repo.commit({"app.py": text.format(check, check), "auth.py": "def require_admin(user):\n    assert user\n"})
    repo.git("checkout", "-q", "-b", "work")
    repo.write({"app.py": text.format(check, "")})
    model.review = says(finding(quote, line=10))
    (found,) = [each for each in rebut.review()["findings"] if each["sources"] == ["main/general"]]
    assert (found["side"], found["line"], found["introduced"]) == ("base", 10, True)
    repo.write({"notes.txt": "More work.\n"})
    assert rebut.gate()["verdict"] == "block"
    repo.write({"app.py": text.format(check, check), "notes.txt": None})
    assert rebut.gate()["verdict"] == "pass"
