"""What a person does from the review panel."""

from collections.abc import Callable
from functools import partial
from typing import cast, get_args

from rebut.core.errors import UserError
from rebut.core.finding import Status
from rebut.core.progress import Progress
from rebut.core.report import Choice
from rebut.git.target import Selector
from rebut.messages import Message, labelled, sentences
from rebut.project.rerun import rerun_command
from rebut.project.workspace import Workspace
from rebut.report import outline
from rebut.review import pipeline
from rebut.review.decide import decide as record_decision
from rebut.review.options import Options
from rebut.review.rule import Ruled
from rebut.review.rule import rule as record_answer
from rebut.review.updates import show_answer_in
from rebut.review.waive import waive as record_waiver
from rebut.sandbox.options import RunOptions, chosen
from rebut.web.context import Notice, PageRequest
from rebut.web.roster import consented


def review(request: PageRequest) -> None:
    what, since = request.text("what"), request.text("since").strip()
    selector = Selector(uncommitted=what == "uncommitted", staged=what == "staged")
    if since:
        setattr(selector, "range" if ".." in since else "base", since)
    options = Options(
        selector=selector, why=request.text("why").strip() or None, profile=request.text("profile") or "quick"
    )
    options.reviewers, options.allow = request.fields.getlist("reviewer"), consented(request)
    options.retry, options.new = bool(request.text("retry")), bool(request.text("new"))
    options.run = _run(request)
    options.test_command = (options.run and request.text("test-command").strip()) or None
    options.lang, options.again = request.page.lang, _command(request.ws, options)
    request.page.begin(Message("page.reviewing"), partial(_review, options))


def rule(request: PageRequest) -> None:
    name, why, status = request.text("id"), request.text("why"), cast(Status, _one_of(Status, request.text("status")))
    evidence = [place.strip() for place in request.text("evidence").split("\n") if place.strip()]
    options = Options(again=rerun_command(request.ws, ["rule", name, status], {"why": why, "evidence": evidence}))
    options.allow = consented(request)
    answer = partial(record_answer, name=name, status=status, why=why, evidence=evidence, options=options)
    request.page.begin(Message("page.ruling"), partial(_rule, answer, request.text("review")))


def waive(request: PageRequest) -> Notice:
    record_waiver(request.ws, request.text("id"), request.text("why"))
    if request.text("id").startswith("F-") and request.text("review"):
        show_answer_in(request.ws, request.text("review"), request.text("id"))
    return Notice(labelled(Message("heading.waived"), request.text("id")))


def decide(request: PageRequest) -> Notice:
    choice = cast(Choice, _one_of(Choice, request.text("choice")))
    back_to = request.number("round") if choice == "rollback" else None
    record_decision(request.ws, choice, back_to, request.text("why"), request.text("review"))
    return Notice(Message("page.decision-recorded"))


def _review(options: Options, ws: Workspace, progress: Progress) -> Notice:
    return Notice(outline.headline(pipeline.review(ws, options, progress)))


def _rule(answer: Callable[..., Ruled], review: str, ws: Workspace, progress: Progress) -> Notice:
    ruled = answer(ws, progress=progress)
    if ruled.outcome in ("waiting", "inconclusive"):
        unallowed = any(call.outcome == "not_allowed" for call in ruled.calls)
        reason = sentences([ruled.reason, Message("page.rule-with-consent") if unallowed else ""])
        return Notice(reason, ruled.next if ruled.outcome == "waiting" else (), failed=True)
    show_answer_in(ws, review, ruled.finding.id)
    return Notice(ruled.reason)


def _run(request: PageRequest) -> RunOptions | None:
    """As on the command line, code has to run only where the user has asked for that, or has said how."""
    given, box = request.page.run, request.text("run")
    if not box:
        return None
    is_asked = box == "asked" or bool(request.text("test-command").strip() or given.python or given.mounts)
    return chosen(is_asked or None, given, is_own=True) or given


def _one_of(kind: object, text: str) -> str:
    if text not in get_args(kind):
        raise UserError(Message("page.unknown-choice", text=text, choices=get_args(kind)))
    return text


def _command(ws: Workspace, options: Options) -> str:
    selector, run = options.selector, options.run
    given = {
        "uncommitted": selector.uncommitted,
        "staged": selector.staged,
        "run": bool(run and run.required),
        "no_run": not run,
        "base": selector.base,
        "range": selector.range,
        "why": options.why,
        "profile": None if options.profile == "quick" else options.profile,
        "reviewer": options.reviewers,
        "test_command": options.test_command,
        "python": run and run.python,
        "mount": run and run.mounts,
    }
    return rerun_command(ws, ["review"], given)
