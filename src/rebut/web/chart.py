"""Where the health scores lie in their picture."""

from typing import NamedTuple

from rebut.core.report import RoundSummary

_LEFT, _WIDTH, _TOP, _HEIGHT = 30, 300, 28, 100


class Point(NamedTuple):
    x: int
    y: int
    summary: RoundSummary


def chart(rounds: list[RoundSummary]) -> list[Point]:
    """The scale begins at 0."""
    highest, step = max(each.health_score for each in rounds) or 1, _WIDTH / max(1, len(rounds) - 1)
    return [
        Point(round(_LEFT + index * step), round(_TOP + _HEIGHT * (1 - each.health_score / highest)), each)
        for index, each in enumerate(rounds)
    ]
