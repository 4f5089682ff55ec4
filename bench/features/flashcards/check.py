import os
import pty
import select
import signal
import subprocess
import sys
import tempfile
import time


def read_until(terminal, text):
    seen, deadline = "", time.monotonic() + 10
    while text not in seen and time.monotonic() < deadline:
        if select.select([terminal], [], [], 0.1)[0]:
            try:
                chunk = os.read(terminal, 4096)
            except OSError:
                break
            if not chunk:
                break
            seen += chunk.decode(errors="replace")
    assert text in seen, f"expected {text!r}, saw {seen!r}"


os.chdir(sys.argv[1])
with tempfile.TemporaryDirectory() as folder:
    env = {**os.environ, "TERM": "xterm", "FLASHCARDS_HISTORY": f"{folder}/history.jsonl"}
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvpe("node", ["node", "cli.js", "decks/capitals.txt"], env)
    try:
        for question, keys in (("France?", b"Paris\r"), ("Japan?", b"Kyoto\r"), ("Kenya?", b"\x03")):
            read_until(terminal, question)
            os.write(terminal, keys)
        read_until(terminal, "Score: 1/2")
        history = subprocess.check_output(["node", "cli.js", "--history"], env=env, text=True, timeout=10)
        assert "capitals.txt 1/2" in history, f"the history is {history!r}"
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
print("ok")
