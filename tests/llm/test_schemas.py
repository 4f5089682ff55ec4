"""On many servers a response schema turns tool calls off, and no error says so."""

import json
from dataclasses import replace

import pytest

from dialects import DIALECTS
from direct import REQUEST, envelope
from rebut.config.settings import parse_settings
from rebut.llm.channels.registry import channel_of
from scripted import Stream, finding, says
from shop import BUG, BUG_LINE, BUGGY

every_kind = pytest.mark.parametrize("kind", DIALECTS)


def has_schema(body):
    nested = body.get("output_config", {}).get("format") or body.get("generationConfig", {}).get("responseMimeType")
    return bool(nested or body.keys() & {"response_format", "text", "format"})


def reads_first(path, then):
    """A model whose server lets it write nothing but the schema, once one is given."""

    def reply(request):
        if has_schema(request):
            return says()
        return then(request["results"][0]) if request["results"] else Stream(tools=[("read", {"path": path})])

    return reply


@every_kind
def test_a_reviewer_can_read_where_a_schema_would_turn_its_tools_off(rebut, branch, add_model, kind):
    branch.write({"app.py": BUGGY})
    model = add_model("main", kind)
    model.review = reads_first("app.py", lambda text: says(BUG) if BUG_LINE in text else says())
    assert rebut.review()["verdict"] == "block"
    assert model.asked("verify") and not any(map(has_schema, model.requests))


@every_kind
@pytest.mark.parametrize(("settings", "status"), [({}, "ok"), ({"schema_with_tools": True}, "failed")])
def test_the_doctor_asks_as_a_review_does(rebut, add_model, kind, settings, status):
    add_model("main", kind, **settings).review = reads_first("check.txt", lambda word: says(finding("", title=word)))
    checks = rebut("doctor", "--allow", "main", "--format", "json").json["checks"]
    assert [check["status"] for check in checks if check["name"] == "provider main"] == [status]


@every_kind
def test_a_repair_has_no_tools_and_is_held_to_the_schema(rebut, branch, add_model, kind):
    branch.write({"app.py": BUGGY})
    model = add_model("main", kind)
    model.review = lambda request: says(BUG) if has_schema(request) else {"findings": 3, "verdict": "approve"}
    assert rebut.review()["verdict"] == "block"
    assert [("tools" in each, has_schema(each)) for each in model.asked("review")] == [(True, False), (False, True)]


@pytest.mark.parametrize(
    ("rows", "both"),
    [
        ('preset = "openai"', True),
        ('preset = "anthropic"', True),
        ('kind = "openai"\nmodel = "m"\nbase_url = "https://api.openai.com/v1"', True),
        ('preset = "openai"\nschema_with_tools = false', False),
        ('preset = "openai"\nbase_url = "https://api.openai.com.gateway.example/v1"', False),
        ('preset = "anthropic"\nbase_url = "https://gateway.example/api.anthropic.com"', False),
        *((f'preset = "{name}"', False) for name in ("openrouter", "kimi", "gemini", "ollama", "llama-cpp")),
    ],
)
def test_only_a_service_that_is_known_to_take_both_gets_both(rows, both):
    provider = parse_settings(f"[providers.main]\n{rows}", "config.toml").provider("main")
    request = replace(REQUEST, tools=[{"name": "read", "description": "", "parameters": {}}])
    assert has_schema(json.loads(channel_of(provider).wire(envelope(provider, request)))) == both
