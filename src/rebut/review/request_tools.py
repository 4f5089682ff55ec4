"""The tools of a request that waits for its answer, for another process than the review's."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rebut.core.errors import UserError
from rebut.core.plain import build
from rebut.llm.host import places
from rebut.llm.pictures import placing
from rebut.llm.relay import relayed
from rebut.llm.tool_command import tools_file
from rebut.llm.tools import Tool
from rebut.messages import Message
from rebut.project.workspace import Workspace


@contextmanager
def tools_at(file: Path) -> Iterator[list[Tool]]:
    """For a process that does nothing else: while it works for the host, it has the review's paths in its variables."""
    bound = _read(file)
    if "address" in bound:
        yield relayed(bound)
        return
    before = dict(os.environ)
    try:
        for name in places():
            del os.environ[name]
        os.environ.update(bound["places"])
        with Workspace(Path(bound["root"]), state=Path(bound["state"])) as ws:
            yield _rebuilt(ws, bound)
    finally:
        os.environ.clear()
        os.environ.update(before)


def tools_of(ws: Workspace, request: str) -> list[Tool]:
    """Of a request for the host, for a server that works in the project."""
    if request not in {asked.id for asked in ws.calls.awaited()}:
        raise UserError(Message("tool.not-waiting"))
    if not (file := tools_file(ws, request)).exists():
        raise UserError(Message("tool.none"))
    return _rebuilt(ws, _read(file))


def _read(file: Path) -> dict[str, Any]:
    try:
        bound = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        bound = None
    if not isinstance(bound, dict) or not bound.keys() & {"address", "origin"}:
        raise UserError(Message("tool.not-waiting"))
    return bound


def _rebuilt(ws: Workspace, bound: dict[str, Any]) -> list[Tool]:
    # Slow to load, and not needed where the review's process answers.
    from rebut.review.work import Origin, work_from

    if bound["request"] not in {asked.id for asked in ws.calls.awaited()}:
        raise UserError(Message("tool.not-waiting"))
    work = work_from(ws, build(Origin, bound["origin"]))
    if work.cannot_run and not work.prototyper:
        raise UserError(Message("try.not-run", why=work.cannot_run))
    return placing(ws, bound["request"], work.sources.toolbox.within(bound.get("allowed")))
