"""A line for each follow-up check: why it was made, what it asked, and what came of it."""

from collections.abc import Sequence

from rebut.core.follow_up import Check, Risk
from rebut.messages import Message, Text, sentences

_WHY: dict[Risk, Message] = {
    "question": Message("follow-up.why-question"),
    "page": Message("follow-up.why-page"),
    "terminal": Message("follow-up.why-terminal"),
    "untried": Message("follow-up.why-untried"),
    "library": Message("follow-up.why-library"),
    "dependencies": Message("follow-up.why-dependencies"),
    "hint": Message("follow-up.why-hint"),
    "storage": Message("follow-up.why-storage"),
    "concurrency": Message("follow-up.why-concurrency"),
    "callers": Message("follow-up.why-callers"),
    "tests": Message("follow-up.why-tests"),
    "text": Message("follow-up.why-text"),
}


def lines(checks: Sequence[Check], *, settled: bool) -> list[Text]:
    return [
        Message("follow-up.line", n=n, who=check.by, why=_WHY[check.risk], question=check.question, outcome=_end(check))
        for n, check in enumerate(checks, 1)
        if (check.outcome in ("found", "clear")) == settled
    ]


def _end(check: Check) -> Text:
    if check.outcome == "found":
        return Message("follow-up.found", ids=check.findings)
    if check.outcome == "clear":
        return Message("follow-up.clear-by-run") if check.ran else Message("follow-up.clear")
    if check.outcome == "unsettled":
        return sentences([Message("follow-up.unsettled"), *filter(None, [check.answer])])
    return Message("follow-up.unfinished")
