"""A script that shows a defect, and what its runs prove."""

import re
from typing import Literal

from rebut.core.record import dataclass
from rebut.core.run import Run
from rebut.messages import Message, Text

Outcome = Literal["reproduced", "passes", "none"]


@dataclass
class Proof:
    outcome: Outcome
    """`reproduced`: it fails twice on `tree` and passes on a control. `passes`: it passes on `tree`."""
    reason: Text
    tree: str = ""
    """The head that it was written for; empty if the attempt is to be made again."""
    by: str = ""
    language: str = ""
    script: str = ""
    patch: str | None = None
    head: Run | None = None
    base: Run | None = None
    patched: Run | None = None
    """On `tree` with `patch` applied."""
    base_tree: str = ""
    latest: Run | None = None
    """On `latest_tree`, a later version of the work."""
    latest_tree: str = ""
    judged: bool = False
    """A verifier has been shown the runs."""
    of_new_code: bool = False
    """It passes on the base, but the verifier found that what it tries did not work there."""

    @property
    def timed_out(self) -> bool:
        """It proved nothing, and might on a less busy machine."""
        runs = self.head, self.base, self.patched
        return self.outcome == "none" and any(run and run.outcome == "timeout" for run in runs)

    @property
    def is_untried(self) -> bool:
        """It came with its finding, or has to be run again."""
        return bool(self.script) and not self.tree

    @property
    def control(self) -> Run | None:
        return self.patched or self.base


def weigh(head: Run, again: Run | None, control: Run | None) -> tuple[Outcome, Message]:
    """`again` is a second run on head. Neither it nor a control is needed unless the first run failed."""
    if head.outcome == "passed":
        return "passes", Message("proof.passes")
    if head.outcome == "timeout":
        return "none", Message("proof.timed-out")
    if head.outcome == "could_not_run":
        return "none", Message("proof.could-not-run", why=head.detail)
    if again is None or again.outcome != "failed":
        return "none", Message("proof.failed-once")
    if control is None or control.outcome != "passed":
        return "none", Message("proof.never-passes")
    return "reproduced", Message("proof.reproduced")


def is_commonjs(script: str) -> bool:
    return bool(re.search(r"\brequire\(", script)) and not re.search(r"(?m)^\s*(import|export)\b(?!\()", script)


def fails_alike(first: Run, second: Run) -> bool:
    """Whether two failed runs end with the same error, ignoring line numbers and addresses."""
    return first.exit_code == second.exit_code and _last_error(first) == _last_error(second)


def _last_error(run: Run) -> str:
    lines = [line.strip() for line in run.printed.splitlines() if line.strip()]
    errors = [line for line in lines if re.match(r"[\w.]*(Error|Exception)\b", line)]
    return re.sub(r"0x[0-9a-f]+|(?:line |:)\d+", "", (errors or lines or [""])[-1])
