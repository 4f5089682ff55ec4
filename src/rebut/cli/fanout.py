import re
import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from rebut.batch.fanout import Contract, Line, fan_out
from rebut.cli import common
from rebut.cli.locale import print_error
from rebut.cli.progress import log_progress, progress_display
from rebut.core.errors import UserError
from rebut.core.plain import plain
from rebut.core.text import to_json
from rebut.core.verdict import EXIT_CODES
from rebut.messages import Message, labelled
from rebut.review.options import Options


def fanout(
    file: Annotated[str, typer.Argument(metavar="FILE", help="An item on each line; `-` is standard input.")],
    role: Annotated[str, typer.Option(metavar="ID", help="The role that each item is put to.")],
    contract: Annotated[str, typer.Option(metavar="TEXT", help="What each output is to be.")] = "",
    expect_json: Annotated[bool, typer.Option("--expect-json", help="An output that is not JSON fails.")] = False,
    schema: Annotated[str | None, typer.Option(metavar="FILE", help="A JSON Schema that outputs must follow.")] = None,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, max=32, help="Items at once. Default: 4.")] = 4,
    retry: Annotated[bool, typer.Option("--retry", help="Ask again where an output broke the contract.")] = False,
    reviewer: common.ReviewerOption = None,
    allow: common.AllowOption = None,
    style: Annotated[common.Format, typer.Option("--format", hidden=True)] = "json",
    lang: common.LangOption = None,
    task: common.TaskOption = "",
    conversation: common.ConversationOption = "",
) -> None:
    """Run one role over many items, and print a JSON line `{item, ok, output, error}` for each.

    Exit codes: 0 all are ok, 1 some failed, 4 some wait for the host.
    """
    if not (items := [line for line in map(str.strip, re.split("[\r\n]", common.text_from(file))) if line]):
        name = Message("cli.standard-input") if file == "-" else file
        raise UserError(Message("cli.no-items", name=name))
    terms = Contract(contract, expect_json, None if schema is None else (schema, common.text_from(schema)))
    options = Options(reviewers=reviewer or [], allow=allow or [], retry=retry, lang=lang)
    options.task, options.conversation = task, conversation
    failed = 0

    def emit(line: Line) -> None:
        nonlocal failed
        failed += not line.ok
        print(to_json(plain(line)), flush=True)

    # On a terminal the lines themselves show progress, and a live display would draw over them.
    with (
        common.workspace() as ws,
        nullcontext(log_progress) if sys.stdout.isatty() else progress_display(log=True) as progress,
    ):
        options.again = common.command_again(ws)
        views = fan_out(ws, options, role, items, terms, jobs, emit, progress)
    if failed:
        if views.status == "waiting":
            print_error(Message("cli.items-waiting", failed=failed, n=len(items)))
        else:
            print_error(Message("cli.items-failed", failed=failed, n=len(items)))
        print_error(*(labelled(f"  {step.command}", step.why) for step in views.next))
        raise typer.Exit(EXIT_CODES["waiting" if views.status == "waiting" else "block"])
