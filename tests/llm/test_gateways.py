"""Headers, parameters and keys that expire: what is sent, what is masked, and what consent binds to."""

import json
import os
import sys
import tomllib
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from cli import configure, one_sentence
from dialects import DIALECTS
from direct import failure_of, send
from scripted import Model, Stream, finding, says
from shop import BUGGY

TEAM, PASS, CODE = "night-shift-till", "open-sesame-please", "plugh+xyzzy"
ADDED = {"headers": {"X-Team": f"Bearer {TEAM}"}, "header_envs": {"X-Pass": "PASS"}, "query": {"code": CODE}}
GCLOUD = '#!/bin/sh\necho "$@" >> "$0.runs"\necho "token-number-$(grep -c . "$0.runs")"\n'


@pytest.fixture(autouse=True)
def buggy(branch, monkeypatch):
    branch.write({"app.py": BUGGY})
    monkeypatch.setenv("PASS", PASS)


def refusal(status, message):
    return Stream(json.dumps({"error": {"message": message}}), status=status)


def headers_of(request):
    return {name.lower(): value for name, value in request["headers"].items()}


def stored(home):
    files = [file for file in (home / "rebut").rglob("*") if file.is_file() and file.name != "config.toml"]
    return b"".join(file.read_bytes() for file in files).decode(errors="replace")


@pytest.mark.parametrize("kind", DIALECTS)
def test_every_api_gets_the_headers_and_the_query(server, kind):
    settings = ADDED | {"headers": {"Anthropic-Version": "2099-01-01"}, "key_header": "api-key"}
    assert send(server, kind, "Hi", key="the-key", **settings).text == "Hi"
    request = server.requests[-1]
    sent, query = headers_of(request), parse_qs(urlsplit(request["path"]).query)
    assert (sent["anthropic-version"], sent["x-pass"], query["code"]) == ("2099-01-01", PASS, [CODE])
    assert len(sent) == len(request["headers"]) and (kind != "gemini" or query["alt"] == ["sse"])
    assert [name for name, value in sent.items() if "the-key" in value] == ["api-key"]


@pytest.mark.parametrize(
    ("message", "setting"),
    [("This request must include the anthropic-workspace-id header", "`headers`"), ("Missing api-version", "`query`")],
)
def test_a_refusal_names_the_setting(server, message, setting):
    assert setting in str(failure_of(server, "anthropic", refusal(400, message)).detail)


@pytest.mark.parametrize("echo", ["error", "shortened error", "reply"])
def test_their_values_are_masked_like_a_key(rebut, branch, add_model, home, echo):
    model, all_three = add_model("main", "openai", **ADDED), f"{TEAM} and {PASS} and {CODE}"
    branch.write({"notes.txt": f"Ask for {all_three}.\n"})
    model.review = {
        "error": refusal(400, f"No {all_three}"),
        "shortened error": refusal(400, "No. " * 72 + PASS),
        "reply": says(finding("Ask for", "notes.txt", f"It names {all_three}")),
    }[echo]
    commands = ["review", "--preview"], ["review"], ["show", "--raw"], ["allow", "main"], ["status"]
    shown = "".join(result.out + result.err for result in (rebut(*words) for words in commands))
    assert "X-Team, X-Pass, ?code" in shown and "Ask for" in model.requests[0]["raw"]
    assert headers_of(model.requests[0])["x-team"] == f"Bearer {TEAM}"
    for text in (shown, stored(home), *(request["raw"] for request in model.requests)):
        assert not any(value[:10] in text for value in (TEAM, PASS, CODE))


def test_another_program_does_not_get_a_header_s_variable(rebut, add_model, home):
    add_model("main", "openai", allow=False, **ADDED)
    configure({"other": {"kind": "command", "command": ["/bin/sh", "-c", "env > seen"]}})
    rebut.review("--reviewer", "other", "--allow", "other")
    seen = (home / "rebut/seen").read_text()
    assert "HOME=" in seen and PASS not in seen


@pytest.mark.parametrize("value", ["", "two\nlines-of-it"])
def test_nothing_is_sent_without_a_header_s_value(rebut, add_model, monkeypatch, value):
    model = add_model("main", "openai", **ADDED)
    monkeypatch.setenv("PASS", value)
    assert "the variable PASS" in rebut.review()["reasons"][0] and model.requests == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TEAM, "day-shift-till"),
        ('"X-Pass"', '"X-Other"'),
        ('"PASS"', '"HOME"'),
        (CODE, "other"),
        ("query =", "# query ="),
        ("query =", 'proxy = "http://127.0.0.1:PORT"\nquery ='),
        ("query =", 'allow_ranges = ["198.18.0.0/15"]\nquery ='),
        ("query =", 'api_key_command = ["echo", "key"]\nquery ='),
    ],
)
def test_a_change_to_them_voids_consent(rebut, add_model, old, new):
    model, path = add_model("main", "openai", **ADDED), configure()
    path.write_text(path.read_text().replace(old, new.replace("PORT", str(model.port))))
    assert "destination has changed" in rebut.review()["reasons"][0] and model.requests == []


@pytest.mark.parametrize(
    ("table", "word"),
    [
        ({"headers": {f"X-Team: {TEAM}": ""}}, "colon"),
        ({"headers": {"X-Team": f"{TEAM}\r\nX-Other: 1"}}, "one line"),
        ({"headers": {"X-Team": "Bearer $TEAM"}}, "header_envs"),
        ({"headers": {"User-Agent": "another"}}, "only rebut"),
        ({"headers": {"X-Team": TEAM}, "header_envs": {"x-team": "TEAM"}}, "twice"),
        ({"header_envs": {"X-Team": TEAM}}, "not the values"),
        ({"query": {"version": 2}}, "query.version"),
        ({"base_url": "http://127.0.0.1/v1?api-version=1"}, "`query`"),
        ({"key_header": "api-key"}, "api_key_env"),
        ({"api_key_env": "KEY", "api_key_command": ["x"]}, "keep one"),
        ({"max_concurrent": 0}, "max_concurrent"),
        ({"preset": "codex", "headers": {"X-Team": TEAM}}, "only for APIs"),
    ],
)
def test_a_wrong_setting_gets_one_sentence_without_the_value(rebut, table, word):
    configure({"main": {"preset": "ollama"} | table})
    one_sentence(result := rebut("allow", "main"), word)
    assert TEAM not in result.err


@pytest.fixture
def service():
    with closing(Model()) as model:
        yield model


@pytest.fixture
def gcloud(tmp_path, monkeypatch):
    """A stand-in that prints a new token each time."""
    (program := tmp_path / "gcloud").write_text(GCLOUD)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return program


def set_up(rebut, service, preset, path, *more):
    file, url = configure(), f"http://127.0.0.1:{service.port}{path}"
    assert rebut("init", "--preset", preset, "--base-url", url, *more).code == 0
    file.write_text(file.read_text() + 'network = "loopback"\n')


@pytest.mark.parametrize(
    ("preset", "given", "path", "key"),
    [
        ("azure", "/", "/openai/v1/responses", {"api-key": "key-of-azure"}),
        (
            "vertex",
            "/v1/g",
            "/v1/g/models/mine:streamGenerateContent?alt=sse",
            {"authorization": "Bearer token-number-1"},
        ),
        ("lm-studio", "/v1", "/v1/chat/completions", {}),
        ("vllm", "/v1", "/v1/chat/completions", {}),
    ],
)
def test_init_sets_up_a_preset_that_reviews(rebut, service, gcloud, monkeypatch, preset, given, path, key):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "key-of-azure")
    one_sentence(rebut("init", "--preset", preset), "--base-url" if key else "--model")
    set_up(rebut, service, preset, given, "--model", "mine")
    assert rebut.review("--allow", preset)["verdict"] == "pass"
    (request,) = service.requests
    assert request["path"] == path
    assert {name: value for name, value in headers_of(request).items() if "key" in name or "auth" in name} == key


@pytest.mark.parametrize(
    ("preset", "variables", "address"),
    [
        ("azure", {"AZURE_OPENAI_ENDPOINT": "https://shop.invalid/"}, "https://shop.invalid/openai/v1"),
        ("vertex", {}, "https://aiplatform.googleapis.com/v1/projects/shop/locations/global/publishers/google"),
        (
            "vertex",
            {"GOOGLE_CLOUD_LOCATION": "us-east5"},
            "https://us-east5-aiplatform.googleapis.com/v1/projects/shop/",
        ),
    ],
)
def test_init_writes_down_the_address_that_the_environment_gives(rebut, monkeypatch, preset, variables, address):
    for name, value in (variables | {"GOOGLE_CLOUD_PROJECT": "shop"}).items():
        monkeypatch.setenv(name, value)
    file = rebut("init", "--preset", preset, "--format", "json").json["settings"]
    assert tomllib.loads(Path(file).read_text())["providers"][preset]["base_url"].startswith(address)


def test_a_token_is_fetched_only_with_consent_and_anew_once_it_has_expired(rebut, service, gcloud, home):
    set_up(rebut, service, "vertex", "/v1")
    rebut.review(), rebut("review", "--preview", "--allow", "vertex")
    assert not (runs := gcloud.with_suffix(".runs")).exists()
    service.review = [Stream(tools=[("read", {"path": "app.py"})]), refusal(401, "token-number-1 has expired"), says()]
    assert rebut.review("--allow", "vertex")["verdict"] == "pass"
    assert [headers_of(request)["authorization"][-1] for request in service.requests] == ["1", "1", "2"]
    assert runs.read_text() == "auth print-access-token\n" * 2 and "token-number" not in stored(home)


def test_a_token_that_is_refused_twice_is_a_bad_key(rebut, service, gcloud):
    set_up(rebut, service, "vertex", "/v1")
    service.review = refusal(401, "Who are you?")
    assert rebut.review("--allow", "vertex")["calls"][0]["outcome"] == "auth" and len(service.requests) == 2


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["no-such-program"], "cannot be started"),
        ([sys.executable, "-IS", "-c", f"import sys; sys.exit('Log in first, {PASS}')"], "Log in first"),
        (["echo", "Your key is", PASS], "nothing else"),
    ],
)
def test_a_key_command_that_fails_says_why(rebut, add_model, command, words):
    model = add_model("main", "openai", api_key_command=command, **ADDED)
    (call,) = rebut.review()["calls"]
    assert (call["outcome"], model.requests) == ("auth", []) and words in call["detail"] and PASS not in call["detail"]
