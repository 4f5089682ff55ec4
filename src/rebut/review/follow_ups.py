"""Choose the follow-up checks of a round, and record what came of each."""

from collections.abc import Sequence
from dataclasses import replace

from rebut.core.claim import Claim
from rebut.core.finding import Finding
from rebut.core.follow_up import Check, Outcome, chosen
from rebut.core.profiles import SMALL
from rebut.core.text import one_line
from rebut.llm.ask import Answer
from rebut.llm.replies import ReviewReply
from rebut.review.brief import Brief
from rebut.review.context import ReviewContext
from rebut.roles.prompts import Material

_QUESTION = "The question to settle:"
_REPORTED = "Already reported; do not repeat or check these:"
_MOST_REPORTED, _LINE_CHARS = 10, 140


def checks_for(
    context: ReviewContext, brief: Brief, questions: Sequence[Check], claims: Sequence[Claim]
) -> list[Check]:
    """`questions` and `claims` are from one side's first reading."""
    plan, most = context.plan, context.plan.profile.follow_ups
    if not plan.profile.plans_checks:
        return chosen(questions, [], most)
    from rebut.review.risks import planned

    hints = [signal for signal in brief.signals if not signal.severity]
    risks = planned(plan.change, hints, [claim for claim in claims if not claim.script])
    risks = [replace(check, question=context.ws.mask(check.question)) for check in risks]
    sent = plan.change.diff.changed_lines(file.path for file in plan.change.in_full)
    if context.round.number > 1 and plan.start != context.target.base and sent <= SMALL:
        # The work has had its checks. Were each fix to get as many, the rounds would not end.
        risks = [] if questions else risks[:1]
    return chosen(questions, risks, most)


def materials(check: Check, reported: Sequence[Finding]) -> tuple[Material, ...]:
    """Of the findings so far, only places and titles: enough not to repeat them, and none of the reasoning."""
    rows = [one_line(f"{f.file}:{f.line}: {f.title}")[:_LINE_CHARS] for f in sorted(reported, key=Finding.order)]
    known = Material("reported", _REPORTED, "\n".join(rows[:_MOST_REPORTED]))
    return known, Material("question", _QUESTION, str(check.question))


def answered(context: ReviewContext, check: Check, answer: Answer[ReviewReply], found: Sequence[Finding]) -> Check:
    check = replace(check, by=answer.provider.name)
    if answer.outcome != "ok" or not answer.value:
        return check
    said = answer.value.check
    outcome: Outcome = "found" if found else "unsettled" if said and not said.settled else "clear"
    ran = bool(said and said.run and context.ws.scripts.get(said.run))
    text = one_line(context.ws.mask(said.answer)) if said else ""
    return replace(check, outcome=outcome, answer=text, ran=ran, findings=[finding.key for finding in found])


def with_ids(checks: Sequence[Check], findings: Sequence[Finding]) -> list[Check]:
    """A finding that the report leaves out does not count."""
    ids = {key: finding.id for finding in findings for key in finding.history.claims}
    named = (replace(c, findings=sorted({ids[key] for key in c.findings if key in ids})) for c in checks)
    return [replace(c, outcome="clear") if c.outcome == "found" and not c.findings else c for c in named]
