"""Open a review's context: the round that it begins or goes on with, and its plan."""

import os
from dataclasses import replace
from pathlib import Path

from rebut.core.errors import UserError
from rebut.core.plain import digest
from rebut.core.progress import Progress
from rebut.core.rounds import Round, next_number
from rebut.git.target import Target
from rebut.llm.client import ModelClient
from rebut.llm.consent import Permit
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.review.claims import inherited
from rebut.review.context import ReviewContext, StageResult
from rebut.review.options import Options
from rebut.review.plan import plan_review
from rebut.review.setbacks import setbacks_before
from rebut.review.work import Work, health_of, load_work

_MOST_ROUNDS = 3


def open_context(ws: Workspace, options: Options, target: Target, permit: Permit, progress: Progress) -> ReviewContext:
    ws.runs.retry = bool(options.run and options.retry)
    work = load_work(ws, target, progress, options.run, options.test_command)
    current = _opened_round(work, options)
    health = health_of(ws, current)

    def remember_outages() -> None:
        if stored := ws.reviews.last_round(id=current.id):
            ws.reviews.save_round(replace(stored, outages=health.outages, failed=health.failed))

    asking = replace(options, author=current.author, lang=current.lang)
    models = ModelClient(ws, asking, permit, work.sources, progress, health, remember_outages)
    plan = plan_review(work, options, current, models)
    context = ReviewContext(
        **vars(work), options=options, round=replace(current, starts=plan.starts), plan=plan, models=models
    )
    asked = [*plan.reviewers, context.verifier(StageResult())]
    for notice in dict.fromkeys(each.provider.notice for each in asked if each and each.provider.notice):
        progress("rebut", notice, True)
    return context


def _opened_round(work: Work, options: Options) -> Round:
    ws, target = work.ws, work.target
    current = round_for(work, options)
    # Leaving out `--run`, or taking another branch or purpose, does not undo what a run of this change found.
    same = (r for r in ws.reviews.rounds(head=target.head) if (r.base, r.scope) == (target.base, target.scope))
    if latest := next(same, None):
        current.unrun, current.lacking = [] if options.new else latest.unrun, latest.lacking
    _fix_rounds(current, options.rounds)
    current.live, current.profile, current.again = target.live, options.profile, options.again
    current.tip = target.tip
    current.folder = os.path.relpath(ws.repo.cwd.resolve(), ws.repo.root.resolve())
    current.begun_anew = options.new and ws.goes_on
    current.shared, current.scope, current.author = target.shared, target.scope, options.author or current.author
    current.focus = [ws.mask(text) for text in options.focus] or current.focus
    current.evidence = {name: ws.mask(text) for name, text in options.evidence.items()} or current.evidence
    current.criteria = ws.mask(options.criteria) or current.criteria
    if not current.requests:
        current.lang = options.lang or ws.settings.lang or current.lang
    if options.run:
        current.python = str(work.runner.machine.python) if work.runner and options.run.python else options.run.python
        current.mounts = [str(ws.repo.cwd / Path(name).expanduser()) for name in options.run.mounts]
        current.test_command = options.test_command
    return current


def _fix_rounds(current: Round, asked: int | None) -> None:
    if asked is not None and not 1 <= asked <= _MOST_ROUNDS:
        raise UserError(Message("review.rounds-out-of-range", most=_MOST_ROUNDS))
    if asked and current.limit not in (None, asked):
        raise UserError(Message("review.rounds-fixed", n=current.limit))
    current.limit = current.limit or asked
    if current.limit and current.number > current.limit:
        raise UserError(Message("review.rounds-used", n=current.limit))


def round_for(work: Work, options: Options) -> Round:
    """The stored round that a review of this work goes on with, or else a new one."""
    ws, target, policy = work.ws, work.target, work.policy
    why = options.why and ws.mask(options.why)
    last = ws.reviews.last_round(thread=target.thread)
    for earlier in ws.reviews.rounds(thread=target.thread, head=target.head):
        same = (earlier.base, earlier.policy) == (target.base, policy.id) and why in (None, earlier.purpose)
        if same and last and _resumable(earlier, last) and (not options.new or _just_begun(ws, options, earlier, last)):
            return earlier
    reset = options.new or bool(last and (why not in (None, last.purpose) or options.profile != last.profile))
    if last and last.verdict != "pass":
        # Going back to an earlier round's tree does not turn the count back.
        last = max(ws.reviews.rounds(review=last.review), key=lambda each: each.number)
    number = next_number(last, target.head, reset=reset)
    review = last.review if last and number else os.urandom(4).hex()
    stated = why or (last.purpose if last and number and last.stated else None)
    purpose = stated or (target.purpose and ws.mask(target.purpose))
    key = digest(review, number, target.base, target.head, policy.id)
    fixed = target.thread, target.base, target.head, policy.id, options.profile
    current = Round(key, review, number or 1, *fixed, purpose=purpose, stated=bool(stated))
    if last and number:
        current.criteria, current.limit, current.lang = last.criteria, last.limit, last.lang
        current.author, current.lacking = last.author, last.lacking
        current.setbacks = setbacks_before(ws, last) if number > last.number else last.setbacks
    current.known_claims = inherited(
        work, options.follows or last, options.follows.review if options.follows else review
    )
    return current


def _just_begun(ws: Workspace, options: Options, earlier: Round, last: Round) -> bool:
    """`--new` is part of a command that is run again and again for `host`, and must then begin only one review."""
    open_ended = earlier.begun_anew or earlier.verdict not in ("pass", "block")
    unfinished = earlier.id == last.id and earlier.number == 1 and open_ended
    return unfinished and (earlier.limit, earlier.criteria) == (options.rounds, ws.mask(options.criteria))


def _resumable(earlier: Round, last: Round) -> bool:
    """Going back to a tree that was reviewed before is no new round, unless a later review is under way."""
    return earlier.review == last.review or earlier.verdict == "pass"
