from typing import Annotated

import typer

from rebut.cli import common
from rebut.cli.progress import progress_display
from rebut.cli.waiting import print_waiting
from rebut.fix import pipeline
from rebut.report.repair import print_repair, repair_data
from rebut.report.text import Printer
from rebut.review.options import Options
from rebut.sandbox.options import RunOptions


def fix(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID...]", help="Default: all that block.")] = None,
    auto: Annotated[bool, typer.Option("--auto", help="Take confirmed P1s of confidence 7 or more.")] = False,
    apply: Annotated[bool, typer.Option("--apply", help="Write the fix to your files, if it holds.")] = False,
    hint: Annotated[str, typer.Option(metavar="TEXT", help="Your advice to the fixer.")] = "",
    fixer: Annotated[str | None, typer.Option(metavar="NAME", help="Who edits. Default: the reviewer.")] = None,
    reviewer: common.ReviewerOption = None,
    verifier: Annotated[str | None, typer.Option(metavar="NAME", help="Who verifies in the fresh review.")] = None,
    allow: common.AllowOption = None,
    test_command: Annotated[str | None, typer.Option(metavar="CMD", help="Default: as in the review.")] = None,
    python: common.PythonOption = None,
    mount: common.MountOption = None,
    no_sandbox: common.NoSandboxOption = False,
    retry: Annotated[bool, typer.Option("--retry", help="Ask again after refused or malformed answers.")] = False,
    style: common.FormatOption = "text",
    verbose: common.VerboseOption = False,
    lang: common.LangOption = None,
    task: common.TaskOption = "",
    conversation: common.ConversationOption = "",
) -> None:
    """Get a patch for the last review's findings: run, tested and reviewed afresh."""
    options = Options(reviewers=reviewer or [], allow=allow or [], retry=retry, test_command=test_command)
    options.verifier, options.run = verifier, RunOptions(python, mount or [], no_sandbox)
    options.task, options.conversation, options.lang = task, conversation, lang
    with common.workspace() as ws, progress_display(log=verbose) as progress:
        options.again, lang = common.command_again(ws), lang or ws.settings.lang
        repair = pipeline.fix(ws, options, ids or [], auto=auto, apply=apply, hint=hint, fixer=fixer, progress=progress)
    lang = lang or (repair.review.lang if repair.review else "en")
    if style == "json":
        common.print_json(repair_data(repair))
    elif not print_waiting([*repair.calls, *(repair.review.calls if repair.review else [])], lang):
        print_repair(Printer(lang, locate=common.picture_path), repair, verbose=verbose)
    raise typer.Exit(repair.exit_code)
