"""A report's screenshots as files, which CI keeps and the summary points to."""

import os
from pathlib import Path

from rebut.core.report import Report
from rebut.project.workspace import Workspace
from rebut.report.pictures import file_name, pictures_in
from rebut.store.files import write_whole

FOLDER, ADDRESS = "REBUT_PICTURES", "REBUT_PICTURES_URL"
"""The variables that say where to write them, and where readers will find that folder."""


def write_pictures(ws: Workspace, report: Report) -> Path | None:
    """The folder; None if there is no picture."""
    stored = {file_name(each): path for each in pictures_in(report) if (path := ws.pictures.path(each.id))}
    folder = Path(os.environ.get(FOLDER) or ws.repo.folder / "exports" / f"rebut-{report.review}-pictures")
    for name, path in stored.items():
        write_whole(folder / name, path.read_bytes())
    return folder if stored else None


def address() -> str:
    return os.environ.get(ADDRESS, "").strip()
