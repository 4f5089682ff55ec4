import os
import time


def decode(raw):
    return raw.decode("utf-8", errors="replace").rstrip("\r\n")


def read(path):
    """Yield the lines of a file, without their line endings."""
    with open(path, "rb") as file:
        for raw in file:
            yield decode(raw)


def replaced(path, file):
    """Whether the log has been rotated or truncated since `file` was opened."""
    try:
        current = os.stat(path)
    except FileNotFoundError:
        return False
    return not os.path.samestat(current, os.fstat(file.fileno())) or current.st_size < file.tell()


def follow(path, interval=0.2):
    """Yield the complete lines of a file, then wait for more."""
    while True:
        with open(path, "rb") as file:
            pending = b""
            while (raw := file.readline()) or not replaced(path, file):
                pending += raw
                if pending.endswith(b"\n"):
                    yield decode(pending)
                    pending = b""
                elif not raw:
                    time.sleep(interval)
