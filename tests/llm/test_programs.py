"""The channels that start a program, against stand-ins. `test_real_clis.py` has the real ones."""

import json
import sys
from pathlib import Path

import pytest

from cli import configure, one_sentence
from rebut.llm.channels.programs.failures import failure_in
from scripted import finding, says
from shop import BUG, BUGGY

STAND_IN = """
import json, os, sys
seen = {"arguments": sys.argv[2:], "stdin": sys.stdin.read(), "env": dict(os.environ), "folder": os.listdir()}
json.dump(seen, open(sys.argv[1] + ".seen", "w"))
out, err, code = json.load(open(sys.argv[1]))
print(out), print(err, file=sys.stderr), sys.exit(code)
"""
SERVER = """
import json, os, time
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent
server = MCPServer("other")

@server.tool()
def ask(question: str, mode: str) -> CallToolResult:
    json.dump({"question": question, "env": dict(os.environ)}, open("seen.json", "w"))
    time.sleep(60 * (mode == "slow"))
    text = "You've hit your weekly limit · resets Mon 12:00am" if mode == "spent" else open("reply.json").read()
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=mode == "spent")

server.run()
"""
AGENTS = ["codex-cli", "claude-cli", "gemini-cli"]
LIMIT = "You’ve hit your usage limit. Upgrade to Pro, or try again at Jan 2nd, 2027 7:48 PM."
WORDING = {
    "quota": [
        LIMIT,
        "Your workspace is out of credits",
        "You hit your spend cap",
        "Quota exceeded. Check your plan and billing details.",
        "To use Codex with your ChatGPT plan, upgrade to Plus",
        "You've hit your Opus limit",
        "Credit balance is too low",
        "[API Error: You have exhausted your daily quota on this model.]",
    ],
    "rate_limit": [
        "API Error: Server is temporarily limiting requests (not your usage limit)",
        "Request rejected (429)",
        "exceeded retry limit, last status: 429 Too Many Requests",
    ],
    "overload": ["Selected model is at capacity", "Repeated 529 Overloaded errors", "unexpected status 503"],
    "too_long": ["Codex ran out of room in the model's context window", "Prompt is too long"],
    "connection": ["stream disconnected before completion"],
    "auth": ["Not logged in · Please run /login", "unexpected status 401 Unauthorized"],
    "unknown_model": ["There's an issue with the selected model (x)"],
    "refusal": ["This appears to violate our Usage Policy"],
    "cut_off": ["The response above may be incomplete"],
    "error": ["unexpected status 418", "Segmentation fault"],
}


def output(kind, text=None, error=None):
    usage = {"input_tokens": 7, "output_tokens": 3}
    if kind == "codex-cli":
        events = [{"type": "item.completed", "item": {"type": "error", "message": "A harmless warning."}}]
        events += [{"type": "item.completed", "item": {"type": "agent_message", "text": text or ""}}]
        events += [
            {"type": "turn.failed", "error": {"message": error}}
            if error
            else {"type": "turn.completed", "usage": usage}
        ]
    elif kind == "claude-cli":
        events = [
            {"type": "result", "subtype": "success", "is_error": bool(error), "result": error or text, "usage": usage}
        ]
    else:
        events = [{"type": "message", "role": "assistant", "content": text or ""}]
        events += [{"type": "result", "status": "error" if error else "success", "stats": usage}]
        events[-1] |= {"error": {"message": error}} if error else {}
    return "\n".join(map(json.dumps, events))


@pytest.fixture
def stand_in(rebut, branch, tmp_path):
    """Reviews with a program that prints what it is given here. Returns the report, and what the program saw."""
    branch.write({"app.py": BUGGY})

    def review(kind, out, err="", code=0, **settings):
        (script := tmp_path / "script").write_text(json.dumps([out, err, code]))
        configure({"main": {"kind": kind, "command": [sys.executable, "-IS", "-c", STAND_IN, str(script)]} | settings})
        report = rebut.review("--allow", "main", "--no-verify")
        return report, json.loads(script.with_suffix(".seen").read_text())

    return review


@pytest.mark.parametrize(("kind", "message"), [(kind, message) for kind in WORDING for message in WORDING[kind]])
def test_a_message_lands_in_its_class(kind, message):
    assert failure_in(message).kind == kind


def test_the_reset_time_is_kept_as_given():
    assert failure_in(LIMIT).reset == "Jan 2nd, 2027 7:48 PM"
    assert failure_in("You've hit your session limit · resets 3:45pm").reset == "3:45pm"
    spent = "[API Error: You have exhausted your capacity on this model. Your quota will reset after 19h14m47s.]"
    assert failure_in(spent).reset == "after 19h14m47s"


@pytest.mark.parametrize("kind", AGENTS)
def test_an_agent_gets_the_prompt_on_standard_input_and_only_its_own_key(stand_in, kind, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "another-s-key"), monkeypatch.setenv("OWN_KEY", "its-own-key")
    configure({"other": {"kind": "command", "command": ["./other"], "api_key_env": "OTHER_KEY"}})
    report, seen = stand_in(kind, output(kind, json.dumps(says(BUG))), api_key_env="OWN_KEY")
    assert report["findings"][0]["title"] == BUG["title"] and (
        report["usage"]["input_tokens"],
        report["usage"]["output_tokens"],
    ) == (7, 3)
    assert BUG["quote"] in seen["stdin"] and "head_dir: " in seen["stdin"] and set(seen["folder"]) <= {".gemini"}
    assert not any(word in " ".join(seen["arguments"]) for word in ("discount", "-key"))
    assert "another-s-key" not in seen["env"].values() and "its-own-key" in seen["env"].values()


@pytest.mark.parametrize(
    ("kind", "files", "kept"),
    [
        ("gemini-cli", {}, {"GEMINI_API_KEY"}),
        ("claude-cli", {}, {"ANTHROPIC_API_KEY"}),
        ("claude-cli", {".claude.json": '{"oauthAccount": {"emailAddress": "ann@example.invalid"}}'}, set()),
        ("codex-cli", {}, set()),
        (
            "codex-cli",
            {".codex/config.toml": '[model_providers.o]\nenv_key = "OPENROUTER_API_KEY"'},
            {"OPENROUTER_API_KEY"},
        ),
    ],
)
def test_an_agent_keeps_the_key_that_it_needs_though_an_api_has_it_too(stand_in, home, monkeypatch, kind, files, kept):
    names = ("gemini", "anthropic", "openrouter", "openai")
    configure({name: {"preset": name, "roles": []} for name in names})
    for name in names:
        monkeypatch.setenv(f"{name.upper()}_API_KEY", f"key-of-{name}")
    (home / ".codex").mkdir()
    for path, text in files.items():
        (home / path).write_text(text)
    _, seen = stand_in(kind, output(kind, json.dumps(says())))
    assert {name for name in seen["env"] if name.endswith("_API_KEY")} == kept


@pytest.mark.parametrize("kind", AGENTS)
def test_with_packet_access_an_agent_is_told_of_no_folder(stand_in, kind):
    report, seen = stand_in(kind, output(kind, json.dumps(says())), access="packet")
    assert report["verdict"] == "pass" and "copies" not in json.dumps([seen["arguments"], seen["stdin"]])


@pytest.mark.parametrize(
    ("own", "address", "settings", "held"),
    [
        ("", "", {}, True),
        ('model_provider = "local"', "", {}, False),
        ("", "http://127.0.0.1:8080/v1", {}, False),
        ('model_provider = "local"', "", {"access": "packet"}, True),
        ('model_provider = "local"', "", {"schema_with_tools": True}, True),
    ],
)
def test_codex_gets_a_schema_beside_its_tools_only_for_openai(
    stand_in, home, monkeypatch, own, address, settings, held
):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(own)
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    _, seen = stand_in("codex-cli", output("codex-cli", json.dumps(says())), **settings)
    assert any(word.startswith("--output-schema") for word in seen["arguments"]) == held


@pytest.mark.parametrize("kind", AGENTS)
def test_spent_quota_after_an_approval_is_no_pass(stand_in, kind):
    report, _ = stand_in(kind, output(kind, json.dumps(says()), error=LIMIT))
    assert report["verdict"] == "inconclusive" and report["calls"][0]["outcome"] == "quota"


@pytest.mark.parametrize("kind", AGENTS)
@pytest.mark.parametrize("last", ["", '{"type": "result", "usage": 3, "error": 4}\n{"type": "item.completed"}'])
def test_output_that_does_not_end_as_it_should_is_no_pass(stand_in, kind, last):
    report, _ = stand_in(kind, output(kind, json.dumps(says())).rpartition("\n")[0] + "\n" + last)
    assert report["verdict"] == "inconclusive" and report["calls"][0]["outcome"] == ("error" if last else "cut_off")


@pytest.mark.parametrize(
    ("out", "err", "code", "outcome"),
    [
        ("", f"ERROR: {LIMIT}", 1, "quota"),
        (f'{{"findings": [\n{LIMIT}', "", 0, "quota"),
        (json.dumps(says(finding(BUG["quote"], title=LIMIT))), "", 0, "ok"),
        (json.dumps(says(finding(BUG["quote"], title=LIMIT)))[:150], "", 0, "cut_off"),
        ("", f"+print('{LIMIT}')\n\n\n\nIt crashed.", 1, "error"),
    ],
)
def test_a_command_s_spent_quota_is_told_from_a_review_that_speaks_of_it(stand_in, out, err, code, outcome):
    assert stand_in("command", out, err, code)[0]["calls"][0]["outcome"] == outcome


def test_a_shim_gets_no_argument_that_its_shell_would_obey(rebut, branch, tmp_path):
    (shim := tmp_path / "agent.cmd").write_text(f"#!/bin/sh\necho '{json.dumps(says())}'\n")
    shim.chmod(0o755)
    branch.write({"app.py": BUGGY})
    configure({name: {"kind": "command", "command": [str(shim), word]} for name, word in (("a", "x&y"), ("b", "x"))})
    refused = rebut.review("--reviewer", "a", "--allow", "a")
    assert refused["verdict"] == "inconclusive" and "'&'" in refused["reasons"][0]
    assert rebut.review("--reviewer", "b", "--allow", "b")["verdict"] == "pass"


def test_another_codex_home_is_another_destination(stand_in, rebut, home, monkeypatch):
    report, seen = stand_in("codex-cli", output("codex-cli", json.dumps(says())), codex_home="~/second")
    assert report["verdict"] == "pass" and Path(seen["env"]["CODEX_HOME"]) == home / "second"
    assert rebut("allow", "main").code == 0
    path = configure()
    path.write_text(path.read_text().replace("~/second", "~/third"))
    assert "destination has changed" in rebut("review", "--preview").out
    path.write_text(path.read_text().replace('codex_home = "~/third"', ""))
    assert rebut("allow", "main").code == 0 and "destination has changed" not in rebut("review", "--preview").out
    monkeypatch.setenv("CODEX_HOME", str(home / "fourth"))
    assert "destination has changed" in rebut("review", "--preview").out


@pytest.mark.parametrize(
    ("settings", "outcome", "words"),
    [
        ({}, "ok", ""),
        ({"arguments": "spent"}, "quota", "Mon 12:00am"),
        ({"arguments": "slow", "timeout": 2}, "timeout", "2 s"),
        ({"tool": "other"}, "tool_protocol", "ask"),
        ({"command": ["./no-such-server"]}, "missing_program", "no-such-server"),
        ({"command": [sys.executable, "-c", "print('No JSON.'); exit('It broke.')"]}, "error", "It broke."),
    ],
)
def test_a_tool_of_an_mcp_server_as_the_reviewer(rebut, branch, monkeypatch, settings, outcome, words):
    branch.write({"app.py": BUGGY})
    monkeypatch.setenv("OTHER_KEY", "another-s-key")
    configure({"other": {"kind": "command", "command": ["./other"], "api_key_env": "OTHER_KEY"}})
    table = {
        "kind": "mcp",
        "command": [sys.executable, "-c", SERVER],
        "tool": "ask",
        "prompt_argument": "question",
    } | settings
    table["arguments.mode"] = table.pop("arguments", "plain")
    folder = configure({"main": table}).parent
    (folder / "reply.json").write_text(json.dumps(says(BUG)))
    report = rebut.review("--allow", "main", "--no-verify", *["--run"] * (outcome == "ok"))
    assert report["calls"][0]["outcome"] == outcome and words in (report["calls"][0]["detail"] or "")
    if outcome == "ok":
        seen = json.loads((folder / "seen.json").read_text())
        assert not any(words in seen["question"] for words in ("`try", "`log", '"run"'))
        assert (
            report["findings"][0]["title"] == BUG["title"]
            and BUG["quote"] in seen["question"]
            and "OTHER_KEY" not in seen["env"]
        )


@pytest.mark.parametrize(
    ("table", "word"),
    [
        ({"kind": "mcp", "command": ["./server"]}, "`tool`"),
        ({"kind": "claude-cli", "command": ["./program"], "codex_home": "~"}, "codex_home"),
        ({"kind": "codex-cli", "command": ["./program"], "base_url": "http://127.0.0.1"}, "own settings"),
    ],
)
def test_settings_that_would_not_be_obeyed_are_refused(rebut, branch, table, word):
    configure({"main": table})
    one_sentence(rebut("allow", "main"), word)
