"""What the views work with: the project, and the work that was begun from the page."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from starlette.datastructures import QueryParams

from rebut.core.errors import UserError
from rebut.messages import Locale, Message, Text
from rebut.project.jobs import Job, Update
from rebut.project.workspace import Workspace
from rebut.sandbox.options import RunOptions
from rebut.web.worker import Notice as Notice
from rebut.web.worker import Task, Worker

_REFUSAL_SECONDS = 10
_SHOWN_SECONDS = 6


class Activity(NamedTuple):
    name: Text
    updates: list[Update]
    notice: Notice | None


@dataclass
class Page:
    """What the server keeps between requests."""

    folder: Path
    run: RunOptions
    person: bool
    """Whether the page was started at a terminal. An agent could otherwise start one, and waive through it."""
    lang: Locale | None = None
    workers: dict[str, Job[None]] = field(default_factory=dict)
    """By batch."""
    _worker: Worker | None = None
    _notice: tuple[Notice, float] | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def workspace(self) -> Workspace:
        return Workspace(self.folder, person=self.person)

    def begin(self, title: Text, task: Task) -> None:
        """A refusal that comes before any work is raised, so that it shows in the form that was sent."""
        with self._lock:
            if self.running:
                raise UserError(Message("page.busy"))
            self.notify(None)
            self._worker = worker = Worker(title, task, self.folder, self.person, self.notify)
        worker.under_way.wait(_REFUSAL_SECONDS)
        if worker.ended.is_set() and self._notice and (notice := self._notice[0]).failed and not notice.steps:
            self.notify(None)
            raise UserError(notice.text)

    def cancel(self) -> None:
        if worker := self.running:
            worker.cancel()

    @property
    def running(self) -> Worker | None:
        return self._worker if self._worker and not self._worker.ended.is_set() else None

    def notify(self, notice: Notice | None) -> None:
        self._notice = (notice, time.monotonic()) if notice else None

    def activity(self) -> Activity:
        """A success goes by itself; a failure or a command stays until it is dismissed."""
        job, (notice, since) = self.running, self._notice or (None, 0)
        if notice and not (notice.failed or notice.steps) and time.monotonic() - since > _SHOWN_SECONDS:
            notice = None
        latest = {update.who: update for update in job.updates} if job else {}
        return Activity(job.title if job else "", list(latest.values())[-8:], notice)


@dataclass
class PageRequest:
    page: Page
    ws: Workspace
    fields: QueryParams
    """Of the query, or of the form that was sent."""

    def text(self, name: str) -> str:
        return self.fields.get(name, "").replace("\r\n", "\n")

    def number(self, name: str) -> int | None:
        if (text := self.text(name).strip()) and not (text.isdecimal() and len(text) < 19):
            raise UserError(Message("page.not-a-number", text=text))
        return int(text) if text else None


class View(NamedTuple):
    template: str
    values: dict[str, Any]
