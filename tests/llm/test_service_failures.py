"""What services send when they fail, and streams that are not what they should be."""

import json
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialects import DIALECTS
from direct import failure_of, send
from rebut.llm.channels import frames as framing
from rebut.llm.channels.failures import classify
from rebut.llm.request import Failure
from scripted import Stream
from service_failures import APPROVAL, CASES, coded, delay, failed, frames, google, http, typed, whole

every_kind = pytest.mark.parametrize("kind", DIALECTS)
NOW = 1_800_000_000
"""2027-01-15 08:00:00 UTC"""


@pytest.mark.parametrize("case", CASES)
def test_each_failure_lands_in_its_class(server, case):
    kind, reply, expected = CASES[case]
    failure = failure_of(server, kind, reply)
    assert (failure.kind, failure.length) == (("cut_off", True) if expected == "length" else (expected, False))


@pytest.mark.parametrize(
    ("headers", "wait", "reset"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5, "in 1500ms"),
        ({"retry-after": "2", "x-ratelimit-reset-tokens": "6m0s"}, 2, "in 2 s"),
        ({"retry-after": "Fri, 15 Jan 2027 08:00:09 GMT"}, 9, "Fri, 15 Jan 2027 08:00:09 GMT"),
        ({"x-ratelimit-reset-requests": "1s", "x-ratelimit-reset-tokens": "6m0s"}, 360, "in 6m0s"),
        (
            {
                "x-ratelimit-reset-requests": "20ms",
                "x-ratelimit-reset-tokens": "6m0s",
                "x-ratelimit-remaining-tokens": "9",
            },
            0.02,
            "in 20ms",
        ),
        ({"anthropic-ratelimit-input-tokens-reset": "2027-01-15T08:00:30Z"}, 30, "2027-01-15T08:00:30Z"),
        ({"x-ratelimit-reset": "1800000005000"}, 5, "1800000005000 (Unix time)"),
        ({"x-ratelimit-reset": "1799999999"}, 0, "1799999999 (Unix time)"),
        ({"retry-after": "nan", "x-ratelimit-reset": "-3"}, None, ""),
    ],
)
def test_waits_in_headers(headers, wait, reset):
    failure = classify(429, headers, "", NOW)
    assert (failure.wait, failure.reset) == (wait, reset)


@pytest.mark.parametrize(
    ("kind", "reply", "wait", "reset"),
    [
        ("openai", coded(429, None, headers={"Retry-After": "3"}), 3, "in 3 s"),
        ("openai", coded(503, None, headers={"x-ratelimit-reset-tokens": "6m0s"}), None, ""),
        ("responses", failed("rate_limit_exceeded", "Please try again in 1.5s."), 1.5, "in 1.5s"),
        ("responses", failed("slow_down", "Please try again in 250ms."), 0.25, "in 250ms"),
        ("gemini", google(429, "RESOURCE_EXHAUSTED", "Slow.", delay("34s")), 34, "in 34s"),
        ("gemini", google(429, "RESOURCE_EXHAUSTED", "Please retry in 2.5s."), 2.5, "in 2.5s"),
        ("openai", coded(429, "1308", "Your limit will reset at 2027-01-15 16:00:00"), None, "2027-01-15 16:00:00"),
        (
            "anthropic",
            typed(400, "invalid_request_error", "Usage limits. You will regain access on 2027-02-01 at 00:00 UTC."),
            None,
            "2027-02-01 at 00:00 UTC",
        ),
    ],
)
def test_waits_reach_the_failure(server, kind, reply, wait, reset):
    failure = failure_of(server, kind, reply)
    assert (failure.wait, failure.reset) == (wait, reset)


def test_a_server_may_say_whether_to_try_again():
    assert classify(409, {"x-should-retry": "true"}, "", NOW).kind == "overload"
    assert classify(500, {"x-should-retry": "false"}, "", NOW).kind == "error"


def test_an_error_with_no_body_says_so():
    assert str(classify(400, {}, "", NOW).detail) == "HTTP 400: no message"


KEYS = st.sampled_from(["error", "code", "message", "type", "details", "retryDelay", "status"])
DATA = st.recursive(
    st.none() | st.integers() | st.text(), lambda x: st.lists(x) | st.dictionaries(KEYS, x), max_leaves=6
)


@given(st.sampled_from([200, 400, 429, 503]), st.text() | DATA.map(json.dumps), st.text())
def test_any_body_is_one_short_line(status, body, header):
    failure = classify(status, {"retry-after": header}, body, NOW)
    assert "\n" not in str(failure.detail) and "\x1b" not in str(failure.detail) and len(str(failure.detail)) < 2_000
    assert failure.wait is None or 0 <= failure.wait < float("inf")


@every_kind
def test_a_stream_counts_only_once_its_end_marker_is_there(server, kind):
    text = DIALECTS[kind].stream(Stream("好\u2028.", tools=[("list", {"path": "a"})]))
    complete = send(server, kind, Stream(text.replace("\n", "\r\n"), raw=True))
    assert (complete.text, complete.tool_calls[0].arguments) == ("好\u2028.", '{"path": "a"}')
    assert complete.input_tokens == 100
    marker = {"openai": '"tool_calls"}', "anthropic": '"message_stop"', "gemini": "STOP"}.get(kind, "}")
    cuts = {at + step for at, char in enumerate(text) if char == "\n" for step in (-2, 1)}
    for cut in sorted(at for at in cuts if at <= text.rindex(marker)):
        assert failure_of(server, kind, Stream(text[:cut], raw=True)).kind == "cut_off"


@every_kind
def test_junk_and_other_protocols_are_no_reply(server, kind):
    page = Stream("<html>Sign in</html>", raw=True, headers={"Content-Type": "text/html"})
    others = [Stream(DIALECTS[other].stream(Stream(APPROVAL)), raw=True) for other in DIALECTS if other != kind]
    for reply in (page, *others, *map(whole, (None, 3, [[]], {}, {"choices": "x", "type": 1, "message": 1}))):
        assert failure_of(server, kind, reply).kind == "cut_off"


def test_a_good_end_marker_does_not_make_up_for_a_bad_one_or_for_junk(server):
    length, stop = ({"choices": [{"delta": {"content": "x"}, "finish_reason": end}]} for end in ("length", "stop"))
    assert failure_of(server, "openai", frames(length, stop)).length
    assert failure_of(server, "openai", frames(stop, {"choices": [{"delta": {"content": 9}}]})).kind == "cut_off"


def test_a_server_that_does_not_stream_is_understood(server):
    message = {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]}
    bodies = {
        "openai": {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]},
        "responses": {"object": "response", "status": "completed", "error": None, "output": [message]},
        "anthropic": {"type": "message", "stop_reason": "end_turn", "content": [{"type": "text", "text": "Hi"}]},
        "gemini": [{"candidates": [{"content": {"parts": [{"text": "Hi"}]}, "finishReason": "STOP"}]}],
        "ollama": {"message": {"content": "Hi"}, "done": True, "done_reason": "stop"},
    }
    assert {send(server, kind, whole(body)).text for kind, body in bodies.items()} == {"Hi"}


def test_signed_thoughts_in_chat_completions_are_kept_whole(server):
    pieces = [{"text": "Let me "}, {"text": "look."}, {"text": "", "signature": "s"}]
    deltas = [{"reasoning_details": [{"type": "reasoning.text", "index": 0} | piece]} for piece in pieces]
    deltas += [{"tool_calls": [{"id": name, "function": {"name": "list"}, "extra_content": {"a": 1}}]} for name in "ab"]
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas] + [{"choices": [{"finish_reason": "stop"}]}]
    (turn,) = send(server, "openai", frames(*chunks)).native
    assert turn["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "Let me look.", "signature": "s"}
    ]
    assert [(call["id"], call["extra_content"]) for call in turn["tool_calls"]] == [("a", {"a": 1}), ("b", {"a": 1})]


def test_an_endless_body_is_not_read_to_its_end():
    endless = iter(lambda: b"x" * 1_000_000, None)
    assert len(framing.error_text(endless)) == framing.MAX_ERROR_BYTES
    with pytest.raises(Failure, match="longer than"):
        list(framing.frames("text/event-stream", endless))


def test_a_reset_or_silence(server):
    assert failure_of(server, "anthropic", Stream(APPROVAL, finish=None, reset=True)).kind == "connection"
    assert failure_of(server, "openai", replace(http(402, "Pay."), reset=True)).kind == "quota"
    assert failure_of(server, "gemini", lambda request: time.sleep(0.3) or "", timeout=0.05).kind == "timeout"


def test_no_part_of_an_echoed_key_is_kept(server):
    key = "an-unusual-key-of-the-test"
    assert "unusual" not in str(failure_of(server, "openai", coded(401, None, "x" * 285 + key), key=key).detail)
