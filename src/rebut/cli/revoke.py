from typing import Annotated

import typer

from rebut.cli import common
from rebut.messages import Message
from rebut.setup import consent


def revoke(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A provider, for this project.")] = None,
    task: Annotated[str | None, typer.Option(help="All that was allowed for this task.")] = None,
    downloads: Annotated[bool, typer.Option("--downloads", help="Downloads of this project's packages.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Every consent, in every project.")] = False,
    style: common.FormatOption = "text",
) -> None:
    """Take consent back, at once, also from a review that is running."""
    with common.workspace() as ws:
        revoked = consent.revoke(ws, name, task, everything=everything, downloads=downloads)
    if style == "json":
        common.print_json({"revoked": revoked})
    else:
        common.say(Message("cli.revoked", n=revoked) if revoked else Message("cli.nothing-revoked"))
