import json
import os
import shutil
from pathlib import Path

import pytest

from cli import one_sentence
from projects import needs
from scripted import Stream, finding, rules, says
from shop import BUG, BUG_LINE, BUGGY, FIX_LINE, FIXED

SCHEMA = os.environ.get("SARIF_SCHEMA")


def scan(rebut, *args):
    (run,) = rebut("review", "--format", "sarif", *args).json["runs"]
    return run


def marks(run):
    return [result["partialFingerprints"] for result in run["results"]]


@pytest.fixture(autouse=True)
def buggy(branch):
    branch.write({"app.py": BUGGY})


@needs(SCHEMA, "SARIF_SCHEMA to name the schema's file")
def test_it_fits_the_schema(rebut, branch, model):
    import jsonschema

    branch.write({"价 格.py": "print(missing)\n"})
    lost = finding("no such line", "../nowhere.py", "See [this](http://x) {0}", "P2")
    model.review = says(
        BUG, lost, finding("def total(prices, discount=0):", title="No check of the sign", severity="P3")
    )
    rebut.review()
    document = rebut("show", "--format", "sarif").json
    jsonschema.validate(document, json.loads(Path(SCHEMA).read_text(encoding="utf-8")))
    results = document["runs"][0]["results"]
    places = {result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results}
    assert (len(results), places) == (4, {"app.py", "%E4%BB%B7%20%E6%A0%BC.py"})
    assert any("\\[this\\](http://x) {{0}}" in result["message"]["text"] for result in results)


def test_a_waived_finding_is_no_result_since_github_would_open_an_alert_for_it(rebut, model):
    assert len(scan(rebut)["results"]) == 1
    rebut("waive", "F-001", "--why", "Known.")
    for run in (rebut("show", "--format", "sarif").json["runs"][0], scan(rebut)):
        (waived,) = run["properties"]["setAside"]
        assert (run["results"], waived["id"], waived["justification"]) == ([], "F-001", "Known.")


def test_a_fingerprint_survives_moved_lines_new_words_and_a_lost_store(rebut, branch, model, home):
    first = scan(rebut)
    assert first["results"][0]["locations"][0]["physicalLocation"]["region"] == {"startLine": 2}
    branch.write({"app.py": f"CENTS = 100\n{BUGGY}"})
    shutil.rmtree(home / "rebut/projects")
    (home / "rebut/rebut.db").unlink()
    model.review = says(finding(BUG_LINE, title="Customers pay more with a voucher"))
    assert marks(scan(rebut, "--allow", "main")) == marks(first)


@pytest.mark.parametrize("between", ["", "\n\ndef stock():\n"])
def test_a_fingerprint_does_not_pass_to_a_finding_with_the_same_code(rebut, branch, model, home, between):
    code = f"def price():\n    print(1)\n{between}" + "    int()\n" * 9 + "    print(1)\n"
    branch.write({"app.py": code})
    places = {"The price is printed": 2, "Logging is skipped": code.count("\n")}
    twins = [finding("print(1)", title=title, severity="P2", line=line) for title, line in places.items()]
    model.review = says(*twins)
    _, second = marks(scan(rebut))
    assert rebut("rule", "F-001", "rejected", "--why", "It is meant", "--evidence", "app.py:1").code == 0
    assert marks(scan(rebut)) == [second]
    if between:
        shutil.rmtree(home / "rebut/projects")
        (home / "rebut/rebut.db").unlink()
        model.review = says(twins[1])
        assert marks(scan(rebut, "--allow", "main")) == [second]


def test_a_fixed_finding_is_gone_and_an_unfinished_review_is_no_clean_scan(rebut, branch, model):
    scan(rebut)
    branch.write({"app.py": FIXED})
    model.verify = rules("fixed", FIX_LINE)
    fixed = scan(rebut)
    assert (fixed["results"], fixed["invocations"][0]["executionSuccessful"]) == ([], True)
    branch.write({"more.py": "A = 1\n"})
    model.review = Stream(status=401)
    assert scan(rebut)["invocations"][0]["executionSuccessful"] is False
    one_sentence(rebut("show", "F-001", "--format", "sarif"), "whole report")


def test_rebut_reads_its_own_sarif(rebut, model, tmp_path):
    (tmp_path / "out.sarif").write_text(rebut("review", "--format", "sarif").out)
    assert BUG["title"] in rebut("merge", tmp_path / "out.sarif").out
