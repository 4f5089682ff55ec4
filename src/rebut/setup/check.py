"""One line of `doctor`'s answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

from rebut.core.run import Outcome
from rebut.messages import Message, Text

Status = Literal["ok", "warning", "skipped", "failed"]


@dataclass(frozen=True)
class Tally:
    """What came of a suite. The counts are 0 where its command names no single tests."""

    folder: str
    command: str
    components: list[str]
    outcome: Outcome
    passed: int
    failed: int
    skipped: int
    seconds: float
    failing: list[str]


@dataclass(frozen=True)
class Check:
    name: Text
    status: Status
    detail: Text
    remedy: Text | None = None
    more_remedies: Sequence[Text] = ()
    output: Sequence[Text] = ()
    """The lines that show what went wrong."""
    suite: Tally | None = None


def cause_and_remedy(text: Text) -> tuple[Text, Text | None]:
    if isinstance(text, Message) and text.id in ("problem.sentence", "problem.phrase"):
        return cast(Text, text.args["cause"]), cast(Text, text.args["remedy"])
    return text, None
