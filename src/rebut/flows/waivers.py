"""Which waivers hold for a tree."""

from collections.abc import Sequence

from rebut.core.change import Covered
from rebut.core.finding import Finding
from rebut.core.report import Waiver
from rebut.flows.workspace import Workspace, unread


def content_of(ws: Workspace, path: str, head: str) -> str | None:
    """The id of its blob, also for a file too large to be frozen. None for what has no content of its own."""
    file = ws.repo.root / path
    if oid := ws.repo.tree(head).oid(path):
        return oid
    return ws.repo.git.line("hash-object", "--", path) if file.is_file() else None


def of_paths(ws: Workspace, head: str) -> list[Waiver]:
    return [waiver for waiver in ws.reviews.waivers() if waiver.content == content_of(ws, waiver.subject, head)]


def of_findings(findings: Sequence[Finding]) -> list[Waiver]:
    return [Waiver(f.id, f.title, f.ruling.reason) for f in findings if f.status == "waived" and f.ruling]


def excuse(ws: Workspace, coverage: Sequence[Covered], head: str) -> None:
    """Paths that could not be read and were waived count as skipped."""
    if failed := {entry.path: entry for entry in unread(list(coverage))}:
        for waiver in of_paths(ws, head):
            if (entry := failed.get(waiver.subject)) and entry.reason == waiver.what:
                entry.status = "skipped"
