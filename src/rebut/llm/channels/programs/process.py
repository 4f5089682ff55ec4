"""Run a reviewer's program: the input on standard input, a time limit, and nothing left running."""

import atexit
import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from rebut.llm.request import MAX_REPLY_CHARS, Envelope, Failure
from rebut.messages import Message

_SHIMS = (".cmd", ".bat")
_GRACE_SECONDS = 0.5
_running: set["subprocess.Popen[bytes]"] = set()


class Ended(NamedTuple):
    code: int
    out: str
    err: str


def program_of(envelope: Envelope) -> str:
    """Found beside the settings or on PATH, never in the repository, whose files could stand in for it."""
    name = envelope.provider.command[0]
    if os.path.dirname(name):  # noqa: PTH120 (pathlib drops a leading "./")
        return str(envelope.settings_folder / name)
    # `which` also finds the `.cmd` shim of a program from npm, and Windows makes it look in the current folder first.
    found = shutil.which(name)
    return found if found and Path(found).is_absolute() else name


def environment_of(envelope: Envelope, key_variable: str | None = None) -> dict[str, str]:
    """Without other providers' keys, and with this attempt's key where the program looks for one."""
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") and k not in envelope.hidden_variables}
    return env | ({key_variable: envelope.key} if key_variable and envelope.key else {})


def not_started(envelope: Envelope, error: OSError) -> Failure:
    return Failure(
        "missing_program", Message("channel.not-started", program=envelope.provider.command[0], error=error.strerror)
    )


def timed_out(envelope: Envelope) -> Failure:
    return Failure("timeout", Message("channel.timed-out", seconds=envelope.provider.timeout))


def run(
    envelope: Envelope,
    arguments: Sequence[str],
    stdin: bytes,
    cwd: Path,
    env: Mapping[str, str],
    hear: Callable[[str], None] | None = None,
) -> Ended:
    """`arguments` follow the provider's `command`. `hear` is given its output so far, whenever more has come."""
    words, pipe = [program_of(envelope), *envelope.provider.command[1:], *arguments], subprocess.PIPE
    if words[0].lower().endswith(_SHIMS) and (sign := re.search(r"[&|<>^%\n]", " ".join(words[1:]))):
        raise Failure("error", Message("channel.unsafe-shim", sign=repr(sign[0])))
    try:
        process = subprocess.Popen(
            words, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
        )
    except OSError as error:
        raise not_started(envelope, error) from None
    _running.add(process)
    # Not `communicate`, which waits for the pipes: a child of the program may hold them long after it has ended.
    out, err = bytearray(), bytearray()
    _in_thread(_write, process.stdin, stdin)
    readers = [_in_thread(_read, process.stdout, out, hear), _in_thread(_read, process.stderr, err)]
    try:
        _wait(process, envelope)
        _await(readers)
    except subprocess.TimeoutExpired:
        raise timed_out(envelope) from None
    finally:
        _end(process)
    _await(readers)
    return Ended(process.returncode, out.decode("utf-8-sig", errors="replace"), err.decode(errors="replace"))


def bounded(text: str) -> str:
    if len(text) > MAX_REPLY_CHARS:
        raise Failure("error", Message("channel.too-many-characters", most=MAX_REPLY_CHARS))
    return text


def _wait(process: "subprocess.Popen[bytes]", envelope: Envelope) -> None:
    deadline = time.monotonic() + envelope.provider.timeout
    while (left := deadline + envelope.tool_seconds() - time.monotonic()) > 0:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(min(left, 1))
            return
    process.wait(0)


def _in_thread(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _write(pipe: IO[bytes], data: bytes) -> None:
    left = memoryview(data)
    with contextlib.suppress(OSError), pipe:
        while left:
            left = left[pipe.write(left) :]


def _read(pipe: IO[bytes], into: bytearray, hear: Callable[[str], None] | None = None) -> None:
    with pipe:
        while data := pipe.read(2**16):
            into += data
            if hear and len(into) <= MAX_REPLY_CHARS:
                hear(into.decode("utf-8-sig", errors="replace"))


def _await(readers: list[threading.Thread]) -> None:
    for reader in readers:
        reader.join(_GRACE_SECONDS)


def _end(process: "subprocess.Popen[bytes]") -> None:
    _running.discard(process)
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
        else:
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()


@atexit.register
def _end_all() -> None:
    for process in list(_running):
        _end(process)
