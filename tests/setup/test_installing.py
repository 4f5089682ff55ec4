import json
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cli import configure, one_sentence
from rebut.config import jsonc

GEMINI = (
    '\ufeff// Mine.\r\n{\r\n\t"theme": "café // dark", /* for now */\r\n\t"hooks": {\r\n\t\t"AfterAgent": [\r\n'
    '\t\t\t{"hooks": [{"type": "command", "command": "say done"}]} // loud\r\n\t\t]\r\n\t}\r\n}'
)
THEIRS = {
    ".gemini/settings.json": GEMINI,
    ".claude/settings.json": '{"model":"m","hooks":{"Stop":[]}}',
    ".claude.json": '{\n    "mcpServers": {\n        "other": {"command": "x"}\n    },\n    "n": 1.50\n}\n',
    ".codex/config.toml": '# Mine.\r\nmodel = "m"\r\n\r\n[mcp_servers.other]\r\ncommand = "x"  # keep',
}
AGENTS = ("claude", "codex", "gemini")


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def snapshot(home):
    paths = (path for path in home.rglob("*") if not path.is_relative_to(home / "rebut"))
    return {str(path.relative_to(home)): path.is_file() and path.read_bytes() for path in paths}


def actions(result):
    return [change["action"] for change in result.json["changes"]]


@pytest.mark.parametrize("theirs", [{}, THEIRS], ids=["new", "existing"])
def test_installing_twice_changes_nothing_and_uninstalling_restores_every_byte(rebut, home, theirs):
    put(home, theirs)
    before = snapshot(home)
    for agent in AGENTS:
        assert "Would add the skill" in rebut("install", agent, "--hook", "--dry-run").out
    assert snapshot(home) == before
    for agent in AGENTS:
        assert actions(rebut("install", agent, "--hook", "--format=json")) == ["add"] * 4
    installed = snapshot(home)
    for agent in AGENTS:
        assert actions(rebut("install", agent, "--hook", "--format=json")) == ["keep"] * 4
    assert "Would remove" in rebut("uninstall", "--dry-run").out and snapshot(home) == installed
    assert actions(rebut("uninstall", "--format=json")) == ["remove"] * 12
    assert snapshot(home) == before


def test_each_agent_gets_its_own_form_beside_what_it_had(rebut, home):
    put(home, THEIRS)
    configure({"main": {"kind": "openai", "base_url": "https://x.invalid", "model": "m", "api_key_env": "MAIN_KEY"}})
    configure({"gate": {"preset": "ollama", "header_envs": {"X-Team": "TEAM"}}, "cli": {"kind": "gemini-cli"}})
    keys = ["MAIN_KEY", "TEAM", "GEMINI_API_KEY", "GOOGLE_API_KEY", "GITHUB_TOKEN", "GITLAB_TOKEN"]
    for agent in AGENTS:
        rebut("install", agent, "--hook")
    servers = json.loads((home / ".claude.json").read_text())["mcpServers"]
    assert servers["other"] and servers["rebut"]["command"] == sys.executable and servers["rebut"]["args"][-1] == "mcp"
    passed = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["rebut"]["env_vars"]
    assert {*keys, "https_proxy", "NO_PROXY", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "GEMINI_CLI_HOME"} <= set(passed)
    text = (home / ".gemini/settings.json").read_bytes().decode()
    assert "/* for now */" in text and ", // loud\r\n" in text and "\n" not in text.replace("\r\n", "")
    gemini = jsonc.loads(text[1:])
    assert gemini["mcpServers"]["rebut"]["env"] == {name: f"${name}" for name in keys}
    assert [group["hooks"][0].get("timeout") for group in gemini["hooks"]["AfterAgent"]] == [None, 120_000]
    for name in (".claude/settings.json", ".codex/hooks.json"):
        assert set(json.loads((home / name).read_text())["hooks"]) == {"UserPromptSubmit", "Stop"}
    for folder in (".claude", ".agents", ".gemini"):
        assert "name: rebut" in (home / folder / "skills/rebut/SKILL.md").read_text(encoding="utf-8")


def test_installing_allows_no_provider_and_adds_no_hook_unasked(rebut, home, branch, add_model):
    model = add_model("main", allow=False)
    rebut("install", "claude")
    branch.write({"app.py": "X = 1\n"})
    assert rebut.review()["verdict"] == "inconclusive" and not model.requests
    assert not (home / ".claude/settings.json").exists()


@pytest.mark.parametrize(
    ("agent", "name", "text", "cause"),
    [
        ("claude", ".claude/settings.json", '{"a": 1,}', "not valid JSON"),
        ("claude", ".claude/settings.json", "// no comments here\n{}", "not valid JSON"),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": {}}}', "`hooks.Stop` is not a list"),
        ("gemini", ".gemini/settings.json", "[]", "top level"),
        ("codex", ".codex/config.toml", "model = ", "not valid TOML"),
        ("codex", ".codex/config.toml", "mcp_servers = {}", "inline table"),
    ],
)
def test_a_file_that_cannot_be_merged_stops_all_writing(rebut, home, agent, name, text, cause):
    put(home, {name: text})
    before = snapshot(home)
    one_sentence(rebut("install", agent, "--hook"), name, cause)
    assert snapshot(home) == before


def test_a_linked_private_file_stays_so(rebut, home):
    put(home, {"dotfiles/claude.json": "{}"})
    (home / "dotfiles/claude.json").chmod(0o600)
    (home / ".claude.json").symlink_to("dotfiles/claude.json")
    rebut("install", "claude")
    assert (home / ".claude.json").is_symlink() and (home / ".claude.json").stat().st_mode & 0o777 == 0o600
    assert "rebut" in (home / "dotfiles/claude.json").read_text()


def test_the_agents_own_variables_say_where_its_settings_are(rebut, home, monkeypatch):
    for variable, agent in zip(("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"), AGENTS, strict=True):
        monkeypatch.setenv(variable, str(home / "elsewhere"))
        rebut("install", agent)
    assert {"elsewhere/.claude.json", "elsewhere/config.toml", "elsewhere/.gemini/settings.json"} < set(snapshot(home))


def test_a_project_install_says_that_it_is_a_change_and_names_no_local_path(rebut, home, branch):
    rebut("install", "claude")
    mine = snapshot(home)
    said = rebut("install", "claude", "--hook", "--project").out
    assert "show up as a change" in said and ".mcp.json" in said
    assert json.loads((branch.root / ".mcp.json").read_text())["mcpServers"]["rebut"]["command"] == "rebut"
    rebut("uninstall", "claude", "--project")
    assert branch.git("status", "--porcelain") == "" and snapshot(home) == mine
    one_sentence(rebut("install", "claude", "--project", cwd=home), "not in a git repository")


def test_what_rebut_wrote_is_renewed(rebut, home, monkeypatch):
    before = snapshot(home)
    rebut("install", "codex", "--hook")
    monkeypatch.setattr(sys, "executable", "/new place/python")
    assert actions(rebut("install", "codex", "--hook", "--format=json")) == ["keep", "renew", "renew", "renew"]
    (group,) = json.loads((home / ".codex/hooks.json").read_text())["hooks"]["Stop"]
    assert group["hooks"][0]["command"] == "'/new place/python' -P -m rebut hook codex"
    rebut("uninstall", "codex")
    assert snapshot(home) == before


def test_what_the_user_changed_is_left_and_named(rebut, home):
    rebut("install", "codex", "--hook")
    skill, config, hooks = (
        home / name for name in (".agents/skills/rebut/SKILL.md", ".codex/config.toml", ".codex/hooks.json")
    )
    skill.write_text("Mine now.")
    config.write_text(config.read_text() + "enabled = false\n")
    hooks.write_text(hooks.read_text().replace('"timeout": 120', '"timeout": 5', 1))
    assert actions(rebut("install", "codex", "--hook", "--format=json")) == ["leave", "leave", "leave", "keep"]
    assert rebut("uninstall", "codex").out.count("changed since") == 3
    assert skill.read_text() == "Mine now." and "enabled = false" in config.read_text()
    assert list(json.loads(hooks.read_text())["hooks"]) == ["UserPromptSubmit"]


def test_settings_and_records_go_only_with_purge(rebut, home, branch, model):
    branch.write({"app.py": "X = 1\n"})
    rebut.review()
    rebut("install", "gemini")
    put(home, {"rebut/notes.txt": "Not rebut's."})
    rebut("uninstall")
    rebut("uninstall", "--purge", "--dry-run")
    one_sentence(rebut("uninstall", "gemini", "--purge"), "alone")
    assert rebut.gate()["verdict"] == "pass" and (home / "rebut/config.toml").exists()
    rebut("uninstall", "--purge")
    assert [path.name for path in (home / "rebut").iterdir()] == ["notes.txt"]


GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' // a "b", }\n', " /* ], */ "])
VALUES = st.recursive(st.integers() | st.text('/*"\\,}é', max_size=4), lambda inner: st.lists(inner, max_size=2))


@given(st.dictionaries(st.sampled_from("abc"), VALUES), VALUES, st.data())
def test_an_edit_touches_one_member_and_no_comment(members, value, data):
    gap = lambda: data.draw(GAPS)  # noqa: E731
    rows = [f'{gap()}"{key}": {json.dumps(item)}{gap()}' for key, item in members.items()]
    text = f"{gap()}{{{','.join(rows)}{gap()}}}{gap()}"
    edited = jsonc.add(text, [], "new", value)
    assert jsonc.loads(edited) == members | {"new": value}
    for key in (*members, "new"):
        less = jsonc.remove(edited, [], key)
        assert jsonc.loads(less) == {k: v for k, v in (members | {"new": value}).items() if k != key}
        assert [less.count(comment) for comment in ("// a", "/* ]")] == [text.count("// a"), text.count("/* ]")]
