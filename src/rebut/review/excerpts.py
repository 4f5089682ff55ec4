"""The lines of a reviewed change that lie around a finding."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from rebut.core.errors import UserError
from rebut.core.finding import Finding
from rebut.core.rounds import Round
from rebut.git.diff import Diff
from rebut.git.unified import rows_of, stretches
from rebut.git.view import View
from rebut.project.workspace import Workspace
from rebut.review.work import policy_for

_BEFORE, _AFTER = 6, 4
_WIDEST = 2_000


class Line(NamedTuple):
    old: int | None
    new: int | None
    sign: str
    text: str
    here: bool


def lines_around(ws: Workspace, current: Round, findings: Sequence[Finding]) -> dict[str, list[Line]]:
    """By id, and masked. Where the diff does not show a place, or git no longer has it, the finding's own excerpt."""
    found = {finding.id: own_lines(finding) for finding in findings}
    with suppress(UserError):
        policy = policy_for(ws, current.shared, current.scope)
        diff = ws.repo.diff(current.base, current.head).only({finding.file for finding in findings})
        views = ws.view(current.base, policy), ws.view(current.head, policy)
        for finding in (finding for finding in findings if found[finding.id]):
            lines = _stretch(diff, *views, finding)
            quoted = next((line.text.strip() for line in found[finding.id] if line.here), "")
            at = next((n for n, line in enumerate(lines) if line.here and line.text.strip().startswith(quoted)), None)
            if at is not None:
                found[finding.id] = lines[max(0, at - _BEFORE) : at + _AFTER + 1]
    return found


def own_lines(finding: Finding) -> list[Line]:
    if not finding.file or not finding.line or not finding.excerpt:
        return []
    numbered, on_base = enumerate(finding.excerpt.lines, finding.excerpt.start), finding.side == "base"
    return [Line(n if on_base else None, None if on_base else n, " ", text, n == finding.line) for n, text in numbered]


def _stretch(diff: Diff, base: View, head: View, finding: Finding) -> list[Line]:
    """The part of the file's diff that has the finding's line."""
    file = next((each for each in diff.files if finding.file in (each.path, each.old_path)), None)
    if file is None:
        return []
    for rows in stretches(rows_of(file, diff, base, head, _WIDEST)):
        lines = []
        for old, new, text in (row for row in rows if row[2][0] in " +-"):
            sides = (None if text[0] == "+" else old, None if text[0] == "-" else new)
            lines.append(Line(*sides, text[0], text[1:], sides[finding.side != "base"] == finding.line))
        if any(line.here for line in lines):
            return lines
    return []
