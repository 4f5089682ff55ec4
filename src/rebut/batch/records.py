"""What the database holds of a batch. It is JSON, and a worker runs the command in it only in its sandbox."""

from dataclasses import dataclass, field
from typing import Literal

from rebut.core.finding import Finding
from rebut.messages import Locale, Text

MOST_JOBS = 32
Kind = Literal["failures", "comments", "audit", "migration"]


@dataclass
class PassedOver:
    """How many files got no item for one reason."""

    reason: Text
    files: int


@dataclass
class Spec:
    kind: Kind
    label: Text
    tree: str
    instruction: str = ""
    oracle: str = ""
    lang: Locale = "en"
    role: str = "general"
    """Who reads in an audit, and who reviews the edits that threads ask for."""
    verify: bool = True
    samples: int = 1
    unread: list[Text] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)


@dataclass
class Item:
    title: Text
    files: list[str] = field(default_factory=list)
    text: str = ""
    members: list[str] = field(default_factory=list)
    """The failures with this cause, or the threads on this topic."""
    risk: int = 0
    tests: bool = False
    """Its failures are those of tests, which therefore must not change."""
    number: int = 0
    """From 1, by falling risk."""
    lane: int = 0
    """The number of the first of the items with which it runs in turn; 0 where there are none."""
    grave: list[str] = field(default_factory=list)
    """The threads that report a P1, which a reply alone does not settle."""


@dataclass
class Spend:
    tokens: int = 0
    estimated: bool = False
    """Some provider gave no counts, so these are taken from the length of the text."""
    cost: float | None = None
    seconds: float = 0
    partly_priced: bool = False
    """The cost leaves out tokens whose price is not known."""

    def __add__(self, other: "Spend") -> "Spend":
        cost = None if self.cost is other.cost is None else round((self.cost or 0) + (other.cost or 0), 9)
        seconds = round(self.seconds + other.seconds, 3)
        partly = cost is not None and any(s.partly_priced or (s.tokens and s.cost is None) for s in (self, other))
        return Spend(self.tokens + other.tokens, self.estimated or other.estimated, cost, seconds, partly)


@dataclass
class Response:
    """To one review thread."""

    thread: str
    outcome: Literal["handled", "needs_person", "not_handled"]
    reply: Text
    edited: bool = False
    """Whether an edit was made for it, or the reply is all."""


@dataclass
class Result:
    status: Literal["done", "blocked", "failed", "waiting", "put_off"]
    """The last two are no result yet: the item is run again."""
    reason: Text = ""
    spend: Spend = field(default_factory=Spend)
    patch: str = ""
    """Without context lines."""
    blobs: dict[str, list[str | None]] = field(default_factory=dict)
    """For each edited path, before and after."""
    inherited: list[str] = field(default_factory=list)
    """Those of the paths that other items had edited before."""
    findings: list[Finding] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    reviewed: str = ""
    """The fingerprint of all the edits, this one included, in the tree whose review passed."""


@dataclass
class Entry:
    """An item as it stands in the queue."""

    key: str
    item: Item
    place: Literal["held", "queued", "running", "ended"]
    result: Result | None = None
    worker: str = ""
    dropped: bool = False
    turn: int = 0
    """If above 0, its edit collided with another item's, and is redone on top of all others, in this order."""

    @property
    def status(self) -> str:
        if self.result and self.result.status not in ("waiting", "put_off"):
            return self.result.status
        if self.place == "running":
            return "running"
        if self.dropped:
            return "skipped"
        return "waiting" if self.result and self.result.status == "waiting" else "queued"

    @property
    def is_open(self) -> bool:
        return self.status in ("queued", "running", "waiting")


@dataclass
class Worker:
    spend: Spend = field(default_factory=Spend)
    sandbox: str = ""


@dataclass
class Trial:
    """What the oracle made of all the edits together."""

    tree: str
    passes: bool | None = None
    harmful: bool = False
    checked: list[Text] = field(default_factory=list)


@dataclass
class Switches:
    """What people and workers change while it runs."""

    budget: int | None = None
    jobs: int = 4
    rate: int | None = None
    accepted: bool = False
    host_only: bool = False
    """The cost was accepted, or the budget raised, only for `host`. That needs no person; a provider would."""
    opened: bool = False
    """The samples have succeeded, and the rest has been accepted."""
    paused: Text = ""
    """Why it is paused; empty if it is not."""
    stopped: Text = ""
    """Why the last worker could not go on, such as a cap or a spent quota."""
    trial: Trial | None = None
    closed: bool = False
    each: int = 0
    """The tokens that an item is expected to take."""
    workers: dict[str, Worker] = field(default_factory=dict)

    @property
    def spend(self) -> Spend:
        return sum((worker.spend for worker in self.workers.values()), Spend())

    def affords(self, items: int) -> bool:
        return self.budget is None or self.spend.tokens + max(1, items * self.each) <= self.budget


@dataclass
class Plan:
    """What is asked for at the start. None leaves a limit as it is."""

    budget: int | None = None
    jobs: int | None = None
    rate: int | None = None
    samples: int | None = None
    accepted: bool = False
    new: bool = False


def upgraded(data: object) -> object:
    """A record of release 0.1.0 in today's form. DBOS's rows are never migrated."""
    if not isinstance(data, dict):
        return data
    if isinstance(counts := data.get("passed_over"), dict):
        return data | {"passed_over": [{"reason": reason, "files": files} for reason, files in counts.items()]}
    if isinstance(findings := data.get("findings"), list):
        return data | {"findings": [{key: value for key, value in each.items() if key != "trail"} for each in findings]}
    return data
