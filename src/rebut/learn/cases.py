"""The stored findings that there is something to learn from, each with its faulty and its fixed code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rebut.core.anchor import locate, locate_reformatted
from rebut.core.change import Hunk
from rebut.core.finding import PROBE, Finding
from rebut.core.plain import digest
from rebut.git.target import REPOSITORY
from rebut.git.view import View
from rebut.project.workspace import Workspace
from rebut.review.work import Work

Kind = Literal["trap", "intended"]

_AROUND, _MOST_LINES, _LONGEST_LINE, _LONGEST_TEXT = 6, 40, 200, 800


class Place(NamedTuple):
    view: View
    path: str
    lines: range

    def excerpt(self) -> str:
        lines = (self.view.lines(self.path) or [])[max(0, self.lines.start - 1 - _AROUND) : self.lines.stop + _AROUND]
        return "\n".join(line[:_LONGEST_LINE] for line in lines[:_MOST_LINES])


@dataclass(frozen=True)
class Case:
    finding: Finding
    faulty: Place | None
    fixed: Place | None

    def account(self) -> str:
        """What a model is told of it."""
        finding, fix = self.finding, self.finding.history.fix
        ruling = fix.ruling if fix and finding.status == "fixed" else finding.ruling
        trees = len(finding.history.open_in)
        rows = {
            "kind": kind_of(finding),
            "status": f"{finding.severity}, {finding.status}"
            + f", stood in {trees} versions of the code" * (trees > 1),
            "file": finding.file,
            "title": finding.title,
            "description": finding.description,
            "quote": finding.quote,
            "ruling": ruling and f"{ruling.status} by {ruling.by}: {ruling.reason}",
        }
        told = [finding.id, *(f"{name}: {str(value)[:_LONGEST_TEXT]}" for name, value in rows.items() if value)]
        codes = {"The code then": self.faulty, "The fixed code": self.fixed}
        return "\n".join([*told, *(f"{name}:\n{place.excerpt()}" for name, place in codes.items() if place)])


def kind_of(finding: Finding) -> Kind | None:
    """The only kind of entry that may cite it."""
    if finding.status in ("rejected", "waived"):
        return "intended"
    if finding.status == "deferred" or (finding.askers == {PROBE} and not finding.needs_run):
        # What a probe reads from the code, it will find the next time too.
        return None
    recurs = finding.credible and (finding.origin == "recurring" or len(finding.history.reviews) > 1)
    return "trap" if finding.upheld or finding.status == "fixed" or recurs else None


def mark_of(finding: Finding) -> str:
    """Names it in TECH.md, where its id would mean another finding in each store."""
    return digest(finding.history.claims[:1], finding.history.born)[:8]


def teaching(ws: Workspace) -> list[Finding]:
    """The newest comes first."""
    scopes = {REPOSITORY, *(each.scope for each in ws.reviews.rounds() if each.scope.startswith("code:"))}
    findings = [finding for scope in scopes for finding in ws.reviews.findings(scope) if kind_of(finding)]
    return sorted(findings, key=lambda finding: -int(finding.id[2:]))


def case_of(work: Work, finding: Finding) -> Case:
    repo, fix = work.ws.repo, finding.history.fix
    mended = next(filter(repo.has, reversed(fix.trees)), None) if fix and kind_of(finding) == "trap" else None
    trees = (tree for tree in reversed(finding.history.open_in) if not (fix and tree in fix.trees) and repo.has(tree))
    faulty = next(filter(None, (_place_in(work, finding, tree, mended) for tree in trees)), None)
    return Case(finding, faulty, _followed(work, faulty, mended) if faulty and mended else None)


def _place_in(work: Work, finding: Finding, tree: str, mended: str | None) -> Place | None:
    repo, path, base = work.ws.repo, finding.file, finding.history.base
    if not (path and finding.anchored):
        return None
    if mended and (renamed := repo.diff(tree, mended).by_path.get(path)):
        path = renamed.old_path
    removed = finding.side == "base" and repo.has(base)
    view = work.ws.view(base if removed else tree, work.policy)
    lines = view.lines(path) or []
    line = locate(lines, finding.quote, finding.line, finding.excerpt)
    if not (line := line or locate_reformatted(lines, finding.quote, finding.line)):
        return None
    place = Place(view, path, range(line, line + finding.quote.strip().count("\n") + 1))
    return _followed(work, place, tree) if removed else place


def _followed(work: Work, place: Place, tree: str) -> Place:
    """What stands at that place in another tree."""
    diff = work.ws.repo.diff(place.view.tree.id, tree)
    path = next((file.path for file in diff.files if file.old_path == place.path), place.path)
    first, last = (_lines_for(diff.hunks(path), line) for line in (place.lines[0], place.lines[-1]))
    return Place(work.ws.view(tree, work.policy), path, range(first.start, last.stop))


def _lines_for(hunks: Sequence[Hunk], line: int) -> range:
    shift = 0
    for hunk in hunks:
        if line in hunk.old:
            return hunk.new or range(max(1, hunk.new.start - 1), hunk.new.start + 1)
        if hunk.old.stop <= line:
            shift = hunk.new.stop - hunk.old.stop
    return range(line + shift, line + shift + 1)
