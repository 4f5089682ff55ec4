"""The reviewers read at once, then the follow-up checks are made, then the later roles read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rebut.config.provider import SMALLEST_PROMPT
from rebut.core.criteria import Audited
from rebut.core.design import Design
from rebut.core.finding import Finding
from rebut.core.follow_up import Check
from rebut.core.profiles import CHECK, CRITERIA_AUDIT, RED_TEAM, needs_red_team
from rebut.core.report import RuleUse
from rebut.core.text import one_line
from rebut.core.verdict import Gap, Step
from rebut.dedupe import groups
from rebut.dedupe.repeats import Raised, remark
from rebut.git.change import Part
from rebut.llm.ask import Answer
from rebut.llm.fallback import Job
from rebut.llm.replies import ReviewReply
from rebut.llm.reviewers import Reviewer
from rebut.messages import Message, Text, sentences
from rebut.project.rerun import again_with
from rebut.report.outline import said_of
from rebut.review import follow_ups
from rebut.review.assignments import Assignment, owes_design, questions_for
from rebut.review.brief import Brief
from rebut.review.claims import listed_in
from rebut.review.context import Reading, ReviewContext, StageResult
from rebut.review.cost import cost_notice
from rebut.review.design import design_in, repair_for
from rebut.review.raised import audited, raised_in
from rebut.review.standards import summed_up
from rebut.roles.prompts import Material

_FOUND = "What the panel has found so far:"


class _Reply(NamedTuple):
    reviewer: Reviewer
    """As planned, whoever answered."""
    part: Part
    answer: Answer[ReviewReply]
    rules: Sequence[RuleUse]
    check: Check | None

    @property
    def name(self) -> str:
        return f"{self.answer.provider.name}/{self.reviewer.role.id}"

    @property
    def ok(self) -> bool:
        return self.answer.outcome == "ok"


def read(context: ReviewContext, so_far: StageResult) -> StageResult:
    plan, brief = context.plan, context.brief(so_far)
    if not plan.reviewers:
        return StageResult()
    if plan.profile.asks and (notice := cost_notice(context, brief)):
        context.progress("rebut", notice, True)
    readings, brief = _ask(context, brief, [Assignment(reviewer) for reviewer in plan.reviewers])
    checks, unasked = _follow_ups(context, brief, readings)
    checked, brief = _ask(context, brief, checks, plan.profile.follow_ups_at_once)
    repairs, brief = _ask(context, brief, _design_repairs(context, [*readings, *checked]))
    replies = [*readings, *checked, *repairs]
    for reviewers in plan.later:
        tasks = [task for reviewer in reviewers if (task := _later(context, brief, reviewer, replies))]
        later, brief = _ask(context, brief, tasks)
        readings, replies = [*readings, *later], [*replies, *later]
    result = StageResult(not_checked=unasked) + _failures(context, replies, brief.room)
    # Until every reviewer has finished, none of their findings is shown: one of them may be the host.
    if result.waiting:
        return result
    assert result.reading
    account, criteria = _account(context, readings, [*readings, *checked])
    designs, lacking = _designs(context, replies)
    unexplained = _unexplained(context, brief, [reply for reply in replies if reply not in repairs])
    reading = replace(
        result.reading,
        complete=result.reading.complete and not unexplained,
        raised=[each for reply in replies for each in _raised(context, reply)],
        listed=[each for reply in readings if reply.ok for each in listed_in(context, reply.answer)],
        criteria=criteria,
        designs=designs,
        checks=_checks(context, checked),
        votes=_votes(context, result.reading, replies),
    )
    return result + account + StageResult(gaps=[*lacking, *unexplained], reading=reading)


def _raised(context: ReviewContext, reply: _Reply) -> list[Raised]:
    return raised_in(context, reply.answer, context.round.criteria, CHECK if reply.check else "")


def _ask(
    context: ReviewContext, brief: Brief, tasks: Sequence[Assignment], at_once: int = 0
) -> tuple[list[_Reply], Brief]:
    """Where a model refuses a request as too long, all are asked again in smaller parts. The brief keeps that size."""
    while tasks:
        jobs = [Job(task.reviewer, partial(questions_for, context, brief, task)) for task in tasks]
        width = at_once * len({task.reviewer.side for task in tasks})
        answers = zip(tasks, context.models.ask(jobs, ReviewReply, width), strict=True)
        asked = [(task, question, answer) for task, given in answers for question, answer in given]
        refused = [len(question.request.prompt) for _, question, answer in asked if answer.outcome == "too_long"]
        smaller = min([*refused, brief.room or max(refused)]) // 2 if refused else 0
        if smaller < SMALLEST_PROMPT:
            return [_Reply(t.reviewer, q.part or Part(), answer, q.rules, t.check) for t, q, answer in asked], brief
        brief = replace(brief, room=smaller)
    return [], brief


def _failed_sides(replies: Sequence[_Reply]) -> set[str]:
    """They are asked nothing more: the next request depends on the missing answer, and would be paid for twice."""
    return {reply.reviewer.side for reply in replies if not reply.ok}


def _follow_ups(context: ReviewContext, brief: Brief, replies: Sequence[_Reply]) -> tuple[list[Assignment], list[Text]]:
    """The checks to make for each side, and a note for each question beyond the profile's limit."""
    tasks, unasked = list[Assignment](), list[Text]()
    sides = dict.fromkeys(reply.reviewer.side for reply in replies if context.plan.profile.follow_ups)
    for side in (side for side in sides if side not in _failed_sides(replies)):
        own = [reply for reply in replies if reply.reviewer.side == side and reply.reviewer.role.id != CRITERIA_AUDIT]
        askers = {
            context.ws.mask(text): reply
            for reply in own
            if reply.answer.value
            for text in filter(str.strip, reply.answer.value.follow_ups or [])
        }
        if not own:
            continue
        questions = [Check("question", text, reply.part.paths) for text, reply in askers.items()]
        claims = [each.claim for reply in own for each in listed_in(context, reply.answer)]
        reported = [finding for reply in own for finding, _ in _raised(context, reply)]
        checks = follow_ups.checks_for(context, brief, questions, claims)
        for check in checks:
            reviewer, label = (
                askers.pop(str(check.question), own[0]).reviewer,
                Message("review.label-check", n=len(tasks) + 1),
            )
            tasks.append(Assignment(reviewer, follow_ups.materials(check, reported), label, check))
        unasked += [Message("checked.also-asked", who=r.reviewer.name, question=text) for text, r in askers.items()]
    return tasks, unasked


def _checks(context: ReviewContext, replies: Sequence[_Reply]) -> list[Check]:
    return [
        follow_ups.answered(context, reply.check, reply.answer, [finding for finding, _ in _raised(context, reply)])
        for reply in replies
        if reply.check
    ]


def _designs_given(context: ReviewContext, replies: Sequence[_Reply]) -> list[tuple[_Reply, Design | Message]]:
    """For each design reviewer who finished: its last reply, and its design or what that lacks."""
    owing = (r for r in context.plan.reviewers if owes_design(context, r) and r.side not in _failed_sides(replies))
    groups = ([reply for reply in replies if reply.reviewer == each and not reply.check] for each in owing)
    return [(own[-1], design_in(context, [reply.answer for reply in own])) for own in groups if own]


def _design_repairs(context: ReviewContext, replies: Sequence[_Reply]) -> list[Assignment]:
    return [
        Assignment(reply.reviewer, (repair_for(given),), Message("design.label"), is_repair=True)
        for reply, given in _designs_given(context, replies)
        if isinstance(given, Message)
    ]


def _designs(context: ReviewContext, replies: Sequence[_Reply]) -> tuple[list[Design], list[Gap]]:
    given = _designs_given(context, replies)
    faults = [(reply, fault) for reply, fault in given if isinstance(fault, Message)]
    gaps = [_invalid(context, r, Message("design.incomplete", who=r.name, fault=fault)) for r, fault in faults]
    return [design for _, design in given if isinstance(design, Design)], gaps


def _later(context: ReviewContext, brief: Brief, reviewer: Reviewer, replies: Sequence[_Reply]) -> Assignment | None:
    if reviewer.side in _failed_sides(replies):
        return None
    # From the replies, not from the store: rulings change what is stored, and the request has to stay the same.
    own = [reply for reply in replies if reply.reviewer.side == reviewer.side]
    found = [claim for reply in own for claim, _ in _raised(context, reply)]
    severities = [*(claim.severity for claim in found), *(signal.severity or "" for signal in brief.signals)]
    if reviewer.role.id == RED_TEAM and not needs_red_team(context.plan.size.source_lines, severities):
        return None
    merged = (
        min((found[index] for index in same), key=Finding.order) for same in groups.group(list(map(remark, found)))
    )
    rows = [f"[{f.severity}] {f.file}:{f.line}: {f.title}. {f.description}" for f in sorted(merged, key=Finding.order)]
    return Assignment(reviewer, (Material("found", _FOUND, "\n".join(one_line(r)[:400] for r in rows) or "Nothing."),))


def _failures(context: ReviewContext, replies: Sequence[_Reply], room: int | None) -> StageResult:
    planned, failed = context.plan.reviewers, _failed_sides(replies)
    finished = {reviewer.side for reviewer in planned} - failed
    waiting = any(reply.answer.outcome == "waiting" for reply in replies)
    excused = bool(failed and finished and context.options.accept_single and not waiting)
    gaps, not_checked, unread = [], list[Text](), dict[str, Text]()
    for reply in (reply for reply in replies if not reply.ok):
        gap = context.models.gap(reply.answer)
        if excused:
            not_checked.append(sentences([gap.reason, Message("checked.single-accepted")]))
            continue
        command = again_with(context.options.again, "--accept-single")
        single = Step(command, Message("review.step-accept-single"), "person")
        gaps.append(replace(gap, steps=[*gap.steps, single]) if finished and not gap.waiting else gap)
        why = Message("checked.not-answered" if gap.waiting else "checked.not-read", who=reply.name)
        unread = dict.fromkeys(reply.part.paths, why) | unread
    reviewers = [
        reviewer._replace(provider=context.ws.settings.provider(name))
        for reviewer in planned
        if not excused or reviewer.side in finished
        for name in dict.fromkeys(r.answer.provider.name for r in replies if r.reviewer == reviewer)
        or [reviewer.provider.name]
    ]
    if len({each.side for each in reviewers}) > 1 and len({each.provider.candidate.model for each in reviewers}) == 1:
        not_checked.append(Message("checked.same-model"))
    rules = summed_up([use for reply in replies for use in reply.rules])
    reading = Reading(reviewers, excused or not failed, unread, room=room, rules=rules)
    return StageResult(gaps=gaps, not_checked=not_checked, reading=reading)


def _unexplained(context: ReviewContext, brief: Brief, replies: Sequence[_Reply]) -> list[Gap]:
    """A reply that asks for changes and names no finding has left one out, so it is invalid."""
    if any(signal.severity == "P1" for signal in brief.signals):
        # It was told of that defect, and not to repeat it.
        return []
    gaps, empty = [], [reply for reply in replies if not _raised(context, reply)]
    for reply in empty:
        told = (reply.check or reply.reviewer.role.id in context.plan.profile.later) and len(empty) < len(replies)
        if reply.answer.value and reply.answer.value.verdict != "approve" and not told:
            gaps.append(_invalid(context, reply, Message("verdict.no-finding-named", who=reply.name)))
    return gaps


def _invalid(context: ReviewContext, reply: _Reply, reason: Text) -> Gap:
    context.models.reject(reply.answer.calls)
    return Gap(reason, [Step(f"{context.options.again} --retry", Message("review.step-ask-again"))])


def _account(
    context: ReviewContext, readings: Sequence[_Reply], replies: Sequence[_Reply]
) -> tuple[StageResult, list[Audited]]:
    """Who read what, and how the criteria stand."""
    readers, audits, gaps, criteria = [], list[Text](), [], []
    for name in dict.fromkeys(reply.name for reply in readings):
        own = [reply for reply in readings if reply.name == name]
        if not all(reply.ok for reply in own):
            continue
        first, checks = own[0], sum(reply.name == name and reply.ok for reply in replies) - len(own)
        if first.reviewer.role.id != CRITERIA_AUDIT:
            files = len({path for reply in own for path in reply.part.paths})
            parts = Message("checked.in-parts", n=len(own)) if len(own) > 1 else ""
            made = Message("checked.follow-ups", n=checks) if checks else ""
            did = Message("checked.read", n=files, parts=parts, checks=made)
            readers.append((first.answer.provider.name, first.reviewer.role.id, did))
        elif entries := audited(context, first.answer, context.round.criteria):
            criteria += entries
            met = sum(entry.status == "met" for entry in entries)
            audits.append(Message("criteria.audited", who=name, met=met, n=len(entries)))
        else:
            gaps.append(_invalid(context, first, Message("criteria.not-mapped", who=name)))
    return StageResult(gaps=gaps, checked=[*said_of(readers), *audits]), criteria


def _votes(context: ReviewContext, reading: Reading, replies: Sequence[_Reply]) -> dict[str, bool]:
    asked = {reply.reviewer.provider.name for reply in replies}
    votes = {name: approved for name, approved in context.round.votes.items() if name not in asked}
    for name in {reviewer.provider.name for reviewer in reading.reviewers}:
        if values := [r.answer.value for r in replies if r.answer.provider.name == name and r.answer.value]:
            votes[name] = all(value.verdict == "approve" for value in values)
    return votes
