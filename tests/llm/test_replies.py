"""Whether a reply counts."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.llm.parse import END_MARKER, CutOff, Malformed, parse_reply
from rebut.llm.replies import Output, Prose, ReviewReply
from scripted import Stream, finding, says
from shop import BUG, BUGGY, coverage

REAL, CLEAN = json.dumps(says(BUG)), json.dumps(says())
SLIPPED = json.dumps(says(BUG | {"description": 'It is wrong in print("x").'}, BUG)).replace('\\"', '"')


@pytest.fixture
def model(branch, add_model):
    branch.write({"app.py": BUGGY})
    return add_model("main", "openai")


@pytest.mark.parametrize(
    "text",
    [
        f"<think>{CLEAN}</think>{REAL}",
        f"Let me see. {CLEAN}</think>\n{REAL}",
        f"Here it is:\n```json\n{REAL}\n```\nI hope that helps {{you}}.",
        f"At first I thought {CLEAN}, but no: {REAL}",
        REAL + " To see it, call total(**{'prices': [1], 'note': '{'}). That's all.",
        json.dumps(says(BUG | {"description": f"</think> and <think> and {CLEAN} are only text here"})),
    ],
)
def test_a_draft_or_prose_around_the_answer_is_not_the_answer(rebut, model, text):
    model.review = text
    assert rebut.review()["verdict"] == "block"


@pytest.mark.parametrize(
    "reply",
    [
        Stream(REAL[:150], finish="length"),
        Stream(REAL[:150]),
        Stream(REAL[:150], finish=None),
        Stream(REAL, finish=None),
        Stream(CLEAN, finish="length"),
        Stream(CLEAN, finish="never_heard_of"),
        Stream(""),
        Stream("{}"),
        Stream('{"findings": []}'),
        Stream(f"<think>{CLEAN}"),
        Stream(f"<think>{CLEAN}</think>"),
        Stream(f"{CLEAN} No, wait: {REAL[:150]}"),
        Stream(CLEAN + ' No, wait: {"findings": [{"quote": "cache = {}'),
        Stream(CLEAN + " No, wait: {"),
        Stream("Looks good to me."),
    ],
)
def test_a_cut_off_reply_is_inconclusive_and_gives_no_finding(rebut, model, reply):
    model.review = reply
    report = rebut.review()
    assert (report["verdict"], report["findings"], coverage(report)) == ("inconclusive", [], {"app.py": "failed"})
    assert (report["calls"][0]["outcome"], report["usage"]["attempts"], len(model.requests)) == ("cut_off", 2, 2)
    model.review = REAL
    assert rebut.review()["verdict"] == "block"


def test_a_malformed_reply_is_repaired_once(rebut, model):
    model.review = [says(BUG | {"severity": "dire"}), REAL]
    assert rebut.review()["verdict"] == "block"
    assert "findings.0.severity" in model.requests[1]["prompt"]
    assert "dire" in rebut("show", "--raw").out


@pytest.mark.parametrize(
    "text",
    [
        "The discount is wrong.\n=== END OF REVIEW ===\n",
        f"{REAL} or wrong: {CLEAN}",
        SLIPPED,
        CLEAN + " But: {'message': 'It is wrong.', 'priority': 'high'}",
        f"At first I thought {CLEAN}, but no: {SLIPPED}",
        f"{CLEAN} is wrong: {json.dumps({'findings': [BUG]})}",
        '{"findings": [{"title": "a "wrong" reply", "quote": "' + CLEAN + ' # fixed"}], "verdict": "needs_changes"}',
    ],
)
def test_an_unrepaired_reply_is_kept_as_one_unverified_finding(rebut, model, text):
    model.review = text
    report = rebut.review()
    (kept,) = report["findings"]
    assert (report["verdict"], kept["status"]) == ("inconclusive", "unverified") and "wrong" in kept["description"]
    assert (rebut.review()["verdict"], len(model.requests)) == ("inconclusive", 2)
    model.review = REAL
    assert rebut.review("--retry")["verdict"] == "block"


@pytest.mark.parametrize("thinking", ["", "<think>Hm.</think>", "Hm.</think>", "{ `<think>`? Hm. </thinking>\n\n"])
@pytest.mark.parametrize(
    "kind, answer",
    [
        (Output, '{"a": "b</think>c"}'),
        (Prose, "Drop `a</think>`, as the </think> tag is no text."),
        (Prose, "It gets:\n```\nHm.</think>\n```"),
    ],
)
def test_thinking_is_no_part_of_a_free_answer_but_a_quoted_tag_is(thinking, kind, answer):
    assert parse_reply(thinking + answer + f"\n{END_MARKER}" * (kind is Prose), kind).text == answer


findings = st.lists(st.builds(finding, st.text(), title=st.text(min_size=1)), max_size=3)


@given(findings, st.data())
def test_no_proper_beginning_of_a_reply_counts(raised, data):
    text = json.dumps(says(*raised))
    assert [found.title for found in parse_reply(text, ReviewReply).findings] == [found["title"] for found in raised]
    with pytest.raises(CutOff):
        parse_reply(text[: data.draw(st.integers(0, len(text) - 1))], ReviewReply)


@given(st.lists(st.sampled_from(["{", "}", '"', "[", "]", ":", '"verdict"', "<think>", "</think>", "\\", "1"])))
def test_junk_never_counts(pieces):
    with pytest.raises((CutOff, Malformed)):
        parse_reply("".join(pieces), ReviewReply)
