import contextlib
import http.client
import json
import os
import subprocess
import sys
import tempfile
import time


@contextlib.contextmanager
def serve(folder):
    env = {**os.environ, "PORT": "0", "LINKS_FILE": os.path.join(folder, "data")}
    process = subprocess.Popen(
        ["node", "server.js"],
        cwd=sys.argv[1],
        env=env,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    try:
        line = process.stdout.readline()
        assert "http://127.0.0.1:" in line, "the server did not start"
        yield line.split()[-1]
    finally:
        process.terminate()
        process.wait()


def call(url, path, body=None):
    with contextlib.closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=10)) as connection:
        if body is None:
            connection.request("GET", path)
        else:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, json.loads(response.read())


with tempfile.TemporaryDirectory() as folder:
    with serve(folder) as url:
        short, long, lasting = (
            "/" + call(url, "/links", {"url": f"{url}/page", **extra})[1]["code"]
            for extra in ({"expiresIn": 2}, {"expiresIn": 3600}, {})
        )
        assert call(url, short)[0] == 302
        time.sleep(2.1)
        assert call(url, short)[0] == 410, "the link did not expire"
    with serve(folder) as url:
        assert call(url, short)[0] == 410, "the expired link redirects again after a restart"
        assert call(url, long)[0] == 302
        assert call(url, lasting)[0] == 302
print("ok")
