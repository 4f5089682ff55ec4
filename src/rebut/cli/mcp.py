import os
from pathlib import Path
from typing import Annotated

import typer

from rebut.cli import common
from rebut.sandbox.options import RunOptions


def mcp(
    project: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The project. Default: the current folder.")
    ] = None,
    python: common.PythonOption = None,
    mount: common.MountOption = None,
    request: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Serve rebut's tools to a coding agent, over the Model Context Protocol on standard input and output."""
    if request:
        from rebut.mcp.request_server import serve_request

        serve_request(request)
        return
    if project:
        os.chdir(project)
    from rebut.mcp.server import serve

    serve(RunOptions(python, mount or []))
