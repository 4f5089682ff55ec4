"""Files that are handed in as evidence. Each becomes a text; that of a screenshot is its mention, and nothing else."""

import re
from pathlib import Path

from rebut.core.errors import UserError
from rebut.core.run import Picture
from rebut.messages import Message
from rebut.project.inputs import Reader, text_in
from rebut.project.workspace import Workspace
from rebut.store.pictures import ID

# As base64, that is within the 5 MB that Anthropic takes.
MAX_PICTURE_BYTES = 3_700_000
_NAME = "supplied"
_PICTURE = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff")
_BOM_OF_UTF_16 = (b"\xff\xfe", b"\xfe\xff")


def evidence_in(ws: Workspace, names: list[str], read: Reader) -> dict[str, str]:
    # Under their bare names: a request holds no absolute path.
    return {f"{number}. {Path(name).name}": _text(ws, name, read) for number, name in enumerate(names, 1)}


def pictures_in(text: str) -> list[Picture]:
    found = re.search(ID, text)
    return [picture] if found and (picture := Picture(_NAME, found[0])).mention == text else []


def _text(ws: Workspace, name: str, read: Reader) -> str:
    document = read(name)
    if document.data.startswith(_PICTURE) and len(document.data) > MAX_PICTURE_BYTES:
        raise UserError(Message("pictures.too-large", name=document.name, megabytes=MAX_PICTURE_BYTES / 1_000_000))
    if stored := ws.pictures.add(document.data):
        return Picture(_NAME, stored).mention
    try:
        text = text_in(document)
    except UserError:
        if b"\0" not in document.data or document.data.startswith(_BOM_OF_UTF_16):
            raise
        raise UserError(Message("pictures.other-binary", name=document.name)) from None
    # A text must not pass for a screenshot, which could be another review's.
    return f"{text}\n" if pictures_in(text) else text
