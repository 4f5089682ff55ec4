"""Fix selected findings, read the patch, and then apply it."""

from functools import partial

from rebut.core.errors import UserError
from rebut.core.progress import Progress
from rebut.fix import application, pipeline
from rebut.messages import Message
from rebut.project.rerun import rerun_command
from rebut.project.workspace import Workspace
from rebut.review.options import Options
from rebut.review.status import is_running
from rebut.web.context import Notice, PageRequest
from rebut.web.roster import consented


def fix(request: PageRequest) -> None:
    ids, hint = request.fields.getlist("finding"), request.text("hint").strip()
    if not ids:
        raise UserError(Message("page.nothing-selected"))
    current = application.latest(request.ws, request.text("round"))
    application.refuse_if_edited(request.ws, current, ids)
    options = Options(reviewers=request.fields.getlist("reviewer"), allow=consented(request), run=request.page.run)
    options.retry = bool(request.text("retry"))
    options.again = rerun_command(request.ws, ["fix", *ids], {"reviewer": options.reviewers, "hint": hint or None})
    request.page.begin(Message("page.fixing"), partial(_fix, options, ids, hint, current.review))


def apply(request: PageRequest) -> Notice:
    """Not in a worker: it is quick, and must not be cancelled half-way."""
    if is_running(request.ws):
        raise UserError(Message("page.review-running"))
    repair = application.apply_kept(request.ws, request.text("round"), request.text("tree"))
    if not repair.applied:
        raise UserError(repair.reasons[-1])
    return Notice(Message("page.fix-in-files", ids=repair.findings))


def discard(request: PageRequest) -> None:
    for current in request.ws.reviews.rounds(id=request.text("round")):
        application.keep(request.ws, current, None)


def _fix(options: Options, ids: list[str], hint: str, review: str, ws: Workspace, progress: Progress) -> Notice:
    return Notice(pipeline.fix(ws, options, ids, hint=hint, review=review, progress=progress).reasons[0])
