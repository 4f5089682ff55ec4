"""The service behind an agent CLI, on loopback: it has the agent call some tools, and then answers."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dialects import dialect_at
from scripted import Stream


class Upstream:
    """`calls` takes the text of the first request, and gives pairs of a tool's name and its arguments."""

    def __init__(self):
        self.calls, self.answer, self.error, self.bodies, self.headers = lambda text: [], {}, None, [], []
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.upstream, self.url = self, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def next_reply(self):
        turns = [[call] for call in self.calls(self.bodies[0])]
        # Claude Code takes a reply that has a schema through a tool.
        turns += [[("StructuredOutput", self.answer)]] * ('"StructuredOutput"' in self.bodies[0])
        done = len(self.bodies) - 1
        return Stream(tools=turns[done]) if done < len(turns) else Stream(json.dumps(self.answer))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        upstream, text = self.server.upstream, self.rfile.read(int(self.headers["Content-Length"])).decode()
        if not (dialect := dialect_at(self.path.removesuffix("?beta=true"))):
            return self.reply(404, "application/json", "{}")
        upstream.bodies.append(text), upstream.headers.append(str(self.headers))
        if upstream.error:
            return self.reply(upstream.error[0], "application/json", json.dumps({"error": upstream.error[1]}))
        # An agent drops a call whose id it has seen.
        turn, data = len(upstream.bodies), dialect.stream(upstream.next_reply()).removeprefix(": keep-alive\n\n")
        # Codex has each MCP server's tools in a namespace.
        data = re.sub(r'"name": "(\w+)\.(\w+)"', r'"namespace": "\1", "name": "\2"', data)
        return self.reply(
            200, dialect.content_type, data.replace("toolu_0", f"toolu_{turn}").replace('"c0"', f'"c{turn}"')
        )

    def reply(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass
