"""Take items from the batch's queue, and keep watch for workers that are lost."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing.pool import ThreadPool
from typing import Any

from rebut.batch import audit, comments, edits, records
from rebut.batch.admission import admit, admit_next
from rebut.batch.board import ITEM, Board
from rebut.batch.context import BatchContext
from rebut.batch.library import APP, DBOS, JSON, VERSION, engine_options
from rebut.batch.records import Entry, Result, Spend
from rebut.batch.rules import Stage
from rebut.core.errors import UserError, explained
from rebut.core.finding import HOST
from rebut.core.plain import stored
from rebut.core.text import one_line
from rebut.messages import Message, Text

_TICK, _IDLE = 0.1, 1.0
_MOST_LOSSES, _SAME_FAILURES = 4, 5
_EDITS = {"failures": edits.mend, "migration": edits.migrate, "comments": comments.respond}


class Worker:
    def __init__(self, board: Board, batch: BatchContext) -> None:
        self.board, self.batch, self.name = board, batch, os.urandom(4).hex()
        self.own = records.Worker(sandbox=batch.check())
        self.trouble: Text = ""
        """Why this worker can do no more."""
        self.awaited: set[str] = set()
        self._busy: set[str] = set()
        self._ended: dict[str, records.Item] = {}
        """By key, the items that have ended, and that the next of their lane may follow."""
        self._lane_tree = cache(partial(edits.LaneTree, board, batch.ws.repo))
        self._failures: list[Text] = []
        self._leaving, self._lock = threading.Event(), threading.Lock()

    def work(self, until: Callable[[Stage], bool], tick: Callable[[], None]) -> None:
        board, watched = self.board, time.monotonic()
        with board.database.lock(f"worker {self.name}"), self._listening():
            board.report(self.name, self.own)
            board.switch(stopped="")
            while not (self.trouble and not self._busy):
                running = board.running()
                for key in [key for key in list(self._ended) if key not in running]:
                    admit_next(board, self._ended.pop(key))
                if time.monotonic() - watched > _IDLE:
                    watched = time.monotonic()
                    self._recover(set(running.values()))
                if not running and not (board.has_queued() and board.is_open()) and not board.running():
                    stage = admit(board)
                    if until(stage) and not board.running():
                        return
                    time.sleep(0 if stage in ("sampling", "running") else _IDLE)
                tick()
                time.sleep(_TICK)

    def _recover(self, workers: set[str]) -> None:
        lost = [name for name in workers if not self.board.is_alive(name)]
        if self.name in lost:
            raise UserError(Message("worker.connection-lost"))
        if lost:
            # Unlike `resume_workflows`, this leaves alone an item that another worker has taken meanwhile.
            DBOS.recover_workflows(lost)

    @contextmanager
    def _listening(self) -> Iterator[None]:
        config: Any = {"name": APP, "application_version": VERSION, "executor_id": self.name, "serializer": JSON}
        config |= {"system_database_url": self.board.database.url, "enable_otlp": False, "run_migrations": False}
        config |= {"db_engine_kwargs": engine_options(self._leaving)}
        DBOS(config=config | {"notification_listener_polling_interval_sec": 0.2})
        # This pool's threads are daemons, so Ctrl-C does not wait for a slow model.
        with ThreadPool(records.MOST_JOBS) as pool:

            @DBOS.workflow(name=ITEM, max_recovery_attempts=_MOST_LOSSES)
            def item(record: object) -> object:
                taken = pool.apply_async(self._take, (DBOS.workflow_id,))
                while not taken.ready() and not self._leaving.is_set():
                    taken.wait(_TICK)
                return stored(taken.get() if not self._leaving.is_set() else Result("put_off"))

            try:
                DBOS.listen_queues([self.board.queue])
                DBOS.launch()
                yield
            finally:
                self._leaving.set()
                DBOS.destroy(destroy_registry=True)

    def _take(self, key: str) -> Result:
        if self.trouble:
            # Keeps its place taken, so that no further item is handed to this worker.
            self._leaving.wait()
            return Result("put_off")
        self._busy.add(key)
        try:
            (entry,) = self.board.entries(key=key)
            if not self._may_start(entry):
                return Result("put_off")
            result, new = _run_item(self.batch, entry, self._tree_for)
            with self._lock:
                self.own.spend += new
                self.board.report(self.name, self.own)
                self._note(entry, result)
            return result
        except Exception as error:
            self.trouble = Message("worker.stopped-at", number=_number(key), cause=explained(error)).altered(
                self.board.database.hide
            )
            return Result("put_off")
        finally:
            self._busy.discard(key)

    def _tree_for(self, entry: Entry) -> str:
        spec, item = self.batch.spec, entry.item
        # A thread's edit is reviewed on top of all the others, also when it is tried again after them.
        if entry.turn or spec.kind == "comments":
            return edits.combined(self.batch.ws.repo, spec.tree, self.board.entries())
        return self._lane_tree(item.lane).before(item.number) if item.lane else spec.tree

    def _may_start(self, entry: Entry) -> bool:
        switches = self.board.switches()
        if entry.dropped or switches.paused or switches.closed:
            return False
        if switches.host_only and self.batch.options.reviewers != [HOST]:
            raise UserError(Message("worker.host-only"))
        if switches.budget is None:
            return True
        # Those that are under way, or with the host, have not been counted yet.
        ahead = [key for key in {*self.board.running(), *self.awaited} if _number(key) < entry.item.number]
        if self.board.switches().affords(len(ahead) + 1):
            return True
        self.board.set_flow(0, switches.rate)
        return False

    def _note(self, entry: Entry, result: Result) -> None:
        board = self.board
        if result.status == "put_off":
            self.trouble = result.reason
        elif result.status == "waiting":
            self.awaited.add(entry.key)
        elif entry.item.lane:
            self._ended[entry.key] = entry.item
        self._failures = [*self._failures, result.reason][-_SAME_FAILURES:] if result.status == "failed" else []
        repeats = self._failures.count(result.reason) == _SAME_FAILURES
        if repeats:
            self._failures = []
            board.switch(
                paused=Message("worker.repeated-failure", n=_SAME_FAILURES, reason=result.reason).altered(one_line)
            )
        if repeats or (result.status == "failed" and not board.switches().opened):
            board.set_flow(0, None)


def _number(key: str) -> int:
    return int(key.rpartition("/")[2])


def _run_item(batch: BatchContext, entry: Entry, tree_for: Callable[[Entry], str]) -> tuple[Result, Spend]:
    """The item's result, and what was newly spent on it."""
    began, kind = time.time(), batch.spec.kind
    if kind == "audit":
        result, context = audit.audit(batch, entry.item)
    else:
        with batch.at(tree_for(entry)) as context:
            result = _EDITS[kind](context, entry.item)
    calls = context.models.calls
    result.spend, new = batch.spent(calls, began, ended=result.status not in ("waiting", "put_off"))
    if result.status == "waiting":
        batch.ws.calls.set_awaited(entry.key, [call.id for call in calls if call.outcome == "waiting"])
    return result, new
