"""A batch's outcome, as text and as JSON."""

from typing import TYPE_CHECKING

from rebut.cli import common
from rebut.core.plain import plain
from rebut.core.text import count, listed, one_line
from rebut.core.verdict import Step
from rebut.flows.batch.state import BatchState, ItemState, duration
from rebut.report.data import finding_data
from rebut.report.text import Printer

if TYPE_CHECKING:
    from rebut.flows.batch.running import Outcome

STAGES = {
    "sampling": "at its samples",
    "sample_failed": "stopped at its samples",
    "asking": "waiting for your word",
    "running": "under way",
    "waiting": "waiting for the host",
    "paused": "paused",
    "budget_spent": "out of budget",
    "finished": "finished",
    "closed": "closed",
}
_THREADS = {"handled": "Handled", "needs_person": "Needs a person", "not_handled": "Not handled"}
_MOST_ROWS = 20


def tally(state: BatchState) -> str:
    ended = f"{state.done:,} done, {state.blocked:,} blocked, {state.failed:,} failed, {state.skipped:,} skipped"
    return ended + f", {state.left:,} left" * bool(state.left)


def spending(state: BatchState) -> str:
    tokens = f"{'about ' * state.estimated}{state.tokens:,}{f' of {state.budget:,}' if state.budget else ''} tokens"
    return tokens + (f", costing {state.cost:.2f}" if state.cost else "")


def print_outcome(outcome: "Outcome", style: common.Format) -> None:
    state = outcome.state
    if style is common.Format.json:
        names = ("verdict", "patch", "passes", "applied", "checked", "not_checked", "trouble")
        findings = [finding_data(finding) for finding in outcome.findings]
        common.print_json(plain(state) | {name: getattr(outcome, name) for name in names} | {"findings": findings})
        return
    printer = Printer()
    idle = state.stage in ("sampling", "running") and not state.workers
    common.say(
        f"Batch {state.id}, {one_line(state.label)}: {'not running' if idle else STAGES[state.stage]}.",
        f"{tally(state)}; {spending(state)}; {duration(state.seconds)} of work.",
        *map(one_line, outcome.trouble),
    )
    _print_findings(printer, outcome)
    _print_items(printer, state)
    printer.items("Checked", outcome.checked)
    printer.items("Not checked", outcome.not_checked)
    if outcome.patch:
        printer.heading("Applied to the work tree" if outcome.applied else "The edits, as a patch")
        common.say(f"  {outcome.patch}")
    for decision in state.decisions:
        printer.heading("Not finished")
        printer.prose(one_line(decision.question) + f"\n{one_line(decision.gives_up)}" * (decision.kind != "host"))
    printer.steps(_steps(outcome, idle))


def _print_findings(printer: Printer, outcome: "Outcome") -> None:
    grave = [finding for finding in outcome.findings if finding.shelf == "shown"]
    for title, findings in (("Findings", grave), ("Please confirm", [f for f in outcome.findings if f not in grave])):
        if findings:
            printer.heading(title)
        for finding in findings:
            (printer.finding if findings is grave else printer.brief)(finding)
    if outcome.state.kind == "audit" and outcome.state.done and not outcome.findings:
        common.say(f"Nothing was found in the {count(outcome.state.done, 'file')} read.")


def _print_items(printer: Printer, state: BatchState) -> None:
    for outcome, title in _THREADS.items():
        replies = [(item, said) for item in state.items for said in item.responses if said.outcome == outcome]
        if replies:
            printer.heading(title)
        for item, said in replies:
            printer.prose(f"{one_line(item.title)} (thread {one_line(said.thread)})\n  Reply: {one_line(said.reply)}")
    for status in ("blocked", "failed") if state.kind in ("audit", "comments") else ("done", "blocked", "failed"):
        rows = [_row(item) for item in state.items if item.status == status]
        more = [f"and {len(rows) - _MOST_ROWS:,} more, which --format json lists"] if rows[_MOST_ROWS:] else []
        printer.items(status.capitalize(), rows[:_MOST_ROWS] + more)
    if skipped := [item.title for item in state.items if item.status == "skipped"]:
        printer.items("Skipped", [listed(skipped, _MOST_ROWS)])
    left = [_row(item) for item in state.items if item.status in ("queued", "waiting")]
    printer.items("Left", left if len(left) <= _MOST_ROWS and state.kind in ("failures", "comments") else [])


def _row(item: ItemState) -> str:
    size = f" ({len(item.members):,} times)" if item.members[1:] else ""
    reason = item.reason.partition("\n")[0]
    return f"{item.number}. {item.title}{size}{f': {reason}' if reason else ''}"


def _steps(outcome: "Outcome", idle: bool) -> list[Step]:
    state = outcome.state
    steps = [step for decision in state.decisions for step in decision.choices]
    if idle:
        steps.append(Step(f"rebut batch resume {state.id}", "goes on"))
        steps += [
            Step(f"rebut batch worker {state.id} --database {state.database}", "joins from another clone")
        ] * bool(state.database)
    if state.stage == "finished" and state.failed:
        steps.append(Step(f"rebut batch resume {state.id} --retry", "runs failed and blocked items once more"))
    if outcome.patch and not outcome.applied and state.stage in ("finished", "closed"):
        steps.append(Step(f"rebut batch close {state.id} --apply", "writes the edits to the work tree"))
    if outcome.applied:
        steps.append(Step("rebut review", "has the edits reviewed"))
    return steps
