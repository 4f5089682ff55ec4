"""What a review and the gate report. The JSON form of these records is a public contract: add, never rename."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Literal

from rebut.core.approval import Assurance
from rebut.core.change import Covered
from rebut.core.claim import Claim
from rebut.core.criteria import Audited
from rebut.core.design import Design
from rebut.core.finding import Finding
from rebut.core.follow_up import Check
from rebut.core.pull import Platform
from rebut.core.record import dataclass
from rebut.core.verdict import Gap, Step, Verdict, decide
from rebut.messages import Locale, Text

SCHEMA = 1
Breaker = Literal["convergence", "safety_limit", "scope_drift"]
Choice = Literal["continue", "accept", "rollback", "escalate"]
State = Literal["reviewer_approved", "dual_approved", "finalized", "finalized_with_dissent", "blocked"]


@dataclass
class Subject:
    base: str
    head: str
    evidence: Literal["complete", "limited", "stale"] = "complete"
    kind: str = "change"
    label: Text = ""
    purpose: str | None = None


@dataclass
class Call:
    id: str
    provider: str
    role: str
    stage: str
    outcome: str
    cached: bool = False
    detail: Text | None = None
    reset: str = ""
    """When the provider says that its limit ends, in its own words."""


@dataclass
class Fallback:
    provider: str
    stand_in: str
    role: str
    stage: str
    why: str
    """The kind of failure."""
    detail: Text = ""
    reset: str = ""


@dataclass
class Usage:
    """Of this run. Token counts are None where no provider gave any."""

    attempts: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    seconds: float = 0
    """Of all attempts, added up."""
    cost: float | None = None
    priced: int = 0
    """The attempts that `cost` is of: those with both prices and token counts."""

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


@dataclass
class RoundSummary:
    round: int
    health_score: float
    head: str = ""
    verdict: Verdict | None = None
    counts: dict[str, int] = field(default_factory=dict)
    """Confirmed and partial findings that were open at its end, by severity."""
    new: list[str] = field(default_factory=list)
    """The ids of those that it raised."""
    recurring: list[str] = field(default_factory=list)
    """The ids of those that it took over."""
    fixed: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    """The files that differ from the round before."""
    topics: list[str] = field(default_factory=list)
    """The kinds and places of its open findings."""


@dataclass
class Cause:
    kind: Literal["fixes_add_defects", "fixes_fall_short", "design_disagreement", "missing_context"]
    text: Text
    findings: list[str]


@dataclass
class Effect:
    """What the edits before one round did."""

    round: int
    files: list[str]
    fixed: list[str]
    raised: list[str]


@dataclass
class Retrospective:
    """Why a breaker tripped. The trend is the report's `rounds`."""

    causes: list[Cause]
    changes: list[Effect]
    best_round: int
    recommended: Choice | None = None
    advice: Text = ""
    """The reason for that choice."""


@dataclass
class Decision:
    """A person's answer to a breaker."""

    choice: Choice
    round: int
    why: str = ""
    back_to: int | None = None
    patch: str | None = None
    """The file that leads back there."""


@dataclass
class Waiver:
    """A risk that a person accepted."""

    subject: str
    """A finding's id, or a path."""
    what: Text
    """The finding's title, or why the path could not be read."""
    why: str
    content: str | None = None
    """The blob that a path's waiver holds for."""


@dataclass(frozen=True)
class RuleUse:
    """A rule file of the shared base that applies to the change, and how much of it reviewers were sent."""

    file: str
    sent: Literal["whole", "part", "no_room", "unreadable"]


@dataclass
class Report:
    schema: int
    review: str
    round: int
    profile: str
    verdict: Verdict
    reasons: list[Text]
    target: Subject
    coverage: list[Covered]
    findings: list[Finding]
    rounds: list[RoundSummary] = field(default_factory=list)
    breaker: Breaker | None = None
    calls: list[Call] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    fail_on: Literal["P1", "P2", "P3"] = "P1"
    less_independent: bool = False
    reviewers: list[str] = field(default_factory=list)
    fallbacks: list[Fallback] = field(default_factory=list)
    mode: Literal["single", "dual"] = "single"
    criteria: list[Audited] = field(default_factory=list)
    checked: list[Text] = field(default_factory=list)
    not_checked: list[Text] = field(default_factory=list)
    next: list[Step] = field(default_factory=list)
    warnings: list[Text] = field(default_factory=list)
    retrospective: Retrospective | None = None
    decisions: list[Decision] = field(default_factory=list)
    waivers: list[Waiver] = field(default_factory=list)
    state: State | None = None
    """How the review ended; None while it goes on."""
    lang: Locale = "en"
    """What models were asked to write in. rebut's own sentences are English here."""
    platform: Platform | None = None
    level: Assurance | None = None
    """None unless it is a pass."""
    code_ran: bool = False
    """Whether tests, imports or scripts may have run. Where it is false, nothing did."""
    claims: list[Claim] = field(default_factory=list)
    tests_passed: int = 0
    rules: list[RuleUse] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    designs: list[Design] = field(default_factory=list)
    """Of a plan, one from each reviewer."""

    def judged(self, gaps: Sequence[Gap]) -> "Report":
        """With the verdict that its findings and these gaps give. Nothing else sets one."""
        verdict, reasons = decide(self.findings, self.fail_on, gaps)
        return replace(self, verdict=verdict, reasons=reasons, level=self.level if verdict == "pass" else None)


@dataclass
class GateReport:
    schema: int
    verdict: Verdict
    reasons: list[Text]
    target: Subject
    carried: bool = False
    less_independent: bool = False
    files: list[str] = field(default_factory=list)
    """Those that no pass covers."""
    waivers: list[Waiver] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    next: list[Step] = field(default_factory=list)
    level: Assurance | None = None
    carried_over: list[str] = field(default_factory=list)
    """The files whose harmless edits a pass was carried over."""
    changed: list[Finding] = field(default_factory=list)
    """The open findings of this branch's last round, if the files have changed since and no review has seen them."""
