import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.cells import set_cell_size

from rebut.cli import common
from rebut.cli.locale import in_locale, print_error
from rebut.core.errors import UserError
from rebut.core.plain import plain
from rebut.core.text import one_line
from rebut.core.verdict import USAGE_EXIT_CODE
from rebut.llm.options import ModelOptions
from rebut.messages import Message, Text, labelled
from rebut.sandbox.options import RunOptions
from rebut.setup.check import Check
from rebut.setup.doctor import examine
from rebut.setup.tryout import Asked

_STATUSES = {
    "ok": Message("doctor.ok"),
    "warning": Message("doctor.warning"),
    "skipped": Message("doctor.skipped"),
    "failed": Message("doctor.failed"),
}


def doctor(
    folder: Annotated[
        str | None, typer.Argument(metavar="[FOLDER]", help="Only the components in it. Default: the current one.")
    ] = None,
    run: Annotated[bool, typer.Option("--run", help="Build, test and check the work tree, in the sandbox.")] = False,
    test_command: Annotated[str | None, typer.Option(metavar="CMD", help="How --run runs the tests.")] = None,
    python: common.PythonOption = None,
    mount: common.MountOption = None,
    no_sandbox: common.NoSandboxOption = False,
    reviewers: common.ReviewerOption = None,
    allow: common.AllowOption = None,
    task: common.TaskOption = "",
    conversation: common.ConversationOption = "",
    style: common.FormatOption = "text",
) -> None:
    """Check the set-up, and try each provider that you allow with a request that holds nothing of the project."""
    if not run and (test_command or python or mount or no_sandbox):
        raise UserError(Message("doctor-run.needs-run"))
    asked = Asked(RunOptions(python, mount or [], no_sandbox), test_command, _tell) if run else None
    checks = []
    options = ModelOptions(reviewers=reviewers or [], allow=allow or [], task=task, conversation=conversation)
    for check in examine(Path.cwd(), options, asked, folder, person=common.at_terminal()):
        checks.append(check)
        _tell("")
        if style == "text":
            _print_check(check)
    statuses = [check.status for check in checks]
    failed, warnings, skipped = statuses.count("failed"), statuses.count("warning"), statuses.count("skipped")
    if style == "json":
        common.print_json({"ok": not failed, "checks": [plain(check) for check in checks]})
    else:
        summary = Message("doctor.some-failed", n=failed) if failed else Message("doctor.none-failed")
        summary = Message("doctor.with-warnings", summary=summary, n=warnings) if warnings else summary
        common.say(
            "",
            Message("doctor.summary-with-skipped", summary=summary, skipped=skipped)
            if skipped
            else Message("doctor.summary", summary=summary),
        )
    raise typer.Exit(USAGE_EXIT_CODE if failed else 0)


def _print_check(check: Check) -> None:
    remedies = [Message("doctor.next", remedy=remedy) for remedy in (check.remedy, *check.more_remedies) if remedy]
    status, result = map(one_line, in_locale([_STATUSES[check.status], labelled(check.name, check.detail)]))
    below = [*(f"  | {line}" for line in in_locale(check.output)), *in_locale(remedies)]
    common.say(set_cell_size(status, 9) + result, *(" " * 9 + one_line(line) for line in below))
    sys.stdout.flush()


def _tell(text: Text) -> None:
    """What is under way. In a terminal, each takes the place of the last."""
    line = Message("doctor.under-way", what=text) if text else ""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(set_cell_size(one_line(in_locale([line])[0]), width), end="\r", file=sys.stderr, flush=True)
    elif line:
        print_error(line)
