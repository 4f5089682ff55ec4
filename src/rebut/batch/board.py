"""One batch as DBOS holds it: a workflow for each item, and one that never runs, whose attributes are the switches."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, TypeVar

from rebut.batch.database import BatchDatabase
from rebut.batch.library import VERSION
from rebut.batch.records import Entry, Item, Result, Spec, Switches, Worker, upgraded
from rebut.core.errors import UserError
from rebut.core.plain import MisfitError, build, plain, stored
from rebut.messages import Message

T = TypeVar("T")

BATCH, ITEM = "rebut-batch", "rebut-item"
_HELD = "rebut-held"
"""No worker listens to this queue."""
_WORKER = "worker:"
_POLL_SECONDS = 0.1


class Board:
    def __init__(self, database: BatchDatabase, batch: str) -> None:
        self.database, self.client, self.id, self.queue = database, database.client, batch, f"rebut-{batch}"
        self._numbers: dict[int, list[int]] = {}

    def exists(self) -> bool:
        return self.database.exists() and bool(self._record(load_input=False))

    def create(self, spec: Spec, items: Sequence[Item], switches: Switches) -> None:
        """All of it or nothing, with every item held."""
        with self.database.engine.begin() as connection:

            def add(name: str, key: str, record: object, **more: Any) -> None:
                options: Any = {"workflow_name": name, "workflow_id": key, "queue_name": _HELD, "app_version": VERSION}
                self.client.enqueue_in_transaction(connection, options | more, stored(record))

            add(BATCH, self.id, spec, attributes=stored(switches))
            for item in items:
                add(ITEM, f"{self.id}/{item.lane}/{item.number}", item, priority=item.number)

    @cached_property
    def spec(self) -> Spec:
        return self._read(Spec, _argument(self._record(load_input=True)[0]))

    @property
    def created(self) -> float:
        return float(self._record(load_input=False)[0].created_at or 0) / 1000

    def switches(self) -> Switches:
        saved = self._record(load_input=False)[0].attributes or {}
        workers = {key.removeprefix(_WORKER): value for key, value in saved.items() if key.startswith(_WORKER)}
        own = {key: value for key, value in saved.items() if not key.startswith(_WORKER)}
        return self._read(Switches, own | {"workers": workers})

    def switch(self, **values: object) -> None:
        self.client.update_workflow_attributes(self.id, stored(values), merge=True)

    def report(self, name: str, worker: Worker) -> None:
        """Each worker writes only its own key, so no count is lost."""
        self.switch(**{_WORKER + name: plain(worker)})

    def entries(self, lane: int | None = None, key: str | None = None) -> list[Entry]:
        prefix = f"{self.id}/" if lane is None else f"{self.id}/{lane}/"
        rows = self.client.list_workflows(**({"workflow_ids": [key]} if key else {"workflow_id_prefix": prefix}))
        return sorted(map(self._entry, rows), key=lambda entry: entry.item.number)

    def numbers_in(self, lane: int) -> list[int]:
        """Of its items, in order. They never change."""
        if lane not in self._numbers:
            prefix = f"{self.id}/{lane}/"
            rows = self.client.list_workflows(workflow_id_prefix=prefix, load_input=False, load_output=False)
            self._numbers[lane] = sorted(int(row.workflow_id.removeprefix(prefix)) for row in rows)
        return self._numbers[lane]

    def numbered(self, lane: int, numbers: Sequence[int]) -> list[Entry]:
        keys = [f"{self.id}/{lane}/{number}" for number in numbers]
        pages = (self.client.list_workflows(workflow_ids=keys[at : at + 500]) for at in range(0, len(keys), 500))
        return sorted((self._entry(row) for rows in pages for row in rows), key=lambda entry: entry.item.number)

    def is_under_way(self, lane: int) -> bool:
        """Whether an item of the lane is on the queue, or running."""
        rows = self.client.list_workflows(
            queue_name=self.queue,
            status=["ENQUEUED", "PENDING"],
            workflow_id_prefix=f"{self.id}/{lane}/",
            limit=1,
            load_input=False,
            load_output=False,
        )
        return bool(rows)

    def running(self) -> dict[str, str]:
        """The worker of each item that is under way."""
        return {row.workflow_id: row.executor_id or "" for row in self._in_queue("PENDING")}

    def has_queued(self) -> bool:
        return bool(self._in_queue("ENQUEUED", 1))

    def is_open(self) -> bool:
        queue = self.client.retrieve_queue(self.queue)
        return bool(queue and queue.worker_concurrency)

    def set_flow(self, jobs: int, rate: int | None) -> None:
        """With 0 jobs, no worker takes an item."""
        limiter: Any = {"limit": rate, "period": 60} if rate else None
        self.client.register_queue(
            self.queue, worker_concurrency=jobs, limiter=limiter, polling_interval_sec=_POLL_SECONDS
        )

    def enqueue(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            if entry.place == "ended":
                self.client.rewind_workflow(entry.key, queue_name=self.queue)
        self._move([entry.key for entry in entries if entry.place == "held"], self.queue)

    def hold(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            if entry.place == "ended":
                self.client.rewind_workflow(entry.key, queue_name=_HELD)
        self._move([entry.key for entry in entries if entry.place == "queued"], _HELD)

    def put_last(self, redone: Sequence[Entry], entries: Sequence[Entry]) -> None:
        """Hold these, to be done again in this order, on top of all other edits."""
        self.hold(redone)
        for turn, entry in enumerate(redone, max(entry.turn for entry in entries) + 1):
            self.mark(entry, turn=turn)

    def mark(self, entry: Entry, **values: object) -> None:
        self.client.update_workflow_attributes(entry.key, values, merge=True)

    def is_alive(self, worker: str) -> bool:
        return self.database.is_locked(f"worker {worker}")

    def _move(self, keys: list[str], queue: str) -> None:
        for start in range(0, len(keys), 500):
            self.client.resume_workflows(keys[start : start + 500], queue_name=queue)

    def _record(self, *, load_input: bool) -> list[Any]:
        return self.client.list_workflows(workflow_ids=[self.id], name=BATCH, load_input=load_input, load_output=False)

    def _in_queue(self, status: str, limit: int | None = None) -> list[Any]:
        return self.client.list_workflows(
            queue_name=self.queue, status=status, limit=limit, load_input=False, load_output=False
        )

    def _entry(self, row: Any) -> Entry:
        place: Literal["held", "queued", "running", "ended"] = "ended"
        result = None
        if row.status == "ENQUEUED":
            place = "held" if row.queue_name == _HELD else "queued"
        elif row.status == "PENDING":
            place = "running"
        elif row.status == "SUCCESS":
            result = self._read(Result, row.output)
        else:
            lost = row.status == "MAX_RECOVERY_ATTEMPTS_EXCEEDED"
            result = Result(
                "failed", Message("worker.all-lost") if lost else Message("worker.ended-as", status=row.status)
            )
        marks = row.attributes or {}
        entry = Entry(row.workflow_id, self._read(Item, _argument(row)), place, result, row.executor_id or "")
        entry.dropped, entry.turn = bool(marks.get("dropped")), int(marks.get("turn", 0))
        return entry

    def _read(self, kind: type[T], data: object) -> T:
        try:
            return build(kind, upgraded(data))
        except MisfitError:
            raise UserError(Message("worker.unreadable-record", batch=self.id)) from None


def batches_in(database: BatchDatabase) -> list[tuple[int, str]]:
    """When each was made, and its id."""
    rows = database.client.list_workflows(name=BATCH, load_input=False, load_output=False) if database.exists() else []
    return [(row.created_at or 0, row.workflow_id) for row in rows]


def _argument(row: Any) -> object:
    return row.input["args"][0] if isinstance(row.input, dict) and row.input.get("args") else None
