"""Presets, and the settings that shape a request. A preset's own address is only ever previewed."""

import json
import tomllib
from pathlib import Path

import pytest

from cli import configure, one_sentence
from dialects import DIALECTS
from direct import envelope, failure_of
from rebut.config.presets import presets
from rebut.config.provider import Provider
from rebut.config.settings import parse_settings
from rebut.llm.channels.registry import channel_of
from service_failures import coded
from shop import BUGGY


def provider(rows):
    return parse_settings(f"[providers.main]\n{rows}", "config.toml").provider("main")


def body(chosen, **more):
    return json.loads(channel_of(chosen).wire(envelope(chosen, **more)))


@pytest.mark.parametrize("name", presets())
def test_a_preset_is_all_that_a_provider_needs_beside_what_only_the_user_knows(name):
    address = presets()[name].get("example_url")
    own = f'base_url = "{address}"' if address else 'model = "m"' * (name in ("lm-studio", "vllm"))
    chosen = provider(f'preset = "{name}"\n{own}')
    assert chosen.notice is None and "coding" not in str(chosen.where)
    assert chosen.command or chosen.base_url.startswith("https" if chosen.network == "public" else "http://127.0.0.1")


@pytest.mark.parametrize(
    ("name", "endpoint", "region", "where"),
    [
        ("kimi", "general", "global", "kimi-k3 at https://api.moonshot.ai/v1"),
        ("kimi", "general", "china", "kimi-k3 at https://api.moonshot.cn/v1"),
        ("kimi", "coding", "global", "k3 at https://api.kimi.com/coding/v1"),
        ("zai", "general", "global", "glm-5.2 at https://api.z.ai/api/paas/v4"),
        ("zai", "coding", "global", "glm-5.2 at https://api.z.ai/api/coding/paas/v4"),
        ("zai", "general", "china", "glm-5.2 at https://open.bigmodel.cn/api/paas/v4"),
        ("zai", "coding", "china", "glm-5.2 at https://open.bigmodel.cn/api/coding/paas/v4"),
    ],
)
def test_endpoints_and_regions(name, endpoint, region, where):
    chosen = provider(f'preset = "{name}"\nendpoint = "{endpoint}"\nregion = "{region}"')
    by_hand = provider(f'kind = "openai"\nmodel = "m"\nbase_url = "{chosen.base_url}/"')
    assert str(chosen.where) == where
    assert bool(chosen.notice) == bool(by_hand.notice) == (endpoint == "coding")


def test_no_preset_lets_the_input_be_cut():
    routed = body(provider('preset = "openrouter"\nextra_body.provider.zdr = true'))
    assert (routed["plugins"], routed["provider"]) == ([{"id": "context-compression", "enabled": False}], {"zdr": True})
    local = body(provider('preset = "ollama"\ncontext_tokens = 9000\nextra_body.options.seed = 1'))
    assert (local["truncate"], local["shift"], local["options"]) == (False, False, {"num_ctx": 9000, "seed": 1})
    assert body(provider('preset = "openai"'))["truncation"] == "disabled"


@pytest.mark.parametrize("kind", DIALECTS)
def test_parameters_are_sent_only_where_they_are_set(kind):
    def sent(limit=None, **settings):
        return json.dumps(body(Provider(kind, model="m", **settings), max_output_tokens=limit))

    assert not any(word in sent() for word in ("temperature", "think", "effort", "null"))
    assert '"temperature": 0' in sent(temperature=0) and '"high"' in sent(effort="high") and "777" in sent(777)
    assert sent(thinking=False) != sent(thinking=True)


def test_a_bad_key_or_an_empty_balance_names_the_endpoint_as_a_cause(server):
    def named(reply, preset):
        return "`endpoint` and `region`" in str(failure_of(server, "openai", reply, preset=preset).detail)

    assert named(coded(401, None), "kimi") and named(coded(429, "1113"), "zai")
    assert not named(coded(429, "1302"), "zai") and not named(coded(401, None), "deepseek")


def test_the_coding_endpoint_gets_a_notice_and_rebuts_own_name(rebut, branch, add_model, monkeypatch):
    branch.write({"app.py": BUGGY})
    monkeypatch.setenv("KIMI_API_KEY", "key-of-the-test")
    model = add_model("main", "openai", preset="kimi", endpoint="coding")
    assert "coding plan" in rebut("allow", "main").out
    result = rebut("review")
    assert result.code == 1 and result.err.count("coding plan") == 1
    assert model.requests[0]["headers"]["User-Agent"] == "rebut"


def test_init_adds_the_preset_that_is_named(rebut):
    result = rebut("init", "--preset", "zai", "--endpoint", "coding", "--region", "china")
    assert "coding plan" in result.out and "rebut allow zai-coding-china" in result.out
    table = tomllib.loads(Path(configure()).read_text())["providers"]["zai-coding-china"]
    assert table.items() >= {"preset": "zai", "endpoint": "coding", "region": "china", "model": "glm-5.2"}.items()
    one_sentence(rebut("init", "--preset", "nobody"), "kimi")
    one_sentence(rebut("init", "--endpoint", "coding"), "--preset")
    one_sentence(rebut("init", "--preset", "openai", "--region", "china"), "kimi or zai")


@pytest.mark.parametrize(
    ("table", "word"),
    [
        ({"preset": "kimmi"}, "kimi"),
        ({"preset": ["kimi"]}, "kimi"),
        ({"preset": "kimi", "endpoint": "code"}, "coding"),
        ({"preset": "kimi", "region": "cn"}, "china"),
        ({"preset": "kimi", "endpoint": "custom"}, "base_url"),
        ({"preset": "openai", "endpoint": "coding"}, "kimi or zai"),
        ({"preset": "ollama", "context_tokens": 0}, "context_tokens"),
    ],
)
def test_a_wrong_choice_gets_one_sentence(rebut, table, word):
    configure({"main": table})
    one_sentence(rebut("allow", "main"), word)
