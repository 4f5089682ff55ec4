"""`rebut hook`, without typer: each caller's input in, and its own form of answer out."""

import json
import os
import sys
from pathlib import Path

from rebut.cli.looking import usual_lang
from rebut.core.agents import AGENTS
from rebut.core.text import one_line, to_json
from rebut.core.verdict import EXIT_CODES
from rebut.flows.hooks import push, turn
from rebut.flows.workspace import Workspace
from rebut.report.gate import gate_text

CALLERS = (*AGENTS, "git", "pre-commit")
# Claude Code takes 10,000 characters. The next steps come last, so the middle gives way.
_HALF = 4_000


def run_hook(caller: str, arguments: list[str]) -> int:
    if caller == "git":
        return _before_push(next(iter(arguments), "origin"), push.parse_pushes(os.fsdecode(sys.stdin.buffer.read())))
    if caller == "pre-commit":
        # It keeps git's input to itself, and passes on one ref.
        local, remote_ref, remote = (
            os.environ.get(f"PRE_COMMIT_{name}") or "HEAD" for name in ("LOCAL_BRANCH", "REMOTE_BRANCH", "REMOTE_NAME")
        )
        return _before_push(remote, [push.Push(local, os.environ.get("PRE_COMMIT_TO_REF") or local, remote_ref)])
    try:
        _in_agent(caller)
    except Exception as error:
        # Not the usual 2, which would send the agent back to work, or swallow the user's prompt.
        print(one_line(f"rebut: The hook did not run, so nothing was checked ({error})."), file=sys.stderr)
        return 1
    return 0


def _in_agent(name: str) -> None:
    agent, event = AGENTS[name], json.loads(sys.stdin.buffer.read())
    if not isinstance(event, dict) or "hook_event_name" not in event:
        raise ValueError(f"its input is no event of {agent.title}")
    cwd, session = Path(event.get("cwd") or Path.cwd()), f"{name} {event.get('session_id')}"
    if event["hook_event_name"] == agent.turn_begins:
        turn.begin_turn(cwd, session, str(event.get("prompt")))
    elif event["hook_event_name"] == agent.turn_ends and (word := turn.end_turn(cwd, session)):
        text = word.text if len(word.text) <= 2 * _HALF else f"{word.text[:_HALF]}\n[...]\n{word.text[-_HALF:]}"
        print(to_json({"decision": agent.refusal, "reason": text} if word.sends_back else {"systemMessage": text}))


def _before_push(remote: str, pushes: list[push.Push]) -> int:
    code = 0
    with Workspace(Path.cwd()) as ws:
        for ref, report in push.refusals(ws, remote, pushes):
            print(one_line(f"rebut stops the push to {ref}."), file=sys.stderr)
            sys.stderr.write(gate_text(report, usual_lang() or "en"))
            code = code or EXIT_CODES[report.verdict]
    return code
