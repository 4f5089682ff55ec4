import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import views
from poll import Poll

POLL = Poll(os.environ.get("VOTES_FILE", "votes.json"))
LOCK = threading.Lock()
HEADERS = {"Cache-Control": "no-store", "Content-Security-Policy": "default-src 'self'"}


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, text="", kind="text/plain", **extra):
        self.send_response(status)
        for name, value in {**HEADERS, "Content-Type": f"{kind}; charset=utf-8", **extra}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        path = urlsplit(self.path).path
        if path == "/":
            with LOCK:
                counts = POLL.counts()
            self.reply(200, views.page(counts), "text/html")
        elif path == "/style.css":
            self.reply(200, Path(__file__).with_name("style.css").read_text(), "text/css")
        else:
            self.reply(204 if path == "/favicon.ico" else 404)

    def do_POST(self):
        if self.path != "/vote":
            return self.reply(404)
        try:
            form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
            with LOCK:
                POLL.vote(form.get("option", [""])[0])
        except ValueError as error:
            return self.reply(400, str(error))
        self.reply(303, Location="/")


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), Handler)
    print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
