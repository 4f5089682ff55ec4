from typing import Annotated

import typer

from rebut.cli import common
from rebut.cli.progress import progress_display
from rebut.cli.waiting import print_waiting
from rebut.core.plain import plain
from rebut.core.text import inert
from rebut.core.verdict import EXIT_CODES
from rebut.learn import pipeline
from rebut.messages import Message
from rebut.report.text import Printer
from rebut.review.options import Options


def learn(
    reviewer: Annotated[str | None, typer.Option(metavar="NAME", help="A provider, or `host`.")] = None,
    allow: common.AllowOption = None,
    style: common.FormatOption = "text",
    lang: common.LangOption = None,
    task: common.TaskOption = "",
    conversation: common.ConversationOption = "",
) -> None:
    """Get a patch for TECH.md, with ast-grep rules, from this project's findings."""
    options = Options(reviewers=[reviewer] if reviewer else [], allow=allow or [], lang=lang)
    options.task, options.conversation = task, conversation
    with common.workspace() as ws, progress_display() as progress:
        options.again, lang = common.command_again(ws), lang or ws.settings.lang
        proposal = pipeline.learn(ws, options, progress)
    if style == "json":
        common.print_json(plain(proposal))
    elif not print_waiting(proposal.calls, lang or "en"):
        _print(Printer(lang or "en"), proposal)
    raise typer.Exit(EXIT_CODES["pass" if proposal.status == "done" else proposal.status])


def _print(printer: Printer, proposal: pipeline.Proposal) -> None:
    for reason in proposal.reasons:
        printer.sentence(reason)
    if proposal.patch:
        printer.heading(Message("heading.patch"))
        for line in inert(proposal.patch).splitlines():
            if not line.startswith(("diff --git ", "new file mode ", "--- ", "@@")):
                printer.console.print(f"  {line}", style="green" if line.startswith("+") else "", soft_wrap=True)
    matching = [entry for entry in proposal.entries if entry.other_matches]
    others = [Message("learn.also-matches", file=entry.rule, places=entry.other_matches) for entry in matching]
    printer.items(Message("learn.heading-others"), others)
    printer.items(Message("learn.heading-left-out"), proposal.left_out)
    printer.steps(proposal.next)
