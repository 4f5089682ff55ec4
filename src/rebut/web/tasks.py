"""The batches: their list, and each with what waits for a person and what it has brought."""

import subprocess
import sys
from concurrent.futures import wait
from typing import TYPE_CHECKING, Any

from rebut.batch import control, summary
from rebut.batch.state import BatchState, budget_for, duration, money, state_of
from rebut.core.errors import UserError
from rebut.core.progress import Progress
from rebut.core.verdict import USAGE_EXIT_CODE
from rebut.git.edits import patch_between
from rebut.messages import Message
from rebut.project.jobs import Job
from rebut.project.workspace import Workspace
from rebut.review.excerpts import own_lines
from rebut.web.context import Notice, Page, PageRequest, View

if TYPE_CHECKING:
    from rebut.batch.board import Board

_MOST_PATCH_LINES = 2_000
_WORDS = {"summary": summary, "duration": duration, "money": money, "budget_for": budget_for}


def version(request: PageRequest) -> list[object]:
    """It changes whenever the view would, and takes much less than merging findings or edits."""
    if not (named := request.text("batch")):
        return [repr(control.list_batches(request.ws))]
    with control.opened(request.ws, named, None) as board:
        return [repr((state_of(board), board.switches().trial)), _is_starting(request.page, named)]


def console(request: PageRequest) -> View:
    if not (named := request.text("batch")):
        batches = sorted(control.list_batches(request.ws), key=lambda batch: batch.created, reverse=True)
        return View("batches.html", {"batches": batches, **_WORDS})
    starting = _is_starting(request.page, named)
    with control.opened(request.ws, named, None) as board:
        return View("tasks.html", {"starting": starting, **_results(request.ws, board), **_WORDS})


def _results(ws: Workspace, board: "Board") -> dict[str, Any]:
    from rebut.batch.pipeline import stored_outcome

    outcome = stored_outcome(ws, board)
    patch = patch_between(ws.repo, board.spec.tree, outcome.tree) if outcome.tree else b""
    lines = ws.mask(patch.decode(errors="replace")).replace("\r\n", "\n").split("\n")[:-1]
    return {
        "batch": outcome.state,
        "outcome": outcome,
        "code": {finding.id: own_lines(finding) for finding in outcome.findings},
        "patch": lines[:_MOST_PATCH_LINES],
        "lines_left_out": len(lines[_MOST_PATCH_LINES:]),
    }


def pause(request: PageRequest) -> None:
    control.pause(request.ws, request.text("batch"))


def close(request: PageRequest) -> None:
    _go_on(request, control.close(request.ws, request.text("batch")))


def resume(request: PageRequest) -> None:
    _go_on(request, control.resume(request.ws, request.text("batch"), retry=bool(request.text("retry"))))


def accept(request: PageRequest) -> None:
    _go_on(request, control.accept(request.ws, request.text("batch")))


def narrow(request: PageRequest) -> None:
    control.narrow(request.ws, request.text("batch"), request.text("keep").split("\n"))


def budget(request: PageRequest) -> None:
    if (tokens := request.number("tokens")) is None:
        raise UserError(Message("page-tasks.budget-missing"))
    _go_on(request, control.raise_budget(request.ws, request.text("batch"), tokens))


def _is_starting(page: Page, batch: str) -> bool:
    return batch in page.workers and not page.workers[batch].result.done()


def _needs_process(state: BatchState) -> bool:
    """To run items, or at the end to run the oracle on all the edits."""
    due = state.stage in ("sampling", "running", "waiting") or (state.has_ended and bool(state.oracle))
    return due and not state.workers


def _go_on(request: PageRequest, state: BatchState) -> None:
    """In a process of its own, as a process can work on only one batch."""
    page, batch, earlier = request.page, state.id, request.page.workers.get(state.id)

    def current() -> BatchState:
        with page.workspace() as ws:
            return control.batch_state(ws, batch)

    def work(progress: Progress) -> None:
        # The earlier process may have seen a pause, and be about to end.
        wait([earlier.result] if earlier else [])
        if not _needs_process(current()):
            return
        # Without -P, Python would import from the project's folder.
        command = [sys.executable, "-P", "-m", "rebut", "batch", "resume", batch, "--work-only"]
        ended = subprocess.run(command, cwd=page.folder, input=b"", capture_output=True, check=False)
        if ended.returncode == USAGE_EXIT_CODE and not current().stopped:
            notice = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            page.notify(Notice(notice.removeprefix("rebut: "), failed=True))

    page.workers[batch] = Job("batch", work)
