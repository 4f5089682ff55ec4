"""The review panel."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rebut.core.errors import UserError
from rebut.core.profiles import PROFILES
from rebut.core.report import Report
from rebut.core.rounds import ASIDE, Round
from rebut.core.verdict import blockers
from rebut.gate import breaker
from rebut.git.tree import decode
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.report import outline
from rebut.report.pictures import pictures_in
from rebut.review import records, status
from rebut.review.decide import rollback_of
from rebut.review.excerpts import lines_around
from rebut.sandbox.options import chosen
from rebut.setup import providers
from rebut.store import folders
from rebut.web import controls
from rebut.web.context import PageRequest, View

_AT_ONCE = 8
"""The findings whose code comes with the page. The browser fetches that of the others as they come near."""


def version(ws: Workspace) -> list[object]:
    """It changes whenever the panel would."""
    files = [path for path in (ws.db.path, folders.settings_file(), ws.repo.index) if path and path.exists()]
    return [*(path.stat().st_mtime_ns for path in files), records.work_now(ws), status.is_running(ws)]


def review(request: PageRequest) -> View:
    ws, named = request.ws, request.text("review") or None
    last = records.last_round(ws, named) if named else status.round_here(ws)
    again, runs_unasked = last.again if last else "", bool(chosen(None, request.page.run, is_own=True))
    values: dict[str, Any] = {
        "report": None,
        "unended": last and not last.report,
        "named": named,
        "running": status.is_running(ws) or bool(request.page.running),
        "has_history": bool(ws.reviews.last_thread()),
        "profiles": list(PROFILES),
        "providers": [],
        "form": controls.fields_of(again, runs_unasked=runs_unasked),
        "left_out": controls.lacking(again),
        "divided": partial(controls.divided, again=again, runs_unasked=runs_unasked),
    }
    with suppress(UserError):
        # Starting a review then says what is wrong with the settings.
        values["providers"] = providers.standings(ws)
    if last and (current := _asked_for(ws, last, request.number("round"))):
        report = status.report_now(ws, current)
        values |= _evidence(ws, current, report) | {"is_earlier": bool(last.report) and current.id != last.id}
        values["answerable"] = not (current.thread.startswith(ASIDE) or values["is_earlier"])
        values["uncovered"] = [] if named else status.beyond(ws, current, report)
    return View("review.html", values)


def code(request: PageRequest) -> View:
    current = request.ws.reviews.last_round(id=request.text("round"))
    if not current or not current.report:
        raise UserError(Message("page.no-such-round"))
    wanted = [finding for finding in current.report.findings if finding.id in request.fields.getlist("finding")]
    return View("code.html", {"findings": wanted, "code": lines_around(request.ws, current, wanted)})


def patch_file(request: PageRequest) -> Path | None:
    """Of a round's fix or rollback. Only the store says where it lies."""
    if not (current := request.ws.reviews.last_round(id=request.text("round"))):
        return None
    made = current.repair and current.repair.patch_file
    name = made if request.text("of") == "fix" else next((d.patch for d in current.decisions if d.patch), None)
    return Path(name) if name and Path(name).is_file() else None


def _asked_for(ws: Workspace, last: Round, number: int | None) -> Round | None:
    if number is None:
        return last if last.report else next((r for r in ws.reviews.rounds(review=last.review) if r.report), None)
    if found := next((each for each in records.counted_rounds(ws, last.review) if each.number == number), None):
        return found
    raise UserError(Message("page.no-such-round"))


def _evidence(ws: Workspace, current: Round, report: Report) -> dict[str, Any]:
    first = [finding for section in outline.sections(report) for finding in section.findings][:_AT_ONCE]
    rounds = records.counted_rounds(ws, current.review)
    rollbacks = [
        (each.id, decision, rollback_of(ws, decision), ws.mask(decode(Path(decision.patch).read_bytes())))
        for each in rounds
        for decision in each.decisions
        if decision.patch and Path(decision.patch).is_file()
    ]
    return {
        "report": report,
        "current": current,
        "whole": records.with_all_rounds(ws, report),
        "repair": current.repair,
        "rollbacks": rollbacks,
        "blocking": [finding.id for finding in blockers(report.findings, report.fail_on)],
        "replies": records.raw_replies(ws, current),
        "choices": breaker.choices(report) if current.halted else [],
        "pictures": {each.id: f"pictures/{each.id}" for each in pictures_in(report) if ws.pictures.path(each.id)},
        "code": lines_around(ws, current, first),
    }
