"""Look at batches and steer them, from any process and with no terminal.

These only change what may run. Items are run by a process of `rebut batch`: where `BatchState.workers` is 0, start
`rebut batch resume ID`. `batch` is an id, or None for the last one. `database` is needed only for a PostgreSQL address
that this machine has not used, or for its password. All raise `UserError`, as when the extra `batch` is missing.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from rebut.batch import rules
from rebut.batch.notes import ID, Note, folder_of, notes, remember
from rebut.batch.records import Entry, Switches
from rebut.batch.selection import selected
from rebut.batch.state import BatchState, state_of
from rebut.core.errors import UserError
from rebut.messages import Message, Text
from rebut.project.workspace import Workspace

if TYPE_CHECKING:
    from rebut.batch.board import Board


def list_batches(ws: Workspace, *, database: str | None = None) -> list[BatchState]:
    """The one last worked on comes first. Those in a PostgreSQL that cannot be reached are left out."""
    if database:
        return [batch_state(ws, batch, database=database) for batch in _ids_in(ws, database)]
    states = []
    for batch, note in known(ws).items():
        with suppress(*[UserError] * bool(note.database)):
            states.append(batch_state(ws, batch))
    return states


def known(ws: Workspace) -> dict[str, Note]:
    """The notes, except those of batches whose SQLite file has been moved away."""
    noted = notes(ws)
    local = [] if all(note.database for note in noted.values()) else _ids_in(ws, None)
    return {batch: note for batch, note in noted.items() if note.database or batch in local}


def batch_state(ws: Workspace, batch: str | None, *, database: str | None = None) -> BatchState:
    with opened(ws, batch, database) as board:
        return state_of(board)


def pause(ws: Workspace, batch: str | None, *, database: str | None = None) -> BatchState:
    """Items that are under way are finished."""
    with _changing(ws, batch, database) as board:
        board.switch(paused=Message("batch-state.paused"))
    return batch_state(ws, board.id, database=database)


def resume(ws: Workspace, batch: str | None, *, retry: bool = False, database: str | None = None) -> BatchState:
    """With `retry`, failed and blocked items are run once more."""
    with _changing(ws, batch, database) as board:
        board.switch(paused="", stopped="")
        entries = board.entries()
        unsolved = rules.to_retry(board.switches(), entries) if retry else []
        for entry in unsolved:
            board.mark(entry, dropped=False)
        if any(entry.turn for entry in entries):
            # A redone edit lies on top of all the others, so nothing can go under it any more.
            board.put_last(unsolved, entries)
        else:
            board.hold(unsolved)
    return batch_state(ws, board.id, database=database)


def narrow(ws: Workspace, batch: str | None, keep: Sequence[str], *, database: str | None = None) -> BatchState:
    """Of the items that are left, keep those named by numbers, ranges, or patterns as in `.gitignore`."""
    with _changing(ws, batch, database) as board:
        entries = board.entries()
        kept = selected([entry.item for entry in entries], keep)
        if not any(entry.status not in ("done", "skipped") and entry.item.number in kept for entry in entries):
            raise UserError(Message("batch.no-item-matches"))
        board.set_flow(0, None)
        # A failed sample that is dropped makes way for another. An item under way is finished, unless its worker dies.
        dropped = [e for e in board.entries() if e.item.number not in kept and e.status != "done"]
        for entry in dropped:
            board.mark(entry, dropped=True)
        board.hold([entry for entry in dropped if entry.place == "queued"])
        _forget_requests(ws, dropped)
    return batch_state(ws, board.id, database=database)


def raise_budget(ws: Workspace, batch: str | None, tokens: int, *, database: str | None = None) -> BatchState:
    """`tokens` is the new total."""
    with _changing(ws, batch, database) as board:
        note = notes(ws).get(board.id, Note())
        require_payer(ws, note, Message("batch.raise-budget"))
        if (budget := board.switches().budget) is not None and tokens <= budget:
            raise UserError(Message("batch.budget-not-larger", budget=budget))
        require_above_spent(board.switches(), tokens)
        board.switch(budget=tokens, host_only=note.is_free)
    return batch_state(ws, board.id, database=database)


def accept(ws: Workspace, batch: str | None, *, database: str | None = None) -> BatchState:
    """Agree to the projected cost. The rest still runs only if the samples succeed."""
    with _changing(ws, batch, database) as board:
        note = notes(ws).get(board.id, Note())
        require_payer(ws, note, Message("batch.accept-cost"))
        board.switch(accepted=True, host_only=note.is_free)
    return batch_state(ws, board.id, database=database)


def close(ws: Workspace, batch: str | None, *, database: str | None = None) -> BatchState:
    """What is done is kept, and what has not begun is skipped."""
    with _changing(ws, batch, database, closed_too=True) as board:
        board.switch(closed=True)
        _forget_requests(ws, board.entries())
    return batch_state(ws, board.id, database=database)


def require_above_spent(switches: Switches, budget: int) -> None:
    if budget <= (spent := switches.spend.tokens):
        raise UserError(Message("batch.budget-already-spent", spent=spent))


def require_payer(ws: Workspace, note: Note, what: Text) -> None:
    if not note.is_free:
        ws.require_person(what)


def assign(ws: Workspace, board: "Board", note: Note) -> None:
    """Remember who works on it from now on."""
    switches = board.switches()
    if switches.host_only and not switches.closed and not note.is_free:
        ws.require_person(Message("batch.switch-from-host"))
        board.switch(host_only=False)
    remember(ws, board.id, note)


@contextmanager
def opened(ws: Workspace, batch: str | None, database: str | None) -> Iterator["Board"]:
    from rebut.batch.board import Board
    from rebut.batch.database import connected

    batch = batch or next(iter(_ids_in(ws, database) if database else known(ws)), None)
    if batch is None:
        raise UserError(Message("batch.none-yet"))
    with connected(folder_of(ws), database or notes(ws).get(batch, Note()).database) as place:
        board = Board(place, batch)
        if not ID.fullmatch(batch) or not board.exists():
            raise UserError(Message("batch.unknown", id=batch))
        yield board


@contextmanager
def _changing(ws: Workspace, batch: str | None, database: str | None, *, closed_too: bool = False) -> Iterator["Board"]:
    from rebut.batch.admission import admit

    with opened(ws, batch, database) as board:
        with board.database.lock(board.id):
            if board.switches().closed and not closed_too:
                raise UserError(Message("batch.closed", id=board.id))
            yield board
        admit(board)


def _ids_in(ws: Workspace, database: str | None) -> list[str]:
    from rebut.batch.board import batches_in
    from rebut.batch.database import connected

    with connected(folder_of(ws), database) as place:
        return [batch for _, batch in sorted(batches_in(place), reverse=True)]


def _forget_requests(ws: Workspace, entries: Sequence[Entry]) -> None:
    for entry in entries:
        if entry.result and entry.result.status == "waiting":
            ws.calls.set_awaited(entry.key, [])
