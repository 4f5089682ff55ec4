"""The Gemini CLI, under a policy that denies every tool but those that read, and rebut's own."""

import json
from typing import Any

from rebut.llm.channels.programs import agent, process
from rebut.llm.channels.programs.failures import exited, failure_in
from rebut.llm.request import Envelope, Failure, FailureKind, Reply
from rebut.messages import Message

# The folder that is trusted is the empty one. No server or extension has the name `none`.
_FLAGS = "--output-format=stream-json --approval-mode=default --skip-trust --extensions=none"
# Its own read-only mode will not do: without a terminal, it approves leaving that mode.
_DENY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 998\n'
_READ = (
    '[[rule]]\ntoolName = ["read_file", "list_directory", "glob", "grep_search"]\ndecision = "allow"\npriority = 999\n'
)
_OURS = f'[[rule]]\nmcpName = "{agent.SERVER}"\ntoolName = "*"\ndecision = "allow"\npriority = 999\n'
# Its own code for a missing login, and the HTTP statuses that it exits with, which its messages leave out.
_EXITS: dict[int, FailureKind] = {41: "auth", 401 % 256: "auth", 403 % 256: "auth", 404 % 256: "unknown_model"}
_EXITS |= {429 % 256: "rate_limit", 500 % 256: "overload", 503 % 256: "overload"}


def wire(envelope: Envelope) -> bytes:
    """It takes what follows a bare @ for a file to attach, and rewrites the text around it."""
    text = agent.wire(envelope)
    note = b"\n\nEach at sign above has had a backslash put before it. That is not in the files: quote without it."
    return text.replace(b"@", b"\\@") + note if b"@" in text else text


def send(envelope: Envelope) -> Reply:
    with agent.empty_folder() as folder:
        (policy := folder.with_name("policy.toml")).write_text(_DENY + _READ + _OURS * bool(envelope.tools_file))
        # The first is ignored where an administrator has set policies; the second then replaces the user's own.
        arguments = [*_FLAGS.split(), f"--admin-policy={policy}", f"--policy={policy}", *agent.model_of(envelope)]
        arguments += [f"--include-directories={path}" for path in envelope.folders.values()]
        env, server = agent.environment_of(envelope), agent.tool_server(envelope)
        if settings := _settings(server, envelope.provider.effort):
            (folder / ".gemini").mkdir()
            (folder / ".gemini/settings.json").write_text(json.dumps(settings))
            env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        arguments.append(f"--allowed-mcp-server-names={agent.SERVER if server else 'none'}")
        return _reply(process.run(envelope, arguments, wire(envelope), folder, env))


def _settings(server: dict[str, Any], effort: str | None) -> dict[str, Any]:
    """For what it has no option for."""
    settings: dict[str, Any] = {}
    if server:
        settings["mcpServers"] = {agent.SERVER: server | {"timeout": agent.CALL_SECONDS * 1000}}
    if effort:
        config = {"generateContentConfig": {"thinkingConfig": {"thinkingLevel": effort.upper()}}}
        settings["modelConfigs"] = {"customOverrides": [{"match": {"overrideScope": "core"}, "modelConfig": config}]}
    return settings


@agent.understood()
def _reply(ended: process.Ended) -> Reply:
    reply, status, failed = Reply(), None, ""
    for event in agent.events(ended.out):
        kind = event.get("type")
        if kind == "message" and event.get("role") == "assistant":
            reply.text = process.bounded(reply.text + event["content"])
        elif kind == "tool_use":
            reply.text = ""
        elif kind == "error":
            failed = event["message"]
        elif kind == "result":
            status, failed = event["status"], event.get("error", {}).get("message", failed)
            reply.input_tokens = agent.tokens(event.get("stats"), "input_tokens")
            reply.output_tokens = agent.tokens(event.get("stats"), "output_tokens")
    if status == "success" and not ended.code:
        return reply
    failure = failure_in(failed, reply) if failed else exited(ended)
    if failure.kind == "error":
        failure.kind = _EXITS.get(ended.code, "error")
    raise failure if failed or ended.code else Failure("cut_off", Message("channel.no-result"), reply)
