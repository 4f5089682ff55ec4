"""How servers that speak one protocol differ: in what they refuse, and in the shape of what they send."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialects import DIALECTS, Dialect
from direct import failure_of, send
from rebut.llm.channels.failures import classify
from rebut.llm.channels.tool_calls import joined
from scripted import Stream, says
from service_failures import coded, frames, google, http, typed, whole
from shop import BUG, BUG_LINE, BUGGY

LOOK = Stream(tools=[("read", {"path": "app.py"})])
READ, LIST = ("read", '{"path": "a.py"}'), ("list", "{}")


@pytest.fixture
def buggy(branch):
    branch.write({"app.py": BUGGY})


def chat(*deltas, end="stop", **last):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    return frames(*chunks, {"choices": [{"delta": {}, "finish_reason": end} | last]})


def forbids(*place):
    detail = [{"type": "extra_forbidden", "loc": ["body", *place], "msg": "Extra inputs are not permitted"}]
    return Stream(json.dumps({"object": "error", "message": {"detail": detail}}), status=422)


def said(message, status=400):
    return coded(status, None, message)


def reviewed_past(rebut, model, refusals, look=LOOK):
    """A review with a tool call, by a server that refuses any request with one of these texts. Gives the bodies."""
    accepted = []

    def serve(answer):
        def reply(request):
            if refusal := next((refusal for text, refusal in refusals.items() if text in request["raw"]), None):
                return refusal
            accepted.append(json.loads(request["raw"]))
            return answer(request)

        return reply

    model.review, model.verify = serve(lambda request: says(BUG) if request["results"] else look), serve(model.verify)
    report = rebut.review()
    assert report["verdict"] == "block", report["reasons"]
    assert (len(accepted), len(model.requests)) == (3, 3 + len(refusals))
    return accepted


NO_STREAM = {"message": "Your organization must be verified to stream this model.", "param": "stream"}
NO_EFFORT = said("Unsupported parameter: 'reasoning.effort' is not supported with this model.")
REFUSED = {
    "Mistral": (
        "openai",
        {"max_output_tokens": 900},
        {
            "stream_options": forbids("stream_options", "include_usage"),
            "max_completion_tokens": forbids("max_completion_tokens"),
            "reasoning_content": forbids("messages", 2, "assistant", "reasoning_content"),
        },
        '"max_tokens": 900',
    ),
    "OpenAI": (
        "openai",
        {"max_output_tokens": 900, "max_tokens_field": "max_tokens", "thinking": True},
        {
            '"max_tokens"': said("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
            '"thinking"': said("Unknown parameter: 'thinking'."),
            '"stream": true': http(400, NO_STREAM),
        },
        '"reasoning_effort": "medium"',
    ),
    "Azure": (
        "openai",
        {"thinking": False},
        {
            "stream_options": said("Validation error at #/stream_options: Extra inputs are not permitted"),
            '"thinking"': said("Unrecognized request argument supplied: thinking"),
            "reasoning_effort": said("Unrecognized request argument supplied: reasoning_effort"),
            '"content": null': said("Invalid value for 'content': expected a string, got null."),
        },
        '"stream": true',
    ),
    "a model that does not reason": (
        "responses",
        {"thinking": True},
        {
            '"effort"': NO_EFFORT,
            '"include"': said("Encrypted content is not supported with this model."),
            "prompt_cache_key": said("Field 'prompt_cache_key' is not supported"),
            '"truncation"': said("Unsupported parameter: truncation"),
        },
        '"store": false',
    ),
    "a model that always reasons": (
        "responses",
        {"thinking": False},
        {'"none"': said("Unsupported value: 'none' is not supported with the 'gpt-5' model.")},
        "reasoning.encrypted_content",
    ),
    "a model that reasons if asked": ("responses", {"thinking": True}, {}, '"reasoning": {"effort": "medium"}'),
    "Claude 4.5": (
        "anthropic",
        {"thinking": True, "max_output_tokens": 8_000},
        {
            '"adaptive"': typed(400, "invalid_request_error", "adaptive thinking is not supported on this model"),
            "cache_control": said("messages.0.content.0.cache_control: Extra inputs are not permitted"),
        },
        '{"type": "enabled", "budget_tokens": 4000}',
    ),
    "a Claude that always thinks": (
        "anthropic",
        {"thinking": False},
        {'"disabled"': said('"thinking.type.disabled" is not supported for this model. Thinking defaults to adaptive')},
        "cache_control",
    ),
    "Gemini 2.5": (
        "gemini",
        {"effort": "high"},
        {"thinkingLevel": google(400, "INVALID_ARGUMENT", "Thinking level is not supported for this model.")},
        '"thinkingBudget": 24576',
    ),
    "Gemini Pro": (
        "gemini",
        {"thinking": False},
        {"thinkingBudget": said("Budget 0 is invalid. This model only works in thinking mode.")},
        "systemInstruction",
    ),
    "Ollama without levels": (
        "ollama",
        {"effort": "high"},
        {'"high"': http(400, 'think value "high" is not supported for this model')},
        '"think": true',
    ),
    "Ollama without thinking": (
        "ollama",
        {"thinking": True},
        {'"think"': http(400, '"m" does not support thinking')},
        "num_ctx",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refused_form_is_replaced_once_for_the_whole_command(rebut, buggy, add_model, case):
    kind, settings, refusals, then = REFUSED[case]
    assert then in json.dumps(reviewed_past(rebut, add_model("main", kind, **settings), refusals)[-1])


def test_a_template_without_a_system_role_gets_its_text_from_the_user(rebut, buggy, add_model, monkeypatch):
    read = lambda body: (json.dumps(body).replace('\\"', '"'), [])  # noqa: E731
    monkeypatch.setitem(DIALECTS, "openai", Dialect("/chat/completions", read, DIALECTS["openai"].frames))
    model = add_model("main", "openai")
    refusal = typed(500, "server_error", "Jinja Exception: System role not supported")
    model.review = lambda request: refusal if request["messages"][0]["role"] == "system" else says()
    assert rebut.review()["verdict"] == "pass"
    first, (second,) = (request["messages"] for request in model.requests)
    assert second["content"] == f"{first[0]['content']}\n\n{first[1]['content']}"


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("responses", {"effort": "hihg"}, "Invalid value for reasoning.effort: 'hihg'"),
        ("anthropic", {"thinking": True, "temperature": 0.2}, "`temperature` may only be 1 in adaptive mode"),
        ("openai", {"extra_body.stream_options.a": 1}, "Unknown field stream_options.a"),
    ],
)
def test_what_the_user_set_is_never_left_out(rebut, buggy, add_model, kind, settings, message):
    model = add_model("main", kind, **settings)
    model.review = said(message)
    report = rebut.review()
    assert report["verdict"] == "inconclusive" and message in report["reasons"][0]
    assert len(model.requests) == 1 + (kind == "openai")


CALL = {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "read", "arguments": '{"path": "app.py"}'}}]}
SIGNED = [{"type": "thinking", "thinking": "H"}, {"type": "thinking", "thinking": "m"}]


@pytest.mark.parametrize(
    ("thoughts", "back"),
    [
        ([{"reasoning_content": ""}, {"reasoning_content": None}], {"reasoning_content": ""}),
        ([{"reasoning": "H"}, {"reasoning": "m"}], {"reasoning": "Hm"}),
        (
            [{"thinking_blocks": [each]} for each in (*SIGNED, {"type": "thinking", "thinking": "", "signature": "s"})],
            {"thinking_blocks": [{"type": "thinking", "thinking": "Hm", "signature": "s"}]},
        ),
        ([{"reasoning_content": None}], {}),
    ],
)
def test_thoughts_go_back_as_they_came(rebut, buggy, add_model, thoughts, back):
    turn = reviewed_past(rebut, add_model("main", "openai"), {}, chat(*thoughts, CALL))[1]["messages"][2]
    assert {key: turn[key] for key in turn.keys() - {"role", "content", "tool_calls"}} == back


def test_thoughts_that_never_came_go_back_where_they_are_demanded(rebut, buggy, add_model):
    model = add_model("main", "openai")
    demand = said("The `reasoning_content` in the thinking mode must be passed back to the API.")
    model.review = [chat(CALL), lambda request: says(BUG) if "reasoning_content" in request["raw"] else demand]
    assert rebut.review()["verdict"] == "block"


def piece(name=None, arguments=None, **more):
    return {"function": {"name": name, "arguments": arguments}} | more


START, END = '{"path": ', '"a.py"}'
OTHER = ("read", '{"path": "b.py"}')
CALLS = {
    "no index": ([piece("read", START, id="a"), piece(None, END), piece(*LIST, id="b")], [READ, LIST]),
    "no index or id": ([piece("read", START), piece("", END), piece(*OTHER), piece("list")], [READ, OTHER, LIST]),
    "index always 0": ([piece(*READ, index=0, id="a"), piece(*OTHER, index=0, id="b")], [READ, OTHER]),
    "index null": ([piece("read", START, index=None, id="a"), piece(None, END, index=None, id="")], [READ]),
    "index grows": ([piece("read", START, index=0, id="a"), piece(None, END, index=1)], [READ]),
    "one id for all": ([piece(*READ, index=0, id="a"), piece(*OTHER, index=1, id="a")], [READ, OTHER]),
    "a new id each": ([piece("read", START, index=0, id="a"), piece("read", END, index=0, id="b")], [READ]),
    "name repeated": ([piece("read", part, index=0) for part in ("", START, END, "")], [READ]),
    "name in pieces": ([piece("re", index=0, id="a"), piece("ad", READ[1], index=0)], [READ]),
    "id before name": ([{"index": 0, "id": "a"}, piece(*READ, index=0)], [READ]),
    "all so far": ([piece("read", part, index=0, id="a") for part in (START, READ[1], READ[1])], [READ]),
    "empty object first": ([piece("read", "{}", index=0, id="a"), piece(None, READ[1], index=0)], [READ]),
    "an object": ([piece("read", {"path": "a.py"}), piece("list", {})], [READ, LIST]),
    "flat": ([{"name": "read", "arguments": {"path": "a.py"}}], [READ]),
    "an empty one": ([piece(*READ, index=0), piece("", "", index=1)], [READ]),
    "interleaved by id": (
        [piece("read", START, id="a"), piece("read", START, id="b"), piece(None, END, id="a"), piece(None, '"b.py"}')],
        [READ, OTHER],
    ),
}


@pytest.mark.parametrize("case", CALLS)
def test_the_pieces_of_tool_calls_are_joined(case):
    pieces, expected = CALLS[case]
    calls = joined(pieces, ["read", "list"], 0)
    assert [(call["function"]["name"], call["function"]["arguments"]) for call in calls] == expected
    assert len({call["id"] for call in calls} - {""}) == len(expected)


@given(st.lists(st.text(), min_size=1, max_size=3, unique=True), st.integers(1, 9), st.sets(st.sampled_from("xin")))
def test_calls_survive_any_mix_of_index_id_and_repeated_name(paths, size, habits):
    texts, pieces = [json.dumps({"path": path}) for path in paths], []
    for number, text in enumerate(texts):
        labels = ({"index": number} if "x" in habits else {}) | ({"id": f"c{number}"} if "i" in habits else {})
        for at in range(0, len(text), size):
            pieces.append(piece("read" if "n" in habits or not at else None, text[at : at + size], **labels))
    assert [call["function"]["arguments"] for call in joined(pieces, ["read"], 0)] == texts


def test_sloppy_calls_are_served_and_go_back_in_a_form_that_servers_take(rebut, buggy, add_model):
    model = add_model("main", "openai")
    calls = [
        piece("functions.Read<|channel|>commentary", {"file_path": "app.py", "line": "2", "side": "", "limit": 9}),
        piece("grep", json.dumps(json.dumps({"query": "discount", "side": "HEAD"}))),
        piece("list", '{"path": '),
    ]
    legacy = chat({"function_call": {"name": "list", "arguments": ""}}, end="function_call")
    model.review = [chat({"tool_calls": calls}, end="tool_use"), legacy, says(BUG)]
    assert rebut.review()["verdict"] == "block"
    last = model.asked("review")[-1]
    read, found, broken, listed = last["results"]
    assert read == f"(no such parameter, so ignored: limit)\n2:     {BUG_LINE}\n" and BUG_LINE in found
    assert "one JSON object" in broken and "README.md" in listed
    back = [call for message in last["messages"] for call in message.get("tool_calls", [])]
    assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in back)
    assert len({call["id"] for call in back if len(call["id"]) == 9 and call["id"].isalnum()}) == 4


def text(value):
    return {"type": "text", "text": value}


def labelled(content_type, reply):
    return replace(reply, headers={"Content-Type": content_type})


PLAIN = chat({"content": "H"}, {"content": "i"})
WHOLE = {"choices": [{"message": {"content": [text("H"), text("i")]}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    "reply",
    [
        chat({"content": [{"type": "thinking", "thinking": [text("No")]}]}, {"content": [text("H")]}, {"content": "i"}),
        chat({"content": [{"type": "reasoning", "text": "No"}, "H", text({"value": "i"})]}),
        chat({"content": text("Hi"), "tool_calls": None, "refusal": None}),
        chat({"content": "Hi"}, message={"content": "Hi"}),
        whole(WHOLE),
        *(chat({"content": "Hi"}, end=end) for end in ("eos", "eos_token", "end", "end_turn", "STOP", "COMPLETE")),
        Stream(PLAIN.text.replace('"H"}', '"H"}, "finish_reason": "null"'), raw=True),
        labelled("application/json", PLAIN),
        labelled("text/plain", PLAIN),
        Stream(json.dumps(WHOLE, indent=2), raw=True),
        Stream("\ufeff" + PLAIN.text.replace("\n\n", "\n").replace("data: ", "data:") + "data: [DONE]", raw=True),
        Stream("event: ping\ndata: 12:00\n\ndata: null\n\ndata:\n\n" + PLAIN.text, raw=True),
        Stream('data: {"choices": [],\ndata: "prompt_filter_results": []}\n\n' + PLAIN.text, raw=True),
    ],
)
def test_a_complete_reply_is_understood_in_any_shape(server, reply):
    assert send(server, "openai", reply).text == "Hi"


@pytest.mark.parametrize(
    ("usage", "counts"),
    [
        ({"x_groq": {"usage": {"prompt_tokens": 7, "completion_tokens": 2}}}, (7, 2)),
        ({"choices": None, "usage": {"input_tokens": "7", "output_tokens": 2.0}}, (7, 2)),
        ({"usage": {"prompt_tokens": None, "completion_tokens": "many"}}, (None, None)),
    ],
)
def test_usage_in_any_shape(server, usage, counts):
    reply = send(server, "openai", Stream(PLAIN.text + frames(usage).text, raw=True))
    assert (reply.input_tokens, reply.output_tokens) == counts


def then(tail):
    return Stream(PLAIN.text + tail, raw=True)


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (chat({"content": "Hi"}, end="model_length"), "cut_off"),
        (chat({"content": "Hi"}, end="error"), "cut_off"),
        (chat({"content": "Hi"}, end="null"), "cut_off"),
        (chat({"content": "Hi"}, native_finish_reason="max_output_tokens"), "cut_off"),
        (chat({"content": [{"words": "Hi"}]}), "cut_off"),
        (chat({"content": [{"type": "refusal", "refusal": "No."}]}), "refusal"),
        (Stream('data: {"choices": [{"delta": {"content": "H\n' + PLAIN.text, raw=True), "cut_off"),
        (then("event: error\ndata: the server is overloaded\n\n"), "overload"),
        (then('{\n  "error": {"code": 429}\n}'), "rate_limit"),
        (then('data: {"object": "error", "message": "The maximum context length is 9"}\n\n'), "too_long"),
        (whole({"base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}}), "quota"),
    ],
)
def test_no_shape_makes_up_for_a_failure(server, reply, kind):
    assert failure_of(server, "openai", reply).kind == kind


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (400, "The number of tokens to keep from the initial prompt is greater than the context length", "too_long"),
        (400, "The model is loaded with context length of only 4096 tokens, which is not enough.", "too_long"),
        (400, "This model's maximum prompt length is 131072 but the request contains 200000 tokens.", "too_long"),
        (400, "Please reduce the length of the messages or completion.", "too_long"),
        (400, "Input is too long for requested model.", "too_long"),
        (400, "The input (9000 tokens) is longer than the model's context length (8192 tokens).", "too_long"),
        (400, "The prompt (length 9000) is longer than the maximum model length of 8192.", "too_long"),
        (400, "Range of input length should be [1, 30720]", "too_long"),
        (500, "Context size has been exceeded.", "too_long"),
        (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096", "too_long"),
        (400, "Too many tokens, please wait before trying again.", "rate_limit"),
        (403, "Your usage limit allows one concurrent request.", "rate_limit"),
        (400, "Budget has been exceeded! Current cost: 11, Max budget: 10", "quota"),
        (400, "Invalid model name passed in model=m.", "unknown_model"),
        (400, "m is not a valid model ID", "unknown_model"),
        (400, "Incorrect API key provided", "auth"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice to be set', "tool_protocol"),
        (400, "`tool calling` is not supported with this model", "tool_protocol"),
    ],
)
def test_other_servers_words_for_errors(status, message, kind):
    for body in ({"error": message}, {"object": "error", "message": message}, {"detail": message}):
        assert classify(status, {}, json.dumps(body), 0).kind == kind


def test_responses_from_other_servers(server):
    output = [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "message", "content": "Hi", "status": None},
        {"type": "function_call", "id": "fc_1", "name": "read", "arguments": {"path": "a.py"}},
    ]
    last = {"type": "response.done", "response": {"status": "completed", "output": output}}
    reply = send(server, "responses", frames(last))
    assert (reply.text, [tuple(vars(call).values()) for call in reply.tool_calls]) == ("Hi", [("fc_1", *READ)])
    assert reply.native[0] == {"type": "message", "content": "Hi"}
