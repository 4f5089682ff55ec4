"""Which earlier claims a round runs again, and the findings of those that broke."""

from dataclasses import replace

from rebut.core.claim import Claim
from rebut.core.proof import Proof
from rebut.core.signal import CLAIM_BROKE
from rebut.messages import Message
from rebut.probes.running import lasting
from rebut.probes.static import Probed, probe_context, signal_key
from rebut.review.context import ReviewContext, StageResult
from rebut.tracking.fingerprints import follow


def lasting_claims(context: ReviewContext, so_far: StageResult, ran: Probed) -> tuple[list[Claim], dict[str, Proof]]:
    """With the proofs of those that broke, by their signals' keys. A claim ends with a finding that was dismissed."""
    assert context.runner
    dismissed = {f.id for f in so_far.known.reported if f.status in ("rejected", "waived", "deferred")}
    known = [claim for claim in context.round.known_claims if not _is_given_up(claim, dismissed, so_far)]
    known += _from_findings(context, so_far, known)
    if ran.lacking or (known and context.obstacle(context.target.head)):
        return [replace(claim, state="untried", reason=Message("claim.not-rerun")) for claim in known], {}
    claims, proofs = lasting.rerun(probe_context(context.change, context.policy), context.runner, known), {}
    for number, claim in enumerate(claims):
        if claim.held_on and claim.state == "broken":
            key = signal_key(CLAIM_BROKE, signal := lasting.signal_of(claim))
            ran.signals.append((CLAIM_BROKE, signal))
            proof = Proof("reproduced", Message("claim.held-before"), context.target.head, claim.by, judged=True)
            proofs[key] = replace(
                proof, language=claim.language, script=claim.script, head=claim.head, base_tree=claim.held_on
            )
            claims[number] = replace(claim, finding=key)
    if all(claim.state != "unshown" for claim in claims if claim.held_on):
        ran.ran.append(CLAIM_BROKE)
        ran.idle |= {CLAIM_BROKE} if not any(claim.held_on for claim in claims) else set()
    return claims, proofs


def _is_given_up(claim: Claim, dismissed: set[str], so_far: StageResult) -> bool:
    """A promise that never held stays listed, as nothing has shown it."""
    key = signal_key(CLAIM_BROKE, lasting.signal_of(claim))
    ids = {claim.finding, *(f.id for f in so_far.known.reported if key in f.history.claims)}
    return not dismissed.isdisjoint(ids) and bool(claim.held_on or claim.kind == "preserve")


def _from_findings(context: ReviewContext, so_far: StageResult, known: list[Claim]) -> list[Claim]:
    """A branch of another name inherits no claims, and must not shed one that its code breaks."""
    claims, last = list[Claim](), max((int(claim.id[1:]) for claim in known), default=0)
    for finding in so_far.known.reported:
        proof, title = finding.proof, finding.title
        if not (finding.is_open and finding.kind == CLAIM_BROKE and proof and isinstance(title, Message)):
            continue
        is_known = any(claim.script == proof.script for claim in known)
        if not is_known and follow(context.ws.repo, context.change.head, finding).there:
            claim = Claim(f"C{last + len(claims) + 1}", "preserve", str(title.args["text"]), proof.by)
            claims.append(replace(claim, language=proof.language, script=proof.script, held_on=proof.base_tree))
    return claims
