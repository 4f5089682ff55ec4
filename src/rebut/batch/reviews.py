"""Read and verify within a batch, as a review does. No round or finding is stored."""

from dataclasses import replace

from rebut.batch.context import ItemContext
from rebut.batch.records import Result
from rebut.core import lifecycle
from rebut.core.lifecycle import apply
from rebut.core.profiles import Profile, Size
from rebut.core.rounds import Round
from rebut.core.verdict import blockers, decide, doubts
from rebut.messages import Message, sentences
from rebut.project.workspace import unread
from rebut.review.context import Findings, ReviewContext, StageResult
from rebut.review.plan import Plan
from rebut.review.stages.merge import merge
from rebut.review.stages.read import read
from rebut.review.stages.verify import verify

_FOCUS = "The edit is to settle the threads that the purpose names. What one asks and the edit leaves undone is a P1."


def read_and_verify(item: ItemContext, purpose: str, focus: list[str], **evidence: str) -> StageResult:
    (batch, work, models), target = item, item.work.target
    unstored = Round("", "", 1, target.thread, target.base, target.head, work.policy.id, "quick", purpose)
    context = ReviewContext(
        **vars(work),
        options=batch.options,
        round=replace(unstored, focus=focus, evidence=evidence),
        plan=Plan("quick", Profile("quick"), Size(0, 0, []), target.base, work.change, models.require(batch.spec.role)),
        models=models,
        verifier_option="--reviewer",
    )
    so_far = read(context, StageResult())
    so_far += StageResult() if so_far.waiting else merge(context, so_far)
    numbered = [apply(f, lifecycle.Numbered(f"F-{number:03}")) for number, f in enumerate(so_far.known.reported, 1)]
    so_far += StageResult(Findings(numbered))
    return so_far + verify(context, so_far) if so_far.reading and so_far.reading.complete else so_far


def review_edit(item: ItemContext, tree: str, asked: str, threads: str) -> Result | None:
    """Review the edit that leads from the item's head to `tree`. None if it passes, else what becomes of the item."""
    with item.batch.at(tree, item.work.target.head) as fresh:
        work = fresh.work
        if missed := unread(work.coverage) or ([] if work.change.files else work.coverage):
            return Result("failed", Message("batch-item.unreviewable", paths=[entry.path for entry in missed]))
        found, fail_on = read_and_verify(fresh, asked, [_FOCUS], threads=threads), work.policy.gate.fail_on
        item.models.calls.extend(fresh.models.calls)
        verdict, reasons = decide(findings := found.known.reported, fail_on, found.gaps)
        if verdict == "pass":
            return None
        if found.gaps and verdict != "block":
            result = fresh.unanswered(found.gaps)
        else:
            against = blockers(findings, fail_on) or doubts(findings, fail_on)
            titles = [finding.title for finding in against] or [sentences(reasons)]
            result = Result("failed", Message("batch-item.review-found", titles=titles))
            # So that --retry asks for another edit.
            work.ws.calls.retire([call.id for call in item.models.calls if call.stage == "fix"])
        if result.status == "failed":
            fresh.models.retire_invalid()
        return result
