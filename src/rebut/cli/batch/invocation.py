"""What one `rebut batch` command does: work, ask, and print where the batch stands."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import typer

from rebut.batch import control
from rebut.batch.notes import Note, amended, notes
from rebut.batch.records import Plan
from rebut.batch.state import BatchState, state_of
from rebut.cli import common
from rebut.cli.progress import progress_display
from rebut.core.verdict import EXIT_CODES
from rebut.messages import Locale, Message, Text, say
from rebut.project.workspace import Workspace
from rebut.review.options import Options
from rebut.sandbox.options import RunOptions

if TYPE_CHECKING:
    from rebut.batch.sources import Source

_LOG_SECONDS = 10


@dataclass
class Invocation:
    database: str | None
    style: common.Format
    options: Options = field(default_factory=Options)
    run: RunOptions = field(default_factory=RunOptions)
    apply: bool = False
    works: bool = True
    stays: bool = False
    exits_by_verdict: bool = True

    def __post_init__(self) -> None:
        # A missing extra is named before a source is read, which can take a whole run of the tests.
        import rebut.batch.library  # noqa: F401

    def note(self, ws: Workspace, earlier: Note) -> Note:
        return amended(ws, earlier, self.options.reviewers, self.run)


def begin(ws: Workspace, source: "Source", plan: Plan, invocation: Invocation) -> None:
    from rebut.batch import pipeline

    source.spec.lang = invocation.options.lang or ws.settings.lang or "en"
    work_and_print(ws, pipeline.begin(ws, source, plan, invocation.note(ws, Note()), invocation.database), invocation)


def work_and_print(ws: Workspace, batch: str | None, invocation: Invocation) -> None:
    from rebut.batch import pipeline
    from rebut.cli.batch.output import print_outcome

    with control.opened(ws, batch, invocation.database) as board:
        note, trouble = invocation.note(ws, notes(ws).get(board.id, Note(board.database.name))), []
        lang = invocation.options.lang or board.spec.lang
        while invocation.works:
            control.assign(ws, board, note)
            with _display() as show:
                trouble = pipeline.work(ws, board, note, invocation.options, show, stay=invocation.stays)
            if trouble or not ws.person or not _accepted(state_of(board), lang):
                break
            control.accept(ws, board.id, database=invocation.database)
        outcome = pipeline.gather(ws, board, note, applying=invocation.apply)
    outcome.trouble += trouble
    print_outcome(outcome, invocation.style, lang)
    unapplied = invocation.apply and outcome.patch and not outcome.applied
    raise typer.Exit(EXIT_CODES[outcome.verdict] if invocation.exits_by_verdict or outcome.trouble or unapplied else 0)


def _accepted(state: BatchState, lang: Locale) -> bool:
    from rebut.cli.batch.output import print_offer

    if state.stage != "asking":
        return False
    print_offer(state, lang)
    print(say(Message("batch-output.run-the-rest"), lang), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@contextmanager
def _display() -> Iterator[Callable[[BatchState], None]]:
    """One line for the whole job. In a log, it is written again when the stage changes, and now and then."""
    from rebut.batch.summary import STAGES, spending

    stage, logged = "", 0.0

    def show(state: BatchState) -> None:
        nonlocal stage, logged
        due = state.stage != stage or (state.running > 0 and time.monotonic() - logged > _LOG_SECONDS)
        stage, logged = state.stage, time.monotonic() if due else logged
        parts: list[Text] = [STAGES[state.stage], f"{state.total - state.left:,}/{state.total:,}"]
        parts += [Message("batch-output.not-done", n=faults)] if (faults := state.failed + state.blocked) else []
        line = Message("report.list", items=[*parts, spending(state)])
        progress(Message("batch-output.name", id=state.id), line, due and not sys.stderr.isatty())

    with progress_display(log=True) as progress:
        yield show
