from typing import Literal

from rebut.core.record import dataclass
from rebut.messages import Text

Severity = Literal["P1", "P2", "P3"]
# The registry of probes that run code, in their order, each with the module of `probes.running` that holds its `check`.
RUNNING_PROBES = {
    "import-broke": "imports",
    "test-broke": "broke",
    "old-tests": "old_tests",
    "vacuous-test": "vacuous",
    "untested": "untested",
    "mutant": "mutant",
    "check-broke": "checks",
}
CLAIM_BROKE = "claim-broke"
NEED_RUN = (*RUNNING_PROBES, CLAIM_BROKE)
"""The last runs the claims of earlier rounds."""
WITHOUT_TESTS = ("import-broke", "check-broke", CLAIM_BROKE)
"""These run once for the whole change, and the others once for each test command."""


@dataclass(frozen=True)
class Signal:
    """What a probe noticed. A P1 is certainly broken and blocks with no second opinion."""

    title: Text
    description: Text
    severity: Severity | None
    """None makes it a hint: the reviewer reads it, and it is no finding."""
    confidence: int
    file: str
    line: int
    """In the head tree; in the base tree if the file was deleted."""
    subject: str
    """Tells this signal from the probe's others in the same file. It holds no line number, so it survives edits."""
    suggestion: Text = ""
    tests: tuple[str, ...] = ()
    """The failing tests that it is about."""
