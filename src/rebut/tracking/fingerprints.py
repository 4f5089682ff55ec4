"""Recognise a finding in another tree by its fingerprint: a few lines of the change that caused it."""

from collections.abc import Iterable
from typing import NamedTuple

from rebut.core import lifecycle
from rebut.core.anchor import excerpt, fragments, locate, locate_reformatted, occurrences, squeeze
from rebut.core.change import FileChange
from rebut.core.finding import Finding, Fix, Ruling
from rebut.core.lifecycle import apply
from rebut.git.command import GitError
from rebut.git.repo import Repo
from rebut.git.tree import split_lines
from rebut.git.view import View
from rebut.tracking.anchors import holds

_MOST_FILES = 200


class Followed(NamedTuple):
    finding: Finding
    """At the place where its code now is, and open or closed by whether this tree has its fix."""
    has_line: bool
    has_change: bool

    @property
    def there(self) -> bool:
        return self.has_line and self.has_change


def follow(repo: Repo, view: View, finding: Finding) -> Followed:
    return _followed(repo, view, *_relocated(repo, view, finding))


def those_there(repo: Repo, view: View, findings: Iterable[Finding]) -> list[Finding]:
    """Those whose code is in this tree, without most that stay fixed. It reads fewer files than `follow` does."""
    placed = (_relocated(repo, view, finding) for finding in findings if not _stays_fixed(view, finding))
    likely = (
        (finding, has_line) for finding, has_line in placed if has_line or view.tree.id in finding.history.open_in
    )
    return [each.finding for each in (_followed(repo, view, *pair) for pair in likely) if each.there]


def _followed(repo: Repo, view: View, finding: Finding, has_line: bool) -> Followed:
    finding = finding if has_line else apply(finding, lifecycle.LineGone())
    history, head = finding.history, view.tree.id
    raised_here = head in history.open_in
    has_line, has_change = raised_here or has_line, raised_here or _has_change(repo, view, finding)
    if (fix := history.fix) and finding.status != "waived":
        undone = raised_here or (has_line and has_change and (fix.quote_gone or _is_restored(view, fix)))
        if head in fix.trees or (finding.status == "fixed" and undone):
            finding = apply(finding, lifecycle.FixSeen(head in fix.trees))
    return Followed(finding, has_line, has_change)


def _stays_fixed(view: View, finding: Finding) -> bool:
    fix, head = finding.history.fix, view.tree.id
    if finding.status != "fixed" or not fix:
        return False
    return head in fix.trees or not (fix.quote_gone or head in finding.history.open_in or _is_restored(view, fix))


def _is_restored(view: View, fix: Fix) -> bool:
    return bool(fix.before) and all(view.tree.oid(path) == blob for path, blob in fix.before.items())


def closed(repo: Repo, view: View, finding: Finding, ruling: Ruling) -> Finding:
    """Fixed in this tree. What the fix replaced is kept, so that undoing it opens the finding again."""
    changed = _changed_since(repo, view, finding)
    named = {finding.file, *(quote.file for quote in ruling.evidence)}
    files = [file for file in changed if file.path in named] or changed[:_MOST_FILES]
    before = {file.old_path: file.old.oid if file.old else None for file in files}
    finding, has_line = _relocated(repo, view, finding)
    return apply(
        finding, lifecycle.Fixed(Fix(finding.status, finding.ruling, ruling, [view.tree.id], not has_line, before))
    )


def _has_change(repo: Repo, view: View, finding: Finding) -> bool:
    marks, base = finding.history.fingerprint, finding.history.base
    if held := [holds(mark, view) for mark in marks]:
        return (held[0] and marks[0].text in squeeze(finding.quote)) or 2 * sum(held) >= len(held)
    # With no fingerprint, only a file that is still the base's is known to lack the change.
    if finding.file and finding.introduced and base and repo.has(base):
        return view.tree.oid(finding.file) != repo.tree(base).oid(finding.file)
    return finding.anchored


def _relocated(repo: Repo, view: View, finding: Finding) -> tuple[Finding, bool]:
    """With whether its line is in this tree."""
    if not finding.anchored or not (path := finding.file):
        return finding, True
    if path not in view.tree.entries:
        renamed = {file.old_path: file.path for file in _changed_since(repo, view, finding) if file.status == "renamed"}
        path = renamed.get(path, path)
        finding = apply(finding, lifecycle.Renamed(path))
    if finding.side == "base":
        return finding, not _put_back(repo, view, finding, path)
    if place := _place_in(view, finding, path):
        return apply(finding, place), True
    if finding.is_open and finding.introduced and finding.severity == "P1":
        files, wanted = _changed_since(repo, view, finding)[:_MOST_FILES], fragments(finding.quote)
        for file in [file for file in files if view.has_any(file.path, wanted)]:
            was_there = file.old and finding.quote.encode() in repo.objects.read(file.old.oid) if _plain(file) else True
            if not was_there and (place := _place_in(view, finding, file.path)):
                return apply(finding, place, lifecycle.Renamed(file.path)), True
    return finding, False


def _put_back(repo: Repo, view: View, finding: Finding, path: str) -> bool:
    """Whether a removed line is there again. A copy of it that was never removed does not count."""
    if not (now := occurrences(view.lines(path) or [], finding.quote)):
        return False
    lacking = finding.history.open_in[-1]
    then = repo.tree(lacking).text(path) if repo.has(lacking) else None
    return len(now) > len(occurrences(split_lines(then or ""), finding.quote))


def _plain(file: FileChange) -> bool:
    return all(entry.is_file for entry in (file.old, file.new) if entry)


def _place_in(view: View, finding: Finding, path: str) -> lifecycle.Relocated | None:
    if not view.has_any(path, fragments(finding.quote)):
        return None
    lines = view.lines(path) or []
    line = locate(lines, finding.quote, finding.line, finding.excerpt)
    line = line or locate_reformatted(lines, finding.quote, finding.line)
    return lifecycle.Relocated(line, excerpt(lines, line)) if line else None


def _changed_since(repo: Repo, view: View, finding: Finding) -> list[FileChange]:
    try:
        return repo.diff(finding.history.open_in[-1], view.tree.id).files
    except GitError:
        # `git gc` has deleted that tree. The finding is then looked for under its own path alone.
        return []
