"""Turn what reviewers answered into findings that have a place in the code."""

from dataclasses import replace
from functools import partial

from rebut.core import lifecycle
from rebut.core.criteria import SEVERITIES, Audited, listed_criteria, weighed
from rebut.core.finding import Finding, Quote
from rebut.core.lifecycle import apply
from rebut.core.profiles import CRITERIA_AUDIT
from rebut.core.proof import Proof
from rebut.dedupe.repeats import Raised
from rebut.llm import replies
from rebut.llm.ask import Answer
from rebut.messages import Message, labelled
from rebut.review.standards import citation
from rebut.review.work import Work
from rebut.store.scripts import Tried
from rebut.tracking import anchors

UNPARSED = "unparsed"
_LACKS = {
    "unmet": Message("criteria.unmet"),
    "unevidenced": Message("criteria.unevidenced"),
    "partial": Message("criteria.partial"),
}


def claimed(work: Work, said: replies.Raised, source: str, claim: str) -> Raised:
    mask = work.ws.mask
    finding = Finding(
        *("", mask(said.title), mask(said.description), said.severity, said.confidence),
        file=said.file or None,
        line=said.line,
        sources=[source],
        quote=mask(said.quote or ""),
        suggestion=mask(said.suggestion or ""),
        kind=said.kind or None,
    )
    if work.runner and (tried := script_of(work, said)):
        finding = apply(finding, lifecycle.ProofRan(handed_in(source.partition("/")[0], *tried)))
    finding = anchors.anchored(finding, work.change)
    if rule := said.rule:
        finding = replace(finding, rule=citation(work, finding, Quote(rule.file, rule.line, rule.quote)))
    return anchors.raised(finding, work.change, claim), said.same_as


def script_of(work: Work, said: replies.Scripted) -> Tried | None:
    tried = work.ws.scripts.get(said.run) if said.run else None
    if not tried and (said.script or "").strip():
        tried = Tried(said.language or "python", work.ws.mask(said.script or ""))
    return tried._replace(patch=work.ws.mask(said.patch)) if tried and said.patch else tried


def handed_in(by: str, language: str, script: str, patch: str | None = None) -> Proof:
    return Proof("none", Message("claim.handed-in"), by=by, language=language, script=script, patch=patch)


def raised_in(work: Work, answer: Answer[replies.ReviewReply], criteria: str, role: str = "") -> list[Raised]:
    source, call = f"{answer.provider.name}/{role or answer.role}", answer.calls[-1].id
    if answer.value:
        raised = [claimed(work, each, source, f"{call}#{n}") for n, each in enumerate(answer.value.findings)]
        unmet = enumerate((entry for entry in audited(work, answer, criteria) if entry.status != "met"), len(raised))
        return [*raised, *(_shortfall(work, entry, source, f"{call}#{n}") for n, entry in unmet)]
    if answer.outcome != "malformed":
        return []
    title = Message("review.unparsed-reply", who=source)
    kept = Finding("", title, work.ws.mask(answer.text), "P2", 5, sources=[source], kind=UNPARSED)
    return [(anchors.raised(kept, work.change, f"{call}#{UNPARSED}"), None)]


def audited(work: Work, answer: Answer[replies.ReviewReply], criteria: str) -> list[Audited]:
    if answer.role != CRITERIA_AUDIT or not answer.value:
        return []
    mask, real = work.ws.mask, partial(_real, work)
    entries = [
        Audited(mask(e.id or ""), mask(e.criterion), e.status, mask(e.reason), real(e.code), real(e.test))
        for e in answer.value.criteria or []
    ]
    return weighed(entries, listed_criteria(criteria))


def _real(work: Work, given: replies.Evidence | None) -> Quote | None:
    quote = given and Quote(given.file, given.line, work.ws.mask(given.quote))
    place = quote and anchors.find(quote, work.change)
    return Quote(place[1], place[2], quote.quote) if quote and place and place[0] is work.change.head else None


def _shortfall(work: Work, entry: Audited, source: str, claim: str) -> Raised:
    title = labelled(_LACKS[entry.status], entry.criterion or entry.id)
    finding = Finding("", title, entry.reason, SEVERITIES[entry.status], 8, sources=[source], kind="criterion")
    if place := (entry.test if entry.status == "partial" else entry.code):
        finding = replace(finding, file=place.file, line=place.line, quote=place.quote)
    return anchors.raised(anchors.anchored(finding, work.change), work.change, claim), None
