"""Make each reviewer's requests: one for every part of the change."""

from dataclasses import replace
from typing import NamedTuple

from rebut.core.follow_up import Check
from rebut.core.profiles import CRITERIA_AUDIT, DESIGN, MOST_QUESTIONS
from rebut.git.change import Part
from rebut.llm.fallback import Question
from rebut.llm.reviewers import Reviewer
from rebut.messages import Message, Text
from rebut.review import standards
from rebut.review.brief import Brief
from rebut.review.claims import summary
from rebut.review.context import ReviewContext
from rebut.review.setbacks import setbacks
from rebut.roles.prompts import Material, frame

_MAY_FOLLOW_UP = (
    'Only if one concrete question stays open that could hide a P1, put it in `"follow_ups": [""]` before `verdict`, '
    "and a fresh reviewer will settle it. At most {}; usually none."
)
_KNOWN_CLAIMS = (
    "The claims of earlier rounds, which rebut runs again itself. List only new ones, and a better script for one that "
    "was not shown, with its id as `same_as`:"
)


class Assignment(NamedTuple):
    reviewer: Reviewer
    materials: tuple[Material, ...] = ()
    label: Text = ""
    check: Check | None = None
    is_repair: bool = False
    """It asks only for what a design review lacked."""


def owes_design(context: ReviewContext, reviewer: Reviewer) -> bool:
    return context.target.kind == "plan" and reviewer.role.id == DESIGN


def questions_for(context: ReviewContext, brief: Brief, task: Assignment, reviewer: Reviewer) -> list[Question]:
    """`reviewer` is the task's own, or its stand-in."""
    plan = context.plan
    # One size for all, so that reviewers beside each other get the same parts.
    room = brief.room_for_change(min(each.provider.max_prompt_chars for each in (*plan.reviewers, reviewer)))
    change, parts, fields, remarks = plan.change, plan.change.split(room), [], []
    for_rules = standards.share(room, max((len(part.text) for part in parts), default=0))
    if (every := standards.fitted(context, "review", [file.path for file in change.files], for_rules)).materials:
        room -= for_rules if every.is_cut else every.size
        parts = change.split(room)
    own = parts
    if reviewer.role.id == CRITERIA_AUDIT:
        # A criterion is judged once, on the whole work. What does not fit is listed, and can be read.
        change, own, fields = context.change, context.change.split(room)[:1] or [Part()], ["criteria"]
    elif check := task.check:
        own, fields = [max(parts, key=lambda part: len(set(part.paths) & set(check.files)))], ["check"]
        # Last in the prompt, so that it overrules the role's call to look at everything.
        reviewer = reviewer._replace(role=replace(reviewer.role, text=f"{reviewer.role.text}\n\n{frame('check')}"))
    elif task.is_repair:
        own = parts[:1]
    elif plan.profile.follow_ups:
        fields, remarks = ["follow_ups"], [_MAY_FOLLOW_UP.format(MOST_QUESTIONS)]
    if owes_design(context, reviewer) and not task.check:
        fields, remarks = [*fields, "design"], [*remarks, frame("design")]
    if context.prototyper and context.models.can_try(reviewer):
        fields, remarks = [*fields, "run"], [*remarks, *context.prototyper.script_notes]
    exercise: list[Material] = []
    if context.runner and context.exercises and context.models.can_try(reviewer):
        fields, remarks = [*fields, "run"], [*remarks, frame("try"), *context.runner.script_notes]
        if not task.check and reviewer.role.id == plan.profile.roles[0]:
            fields, remarks = [*fields, "claims"], [*remarks, frame("claims")]
            exercise = [Material("claims", _KNOWN_CLAIMS, "\n".join(map(summary, context.round.known_claims)))]
    questions = []
    for number, part in enumerate(own, 1):
        rules = standards.fitted(context, "review", part.paths, for_rules)
        materials = [
            *brief.background(),
            *rules.materials,
            *brief.the_change(change, part, reviewer, room),
            *brief.leads(part.paths if len(parts) > 1 else None),
            setbacks(context.round),
            brief.worries(reviewer),
            *exercise,
            *task.materials,
        ]
        label = Message("review.label-part", label=task.label, n=number, total=len(own)) if len(own) > 1 else task.label
        asked = [*rules.remarks, *remarks], [*fields, *["rule"] * bool(rules.materials)]
        question = context.models.question(reviewer, "review", materials, label, *asked)
        questions.append(replace(question, part=part, rules=rules.uses))
    return questions
