import sys
from pathlib import Path
from typing import Annotated

import typer

from rebut.cli import common
from rebut.llm.going_on import go_on, held_back, located, waited_for
from rebut.llm.host import answer_request
from rebut.messages import Message
from rebut.project.workspace import Workspace


def answer(
    request: Annotated[str, typer.Argument(metavar="ID", help="As `rebut pending` lists it, or the request's file.")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="The reply; `-` is standard input.")],
    style: common.FormatOption = "text",
) -> None:
    """Check and store the host's reply to a request. After the last one, go on with the command that waited.

    Exit codes: 0 the reply is stored, whatever the verdict; 2 it is not.
    """
    request, place = located(request)
    with Workspace(Path(place.root), state=Path(place.state)) if place else common.workspace() as ws:
        stored = answer_request(ws, request, common.text_from(file))
        waited = waited_for(ws, request)
    if not (went := held_back(waited, stored)):
        assert waited
        went = go_on(waited, style, shown=style == "text" and sys.stdout.isatty())
    if style == "json":
        common.print_json(went.data(request, stored))
    elif went.note:
        common.say(went.note, *[Message("host.run-this", command=went.again)] * bool(went.again))
    else:
        sys.stdout.write(went.output)
