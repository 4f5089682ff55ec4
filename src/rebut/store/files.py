import os
import shutil
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """A killed process leaves the old content or the new. A link stays a link, and the mode is kept."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
