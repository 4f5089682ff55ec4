"""A review is a run of rounds on one line of work. A round is one tree, however often it is looked at."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rebut.core.finding import Finding
from rebut.core.report import Report
from rebut.core.verdict import Verdict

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
    """The purpose was given outright, and holds for the review's later rounds too."""
    live: str | None = None
    """`work tree` or `index`, where the head was taken from one and so can go stale."""
    again: str = "rebut review"
    focus: list[str] = field(default_factory=list)
    evidence: dict[str, str] = field(default_factory=dict)
    criteria: str = ""
    """They hold for the review's later rounds too."""
    approvals: dict[str, bool] = field(default_factory=dict)
    """By reviewer, whether all its replies approved this tree. It names how a review ended, and decides nothing."""
    earlier: list[str] | None = None
    """The findings that were open when it began, as reviewers are told of them."""
    starts: dict[str, str] = field(default_factory=dict)
    """By profile and reviewers: the tree up to which earlier reviews had read."""
    room: int | None = None
    """The size of a request, once a model has refused a larger one."""
    spoiled: list[str] = field(default_factory=list)
    """Stored replies that were void or malformed: those that `--retry` asks for again."""
    requests: list[str] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    """With `requests`, all that any run of this round asked for: what its archive holds."""
    report: Report | None = None

    @property
    def verdict(self) -> Verdict | None:
        return self.report.verdict if self.report else None

    @property
    def key(self) -> str:
        return f"{self.review}/{self.number}"


def next_number(last: Round | None, *, reset: bool) -> int | None:
    """The number of the round that follows `last` in its review; None where a new review begins.

    A round that reached no verdict is taken again under its own number.
    """
    if last is None or reset or last.verdict == "pass":
        return None
    return last.number + (last.verdict == "block")


def health_score(findings: Sequence[Finding]) -> float:
    score = sum(_WEIGHTS[f.severity] * _SHARES.get(f.status, 0) * _ORIGINS[f.origin] for f in findings)
    return int(score) if score == int(score) else score
