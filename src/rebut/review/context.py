"""What a stage of a review is given, and what it returns. Both are frozen."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import field, replace
from typing import Any

from rebut.core import lifecycle
from rebut.core.claim import Claim
from rebut.core.criteria import Audited
from rebut.core.design import Design
from rebut.core.finding import Finding
from rebut.core.follow_up import Check
from rebut.core.record import dataclass
from rebut.core.report import RuleUse
from rebut.core.rounds import Round
from rebut.core.verdict import Gap
from rebut.dedupe.repeats import Raised, absorb
from rebut.git.change import Change
from rebut.llm.client import ModelClient
from rebut.llm.reviewers import Reviewer
from rebut.messages import Text
from rebut.probes.static import Probed
from rebut.review.brief import Brief
from rebut.review.claims import Listed
from rebut.review.options import Options
from rebut.review.plan import Plan
from rebut.review.work import Work

# Their hints follow from one file alone, so a file that is not sent again has no new ones.
_OF_ONE_FILE = ("ruff", "swallowed-error")


@dataclass(frozen=True)
class Findings:
    """All of the project's, by how they stand in the tree under review."""

    reported: Sequence[Finding] = ()
    dormant: Sequence[Finding] = ()
    """Their code is here, and they come back under their own ids if they are raised again."""
    absent: Sequence[Finding] = ()

    def updated(self, changed: Iterable[Finding]) -> "Findings":
        by_key = {finding.key: finding for finding in changed}
        return replace(self, reported=[by_key.get(finding.key, finding) for finding in self.reported])

    def admit(self, raised: Sequence[Raised], current: Round) -> tuple["Findings", list[Finding]]:
        """With what was raised merged in; and those findings that it speaks of."""
        event = lifecycle.Reported(current.review, current.number, current.thread)
        touched = [lifecycle.apply(f, event) for f in absorb(raised, [*self.reported, *self.dormant], self.absent)]
        keys = {finding.key for finding in touched}
        reported, dormant, absent = ([f for f in group if f.key not in keys] for group in vars(self).values())
        return Findings([*reported, *touched], dormant, absent), touched


@dataclass(frozen=True)
class Reading:
    """What came of the read stage. Its findings are merged once the tests have ended."""

    reviewers: Sequence[Reviewer]
    """With the providers that really answered."""
    complete: bool = True
    unread: dict[str, Text] = field(default_factory=dict)
    """By path, who did not read it."""
    votes: dict[str, bool] | None = None
    criteria: Sequence[Audited] = ()
    room: int | None = None
    rules: Sequence[RuleUse] = ()
    raised: Sequence[Raised] = ()
    listed: Sequence[Listed] = ()
    """The claims, not yet run."""
    checks: Sequence[Check] = ()
    designs: Sequence[Design] = ()


@dataclass(frozen=True)
class StageResult:
    """Of one stage, or of all so far. A stage leaves out what it does not change."""

    findings: Findings | None = None
    gaps: Sequence[Gap] = ()
    """Answers that are missing."""
    checked: Sequence[Text] = ()
    not_checked: Sequence[Text] = ()
    earlier: Sequence[str] | None = None
    probed: Probed | None = None
    reading: Reading | None = None
    claims: Sequence[Claim] | None = None
    """None unless code was run."""

    def __add__(self, later: "StageResult") -> "StageResult":
        joined: dict[str, Any] = {
            name: [*getattr(self, name), *getattr(later, name)] for name in ("gaps", "checked", "not_checked")
        }
        changed: dict[str, Any] = {name: value for name, value in vars(later).items() if value is not None}
        return replace(self, **changed | joined)

    @property
    def known(self) -> Findings:
        return self.findings or Findings()

    @property
    def probes(self) -> Probed:
        return self.probed or Probed()

    @property
    def waiting(self) -> bool:
        return any(gap.waiting for gap in self.gaps)


@dataclass(frozen=True, kw_only=True)
class ReviewContext(Work):
    options: Options
    round: Round
    """As it was when this run began."""
    plan: Plan
    models: ModelClient
    verifier_option: str = "--verifier"
    """How the command at hand names another verifier."""

    def brief(self, so_far: StageResult) -> Brief:
        read_before = {file.path for file in self.change.files} - {file.path for file in self.sent.files}
        signals = [
            signal
            for probe, signal in so_far.probes.signals
            if signal.severity or probe not in _OF_ONE_FILE or signal.file not in read_before
        ]
        room = (so_far.reading and so_far.reading.room) or self.round.room
        return replace(Brief.of(self, self.round), signals=signals, earlier=so_far.earlier or (), room=room)

    @property
    def requires_run(self) -> bool:
        """Leaving out `--run` does not undo a run that was asked for and did not take place."""
        return bool(self.options.run and (self.options.run.required or self.round.unrun))

    @property
    def sent(self) -> Change:
        """What provers and verifiers are shown of the change."""
        return self.plan.change if self.plan.change.files else self.change

    def reviewers(self, so_far: StageResult) -> Sequence[Reviewer]:
        return so_far.reading.reviewers if so_far.reading else self.plan.reviewers

    def verifier(self, so_far: StageResult) -> Reviewer | None:
        """It depends on who reviewed, which is known only once they have answered."""
        models, role = self.models, self.ws.roster["verifier"]
        providers = [reviewer.provider for reviewer in self.reviewers(so_far)]
        provider = models.verifier(providers)
        if self.options.imports and self.options.verify and not provider:
            usual = (each.provider for able in (self.ws.roster["general"], role) for each in models.reviewers(able))
            provider = next((each for each in usual if each.serves(role.id)), None)
        return Reviewer(provider, role, judges=tuple(each.name for each in providers)) if provider else None


Stage = Callable[[ReviewContext, StageResult], StageResult]
