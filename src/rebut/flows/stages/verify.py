"""The verify stage: a fresh context tries to refute each finding, and code checks the ruling."""

from functools import partial

from rebut.config.provider import Provider
from rebut.core import rulings
from rebut.core.anchor import locate
from rebut.core.finding import Finding, Quote, Ruling, add_once
from rebut.core.text import count
from rebut.flows import panel, tracking
from rebut.flows.sitting import Sitting
from rebut.flows.stages import cases
from rebut.flows.stages.claims import UNPARSED, claimed
from rebut.flows.stages.missing import gap_of
from rebut.flows.stages.recall import admit
from rebut.flows.stages.seating import Seat
from rebut.models import replies
from rebut.models.ask import Answer
from rebut.models.recorder import Recorder
from rebut.target import places
from rebut.target.change import Change


def due(sitting: Sitting) -> list[Finding]:
    head, fail_on = sitting.target.head, sitting.policy.gate.fail_on
    return [f for f in sitting.findings if f.kind != UNPARSED and rulings.needs_ruling(f, head, fail_on)]


def verify(sitting: Sitting, recorder: Recorder, verifier: Provider, change: Change) -> None:
    seat = Seat(verifier, sitting.ws.roster["verifier"])
    heard = cases.ask_about(
        sitting, recorder, seat, due(sitting), partial(_question, sitting, change), replies.VerifyReply
    )
    # While one group waits none is applied, so the groups, and with them the requests, stay as they are.
    waiting = any(answer.outcome == "waiting" for _, answer in heard)
    for group, answer in heard:
        if answer.outcome == "ok":
            if not waiting:
                _apply(sitting, group, answer)
        elif answer.outcome == "waiting" or any(f.reaches(sitting.policy.gate.fail_on) for f in group):
            gap = gap_of(sitting, answer)
            gap.about = [f.id for f in group if f.reaches(sitting.policy.gate.fail_on) and not gap.waiting]
            sitting.gaps.append(gap)
        else:
            sitting.not_checked.append(gap_of(sitting, answer).reason)


def summary(sitting: Sitting) -> list[str]:
    ruled = [f.ruling.by for f in sitting.findings if f.ruling and sitting.target.head in f.trail.asked_in]
    return [f"{name}/verifier ruled on {count(ruled.count(name), 'finding')}." for name in sorted(set(ruled))]


def _question(sitting: Sitting, change: Change, group: list[Finding], label: str, verifier: Provider) -> panel.Question:
    runs = [
        cases.experiment(f"rebut ran this for {finding.id}, and {proof.reason}:", proof)
        for finding in group
        if (proof := rulings.fresh_proof(finding, sitting.target.head))
    ]
    return cases.question(sitting, verifier, sitting.ws.roster["verifier"], "verify", change, group, label, runs)


def _apply(sitting: Sitting, group: list[Finding], answer: Answer[replies.VerifyReply]) -> None:
    assert answer.value
    head, name, call = sitting.target.head, answer.provider.name, answer.calls[-1].id
    for finding in group:
        proof = None if finding.proven else rulings.fresh_proof(finding, head)
        void = apply_ruling(sitting, finding, answer.value, name)
        add_once(finding.trail.asked_in, head)
        if proof:
            proof.judged = True
        if void:
            finding.note = f"The ruling of {name} is void: {void}."
            sitting.round.spoiled += [call.id for call in answer.calls]
    source = f"{name}/{answer.role}"
    known = {id(finding) for finding in sitting.findings}
    own = [claimed(sitting, said, source, f"{call}#{n}") for n, said in enumerate(answer.value.findings or [])]
    for finding in admit(sitting, own):
        if finding.status == "unverified" and (id(finding) not in known or head not in finding.trail.asked_in):
            finding.note = "The verifier raised it, and nobody has verified it."
            add_once(finding.trail.asked_in, head)


def apply_ruling(
    sitting: Sitting, finding: Finding, reply: replies.VerifyReply, by: str, plea: Ruling | None = None
) -> str | None:
    """Applies what the reply says of the finding, or says why that is void."""
    said = [ruled for ruled in reply.rulings if ruled.id == finding.id]
    if len({ruled.status for ruled in said}) != 1:
        return "it gives several that disagree" if said else "it gives none"
    ruled = said[0]
    mask, head = sitting.ws.mask, sitting.target.head
    ruling = Ruling(ruled.status, by, mask(ruled.reason), mask(ruled.fix or ""), severity=ruled.severity)
    for given in ruled.evidence:
        quote = _existing(sitting, finding, Quote(given.file, given.line, mask(given.quote)), ruling)
        if quote is None:
            return f"its quote from {given.file} does not exist"
        ruling.evidence.append(quote)
    if void := rulings.why_void(finding, ruling, head, plea):
        return void
    if ruling.status == "fixed":
        tracking.close(sitting.ws.repo, sitting.change.head, finding, ruling)
    else:
        rulings.rule(finding, ruling, head, ruled.proof_holds)
    return None


def _existing(sitting: Sitting, finding: Finding, quote: Quote, ruling: Ruling) -> Quote | None:
    if place := places.find(quote, sitting.change):
        return Quote(place[1], place[2], quote.quote)
    # A fix may consist in removing a line that only the version in between had.
    then = finding.trail.open_in[-1]
    if ruling.status == "fixed" and sitting.ws.repo.has(then):
        line = locate(sitting.ws.view(then, sitting.policy).lines(quote.file) or [], quote.quote, quote.line)
        return Quote(quote.file, line, quote.quote) if line else None
    return None
