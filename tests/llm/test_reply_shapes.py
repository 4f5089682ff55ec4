"""Sloppy replies: what has one meaning is understood, nothing is dropped, and none of it becomes a pass."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.llm.parse import CutOff, Malformed, parse_repaired, parse_reply
from rebut.llm.replies import STAGES, ReviewReply, VerifyReply
from scripted import says
from shop import BUG, BUG_LINE, BUGGY

REAL, CLEAN = json.dumps(says(BUG)), json.dumps(says())


def read(reply, kind=ReviewReply):
    return parse_reply(reply if isinstance(reply, str) else json.dumps(reply), kind)


def test_a_sloppy_finding_and_a_sloppy_ruling_need_no_repair(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    model.review = says(BUG | {"line": "1-2", "severity": "High", "quote": "def total("}, verdict="Request changes")
    ruling = {"id": "f1", "status": "Confirmed", "reason": "It adds.", "fix": ["Subtract."], "evidence": None}
    model.verify = {"rulings": ruling, "complete": "true"}
    report = rebut.review()
    (found,) = report["findings"]
    assert (report["verdict"], found["line"], found["severity"], found["status"]) == ("block", 1, "P1", "confirmed")
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("field", "value", "forms"),
    [
        ("severity", "P1", ["p1", "P0", "[P1]", "CRITICAL", "blocker", "Major", "medium-high", "P1: crash", "高"]),
        ("severity", "P2", ["Medium", "warning", "P2 / P3", "moderate severity"]),
        ("severity", "P3", ["low", "nit", "Info", "P4"]),
        ("confidence", 9, ["9", 9.0, 0.9, "0.85", 90, "90%", "9/10", 8.5, "very high"]),
        ("confidence", 10, [1.0, 100, "5/5"]),
        ("confidence", 5, [None]),
        ("confidence", 1, [1, 0]),
        ("line", 12, ["12", "12-14", "L12", "12:5", "lines 12–14", 12.0, [12, 14], {"end": 14, "start": 12}]),
        ("line", None, ["", "N/A", [], None]),
        ("file", "a.py", ["`a.py`", "a.py:12", "a.py#L12-L14", "a.py (line 12)", {"path": "a.py"}]),
        ("quote", "a = 1", ["`a = 1`", "```python\na = 1\n```", ["a = 1"]]),
        ("description", "A\nB", [["A", "B"]]),
        ("description", "", [None]),
    ],
)
def test_each_way_to_write_a_field(field, value, forms):
    assert [vars(read(says(BUG | {field: form})).findings[0])[field] for form in forms] == [value] * len(forms)


def test_other_names_are_understood_and_unknown_ones_kept():
    said = {
        "Priority": "high",
        "message": "It adds.\nAlways.",
        "location": "a.py:7",
        "suggestedFix": "-",
        "impact": "$",
    }
    (found,) = read({"review": {"Issues": [said], "Verdict": "NEEDS-CHANGES", "summary": "Hm."}}).findings
    assert (found.title, found.description) == ("It adds.", "It adds.\nAlways.\nimpact: $")
    assert (found.severity, found.file, found.line, found.suggestion) == ("P1", "a.py", 7, "-")


@pytest.mark.parametrize("findings", [BUG, {"1": BUG}, json.dumps([BUG])])
def test_a_list_in_another_shape(findings):
    assert read({"findings": findings, "verdict": "LGTM"}) == read(says(BUG, verdict="approve"))


@pytest.mark.parametrize(
    "reply",
    [
        *(says(BUG | {"severity": each}) for each in ("grave", 3, "not low", None, "", "none")),
        *(says(BUG | {"confidence": each}) for each in (True, 11, -1, "sure", 500)),
        says("The discount is added."),
        says(BUG | {"also": [BUG]}),
        says(verdict="approve or needs_changes"),
        says(verdict="do not approve"),
        {"verdict": "approve"},
        {"findings": {}, "verdict": "approve"},
        {"issues": [BUG]} | says(),
        {"Findings": [BUG]} | says(),
        {"critical_issues": ["The discount is added."]} | says(),
        {"files": {"app.py": {"notes": [BUG]}}} | says(),
        f'{{"findings": [{json.dumps(BUG)}], "findings": [], "verdict": "approve"}}',
        REAL.replace('"suggestion": ""', '"title": "Another", "severity": "P3"'),
        f"{json.dumps({'findings': [BUG]})}\n{CLEAN}",
        f"{json.dumps(BUG)}\n{CLEAN}",
        f"{CLEAN}\n{json.dumps(BUG)}",
        '{findings: [{title: "It adds"}], verdict: "needs changes"}',
    ],
)
def test_what_is_unclear_goes_back_for_repair(reply):
    with pytest.raises(Malformed):
        read(reply)


@pytest.mark.parametrize(
    "malformed",
    [
        says(BUG | {"severity": 3}, BUG | {"title": "B"}),
        {"bugs": ["A", "B"]},
        {"findings": [{"message": "A", "severity": "P3"}, {"message": "B", "severity": 1}]},
    ],
)
def test_a_repair_may_not_lose_a_finding(malformed):
    assert len(parse_repaired(json.dumps(says(BUG, BUG)), json.dumps(malformed), ReviewReply).findings) == 2
    with pytest.raises(Malformed):
        parse_repaired(REAL if "findings" in malformed else CLEAN, json.dumps(malformed), ReviewReply)


@pytest.mark.parametrize(
    ("opens", "closes"),
    [
        ("[THINK]", "[/THINK]"),
        ("<thought>", "</thought>"),
        ("<reasoning>", "</reasoning>"),
        ("◁think▷", "◁/think▷"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_a_draft_in_any_models_thinking_is_no_answer(opens, closes):
    assert read(f"{opens}{REAL}{closes}{CLEAN}").findings == []
    for cut in (f"{opens}{CLEAN}", f"{opens}{CLEAN}{closes}"):
        with pytest.raises(CutOff):
            read(cut)


def test_rulings():
    evidence = ["The caller checks it.", {"path": "app.py:2", "snippet": BUG_LINE}]
    ruling = {"verdict": "False positive", "evidence": evidence, "severity": "", "workedOnBase": "yes"}
    (ruled,) = read({"rulings": {"F-2": ruling | {"promise_fails": "n/a"}}, "complete": True}, VerifyReply).rulings
    assert (ruled.id, ruled.status, ruled.reason, ruled.severity) == ("F-002", "rejected", evidence[0], None)
    assert [tuple(vars(each).values()) for each in ruled.evidence] == [("app.py", 2, BUG_LINE)]
    assert (ruled.worked_on_base, ruled.promise_fails) == (True, None)
    assert read({"rulings": [{"id": 1, "status": "rejected"}], "complete": True}, VerifyReply).rulings[0].id == "1"
    with pytest.raises(Malformed):
        read({"rulings": [{"id": "F-001", "status": "not confirmed"}], "complete": True}, VerifyReply)


def test_criteria_claims_and_questions():
    code = {"file": "app.py", "line": "2-3", "quote": BUG_LINE}
    criteria = [{"id": 1, "status": "Not met", "code": [code], "test": {"file": "", "line": None, "quote": ""}}]
    claims = {"type": "Preserves", "claim": "It sums.", "finding": "#1", "untried": False, "language": "Bash"}
    reply = read(says() | {"criteria": criteria, "claims": claims, "followUps": "Why?"})
    (entry,), (claim,) = reply.criteria, reply.claims
    assert (entry.id, entry.status, entry.code.line, entry.test) == ("C1", "unmet", 2, None)
    assert (claim.kind, claim.text, claim.finding, claim.untried) == ("preserve", "It sums.", 1, None)
    assert (claim.language, reply.follow_ups) == ("shell", ["Why?"])


KEYS = st.sampled_from([*BUG, "id", "status", "evidence", "code", "kind", "location", "start", "same_as", "text"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(KEYS, JUNK, max_size=3), JUNK)
def test_a_finding_is_kept_or_refused_whatever_it_holds(changes, junk):
    with suppress(Malformed):
        assert len(read(says(BUG | changes)).findings) == 1
    for stage, field in (("review", "criteria"), ("review", "claims"), ("verify", "rulings"), ("prove", "proofs")):
        for entries in (junk, [changes]):
            with suppress(Malformed):
                assert read(says() | {field: entries, "complete": True}, STAGES[stage])
