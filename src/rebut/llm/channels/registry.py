"""The channel of each kind of provider in `config/kinds.py`. It is imported on first use: httpx2 is slow to load."""

import importlib
from typing import Literal, Protocol, cast

from rebut.config.kinds import KINDS
from rebut.config.provider import Provider
from rebut.llm.request import Envelope, Reply


class Channel(Protocol):
    def wire(self, envelope: Envelope) -> bytes:
        """The very bytes that `send` sends."""

    def send(self, envelope: Envelope) -> Reply:
        """One attempt. Raises `Failure` unless the reply ended properly."""


def channel_of(provider: Provider) -> Channel:
    return cast(Channel, importlib.import_module(f"rebut.llm.channels.{KINDS[provider.kind].module}"))


def reads_folders(provider: Provider) -> bool:
    """Whether it reads the copies of the trees itself. The others call rebut's tools."""
    return KINDS[provider.kind].is_program


def tool_route(provider: Provider) -> Literal["calls", "command", "mcp"] | None:
    """How it reaches rebut's tools. Another server's MCP tool takes a prompt, and nothing else."""
    if provider.access != "tools":
        return None
    if not reads_folders(provider):
        return "calls"
    kind = KINDS[provider.kind]
    return "mcp" if kind.account_variables else "command" if kind.module == "programs.command" else None
