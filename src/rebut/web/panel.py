"""The review panel."""

from contextlib import suppress
from typing import Any

from rebut.core.errors import UserError
from rebut.core.profiles import PROFILES
from rebut.core.rounds import ASIDE, Round
from rebut.gate import breaker
from rebut.messages import Message
from rebut.project.rerun import options_in
from rebut.project.workspace import Workspace
from rebut.report import outline
from rebut.report.pictures import pictures_in
from rebut.review import records
from rebut.review.excerpts import lines_around
from rebut.review.status import is_running
from rebut.sandbox.options import chosen
from rebut.setup import providers
from rebut.store import folders
from rebut.web.context import PageRequest, View

_AT_ONCE = 8
"""The findings whose code comes with the page. The browser fetches that of the others as they come near."""
_LISTED = 40
_IN_THE_FORM = ("--uncommitted", "--staged", "--base", "--range", "--why", "--profile", "--reviewer", "--run")
_NOT_LOST = (*_IN_THE_FORM, "--no-run", "--test-command", "--allow", "--format", "--lang")


def version(ws: Workspace) -> list[object]:
    """It changes whenever the panel would."""
    files = [path for path in (ws.db.path, folders.settings_file(), ws.repo.index) if path and path.exists()]
    return [*(path.stat().st_mtime_ns for path in files), records.work_now(ws), is_running(ws)]


def review(request: PageRequest) -> View:
    ws, named = request.ws, request.text("review") or None
    values: dict[str, Any] = {"report": None, "unended": None, "named": named, "profiles": list(PROFILES)}
    values |= {"running": is_running(ws), "answerable": True, "providers": [], "again": {}, "left_out": []}
    values["runs_unasked"] = bool(chosen(None, request.page.run, is_own=True))
    with suppress(UserError):
        # Starting a review then says what is wrong with the settings.
        values["providers"] = providers.standings(ws)
    if not named and not ws.reviews.last_thread():
        return View("review.html", values)
    last = (None if named else records.halt_here(ws)) or records.last_round(ws, named)
    values |= {"unended": None if last.report else last, "again": options_in(last.again)}
    values["left_out"] = [word for word in values["again"] if word.startswith("--") and word not in _NOT_LOST]
    current = last if last.report else next((r for r in ws.reviews.rounds(review=last.review) if r.report), None)
    offer = request.page.offer
    values["repair"] = repair = offer.repair if offer and current and offer.round == current.id else None
    if current and (not named or (repair and repair.applied)):
        current = records.after_fix(ws, current)
    if current:
        values["answerable"] = not current.thread.startswith(ASIDE)
        report = records.current_report(ws, current)
        first = [finding for section in outline.sections(report) for finding in section.findings][:_AT_ONCE]
        values |= {"report": report, "current": current, "replies": records.raw_replies(ws, current)}
        values["choices"] = breaker.choices(report) if current.halted else []
        values["pictures"] = {p.id: f"pictures/{p.id}" for p in pictures_in(report) if ws.pictures.path(p.id)}
        values["code"] = lines_around(ws, current, first)
    return View("review.html", values)


def code(request: PageRequest) -> View:
    current = request.ws.reviews.last_round(id=request.text("round"))
    if not current or not current.report:
        raise UserError(Message("page.no-such-round"))
    wanted = [finding for finding in current.report.findings if finding.id in request.fields.getlist("finding")]
    return View("code.html", {"findings": wanted, "code": lines_around(request.ws, current, wanted)})


def reviews(request: PageRequest) -> View:
    latest: dict[str, Round] = {}
    for each in request.ws.reviews.rounds(limit=_LISTED):
        latest.setdefault(each.review, each)
    return View("reviews.html", {"rounds": [each for each in latest.values() if each.report]})
