import json
from pathlib import Path
from typing import Annotated

import typer

from rebut.cli import common
from rebut.core.errors import UserError
from rebut.core.verdict import USAGE_EXIT_CODE
from rebut.languages.registry import script_language
from rebut.llm.tool_command import FILES, arguments_in, usage
from rebut.llm.tools import Tool, ToolError, named
from rebut.messages import Message
from rebut.review.request_tools import tools_at


def tool(
    request: Annotated[Path, typer.Argument(metavar="FILE", help="As the request's `tools_command` names it.")],
    words: Annotated[list[str] | None, typer.Argument(metavar="TOOL ...", help="With none, they are listed.")] = None,
) -> None:
    """Use a reviewer's tool, such as `try`, on the frozen trees of a request that waits.

    Exit codes: 0 the tool answered, whatever a script did; 2 it could not.
    """
    with tools_at(request) as tools:
        try:
            common.say(_call(named(tools, words[0]), words[1:]) if words else usage(tools))
        except ToolError as error:
            common.say(f"error: {error}")
            raise typer.Exit(USAGE_EXIT_CODE) from None


def _call(chosen: Tool, words: list[str]) -> str:
    given = arguments_in(chosen, words)
    files = {name: str(given[name]) for name in FILES if name in given}
    if list(files.values()).count("-") > 1:
        raise UserError(Message("cli.two-inputs"))
    if language := script_language(files.get("script", "")):
        given.setdefault("language", language)
    return chosen.call(json.dumps(given | {name: common.text_from(file) for name, file in files.items()}))
