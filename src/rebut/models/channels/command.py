"""Any program: the request on standard input, the reply on standard output."""

import atexit
import contextlib
import os
import shutil
import signal
import subprocess

from rebut.core.text import to_json
from rebut.models.request import MAX_REPLY_CHARS, Envelope, Failure, Reply

_running: set["subprocess.Popen[bytes]"] = set()


def wire(envelope: Envelope) -> bytes:
    return to_json({"id": envelope.id, **envelope.request.document(), **envelope.folders}).encode()


def send(envelope: Envelope) -> Reply:
    provider = envelope.provider
    program, *arguments = provider.command
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") and k not in envelope.hidden_variables}
    pipe = subprocess.PIPE
    try:
        # It runs beside the settings, never in the repository, whose files could stand in for it or steer it.
        process = subprocess.Popen(
            [program if os.sep in program else shutil.which(program) or program, *arguments],
            cwd=envelope.settings_folder,
            env=env,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        )
    except OSError as error:
        raise Failure("missing_program", f"`{program}` cannot be started ({error.strerror})") from None
    _running.add(process)
    try:
        out, err = process.communicate(wire(envelope), timeout=provider.timeout)
    except subprocess.TimeoutExpired:
        raise Failure("timeout", f"it gave no answer in {provider.timeout:g} s") from None
    finally:
        _end(process)
    if len(out) > MAX_REPLY_CHARS:
        raise Failure("error", f"its reply is longer than {MAX_REPLY_CHARS:,} characters")
    reply = Reply(out.decode("utf-8-sig", errors="replace"))
    if process.returncode:
        last = (err.decode(errors="replace").strip() or "no message").split("\n")[-1]
        raise Failure("error", f"it exited with {process.returncode} ({last[:300]})", reply)
    return reply


def _end(process: "subprocess.Popen[bytes]") -> None:
    _running.discard(process)
    with contextlib.suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()


@atexit.register
def _end_all() -> None:
    for process in list(_running):
        _end(process)
