"""The gate at the end of a coding agent's turn. It sends the agent back only for what the agent can mend."""

import shlex
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rebut.core.errors import UserError, explained
from rebut.core.plain import digest
from rebut.core.report import GateReport
from rebut.core.text import one_line
from rebut.gate.check import gate
from rebut.git.base import shared_base
from rebut.messages import Locale, Message, Text, say
from rebut.project.workspace import Workspace, load_settings
from rebut.report.gate import gate_text
from rebut.setup.hooks import sessions
from rebut.setup.hooks.sessions import Session
from rebut.setup.hooks.snapshot import Snapshot, changed, snapshot, start_of_pushed
from rebut.setup.hooks.work_trees import enclosing, work_trees

MOST_RETURNS = 6
_SHUT = Message("hook.gate-shut")
# After these, asking again or making the change smaller can help.
_NO_OUTAGE = ("ok", "waiting", "malformed", "blind", "cut_off", "too_long")


class Answer(NamedTuple):
    for_agent: str
    """Unless it is empty, the agent must go on."""
    for_user: str


class _Refusal(NamedTuple):
    lines: list[Text]
    cause: object
    """What stands in the way that the agent cannot mend, if anything."""
    tree: str = ""


def begin_turn(cwd: Path, session: str) -> None:
    with sessions.remembered(session) as state:
        state.home, state.first = str(enclosing(cwd) or cwd), state.first or str(cwd)
        # No hook runs when a turn is interrupted, and a prompt can arrive in the middle of one. Its start stays.
        if not state.began and not state.returns:
            state.began, state.cwd, known = time.time(), str(cwd), state.starts
            state.starts = {str(root): snapshot(root) for root in _find(cwd, state)[0]}
            for root in state.starts.keys() - known.keys():
                # With no remote's branch to start from, work counts from rebut's first look: before the agent commits.
                # What goes wrong here goes wrong again at the turn's end, and is told there.
                with suppress(UserError, OSError), Workspace(Path(root)) as ws:
                    shared_base(ws.repo, ws.reviews.pin)
    sessions.forget_old()


def end_turn(cwd: Path, session: str) -> Answer:
    with sessions.remembered(session) as state:
        roots, complete = _find(cwd, state)
        now = {str(root): snapshot(root) for root in roots}
        shut = _judge_all(cwd, session, state, now)
        if not complete and not enclosing(cwd):
            text = Message("hook.folder-too-large", folder=cwd)
            shut.append(_Refusal([text], text))
        for_agent: list[Text] = []
        for_user = [line for each in shut if each.cause for line in _once(state, each)]
        if mendable := [each for each in shut if not each.cause]:
            lines, attempt = [line for each in mendable for line in each.lines], digest(mendable)
            if attempt in state.returns or len(state.returns) >= MOST_RETURNS:
                for_user += [Message("hook.still-shut"), *lines]
            else:
                state.returns.append(attempt)
                for_agent = [_SHUT, *lines]
        if not for_agent:
            state.starts, state.returns, state.began = now, [], 0
        return Answer(_worded(for_agent), _worded(for_user))


def _worded(lines: list[Text]) -> str:
    locale: Locale = "en"
    with suppress(UserError, OSError):
        locale = (load_settings().lang or locale) if lines else locale
    return "\n".join(one_line(say(line, locale)) for line in lines)


def _find(cwd: Path, state: Session) -> tuple[list[Path], bool]:
    """An agent's folder can change as it works, so those in which the session and the turn began count too."""
    return work_trees([cwd, *(Path(folder) for folder in (state.cwd, state.first) if folder)])


def _judge_all(cwd: Path, session: str, state: Session, now: dict[str, Snapshot]) -> list[_Refusal]:
    here, shut, passed = str(enclosing(cwd)), [], False
    judged: set[tuple[str, str]] = set()
    for root, found in now.items():
        if found == state.starts.get(root) and not found.error:
            continue
        try:
            results = _judge(root, state, found, judged, named=root != here)
        except (UserError, OSError) as error:
            results = [_Refusal([explained(error)], explained(error))]
        passed |= None in results
        for each in filter(None, results):
            theirs = root not in (here, state.home) and sessions.other_works_in(root, session, state.began)
            shut.append(_Refusal([Message("hook.other-agent"), *each.lines], root) if theirs else each)
    if passed and not shut:
        state.told = []
    return shut


def _judge(
    root: str, state: Session, now: Snapshot, judged: set[tuple[str, str]], *, named: bool
) -> list[_Refusal | None]:
    """None for each pass. Linked work trees share their branches, and `judged` holds those that have been judged."""
    if now.error:
        raise UserError(Message("hook.error-in", root=root, error=now.error) if named else now.error)
    results: list[_Refusal | None] = []
    with Workspace(Path(root)) as ws:
        if root not in state.starts and state.began and _begun_since(ws, state.began):
            # The agent made this repository, so all of it is its work.
            ws.reviews.pin(lambda: "")
        for rev in changed(ws.repo, state.starts.get(root), now):
            if (ws.repo.key, rev or root) in judged:
                continue
            judged.add((ws.repo.key, rev or root))
            report = gate(ws, rev=rev) if rev else _gate_work_tree(ws, state.starts.get(root), now, state.began)
            if report.verdict == "pass":
                results.append(None)
                continue
            cause = _outage(ws, report)
            if named:
                # The agent's shell is in another folder.
                there = f"cd {shlex.quote(root)} && "
                report.next = [replace(step, command=there + step.command) for step in report.next]
            lines: list[Text] = [Message("hook.in-work-tree", root=root)] if named else []
            lines += [Message("hook.on-branch", rev=rev)] if rev else []
            lines += gate_text(report, ws.settings.lang or "en").rstrip().split("\n")
            results.append(_Refusal(lines, cause and (root, cause), report.target.head))
    return results


def _gate_work_tree(ws: Workspace, before: Snapshot | None, now: Snapshot, began: float) -> GateReport:
    report = gate(ws)
    if report.verdict == "pass" and (before or began):
        start = start_of_pushed(ws.repo, before, now, shared_base(ws.repo, ws.reviews.pin))
        return gate(ws, start) if start else report
    return report


def _begun_since(ws: Workspace, began: float) -> bool:
    times = ws.repo.git.maybe("log", "--max-parents=0", "--format=%ct")
    return all(int(each) >= int(began) for each in (times or "").split())


def _outage(ws: Workspace, report: GateReport) -> object:
    """What stands in the way that no agent can mend, without details that vary. Its reasons go into the report."""
    if all(step.who == "person" for step in report.next):
        return [step.command for step in report.next]
    head = report.target.head
    last = ws.reviews.last_round(head=head)
    if not last or not last.report or last.complete or last.verdict == "waiting":
        return None
    if any(finding.upheld and head in finding.history.open_in for finding in report.findings):
        return None
    failed = sorted({(call.provider, call.outcome) for call in last.report.calls if call.outcome not in _NO_OUTAGE})
    if failed:
        report.reasons, report.next = last.report.reasons, last.report.next
    return failed


def _once(state: Session, shut: _Refusal) -> list[Text]:
    if digest(shut.cause) in state.told:
        return []
    state.told.append(digest(shut.cause))
    return [Message("hook.cannot-mend"), *shut.lines]
