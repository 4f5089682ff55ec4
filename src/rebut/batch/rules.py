"""Which items may run, and whose edits stand. No I/O."""

from collections.abc import Mapping, Sequence
from typing import Literal

from rebut.batch.records import Entry, Item, Result, Spec, Spend, Switches
from rebut.core.plain import digest

Stage = Literal[
    "sampling", "sample_failed", "asking", "running", "waiting", "paused", "budget_spent", "finished", "closed"
]


def arranged(items: Sequence[Item], *, edits: bool, oracle: bool) -> list[Item]:
    """Numbered by falling risk. Items in one lane run in turn: edits that share a file, or with no `oracle`, all."""
    ordered = sorted(items, key=lambda item: (-item.risk, item.files, str(item.title)))
    first = list(range(len(ordered)))

    def root(index: int) -> int:
        while first[index] != index:
            first[index] = first[first[index]]
            index = first[index]
        return index

    owners: dict[str, int] = {}
    for index, item in enumerate(ordered if edits else []):
        for path in item.files if oracle else [""]:
            low, high = sorted((root(owners.setdefault(path, index)), root(index)))
            first[high] = low
    shared = {root(index) for index in range(len(ordered)) if root(index) != index}
    for index, item in enumerate(ordered):
        item.number, item.lane = index + 1, root(index) + 1 if root(index) in shared else 0
    return ordered


def samples(spec: Spec, entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if not entry.dropped][: spec.samples]


def due_samples(spec: Spec, switches: Switches, entries: Sequence[Entry]) -> list[Entry]:
    """Under a budget, one goes alone until it is known what an item takes."""
    due = [entry for entry in samples(spec, entries) if entry.is_open]
    return due[:1] if switches.budget and not usual_spend(entries).tokens else due


def heads(entries: Sequence[Entry]) -> list[Entry]:
    """The open items that wait for no other in their lane."""
    firsts: dict[int, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.place != "running"):
        if entry.is_open:
            firsts.setdefault(entry.item.lane or -entry.item.number, entry)
    return list(firsts.values())


def ready(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in heads(entries) if entry.status == "queued"]


def standing_edits(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Those that apply one after another, and those that began from a file which is no longer so."""
    edits = Edits()
    return edits.add(entries), edits.clashing


class Edits:
    """Edits as they are laid on one another."""

    def __init__(self) -> None:
        self._blobs: dict[str, str | None] = {}
        self.clashing: list[Entry] = []

    def add(self, entries: Sequence[Entry]) -> list[Entry]:
        """Returns those that apply."""
        kept: list[Entry] = []
        for entry in sorted(entries, key=lambda entry: (entry.turn, entry.item.number)):
            if entry.result and entry.result.blobs:
                fits = _fits(entry.result, self._blobs) and not any(_builds_on(entry, other) for other in self.clashing)
                (kept if fits else self.clashing).append(entry)
                self._blobs |= {path: after for path, (_, after) in entry.result.blobs.items() if fits}
        return kept


def fingerprint(blobs: Mapping[str, Sequence[str | None]]) -> str:
    """Of an edited tree, from each path's blob in the batch's tree and in that one."""
    return digest({path: after for path, (before, after) in blobs.items() if before != after})


def is_reviewed(entries: Sequence[Entry]) -> bool:
    """Whether the tree that the standing edits make together is one whose review passed."""
    blobs: dict[str, list[str | None]] = {}
    for result in (entry.result for entry in standing_edits(entries)[0] if entry.result):
        blobs |= {path: [blobs.get(path, pair)[0], pair[1]] for path, pair in result.blobs.items()}
    return not blobs or fingerprint(blobs) in (entry.result.reviewed for entry in entries if entry.result)


def _fits(result: Result, edited: dict[str, str | None]) -> bool:
    return all(
        edited[path] == before if path in edited else path not in result.inherited
        for path, (before, _) in result.blobs.items()
    )


def _builds_on(entry: Entry, other: Entry) -> bool:
    return bool(entry.item.lane) and entry.item.lane == other.item.lane and not entry.turn


def to_redo(entries: Sequence[Entry]) -> list[Entry]:
    """The first edit that clashes, with those that were made on top of it."""
    due = [entry for entry in standing_edits(entries)[1] if not entry.turn]
    return due[:1] + [entry for entry in due[1:] if _builds_on(entry, due[0])]


def to_retry(switches: Switches, entries: Sequence[Entry]) -> list[Entry]:
    """The failed and blocked items. A sample that was narrowed away does not come back while its successor is due."""
    unsolved = [entry for entry in entries if entry.status in ("failed", "blocked")]
    sampling = not switches.opened and any(entry.is_open for entry in entries)
    return (sampling and [entry for entry in unsolved if not entry.dropped]) or unsolved


def usual_spend(entries: Sequence[Entry]) -> Spend:
    spends = [entry.result.spend for entry in entries if entry.result and entry.status in ("done", "blocked")]
    return scaled(sum(spends, Spend()), 1 / max(1, len(spends)))


def scaled(spend: Spend, factor: float) -> Spend:
    cost = None if spend.cost is None else round(spend.cost * factor, 6)
    return Spend(
        round(spend.tokens * factor), spend.estimated, cost, round(spend.seconds * factor, 3), spend.partly_priced
    )


def stage_of(spec: Spec, switches: Switches, entries: Sequence[Entry]) -> Stage:
    statuses = {entry.status for entry in entries}
    tried = [] if switches.opened else samples(spec, entries)
    if switches.closed:
        return "closed"
    if not any(entry.is_open for entry in entries) and not to_redo(entries):
        return "finished"
    if switches.paused:
        return "paused"
    if _went_wrong(spec, tried):
        return "sample_failed"
    going: Stage = "sampling" if any(entry.is_open for entry in tried) else "running"
    if "running" in statuses:
        return going
    waiting = sum(entry.status == "waiting" for entry in entries)
    due = due_samples(spec, switches, entries) if going == "sampling" else entries
    if waiting and not (ready(due) and switches.affords(waiting + 1)):
        return "waiting"
    if going == "running" and not switches.accepted and any(entry.is_open and not entry.turn for entry in entries):
        return "asking"
    return going if switches.affords(1) else "budget_spent"


def _went_wrong(spec: Spec, tried: Sequence[Entry]) -> bool:
    """A thread that needs a person does not count as a failed sample."""
    statuses = {entry.status for entry in tried}
    return "failed" in statuses or (statuses == {"blocked"} and spec.kind != "comments")
