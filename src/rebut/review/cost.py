"""Tell how many requests a review's reading takes, before any is sent."""

from rebut.core.profiles import CRITERIA_AUDIT, RED_TEAM, needs_red_team
from rebut.messages import Message
from rebut.review.assignments import Assignment, questions_for
from rebut.review.brief import Brief
from rebut.review.context import ReviewContext


def cost_notice(context: ReviewContext, brief: Brief) -> Message | None:
    """None if nothing is to be read."""
    plan, profile = context.plan, context.plan.profile
    everyone = [*plan.reviewers, *(each for turn in plan.later for each in turn)]
    asked = [(each, len(questions_for(context, brief, Assignment(each), each))) for each in everyone]
    sides = len({each.side for each, parts in asked if parts and each.role.id != CRITERIA_AUDIT})
    is_certain = needs_red_team(plan.size.source_lines, [signal.severity or "" for signal in brief.signals])
    maybe = sum(parts for each, parts in asked[len(plan.reviewers) :] if each.role.id == RED_TEAM and not is_certain)
    readings = sum(parts for _, parts in asked)
    least, most = readings - maybe + sides * profile.plans_checks, readings + sides * profile.follow_ups
    if not most:
        return None
    count = Message("profile.requests", n=most) if least == most else Message("profile.range", least=least, most=most)
    who = Message("profile.who", who=profile.asks) if profile.asks else ""
    return Message("profile.cost", name=plan.name, count=count, who=who)
