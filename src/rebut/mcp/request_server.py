"""Serve one request's tools, and no others, to the agent CLI that answers it."""

import json
from collections.abc import Sequence
from pathlib import Path

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from rebut.core.errors import explained
from rebut.llm.tools import Tool, call_tool
from rebut.review.request_tools import tools_at


def serve_request(file: Path) -> None:
    with tools_at(file) as tools:
        anyio.run(on_standard_streams, _server_for(tools))


async def on_standard_streams(server: Server[object]) -> None:
    # While this is open, descriptor 0 is the null device and 1 is standard error, for us and for every child.
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _server_for(tools: Sequence[Tool]) -> Server[object]:
    hints = types.ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)

    async def listed(ctx: ServerRequestContext[object], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=each.name, description=each.description, input_schema=each.parameters, annotations=hints
                )
                for each in tools
            ]
        )

    async def called(ctx: ServerRequestContext[object], params: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = json.dumps(params.arguments or {})
        try:
            worked, text = await anyio.to_thread.run_sync(call_tool, tools, params.name, arguments)
        except Exception as error:
            worked, text = False, f"error: {explained(error)}"
        # The SDK cannot write a file name that is not UTF-8.
        content = types.TextContent(text=text.encode(errors="replace").decode())
        return types.CallToolResult(content=[content], is_error=not worked)

    return Server("rebut", on_list_tools=listed, on_call_tool=called)
