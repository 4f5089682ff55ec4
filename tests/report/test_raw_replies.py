import json

from hypothesis import given
from hypothesis import strategies as st

from rebut.report.replies import readable
from scripted import rules, says
from shop import BUG, BUGGY


def test_replies_are_laid_out_and_a_rejected_p1_has_its_reason(rebut, branch, model):
    branch.write({"app.py": BUGGY})
    reply = json.dumps(says(BUG | {"description": "Café:\n  it adds \x1b[2J"}))
    model.review = sent = f"I looked.\n```json\n{reply}\n```\n"
    model.verify = rules("rejected", "def total(prices, discount=0):", reason="Discounts are negative here.")
    for shown in (rebut("review"), rebut("show"), rebut("show", "F-001"), rebut("show", "--format", "markdown")):
        assert "Discounts are negative here." in shown.out
    raw = rebut("show", "--raw").out
    assert f"  I looked.\n  findings:\n    - title: {BUG['title']}\n      description:\n        Café:\n" in raw
    assert "          it adds \\x1b[2J\n" in raw and "reason: Discounts" in raw and "{" not in raw
    assert rebut("show", "--raw", "--format", "json").json[0]["text"] == sent


@given(st.lists(st.tuples(st.sampled_from("ab"), st.text("xyé", min_size=1)), min_size=1), st.integers(1, 9))
def test_nothing_is_left_out_and_what_is_cut_off_stays_as_it_came(fields, cut):
    reply = "{" + ", ".join(f'"{key}": {json.dumps(value)}' for key, value in fields) + "}"
    assert readable(reply) == "\n".join(f"{key}: {value}" for key, value in fields)
    assert readable(reply[:-cut]) == reply[:-cut].rstrip()
