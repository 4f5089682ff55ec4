"""How thorough a review is, and whether a change is as small as its author claims."""

from collections.abc import Sequence
from typing import NamedTuple

from rebut.messages import Message, Text

LEVELS = ("probes", "quick", "strict", "bugfix", "full")
SMALL, TRIVIAL, LARGE = 100, 5, 200
MOST_QUESTIONS = 2
"""That a reviewer is told it may leave open. It is the same in all profiles, so that they share that request."""
CHECK = "check"
"""Stands for the role in the source of a follow-up check's finding."""
SPECIALISTS = ("correctness", "security", "performance", "api-contract", "integration", "operations")
RED_TEAM, META_REVIEW, CRITERIA_AUDIT, DESIGN = "red-team", "meta-review", "criteria-audit", "design"


class Profile(NamedTuple):
    level: str
    """What it counts as at the gate."""
    roles: tuple[str, ...] = ()
    later: tuple[str, ...] = ()
    """These follow one by one, and see what has been found."""
    follow_ups: int = 0
    follow_ups_at_once: int = 1
    plans_checks: bool = False
    """Its follow-up checks are made whether or not the reviewer asks for any."""
    asks: Text = ""
    """Whom it asks, if that costs more than `quick`."""


PROFILES = {
    "probes": Profile("probes"),
    "quick": Profile("quick", ("general",), follow_ups=MOST_QUESTIONS),
    "strict": Profile(
        "strict",
        ("general",),
        follow_ups=3,
        follow_ups_at_once=2,
        plans_checks=True,
        asks=Message("profile.strict-asks"),
    ),
    "bugfix": Profile("bugfix", SPECIALISTS[:2], asks=Message("profile.bugfix-asks")),
    "full": Profile(
        "full",
        SPECIALISTS,
        (RED_TEAM, META_REVIEW),
        asks=Message("profile.full-asks", lines=LARGE),
    ),
    "trivial": Profile("quick"),
    "docs": Profile("quick"),
}
ALIASES = {"research": "docs"}


class Size(NamedTuple):
    source_lines: int
    all_lines: int
    not_docs: list[str]
    """The changed paths that are anything but documentation."""
    behaviour: Sequence[str] = ()
    """Those whose edit can change behaviour. Only worked out for a `trivial` claim."""


def meets(level: str, required: str) -> bool:
    return LEVELS.index(level) >= LEVELS.index(required)


def required_level(require: str, full_above: int | None, lines: int) -> str:
    return "full" if full_above is not None and lines > full_above else require


def checked_claim(claim: str, size: Size, unread_lines: int = 0) -> tuple[str, Message | None]:
    """The profile that is run, and why if it is another than the one asked for."""
    if claim in ("bugfix", "trivial", "docs") and size.source_lines > SMALL:
        return "full", Message("profile.too-many-source-lines", n=size.source_lines, most=SMALL)
    if claim == "trivial" and size.all_lines > (most := max(TRIVIAL, unread_lines)):
        return "quick", Message("profile.too-many-lines", n=size.all_lines, most=most)
    if claim == "trivial" and size.behaviour and size.all_lines > unread_lines:
        return "quick", Message("profile.changes-behaviour", files=list(size.behaviour))
    if claim == "docs" and size.not_docs:
        return "quick", Message("profile.not-only-docs", files=size.not_docs)
    return claim, None


def needs_red_team(source_lines: int, severities: Sequence[str]) -> bool:
    return source_lines > LARGE or "P1" in severities
