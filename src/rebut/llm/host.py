"""The `host` channel: requests wait in files until the agent that runs rebut has them answered."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rebut.core import secrets
from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.core.plain import plain
from rebut.core.record import dataclass
from rebut.core.report import Call
from rebut.core.text import to_json
from rebut.llm.instructions import instructions
from rebut.llm.parse import CutOff, Malformed, parse_reply
from rebut.llm.replies import STAGES, Prose
from rebut.llm.request import MAX_REPLY_CHARS, Reply
from rebut.llm.tool_command import command_line, tools_file
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace
from rebut.store.calls import Asked, Attempt
from rebut.store.files import write_whole


@dataclass
class Pending:
    id: str
    stage: str
    role: str
    path: str
    brief: Text
    """All that a fresh agent is told."""


class Stored(NamedTuple):
    pending: int
    """How many of the project's requests still wait."""
    missing: int
    """How many of them the same command waits for."""
    wanted: bool
    """False if that command has been run anew since, and did not ask this."""


def leave_request(ws: Workspace, request: str, document: bytes) -> None:
    """As JSON for programs, and as instructions for an agent."""
    fields, file = json.loads(document), request_file(ws, request, ".md")
    write_whole(request_file(ws, request, ".json"), to_json(fields, indent=1).encode())
    text = instructions(fields, command_line(file, "answer"))
    write_whole(file, text.encode(errors="backslashreplace"))


def leave_tools(ws: Workspace, request: str, origin: dict[str, Any], allowed: Sequence[str] | None) -> None:
    """No process serves them while the host reads, so each call makes them anew from this."""
    where = {"root": str(ws.repo.root), "state": str(ws.repo.state), "places": places()}
    bound = {"request": request, "origin": origin, "allowed": allowed}
    write_whole(tools_file(ws, request), json.dumps(bound | where).encode())


def places() -> dict[str, str]:
    """The variables that name files or folders: those by which settings and toolchains are found, and never a key."""

    def names_places(value: str) -> bool:
        pieces = value.split(os.pathsep)
        # What follows a URL's scheme only looks like a path.
        paths = [piece for piece in pieces if Path(piece).is_absolute() and not piece.startswith("//")]
        rest = os.pathsep.join(piece for piece in pieces if piece not in paths)
        # Unlike pathlib, `os.path` does not raise for a long name.
        return any(map(os.path.exists, paths)) and secrets.mask(rest) == rest

    return {name: value for name, value in os.environ.items() if names_places(value)}


def pending_requests(ws: Workspace) -> list[Pending]:
    def pending(asked: Asked) -> Pending:
        data, text = (request_file(ws, asked.id, suffix) for suffix in (".json", ".md"))
        brief = Message("host.brief", file=text if text.exists() else data)
        return Pending(asked.id, asked.stage, asked.role, str(data), brief)

    return list(map(pending, ws.calls.awaited()))


def pending_among(ws: Workspace, calls: Iterable[Call]) -> list[Pending]:
    ids = {call.id for call in calls if call.outcome == "waiting"}
    return [request for request in pending_requests(ws) if request.id in ids] if ids else []


def answer_request(ws: Workspace, request: str, text: str) -> Stored:
    """Of answers that come at once, only one finds none `missing`. The same reply may be given again."""
    calls = ws.calls
    asked = calls.asked(request)
    if asked is None or asked.provider != HOST:
        raise UserError(Message("reply.unknown-request", request=request))
    if len(text) > MAX_REPLY_CHARS:
        raise UserError(Message("reply.too-long", most=MAX_REPLY_CHARS))
    try:
        parse_reply(text, STAGES[asked.stage])
    except (CutOff, Malformed) as fault:
        form = Message("reply.end-as-asked" if issubclass(STAGES[asked.stage], Prose) else "reply.follow-schema")
        raise UserError(Message("reply.misfit", fault=fault.text, form=form)) from None
    with calls.db.transaction():
        stored = calls.stored_reply(request)
        if stored is None:
            calls.end(calls.begin(request), Attempt("ok", None, plain(Reply(text))), replay=True)
        elif stored["text"] != text:
            raise UserError(Message("reply.answered-already", request=request))
        key = calls.awaited_by(request)
        return Stored(len(calls.awaited()), len(calls.awaited(key)) if key else 0, bool(key or stored))


def request_file(ws: Workspace, request: str, suffix: str) -> Path:
    return ws.repo.folder / "requests" / f"{request}{suffix}"
