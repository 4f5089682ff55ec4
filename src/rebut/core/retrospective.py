"""Why the rounds of a review did not end in a pass, and what to do about it."""

from collections.abc import Container, Sequence
from itertools import pairwise

from rebut.core.finding import Finding
from rebut.core.report import Cause, Choice, Decision, Effect, Retrospective, RoundSummary
from rebut.messages import Message


def retrospective(
    trend: Sequence[RoundSummary], findings: Sequence[Finding], decisions: Sequence[Decision], by_fixes: Container[str]
) -> Retrospective:
    """`by_fixes` has the ids of the findings that lie on lines which a fix wrote."""
    changes = [Effect(each.round, each.changed, each.fixed, each.new) for each in trend[1:]]
    best = min(trend, key=lambda each: (_burden(each), -each.round))
    causes = _causes(trend, findings, by_fixes)
    return Retrospective(causes, changes, best.round, *_recommended(trend, causes, decisions, best.round))


def _burden(summary: RoundSummary) -> list[int]:
    # Not the score: that weighs the same finding more in every round after the first.
    return [summary.counts.get(severity, 0) for severity in ("P1", "P2", "P3")]


def _causes(trend: Sequence[RoundSummary], findings: Sequence[Finding], by_fixes: Container[str]) -> list[Cause]:
    """Only those that some finding shows. First comes the one that explains the gravest of what is still open."""
    by_id = {finding.id: finding for finding in findings}
    later = [name for each in trend[1:] for name in each.new if name in by_id]
    stayed = [by_id[name] for name in trend[-1].recurring if name in by_id]
    disputed = [f.id for f in stayed if f.history.appeals]
    edited = [f.id for f in stayed if any(f.id in each.recurring and f.file in each.changed for each in trend)]
    returned = [name for before, after in pairwise(trend) for name in before.fixed if name in after.recurring]
    short = sorted({*edited, *returned}.difference(disputed))
    late = [name for name in later if name not in by_fixes]
    causes = [
        Cause("fixes_add_defects", Message("breaker.fixes-add-defects"), [name for name in later if name in by_fixes]),
        Cause("design_disagreement", Message("breaker.design-disagreement"), disputed),
        Cause("fixes_fall_short", Message("breaker.fixes-fall-short"), short),
        Cause(
            "missing_context",
            Message("breaker.missing-context"),
            sorted({*late, *(f.id for f in findings if f.status == "rejected")}),
        ),
    ]

    def weight(cause: Cause) -> list[int]:
        still_open = [by_id[name].severity for name in cause.findings if name in by_id and by_id[name].upheld]
        return [still_open.count("P1"), still_open.count("P2"), len(cause.findings)]

    return sorted((cause for cause in causes if cause.findings), key=weight, reverse=True)


def _recommended(
    trend: Sequence[RoundSummary], causes: Sequence[Cause], decisions: Sequence[Decision], best: int
) -> tuple[Choice, Message]:
    """Never `accept`: what blocks would block still."""
    now, kind = trend[-1], causes[0].kind if causes else None
    if kind == "design_disagreement":
        return "escalate", Message("breaker.advice-disputed")
    if kind == "fixes_add_defects" and best != now.round and all(d.back_to != best for d in decisions):
        return "rollback", Message("breaker.advice-rollback", round=best)
    if all(_burden(now) < _burden(each) for each in trend[:-1]):
        return "continue", Message("breaker.advice-improving")
    if any(d.choice in ("continue", "rollback") and d.round < now.round for d in decisions):
        return "escalate", Message("breaker.advice-tried")
    advice = {
        "fixes_add_defects": Message("breaker.advice-smaller-fixes"),
        "fixes_fall_short": Message("breaker.advice-mend-cause"),
        "missing_context": Message("breaker.advice-give-context"),
        None: Message("breaker.advice-untouched"),
    }
    return "continue", advice[kind]
