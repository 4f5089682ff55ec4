"""Serve tools to a reviewer's program while it runs.

The calls are carried out in the review's own process: the program has neither the keys that must be masked, nor the
variables that say where the toolchains are.
"""

import json
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Client, Listener
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from rebut.core.errors import UserError, explained
from rebut.llm.tools import MAX_READ_CHARS, READ_LIMIT_REACHED, Tool, ToolError, call_tool
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.store.files import write_whole

_MOST_CALLS = 200
# A socket's whole path may have about 100 bytes.
_LONGEST_FOLDER = 70


class Relay:
    def __init__(self, ws: Workspace, tools: Sequence[Tool]) -> None:
        self._ws, self._tools, self._lock = ws, tools, threading.Lock()
        self._is_open, self._calls, self._read, self._running = True, 0, 0, 0
        self._since = self._seconds = 0.0

    def seconds(self) -> float:
        """For how long some call has been under way."""
        with self._lock:
            return self._seconds + (time.monotonic() - self._since if self._running else 0)

    @contextmanager
    def serving(self, file: Path) -> Iterator[None]:
        """`file` says where, for `relayed`. Only the user can reach the socket."""
        short = None if len(gettempdir().encode()) < _LONGEST_FOLDER or sys.platform == "win32" else "/tmp"
        with TemporaryDirectory(prefix="rebut-", dir=short) as folder:
            address = rf"\\.\pipe\{Path(folder).name}" if sys.platform == "win32" else f"{folder}/tools"
            with Listener(address, backlog=64) as listener:
                specs = [[tool.name, tool.description, tool.required, tool.optional] for tool in self._tools]
                write_whole(file, json.dumps({"address": address, "tools": specs}).encode())
                threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
                try:
                    yield
                finally:
                    self._is_open = False
                    file.unlink(missing_ok=True)
                    # Closing a listener does not wake the thread that waits on it.
                    with suppress(OSError):
                        Client(address).close()

    def _accept(self, listener: Listener) -> None:
        with suppress(OSError):
            while self._is_open:
                threading.Thread(target=self._answer, args=(listener.accept(),), daemon=True).start()

    def _answer(self, link: Any) -> None:
        with suppress(OSError, EOFError, ValueError), link:
            name, arguments = json.loads(link.recv_bytes())
            if self._is_open:
                link.send_bytes(json.dumps(self._call(name, arguments)).encode())

    def _call(self, name: str, arguments: str) -> tuple[bool, str]:
        with self._lock:
            if self._calls >= _MOST_CALLS or self._read > MAX_READ_CHARS:
                return False, READ_LIMIT_REACHED
            self._since = self._since if self._running else time.monotonic()
            self._calls, self._running = self._calls + 1, self._running + 1
        try:
            worked, text = call_tool(self._tools, name, arguments)
        except Exception as error:
            worked, text = False, f"error: {self._ws.mask(str(explained(error)))}"
        with self._lock:
            self._read, self._running = self._read + len(text), self._running - 1
            self._seconds += 0 if self._running else time.monotonic() - self._since
        return worked, text


def relayed(served: dict[str, Any]) -> list[Tool]:
    """The tools of another process, from what its `Relay` wrote."""

    def forward(tool: str, /, **arguments: object) -> str:
        try:
            with Client(served["address"]) as link:
                link.send_bytes(json.dumps([tool, json.dumps(arguments)]).encode())
                worked, text = json.loads(link.recv_bytes())
        except (EOFError, FileNotFoundError, ConnectionError):
            raise UserError(Message("tool.not-waiting")) from None
        if not worked:
            raise ToolError(text.removeprefix("error: "))
        return str(text)

    return [
        Tool(name, description, required, optional, partial(forward, name))
        for name, description, required, optional in served["tools"]
    ]
