"""What the agent CLIs share. Each starts in an empty folder, where there is nothing for it to obey."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rebut.config.kinds import KINDS
from rebut.git.scratch import temporary
from rebut.llm.channels.programs import process
from rebut.llm.pictures import prompt_for_program
from rebut.llm.request import Envelope, Failure
from rebut.llm.tool_command import own_command
from rebut.messages import Message

SERVER = "rebut-tools"
"""Not `rebut`, which `rebut install` has put into the user's own settings."""
START_SECONDS = 60
CALL_SECONDS = 7_200
"""A call may wait for a cold build. The sandbox's own limits end it."""


def wire(envelope: Envelope) -> bytes:
    """The request as plain text. The folders come last, so that what goes before can be cached."""
    request = envelope.request
    folders = "\n".join(f"{name}: {path}" for name, path in envelope.folders.items())
    return "\n\n".join(filter(None, [request.system, prompt_for_program(envelope), folders])).encode(errors="replace")


def model_of(envelope: Envelope) -> list[str]:
    return [f"--model={envelope.provider.model}"] if envelope.provider.model else []


def environment_of(envelope: Envelope, own: Collection[str] | None = None) -> dict[str, str]:
    """Unless the settings give it a key, it keeps its `own` variables, even if another provider names them."""
    usual = KINDS[envelope.provider.kind].key_variables
    hidden = envelope.hidden_variables.difference(() if envelope.key else usual if own is None else own)
    return process.environment_of(replace(envelope, hidden_variables=hidden), usual[0])


def tool_server(envelope: Envelope) -> dict[str, Any]:
    """How rebut's tools for this request are started, in the keys that all three know. Empty if it has none."""
    if not envelope.tools_file:
        return {}
    program, *arguments = own_command("mcp", "--request", str(envelope.tools_file))
    return {"command": program, "args": arguments}


@contextmanager
def empty_folder() -> Iterator[Path]:
    """Files for the program's options go beside it."""
    with temporary() as parent:
        (folder := parent / "empty").mkdir()
        yield folder


def events(text: str) -> list[dict[str, Any]]:
    """The JSON objects among the lines."""
    found = []
    for line in text.split("\n"):
        with suppress(ValueError, RecursionError):
            found.append(json.loads(line))
    return [event for event in found if isinstance(event, dict)]


def tokens(usage: dict[str, Any] | None, *names: str) -> int | None:
    given = [value for name in names if isinstance(value := (usage or {}).get(name), int)]
    return sum(given) if given else None


@contextmanager
def understood() -> Iterator[None]:
    """Around the reading of a program's events, whose form a new version may change."""
    try:
        yield
    except (AttributeError, KeyError, TypeError):
        raise Failure("error", Message("channel.unknown-output")) from None
