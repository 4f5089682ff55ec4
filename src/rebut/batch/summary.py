"""A batch in words, for the command line and the page alike."""

import shlex
from datetime import datetime
from typing import TYPE_CHECKING

from rebut.batch.state import BatchState, money
from rebut.core.verdict import Step
from rebut.messages import Message, Text

if TYPE_CHECKING:
    from rebut.batch.pipeline import Outcome

STAGES = {
    "sampling": Message("batch-output.sampling"),
    "sample_failed": Message("batch-output.sample-failed"),
    "asking": Message("batch-output.asking"),
    "running": Message("batch-output.running"),
    "waiting": Message("batch-output.waiting"),
    "paused": Message("batch-output.paused"),
    "budget_spent": Message("batch-output.budget-spent"),
    "finished": Message("batch-output.finished"),
    "closed": Message("batch-output.closed"),
}
THREADS = {
    "handled": Message("heading.handled"),
    "needs_person": Message("heading.needs-person"),
    "not_handled": Message("heading.not-handled"),
}


def stage_of(state: BatchState) -> Message:
    if state.stopped:
        return Message("batch-output.stopped")
    return Message("batch-output.idle") if state.is_idle else STAGES[state.stage]


def tally(state: BatchState) -> Message:
    ended = Message(
        "batch-output.tally", done=state.done, blocked=state.blocked, failed=state.failed, skipped=state.skipped
    )
    return Message("batch-output.tally-left", ended=ended, left=state.left) if state.left else ended


def spending(state: BatchState) -> Message:
    spent = (
        Message("batch-output.tokens-of-budget", tokens=state.tokens, budget=state.budget)
        if state.budget
        else Message("batch-output.tokens", tokens=state.tokens)
    )
    spent = Message("batch-output.about", spent=spent) if state.estimated else spent
    if not state.cost:
        return spent
    return Message("batch-output.costing", spent=spent, cost=money(state.cost, partly=state.partly_priced))


def subject(state: BatchState) -> Text:
    """What tells it from another batch of its kind and size."""
    titles = Message("batch-output.first-titles", titles=[item.title for item in state.items])
    asked = state.instruction.strip().partition("\n")[0][:120] or state.oracle
    return Message("batch-output.asked-of", asked=asked, titles=titles) if asked else titles


def begun(state: BatchState) -> Message:
    return Message("batch-output.begun", time=f"{datetime.fromisoformat(state.created).astimezone():%Y-%m-%d %H:%M}")


def applying(outcome: "Outcome") -> list[Step]:
    due = outcome.tree and not (outcome.applied or outcome.harmful) and outcome.state.stage in ("finished", "closed")
    return [Step(f"rebut batch close {outcome.state.id} --apply", Message("batch-output.applies"))] if due else []


def next_steps(outcome: "Outcome") -> list[Step]:
    state = outcome.state
    steps = [step for decision in state.decisions for step in decision.choices]
    if state.is_idle:
        steps.append(Step(f"rebut batch resume {state.id}", Message("batch-output.resumes")))
    if state.is_idle and state.database:
        steps.append(
            Step(
                f"rebut batch worker {state.id} --database {shlex.quote(state.database)}", Message("batch-output.joins")
            )
        )
    if state.stage == "finished" and state.failed and state.retryable:
        steps.append(Step(f"rebut batch resume {state.id} --retry", Message("batch-output.retries")))
    steps += applying(outcome)
    if outcome.applied:
        steps.append(Step("rebut review", Message("batch-output.reviews")))
    return steps
