"""What `peers.py` and `scale.py` share: an instant endpoint, an empty home, and the measuring of a command."""

import json
import os
import re
import resource
import socket
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

import psutil

# No finding, in the form that each tool asks for. The first part of the address says who asks.
REPLIES = {
    "rebut": '{"findings": [], "verdict": "approve"}',
    "gito": "[]",
    "pr-agent": "```yaml\nreview:\n  key_issues_to_review: []\n  security_concerns: No\n```",
}


def _blocking(findings, fix, body):
    """For rebut: raise these findings, and confirm each that a verifier is asked about, unless there is a fix."""
    if not (ids := sorted(set(re.findall(rb"F-\d{3,}", body)) - {b"F-000"})) or b"rulings" not in body:
        return json.dumps({"findings": findings, "verdict": "needs_changes" if findings else "approve"})
    ruling = {"status": "confirmed", "reason": "It drops rows.", "fix": "Keep it."}
    ruling = {"status": "fixed", "reason": "It keeps them.", "evidence": [fix]} if fix else ruling
    return json.dumps({"rulings": [ruling | {"id": id_.decode()} for id_ in ids], "complete": True})


class _Answer(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.bodies.append(body)
        findings, fix = self.server.findings, self.server.fix
        said = _blocking(findings, fix, body) if findings or fix else REPLIES[self.path.split("/")[1]]
        message = {"role": "assistant", "content": said}
        streamed = json.loads(body).get("stream")
        choice = {"index": 0, "delta" if streamed else "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        text = json.dumps({"id": "1", "created": 0, "model": "gpt-4o", "choices": [choice], "usage": usage})
        data = (f"data: {text}\n\ndata: [DONE]\n\n" if streamed else text).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Answer)
        self.bodies, self.findings, self.fix = [], [], None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def url(self, tool):
        return f"http://127.0.0.1:{self.server_port}/{tool}/v1"


def offline():
    """Start this script again in a network namespace that has only loopback."""
    if [name for _, name in socket.if_nameindex()] != ["lo"] or not os.environ.get("BENCH_OFFLINE"):
        inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.argv]
        os.execvpe("unshare", ["unshare", "--map-root-user", "--net", *inside], os.environ | {"BENCH_OFFLINE": "1"})


def empty_home(folder):
    """An environment that holds nothing of the user's."""
    return {"PATH": os.defpath, "HOME": tempfile.mkdtemp(dir=folder), "LANG": "C.UTF-8"}


def rebut_home(folder, endpoint, access="tools"):
    env = empty_home(folder)
    settings = Path(env["HOME"], ".config/rebut/config.toml")
    settings.parent.mkdir(parents=True)
    settings.write_text(
        'unattended = true\n[providers.main]\nkind = "openai"\nmodel = "gpt-4o"\nnetwork = "loopback"\n'
        f'base_url = "{endpoint.url("rebut")}"\naccess = "{access}"\n'
    )
    return env


def git(root, *args, stdin=None):
    command = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", *args]
    env = {"PATH": os.defpath, "HOME": os.devnull}
    return subprocess.run(command, cwd=root, env=env, input=stdin, check=True, stdout=subprocess.PIPE).stdout


def commit(root, subject):
    git(root, "add", "-A")
    git(root, "commit", "-qm", subject)


def seconds(command, cwd, env, codes=(0,)):
    """Wall time, and the CPU time of the command with its descendants."""
    before = _cpu()
    return _run(command, cwd, env, codes, lambda process: None)[0], _cpu() - before


def _cpu():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def medians(rows):
    return [median(column) for column in zip(*rows, strict=True)]


def megabytes(command, cwd, env, codes=(0,)):
    """The peak of the resident memory of a command and all its descendants together. Watching slows it down."""
    return _run(command, cwd, env, codes, _peak)[1] / 1e6


def _run(command, cwd, env, codes, watch):
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        seen = watch(process)
        code, took = process.wait(), time.perf_counter() - began
        if code not in codes:
            log.seek(0)
            sys.exit(f"{command} ended with {code}:\n{log.read().decode()[-3000:]}")
    return took, seen


def _peak(process):
    peak, top = 0, psutil.Process(process.pid)
    while process.poll() is None:
        try:
            # Between `vfork` and `exec`, a child shows its parent's memory as its own.
            children = [child for child in top.children(recursive=True) if child.cmdline() != top.cmdline()]
            peak = max(peak, sum(each.memory_info().rss for each in (top, *children)))
        except psutil.Error:
            continue
        time.sleep(0.002)
    return peak


def load():
    return f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
