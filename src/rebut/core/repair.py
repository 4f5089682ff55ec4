"""What `rebut fix` reports, and which findings it takes. The JSON form is a public contract."""

from collections.abc import Sequence
from dataclasses import field
from typing import Literal

from rebut.core.errors import UserError
from rebut.core.finding import STATUS_NAMES, Finding
from rebut.core.record import dataclass
from rebut.core.report import SCHEMA, Call, Report, Usage
from rebut.core.verdict import EXIT_CODES, Step, blockers, doubts
from rebut.messages import Message, Text

AUTO_CONFIDENCE = 7


@dataclass
class Repair:
    schema: int = SCHEMA
    status: Literal["fixed", "refused", "conflict", "inconclusive", "waiting"] = "inconclusive"
    reasons: list[Text] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    summary: str = ""
    patch: str | None = None
    """With secrets masked. `patch_file` holds the one to apply."""
    patch_file: str | None = None
    tree: str | None = None
    files: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    applied: bool = False
    checked: list[Text] = field(default_factory=list)
    not_checked: list[Text] = field(default_factory=list)
    review: Report | None = None
    calls: list[Call] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    """Of the fixer. The fresh review has its own."""
    next: list[Step] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        if self.status in ("inconclusive", "waiting"):
            return EXIT_CODES[self.status]
        is_clear = self.status == "fixed" and self.review and self.review.verdict != "block"
        return EXIT_CODES["pass" if is_clear else "block"]


def chosen(report: Report, ids: Sequence[str], *, auto: bool) -> list[Finding]:
    """Those named; with `auto` the sure P1s; else all that block."""
    if ids and auto:
        raise UserError(Message("fix-findings.ids-or-auto"))
    if ids:
        return sorted({(found := _named(report, name)).id: found for name in ids}.values(), key=lambda f: f.id)
    found_all = blockers(report.findings, report.fail_on)
    if auto:
        sure = (f for f in report.findings if f.status == "confirmed" and f.confidence >= AUTO_CONFIDENCE)
        found_all = [finding for finding in sure if finding.severity == "P1"]
    return sorted(found_all, key=lambda finding: finding.id)


def objections(fresh: Report, before: Report, ids: Sequence[str]) -> list[Text]:
    """What the fresh review holds against a fix. Findings that it was not meant to mend are not among that."""
    known = {finding.id for finding in before.findings if finding.is_open}
    # To defer a finding is to say that its defect is still there.
    unfixed = [f for f in fresh.findings if f.id in ids and (f.is_open or f.status == "deferred")]
    still = [Message("fix-findings.still-open", id=f.id, title=f.title) for f in unfixed]
    new = [f for rule in (blockers, doubts) for f in rule(fresh.findings, fresh.fail_on) if f.id not in known]
    return [*still, *(Message("fix-findings.newly-found", id=f.id, title=f.title) for f in new)]


def _named(report: Report, name: str) -> Finding:
    number = name.upper().removeprefix("F-").lstrip("0")
    found = next((finding for finding in report.findings if finding.id[2:].lstrip("0") == number), None)
    if found is None:
        raise UserError(Message("fix-findings.unknown", name=name))
    if not found.is_open:
        raise UserError(Message("fix-findings.not-open", id=found.id, status=STATUS_NAMES[found.status]))
    return found
