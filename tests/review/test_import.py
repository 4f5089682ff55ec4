"""Other tools' findings in a review."""

import json

import pytest

from cli import one_sentence
from projects import needs_sandbox
from scripted import proves, rules, says
from shop import BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED, statuses

SAID = {"source": "bot", "text": BUG["title"], "file": "/ci/shop/app.py", "line": 2, "severity": "error"}


@pytest.fixture
def imported(tmp_path, branch):
    branch.write({"app.py": BUGGY})

    def write(*rows):
        (tmp_path / "said.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return "--import", tmp_path / "said.jsonl"

    return write


def test_it_merges_with_the_reviewers_who_never_see_it(rebut, model, imported):
    other = {"source": "bot", "text": "Zebras lack a docstring", "file": "app.py", "line": 1}
    first, second = rebut.review(*imported(SAID, other))["findings"]
    assert (first["sources"], first["confidence"]) == (["main/general", "import/bot"], 9)
    assert (second["status"], second["quote"]) == ("confirmed", BUGGY.splitlines()[0])
    assert "Zebras" not in model.asked("review")[0]["raw"]


@pytest.mark.parametrize("named", [(), ("--verifier", "other")])
def test_it_is_verified_without_a_reviewer_and_only_once(rebut, model, add_model, imported, named):
    other = add_model("other")
    for _ in range(2):
        report = rebut.review("--profile", "probes", *named, *imported(SAID))
        assert report["verdict"] == "block" and report["findings"][0]["quote"] == BUG_LINE
    assert [len(each.requests) for each in (model, other)] == ([0, 1] if named else [1, 0])


def test_the_same_file_after_the_fix_opens_nothing(rebut, branch, model, imported):
    model.review, arguments = says(), imported(SAID)
    assert rebut.review(*arguments)["verdict"] == "block"
    branch.write({"app.py": FIXED})
    model.verify = rules("fixed", FIX_LINE)
    for _ in range(2):
        report = rebut.review(*arguments)
        assert (report["verdict"], statuses(report)) == ("pass", {"F-001": "fixed"})


@pytest.mark.parametrize("source", ["probe/secret", "host", "main/general"])
@pytest.mark.parametrize("status", ["confirmed", "rejected", "waived"])
def test_neither_source_nor_status_is_believed(rebut, model, imported, source, status):
    model.review = says()
    claim = BUG | {"sources": [source, "x"], "status": status, "proven": True, "confidence": 1}
    report = rebut.review("--no-verify", *imported({"findings": [claim]}))
    (found,) = report["findings"]
    assert (report["verdict"], found["status"], found["proven"]) == ("inconclusive", "unverified", False)
    assert found["sources"] == [f"import/{source.replace('/', '-')}"] and found["line"] == 2


def test_it_takes_a_pass_away_until_it_is_refuted(rebut, model, imported):
    model.review = says()
    assert rebut.review()["verdict"] == "pass"
    rebut.review("--no-verify", *imported(SAID))
    assert rebut.gate()["verdict"] != "pass"
    model.verify = rules("rejected", BUGGY.splitlines()[0])
    assert rebut.review(*imported(SAID))["verdict"] == rebut.gate()["verdict"] == "pass"


def test_secrets_stay_here(rebut, model, imported):
    token = "ghp_" + "a1B2" * 9
    rows = [SAID | {"text": f"{'word ' * 21}{token}", "source": token}, SAID | {"file": ".env", "text": "It is plugh"}]
    report = rebut.review(*imported(*rows))
    everything = json.dumps([report, model.requests])
    assert "[masked]" in everything and "ghp_" not in everything and "plugh" not in everything
    assert any(".env" in line for line in report["not_checked"])


def test_a_place_that_does_not_exist_is_not_anchored(rebut, model, imported):
    model.review = says()
    rows = [SAID | {"line": 99}, SAID | {"file": "vendor/app.py"}, SAID | {"quote": "return nothing_of_the_kind"}]
    assert [found["anchored"] for found in rebut.review(*imported(*rows))["findings"]] == [False] * 3


def test_a_bad_file_costs_nothing(rebut, model, imported):
    one_sentence(rebut("review", *imported({"source": "bot"})), "said.jsonl", "`text`")
    assert not model.requests


@needs_sandbox
def test_it_is_proved_like_any_other(rebut, model, imported):
    patch = f"--- a/app.py\n+++ b/app.py\n@@ -1,2 +1,2 @@\n {BUGGY.splitlines()[0]}\n-    {BUG_LINE}\n+    {FIX_LINE}\n"
    model.prove = proves("import app\nassert app.total([5], 1) == 4\n", patch=patch)
    (found,) = rebut.review("--profile", "probes", "--run", *imported(SAID))["findings"]
    assert found["proven"] and [request["stage"] for request in model.requests] == ["prove", "verify"]


def test_the_verifier_sees_every_account_that_was_merged(rebut, model, imported):
    second = SAID | {"source": "other", "text": f"{BUG['title']}, which also overflows the ledger"}
    (found,) = rebut.review("--profile", "probes", *imported(SAID, second))["findings"]
    assert found["sources"] == ["import/bot", "import/other"]
    assert "overflows the ledger" in model.asked("verify")[0]["prompt"]
