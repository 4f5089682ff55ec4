import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """A killed process leaves the old content or the new. A link stays a link, and the mode is kept."""
    path = path.resolve()
    with drafted(path, data) as draft:
        draft.replace(path)


@contextmanager
def drafted(path: Path, data: bytes) -> Iterator[Path]:
    """A file beside `path` and with its mode, ready to take its place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(data)
        yield draft
    finally:
        draft.unlink(missing_ok=True)
