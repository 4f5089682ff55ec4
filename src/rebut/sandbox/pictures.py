"""Take the screenshots that a script left. It may have left anything."""

import re
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rebut.core.run import Picture
from rebut.sandbox.copy import is_direct
from rebut.store.pictures import Pictures

MOST_PICTURES = 8
MOST_MB = 3
# One picture that a model's service refuses fails the whole request.
MOST_PIXELS = 8_000
_FRAME_MARKERS = (0xC0, 0xC1, 0xC2)


def gathered(folder: Path, store: Pictures, mask: Callable[[str], str]) -> tuple[list[Picture], list[str]]:
    """With the lines that stand for them in the output. Of too many, the first ones and the very last are kept."""
    files = sorted(folder.iterdir()) if is_direct(folder) and folder.is_dir() else []
    pictures: list[Picture] = []
    for file in files[: MOST_PICTURES - 1] + files[MOST_PICTURES - 1 :][-1:]:
        if (data := _read(file)) and is_picture(data) and (id := store.add(data)):
            name = re.sub(r"\W+", "-", mask(re.sub(r"^\d+-", "", file.stem)))[:40].strip("-") or "picture"
            is_taken = any(picture.name == name for picture in pictures)
            pictures.append(Picture(f"{name}-{len(pictures) + 1}" if is_taken else name, id))
    lines = [picture.mention for picture in pictures]
    if left := len(files) - len(pictures):
        limits = f"{MOST_PICTURES} PNG or JPEG files of up to {MOST_MB} MB and {MOST_PIXELS} pixels a side"
        lines.append(f"[pictures left out: {left}; a run keeps {limits}]")
    return pictures, lines


def _read(file: Path) -> bytes | None:
    with suppress(OSError):
        if is_direct(file) and file.is_file() and file.stat().st_size <= MOST_MB * 2**20:
            return file.read_bytes()
    return None


def is_picture(data: bytes) -> bool:
    with suppress(struct.error):
        size = _size_of_png(data) or _size_of_jpeg(data)
        return bool(size and all(0 < side <= MOST_PIXELS for side in size))
    return False


def _size_of_png(data: bytes) -> tuple[int, ...] | None:
    if not data.startswith(b"\x89PNG\r\n\x1a\n"):
        return None
    at, kinds = 8, []
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        if struct.unpack_from(">I", data, at + 8 + length)[0] != zlib.crc32(data[at + 4 : at + 8 + length]):
            return None
        at += 12 + length
        kinds.append(kind)
    is_whole = b"IDAT" in kinds and (kinds[0], kinds[-1]) == (b"IHDR", b"IEND")
    return struct.unpack_from(">II", data, 16) if is_whole else None


def _size_of_jpeg(data: bytes) -> tuple[int, ...] | None:
    if not (data.startswith(b"\xff\xd8") and data.endswith(b"\xff\xd9")):
        return None
    at = 2
    while True:
        lead, marker, length = struct.unpack_from(">BBH", data, at)
        if lead != 0xFF:
            return None
        if marker in _FRAME_MARKERS:
            return struct.unpack_from(">HH", data, at + 5)
        at += 2 + length
