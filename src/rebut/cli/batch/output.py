"""A batch's outcome, as text and as JSON."""

from typing import TYPE_CHECKING

from rich.console import Console

from rebut.batch.data import outcome_data
from rebut.batch.state import BatchState, ItemState, duration
from rebut.batch.summary import THREADS, next_steps, spending, stage_of, tally
from rebut.cli import common
from rebut.core.text import one_line
from rebut.messages import Locale, Message, Text, labelled
from rebut.report.text import Printer

if TYPE_CHECKING:
    from rebut.batch.pipeline import Outcome

_ENDS = {"done": Message("heading.done"), "blocked": Message("heading.blocked"), "failed": Message("heading.failed")}
_SAMPLES = {"done": Message("batch-output.item-done"), "blocked": Message("batch-output.item-blocked")}
_MOST_ROWS = 20


def print_outcome(outcome: "Outcome", style: common.Format, lang: Locale) -> None:
    state = outcome.state
    if style == "json":
        common.print_json(outcome_data(outcome))
        return
    printer = Printer(lang)
    headline: list[Text] = [
        Message("batch-output.headline", id=state.id, label=state.label, stage=stage_of(state)),
        Message("batch-output.effort", tally=tally(state), spent=spending(state), time=duration(state.seconds)),
        *(outcome.trouble or filter(None, [state.stopped])),
    ]
    if state.stage == "closed" and state.skipped:
        headline.append(Message("batch-output.cannot-go-on"))
    for sentence in headline:
        printer.sentence(sentence)
    _print_findings(printer, outcome)
    _print_items(printer, state)
    printer.items(Message("heading.checked"), outcome.checked)
    printer.items(Message("heading.not-checked"), outcome.not_checked)
    if outcome.patch:
        printer.heading(Message("heading.applied") if outcome.applied else Message("heading.edits"))
        common.say(f"  {outcome.patch}")
    for decision in state.decisions:
        printer.heading(Message("heading.not-finished"))
        printer.prose(one_line(printer.say(decision.question)))
        if decision.kind != "host":
            printer.prose(one_line(printer.say(decision.gives_up)))
    printer.steps(next_steps(outcome))


def print_offer(state: BatchState, lang: Locale) -> None:
    """What a person weighs before the rest runs. It goes with the question, to standard error."""
    printer = Printer(lang, Console(stderr=True, highlight=False, markup=False, emoji=False))
    (decision,) = state.decisions
    sampled = [item for item in state.items if item.status in ("done", "blocked")]
    samples = [
        Message(
            "batch-output.sample",
            number=item.number,
            title=item.title,
            status=_SAMPLES[item.status],
            reason=item.reason,
        )
        for item in sampled
    ]
    lines: list[Text] = [*samples, "", decision.question, decision.gives_up]
    for sentence in lines:
        printer.sentence(sentence)


def _print_findings(printer: Printer, outcome: "Outcome") -> None:
    grave = [finding for finding in outcome.findings if finding.shelf == "shown"]
    for title, findings in (
        (Message("heading.findings"), grave),
        (Message("heading.please-confirm"), [f for f in outcome.findings if f not in grave]),
    ):
        if findings:
            printer.heading(title)
        for finding in findings:
            (printer.finding if findings is grave else printer.brief)(finding)
    if outcome.state.kind == "audit" and outcome.state.done and not outcome.findings:
        printer.sentence(Message("batch-output.nothing-found", n=outcome.state.done))


def _print_items(printer: Printer, state: BatchState) -> None:
    for outcome, title in THREADS.items():
        replies = [(item, said) for item in state.items for said in item.responses if said.outcome == outcome]
        if replies:
            printer.heading(title)
        for item, said in replies:
            printer.prose(one_line(printer.say(Message("batch-output.thread", title=item.title, thread=said.thread))))
            printer.prose(one_line(printer.say(Message("batch-output.reply", reply=said.reply))))
    for status in ("blocked", "failed") if state.kind in ("audit", "comments") else ("done", "blocked", "failed"):
        rows = [_row(printer, item) for item in state.items if item.status == status]
        more = [Message("batch-output.more-rows", n=len(rows) - _MOST_ROWS)] if rows[_MOST_ROWS:] else []
        printer.items(_ENDS[status], [*rows[:_MOST_ROWS], *more])
    if skipped := [item.title for item in state.items if item.status == "skipped"]:
        printer.items(Message("heading.skipped"), [Message("batch-output.titles", titles=skipped)])
    left = [_row(printer, item) for item in state.items if item.status in ("queued", "waiting")]
    if len(left) <= _MOST_ROWS and state.kind in ("failures", "comments"):
        printer.items(Message("heading.left"), left)


def _row(printer: Printer, item: ItemState) -> Text:
    row: Text = f"{item.number}. {printer.say(item.title)}"
    row = Message("batch-output.repeated", row=row, n=len(item.members)) if item.members[1:] else row
    reason = printer.say(item.reason).partition("\n")[0]
    return labelled(row, reason) if reason else row
