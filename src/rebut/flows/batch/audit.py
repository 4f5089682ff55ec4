"""An audit: each file is read and its findings are verified, as in a review. Nothing is edited or stored."""

from collections.abc import Sequence
from dataclasses import replace

from rebut.core import merge
from rebut.core.absorb import remark
from rebut.core.change import Covered
from rebut.core.finding import Finding, Trail, add_once
from rebut.core.profiles import Profile, Size
from rebut.flows.batch.desk import Desk, unanswered
from rebut.flows.batch.records import Entry, Item, Result
from rebut.flows.opinions import Table
from rebut.flows.sitting import Sitting
from rebut.flows.stages import verify
from rebut.flows.stages.planning import Plan, choose_verifier
from rebut.flows.stages.reading import read

_PURPOSE = "Nothing has changed: this is an audit of code that is in use, one file at a time."


def table_for(desk: Desk, item: Item) -> Table:
    whole, (path,) = desk.whole, item.files
    change = replace(whole.change, files=[file for file in whole.change.files if file.path == path])
    focus = [desk.spec.instruction] if desk.spec.instruction else []
    current = replace(whole.round, purpose=_PURPOSE, focus=focus, spoiled=[])
    fixed = desk.ws, whole.options, whole.progress, whole.target, whole.policy
    return Table(Sitting(*fixed, current, change, [Covered(path, "reviewed")], stored=False), desk.recorder)


def audit(desk: Desk, seated: Table) -> Result:
    sitting = seated.sitting
    if not sitting.change.files:
        return Result("blocked", "This clone's policy excludes the file.")
    seats = seated.seats(desk.spec.role)
    plan = Plan("quick", Profile("quick"), Size(0, 0, []), sitting.target.base, sitting.change, seats)
    if read(sitting, seated.recorder, plan):
        for number, finding in enumerate(sitting.findings, 1):
            finding.id = f"F-{number:03}"
        choose_verifier(sitting, desk.permit, plan)
        if plan.verifier:
            verify.verify(sitting, seated.recorder, plan.verifier, sitting.change)
    result = unanswered(sitting) if sitting.gaps else Result("done", " ".join(sitting.not_checked))
    if result.status == "failed":
        desk.ws.calls.retire(sitting.round.spoiled)
    result.findings = [replace(finding, trail=Trail()) for finding in sitting.findings if finding.shelf != "archive"]
    return result


def merged(entries: Sequence[Entry]) -> list[Finding]:
    """A defect that the readers of several files met is one finding. Its id is the audit's own."""
    found = [f for e in entries if e.result and not e.is_open for f in e.result.findings if f.status != "rejected"]
    findings = []
    for members in merge.group([remark(finding) for finding in found]):
        first, *others = sorted((found[index] for index in members), key=lambda f: (not f.upheld, f.order()))
        add_once(first.sources, *(source for other in others for source in other.sources))
        findings.append(first)
    return [replace(f, id=f"A-{number:03}") for number, f in enumerate(sorted(findings, key=Finding.order), 1)]
