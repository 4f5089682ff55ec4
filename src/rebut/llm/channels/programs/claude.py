"""`claude -p`, with no customisation and only the tools that read, and rebut's own."""

import json
import os
import re
from pathlib import Path
from typing import Any

from rebut.llm.channels.programs import agent, process
from rebut.llm.channels.programs.failures import exited, failure_in
from rebut.llm.request import Envelope, Failure, Reply
from rebut.messages import Message

_FLAGS = "--print --output-format=json --strict-mcp-config --permission-mode=dontAsk --no-session-persistence"
_CONNECTS = re.compile(r"env|effortLevel|(model|aws|gcp|forceLogin)\w*|\w+Helper")
_WITH_SERVER = {
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "MCP_TIMEOUT": str(agent.START_SECONDS * 1000),
    "MCP_CONNECT_TIMEOUT_MS": str(agent.START_SECONDS * 1000),
    "MCP_TOOL_TIMEOUT": str(agent.CALL_SECONDS * 1000),
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": str(agent.CALL_SECONDS * 1000),
    "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0",
}
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")

wire = agent.wire


def send(envelope: Envelope) -> Reply:
    arguments = [*_FLAGS.split(), *agent.model_of(envelope), f"--tools={'Read,Grep,Glob' if envelope.folders else ''}"]
    arguments += [f"--add-dir={path}" for path in envelope.folders.values()]
    if envelope.schema:
        arguments.append(f"--json-schema={json.dumps(envelope.schema)}")
    # It would otherwise attach any file that the reviewed text names after an @.
    env = agent.environment_of(envelope, ["CLAUDE_CODE_OAUTH_TOKEN"] if _has_login() else None) | {
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"
    }
    if envelope.provider.effort:
        # The variable outranks `--effort` and its settings.
        env["CLAUDE_CODE_EFFORT_LEVEL"] = envelope.provider.effort
    # By default it takes minutes to report a bad key.
    env.setdefault("CLAUDE_CODE_MAX_RETRIES", "2")
    with agent.empty_folder() as folder:
        if server := agent.tool_server(envelope):
            arguments += _with_server(server, folder, env)
            env |= _WITH_SERVER
        else:
            # It keeps a subscription's login, which `--bare` does not.
            arguments += ["--safe-mode", "--disallowedTools=mcp__*"]
        return _reply(process.run(envelope, arguments, wire(envelope), folder, env))


def _has_login() -> bool:
    """A key would take the place of a subscription, and be paid for by the token."""
    file = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    try:
        return bool(os.environ.get("CLAUDE_CODE_OAUTH_TOKEN") or json.loads(file.read_bytes())["oauthAccount"])
    except (OSError, KeyError, TypeError, ValueError):
        return False


def _with_server(server: dict[str, Any], folder: Path, env: dict[str, str]) -> list[str]:
    """`--safe-mode` would drop rebut's server too. So no settings are loaded, but those that say how to connect."""
    file = Path(env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")
    try:
        own = dict(json.loads(file.read_bytes().strip() or b"{}")) if file.exists() else {}
    except (OSError, TypeError, ValueError) as error:
        raise Failure("error", Message("channel.unreadable-settings", file=file, error=error)) from None
    kept = {key: value for key, value in own.items() if _CONNECTS.fullmatch(key)}
    (settings := folder.with_name("settings.json")).write_text(json.dumps(kept | {"disableAllHooks": True}))
    servers = {"mcpServers": {agent.SERVER: server | {"alwaysLoad": True}}}
    (config := folder.with_name("mcp.json")).write_text(json.dumps(servers))
    off = ["--setting-sources=", "--disable-slash-commands"]
    return [*off, f"--settings={settings}", f"--mcp-config={config}", f"--allowedTools=mcp__{agent.SERVER}"]


@agent.understood()
def _reply(ended: process.Ended) -> Reply:
    results = [event for event in agent.events(ended.out) if event.get("type") == "result"]
    if not results and ended.code:
        raise exited(ended, Reply(process.bounded(ended.out)))
    if not results:
        raise Failure("cut_off", Message("channel.no-result"))
    result = results[-1]
    reply = Reply(
        input_tokens=agent.tokens(result.get("usage"), *_INPUT),
        output_tokens=agent.tokens(result.get("usage"), "output_tokens"),
    )
    if ended.code or result.get("is_error") or result.get("subtype") != "success":
        message = result.get("result") or " ".join(result.get("errors") or [result["subtype"]])
        status = result.get("api_error_status")
        raise failure_in(f"{message}\n(status {status})" if status else message, reply)
    # A success may lack the structured reply. Its text then has to stand the test that any reply does.
    structured = result.get("structured_output")
    reply.text = process.bounded(json.dumps(structured, ensure_ascii=False) if structured else result.get("result", ""))
    return reply
