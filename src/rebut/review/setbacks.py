"""Look back on a review's rounds: for the person at a breaker, and for the models in the rounds after it."""

from itertools import pairwise

from rebut.core.finding import Finding
from rebut.core.report import Report, Retrospective
from rebut.core.retrospective import retrospective
from rebut.core.rounds import Round
from rebut.git.command import GitError
from rebut.git.tree import split_lines
from rebut.project.workspace import Workspace
from rebut.report.history import effect_of
from rebut.roles.prompts import Material

_CAPTION = (
    "This review was stopped because its rounds did not get better, and a person let it go on. Look for the cause "
    "that these have in common, and give a remedy that ends all of it at once. What went wrong:"
)


def look_back(ws: Workspace, report: Report) -> Retrospective:
    by_id = {finding.id: finding for finding in report.findings}
    later = ((by_id[name], now.head) for _, now in pairwise(report.rounds) for name in now.new if name in by_id)
    by_fixes = {finding.id for finding, head in later if _is_written_since(ws, finding, report.rounds[0].head, head)}
    return retrospective(report.rounds, report.findings, report.decisions, by_fixes)


def _is_written_since(ws: Workspace, finding: Finding, first: str, head: str) -> bool:
    if not (finding.file and finding.quote):
        return False
    try:
        diff = ws.repo.diff(first, head)
        tree, numbers = (diff.base, diff.removed) if finding.side == "base" else (diff.head, diff.added)
        lines = split_lines(tree.text(finding.file) or "")
        written = [lines[number - 1] for number in numbers(finding.file) if number <= len(lines)]
    except GitError:
        # `git gc` has deleted one of the trees.
        return False
    return any(finding.quote.strip() in ws.mask(line) for line in written)


def setbacks_before(ws: Workspace, last: Round) -> list[str]:
    """For the round after `last`. There are none until a person has answered a breaker."""
    if not (report := last.report) or not report.decisions:
        return []
    past, titles = look_back(ws, report), {finding.id: finding.title for finding in report.findings}
    named = sorted({name for each in past.changes for name in (*each.fixed, *each.raised)} & titles.keys())
    return [
        *(f"{cause.text}: {', '.join(cause.findings)}." for cause in past.causes),
        *(str(effect_of(each)) for each in past.changes),
        *(f"{name}: {titles[name]}" for name in named),
        *(f"The person's reason after round {each.round}: {each.why}" for each in report.decisions if each.why),
    ]


def setbacks(current: Round) -> Material:
    return Material("setbacks", _CAPTION, "\n".join(current.setbacks))
