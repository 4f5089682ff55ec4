"""A ruling on a secret holds for its value. No record has the value, so it is read from the tree that was ruled on."""

from rebut.core import secrets
from rebut.core.finding import Finding
from rebut.git.target import REPOSITORY
from rebut.git.tree import Tree
from rebut.probes.secret import mark_of
from rebut.project.workspace import Workspace


def dismissed(ws: Workspace) -> list[Finding]:
    """The secret probe's findings that were waived or rejected."""
    return [f for f in ws.reviews.findings(REPOSITORY) if f.kind == "secret" and f.status in ("waived", "rejected")]


def ruled_on(ws: Workspace, finding: Finding) -> set[str]:
    """Its values; none if several lines fit. Its own line has followed later edits, and is of no use here."""
    path, ruled_in = finding.file, finding.history.open_in[-1]
    if not path or not ws.repo.has(ruled_in) or path not in (tree := ws.repo.tree(ruled_in)).entries:
        return set()
    if not finding.line:
        return {tree.entries[path].oid}
    text = tree.text(path) or ""
    by_line, masked = _by_line(text), ws.mask(text).split("\n")
    marked = [each for each in by_line.values() if any(f"|{mark_of(each)} " in key for key in finding.history.probes)]
    quoted = [each for line, each in by_line.items() if finding.quote in masked[line - 1]]
    first, *others = marked or quoted or [set()]
    return first if all(each == first for each in others) else set()


def _by_line(text: str) -> dict[int, set[str]]:
    found: dict[int, set[str]] = {}
    for each in secrets.find(text):
        found.setdefault(text.count("\n", 0, each.start) + 1, set()).add(text[each.start : each.end])
    return found


def values_at(tree: Tree, path: str, line: int) -> set[str]:
    """The secrets that begin on that line. A file of secrets has no line, and is known by its blob."""
    return _by_line(tree.text(path) or "").get(line) or {tree.entries[path].oid}
