"""Which channel serves which kind of provider. They are imported when first used: httpx is slow to load."""

import importlib
from typing import Protocol, cast

from rebut.config.settings import Provider
from rebut.models.request import Envelope, Reply

_MODULES = {"openai": "openai", "command": "command", "host": "command"}
_READ_FOLDERS = ("command", "host")


class Channel(Protocol):
    def wire(self, envelope: Envelope) -> bytes:
        """The very bytes that `send` sends."""

    def send(self, envelope: Envelope) -> Reply:
        """One attempt. Raises `Failure` unless the reply ended properly."""


def channel_of(provider: Provider) -> Channel:
    return cast(Channel, importlib.import_module(f"rebut.models.channels.{_MODULES[provider.kind]}"))


def reads_folders(provider: Provider) -> bool:
    """Whether it reads the copies of the trees itself. The others call rebut's tools."""
    return provider.kind in _READ_FOLDERS
