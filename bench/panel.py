"""How long the six specialists take beside each other, and how much of their prompts they share.

    python bench/panel.py [--seconds 2] [--repeat 5]

The change is 200 lines of the standard library's `shlex`, added to a new repository. The reviewer is an endpoint on
loopback that waits, and then approves.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile
from pathlib import Path
from statistics import median

APPROVAL = {"message": {"content": '{"findings": [], "verdict": "approve"}'}, "finish_reason": "stop"}


class Reviewer(BaseHTTPRequestHandler):
    def do_POST(self):
        began, body = time.monotonic(), json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        time.sleep(self.server.seconds)
        self.server.calls.append((began, time.monotonic(), "".join(m["content"] for m in body["messages"])))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [APPROVAL]}).encode())

    def log_message(self, *args):
        pass


def review(folder, server):
    """The specialists' calls, and when the command began."""
    (folder / "config.toml").write_text(
        'unattended = true\n[providers.slow]\nkind = "openai"\nmodel = "m"\nnetwork = "loopback"\n'
        f'base_url = "http://127.0.0.1:{server.server_port}"\n'
    )
    project = folder / "project"
    subprocess.run(["git", "init", "-q", project], check=True)
    (project / "words.py").write_text("".join(Path(shlex.__file__).read_text().splitlines(keepends=True)[:200]))
    command = [sys.executable, "-m", "rebut", "review", "--profile", "full", "--allow", "slow"]
    server.calls, began = [], time.monotonic()
    subprocess.run(command, cwd=project, env=os.environ | {"REBUT_HOME": str(folder)}, capture_output=True, check=False)
    return sorted(server.calls)[:6], began


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--repeat", type=int, default=5)
    args = parser.parse_args()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Reviewer)
    server.seconds = args.seconds
    threading.Thread(target=server.serve_forever, daemon=True).start()
    spans, wholes = [], []
    for _ in range(args.repeat):
        with tempfile.TemporaryDirectory() as folder:
            calls, began = review(Path(folder), server)
        starts, ends, texts = zip(*calls, strict=True)
        spans.append(max(ends) - min(starts))
        wholes.append(max(ends) - began)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))))
    print(f"From the first request to the sixth reply: {median(spans):.2f} s")
    print(f"From the command's start, probes included: {median(wholes):.2f} s")
    print(f"Shared beginning: {shared:,} characters, {shared / max(map(len, texts)):.0%} of the longest prompt")


if __name__ == "__main__":
    main()
