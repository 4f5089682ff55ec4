from typing import Annotated

import typer

from rebut.cli import common
from rebut.cli.common import Format, FormatOption
from rebut.core.plain import plain
from rebut.core.verdict import Step
from rebut.flows import setup
from rebut.report.text import Printer


def init(
    policy: Annotated[bool, typer.Option("--policy", help="Also write a `.rebut.toml` for this repository.")] = False,
    style: FormatOption = Format.text,
) -> None:
    """Find your key variables and agent CLIs, without calling any, and write the settings."""
    with common.workspace() as ws:
        result = setup.init(ws, policy=policy)
    if style is Format.json:
        common.print_json(plain(result))
        return
    printer = Printer()
    common.say(f"Settings: {result.settings}", *([f"Policy: {result.policy}"] if result.policy else []))
    printer.items("Found", [f"{f.name}, through {f.through}{'' if f.added else ' (was set up)'}" for f in result.found])
    if result.providers:
        allow = Step(f"rebut allow {result.providers[0]}", "lets rebut send it this project's code", "person")
        printer.steps([allow, Step("rebut review", "reviews your work")])
    else:
        common.say("", "No key variable or agent CLI was found. The settings show how to add a server by hand.")
        printer.steps([Step("rebut review --reviewer host", "inside a coding agent, has that agent review")])
