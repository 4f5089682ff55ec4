"""rebut against the real llama.cpp server and the real LiteLLM proxy. This checks the wire, not the review.

Each server has one test, so that it starts once however the tests are spread over processes.
"""

import json
import os
from dataclasses import replace

import pytest

from cli import configure
from dialects import SIGNATURE, THOUGHT
from direct import REQUEST, envelope
from model_servers import installed, serving
from rebut.config.provider import Provider
from rebut.llm.channels.registry import channel_of
from rebut.llm.parse import parse_reply
from rebut.llm.replies import ReviewReply, schema_of
from rebut.llm.request import Failure, Turn
from scripted import Stream, says
from service_failures import coded
from shop import BUG, BUG_LINE, BUGGY

# The model's own template has no tools. The server derives its parser for tool calls from this one.
TEMPLATE = """
{%- if tools %}<|im_start|>system
Tools:{% for tool in tools %} {{ tool.function | tojson }}{% endfor %}<|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{% if message.content is string %}{{ message.content }}
{%- else %}{% for part in message.content or [] %}{{ part.text }}{% endfor %}{% endif %}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
PATH_ONLY = {"type": "object", "properties": {"path": {"enum": ["app.py"]}}, "required": ["path"]}
READ = {"name": "read", "description": "Read a file.", "parameters": PATH_ONLY}
CALL = '<tool_call>\n{"name": "read", "arguments": {"path": "app.py"}}\n</tool_call>'


def test_llama_cpp(rebut, branch, tmp_path):
    program, weights = installed("llama-cpp", "bin/llama-server", "model.gguf")
    options = "--offline --no-webui --no-warmup --ctx-size 512 --parallel 1 --threads 1"
    with serving(
        [program, "--model", weights, "--chat-template", TEMPLATE, *options.split()], "/health", tmp_path
    ) as at:

        def ask(kind, prompt, limit=50, extra_body=None, **more):
            provider = Provider(kind, model="default", temperature=0, extra_body=extra_body or {}, **at)
            request = replace(REQUEST, prompt=prompt, **{"schema": None} | more)
            return channel_of(provider).send(envelope(provider, request, max_output_tokens=limit))

        for kind in ("openai", "responses", "anthropic"):
            reply = ask(kind, "What is the capital of France?")
            assert "Paris" in reply.text and reply.input_tokens > 1 and reply.output_tokens > 1, kind
            with pytest.raises(Failure) as short:
                ask(kind, "Tell a long story.", limit=3)
            assert (short.value.kind, short.value.length) == ("cut_off", True), kind
            with pytest.raises(Failure) as long:
                ask(kind, "word " * 600)
            assert long.value.kind == "too_long", kind

        # Only the schema can have given the reply its last key.
        bound = ask("openai", 'Repeat this: {"findings": []}', schema=schema_of("review"))
        assert parse_reply(bound.text, ReviewReply).findings == []

        # A model this small calls a tool only if it is shown the call.
        asked = {"prompt": f"Repeat this exactly:\n{CALL}", "system": "You only repeat.", "tools": [READ]}
        called = ask("openai", extra_body={"tool_choice": "required"}, **asked)
        assert [(call.name, json.loads(call.arguments)) for call in called.tool_calls] == [("read", {"path": "app.py"})]
        assert "x = 1" in ask("openai", turns=(Turn(called, ["x = 1"]),), **asked).text

        branch.write({"app.py": BUGGY})
        configure({"main": {"preset": "llama-cpp"} | at})
        report = rebut.review("--allow", "main")
        assert (report["verdict"], report["calls"][0]["outcome"]) == ("inconclusive", "too_long")


def test_litellm(rebut, branch, server, tmp_path, monkeypatch):
    (program,) = installed("litellm", "bin/litellm")
    key, upstream = "sk-a-key-that-only-this-test-has", f"http://127.0.0.1:{server.port}"
    routes = {"chat": ("openai/m", f"{upstream}/v1"), "claude": ("anthropic/claude-sonnet-4-5", upstream)}
    models = [
        {"model_name": name, "litellm_params": {"model": model, "api_base": base, "api_key": "none", "max_retries": 0}}
        for name, (model, base) in routes.items()
    ]
    settings = {
        "general_settings": {"master_key": key},
        "router_settings": {"num_retries": 0, "disable_cooldowns": True},
    }
    (tmp_path / "litellm.yaml").write_text(json.dumps({"model_list": models} | settings))
    # It would fetch each of these lists when it starts.
    lists = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
    env = os.environ | {f"LITELLM_LOCAL_{name}": "True" for name in lists} | {"HF_HUB_OFFLINE": "1"}
    command = [program, "--config", "litellm.yaml"]
    with serving(command, "/health/liveliness", tmp_path, env) as at:
        monkeypatch.setenv("PROXY_KEY", key)
        monkeypatch.setenv("WRONG_KEY", "sk-another-key-of-the-test")
        usual = {"kind": "openai", "api_key_env": "PROXY_KEY", "thinking": True} | at
        configure({name: usual | {"model": name} for name in (*routes, "gone")})
        configure({"stranger": usual | {"model": "chat", "api_key_env": "WRONG_KEY"}})

        def review(name, *replies):
            server.review, server.requests = list(replies), []
            # A change of its own, so that nothing is replayed.
            branch.write({"app.py": (branch.root / "app.py").read_text() + "# More\n"})
            return rebut.review("--new", "--allow", name, "--reviewer", name, "--verifier", name)

        branch.write({"app.py": BUGGY})
        failures = [
            ("chat", Stream(json.dumps(says()), finish="length"), "cut_off"),
            ("claude", Stream(json.dumps(says()), finish="length"), "cut_off"),
            # The proxy ends a broken stream with `stop`, so only the missing verdict gives it away.
            ("chat", Stream(json.dumps(says(BUG))[:90], finish=None), "cut_off"),
            ("chat", coded(400, "context_length_exceeded", "This model's maximum context length is 9."), "too_long"),
            ("chat", coded(429, "insufficient_quota", "You exceeded your current quota."), "quota"),
            ("gone", says(), "unknown_model"),
            ("stranger", says(), "auth"),
        ]
        for name, reply, outcome in failures:
            report = review(name, reply)
            assert (report["verdict"], report["calls"][0]["outcome"]) == ("inconclusive", outcome), report["reasons"]

        for name in routes:
            report = review(name, Stream(tools=[("read", {"path": "app.py"}), ("list", {})]), says(BUG))
            assert report["verdict"] == "block" and report["usage"]["input_tokens"] >= 200, report["reasons"]
            second = server.asked("review")[1]
            assert BUG_LINE in second["results"][0] and "README.md" in second["results"][1]
        thought = {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}
        assert second["messages"][1]["content"][0] == thought
