"""What came of running something."""

from dataclasses import field
from typing import Literal

from rebut.core.record import dataclass

Outcome = Literal["passed", "failed", "timeout", "could_not_run"]


@dataclass(frozen=True)
class Run:
    outcome: Outcome
    exit_code: int | None = None
    output: str = ""
    """Both streams: capped, masked, and without what varies between machines. Requests may quote it."""
    detail: str | None = None
    """Why it timed out or could not run."""
    collected: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0

    @property
    def ended(self) -> bool:
        """Only a run that came to its own end says anything about the code."""
        return self.outcome in ("passed", "failed")

    @property
    def summary(self) -> str:
        if self.ended:
            return "passed" if self.outcome == "passed" else f"failed with exit code {self.exit_code}"
        return f"{'timed out' if self.outcome == 'timeout' else 'could not run'}: {self.detail}"
