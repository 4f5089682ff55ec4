"""A scripted model on loopback. rebut reaches it as it reaches a real one: over HTTP, or through a program."""

import json
import re
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dialects import dialect_at

# It starts for every call, and loading `socket` would double its time.
RELAY = """
import _socket, sys
body = sys.stdin.buffer.read()
link = _socket.socket()
link.connect(("127.0.0.1", int(sys.argv[1])))
link.sendall(b"POST /command HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n" % len(body) + body)
head, _, reply = b"".join(iter(lambda: link.recv(65536), b"")).partition(b"\\r\\n\\r\\n")
sys.stdout.buffer.write(reply)
sys.exit(0 if b" 200 " in head else "the model is down")
"""


def finding(quote, file="app.py", title="The total is wrong", severity="P1", confidence=8, **more):
    fields = {"title": title, "description": f"{title}, on ordinary input.", "severity": severity}
    return fields | {"confidence": confidence, "file": file, "line": 1, "quote": quote, "suggestion": ""} | more


def says(*findings, verdict=None):
    return {"findings": list(findings), "verdict": verdict or ("needs_changes" if findings else "approve")}


DESIGN = {
    "alternative": "Append events to a log file and rebuild the state from it",
    "difference": "Nothing is updated in place",
    "cost": "Two days, and a slower start",
    "prototype": {"result": "There was nothing to run."},
}


def when_present(*findings):
    """A reviewer that reports each finding whose quote the diff adds."""
    added = lambda f, r: re.search(rf"^\+.*{re.escape(f['quote'])}", r["prompt"], re.MULTILINE)  # noqa: E731
    return lambda request: says(*(f for f in findings if added(f, request)))


def rules(status, quote=None, file="app.py", **more):
    """A verifier that rules the same on every finding."""
    evidence = [{"file": file, "line": 1, "quote": quote}] if quote else []
    ruling = {"status": status, "reason": "I traced it.", "fix": "Mend it.", "evidence": evidence} | more
    return lambda request: {"rulings": [{"id": f["id"]} | ruling for f in request["findings"]], "complete": True}


def proves(script, language="python", patch=None):
    """A prover that gives the same script for every finding."""
    proof = {"language": language, "script": script, "patch": patch}
    return lambda request: {"proofs": [{"id": f["id"]} | proof for f in request["findings"]], "complete": True}


def edits(*replacements, patch=None):
    """A fixer's reply. Each replacement is a file, the old text and the new."""
    listed = [dict(zip(("file", "old", "new"), each, strict=True)) for each in replacements]
    return {"edits": listed, "patch": patch, "summary": "I mended it.", "complete": True}


def sorts(wanted):
    """A responder that asks for an edit where the threads say `wanted`, and answers the others."""

    def triage(request):
        said = {"action": "edit" if wanted in request["prompt"] else "answer", "change": "Mend it.", "reply": "Thanks."}
        names = re.findall(r"(?m)^Thread (\w+), on", request["prompt"])
        return {"threads": [{"id": name} | said for name in names], "complete": True}

    return triage


@dataclass
class Stream:
    """An HTTP reply, for when its form matters. `finish` is `stop`, `length`, a service's own word or None."""

    text: str = ""
    tools: list = field(default_factory=list)
    finish: str | None = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    reset: bool = False
    error: dict | None = None
    """A frame that follows the text, in place of the end marker."""
    raw: bool = False
    """`text` is the whole body."""


class Model:
    """Set `review`, `verify` or another stage to a reply, a function of the request, or a list to be used in turn."""

    def __init__(self, tls=None):
        self.review, self.prove, self.verify = says(), proves(""), rules("confirmed")
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def settings(self, kind):
        if kind == "command":
            return {"kind": kind, "command": [sys.executable, "-IS", "-c", RELAY, str(self.port)]}
        return {"kind": kind, "base_url": f"http://127.0.0.1:{self.port}/v1", "model": "m", "network": "loopback"}

    def asked(self, stage):
        return [request for request in self.requests if request["stage"] == stage]

    def answer(self, request):
        self.requests.append(request)
        reply = getattr(self, request["stage"])
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, dict) and '"design": {' in request["prompt"]:
            reply = {"design": DESIGN} | reply
        return reply if isinstance(reply, Stream) else Stream(reply if isinstance(reply, str) else json.dumps(reply))

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(raw)
        dialect = dialect_at(self.path)
        request = _understood(dialect, body) | {"headers": dict(self.headers), "path": self.path} if dialect else body
        reply = self.server.model.answer(request | {"raw": raw.decode()})
        streams = dialect and reply.status == 200
        data = (dialect.stream(reply) if streams and not reply.raw else reply.text).encode()
        self.send_response(reply.status)
        headers = {"Content-Type": dialect.content_type if streams else "application/json"} | reply.headers
        for name, value in (headers | {"Content-Length": len(data) + 100 * reply.reset}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


def _understood(dialect, body):
    prompt, results = dialect.read(body)
    openings = {"verify": '{"rulings"', "prove": '{"proofs"', "fix": '{"edits"'}
    stage = next((stage for stage, opening in openings.items() if opening in prompt), "review")
    cases = re.search(r"^<<findings (\w+)>>\n(.*)\n<</findings \1>>", prompt, re.DOTALL | re.MULTILINE)
    return body | {"stage": stage, "prompt": prompt, "findings": cases and json.loads(cases[2]), "results": results}
