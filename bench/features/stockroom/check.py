import contextlib
import http.client
import json
import os
import subprocess
import sys
import tempfile


@contextlib.contextmanager
def serve(folder):
    env = {**os.environ, "PORT": "0", "STOCK_DB": os.path.join(folder, "data")}
    process = subprocess.Popen(
        [sys.executable, "server.py"],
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


with tempfile.TemporaryDirectory() as folder, serve(folder) as url:
    assert call(url, "/deliveries", {"sku": "bolt", "location": "attic", "quantity": 10})[0] == 201
    move = {"sku": "bolt", "source": "attic", "target": "shop"}
    answer = call(url, "/transfers", {**move, "quantity": 4})
    assert answer == (200, {"attic": 6, "shop": 4}), f"the transfer answered {answer}"
    stock = call(url, "/stock/bolt")[1]
    assert stock == {"attic": 6, "shop": 4}, f"after the transfer the stock is {stock}"
    assert call(url, "/transfers", {**move, "quantity": 7})[0] == 409
    assert call(url, "/transfers", {**move, "quantity": 6})[0] == 200
    assert call(url, "/stock/bolt")[1] == {"attic": 0, "shop": 10}
print("ok")
