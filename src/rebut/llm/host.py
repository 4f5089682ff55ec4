"""The `host` channel: requests wait in files until the agent that runs rebut has them answered."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from rebut.core.errors import UserError
from rebut.core.finding import HOST
from rebut.core.plain import plain
from rebut.core.text import to_json
from rebut.llm.parse import CutOff, Malformed, parse_reply
from rebut.llm.replies import STAGES, Prose
from rebut.llm.request import MAX_REPLY_CHARS, Reply
from rebut.llm.tool_command import tools_file
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.store.calls import Attempt
from rebut.store.files import write_whole


class Pending(NamedTuple):
    id: str
    stage: str
    role: str
    path: str


def leave_request(ws: Workspace, request: str, document: bytes) -> None:
    write_whole(_file(ws, request), to_json(json.loads(document), indent=1).encode())


def leave_tools(ws: Workspace, request: str, origin: dict[str, Any]) -> None:
    """No process serves them while the host reads, so each call makes them anew from this."""
    where = {"root": str(ws.repo.root), "state": str(ws.repo.state), "places": places()}
    write_whole(tools_file(ws, request), json.dumps({"request": request, "origin": origin} | where).encode())


def places() -> dict[str, str]:
    """The variables that name files or folders: those by which settings and toolchains are found, and never a key."""

    def is_place(name: str) -> bool:
        return Path(name).is_absolute() and os.path.exists(name)  # noqa: PTH110 (pathlib raises for a long name)

    return {name: value for name, value in os.environ.items() if any(map(is_place, value.split(os.pathsep)))}


def pending_requests(ws: Workspace) -> list[Pending]:
    return [Pending(asked.id, asked.stage, asked.role, str(_file(ws, asked.id))) for asked in ws.calls.awaited()]


def answer_request(ws: Workspace, request: str, text: str) -> int:
    """Returns how many requests still wait."""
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
    return len(calls.awaited())


def _file(ws: Workspace, request: str) -> Path:
    return ws.repo.folder / "requests" / f"{request}.json"
