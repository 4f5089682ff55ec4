"""Find a quote in a change, and tell later whether that code is still there."""

from dataclasses import replace
from itertools import pairwise
from typing import Literal

from rebut.core import lifecycle
from rebut.core.anchor import excerpt, locate, occurrences, squeeze, unformatted
from rebut.core.change import FileChange
from rebut.core.finding import Finding, Mark, Quote
from rebut.core.lifecycle import apply
from rebut.core.plain import digest
from rebut.git.change import Change
from rebut.git.copies import DEFUSED
from rebut.git.packet import enclosing
from rebut.git.view import View

_MOST_MARKS, _LONGEST_MARK = 9, 400

Place = tuple[View, str, int]


def anchored(finding: Finding, change: Change) -> Finding:
    """At the place of its quote. The file and line that the model gave only break ties."""
    named = Quote(finding.file or "", finding.line, finding.quote)
    place = find(named, change)
    return placed(finding, change, *(_removed_twin(named, change, *place) or place)) if place else finding


def raised(finding: Finding, change: Change, *claims: str) -> Finding:
    """With what it takes to follow it into later trees. `claims` name who said it, and where."""
    return apply(
        finding, lifecycle.Raised(list(claims), change.diff.base.id, change.diff.head.id, fingerprint(finding, change))
    )


def _removed_twin(quote: Quote, change: Change, view: View, path: str, line: int) -> Place | None:
    """The line that the change removed, if the quote means that one and not an identical one that stayed."""
    if view is not change.head or path not in change.diff.by_path or line in change.diff.added(path):
        return None
    old_path, near = change.diff.by_path[path].old_path, quote.line or line
    removed = change.diff.removed(path).intersection(occurrences(change.base.lines(old_path) or [], quote.quote))
    if not removed:
        return None
    twin = min(removed, key=lambda number: (abs(number - near), number))
    signed = quote.quote.startswith("-") and not (view.lines(path) or [])[line - 1].lstrip().startswith("-")
    return (change.base, old_path, twin) if signed or abs(twin - near) < abs(line - near) else None


def placed(finding: Finding, change: Change, view: View, path: str, line: int) -> Finding:
    lines = view.lines(path)
    if not lines or not 1 <= line <= len(lines):
        return finding
    on_head, text, quote = view is change.head, lines[line - 1], finding.quote
    file = path if on_head else {each.old_path: each.path for each in change.diff.files}.get(path, path)
    span = range(line, line + quote.strip().count("\n") + 1)
    introduced = not (change.diff.added(path) if on_head else change.diff.removed(file)).isdisjoint(span)
    if len(span) == 1:
        quote = text.strip() if len(text) <= _LONGEST_MARK else quote or text[:_LONGEST_MARK]
    within = found[0] if (found := enclosing(lines, line)) else ""
    side: Literal["head", "base"] = "head" if on_head else "base"
    return apply(finding, lifecycle.Placed(file, line, side, quote, excerpt(lines, line), introduced, within))


def find(quote: Quote, change: Change) -> Place | None:
    """In the named file first, then in the changed files, then anywhere. Head comes before base."""
    longest = max(quote.quote.split("\n"), key=len).strip().replace("\0", "")
    return (
        find_in_its_file(quote, change)
        or _first(quote, change.head, [file.path for file in change.files])
        or _first(quote, change.base, [file.old_path for file in change.files])
        or _first(quote, change.head, change.head.tree.files_with([longest])[:20] if len(longest) >= 12 else [])
    )


def find_in_its_file(quote: Quote, change: Change) -> Place | None:
    """A model that read a copy may give the file's path in that copy."""
    parts = quote.file.replace("\\", "/").replace(DEFUSED, "").split("/")
    names = ["/".join(parts[start:]) for start in range(len(parts))]
    old_names = [change.diff.by_path[name].old_path if name in change.diff.by_path else name for name in names]
    return _first(quote, change.head, names) or _first(quote, change.base, old_names)


def _first(quote: Quote, view: View, paths: list[str]) -> Place | None:
    lines = ((path, locate(view.lines(path) or [], quote.quote, quote.line)) for path in paths)
    return next(((view, path, line) for path, line in lines if line), None)


def fingerprint(finding: Finding, change: Change) -> list[Mark]:
    """Lines that are particular to the change: those of the finding's own file if it changed, else of any."""
    own = [file for file in change.files if file.path == finding.file]
    files = (own or change.in_full)[:50]
    found = [mark for file in files for mark in _line_marks(file, change) if len(mark.text) <= _LONGEST_MARK]
    found = found or [mark for file in files for mark in _layout_marks(file, change)]
    ranked = sorted(found, key=lambda m: (-len(m.text), m.file, m.text))
    quoted = [mark for mark in ranked if mark.added and mark.text in map(squeeze, finding.quote.split("\n"))]
    chosen = [*quoted[:1], *(mark for mark in ranked[:_MOST_MARKS] if mark not in quoted[:1])]
    return [replace(mark, loose=_survives_formatting(mark, change)) for mark in chosen]


def _survives_formatting(mark: Mark, change: Change) -> bool:
    if not mark.added or mark.layout:
        return False
    return unformatted(mark.text) not in change.base.unformatted(change.diff.by_path[mark.file].old_path)


def holds(mark: Mark, view: View) -> bool:
    if mark.layout:
        return mark.file in view.tree.entries and (mark.text in _layout(view, mark.file)) == mark.added
    lines = map(squeeze, view.lines(mark.file) or [])
    # An added line is still there when a comment was put behind it.
    if not mark.added:
        return mark.text not in lines
    if unformatted(mark.text) not in view.unformatted(mark.file):
        return False
    return mark.loose or any(line.startswith(mark.text) for line in lines)


def _line_marks(file: FileChange, change: Change) -> list[Mark]:
    old, new = change.base.lines(file.old_path) or [], change.head.lines(file.path) or []
    before, after = set(map(squeeze, old)), set(map(squeeze, new))
    added = [Mark(file.path, text, True) for text in after - before if text]
    return added + [Mark(file.old_path, text, False) for text in before - after if text and after <= before]


def _layout_marks(file: FileChange, change: Change) -> list[Mark]:
    """For a change that only indents, moves or repeats lines."""
    before, after = _layout(change.base, file.old_path), _layout(change.head, file.path)
    return [Mark(file.path, text, text in after, layout=True) for text in before ^ after] if file.new else []


def _layout(view: View, path: str) -> set[str]:
    lines = [line.rstrip() for line in view.lines(path) or [] if line.strip()]
    return {text if len(text) <= _LONGEST_MARK else digest(text) for text in (*lines, *map("\n".join, pairwise(lines)))}
