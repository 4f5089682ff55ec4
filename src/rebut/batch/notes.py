"""What this machine remembers of a batch: where it lives, and whom to ask. None of it comes from the database."""

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rebut.core.finding import HOST
from rebut.core.plain import build, plain
from rebut.project.workspace import Workspace, read_text
from rebut.sandbox.options import RunOptions
from rebut.store.files import write_whole

ID = re.compile(r"[0-9a-f]{8}")


@dataclass
class Note:
    database: str | None = None
    """Without its password."""
    reviewers: list[str] = field(default_factory=list)
    python: str | None = None
    mounts: list[str] = field(default_factory=list)

    @property
    def is_free(self) -> bool:
        """Through `host`, rebut itself spends nothing. In a shared database, other workers would."""
        return self.reviewers == [HOST] and not self.database


def amended(ws: Workspace, earlier: Note, reviewers: list[str], run: RunOptions) -> Note:
    """Paths are kept whole, as the next command may be given in another folder."""
    for name in reviewers:
        ws.settings.provider(name)
    python = run.python
    python = str(ws.repo.cwd / python) if python and (ws.repo.cwd / python).exists() else python
    mounts = [str(ws.repo.cwd / Path(path).expanduser()) for path in run.mounts]
    given = {"reviewers": reviewers, "python": python, "mounts": mounts}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value}
    return replace(earlier, **changes)


def folder_of(ws: Workspace) -> Path:
    return ws.repo.folder / "batches"


def notes(ws: Workspace) -> dict[str, Note]:
    """The one last worked on comes first."""
    files = sorted(folder_of(ws).glob("*.json"), key=lambda file: -file.stat().st_mtime_ns)
    with ws.db.decoding():
        return {file.stem: build(Note, json.loads(read_text(file))) for file in files}


def remember(ws: Workspace, batch: str, note: Note) -> None:
    write_whole(folder_of(ws) / f"{batch}.json", json.dumps(plain(note)).encode())
