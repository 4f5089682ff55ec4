import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def wait_for(process, path, text):
    deadline = time.monotonic() + 3
    while not (path.exists() and text in path.read_text()):
        assert process.poll() is None, "the program ended instead of following"
        assert time.monotonic() < deadline, f"{text!r} was not passed on while following"
        time.sleep(0.05)


env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
for use_option in (True, False):
    with tempfile.TemporaryDirectory() as folder:
        log, out = Path(folder, "app.log"), Path(folder, "errors.out")
        log.write_text("2024-03-01 09:00:00 ERROR first\n")
        command = [sys.executable, "logsift.py", str(log), "--follow", "--level", "ERROR"]
        with open(os.devnull if use_option else out, "w") as stdout:
            extra = ["--output", str(out)] if use_option else []
            process = subprocess.Popen(command + extra, cwd=sys.argv[1], env=env, stdout=stdout)
        try:
            wait_for(process, out, "first")
            with log.open("a") as file:
                file.write("2024-03-01 09:00:01 INFO quiet\n2024-03-01 09:00:02 ERROR second\n")
            wait_for(process, out, "second")
            log.rename(log.with_suffix(".1"))
            log.write_text("2024-03-01 09:00:03 ERROR third\n")
            wait_for(process, out, "third")
            assert len(out.read_text().splitlines()) == 3, out.read_text()
        finally:
            process.kill()
            process.wait()
print("ok")
