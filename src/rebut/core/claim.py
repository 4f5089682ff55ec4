"""What a change promises or has to preserve, and what the runs of a script say about that."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.messages import Message, Text

Kind = Literal["promise", "preserve"]
State = Literal["shown", "kept", "broken", "unshown", "untried"]


@dataclass(frozen=True)
class Claim:
    id: str
    kind: Kind
    text: str
    by: str
    state: State = "untried"
    """Only `judged` moves it on from there. `unshown`: its script ran, and shows nothing."""
    reason: Text = ""
    """Why it is neither shown nor kept."""
    language: str = ""
    script: str = ""
    base: Run | None = None
    head: Run | None = None
    held_on: str = ""
    """The last tree on which it was shown or kept."""
    finding: str | None = None
    """The id of the finding that explains why it is broken."""

    @property
    def holds(self) -> bool:
        return self.state in ("shown", "kept")


class Evidence(NamedTuple):
    """What rebut found out about one script."""

    base: Run
    head: Run
    hollow: Text | None = None
    """Why it would show nothing, however it ended."""
    idle: Text | None = None
    """Why it does not show the changed code at work, although it passes only with the change."""


def verdict_on(kind: Kind, evidence: Evidence) -> tuple[State, Text]:
    base, head, hollow, idle = evidence
    if not head.ended:
        return "unshown", Message("claim.on-head", summary=head.summary)
    if head.outcome == "failed" and (kind == "promise" or base.outcome == "passed"):
        return "broken", Message("claim.fails")
    # A hang on the base is what some changes mend.
    if base.outcome == "could_not_run" or (base.outcome == "timeout" and kind == "preserve"):
        return "unshown", Message("claim.on-base", summary=base.summary)
    if hollow:
        return "unshown", hollow
    if kind == "preserve":
        return ("kept", "") if base.outcome == "passed" else ("unshown", Message("claim.fails-before"))
    if base.outcome == "passed":
        return "unshown", Message("claim.passes-before")
    return ("unshown", idle) if idle else ("shown", "")


def judged(claim: Claim, evidence: Evidence, tree: str) -> Claim:
    state, reason = verdict_on(claim.kind, evidence)
    claim = replace(claim, state=state, reason=reason, base=evidence.base, head=evidence.head, finding=None)
    return replace(claim, held_on=tree) if claim.holds else claim


def demonstrates(claims: Sequence[Claim]) -> bool:
    promises = [claim for claim in claims if claim.kind == "promise"]
    return bool(promises) and all(claim.holds for claim in promises) and all(c.state != "broken" for c in claims)


def only_preserves(claims: Sequence[Claim]) -> bool:
    """The change promises nothing new, as a refactoring does, and what it touches was seen to work as before."""
    return any(claim.holds for claim in claims) and all(c.kind == "preserve" and c.state != "broken" for c in claims)
