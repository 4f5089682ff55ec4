"""Run a process, and stop it with all that it started when it passes a cap."""

import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import NamedTuple

import psutil

from rebut.messages import Message, Text

MOST_PROCESSES = 256
MOST_OUTPUT_MB = 20
_LOOK_SECONDS = 0.1


class Ended(NamedTuple):
    code: int
    output: bytes
    late: bool
    excess: Text | None


def watch(command: list[str], cwd: Path, seconds: float, memory_mb: int, *, own_group: bool) -> Ended:
    output = bytearray()
    excess: Text | None = None
    deadline, look = time.monotonic() + seconds, time.monotonic() + _LOOK_SECONDS
    with subprocess.Popen(
        command, cwd=cwd, env={}, start_new_session=own_group, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT
    ) as process:
        assert process.stdout
        pipe = process.stdout.fileno()
        try:
            while process.poll() is None and not excess and time.monotonic() < deadline:
                if not _read(pipe, output, _LOOK_SECONDS):
                    time.sleep(0.002)
                if len(output) > MOST_OUTPUT_MB * 2**20:
                    excess = Message("sandbox.too-much-output", n=MOST_OUTPUT_MB)
                elif time.monotonic() > look:
                    began, excess = time.thread_time(), _excess(process.pid, memory_mb)
                    # A look goes through all of the machine's processes. It may take a fiftieth of a core.
                    look = time.monotonic() + min(1, max(_LOOK_SECONDS, 50 * (time.thread_time() - began)))
            late = process.poll() is None and not excess
        finally:
            _stop(process, own_group)
        while len(output) <= MOST_OUTPUT_MB * 2**20 and _read(pipe, output, 0):
            pass
    return Ended(process.returncode, bytes(output), late, excess)


def _stop(process: subprocess.Popen[bytes], own_group: bool) -> None:
    # Children first: bubblewrap then waits for the last of them.
    for member in _family(process.pid) if process.poll() is None else []:
        with contextlib.suppress(psutil.Error):
            member.kill()
    if own_group:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(2)
    process.kill()


def _family(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def _read(pipe: int, output: bytearray, wait: float) -> bool:
    data = os.read(pipe, 2**20) if select.select([pipe], [], [], wait)[0] else b""
    output += data
    return bool(data)


def _excess(pid: int, memory_mb: int) -> Text | None:
    # The kernel's own limits count neither root's processes nor the memory of several together.
    family = _family(pid)
    if len(family) > MOST_PROCESSES:
        return Message("sandbox.too-many-processes", n=MOST_PROCESSES)
    # The first is quick to read, but counts what processes share, as a browser's do, once for each.
    is_over = all(sum(_memory(member, shared) for member in family) > memory_mb * 2**20 for shared in (False, True))
    return Message("sandbox.too-much-memory", n=memory_mb) if is_over else None


def _memory(process: psutil.Process, apportioned: bool) -> int:
    with contextlib.suppress(psutil.Error):
        with contextlib.suppress(psutil.AccessDenied):
            if apportioned and psutil.LINUX:
                return process.memory_full_info().pss
        return process.memory_info().rss
    return 0
