from typing import Annotated

import typer

from rebut.cli import common
from rebut.core.errors import UserError
from rebut.core.plain import plain
from rebut.core.verdict import EXIT_CODES
from rebut.git.target import Selector
from rebut.languages.registry import SCRIPTS, ScriptName, script_language
from rebut.messages import Message
from rebut.sandbox.options import RunOptions
from rebut.sandbox.trial import try_script


def try_(
    script: Annotated[str, typer.Argument(help="A file; `-` is standard input.", metavar="SCRIPT")],
    language: Annotated[ScriptName | None, typer.Option(help="Default: by the file's ending; Python for `-`.")] = None,
    base: Annotated[str | None, typer.Option(help="All work since this branch or commit.", metavar="REF")] = None,
    uncommitted: Annotated[bool, typer.Option("--uncommitted", help="Only what is not committed.")] = False,
    staged: Annotated[bool, typer.Option("--staged", help="Only what is staged.")] = False,
    commits: Annotated[str | None, typer.Option("--range", help="These commits.", metavar="A..B")] = None,
    patch: Annotated[str | None, typer.Option(help="A patch.", metavar="FILE")] = None,
    python: common.PythonOption = None,
    mount: common.MountOption = None,
    no_sandbox: common.NoSandboxOption = False,
    style: common.FormatOption = "text",
) -> None:
    """Run a script on base and head, in the sandbox, and show what differs.

    Exit codes: 0 it passes on head, 1 it fails on head, 3 a side timed out or could not run.
    """
    if script == patch == "-":
        raise UserError(Message("cli.two-inputs"))
    text = common.text_from(script)
    name = language or ("python" if script == "-" else script_language(script))
    if name not in SCRIPTS:
        *endings, last = (kind.suffix for kind in SCRIPTS.values())
        raise UserError(Message("cli.unknown-language", script=script, endings=endings, last=last))
    selector = Selector(base, uncommitted, staged, commits, common.document(patch) if patch else None)
    with common.workspace() as ws:
        trial = try_script(ws, selector, name, text, RunOptions(python, mount or [], no_sandbox), confirmed=True)
        files = {one.id: str(ws.pictures.path(one.id)) for one in (*trial.base.pictures, *trial.head.pictures)}
    if style == "json":
        common.print_json({"result": trial.result} | plain(trial) | {"pictures": files})
    else:
        common.say(*trial.lines)
        if files:
            sides = ("base", trial.base), ("head", trial.head)
            rows = (f"    {side} {one.name}  {files[one.id]}" for side, run in sides for one in run.pictures)
            common.say("", Message("cli.screenshots"), *rows)
        if not python and all("ModuleNotFoundError" in run.output for run in (trial.base, trial.head)):
            common.say("", Message("cli.name-environment"))
    if trial.result == "unknown":
        raise typer.Exit(EXIT_CODES["inconclusive"])
    raise typer.Exit(EXIT_CODES["pass" if trial.head.outcome == "passed" else "block"])
