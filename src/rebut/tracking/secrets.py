"""A ruling on a secret holds for its value. No record has the value, so it is read from the tree that was ruled on."""

from collections.abc import Iterator

from rebut.core import secrets
from rebut.core.finding import Finding
from rebut.git.target import REPOSITORY
from rebut.git.tree import Tree
from rebut.project.workspace import Workspace


def dismissed(ws: Workspace) -> Iterator[tuple[Finding, set[str]]]:
    """The secret probe's findings that were waived or rejected, each with its values."""
    for finding in ws.reviews.findings(REPOSITORY):
        if finding.kind != "secret" or finding.status not in ("waived", "rejected") or not finding.file:
            continue
        ruled_in = finding.history.open_in[-1]
        if ws.repo.has(ruled_in) and finding.file in (tree := ws.repo.tree(ruled_in)).entries:
            yield finding, values_at(tree, finding.file, finding.line or 0)


def values_at(tree: Tree, path: str, line: int) -> set[str]:
    """The secrets that begin on that line. A file of secrets has no line, and is known by its blob."""
    text = tree.text(path) or ""
    found = {text[each.start : each.end] for each in secrets.find(text) if text.count("\n", 0, each.start) + 1 == line}
    return found or {tree.entries[path].oid}
