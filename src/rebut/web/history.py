"""Recent reviews, each with its branch, its time and its rounds."""

from ast import literal_eval
from datetime import datetime
from typing import NamedTuple

from rebut.core.rounds import Round
from rebut.git.target import purpose_from
from rebut.review.records import counted_rounds
from rebut.review.status import round_here
from rebut.web.context import PageRequest, View

_LISTED = 60
"""Rounds."""


class Entry(NamedTuple):
    last: Round
    rounds: list[Round]
    time: datetime


def reviews(request: PageRequest) -> View:
    ws, latest = request.ws, dict[str, Round]()
    for each in ws.reviews.rounds(limit=_LISTED):
        if each.report:
            latest.setdefault(each.review, each)
    times, here = ws.reviews.times(), round_here(ws)
    entries = [
        Entry(each, counted_rounds(ws, review), datetime.fromtimestamp(times[each.id]).astimezone())
        for review, each in latest.items()
    ]
    return View("reviews.html", {"entries": entries, "here": here and here.review})


def title_of(current: Round) -> str:
    """The first line of its purpose, unless that only names the branch."""
    purpose = current.purpose or ""
    return "" if purpose == purpose_from(branch_of(current)) else purpose.partition("\n")[0]


def branch_of(current: Round) -> str:
    kind, _, name = current.thread.partition(":")
    return str(literal_eval(name)) if kind == "branch" else ""
