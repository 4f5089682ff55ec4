"""Hand DBOS the items that the rules let run. It may be called by anyone, at any time, and again."""

from bisect import bisect_right
from itertools import islice

from rebut.batch import rules
from rebut.batch.board import Board
from rebut.batch.records import Item


def admit(board: Board) -> rules.Stage:
    with board.database.lock(board.id):
        switches, entries = board.switches(), board.entries()
        if (each := rules.usual_spend(entries).tokens) != switches.each:
            switches.each = each
            board.switch(each=each)
        stage = rules.stage_of(board.spec, switches, entries)
        if stage == "running" and switches.accepted and not switches.opened:
            board.switch(opened=True)
        if stage == "sampling":
            board.enqueue(rules.ready(rules.due_samples(board.spec, switches, entries)))
        elif stage == "running" and not any(entry.is_open for entry in entries):
            redone = rules.to_redo(entries)
            board.put_last(redone, entries)
            board.enqueue(board.entries(key=redone[0].key))
        elif stage == "running":
            board.enqueue([entry for entry in rules.ready(entries) if switches.accepted or entry.turn])
        board.set_flow(switches.jobs if stage in ("sampling", "running") else 0, switches.rate)
        return stage


def admit_next(board: Board, ended: Item) -> None:
    """The open item that follows in its lane, without reading all the others. An earlier one is left to `admit`."""
    lane, numbers = ended.lane, board.numbers_in(ended.lane)
    with board.database.lock(board.id):
        if board.switches().opened and not board.is_under_way(lane):
            later = (
                entry for n in numbers[bisect_right(numbers, ended.number) :] for entry in board.numbered(lane, [n])
            )
            board.enqueue(rules.ready(list(islice((entry for entry in later if entry.is_open), 1))))
