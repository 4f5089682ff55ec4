"""The lines of a reviewed change that lie around a finding."""

from typing import NamedTuple

from rebut.core.errors import UserError
from rebut.core.finding import Finding
from rebut.core.rounds import Round
from rebut.flows.sitting import policy_for
from rebut.flows.workspace import Workspace
from rebut.target.unified import rows_of

_BEFORE, _AFTER = 6, 4
_WIDEST = 2_000


class Line(NamedTuple):
    old: int | None
    new: int | None
    sign: str
    text: str
    here: bool


def lines_around(ws: Workspace, current: Round, finding: Finding) -> list[Line]:
    """Masked. Where the diff does not show that place, or git no longer has it, the finding's own excerpt."""
    if not finding.file or not finding.line or not (excerpt := finding.excerpt):
        return []
    numbered = enumerate(excerpt.lines, excerpt.start)
    on_base = finding.side == "base"
    own = [Line(n if on_base else None, None if on_base else n, " ", text, n == finding.line) for n, text in numbered]
    try:
        lines = _diff_of(ws, current, finding.file, finding.line, on_base)
    except UserError:
        return own
    quoted = next((line.text.strip() for line in own if line.here), "")
    at = next((index for index, line in enumerate(lines) if line.here and line.text.strip().startswith(quoted)), None)
    return own if at is None else lines[max(0, at - _BEFORE) : at + _AFTER + 1]


def _diff_of(ws: Workspace, current: Round, path: str, number: int, on_base: bool) -> list[Line]:
    """The stretch of the file's diff that has this line."""
    policy, diff = policy_for(ws, current.shared, current.scope), ws.repo.diff(current.base, current.head)
    file = next((each for each in diff.files if path in (each.path, each.old_path)), None)
    if file is None:
        return []
    for rows in rows_of(file, diff, ws.view(current.base, policy), ws.view(current.head, policy), _WIDEST):
        lines = []
        for old, new, text in (row for row in rows if row[2][0] in " +-"):
            sides = (None if text[0] == "+" else old, None if text[0] == "-" else new)
            lines.append(Line(*sides, text[0], text[1:], sides[not on_base] == number))
        if any(line.here for line in lines):
            return lines
    return []
