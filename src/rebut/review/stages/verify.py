"""A fresh context tries to refute each finding."""

from dataclasses import replace

from rebut.core import lifecycle, rulings
from rebut.core.finding import Finding
from rebut.core.lifecycle import apply
from rebut.llm import replies
from rebut.llm.ask import Answer
from rebut.llm.replies import VerifyReply
from rebut.messages import Message
from rebut.review import cases
from rebut.review.context import Findings, ReviewContext, StageResult
from rebut.review.raised import UNPARSED, claimed
from rebut.review.rulings import apply_ruling
from rebut.review.setbacks import setbacks
from rebut.roles.prompts import Material


def due(context: ReviewContext, so_far: StageResult) -> list[Finding]:
    head, fail_on = context.target.head, context.policy.gate.fail_on
    return [f for f in so_far.known.reported if f.kind != UNPARSED and rulings.needs_ruling(f, head, fail_on)]


def verify(context: ReviewContext, so_far: StageResult) -> StageResult:
    if not (verifier := context.verifier(so_far)):
        return StageResult()
    head = context.target.head

    def materials(group: list[Finding]) -> list[Material]:
        proofs = ((finding, rulings.fresh_proof(finding, head)) for finding in group)
        ran = [cases.experiment(f"rebut ran this for {f.id}, and {each.reason}:", each) for f, each in proofs if each]
        return [*ran, setbacks(context.round)]

    answers = cases.ask_about(context, so_far, verifier, "verify", due(context, so_far), materials, VerifyReply)
    # While one group waits none is applied, so the groups, and with them the requests, stay as they are.
    waiting = any(answer.outcome == "waiting" for _, answer in answers)
    findings, gaps, not_checked = so_far.known, [], []
    for group, answer in answers:
        if answer.outcome == "ok":
            findings = findings if waiting else _apply(context, findings, group, answer)
            continue
        gap = context.models.gap(answer, option=context.verifier_option)
        at_stake = [finding.id for finding in group if _could_block(context, finding)]
        if gap.waiting or at_stake:
            gaps.append(gap if gap.waiting else replace(gap, about=at_stake))
        else:
            not_checked.append(gap.reason)
    return StageResult(findings, gaps, (), not_checked) if answers else StageResult()


def _could_block(context: ReviewContext, finding: Finding) -> bool:
    """A P2 could, if it turns out to be a regression."""
    unknown = finding.severity == "P2" and finding.status == "unverified"
    return unknown or finding.reaches(context.policy.gate.fail_on)


def _apply(context: ReviewContext, findings: Findings, group: list[Finding], answer: Answer[VerifyReply]) -> Findings:
    assert answer.value
    head, name, ids = context.target.head, answer.provider.name, {finding.id for finding in group}
    ruled, rounds_before = [], 0 if context.sent.base is context.change.base else context.round.number - 1
    # As they now are: what the verifier raised about another group may have been merged into them.
    for finding in (finding for finding in findings.reported if finding.id in ids):
        heard = lifecycle.Heard(head, saw_proof=not finding.proven and rulings.fresh_proof(finding, head) is not None)
        finding, void = apply_ruling(context, finding, answer.value, name, rounds_before=rounds_before)
        if void:
            finding = apply(finding, lifecycle.Noted(Message("ruling.void", who=name, why=void)))
            context.models.reject(answer.calls)
        ruled.append(apply(finding, heard))
    findings, known = findings.updated(ruled), {finding.key for finding in findings.reported}
    own = [
        claimed(context, _at_least_credible(said), f"{name}/{answer.role}", f"{answer.calls[-1].id}#{number}")
        for number, said in enumerate(answer.value.findings or [])
    ]
    findings, raised = findings.admit(own, context.round)
    note = lifecycle.Noted(Message("ruling.raised-by-verifier"))
    fresh = [f for f in raised if f.status == "unverified" and (f.key not in known or head not in f.history.asked_in)]
    return findings.updated(apply(finding, note, lifecycle.Heard(head)) for finding in fresh)


def _at_least_credible(said: replies.Raised) -> replies.Raised:
    """Every P1 has to be verified before a pass, whatever its confidence."""
    return replace(said, confidence=max(said.confidence, 5)) if said.severity == "P1" else said
