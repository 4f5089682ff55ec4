"""The gate at the end of a coding agent's turn. It sends the agent back only for what the agent can mend."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rebut.core.errors import UserError
from rebut.core.plain import build, digest, plain
from rebut.core.report import GateReport
from rebut.core.text import one_line
from rebut.flows.gate import gate
from rebut.flows.workspace import Workspace
from rebut.report.gate import gate_text
from rebut.store import folders
from rebut.store.files import write_whole
from rebut.target.base import shared_base
from rebut.target.freeze import freeze_work_tree
from rebut.target.repo import Repo

MOST_RETURNS = 6
_KEPT_SECONDS = 30 * 86_400
_SHUT = "rebut's gate is shut for this turn's work. Take the next step below before you finish."
# After these, asking again or making the change smaller can help.
_NO_OUTAGE = ("ok", "waiting", "malformed", "blind", "cut_off", "too_long")


class Word(NamedTuple):
    text: str
    sends_back: bool = False
    """It is for the agent, which must go on. Otherwise it is for the user, and the turn ends."""


@dataclass
class _Session:
    start: str | None = None
    """The work tree as the turn found it."""
    returns: list[str] = field(default_factory=list)
    """What the agent was sent back for in this turn."""
    told: list[str] = field(default_factory=list)
    """The outages since the last pass."""


def begin_turn(cwd: Path, session: str, prompt: str) -> None:
    # What goes wrong here goes wrong again at the turn's end, and is told there.
    with suppress(UserError), _remembered(session) as state:
        # Some agents take the reason that they were sent back with for a new prompt.
        if state.returns and _SHUT in prompt:
            return
        state.start, state.returns = None, []
        state.start = _work_tree(cwd)
        if state.start:
            # With no remote's branch to start from, work counts from rebut's first look: before the agent commits.
            with Workspace(cwd) as ws:
                shared_base(ws.repo, ws.reviews.pin)
    for old in (folders.state_folder() / "turns").iterdir():
        with suppress(FileNotFoundError):
            if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()


def end_turn(cwd: Path, session: str) -> Word | None:
    with _remembered(session) as state:
        tree = state.start
        try:
            tree = _work_tree(cwd)
            word = _judge(cwd, state) if tree and tree != state.start else None
        except (UserError, OSError) as error:
            word = _once(state, str(error), one_line(str(error)))
        if not (word and word.sends_back):
            state.start, state.returns = tree, []
        return word


def _judge(cwd: Path, state: _Session) -> Word | None:
    with Workspace(cwd) as ws:
        report = gate(ws)
        if report.verdict == "pass":
            state.told = []
            return None
        text = gate_text(report, ws.settings.lang or "en").rstrip()
        if cause := _outage(ws, report):
            return _once(state, cause, gate_text(report, ws.settings.lang or "en").rstrip())
    standing = digest(report.target.head, text)
    if standing in state.returns or len(state.returns) >= MOST_RETURNS:
        return Word(f"The agent has stopped, and rebut's gate is still shut.\n{text}")
    state.returns.append(standing)
    return Word(f"{_SHUT}\n{text}", sends_back=True)


def _outage(ws: Workspace, report: GateReport) -> object:
    """What stands in the way that no agent can mend, without details that vary. Its reasons go into the report."""
    if all(step.who == "person" for step in report.next):
        return [step.command for step in report.next]
    head = report.target.head
    last = ws.reviews.last_round(head=head)
    if not last or not last.report or last.complete or last.verdict == "waiting":
        return None
    if any(finding.upheld and head in finding.trail.open_in for finding in report.findings):
        return None
    failed = sorted({(call.provider, call.outcome) for call in last.report.calls if call.outcome not in _NO_OUTAGE})
    if failed:
        report.reasons, report.next = last.report.reasons, last.report.next
    return failed


def _once(state: _Session, cause: object, text: str) -> Word | None:
    if digest(cause) in state.told:
        return None
    state.told.append(digest(cause))
    return Word(f"rebut has not passed this work, for a reason that the agent cannot mend.\n{text}")


def _work_tree(cwd: Path) -> str | None:
    repo = Repo(cwd, folders.state_folder())
    return freeze_work_tree(repo).tree if repo.in_git else None


@contextmanager
def _remembered(session: str) -> Iterator[_Session]:
    """In a file of its own, so that a damaged store too is told only once."""
    path = folders.state_folder() / "turns" / digest(session)
    try:
        state = build(_Session, json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        state = _Session()
    try:
        yield state
    finally:
        write_whole(path, json.dumps(plain(state)).encode())
