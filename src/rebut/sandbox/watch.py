"""Run a process, and stop it with all that it started when it passes a cap."""

import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import psutil

MOST_PROCESSES = 256
MOST_OUTPUT_MB = 20
_LOOK_SECONDS = 0.1


class Ended(NamedTuple):
    code: int
    output: bytes
    late: bool
    excess: str | None


def watch(command: list[str], cwd: Path, seconds: float, memory_mb: int) -> Ended:
    output, excess = bytearray(), None
    deadline, look = time.monotonic() + seconds, time.monotonic() + _LOOK_SECONDS
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=cwd, env={}, start_new_session=True, **streams) as process:  # type: ignore[call-overload]
        pipe = process.stdout.fileno()
        try:
            while process.poll() is None and not excess and time.monotonic() < deadline:
                if not _read(pipe, output, _LOOK_SECONDS):
                    time.sleep(0.002)
                if len(output) > MOST_OUTPUT_MB * 2**20:
                    excess = f"printed more than {MOST_OUTPUT_MB} MB"
                elif time.monotonic() > look:
                    excess, look = _excess(process.pid, memory_mb), time.monotonic() + _LOOK_SECONDS
            late = process.poll() is None and not excess
        finally:
            # In bubblewrap this ends the process namespace, and so also what left the group.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        while len(output) <= MOST_OUTPUT_MB * 2**20 and _read(pipe, output, 0):
            pass
    return Ended(process.returncode, bytes(output), late, excess)


def _read(pipe: int, output: bytearray, wait: float) -> bool:
    data = os.read(pipe, 2**20) if select.select([pipe], [], [], wait)[0] else b""
    output += data
    return bool(data)


def _excess(pid: int, memory_mb: int) -> str | None:
    # The kernel's own limits count neither root's processes nor the memory of several together.
    family, used = [], 0
    with contextlib.suppress(psutil.Error):
        family = psutil.Process(pid).children(recursive=True)
    if len(family) > MOST_PROCESSES:
        return f"started more than {MOST_PROCESSES} processes"
    for member in family:
        with contextlib.suppress(psutil.Error):
            used += member.memory_info().rss
    return f"used more than {memory_mb:,} MB of memory (`memory_mb` in [run])" if used > memory_mb * 2**20 else None
