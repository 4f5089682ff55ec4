"""Look at a batch, steer it, or work for it."""

from typing import Annotated

import typer

from rebut.batch import control
from rebut.cli import common
from rebut.cli.batch import options
from rebut.cli.batch.invocation import Invocation, work_and_print
from rebut.core.errors import UserError
from rebut.core.text import one_line
from rebut.messages import Message


def list_(database: options.Database = None, style: common.FormatOption = "text") -> None:
    """List this project's batches, or all in a database."""
    from rebut.batch.data import listing
    from rebut.batch.summary import begun, stage_of, subject, tally

    with common.workspace() as ws:
        states = control.list_batches(ws, database=database)
    if style == "json":
        common.print_json(listing(states))
    else:
        rows = []
        for s in states:
            rows.append(Message("batch-output.row", id=s.id, label=s.label, stage=stage_of(s), tally=tally(s)))
            rows.append(Message("batch-output.second-row", begun=begun(s), subject=subject(s)))
        common.say(*[row.altered(one_line) for row in rows] or [Message("batch-output.none")])


def status(batch: options.Batch = None, database: options.Database = None, style: common.FormatOption = "text") -> None:
    """Show where a batch stands, and what it has done. It asks no model."""
    with common.workspace() as ws:
        work_and_print(ws, batch, Invocation(database, style, works=False))


def resume(
    batch: options.Batch = None,
    retry: Annotated[bool, typer.Option("--retry", help="Run failed and blocked items once more.")] = False,
    apply: options.Apply = False,
    work_only: Annotated[bool, typer.Option("--work-only", hidden=True)] = False,
    *,
    given: options.WorkOptions,
) -> None:
    """Go on after a pause, an interruption or the host's answers."""
    with common.workspace() as ws:
        # The page has resumed the batch itself. By the time this process is up, a person may have paused it again.
        if not work_only:
            batch = control.resume(ws, batch, retry=retry, database=given.database).id
        work_and_print(ws, batch, given.invocation(apply=apply))


def accept(batch: options.Batch = None, apply: options.Apply = False, *, given: options.WorkOptions) -> None:
    """Accept the projected cost, and run the rest."""
    with common.workspace() as ws:
        batch = control.accept(ws, batch, database=given.database).id
        work_and_print(ws, batch, given.invocation(apply=apply))


def budget(
    batch: options.Named,
    tokens: Annotated[int, typer.Argument(metavar="TOKENS", min=1, help="The new total.")],
    apply: options.Apply = False,
    *,
    given: options.WorkOptions,
) -> None:
    """Raise the budget, and go on."""
    with common.workspace() as ws:
        control.raise_budget(ws, batch, tokens, database=given.database)
        work_and_print(ws, batch, given.invocation(apply=apply))


def pause(batch: options.Batch = None, database: options.Database = None, style: common.FormatOption = "text") -> None:
    """Start no further item. Those under way are finished."""
    with common.workspace() as ws:
        batch = control.pause(ws, batch, database=database).id
        work_and_print(ws, batch, Invocation(database, style, works=False, exits_by_verdict=False))


def narrow(
    batch: options.Named,
    keep: Annotated[
        list[str], typer.Argument(metavar="PATTERN...", help="Numbers, ranges such as 2-5, or paths from the root.")
    ],
    database: options.Database = None,
    style: common.FormatOption = "text",
) -> None:
    """Of the items that are left, keep only these."""
    with common.workspace() as ws:
        control.narrow(ws, batch, keep, database=database)
        work_and_print(ws, batch, Invocation(database, style, works=False, exits_by_verdict=False))


def close(
    batch: options.Batch = None,
    apply: options.Apply = False,
    database: options.Database = None,
    style: common.FormatOption = "text",
) -> None:
    """End a batch with what is done."""
    with common.workspace() as ws:
        batch = control.close(ws, batch, database=database).id
        work_and_print(ws, batch, Invocation(database, style, apply=apply, works=False, exits_by_verdict=False))


def worker(
    batch: Annotated[str | None, typer.Argument(metavar="ID", help="Default: the newest in the database.")] = None,
    *,
    given: options.WorkOptions,
) -> None:
    """Work for a batch until it ends, with this clone, and this machine's providers and consent."""
    if not given.database:
        raise UserError(Message("batch-output.worker-needs-database"))
    with common.workspace() as ws:
        work_and_print(ws, batch, given.invocation(stays=True))


VERBS = (list_, status, accept, pause, resume, narrow, budget, close, worker)
