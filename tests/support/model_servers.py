"""Real servers on loopback, as `.ci/toolchains` installs them."""

import socket
import subprocess
import time
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest

from samples import TOOLCHAINS


def installed(name, *files):
    if not all((TOOLCHAINS / name / file).exists() for file in files):
        pytest.skip(f"run .ci/toolchains/{name} {TOOLCHAINS}")
    return [TOOLCHAINS / name / file for file in files]


@contextmanager
def serving(command, health, folder, env=None):
    """Gives the settings that reach it, once the path `health` says that it is ready."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    log = folder / "server.log"
    with log.open("wb") as output:
        command = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
        process = subprocess.Popen(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 240
        while not _is_ready(port, health):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-3_000:]
            time.sleep(0.2)
        yield {"base_url": f"http://127.0.0.1:{port}/v1", "network": "loopback"}
    finally:
        process.kill()
        process.wait()


def _is_ready(port, path):
    link = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        link.request("GET", path)
        return link.getresponse().status == 200
    except OSError:
        return False
    finally:
        link.close()
