"""How each acceptance criterion stands."""

from typing import Literal

from rebut.core.checklist import items_in
from rebut.core.finding import Quote
from rebut.core.record import dataclass
from rebut.core.signal import Severity
from rebut.messages import Message, Text

Standing = Literal["met", "partial", "unevidenced", "unmet"]
SEVERITIES: dict[Standing, Severity] = {"unmet": "P1", "unevidenced": "P1", "partial": "P2"}


@dataclass
class Audited:
    id: str
    criterion: str
    status: Standing
    reason: Text = ""
    code: Quote | None = None
    test: Quote | None = None


def listed_criteria(text: str) -> dict[str, str]:
    """By number. Prose gives none: the auditor then finds its promises."""
    return {f"C{number}": item for number, item in enumerate(items_in(text), 1)}


def weighed(entries: list[Audited], listed: dict[str, str]) -> list[Audited]:
    """A criterion that the auditor left out, or calls met without code and a test that exist, has no evidence."""
    for entry in entries:
        entry.criterion = listed.get(entry.id, entry.criterion)
        if entry.status in ("met", "partial") and not (entry.code and entry.test):
            entry.status = "unevidenced"
            entry.reason = Message("criteria.no-test" if entry.code else "criteria.no-code", reason=entry.reason)
    answered = {entry.id for entry in entries}
    missing = [name for name in listed if name not in answered]
    return [*entries, *(Audited(name, listed[name], "unevidenced", Message("criteria.left-out")) for name in missing)]
