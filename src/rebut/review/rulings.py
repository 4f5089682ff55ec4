"""Check a verifier's ruling against the code, and apply it if it counts."""

from rebut.core import lifecycle, paths, rulings
from rebut.core.anchor import locate, occurrences
from rebut.core.finding import Finding, Quote, Ruling
from rebut.core.lifecycle import apply
from rebut.core.rulings import Facts
from rebut.git.target import REPOSITORY
from rebut.git.view import View
from rebut.llm import replies
from rebut.messages import Message, Text
from rebut.review import standards
from rebut.review.work import Work
from rebut.tracking import anchors, evidence
from rebut.tracking.fingerprints import closed


def apply_ruling(
    work: Work,
    finding: Finding,
    reply: replies.VerifyReply,
    by: str,
    answer: Ruling | None = None,
    rounds_before: int = 0,
) -> tuple[Finding, Text | None]:
    """The finding after what the reply says of it, and why that is void, if it is. `answer` is the author's."""
    said = [ruled for ruled in reply.rulings if ruled.id == finding.id]
    mask, head = work.ws.mask, work.target.head
    if len({(ruled.status, ruled.severity or finding.severity) for ruled in said}) != 1:
        why = Message("ruling.several") if said else Message("ruling.none")
        return apply(finding, lifecycle.RulingVoid(None, head, Facts())), why
    ruled = said[0]
    given = [Quote(each.file, each.line, mask(each.quote)) for each in ruled.evidence]
    places = [_existing(work, finding, quote, ruled.status) for quote in given]
    found = list(filter(None, places))
    quotes = [quote for _, quote in found]
    ruling = Ruling(ruled.status, by, mask(ruled.reason), mask(ruled.fix or ""), quotes, ruled.severity)
    facts = _facts(work, finding, ruled, found)
    if ruled.failed_last_round and finding.severity != "P1":
        facts = facts._replace(rounds_before=rounds_before)
    absent = (Message("ruling.quote-absent", file=q.file) for q, place in zip(given, places, strict=True) if not place)
    if void := next(absent, None) or rulings.why_void(finding, ruling, facts, head, answer):
        return apply(finding, lifecycle.RulingVoid(ruling, head, facts)), void
    if ruling.status == "fixed":
        return closed(work.ws.repo, work.change.head, finding, ruling), None
    return apply(finding, lifecycle.Ruled(ruling, head, facts)), None


def may_be_caused(work: Work, finding: Finding) -> bool:
    """By any of the work since the shared base, of which this review may show only the last piece."""
    target = work.target
    starts = [target.base, *[target.shared] * (target.scope == REPOSITORY and not target.history)]
    return any(evidence.may_stem_from(finding, work.change_from(start)) for start in dict.fromkeys(starts))


def _facts(work: Work, finding: Finding, ruled: replies.Ruled, quotes: list[tuple[View, Quote]]) -> Facts:
    serious = finding.severity == "P1" or finding.reaches(work.policy.gate.fail_on)
    return Facts(
        ruled.worked_on_base,
        ruled.break_asked_for,
        ruled.promise_fails,
        ruled.proof_holds,
        counter_evidence=not serious or any(_speaks_against(work, finding, *place) for place in quotes),
        shows_fix=not (serious and quotes) or any(_may_be_the_fix(work, finding, *place) for place in quotes),
        caused=ruled.status == "deferred" and may_be_caused(work, finding),
    )


def _speaks_against(work: Work, finding: Finding, view: View, quote: Quote) -> bool:
    if not _is_a_rule(work, finding, quote):
        return evidence.bears_on(finding, quote, view, work.change)
    # What the change itself wrote into a rule file counts for nothing, and no rule outweighs a failing script.
    shown = finding.proof and finding.proof.outcome == "reproduced"
    if shown or not standards.in_the_rules(work, quote):
        return False
    return bool(finding.rule) or finding.kind == "rule" or evidence.bears_on(finding, quote, view, work.change)


def _is_a_rule(work: Work, finding: Finding, quote: Quote) -> bool:
    """An included file, such as a README, is also the manual of what a change is meant to do."""
    included = finding.rule and quote.file in (finding.rule.file, *(file.path for file in work.rules))
    return quote.file != finding.file and bool(included or paths.is_rule_file(quote.file))


def _may_be_the_fix(work: Work, finding: Finding, view: View, quote: Quote) -> bool:
    """It has to be edited code or related to the finding, and not the faulty line itself."""
    repo, change, then = work.ws.repo, work.change, finding.history.open_in[-1]
    if finding.rule and not standards.still_holds(work, finding.rule):
        return True
    cited = finding.rule and finding.rule.file
    if quote.file != finding.file and (quote.file == cited or paths.is_rule_file(quote.file)):
        return False
    still_there = occurrences(change.head.lines(finding.file or "") or [], finding.quote)
    if still_there and view is change.head and evidence.is_own_line(finding, quote):
        return False
    edited = not repo.has(then) or repo.tree(then).oid(quote.file) != change.head.tree.oid(quote.file)
    relevant = quote.file == finding.file or not finding.anchored or bool(finding.rule) or not paths.is_docs(quote.file)
    return (edited and relevant) or evidence.bears_on(finding, quote, view, change)


def _existing(work: Work, finding: Finding, quote: Quote, status: str) -> tuple[View, Quote] | None:
    if place := anchors.find_in_its_file(quote, work.change):
        return place[0], Quote(place[1], place[2], quote.quote)
    if rule := standards.in_the_rules(work, quote):
        return work.shared, rule
    # A fix may consist in removing a line that only the version in between had.
    then = finding.history.open_in[-1]
    if status == "fixed" and work.ws.repo.has(then):
        view = work.ws.view(then, work.policy)
        if line := locate(view.lines(quote.file) or [], quote.quote, quote.line):
            return view, Quote(quote.file, line, quote.quote)
    return None
