"""What came of running something."""

import re
from collections.abc import Sequence
from dataclasses import field, replace
from typing import Literal

from rebut.core.record import dataclass
from rebut.messages import Message, Text

Outcome = Literal["passed", "failed", "timeout", "could_not_run"]
_NOTE = "[rebut] "


@dataclass(frozen=True)
class Picture:
    """A screenshot. Its bytes lie in the store."""

    name: str
    id: str

    @property
    def mention(self) -> str:
        """Stands for it in a run's output and in a request. A model that can see is sent the picture too."""
        return f"[screenshot {self.name} {self.id}]"


@dataclass(frozen=True)
class Run:
    outcome: Outcome
    exit_code: int | None = None
    output: str = ""
    """Both streams: capped, masked, and without what varies between machines. Requests may quote it."""
    detail: Text | None = None
    """Why it timed out or could not run."""
    collected: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0
    pictures: list[Picture] = field(default_factory=list)

    @property
    def ended(self) -> bool:
        """Only a run that came to its own end says anything about the code."""
        return self.outcome in ("passed", "failed")

    @property
    def printed(self) -> str:
        """The output without rebut's note."""
        output, _, last = self.output.removesuffix("\n").rpartition("\n")
        return output if last.startswith(_NOTE) else self.output

    @property
    def notes(self) -> list[str]:
        """The sentences of rebut's note."""
        note = self.output[len(self.printed) :].strip().removeprefix(_NOTE)
        return re.split(r"(?<=\.) (?=[A-Z])", note) if note else []

    @property
    def summary(self) -> Message:
        if self.outcome == "passed":
            return Message("run-outcome.passed")
        if self.outcome == "failed":
            return Message("run-outcome.failed", code=self.exit_code)
        if self.outcome == "timeout":
            return Message("run-outcome.timed-out", why=self.detail)
        return Message("run-outcome.could-not-run", why=self.detail)


def noted(run: Run, note: str) -> Run:
    """At the end of the output, so that whoever is shown any of that sees it."""
    return replace(run, output=f"{run.output}\n{_NOTE}{note}\n" if run.output else f"{_NOTE}{note}\n")


def note_lines(notes: Sequence[str]) -> list[str]:
    """For some of the `notes` of runs that are shown together."""
    return [_NOTE + " ".join(dict.fromkeys(notes))] if notes else []
