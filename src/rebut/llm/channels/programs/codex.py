"""`codex exec`, in its read-only sandbox."""

import json
import os
import re
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from rebut.config.kinds import KINDS
from rebut.config.provider import Provider
from rebut.llm.channels.programs import agent, process
from rebut.llm.channels.programs.failures import exited, failure_in
from rebut.llm.request import Envelope, Failure, Reply
from rebut.messages import Message

_FLAGS = "exec --json --skip-git-repo-check --ephemeral --ignore-rules"
# Features that act outside the sandbox. Settings turn them off, since `--disable` refuses a name it does not know.
_FEATURES = "hooks apps plugins remote_plugin browser_use computer_use image_generation multi_agent daemon_auto_start"
_SETTINGS = [
    'approval_policy="never"',
    'default_permissions="rebut"',
    'sandbox_mode="read-only"',
    "project_doc_max_bytes=0",
    'web_search="disabled"',
    "notify=[]",
    'shell_environment_policy.inherit="core"',
    *(f"features.{name}=false" for name in _FEATURES.split()),
    "features.unbounded_connection_retries=false",
]
_NAMES_A_SERVER = re.compile(
    r"--oss|--local-provider|--profile|-p$|(-c|--config=)?(model_provider|openai_base_url|profile)"
)

wire = agent.wire


def send(envelope: Envelope) -> Reply:
    home = envelope.settings_folder / (envelope.provider.account["CODEX_HOME"] or Path.home() / ".codex")
    own = _own_settings(home)
    env = agent.environment_of(envelope, _key_variables(own))
    if envelope.provider.codex_home or "CODEX_HOME" in env:
        env["CODEX_HOME"] = str(home)
    settings = [*_SETTINGS, _servers(own, agent.tool_server(envelope)), _readable(envelope)]
    if envelope.provider.effort:
        settings.append(f"model_reasoning_effort={_quoted(envelope.provider.effort)}")
    if not envelope.folders:
        settings += ["features.shell_tool=false", "features.view_image=false"]
    with agent.empty_folder() as folder:
        arguments = [*_FLAGS.split(), *agent.model_of(envelope), *(f"--config={setting}" for setting in settings)]
        if envelope.schema and (not envelope.folders or _takes_schema_with_tools(envelope.provider, own)):
            (file := folder.with_name("schema.json")).write_text(json.dumps(envelope.schema))
            arguments.append(f"--output-schema={file}")
        return _reply(process.run(envelope, [*arguments, "-"], wire(envelope), folder, env))


def _readable(envelope: Envelope) -> str:
    """Plain read-only would expose the whole disk, and so the unmasked project. Codex must read its own files too."""
    program = Path(process.program_of(envelope)).resolve()
    installed = next((folder for folder in reversed(program.parents) if folder.name == "node_modules"), program)
    paths = dict.fromkeys([":minimal", str(installed), *_shells(), *envelope.folders.values()])
    return "permissions.rebut.filesystem={" + ",".join(f'{_quoted(path)}="read"' for path in paths) + "}"


def _shells() -> list[str]:
    """It runs each command in one of these, which Homebrew or Nix put outside the system's folders."""
    found = filter(None, map(shutil.which, [os.environ.get("SHELL") or "sh", "bash", "zsh", "sh"]))
    return [path for path in found if Path(path).is_absolute() and not path.startswith(("/bin/", "/usr/bin/"))]


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _own_settings(home: Path) -> dict[str, Any]:
    file = home / "config.toml"
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except (OSError, ValueError) as error:
        raise Failure("error", Message("channel.unreadable-settings", file=file, error=error)) from None


def _key_variables(own: dict[str, Any]) -> list[str]:
    """The usual one, and those that its settings name for other servers."""
    names = list(KINDS["codex-cli"].key_variables)
    # It reports a malformed table itself.
    with suppress(AttributeError):
        for server in own.get("model_providers", {}).values():
            names += map(str, [server.get("env_key", ""), *server.get("env_http_headers", {}).values()])
    return names


def _takes_schema_with_tools(provider: Provider, own: dict[str, Any]) -> bool:
    """Codex passes the schema on beside its tools, to OpenAI unless a setting or an option names another server."""
    if provider.schema_with_tools is not None:
        return provider.schema_with_tools
    elsewhere = own.get("model_provider", "openai") != "openai" or own.keys() & {"openai_base_url", "profile"}
    options = any(_NAMES_A_SERVER.match(word) for word in provider.command[1:])
    return not (elsewhere or options or provider.account["OPENAI_BASE_URL"])


def _servers(own: dict[str, Any], tools: dict[str, Any]) -> str:
    """The user's MCP servers run outside the sandbox. Settings are merged, so each has to be turned off by name."""
    servers = dict.fromkeys(own.get("mcp_servers", {}), "enabled=false")
    if tools:
        limits = {"startup_timeout_sec": agent.START_SECONDS, "tool_timeout_sec": agent.CALL_SECONDS}
        table = tools | limits | {"enabled": True, "required": True, "default_tools_approval_mode": "approve"}
        servers[agent.SERVER] = ",".join(f"{key}={_quoted(value)}" for key, value in table.items())
    return "mcp_servers={" + ",".join(f"{_quoted(name)}={{{keys}}}" for name, keys in servers.items()) + "}"


def _never_ran(command: dict[str, Any]) -> bool:
    """101 is a panic of its sandbox's helper; with 126 and 127 a shell says that it could start no program."""
    refused = command["aggregated_output"].startswith(("bwrap: ", "sandbox-exec: "))
    return bool(refused) or command.get("exit_code") in (101, 126, 127)


@agent.understood()
def _reply(ended: process.Ended) -> Reply:
    reply, completed, failed = Reply(), False, ""
    commands: list[dict[str, Any]] = []
    for event in agent.events(ended.out):
        kind = event.get("type")
        if kind == "item.completed" and event["item"].get("type") == "agent_message":
            reply.text = process.bounded(event["item"]["text"])
        elif kind == "item.completed" and event["item"].get("type") == "command_execution":
            commands.append(event["item"])
        elif kind == "turn.completed":
            completed = True
            reply.input_tokens = agent.tokens(event.get("usage"), "input_tokens")
            reply.output_tokens = agent.tokens(event.get("usage"), "output_tokens")
        elif kind == "turn.failed":
            raise failure_in(event["error"]["message"], reply)
        elif kind == "error":
            failed = event["message"]
    if commands and all(map(_never_ran, commands)):
        said = commands[0]["aggregated_output"].strip()[:200]
        raise Failure("tool_protocol", Message("channel.sandbox-ran-nothing", said=said), reply)
    if completed and not ended.code:
        return reply
    if failed:
        raise failure_in(failed, reply)
    raise exited(ended) if ended.code else Failure("cut_off", Message("channel.ended-early"), reply)
