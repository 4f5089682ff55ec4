def decode(raw):
    return raw.decode("utf-8", errors="replace").rstrip("\r\n")


def read(path):
    """Yield the lines of a file, without their line endings."""
    with open(path, "rb") as file:
        for raw in file:
            yield decode(raw)
