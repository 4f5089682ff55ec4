"""A batch as people and programs see it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from rebut.batch import rules
from rebut.batch.records import Entry, Kind, Response, Spend, Switches
from rebut.core.report import SCHEMA
from rebut.core.verdict import Step
from rebut.messages import Message, Text, sentences

if TYPE_CHECKING:
    from rebut.batch.board import Board

_UNDONE = {
    "failures": Message("batch-state.undone-failures"),
    "comments": Message("batch-state.undone-comments"),
    "audit": Message("batch-state.undone-audit"),
    "migration": Message("batch-state.undone-migration"),
}


@dataclass
class ItemState:
    number: int
    title: Text
    status: str
    """`queued`, `running`, `waiting` (for the host), `done`, `blocked`, `failed` or `skipped`."""
    files: list[str]
    members: list[str]
    risk: int
    reason: Text = ""
    tokens: int = 0
    seconds: float = 0
    worker: str = ""
    edited: list[str] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)


@dataclass
class Decision:
    kind: Literal["cost", "budget", "sample", "host", "paused"]
    question: Text
    gives_up: Text
    """What stays undone if the batch is closed now."""
    projected: Spend
    """For the items that are left. Its seconds are by the clock."""
    choices: list[Step]


@dataclass
class BatchState:
    id: str
    kind: Kind
    label: Text
    stage: rules.Stage
    database: str | None
    """Without its password; None for the project's own SQLite file."""
    schema: int = SCHEMA
    created: str = ""
    """In ISO 8601."""
    instruction: str = ""
    """An audit's focus, or the change that a migration makes."""
    stopped: Text = ""
    """Why the last worker could not go on, for as long as nothing else keeps the batch from running."""
    total: int = 0
    done: int = 0
    blocked: int = 0
    failed: int = 0
    skipped: int = 0
    running: int = 0
    left: int = 0
    """Not yet ended, those that are running included."""
    retryable: int = 0
    tokens: int = 0
    estimated: bool = False
    cost: float | None = None
    partly_priced: bool = False
    budget: int | None = None
    seconds: float = 0
    """Of all items, added up."""
    concurrency: int = 1
    """The most items that one worker runs at once."""
    rate: int | None = None
    workers: int = 0
    """Those that are alive. With none, nothing moves until `rebut batch resume`."""
    sandbox: Text = ""
    oracle: str = ""
    decisions: list[Decision] = field(default_factory=list)
    items: list[ItemState] = field(default_factory=list)

    @property
    def is_idle(self) -> bool:
        return self.stage in ("sampling", "running") and not self.workers

    @property
    def has_ended(self) -> bool:
        return self.stage in ("finished", "closed") and not self.running


def state_of(board: "Board", entries: Sequence[Entry] | None = None) -> BatchState:
    entries = board.entries() if entries is None else entries
    spec, switches = board.spec, board.switches()
    state = BatchState(board.id, spec.kind, spec.label, rules.stage_of(spec, switches, entries), board.database.name)
    clashing = {entry.key for entry in rules.standing_edits(entries)[1]}
    alive = set(filter(board.is_alive, {*switches.workers, *(e.worker for e in entries if e.place == "running")}))
    # A dead worker's items stay its own in the queue until another worker comes, and after a close none does.
    entries = [replace(e, place="queued") if e.place == "running" and e.worker not in alive else e for e in entries]
    state.items = [_item(entry, entry.key in clashing, switches.closed, spec.kind == "comments") for entry in entries]
    if spec.kind == "comments" and not rules.is_reviewed(entries):
        state.items = list(map(_unreviewed, state.items))
    statuses = [item.status for item in state.items]
    ended = [statuses.count(status) for status in ("done", "blocked", "failed", "skipped")]
    state.done, state.blocked, state.failed, state.skipped = ended
    state.total, state.left, state.running = len(entries), len(entries) - sum(ended), statuses.count("running")
    spend = switches.spend
    state.tokens, state.estimated, state.cost, state.seconds = spend.tokens, spend.estimated, spend.cost, spend.seconds
    state.budget, state.rate, state.oracle = switches.budget, switches.rate, spec.oracle
    state.concurrency = min(switches.jobs, len({entry.item.lane or -entry.item.number for entry in entries}))
    state.workers, state.partly_priced = len(alive), spend.partly_priced
    state.created = datetime.fromtimestamp(board.created, UTC).isoformat(timespec="milliseconds")
    state.instruction, state.retryable = spec.instruction, len(rules.to_retry(switches, entries))
    state.stopped = switches.stopped if state.is_idle else ""
    state.sandbox = _sandbox(switches, needed=bool(spec.oracle))
    state.decisions = _decisions(state, switches, entries)
    return state


def _sandbox(switches: Switches, *, needed: bool) -> Text:
    if not switches.workers:
        return Message("batch-state.sandbox-not-started")
    names = sorted({worker.sandbox for worker in switches.workers.values()})
    return "; ".join(names) if needed else Message("batch-state.sandbox-not-needed")


def _item(entry: Entry, clashes: bool, closed: bool, threads: bool) -> ItemState:
    item = entry.item
    state = ItemState(item.number, item.title, entry.status, item.files, item.members, item.risk)
    if clashes:
        state.status = "blocked" if entry.turn or closed else "queued"
        state.reason = Message("batch-item.collides")
    elif entry.status == "skipped":
        state.reason = Message("batch-item.narrowed")
    elif closed and entry.status in ("queued", "waiting"):
        state.status, state.reason = "skipped", Message("batch-item.closed")
    elif (result := entry.result) and not entry.is_open:
        state.reason, state.tokens, state.seconds = result.reason, result.spend.tokens, result.spend.seconds
        state.worker, state.edited, state.responses = entry.worker, sorted(result.blobs), result.responses
    if threads and not state.responses and state.status not in ("queued", "running", "waiting"):
        state.responses = [Response(thread, "not_handled", Message("batch-item.reply-open")) for thread in item.members]
    return state


def _unreviewed(item: ItemState) -> ItemState:
    """For edits whose combination no review has passed, as when an earlier one was taken back."""
    if not item.edited:
        return item
    responses = [Response(said.thread, "not_handled", Message("batch-item.reply-open")) for said in item.responses]
    return replace(item, status="blocked", reason=Message("batch-item.unreviewed"), responses=responses)


def _decisions(state: BatchState, switches: Switches, entries: Sequence[Entry]) -> list[Decision]:
    def step(verb: str, more: str, why: Text, *, person: bool = False) -> Step:
        return Step(f"rebut batch {verb} {state.id} {more}".strip(), why, "person" if person else "author")

    left = [item.title for item in state.items if item.status in ("queued", "waiting", "running")]
    projected = rules.scaled(rules.usual_spend(entries), len(left))
    projected.seconds = round(projected.seconds / max(1, min(state.concurrency, len(left))), 1)
    projected.seconds = max(projected.seconds, 60 * ((len(left) - 1) // state.rate) if state.rate else 0)
    gives_up = Message("batch-state.gives-up", n=len(left), titles=left, undone=_UNDONE[state.kind])
    ends = [
        step("narrow", "PATTERN...", Message("batch-state.narrows")),
        step("close", "", Message("batch-state.closes")),
    ]
    price = [Message("batch-state.projection", tokens=projected.tokens, time=duration(projected.seconds))]
    price += (
        [Message("batch-state.cost", cost=money(projected.cost, partly=projected.partly_priced))]
        if projected.cost
        else []
    )

    def decision(
        kind: Literal["cost", "budget", "sample", "host", "paused"], text: Text, *steps: Step
    ) -> list[Decision]:
        return [Decision(kind, text, gives_up, projected, [*steps, *ends])]

    if state.stage == "asking":
        if state.budget is not None and not switches.affords(len(left)):
            fit = max(0, state.budget - state.tokens) // max(1, switches.each)
            price.append(Message("batch-state.budget-covers", n=fit))
        text = sentences([Message("batch-state.samples-succeeded"), *price])
        return decision("cost", text, step("accept", "", Message("batch-state.runs-rest"), person=True))
    if state.stage == "budget_spent":
        enough = budget_for(state, projected)
        text = sentences([Message("batch-state.budget-spent", tokens=state.budget or 0), *price])
        return decision("budget", text, step("budget", str(enough), Message("batch-state.raises-budget"), person=True))
    if state.stage == "sample_failed":
        text = Message("batch-state.sample-failed")
        return decision("sample", text, step("resume", "--retry", Message("batch-state.retries")))
    if state.stage == "paused":
        return decision("paused", switches.paused, step("resume", "", Message("batch-state.resumes")))
    if state.stage != "waiting":
        return []
    return decision(
        "host",
        Message("unanswered.waiting"),
        Step("rebut pending", Message("unanswered.lists-requests"), "host"),
        step("resume", "", Message("unanswered.goes-on")),
    )


def budget_for(state: BatchState, projected: Spend) -> int:
    """The total that is offered once the budget is spent."""
    return max(state.tokens + math.ceil(projected.tokens * 1.2), 2 * (state.budget or 0) * (not projected.tokens))


def money(cost: float, *, partly: bool) -> Text:
    amount = f"{cost:.2f}" if cost >= 0.01 else f"{cost:.4f}" if cost >= 0.0001 else "< 0.0001"
    return Message("batch-state.partly-priced", cost=amount) if partly else amount


def duration(seconds: float) -> Message:
    if seconds < 90:
        return Message("batch-state.seconds", n=math.ceil(seconds))
    if seconds < 5_400:
        return Message("batch-state.minutes", n=seconds / 60)
    return Message("batch-state.hours", n=seconds / 3_600)
