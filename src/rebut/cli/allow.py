from typing import Annotated, Literal

import typer

from rebut.cli import common
from rebut.core.errors import UserError
from rebut.git.target import refuse_empty
from rebut.messages import Message
from rebut.project.invocation import CONVERSATION_VARIABLES
from rebut.setup import consent

Purpose = Literal["review", "connectivity"]


def allow(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A provider in your settings.")] = None,
    downloads: Annotated[
        bool, typer.Option("--downloads", help="In place of a provider: let rebut download this project's packages.")
    ] = False,
    purpose: Annotated[Purpose, typer.Option(help="What it may be asked for.")] = "review",
    task: Annotated[str | None, typer.Option(envvar="REBUT_TASK", help="Only for runs that name this task.")] = None,
    conversation: Annotated[
        str | None, typer.Option(envvar=CONVERSATION_VARIABLES, help="Only for runs in this conversation.")
    ] = None,
    style: common.FormatOption = "text",
) -> None:
    """Let rebut send this project's code to a provider, or download its packages. For a person at a terminal."""
    refuse_empty({"task": task, "conversation": conversation})
    if (name is not None) == downloads:
        raise UserError(Message("permit.allow-what"))
    if name is None:
        _allow_downloads(style)
        return
    with common.workspace() as ws:
        provider = consent.allow(ws, name, purpose, task or "", conversation or "")
        project = str(ws.repo.root)
    if style == "json":
        bound = {"purpose": purpose, "task": task, "conversation": conversation}
        common.print_json({"provider": name, "destination": provider.where, "project": project, **bound})
        return
    if purpose == "review":
        scope = [Message("cli.to-review", project=project)]
    else:
        scope = [Message("cli.for-connectivity", project=project)]
    scope += [Message("cli.task", name=task)] if task else []
    scope += [Message("cli.conversation", name=conversation)] if conversation else []
    common.say(
        Message("cli.allowed", name=name, where=provider.where, scope=scope),
        Message("cli.consent-ends", name=name),
        *filter(None, [provider.notice]),
    )


def _allow_downloads(style: str) -> None:
    with common.workspace() as ws:
        consent.allow_downloads(ws)
        project = str(ws.repo.root)
    if style == "json":
        common.print_json({"purpose": "downloads", "project": project})
    else:
        common.say(Message("permit.downloads-allowed", project=project))
