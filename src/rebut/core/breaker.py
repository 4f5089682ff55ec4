"""When more rounds no longer help: warnings and the three breakers."""

from collections.abc import Sequence

from rebut.core.report import Breaker, Decision, RoundSummary
from rebut.messages import Message, Text

SAFETY_LIMIT = 5
MORE_ROUNDS = 3
MEANINGS: dict[Breaker, Message] = {
    "convergence": Message("breaker.convergence"),
    "scope_drift": Message("breaker.scope-drift"),
    "safety_limit": Message("breaker.safety-limit"),
}


def warnings(trend: Sequence[RoundSummary], decisions: Sequence[Decision] = ()) -> list[Text]:
    now, found = trend[-1], list[Text]()
    if len(trend) < 2 or now.verdict not in ("pass", "block"):
        return []
    before = _compared_with(trend, decisions).health_score
    if now.round == 2 and now.health_score >= before:
        found.append(Message("breaker.no-better", before=before, now=now.health_score))
    if now.round > 2 and now.health_score < before and now.new:
        found.append(Message("breaker.still-new", ids=now.new))
    if now.verdict == "block" and not now.new and not trend[-2].new:
        found.append(Message("breaker.nothing-new"))
    return found


def tripped(trend: Sequence[RoundSummary], decisions: Sequence[Decision] = ()) -> Breaker | None:
    """For a trend whose last round was completed."""
    now = trend[-1]
    granted = [d.round + MORE_ROUNDS for d in decisions if d.choice == "continue" and d.round < now.round]
    if now.verdict != "block" or len(trend) < 3 or now.round < max(granted, default=0):
        return None
    if now.health_score > 0 and now.health_score >= _compared_with(trend, decisions).health_score:
        return "convergence"
    if _strays(trend) and _strays(trend[:-1]):
        return "scope_drift"
    return "safety_limit" if now.round >= max(granted, default=SAFETY_LIMIT) else None


def _compared_with(trend: Sequence[RoundSummary], decisions: Sequence[Decision]) -> RoundSummary:
    """The round before, or the one that the work was rolled back to from there."""
    number = next((d.back_to for d in reversed(decisions) if d.round == trend[-2].round), None)
    return next((each for each in trend if each.round == number), trend[-2])


def _strays(trend: Sequence[RoundSummary]) -> bool:
    now, seen = trend[-1], {topic for each in trend[:-1] for topic in each.topics}
    return bool(now.new) and not now.recurring and seen.isdisjoint(now.topics)
