"""Run the reviewers' claims, and take what they found into the known findings."""

from dataclasses import replace

from rebut.core import lifecycle
from rebut.core.claim import Claim
from rebut.core.finding import Finding
from rebut.core.lifecycle import apply
from rebut.review import claims
from rebut.review.context import ReviewContext, StageResult
from rebut.review.raised import handed_in


def merge(context: ReviewContext, so_far: StageResult) -> StageResult:
    if not (reading := so_far.reading):
        return StageResult()
    if not context.runner or so_far.probes.lacking or not reading.listed:
        return StageResult(so_far.known.admit(reading.raised, context.round)[0])
    known, listed = claims.examined(context, so_far.claims or (), reading.listed)
    context.progress(claims.PROGRESS, claims.DONE, True)
    broken = {each.key: each.claim for each in listed if each.claim.state == "broken"}
    raised = [(_with_script(finding, broken.get(finding.key)), same_as) for finding, same_as in reading.raised]
    raised += claims.as_findings(context, listed)
    # Until findings have ids, a broken claim names its finding by the key.
    new = [replace(each.claim, finding=each.key) if each.claim.state == "broken" else each.claim for each in listed]
    return StageResult(so_far.known.admit(raised, context.round)[0], claims=[*known, *new])


def _with_script(finding: Finding, claim: Claim | None) -> Finding:
    if finding.proof or not claim:
        return finding
    return apply(finding, lifecycle.ProofRan(handed_in(claim.by, claim.language, claim.script)))
