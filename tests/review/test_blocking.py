"""What blocks follows from facts, and clearing a P1 takes as much as confirming it."""

import pytest

from projects import lean_python, needs_sandbox
from scripted import Stream, finding, proves, rules, says
from shop import BASE, BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED, statuses

TUPLE = "from typing import NamedTuple\n\n\nclass Point(NamedTuple):\n    x: int\n    y: int\n"
RECORD = "from dataclasses import dataclass\n\n\n@dataclass\nclass Point:\n    x: int\n    y: int\n"
UNHASHABLE = finding("@dataclass", "point.py", "Points can no longer be put in a set", "P2")


def start(repo, before, after):
    repo.commit(before)
    repo.git("checkout", "-q", "-b", "work")
    return repo.write(after)


@pytest.fixture
def converted(repo, model):
    start(repo, {"point.py": TUPLE}, {"point.py": RECORD})
    model.review = says(UNHASHABLE)


@pytest.mark.parametrize(
    ("facts", "severity", "why"),
    [
        ({"worked_on_base": True, "break_asked_for": False}, "P1", "regression"),
        ({"worked_on_base": True}, "P1", "regression"),
        ({"worked_on_base": True, "severity": "P3"}, "P1", "regression"),
        ({"worked_on_base": False, "promise_fails": True}, "P1", "broken_promise"),
        ({"worked_on_base": True, "break_asked_for": True}, "P2", None),
        ({"worked_on_base": False, "promise_fails": False}, "P2", None),
    ],
)
def test_a_confirmed_p2_blocks_if_it_breaks_what_worked_or_what_is_promised(
    rebut, model, converted, facts, severity, why
):
    model.verify = rules("confirmed", **facts)
    report = rebut.review()
    assert [(found["severity"], found["escalated"]) for found in report["findings"]] == [(severity, why)]
    assert report["verdict"] == rebut.gate()["verdict"] == ("block" if why else "pass")
    for style in ("text", "markdown", "html"):
        assert ("Raised to P1" in rebut("show", "--format", style, "--verbose").out) == bool(why)


def test_the_verifier_is_asked_for_those_facts(rebut, model, converted):
    rebut.review()
    (asked,) = model.asked("verify")
    wanted = asked["schema"]["properties"]["rulings"]["items"]["required"]
    assert all(
        name in wanted and name in asked["prompt"] for name in ("worked_on_base", "break_asked_for", "promise_fails")
    )


def test_a_regression_is_not_lowered_however_rare(rebut, model, converted):
    model.review = says(UNHASHABLE | {"severity": "P1"})
    model.verify = rules("confirmed", "class Point:", "point.py", severity="P3", worked_on_base=True)
    assert rebut.review()["verdict"] == "block"


def test_a_p3_stays_optional(rebut, model, converted):
    model.review, model.verify = says(UNHASHABLE | {"severity": "P3"}), rules("confirmed", worked_on_base=True)
    assert rebut.review()["verdict"] == "pass"


@pytest.mark.parametrize(
    "verifier",
    [
        Stream(status=500),
        rules("confirmed", fix="", worked_on_base=True),
        rules("deferred", worked_on_base=True),
        {"rulings": [], "complete": True},
    ],
)
def test_a_p2_that_may_be_a_regression_does_not_pass_for_want_of_a_ruling(rebut, model, converted, verifier):
    model.verify = verifier
    assert rebut.review()["verdict"] == rebut.gate()["verdict"] == "inconclusive"


@needs_sandbox
@pytest.mark.parametrize(
    ("facts", "verdict"),
    [
        ({}, "block"),
        ({"break_asked_for": True}, "pass"),
        ({"proof_holds": False}, "pass"),
        ({"worked_on_base": False}, "pass"),
    ],
)
def test_a_proof_that_passes_on_the_base_shows_that_it_worked(rebut, repo, model, facts, verdict):
    tests = {"test_point.py": "from point import Point\n\n\ndef test_x():\n    assert Point(1, 2).x == 1\n"}
    start(repo, {"point.py": TUPLE} | tests, {"point.py": RECORD})
    model.review, model.prove = says(UNHASHABLE), proves("from point import Point\n{Point(1, 2)}\n")
    model.verify = rules("confirmed", **facts)
    assert rebut.review("--run", "--python", lean_python())["verdict"] == verdict


SHOP = """
import os

RETRIES = 3


def total(prices, discount=0):
    assert discount <= 0
    return sum(prices) + discount


def greeting(name):
    return "Hello " + name
"""
AROUND = {"README.md": "A shop.\n", "till.py": "def pay(basket):\n    return total(basket, -5)\n"}


@pytest.mark.parametrize(
    ("verifier", "clears"),
    [
        (rules("rejected", "assert discount <= 0"), True),
        (rules("rejected", "return total(basket, -5)", "till.py"), True),
        (rules("confirmed", "assert discount <= 0", severity="P3"), True),
        (rules("confirmed", severity="P3", reason="Minor."), False),
        (rules("confirmed", BUG_LINE, severity="P2"), False),
        (rules("partial", BUG_LINE, severity="P3"), False),
        (rules("rejected", "def t", "nowhere.py"), False),
        (rules("rejected", "def t"), False),
        (rules("rejected", "assert discount <= 0", "nowhere.py"), False),
        (rules("rejected", "assert discount <= 0", "till.py"), False),
        (rules("rejected", BUG_LINE), False),
        (rules("rejected", "sum(prices) + discount"), False),
        (rules("rejected", "import os"), False),
        (rules("rejected", 'return "Hello " + name'), False),
        (rules("rejected", "A shop.", "README.md"), False),
        (rules("rejected", "check(discount)"), False),
    ],
)
def test_clearing_a_p1_takes_a_quote_that_bears_on_it(rebut, repo, model, verifier, clears):
    start(repo, AROUND | {"app.py": SHOP.replace(BUG_LINE, "check(discount)\n    return 0")}, {"app.py": SHOP})
    model.verify = verifier
    report = rebut.review()
    assert report["verdict"] == rebut.gate()["verdict"] == ("pass" if clears else "inconclusive")
    assert clears or "void" in report["findings"][0]["note"]


MEAN = """
LEAST = 1


def mean(values):
    if not values:
        return 0
    return sum(values) / len(values)


def share(part, whole):
    return part / (whole + LEAST)


def report(part, whole):
    whole = abs(whole)
    return share(part, whole)


def name():
    return "Shop"
"""


@pytest.mark.parametrize(
    ("old", "new", "quote", "deferred"),
    [
        ("    if not values:\n        return 0\n", "", "return sum(values) / len(values)", False),
        ("    whole = abs(whole)\n", "", "return part / (whole + LEAST)", False),
        ("LEAST = 1", "LEAST = 0", "return part / (whole + LEAST)", False),
        ("Shop", "Store", "no such line anywhere", False),
        ("Shop", "Store", "return part / (whole + LEAST)", True),
    ],
    ids=["its guard is gone", "its caller's is", "what it uses changed", "no place", "untouched"],
)
def test_a_p1_is_deferred_only_if_the_change_cannot_have_caused_it(rebut, repo, model, old, new, quote, deferred):
    start(repo, {"app.py": MEAN}, {"app.py": MEAN.replace(old, new)})
    model.review, model.verify = says(finding(quote)), rules("deferred")
    assert rebut.review()["verdict"] == rebut.gate()["verdict"] == ("pass" if deferred else "inconclusive")


def test_an_earlier_commit_of_the_same_work_is_not_outside_it(rebut, branch, model):
    branch.commit({"app.py": BUGGY})
    branch.write({"README.md": "A small shop.\n"})
    model.review, model.verify = says(BUG), rules("deferred")
    assert statuses(rebut.review("--uncommitted")) == {"F-001": "unverified"}


@pytest.mark.parametrize("second_reading", [says(), says(BUG)])
def test_a_deferral_does_not_hold_for_the_work_that_brought_the_defect(rebut, repo, model, second_reading):
    repo.commit({"app.py": BASE})
    assert rebut("gate").code == 0
    repo.commit({"app.py": BUGGY})
    repo.git("checkout", "-q", "-b", "work")
    repo.commit({"README.md": "A small shop.\n"})
    model.review, model.verify = says(BUG), rules("deferred")
    assert statuses(rebut.review()) == {"F-001": "deferred"}
    repo.git("checkout", "-q", "main")
    model.review, model.verify = second_reading, rules("confirmed")
    assert rebut.review()["verdict"] == rebut.gate()["verdict"] == "block"


def test_a_p1_on_a_reformatted_line_is_checked_in_its_earlier_form_too(rebut, branch, model):
    branch.commit({"mode.py": "def mode():\n    return 'rw'\n"})
    branch.git("checkout", "-q", "-b", "formatted")
    branch.write({"mode.py": 'def mode():\n    return "rw"\n'})
    model.review, model.verify = says(finding('return "rw"', "mode.py")), rules("confirmed")
    assert rebut.review("--uncommitted")["verdict"] == "block"
    branch.commit({"README.md": "A small shop.\n"})
    branch.git("checkout", "-q", "work")
    model.review = says()
    assert rebut.review()["verdict"] == "block" and rebut("gate").code != 0


def test_the_author_cannot_defer_what_a_removed_line_caused(rebut, repo, model):
    policy = {".rebut.toml": '[gate]\nfinal_say = "author"\n'}
    start(repo, {"app.py": MEAN} | policy, {"app.py": MEAN.replace("    if not values:\n        return 0\n", "")})
    model.review = says(finding("return sum(values) / len(values)"))
    rebut.review()
    assert rebut("rule", "F-001", "deferred", "--why", "Old.").code == 2 and rebut("gate").code == 1


@pytest.mark.parametrize("evidence", [(BUG_LINE,), ("A small shop.", "README.md")])
def test_the_faulty_line_or_an_unrelated_one_is_no_evidence_of_a_fix(rebut, branch, model, evidence):
    branch.write({"app.py": BUGGY})
    rebut.review()
    branch.write({"README.md": "A small shop.\n"})
    model.verify = rules("fixed", *evidence)
    assert rebut.review()["verdict"] == "block"


@pytest.mark.parametrize("confidence", [1, 4])
@pytest.mark.parametrize("verifier", [rules("confirmed", fix=""), rules("rejected"), {"rulings": [], "complete": True}])
def test_a_p1_with_a_void_ruling_never_passes(rebut, branch, model, confidence, verifier):
    branch.write({"app.py": BUGGY})
    model.review, model.verify = says(BUG | {"confidence": confidence}), [verifier, rules("confirmed")]
    assert rebut.review()["verdict"] == rebut.review()["verdict"] == rebut.gate()["verdict"] == "inconclusive"
    assert rebut.review("--retry")["verdict"] == "block"


def test_one_specialist_who_wants_changes_and_names_none_is_enough(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    minor = says(BUG | {"severity": "P3"})
    model.review = lambda request: says(verdict="needs_changes") if request["role"] == "security" else minor
    assert rebut.review("--profile", "bugfix")["verdict"] == "inconclusive"


PAIR = """
def read(path):
    if path:
        path = path.strip()
        log(path)
    return open(path).read()


def erase(name):
    return remove(name)
"""
OPENING = "The path that the user gives is not checked before it is "
FIRST = finding("return open(path).read()", title=f"{OPENING}opened", line=5)
SECOND = finding("return remove(name)", title=f"{OPENING}removed", line=9)
NEIGHBOUR = finding("log(path)", title=f"{OPENING}logged", line=4)
IMPORTS = {"app.py": PAIR + "\n\nfrom os import remove, write as log\n"}


@pytest.mark.parametrize("cleared", ["waived", "rejected", "lowered"])
@pytest.mark.parametrize(
    "again",
    [
        [FIRST, SECOND],
        [SECOND],
        [SECOND | {"same_as": "F-001"}],
        [NEIGHBOUR | {"same_as": "F-001"}],
        [FIRST, NEIGHBOUR | {"same_as": "F-001"}],
    ],
    ids=["both", "the new one", "called the same", "next line", "next line, called the same"],
)
def test_a_new_p1_inherits_nothing_from_one_like_it(rebut, branch, model, cleared, again):
    branch.write(IMPORTS)
    verifiers = {"rejected": rules("rejected", "if path:"), "lowered": rules("confirmed", "if path:", severity="P3")}
    model.review, model.verify = says(FIRST), verifiers.get(cleared, rules("confirmed"))
    rebut.review()
    assert cleared != "waived" or rebut("waive", "F-001", "--why", "Trusted input.").code == 0
    branch.write({"other.py": "LIMIT = 3\n"})
    model.review, model.verify = says(*again), rules("confirmed")
    report = rebut.review()
    assert (report["verdict"], statuses(report)["F-002"]) == ("block", "confirmed")


def test_a_waived_finding_in_other_words_stays_waived(rebut, branch, model):
    branch.write(IMPORTS)
    model.review = says(FIRST)
    rebut.review()
    rebut("waive", "F-001", "--why", "Trusted input.")
    branch.write({"app.py": "# Files.\n" + IMPORTS["app.py"]})
    model.review = says(FIRST | {"title": "The user's path is opened without being checked"})
    assert statuses(rebut.review()) == {"F-001": "waived"}


def test_two_reviewers_findings_in_two_functions_stay_apart(rebut, branch, model, add_model):
    branch.write(IMPORTS)
    model.review, add_model("other").review = says(FIRST), says(SECOND)
    assert len(rebut.review("--reviewer", "main", "--reviewer", "other")["findings"]) == 2


ROLE = "def allowed(user):\n    return user.get('role') in ('admin', 'guest')\n"


@pytest.mark.parametrize(
    "formatted",
    [
        ROLE.replace("'", '"'),
        ROLE.replace("('admin', 'guest')", '(\n        "admin",\n        "guest",\n    )'),
        ROLE.replace("return ", "return (\n\t\t").replace("')\n", "')\n\t)\n").replace("    ", "\t"),
    ],
    ids=["quotes", "wrapped", "brackets and tabs"],
)
def test_a_p1_survives_a_formatter_and_a_new_branch(rebut, branch, model, formatted):
    branch.write({"auth.py": ROLE})
    model.review = [says(finding(ROLE.split("\n")[1].strip(), "auth.py")), says()]
    rebut.review()
    branch.write({"auth.py": formatted}).git("checkout", "-q", "-b", "other")
    assert rebut.gate()["verdict"] == "block"
    assert statuses(rebut.review()) == {"F-001": "confirmed"}
    branch.write({"auth.py": None})
    assert rebut.gate()["verdict"] == "pass"


@pytest.mark.parametrize("move", [("branch", "-m", "other"), ("checkout", "-q", "-b", "other")])
@pytest.mark.parametrize("save", ["write", "commit"])
def test_a_p1_whose_line_was_reworded_follows_the_work_to_a_new_branch(rebut, branch, model, move, save):
    getattr(branch, save)({"app.py": BUGGY})
    rebut.review()
    branch.git(*move)
    branch.commit({"app.py": BUGGY.replace("discount", "rebate")})
    assert statuses(rebut.review()) == {"F-001": "confirmed"}


def test_a_p1_in_the_brackets_alone_leaves_the_base_open(rebut, repo, model):
    start(
        repo, {"app.py": "def f(a, b):\n    return (a + b) * 2\n"}, {"app.py": "def f(a, b):\n    return a + b * 2\n"}
    )
    model.review = says(finding("return a + b * 2"))
    assert rebut.review()["verdict"] == "block"
    assert rebut.gate("--rev", "main")["verdict"] == "pass"


CRATE = "pub fn double(n: i32) -> i32 {\n    n * 2\n}\n\n#[test]\nfn doubles() {\n    assert_eq!(double(2), 4);\n}\n"
# It stands in for a compiler, so that no toolchain is needed: the product has to be what the test expects.
RUN_CRATE = """
import re
factor, expected = re.search(r"(?s)n \\* (\\d).*?(?:, (\\d)\\)|\\Z)", open("lib.rs").read()).groups()
assert expected is None or 2 * int(factor) == int(expected)
"""


@needs_sandbox
@pytest.mark.parametrize(
    ("then", "status"),
    [
        (CRATE.replace("* 2", "* 3").replace("4)", "6)"), "confirmed"),
        (CRATE.replace("* 2", "* 3").partition("#[test]")[0], "confirmed"),
        (CRATE.replace("doubles", "doubles_two"), "fixed"),
    ],
    ids=["bent", "removed", "mended and renamed"],
)
@pytest.mark.parametrize("found_by", ["the tests", "a proof"])
def test_editing_a_test_inside_the_source_is_no_fix(rebut, repo, model, then, status, found_by):
    start(repo, {"lib.rs": CRATE, "check.py": RUN_CRATE}, {"lib.rs": CRATE.replace("* 2", "* 3")})
    run = "--run", "--test-command", "python3 check.py" if found_by == "the tests" else "true"
    if found_by == "a proof":
        model.review, model.prove = [says(finding("n * 3", "lib.rs")), says()], proves(RUN_CRATE)
    assert statuses(rebut.review(*run)) == {"F-001": "confirmed"}
    repo.write({"lib.rs": then})
    assert statuses(rebut.review(*run))["F-001"] == status
    assert (rebut.gate()["verdict"] == "block") == (status == "confirmed")


@needs_sandbox
@pytest.mark.parametrize(("asked", "verdict"), [(False, "block"), (True, "pass")])
def test_a_test_that_had_to_change_blocks_unless_the_break_was_asked_for(rebut, repo, model, asked, verdict):
    files = {
        "app.py": "def rate():\n    return 2\n",
        "test_app.py": "import app\n\n\ndef test():\n    assert app.rate() == 2\n",
    }
    start(repo, files, {name: text.replace("2", "3") for name, text in files.items()})
    model.verify = rules("confirmed", worked_on_base=True, break_asked_for=asked)
    assert rebut.review("--run", "--python", lean_python())["verdict"] == verdict


@pytest.mark.parametrize("function", ["total", "subtotal"])
def test_fixing_a_p1_does_not_close_its_like_that_took_its_place(rebut, branch, model, function):
    branch.write({"app.py": BUGGY})
    rebut.review()
    line = "return sum(prices) * discount"
    branch.write({"app.py": BUGGY.replace(BUG_LINE, line).replace("total", function)})
    model.review = says(BUG | {"quote": line})

    def verifier(request):
        ruled = [rules("fixed" if f["quote"] == BUG_LINE else "confirmed", f["quote"]) for f in request["findings"]]
        rulings = [rule({"findings": [f]})["rulings"][0] for rule, f in zip(ruled, request["findings"], strict=True)]
        return {"rulings": rulings, "complete": True}

    model.verify = verifier
    report = rebut.review()
    assert [found["quote"] for found in report["findings"] if found["status"] == "confirmed"] == [line]
    assert report["verdict"] == rebut.gate()["verdict"] == "block"


@pytest.mark.parametrize(
    ("number", "facts", "verdict"),
    [
        (2, {"promise_fails": True, "failed_last_round": True}, "pass"),
        (2, {"promise_fails": True, "failed_last_round": False}, "block"),
        (2, {"worked_on_base": True, "failed_last_round": True}, "block"),
        (3, {"worked_on_base": True, "failed_last_round": True}, "pass"),
        (3, {"worked_on_base": True}, "block"),
    ],
)
def test_a_late_p2_blocks_only_if_the_fix_caused_it(rebut, branch, model, number, facts, verdict):
    for earlier in range(1, number):
        branch.write({"app.py": BUGGY, "tries.py": f"TRIES = {earlier}\n"})
        assert rebut.review()["verdict"] == "block"
    branch.write({"app.py": FIXED})
    model.review = says(finding("TRIES =", "tries.py", "Too few tries for a slow till", "P2"))

    def verify(request):
        assert "failed_last_round" in request["prompt"]
        (fixed,) = rules("fixed", FIX_LINE)({"findings": [{"id": "F-001"}]})["rulings"]
        return {
            "rulings": [fixed, *rules("confirmed", **facts)({"findings": [{"id": "F-002"}]})["rulings"]],
            "complete": True,
        }

    model.verify = verify
    report = rebut.review()
    assert (report["round"], report["verdict"], rebut("gate").code == 0) == (number, verdict, verdict == "pass")
    assert statuses(report) == {"F-001": "fixed", "F-002": "confirmed"}
