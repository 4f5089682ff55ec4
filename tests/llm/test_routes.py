"""The table of failures, and who may stand in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.config.settings import parse_settings
from rebut.core.errors import UserError
from rebut.core.routing import LONGEST_WAIT, RULES, Candidate, Outage, demoted, route, stand_ins
from rebut.llm.request import FailureKind

TABLE = {
    "quota": (["next_group"], True, False),
    "rate_limit": (["retry"] * 5 + ["next_group"], True, False),
    "overload": (["retry", "retry", "next_channel"], False, False),
    "connection": (["retry", "retry", "next_channel"], False, True),
    "cut_off": (["retry", "next_channel"], False, False),
    "malformed": (["repair"], False, False),
    "too_long": (["split"], False, False),
    "tool_protocol": (["next_channel"], False, True),
    "missing_program": (["next_channel"], False, True),
    "timeout": (["next_channel"], False, True),
    "auth": (["next_channel"], True, True),
    "unknown_model": (["next_channel"], False, True),
    "refusal": (["next_channel"], False, True),
    "error": (["next_channel"], False, True),
    "not_allowed": (["stop"], False, False),
    "blind": (["stop"], False, False),
    "cap": (["stop"], False, False),
}
kinds, few = st.sampled_from(sorted(RULES)), st.sampled_from("abc")
candidates = st.lists(
    st.builds(Candidate, st.sampled_from("uvwxyz"), st.none() | st.integers(1, 3), st.none() | few, few, few),
    min_size=1,
    unique_by=lambda each: each.name,
)


@pytest.mark.parametrize("kind", sorted({*RULES, *FailureKind.__args__}))
def test_each_cell(kind):
    actions, next_key, counts = TABLE[kind]
    assert [route(kind, retries).action for retries in range(len(actions))] == actions
    assert (route(kind, spare_key=True).action == "next_key", RULES[kind].counts) == (next_key, counts)


@given(kinds, st.integers(0, 9), st.none() | st.floats(-10, 1e9))
def test_retries_end_and_wait_as_told(kind, retries, wait):
    action, pause = route(kind, retries, wait)
    assert 0 <= pause <= LONGEST_WAIT and (action != "retry" or retries < len(TABLE[kind][0]) - 1)
    if action == "retry" and kind != "cut_off" and wait is not None:
        assert pause == max(0, wait) or (kind == "rate_limit" and retries > 1 and pause > wait)


@given(st.none() | st.floats(1, LONGEST_WAIT))
def test_the_pauses_after_a_rate_limit_outlast_a_minute_whatever_the_service_says(wait):
    pauses = []
    while (step := route("rate_limit", len(pauses), wait, waited=sum(pauses))).action == "retry":
        pauses.append(step.pause)
    assert 60 < sum(pauses) <= 2 * LONGEST_WAIT


@given(candidates, kinds, st.integers(0, 2))
def test_no_stand_in_is_weaker_unranked_on_a_spent_bill_or_the_other_side(every, kind, rivals):
    first, opposite = every[0], every[1 : 1 + rivals]
    fit = stand_ins(first, every, {first: kind}, opposite)
    for other in every:
        same_bill = other.group == first.group if other.group and first.group else other.account == first.account
        weaker = None in (other.quality, first.quality) or other.quality < first.quality
        barred = other == first or weaker or other.model in [each.model for each in opposite]
        assert (other in fit) == (not barred and not (same_bill and kind in ("quota", "rate_limit")))


@given(st.lists(st.booleans()))
def test_demotion_takes_two_rounds_running(failed):
    rounds = [{"a": Outage("timeout", "")} if each else {} for each in failed]
    assert ("a" in demoted(rounds)) == ("11" in "".join(str(int(each)) for each in failed))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('api_key_env = "K"\nspare_key_envs = ["sk-123"]', "not the keys"),
        ("input_price = 1", "both"),
        ("[limits.day]\ntokens = -1", "0 or more"),
    ],
)
def test_settings_that_do_not_fit(text, words):
    with pytest.raises(UserError, match=words):
        parse_settings(f'[providers.a]\nkind = "command"\ncommand = ["x"]\n{text}', "config.toml")
