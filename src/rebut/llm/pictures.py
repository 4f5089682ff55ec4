"""Which screenshots go with a request, and what the model is told about them."""

import base64
import struct
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rebut.core.run import Picture
from rebut.llm.request import Envelope, Request
from rebut.llm.tools import Tool
from rebut.project.evidence import MAX_PICTURE_BYTES
from rebut.project.workspace import Workspace
from rebut.store.files import write_whole

FOLDER = "pictures_dir"
# For one conversation. Anthropic takes only small pictures beyond 20, and Gemini 20 MB of base64 in all.
MOST, MOST_BYTES = 20, 12_000_000
_LONGEST_SIDE = 8_000
_WITHHELD = "You are not shown these, so do not guess what is in them"


class Image(NamedTuple):
    mention: str
    media_type: str
    base64: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


def files_for(ws: Workspace, request: Request) -> dict[str, Path]:
    """The earliest that fit, so that a later turn never changes what was sent before."""
    files, room = {}, MOST_BYTES
    for name in dict.fromkeys(picture.id for picture in request.mentioned):
        file = ws.pictures.path(name)
        if file and (size := file.stat().st_size) <= min(room, MAX_PICTURE_BYTES) and not _is_oversized(file):
            files[name], room = file, room - size
    return dict(list(files.items())[:MOST])


def folder_of(ws: Workspace, request: str) -> Path:
    """For a reviewer that reads files. The store's own folder holds the pictures of other reviews too."""
    return ws.repo.folder / "requests" / f"{request}.pictures"


def place(ws: Workspace, request: str, names: Iterable[str]) -> None:
    (folder := folder_of(ws, request)).mkdir(parents=True, exist_ok=True)
    for file in filter(None, map(ws.pictures.path, names)):
        write_whole(folder / file.name, file.read_bytes())


def placing(ws: Workspace, request: str, tools: Sequence[Tool]) -> list[Tool]:
    """The same tools, which put their runs' pictures into the request's folder. It has one if its model can see."""

    def run(tool: Tool, /, **arguments: object) -> str:
        pictures = tool.pictures_in(text := tool.run(**arguments))
        if not (folder := folder_of(ws, request)).is_dir():
            return text + _note(_WITHHELD, pictures)
        place(ws, request, (picture.id for picture in pictures))
        return text + _note(f"Open these in {folder}", pictures)

    return [replace(tool, run=partial(run, tool)) for tool in tools]


def encoded(file: Path) -> str:
    return base64.b64encode(file.read_bytes()).decode()


class Attachments:
    """Takes a conversation's texts in order. Each picture goes with the first that mentions it."""

    def __init__(self, envelope: Envelope) -> None:
        self._files = envelope.pictures
        self._left = {picture.id: picture for picture in reversed(envelope.request.pictures)}

    def to(self, text: str) -> tuple[str, list[Image]]:
        text, shown = self.noted(text, "Attached, in this order")
        types = {"png": "image/png", "jpg": "image/jpeg"}
        return text, [Image(each.mention, types[each.id[-3:]], encoded(self._files[each.id])) for each in shown]

    def noted(self, text: str, where: str) -> tuple[str, list[Picture]]:
        found = [self._left.pop(name) for name in sorted((name for name in self._left if name in text), key=text.index)]
        shown = [each for each in found if each.id in self._files]
        withheld = [each for each in found if each not in shown]
        return text + _note(where, shown) + _note(_WITHHELD, withheld), shown


def prompt_for_program(envelope: Envelope) -> str:
    return Attachments(envelope).noted(envelope.request.prompt, f"Open these too, in `{FOLDER}`")[0]


def _note(caption: str, pictures: Sequence[Picture]) -> str:
    return f"\n\n{caption}: {' '.join(each.mention for each in pictures)}" if pictures else ""


def _is_oversized(file: Path) -> bool:
    """As a screenshot of a whole page can be. A server would refuse the request, and with it the other pictures."""
    with file.open("rb") as stream:
        start = stream.read(24)
    return start[12:16] == b"IHDR" and len(start) == 24 and max(struct.unpack(">II", start[16:])) > _LONGEST_SIDE
