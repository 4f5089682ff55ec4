"""A follow-up check: one question about a change, which a fresh context settles after the first reading."""

from collections.abc import Sequence
from dataclasses import field
from typing import Literal

from rebut.core.profiles import MOST_QUESTIONS
from rebut.core.record import dataclass
from rebut.messages import Text

Risk = Literal[
    "question",
    "page",
    "terminal",
    "untried",
    "library",
    "dependencies",
    "hint",
    "storage",
    "concurrency",
    "callers",
    "tests",
    "text",
]
Outcome = Literal["found", "clear", "unsettled", "unfinished"]


@dataclass(frozen=True)
class Check:
    risk: Risk
    """Why it is made. `question` is one that the reviewer left open."""
    question: Text
    files: list[str] = field(default_factory=list)
    by: str = ""
    outcome: Outcome = "unfinished"
    answer: str = ""
    ran: bool = False
    """Its answer names a run that rebut recorded."""
    findings: list[str] = field(default_factory=list)
    """Their ids; until they have any, their keys."""


def chosen(questions: Sequence[Check], risks: Sequence[Check], most: int) -> list[Check]:
    """The reviewer's questions come first, and however many it has, a planned check is made too."""
    return [*questions[:MOST_QUESTIONS], *risks, *questions[MOST_QUESTIONS:]][:most]
