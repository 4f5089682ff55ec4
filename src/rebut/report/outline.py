"""What people are shown, and in which order. The text report, the Markdown report and the page all follow it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rebut.core.claim import Claim
from rebut.core.finding import AUTHOR, PERSON, PROBE, Finding, Quote, add_once
from rebut.core.proof import Proof, fails_alike
from rebut.core.report import Fallback, GateReport, Report, Usage, Waiver
from rebut.core.routing import OUTCOMES
from rebut.core.run import Run
from rebut.core.verdict import Step
from rebut.messages import Message, Text, sentences
from rebut.report import level, rules
from rebut.report.claims import broken_by

LESS_INDEPENDENT = Message("report.less-independent")
VERDICTS = {
    "pass": Message("report.pass"),
    "block": Message("report.block"),
    "inconclusive": Message("report.inconclusive"),
    "waiting": Message("report.waiting"),
}
REPAIR_STATUSES = VERDICTS | {
    "fixed": Message("finding.fixed"),
    "refused": Message("report.fix-refused"),
    "conflict": Message("report.fix-conflicts"),
}
CRITERION_STATUSES = {
    "met": Message("report.criterion-met"),
    "partial": Message("report.criterion-partial"),
    "unevidenced": Message("report.criterion-unevidenced"),
    "unmet": Message("report.criterion-unmet"),
}
RULING, AUTHOR_SAYS, ESCALATED = Message("finding.ruling"), Message("finding.author"), Message("finding.escalated")
BREAKS, FIX, PROOF = Message("claims.breaks"), Message("finding.fix"), Message("finding.proof")
_STATUSES = {
    "unverified": Message("finding.unverified"),
    "confirmed": Message("finding.confirmed"),
    "partial": Message("finding.partial"),
    "rejected": Message("finding.rejected"),
    "deferred": Message("finding.deferred"),
    "fixed": Message("finding.fixed"),
    "waived": Message("finding.waived"),
}
_ESCALATIONS = {
    "regression": Message("finding.regression"),
    "broken_promise": Message("finding.broken-promise"),
}
_ENDINGS = {
    "passed": Message("finding.run-passes"),
    "failed": Message("finding.run-fails"),
    "timeout": Message("finding.run-does-not-end"),
    "could_not_run": Message("finding.run-could-not-run"),
}
_SECTIONS = {
    "must": Message("heading.must-fix"),
    "should": Message("heading.should-fix"),
    "confirm": Message("heading.please-confirm"),
    "optional": Message("heading.optional"),
    "closed": Message("heading.closed"),
    "appendix": Message("heading.appendix"),
}
_TOLD_IN_FULL = 3
"""Of the findings that cannot block."""


class Entry(NamedTuple):
    finding: Finding
    in_full: bool
    alike: list[Finding]
    """Those that share its proof's script or patch. They take a line each."""


class Section(NamedTuple):
    title: Message
    entries: list[Entry]
    is_weighty: bool
    """Its findings have to be fixed or answered."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for entry in self.entries for finding in (entry.finding, *entry.alike)]


def sections(report: Report) -> list[Section]:
    groups: dict[str, list[Finding]] = {name: [] for name in _SECTIONS}
    for finding in report.findings:
        if not finding.is_open:
            name = "closed"
        elif finding.severity == "P3" and not finding.reaches(report.fail_on) and finding.shelf != "appendix":
            name = "optional"
        elif finding.upheld:
            name = "must" if finding.reaches(report.fail_on) else "should"
        else:
            name = "appendix" if finding.shelf == "appendix" else "confirm"
        groups[name].append(finding)
    alike = _by_proof([finding for name in ("must", "should", "confirm", "optional") for finding in groups[name]])
    led = {finding.id for others in alike.values() for finding in others}
    found, room = [], _TOLD_IN_FULL
    for name, findings in groups.items():
        is_weighty, entries = name in ("must", "should", "confirm"), []
        for finding in (finding for finding in findings if finding.id not in led):
            may_block = finding.reaches(report.fail_on)
            entries.append(Entry(finding, is_weighty and (may_block or room > 0), alike.get(finding.id, [])))
            room -= not may_block
        found += [Section(_SECTIONS[name], entries, is_weighty)] if entries else []
    return found


def _by_proof(findings: list[Finding]) -> dict[str, list[Finding]]:
    """By the id of the first of each group, the others. A script that showed nothing links nothing."""
    first: dict[str, str] = {}
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        if (proof := finding.proof) and proof.outcome == "reproduced":
            keys = [text.strip() for text in (proof.script, proof.patched and proof.patch) if text]
            lead = next((first[key] for key in keys if key in first), finding.id)
            first |= {key: lead for key in keys if key not in first}
            if lead != finding.id:
                groups.setdefault(lead, []).append(finding)
    return groups


def verdict(report: Report | GateReport) -> Text:
    """With its level, if it is a pass."""
    return level.named(VERDICTS[report.verdict], report)


def headline(report: Report) -> Text:
    """The verdict, and for a pass what its runs showed."""
    tally = level.tally(report)
    return Message("report.headline", verdict=verdict(report), tally=tally) if tally else verdict(report)


def reasons(report: Report) -> list[Text]:
    """The verdict's reasons, and how far it can be trusted. A pass that ran something has its tally instead."""
    own = [each for each in report.reasons if not level.tally(report) or each != Message("verdict.nothing-blocks")]
    return [*own, *level.shortfall(report), *[LESS_INDEPENDENT] * report.less_independent]


def subject(report: Report) -> Message:
    label, files = report.target.label, len(report.coverage)
    return Message("report.subject", label=label, files=files, profile=report.profile, round=report.round)


def rules_used(report: Report) -> list[Text]:
    return rules.used(report.rules)


def place(finding: Finding) -> Text:
    if not finding.file:
        return Message("finding.no-place")
    where = f"{finding.file}:{finding.line}" if finding.line else finding.file
    if not finding.anchored:
        return Message("finding.quote-not-found", place=where) if finding.quote else where
    return Message("finding.place-in-base", place=where) if finding.side == "base" else where


def place_of(quote: Quote) -> str:
    return f"{quote.file}:{quote.line}" if quote.line else quote.file


def in_a_line(finding: Finding) -> Message:
    return Message(
        "finding.in-a-line", id=finding.id, severity=finding.severity, title=finding.title, place=place(finding)
    )


def whether_fixed(finding: Finding) -> Message:
    if finding.status != "fixed":
        return Message("finding.nothing-to-fix") if finding.status == "rejected" else Message("finding.is-not-fixed")
    if not (fix := finding.history.fix):
        return Message("finding.is-fixed")
    tree, who = fix.trees[0][:12], fix.closed_by.by
    if fix.before:
        return Message("finding.fixed-by-change", tree=tree, files=sorted(fix.before), who=who)
    return Message("finding.fixed-in-tree", tree=tree, who=who)


def left(report: Report) -> list[tuple[Finding, Message]]:
    """What is neither fixed nor waived, with the reason. Until a review has ended, an open finding is not yet left."""
    ended = report.verdict == "pass" or report.state is not None
    return [
        (f, _why_left(f))
        for f in report.findings
        if f.status == "deferred" or (ended and f.is_open and f.shelf != "appendix")
    ]


def _why_left(finding: Finding) -> Message:
    status, ruling = _STATUSES[finding.status], finding.ruling
    if finding.is_open:
        return Message("finding.still-open", status=status)
    return Message("finding.left-because", status=status, who=ruling.by, reason=ruling.reason) if ruling else status


def status(finding: Finding) -> Message:
    """With who ruled on it, or how sure its reviewer was."""
    deferred, ruling = finding.status == "deferred", finding.ruling
    said = Message("finding.set-aside") if deferred else _STATUSES[finding.status]
    if finding.proven and finding.upheld:
        said = Message("finding.proven", status=said)
    if ruling and finding.status != "fixed":
        own = {AUTHOR: Message("finding.by-author", status=said), PERSON: Message("finding.by-person", status=said)}
        said = own.get(ruling.by) or Message("finding.ruled-by", status=said, who=ruling.by)
    elif not ruling and finding.status == "unverified":
        said = Message("finding.please-verify") if finding.shelf == "please_verify" else said
        said = Message("finding.confidence", status=said, confidence=finding.confidence)
    return Message("finding.as-outside", status=said) if deferred else said


def standing(finding: Finding) -> Message:
    """Its status, and who found it."""
    if finding.corroborated:
        return Message("finding.found-independently", status=status(finding), sources=finding.sources)
    return Message("finding.found-by", status=status(finding), sources=finding.sources)


def details(finding: Finding, claims: Sequence[Claim] = ()) -> list[tuple[Message, Text]]:
    """Labelled paragraphs under a finding's description."""
    ruling, broken = finding.ruling, broken_by(finding, claims)
    has_script = finding.proof and finding.proof.script
    rows = [
        (rules.LABEL, rules.broken(finding)),
        (BREAKS, Message("report.list", items=broken)),
        (AUTHOR_SAYS, finding.answer.reason if finding.answer else ""),
        (RULING, ruling.reason if ruling else ""),
        (ESCALATED, _ESCALATIONS[finding.escalated] if finding.escalated else ""),
        (FIX, (ruling and ruling.fix) or finding.suggestion),
        (Message("finding.note"), finding.note or ""),
        (PROOF, "" if broken and not has_script else _proof_summary(finding)),
    ]
    return [(label, text) for label, text in rows if str(text).strip()]


def _proof_summary(finding: Finding) -> Text:
    if (proof := finding.proof) is None:
        return ""
    if proof.outcome != "reproduced":
        # The rule that it quotes is its evidence.
        return "" if finding.rule else Message("finding.no-proof", reason=proof.reason)
    if not proof.control:
        # An earlier round's claim: what it passed on is that round's tree.
        said = Message("report.sentence", text=proof.reason)
    elif proof.patched:
        said = Message("finding.passes-with-patch", reason=proof.reason)
    elif proof.of_new_code:
        said = Message("finding.nothing-before", reason=proof.reason)
    else:
        said = Message("finding.passes-before", reason=proof.reason)
    doubt = Message("finding.proof-refused") if proof.judged else Message("finding.proof-unjudged")
    return said if finding.proven or finding.askers == {PROBE} else sentences([said, doubt])


def runs_of(proof: Proof) -> list[tuple[Message, Run]]:
    """Each with a label that says where it ran and how it ended."""
    # How a script for new code ends on the base, where that code is lacking, says nothing about the defect.
    alike = proof.base and proof.head and fails_alike(proof.base, proof.head)
    telling = not proof.patched or alike or (proof.base and proof.base.pictures)
    runs = {
        Message("finding.run-before"): proof.base if telling and not proof.of_new_code else None,
        Message("finding.run-with-change"): proof.head,
        Message("finding.run-with-patch"): proof.patched,
        Message("finding.run-on-latest"): proof.latest,
    }
    return _labelled(runs)


def runs_of_claim(claim: Claim) -> list[tuple[Message, Run]]:
    return _labelled({Message("finding.run-before"): claim.base, Message("finding.run-with-change"): claim.head})


def _labelled(runs: dict[Message, Run | None]) -> list[tuple[Message, Run]]:
    return [
        (Message("finding.run", where=where, ends=_ENDINGS[run.outcome]), run) for where, run in runs.items() if run
    ]


def as_label(text: Text) -> Message:
    return Message("report.label", text=text)


def before_output(label: Text, run: Run) -> Message:
    return as_label(label) if run.output.strip() else Message("report.sentence", text=label)


def scope(report: Report) -> dict[Message, list[Text]]:
    """By heading: a plan's alternative, what was checked, what was not, and what the forge says."""
    return {
        Message("design.heading"): designs(report),
        Message("heading.checked"): report.checked,
        Message("heading.not-checked"): not_checked(report),
        Message("heading.platform"): _platform(report),
    }


def designs(report: Report) -> list[Text]:
    lines: list[Text] = []
    for each in report.designs:
        prototypes = {
            "passed": Message("design.prototype-passed", text=each.prototype_note),
            "failed": Message("design.prototype-failed", text=each.prototype_note),
        }
        lines += [
            Message("design.alternative", who=each.by, text=each.alternative),
            Message("design.difference", text=each.difference),
            Message("design.cost", text=each.cost),
            prototypes.get(each.prototype or "", Message("design.no-prototype", text=each.prototype_note)),
        ]
    return lines


def not_checked(report: Report) -> list[Text]:
    by_reason: dict[tuple[str, Text], list[str]] = {}
    for entry in report.coverage:
        if entry.status != "reviewed":
            by_reason.setdefault((entry.status, entry.reason or ""), []).append(entry.path)
    files = [
        Message("report.skipped", reason=reason, files=paths)
        if state == "skipped"
        else Message("report.not-read", reason=reason, files=paths)
        for (state, reason), paths in sorted(by_reason.items(), key=lambda group: tuple(map(str, group[0])))
    ]
    return [*report.not_checked, *rules.cut(report.rules), *files]


def _platform(report: Report) -> list[Text]:
    if not (said := report.platform):
        return []
    by_state: dict[str, list[str]] = {}
    for check in said.checks:
        by_state.setdefault(check.state, []).append(check.name)
    rows = [Message("report.checks", state=state, names=sorted(names)) for state, names in sorted(by_state.items())]
    rows += [Message("report.approved-by", names=said.approved_by)] if said.approved_by else []
    rows += [Message("report.changes-asked-by", names=said.changes_asked_by)] if said.changes_asked_by else []
    return [*rows, *said.unread] or [Message("report.no-checks")]


def stood_in(fallbacks: list[Fallback]) -> list[Text]:
    return said_of(
        (f.stand_in, f.role, Message("report.stood-in", provider=f.provider, why=OUTCOMES[f.why], detail=f.detail))
        for f in fallbacks
    )


def said_of(rows: Iterable[tuple[str, str, Text]]) -> list[Text]:
    """Each row has a provider, a role and what it did. Roles that did the same share one sentence."""
    roles: dict[tuple[str, Text], list[str]] = {}
    for provider, role, did in rows:
        add_once(roles.setdefault((provider, did), []), role)
    return [
        Message("report.roles-did", provider=provider, roles=names, did=did)
        if names[1:]
        else Message("report.role-did", provider=provider, role=names[0], did=did)
        for (provider, did), names in roles.items()
    ]


def spent(usage: Usage) -> Message:
    """Only what is known."""
    figures = [Message("report.attempts", n=usage.attempts)]
    if usage.attempts:
        figures.append(Message("report.tokens", n=usage.tokens) if usage.tokens else Message("report.no-token-counts"))
        figures.append(Message("report.seconds", n=usage.seconds))
    if usage.cost is not None and usage.priced < usage.attempts:
        figures.append(Message("report.cost-of-some", cost=usage.cost, n=usage.priced))
    elif usage.cost is not None:
        figures.append(Message("report.cost", cost=usage.cost))
    return Message("report.list", items=figures)


def waived(waivers: list[Waiver]) -> list[Message]:
    return [Message("report.waiver", subject=each.subject, what=each.what, why=each.why) for each in waivers]


def purpose_of(step: Step) -> Text:
    return Message("report.for-a-person", why=step.why) if step.who == "person" else step.why
