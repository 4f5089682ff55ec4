"""Start the app, and wait until it listens."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

from .outlet import SCRATCH, at_end, environment, give_up

_SHOWN_LINES = 20
_TROUBLE = re.compile(r"(?i)error|exception|traceback|panic|fatal")

started: list["Server"] = []


class Server:
    def __init__(self, command: str | list[str], port: int, env: dict[str, object] | None, cwd: str | None) -> None:
        self.port, self.url = port, f"http://localhost:{port}"
        self._log = SCRATCH / f"server-{len(started)}.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                ["bash", "-c", command] if isinstance(command, str) else command,
                cwd=cwd,
                env=environment({"PORT": port, **(env or {})}),
                stdin=subprocess.PIPE,  # Some stop at the end of their input.
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def stop(self) -> None:
        self._signal(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._signal(signal.SIGKILL)
        deadline = time.monotonic() + 2
        while _listens(self.port) and time.monotonic() < deadline:
            time.sleep(0.02)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def _await_port(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while not _listens(self.port):
            # With 0, it may have left a daemon behind.
            if code := self._process.poll():
                raise RuntimeError(f"the server ended with exit code {code} before it listened on port {self.port}")
            if time.monotonic() > deadline:
                raise TimeoutError(f"nothing listens on port {self.port} after {timeout:g} s")
            time.sleep(0.03)

    def _end(self, failed: bool) -> None:
        if failed and self.output and (not _listens(self.port) or _TROUBLE.search(self.output)):
            lines = (f"[server] {line[:300]}" for line in self.output.splitlines()[-_SHOWN_LINES:])
            print(*lines, sep="\n", file=sys.stderr)
        self._signal(signal.SIGKILL)


def serve(
    command: str | list[str],
    port: int,
    *,
    env: dict[str, object] | None = None,
    cwd: str | None = None,
    timeout: float = 30,
) -> Server:
    # Whatever answers there would be tried in place of the app.
    if _listens(port := int(port)):
        give_up("port-taken")
    started.append(server := Server(command, port, env, cwd))
    # After the last screenshot, whichever began first.
    at_end.insert(0, server._end)
    server._await_port(timeout)
    return server


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("localhost", port), timeout=1):
        return True
    return False
