"""How far a pass goes: its level, what its runs showed, and what kept it from the next level."""

from rebut.core.claim import only_preserves
from rebut.core.report import GateReport, Report
from rebut.messages import Message, Text

NAMES = {
    "read": Message("level.read"),
    "tested": Message("level.tested"),
    "demonstrated": Message("level.demonstrated"),
}


def named(verdict: Text, report: Report | GateReport) -> Text:
    """The verdict's word, and after it the level if there is one."""
    return (
        Message("level.named", verdict=verdict, level=NAMES[report.level])
        if _has_level(report) and report.level
        else verdict
    )


def tally(report: Report) -> Text:
    """Empty unless it is a pass in which something ran."""
    if report.verdict != "pass":
        return ""
    states, promises = [c.state for c in report.claims], sum(c.kind == "promise" for c in report.claims)
    shown, kept, parts = states.count("shown"), states.count("kept"), []
    if shown < promises:
        parts.append(Message("level.some-promises", shown=shown, n=promises))
    elif shown:
        parts.append(Message("level.promises", n=shown))
    parts += [Message("level.behaviours", n=kept)] if kept else []
    parts += [Message("level.tests", n=report.tests_passed)] if report.tests_passed else []
    return Message("report.list", items=parts) if parts else ""


def shortfall(report: Report | GateReport) -> list[Message]:
    """The sentence on what kept a pass from the next level; none at the highest, and for any other verdict."""
    if not _has_level(report) or report.level == "demonstrated":
        return []
    if isinstance(report, GateReport):
        if report.level == "tested":
            return [Message("level.not-demonstrated", why=Message("level.not-every-promise"))]
        return [Message("level.only-read", why=Message("level.carried" if report.carried else "level.not-covered"))]
    if report.level == "tested":
        return [Message("level.not-demonstrated", why=_why_not_demonstrated(report))]
    return [Message("level.only-read", why=_why_only_read(report))]


def _has_level(report: Report | GateReport) -> bool:
    return report.level is not None and report.target.base != report.target.head


def _why_only_read(report: Report) -> Message:
    for said in report.not_checked:
        if isinstance(said, Message) and said.id == "checked.nothing-ran":
            return Message("level.could-not-run", why=said.args["why"])
    if not report.code_ran:
        return Message("level.nothing-ran")
    if report.target.kind == "plan":
        return Message("level.only-a-plan")
    return Message("level.both", first=Message("level.not-covered"), second=_why_not_demonstrated(report))


def _why_not_demonstrated(report: Report) -> Message:
    meant = {finding.id for finding in report.findings if finding.status == "rejected"}
    claims = [claim for claim in report.claims if claim.kind == "promise" or claim.finding not in meant]
    if broken := [claim.id for claim in claims if claim.state == "broken"]:
        return Message("level.broken", ids=broken)
    promises = [claim for claim in claims if claim.kind == "promise"]
    if unshown := [claim.id for claim in promises if not claim.holds]:
        return Message("level.unshown", ids=unshown)
    if promises:
        return Message("level.tests-in-doubt")
    return Message("level.nothing-new" if only_preserves(claims) else "level.no-promise")
