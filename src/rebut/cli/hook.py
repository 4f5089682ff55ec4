from typing import Annotated

import typer

from rebut.cli.quick_hook import CALLERS, run_hook
from rebut.core.errors import UserError


def hook(caller: Annotated[str, typer.Argument(metavar="CALLER", help=f"One of {', '.join(CALLERS)}.")]) -> None:
    """Run the gate for a hook, whose input is on standard input. `rebut install` sets this up."""
    if caller not in CALLERS:
        raise UserError(f"There is no hook for '{caller}'; use one of {', '.join(CALLERS)}.")
    raise typer.Exit(run_hook(caller, []))
