"""Serve the tools on standard input and output."""

import json
import os
import signal
import traceback
from contextlib import closing
from pathlib import Path

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from rebut.core.errors import explained
from rebut.core.text import one_line, to_json
from rebut.git import scratch
from rebut.mcp.answer import Answer
from rebut.mcp.batch import Batch
from rebut.mcp.calls import Caller, Context
from rebut.mcp.records import Gate, Pending, Show, Status, Use
from rebut.mcp.request_server import on_standard_streams
from rebut.mcp.review import Review, Rule, Try
from rebut.mcp.revoke import Revoke
from rebut.mcp.tool import Outcome, Tool
from rebut.mcp.views import Delegate, Discuss
from rebut.project.jobs import end_programs
from rebut.sandbox.options import RunOptions
from rebut.setup.connection import Connection

_ALL: tuple[type[Tool], ...] = (
    Review,
    Status,
    Show,
    Pending,
    Use,
    Answer,
    Rule,
    Try,
    Gate,
    Discuss,
    Delegate,
    Batch,
    Revoke,
)
TOOLS = {tool.name: tool for tool in _ALL}
_INSTRUCTIONS = (
    "rebut reviews changes, plans and documents independently. Never call an outside model unless the user asked for "
    "one in this conversation: otherwise the reviewer and the verifier are `host`. Pass on all findings before your "
    "own view. Where a result's `next` names `rebut VERB`, call the tool VERB; a step for a `person` is for the user "
    "to run, never for you."
)


def serve(run: RunOptions) -> None:
    with closing(Connection(Path.cwd())) as connection:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda number, frame: _stop(connection, number))
        anyio.run(on_standard_streams, server_for(Caller(connection, run)))


def _stop(connection: Connection, number: int) -> None:
    """An exception would wait for the SDK's thread that reads standard input, while reviewers went on at a cost."""
    try:
        connection.close()
    finally:
        end_programs()
        scratch.discard_all()
        os._exit(128 + number)


def server_for(caller: Caller) -> Server[object]:
    async def list_tools(ctx: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in TOOLS.values()])

    async def call_tool(
        ctx: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"There is no tool '{params.name}'; use one of {', '.join(TOOLS)}.")
        try:
            outcome = await caller.call(ctx, TOOLS[params.name].parse(params.arguments or {}), params)
        except Exception as error:
            if os.environ.get("REBUT_DEBUG"):
                traceback.print_exc()
            return types.CallToolResult(
                content=[types.TextContent(text=one_line(str(explained(error))))], is_error=True
            )
        if not isinstance(outcome, Outcome):
            return outcome
        running = caller.jobs.running() if params.name == Status.name else []
        notes = [
            f"{job.name} is running ({one_line(str(job.updates[-1].text))}); the same call waits for it."
            for job in running
        ]
        return _result(ctx, outcome, notes)

    return Server(
        "rebut", version=_version(), instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def _version() -> str:
    from importlib import metadata

    return next((found.version for found in metadata.distributions(name="rebut")), "")


def _described(tool: type[Tool]) -> types.Tool:
    schema = tool.model_json_schema()
    description = " ".join(schema.pop("description").split())
    for each in (schema, *schema["properties"].values()):
        each.pop("title", None)
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=tool.slow and not tool.read_only
    )
    return types.Tool(name=tool.name, description=description, input_schema=schema, annotations=hints)


def _result(ctx: Context, outcome: Outcome, notes: list[str]) -> types.CallToolResult:
    text = to_json(outcome.data)
    # A file name that is not UTF-8 can be escaped in the text, but the SDK cannot write it.
    data = json.loads(json.dumps(outcome.data, ensure_ascii=False, default=str).encode(errors="replace"))
    if isinstance(data, list) and ctx.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
        data = {"result": data}
    return types.CallToolResult(
        content=[types.TextContent(text=each) for each in (text, *notes)], structured_content=data
    )
