from typing import Annotated, Literal, get_args

import typer

from rebut.cli import common
from rebut.cli.progress import progress_display
from rebut.cli.waiting import print_waiting
from rebut.core.plain import plain
from rebut.core.verdict import EXIT_CODES
from rebut.report.data import finding_data, report_data
from rebut.report.text import Printer
from rebut.review.options import Options
from rebut.review.rule import rule as record_answer

_CODES = {"upheld": EXIT_CODES["block"], "waiting": EXIT_CODES["waiting"], "inconclusive": EXIT_CODES["inconclusive"]}
Answer = Literal["confirmed", "partial", "rejected", "deferred", "fixed"]


def rule(
    name: Annotated[str, typer.Argument(metavar="ID", help="A finding, such as F-001.")],
    status: Annotated[Answer, typer.Argument(metavar="STATUS", help=f"One of {', '.join(get_args(Answer))}.")],
    why: Annotated[str, typer.Option(metavar="TEXT", help="Your reason.")],
    evidence: Annotated[list[str] | None, typer.Option(metavar="FILE:LINE", help="A line that shows it.")] = None,
    verifier: Annotated[
        str | None, typer.Option("--verifier", "--reviewer", metavar="NAME", help="Who hears it: a provider or `host`.")
    ] = None,
    allow: common.AllowOption = None,
    retry: Annotated[bool, typer.Option("--retry", help="Ask again after a void ruling.")] = False,
    style: common.FormatOption = "text",
    lang: common.LangOption = None,
    task: common.TaskOption = "",
    conversation: common.ConversationOption = "",
) -> None:
    """Answer a finding as its author. To end one that blocks, the verifier has to agree."""
    options = Options(verifier=verifier, allow=allow or [], task=task, conversation=conversation)
    with common.workspace() as ws, progress_display() as progress:
        lang = lang or ws.settings.lang
        options.again = common.command_again(ws)
        ruled = record_answer(ws, name, status, why, evidence or [], options, progress, retry=retry)
    if style == "json":
        common.print_json(plain(ruled) | {"finding": finding_data(ruled.finding), "report": report_data(ruled.report)})
    elif not print_waiting(ruled.calls, lang or ruled.report.lang):
        printer = Printer(lang or ruled.report.lang, locate=common.picture_path)
        common.say(printer.say(ruled.reason), "")
        printer.finding(ruled.finding)
        common.say("")
        printer.headline(ruled.report)
        printer.steps(ruled.next)
    raise typer.Exit(_CODES.get(ruled.outcome, 0))
