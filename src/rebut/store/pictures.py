"""Screenshots, named by their content."""

import hashlib
import re
from pathlib import Path

from rebut.store.files import write_whole

ID = r"[0-9a-f]{16}\.(?:png|jpg)"
_SUFFIXES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpg"}


class Pictures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, data: bytes) -> str | None:
        """None unless it is a PNG or a JPEG."""
        if not (suffix := next((name for start, name in _SUFFIXES.items() if data.startswith(start)), None)):
            return None
        name = f"{hashlib.sha256(data).hexdigest()[:16]}.{suffix}"
        write_whole(self._folder / name, data)
        return name

    def path(self, name: str) -> Path | None:
        """A script or a repository can name any id."""
        return self._folder / name if re.fullmatch(ID, name) and (self._folder / name).is_file() else None
