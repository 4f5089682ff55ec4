"""What a review and the gate report. The JSON form of these records is a public contract: add, never rename."""

from dataclasses import dataclass, field
from typing import Literal

from rebut.core.change import Covered
from rebut.core.criteria import Audited
from rebut.core.finding import Finding
from rebut.core.verdict import Step, Verdict

SCHEMA = 1


@dataclass
class Subject:
    base: str
    head: str
    evidence: Literal["complete", "limited", "stale"] = "complete"
    kind: str = "change"
    label: str = ""
    purpose: str | None = None


@dataclass
class Call:
    id: str
    provider: str
    role: str
    stage: str
    outcome: str
    cached: bool = False
    detail: str | None = None


@dataclass
class Usage:
    """Of this run. Token counts are None where no provider gave any."""

    attempts: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0


@dataclass
class RoundSummary:
    round: int
    health_score: float


@dataclass
class Report:
    schema: int
    review: str
    round: int
    profile: str
    verdict: Verdict
    reasons: list[str]
    target: Subject
    coverage: list[Covered]
    findings: list[Finding]
    rounds: list[RoundSummary] = field(default_factory=list)
    breaker: str | None = None
    calls: list[Call] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    fail_on: Literal["P1", "P2", "P3"] = "P1"
    less_independent: bool = False
    reviewers: list[str] = field(default_factory=list)
    mode: Literal["single", "dual"] = "single"
    criteria: list[Audited] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    next: list[Step] = field(default_factory=list)


@dataclass
class GateReport:
    schema: int
    verdict: Verdict
    reasons: list[str]
    target: Subject
    carried: bool = False
    less_independent: bool = False
    files: list[str] = field(default_factory=list)
    """Those that no pass covers."""
    findings: list[Finding] = field(default_factory=list)
    next: list[Step] = field(default_factory=list)
