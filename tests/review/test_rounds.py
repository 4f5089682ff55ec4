import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from cli import one_sentence
from scripted import Stream, finding, rules, says, when_present
from shop import BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED, statuses


def attempt(rebut, repo, number, *options):
    """An edit that leaves the defect in."""
    repo.write({"app.py": f"{BUGGY}\n\nTRIES = {number}\n"})
    return rebut.review(*options)


@pytest.fixture
def stopped(rebut, branch, model):
    reports = [attempt(rebut, branch, number) for number in (1, 2, 3)]
    model.requests.clear()
    return reports


def test_rounds_that_get_no_better_warn_and_then_stop(rebut, stopped):
    first, second, third = stopped
    assert [(r["verdict"], r["breaker"]) for r in stopped] == [("block", None)] * 2 + [("block", "convergence")]
    assert not first["warnings"] and "from 8 to 12" in second["warnings"][0]
    assert "Consider stopping" in third["warnings"][0]
    assert [each["health_score"] for each in third["rounds"]] == [8, 12, 12]
    assert [(c["kind"], c["findings"]) for c in third["retrospective"]["causes"]] == [("fixes_fall_short", ["F-001"])]
    assert {step["who"] for step in third["next"]} == {"person"}
    for style in ("text", "markdown"):
        shown = rebut("show", "--format", style).out
        assert all(words in shown for words in ("Score", "Fixes fall short", "edits to app.py fixed nothing"))
    for report in (rebut.gate(), rebut("status", "--format", "json").json):
        assert (report["verdict"], report["next"][0]["command"]) == ("waiting", "rebut decide continue")


def test_the_same_tree_from_another_base_is_no_new_round(rebut, branch, model):
    branch.commit({"app.py": BUGGY})
    rebut.review()
    for options in (["--uncommitted"], []):
        report = attempt(rebut, branch, 2, *options)
        assert (report["verdict"], report["round"], report["breaker"]) == ("block", 2, None)
    assert attempt(rebut, branch, 3)["breaker"] == "convergence"


def test_nothing_gets_round_a_breaker(rebut, branch, model, stopped):
    for options in ([], ["--new"], ["--why", "Other"], ["--profile", "full"], ["--uncommitted"]):
        report = attempt(rebut, branch, 4, *options)
        assert (report["verdict"], report["breaker"], report["calls"]) == ("waiting", "convergence", [])
    one_sentence(rebut("rule", "F-001", "rejected", "--why", "No", "--evidence", "app.py:1"), "a person decides")
    branch.git("checkout", "-q", "-b", "copy")
    assert rebut.review()["verdict"] == "waiting"
    branch.git("checkout", "-q", "work")
    branch.git("branch", "-m", "renamed")
    branch.write({"app.py": "def total(prices):\n    return 0\n"})
    assert (rebut.review("--new")["verdict"], rebut.gate()["verdict"], model.requests) == ("waiting", "waiting", [])
    assert rebut("decide", "continue").code == 0
    assert rebut.review()["verdict"] != "waiting"


def test_other_work_goes_on(rebut, branch, stopped):
    branch.commit()
    branch.git("checkout", "-q", "-b", "other", "main")
    branch.write({"README.md": "A small shop.\n"})
    assert (rebut.review()["verdict"], rebut.gate()["verdict"]) == ("pass", "pass")


def test_only_a_person_decides_or_waives(rebut, stopped):
    settings = Path(os.environ["REBUT_HOME"], "config.toml")
    settings.write_text(settings.read_text().replace("unattended = true", ""))
    one_sentence(rebut("decide", "continue"), "Only a person")
    one_sentence(rebut("waive", "F-001", "--why", "Fine"), "Only a person")
    assert rebut.review()["verdict"] == "waiting"


def test_escalate_keeps_it_stopped_and_continue_goes_on(rebut, branch, model, stopped):
    assert rebut("decide", "escalate", "--why", "Ask the lead", "--format", "json").json["state"] == "blocked"
    assert "escalated" in rebut.review()["reasons"][0]
    rebut("decide", "continue")
    one_sentence(rebut("decide", "continue"), "nothing to decide")
    assert (rebut.review()["verdict"], model.requests) == ("block", [])
    branch.write({"app.py": FIXED})
    model.verify = rules("fixed", FIX_LINE)
    report = rebut.review()
    assert (report["round"], report["state"], report["rounds"][-1]["fixed"]) == (4, "reviewer_approved", ["F-001"])


def test_continue_gives_three_rounds_and_tells_the_models_what_went_wrong(rebut, branch, model, stopped):
    assert stopped[-1]["retrospective"]["recommended"] == "continue"
    rebut("decide", "continue", "--why", "Prices are in cents")
    reports = [attempt(rebut, branch, number) for number in (4, 5, 6)]
    assert [(r["round"], r["breaker"]) for r in reports] == [(4, None), (5, None), (6, "convergence")]
    assert len(model.requests) == 6
    for request in map(json.dumps, model.requests):
        assert "Fixes fall short" in request and "Prices are in cents" in request
    assert reports[-1]["retrospective"]["recommended"] == "escalate"
    assert reports[-1]["next"][0]["command"] == "rebut decide escalate"


@pytest.mark.parametrize(
    ("there_at_first", "cause", "step"),
    [(False, "fixes_add_defects", "rollback 1"), (True, "missing_context", "continue")],
)
def test_fixes_are_blamed_only_for_the_lines_that_they_wrote(rebut, branch, model, there_at_first, cause, step):
    lines = {"LIMIT = -1": "The limit is negative", "open('log')": "A file is left open"}
    more = [finding(line, title=title) for line, title in lines.items()]
    for number in range(3):
        written = "\n".join(list(lines)[: 2 if there_at_first else number])
        branch.write({"app.py": f"{BUGGY}\n\nTRIES = {number}\n{written}\n"})
        model.review = says(BUG, *more[:number])
        report = rebut.review()
    causes = {each["kind"]: each["findings"] for each in report["retrospective"]["causes"]}
    assert causes == {cause: ["F-002", "F-003"], "fixes_fall_short": ["F-001", "F-002"]}
    assert report["next"][0]["command"] == f"rebut decide {step}"
    assert f"{step.split()[0]}: " in rebut("show").out.partition("Recommended")[2]


def test_a_disputed_finding_is_for_someone_else_to_settle(rebut, branch, model):
    attempt(rebut, branch, 1)
    assert rebut("rule", "F-001", "rejected", "--why", "Meant", "--evidence", "app.py:1").code == 1
    past = [attempt(rebut, branch, number) for number in (2, 3)][-1]["retrospective"]
    assert ([cause["kind"] for cause in past["causes"]], past["recommended"]) == (["design_disagreement"], "escalate")


def test_accept_ends_the_review_and_the_p1_still_blocks(rebut, branch, stopped):
    assert "F-001" in rebut("decide", "accept").out
    assert (rebut.gate()["verdict"], rebut.review()["state"]) == ("block", "blocked")
    report = attempt(rebut, branch, 4)
    assert (report["round"], statuses(report)) == (1, {"F-001": "confirmed"})


def test_rollback_writes_a_patch_and_leaves_the_files_alone(rebut, branch, model, stopped):
    for words in (["rollback"], ["rollback", 3], ["continue", 1]):
        one_sentence(rebut("decide", *words), "round")
    branch.write({"logo.png": b"\0\1\2"})
    step = rebut("decide", "rollback", 1, "--format", "json").json["next"][0]
    assert "TRIES = 3" in (branch.root / "app.py").read_text()
    subprocess.run(shlex.split(step["command"]), check=True)
    assert (rebut.review()["target"]["head"], model.requests) == (stopped[0]["target"]["head"], [])
    assert attempt(rebut, branch, 4)["round"] == 4


def test_a_round_that_was_not_completed_trips_nothing(rebut, branch, model):
    attempt(rebut, branch, 1), attempt(rebut, branch, 2)
    model.verify = [Stream(status=500), rules("confirmed")]
    assert [attempt(rebut, branch, 3)["breaker"] for _ in range(2)] == [None, "convergence"]


def test_findings_that_wander_trip_scope_drift(rebut, branch, model):
    steps = [("a", "P1", "race"), ("b", "P1", "leak"), ("c", "P1", "overflow")]
    model.review = when_present(*(finding(f"{n}_bad = 1", f"{n}.py", k, s, kind=k) for n, s, k in steps))
    for index, (name, _, _) in enumerate(steps):
        branch.write({f"{n}.py": "good = 1\n" for n, _, _ in steps[:index]} | {f"{name}.py": f"{name}_bad = 1\n"})
        evidence = [{"file": f"{steps[index - 1][0]}.py", "line": 1, "quote": "good = 1"}] * bool(index)
        ruling = {"reason": "Traced.", "fix": "Mend.", "evidence": evidence}
        fresh = "partial" if index == 2 else "confirmed"
        model.verify = lambda request, name=name, ruling=ruling, fresh=fresh: {
            "rulings": [
                ruling | {"id": f["id"], "status": fresh if f["file"] == f"{name}.py" else "fixed"}
                for f in request["findings"]
            ],
            "complete": True,
        }
        report = rebut.review()
    assert ([each["health_score"] for each in report["rounds"]], report["breaker"]) == ([8, 16, 8], "scope_drift")
    changes = [(c["files"], c["fixed"], c["raised"]) for c in report["retrospective"]["changes"]]
    assert changes == [(["a.py", "b.py"], ["F-001"], ["F-002"]), (["b.py", "c.py"], ["F-002"], ["F-003"])]


def test_a_fixed_number_of_rounds(rebut, branch, model):
    attempt(rebut, branch, 1, "--rounds", 2)
    one_sentence(rebut("review", "--rounds", 3), "--rounds 2")
    one_sentence(rebut("review", "--rounds", 4), "1 to 3")
    assert attempt(rebut, branch, 2)["state"] == "blocked"
    model.requests.clear()
    branch.write({"app.py": FIXED})
    one_sentence(rebut("review"), "2 rounds", "--new")
    assert model.requests == [] and rebut.review("--new")["round"] == 1


@pytest.mark.parametrize("reviewer", ["main", "host"])
def test_new_begins_another_review_of_the_same_tree(rebut, branch, model, tmp_path, reviewer):
    (criteria := tmp_path / "criteria.md").write_text("- A discount lowers the total\n")
    commands = [("--rounds", 1), ("--rounds", 3), ("--criteria", criteria), ("--profile", "probes")]
    reports = [attempt(rebut, branch, 1, "--new", "--reviewer", reviewer, *options) for options in commands]
    assert len({report["review"] for report in reports}) == len(commands)


def test_approval_takes_every_reviewer(rebut, branch, model, add_model):
    other, both = add_model("other"), ("--reviewer", "main", "--reviewer", "other")
    branch.write({"app.py": FIXED})
    assert rebut.review(*both)["state"] == "dual_approved"
    branch.write({"README.md": "A small shop.\n\n```\nshop\n```\n"})
    other.review = says(finding("A small shop.", "README.md", severity="P3"))
    assert rebut.review(*both)["state"] == "finalized_with_dissent"
    branch.git("checkout", "-q", "app.py")
    branch.write({"README.md": "A small shop.\n"})
    assert rebut.review("--profile", "docs")["state"] == "finalized"


def test_fifteen_sound_changes_trip_no_breaker(rebut, branch, model):
    model.review = says(finding("A shop.", "README.md", "The README is terse", "P3"))
    for number in range(15):
        branch.commit({f"note{number}.txt": f"Note {number}\n"})
        report = rebut.review()
        assert (report["verdict"], report["round"], report["breaker"], report["warnings"]) == ("pass", 1, None, [])


def test_round_two_sends_a_fraction_of_round_one(rebut, branch, model):
    # Round 2 costs about 14 kB whatever the change, mostly instructions. These files have 80 lines each.
    body = "".join(f"def rate_{{0}}_{n}(amount):\n    return amount * {n} + {{0}}\n\n\n" for n in range(20))
    body += "def rate_{0}(amount):\n    unused = 1\n    return amount\n"
    branch.write({f"rates{n}.py": body.format(n) for n in range(19)} | {"app.py": BUGGY})
    sent, hinted = [], []
    for verifier, verdict in ((rules("confirmed"), "block"), (rules("fixed", FIX_LINE), "pass")):
        model.verify = verifier
        assert rebut.review()["verdict"] == verdict
        sent.append(sum(len(request["raw"].encode()) for request in model.requests))
        hinted.append("ruff F841" in model.asked("review")[0]["prompt"])
        assert "proof_holds" not in model.asked("verify")[0]["prompt"]
        model.requests.clear()
        branch.write({"app.py": FIXED})
    assert sent[1] <= sent[0] / 4 and hinted == [True, False], sent


def test_moved_and_reworded_it_is_the_same_finding_at_no_second_full_bill(rebut, branch, model):
    branch.write({"app.py": BUGGY, "other.py": "UNTOUCHED = 1\n"})
    rebut.review()
    model.requests.clear()
    branch.write({"app.py": f'"""Prices."""\n\n\n{BUGGY}'})
    model.review = says(finding(BUG_LINE, title="A discount raises the total: it is added, not subtracted"))
    (found,) = rebut.review()["findings"]
    assert (found["id"], found["line"], found["origin"]) == ("F-001", 5, "recurring")
    assert "UNTOUCHED = 1" not in json.dumps(model.requests)


def test_what_was_dismissed_in_round_one_stays_dismissed_in_round_four(rebut, branch, model):
    terse = finding("A shop.", "README.md", "The README is terse", "P2")
    model.review = says(BUG, terse)
    attempt(rebut, branch, 1)
    assert rebut("rule", "F-002", "rejected", "--why", "It is enough", "--evidence", "README.md:1").code == 0
    model.review = says()
    attempt(rebut, branch, 2), attempt(rebut, branch, 3), rebut("decide", "continue")
    model.review = says(terse | {"title": "The README is too terse"})
    report = attempt(rebut, branch, 4)
    assert (report["round"], statuses(report)) == (4, {"F-001": "confirmed", "F-002": "rejected"})


@pytest.mark.parametrize("closed_as", ["rejected", "fixed"])
def test_a_closed_finding_does_not_swallow_a_defect_in_the_line_that_replaced_its_own(rebut, branch, model, closed_as):
    def work(line):
        branch.write({"app.py": BUGGY, "mean.py": f"def mean(total, n):\n    {line}\n"})
        return finding(line, "mean.py", "Division by zero when n is 0")

    def ruled(status, line):
        return lambda request: {
            "complete": True,
            "rulings": [
                (rules(status, line, "mean.py") if each["file"] == "mean.py" else rules("confirmed"))(
                    {"findings": [each]}
                )["rulings"][0]
                for each in request["findings"]
            ],
        }

    safe, unsafe = "return total / max(n, 1)", "return total / max(n, 0)"
    if closed_as == "fixed":
        model.review = says(BUG, work("return total / n"))
        rebut.review()
        work(safe)
        model.review, model.verify = says(), ruled("fixed", safe)
    else:
        model.review, model.verify = says(BUG, work(safe)), ruled("rejected", "def mean(total, n):")
    assert statuses(rebut.review())["F-002"] == closed_as
    model.review, model.verify = says(work(unsafe)), rules("confirmed")
    (again,) = [each for each in rebut.review()["findings"] if each["quote"] == unsafe]
    assert again["status"] == "confirmed"


@pytest.mark.parametrize("same_as", [None, "F-001"])
def test_a_new_defect_beside_a_fix_is_not_closed_with_the_old_one(rebut, branch, model, same_as):
    attempt(rebut, branch, 1)
    title = "The discount is subtracted from an empty total"
    other = finding("def total(prices, discount=0):", title=title, same_as=same_as)
    model.review = says(other)

    def verify(request):
        about_it = (same_as or "F-002") if title in request["prompt"] else None
        given = [
            rules("confirmed" if f["id"] == about_it else "fixed", FIX_LINE)({"findings": [f]})
            for f in request["findings"]
        ]
        return {"rulings": [each["rulings"][0] for each in given], "complete": True}

    model.verify = verify
    branch.write({"app.py": FIXED})
    report = rebut.review()
    assert report["verdict"] == "block"
    assert statuses(report) == ({"F-001": "confirmed"} if same_as else {"F-001": "fixed", "F-002": "confirmed"})


def test_a_reviewer_who_is_added_after_a_fix_reads_the_whole_work(rebut, branch, model, add_model):
    other = add_model("other")
    branch.write({"app.py": BUGGY, "pay.py": "FEE = 3\n"})
    rebut.review("--reviewer", "main", "--verifier", "main")
    branch.write({"app.py": FIXED})
    model.verify = rules("fixed", FIX_LINE)
    assert rebut.review("--reviewer", "main", "--verifier", "main")["verdict"] == "pass"
    assert rebut.review("--reviewer", "main", "--reviewer", "other")["state"] == "dual_approved"
    assert "+FEE = 3" in other.asked("review")[0]["prompt"]


def test_what_got_no_valid_reply_is_sent_again_after_a_block(rebut, branch, model):
    branch.write({"app.py": BUGGY, "pay.py": "FEE = 3\n"})
    model.review = lambda request: says(BUG) if request["role"] == "correctness" else says(verdict="needs_changes")
    assert rebut.review("--profile", "bugfix")["verdict"] == "block"
    branch.write({"app.py": FIXED})
    model.review = says()
    rebut.review("--profile", "bugfix", "--focus", "security")
    prompt = model.asked("review")[-1]["prompt"]
    assert "+FEE = 3" in prompt and "\nsecurity\n" in prompt
