"""A review is a run of rounds on one line of work. A round is one tree, however often it is reviewed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import field

from rebut.core.approval import Approval, Assurance
from rebut.core.claim import Claim
from rebut.core.finding import Finding
from rebut.core.record import dataclass
from rebut.core.repair import Repair
from rebut.core.report import Choice, Decision, Report, RoundSummary, State
from rebut.core.routing import Outage
from rebut.core.verdict import Gap, Verdict
from rebut.messages import Locale

ASIDE = "fix:"
"""The prefix of the thread of a fix's fresh review, which keeps it apart from reviews of the user's own files."""

_WEIGHTS = {"P1": 8, "P2": 3, "P3": 1}
_SHARES = {"confirmed": 1.0, "partial": 0.5}
_ORIGINS = {"first": 1.0, "recurring": 1.5, "new": 2.0}


@dataclass
class Round:
    """What goes into a round's requests is frozen here, so that running a command again asks the same."""

    id: str
    review: str
    number: int
    thread: str
    base: str
    head: str
    policy: str
    profile: str
    purpose: str | None = None
    stated: bool = False
    """The purpose was given with --why, and holds for the review's later rounds too."""
    live: str | None = None
    """`work tree` or `index`, where the head was taken from one and so can go stale."""
    tip: str | None = None
    """The ref at which a range ends. The round goes stale when that moves."""
    again: str = "rebut review"
    folder: str = ""
    """Where that was run, from the top of the project."""
    begun_anew: bool = False
    """An answer went on with its `--new`, so that the command, repeated once more, means this round."""
    focus: list[str] = field(default_factory=list)
    evidence: dict[str, str] = field(default_factory=dict)
    criteria: str = ""
    """They hold for the review's later rounds too."""
    lang: Locale = "en"
    """What models are asked to write in."""
    votes: dict[str, bool] = field(default_factory=dict)
    """By reviewer, whether all its replies approved this tree. Used for the final state, never for the verdict."""
    earlier: list[str] | None = None
    """The findings that were open when it began, as reviewers are told of them."""
    setbacks: list[str] = field(default_factory=list)
    """After a breaker: what went wrong in the rounds before, as models are told of it."""
    starts: dict[str, str] = field(default_factory=dict)
    """By profile and reviewers: the tree up to which earlier reviews had read."""
    room: int | None = None
    """The size of a request, once a model has refused a larger one."""
    outages: dict[str, Outage] = field(default_factory=dict)
    """The providers that another has stood in for, each by name and destination."""
    failed: dict[str, Outage] = field(default_factory=dict)
    """The providers whose failure counts towards their demotion."""
    author: str | None = None
    """The model that wrote the change. It holds for the review's later rounds too."""
    invalid_replies: list[str] = field(default_factory=list)
    """Stored replies that were void or malformed: those that `--retry` asks for again."""
    requests: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    """With `requests`, all that any run of this round asked for: what its archive holds."""
    report: Report | None = None
    shared: str = ""
    scope: str = ""
    python: str | None = None
    mounts: list[str] = field(default_factory=list)
    test_command: str | None = None
    """With `python` and `mounts`, how its code was run, and so how a fix of it is."""
    gaps: list[Gap] = field(default_factory=list)
    approval: Approval | None = None
    """Set if the whole change was read. With the gaps, it lets a ruling or a waiver give a new verdict with no call."""
    ran: bool = False
    """Some run of it has run code, or tried to."""
    assurance: Assurance | None = None
    """The level that its pass has, or would have."""
    unrun: list[Gap] = field(default_factory=list)
    """Why the last `--run` of this change did not take place. They stand until one does, or until `--new`."""
    lacking: Gap | None = None
    """The packages that kept this change from running. Only a run ends it."""
    known_claims: list[Claim] = field(default_factory=list)
    """Those that it took over from the round before."""
    claims: list[Claim] | None = None
    """With its own, as they stand in its tree. None until they have been run."""
    tests_passed: int = 0
    complete: bool = False
    """Everyone who was asked has answered."""
    limit: int | None = None
    """The review's number of rounds, where that was fixed."""
    halted: bool = False
    """It tripped a breaker, and waits for a person."""
    decisions: list[Decision] = field(default_factory=list)
    repair: Repair | None = None
    """The last fix that was made for it; or, if that is `applied`, the one that led to it."""

    @property
    def choice(self) -> Choice | None:
        return self.decisions[-1].choice if self.decisions else None

    @property
    def verdict(self) -> Verdict | None:
        return self.report.verdict if self.report else None

    @property
    def run_gaps(self) -> list[Gap]:
        return [self.lacking, *self.unrun] if self.lacking else self.unrun

    @property
    def key(self) -> str:
        return f"{self.review}/{self.number}"


def next_number(last: Round | None, head: str, *, reset: bool) -> int | None:
    """The number of the round that follows `last` in its review; None where a new review begins.

    A round that reached no verdict is taken again under its own number, and so is the same tree from another base.
    """
    if last is None or reset or last.verdict == "pass" or last.choice == "accept":
        return None
    return last.number + (last.verdict == "block" and last.head != head)


def health_score(findings: Sequence[Finding]) -> float:
    score = sum(_WEIGHTS[f.severity] * _SHARES.get(f.status, 0) * _ORIGINS[f.origin] for f in findings)
    return int(score) if score == int(score) else score


def summary_of(current: Round, report: Report, trend: Sequence[RoundSummary]) -> RoundSummary:
    valid = sorted((finding for finding in report.findings if finding.upheld), key=lambda finding: finding.id)
    summary = RoundSummary(current.number, health_score(valid), current.head, report.verdict)
    summary.counts = dict(sorted(Counter(str(finding.severity) for finding in valid).items()))
    summary.new = [finding.id for finding in valid if finding.history.born == current.key]
    summary.recurring = [finding.id for finding in valid if finding.id not in summary.new]
    summary.topics = sorted({*(f"kind:{f.kind}" for f in valid if f.kind), *(f"file:{f.file}" for f in valid)})
    closed: set[str] = set()
    for each in trend:
        closed = closed.difference(each.new, each.recurring).union(each.fixed)
    summary.fixed = sorted(f.id for f in report.findings if f.status == "fixed" and f.id not in closed)
    return summary


def final_state(current: Round, report: Report) -> State | None:
    if report.verdict != "pass":
        last = report.verdict == "block" and current.number == current.limit and not report.breaker
        return "blocked" if last or current.choice in ("accept", "escalate") else None
    overruled = any(
        finding.status == "waived" and current.head in finding.history.open_in for finding in report.findings
    )
    if overruled or not all(current.votes.values()):
        return "finalized_with_dissent"
    if not report.reviewers or not current.votes.keys() >= set(report.reviewers):
        return "finalized"
    return "dual_approved" if report.mode == "dual" else "reviewer_approved"
