"""Free the disk of one project's old records. Findings, passes, waivers and consents are small, and all stay."""

import json
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from rebut.batch import control
from rebut.batch.notes import folder_of
from rebut.batch.state import state_of
from rebut.core.errors import UserError
from rebut.core.plain import plain
from rebut.core.rounds import ASIDE, Round
from rebut.git.copies import remove
from rebut.git.sweep import sweep
from rebut.messages import Message
from rebut.project.workspace import Workspace
from rebut.sandbox.cache import Cache, discard
from rebut.store import folders
from rebut.store.locks import is_held
from rebut.store.pictures import ID
from rebut.store.retention import Ageing

_OBJECT_ID = re.compile(r"\b(?:[0-9a-f]{40}|[0-9a-f]{64})\b")
_FILES = ("requests/*", "patches/*", "rollback-*.patch", "index-*", "lfs/objects/*/*/*", "objects/*/tmp_*")


@dataclass
class Pruned:
    days: int
    dry_run: bool
    reviews: list[str] = field(default_factory=list)
    batches: list[str] = field(default_factory=list)
    calls: int = 0
    runs: int = 0
    bytes: dict[str, int] = field(default_factory=dict)
    """Freed in the `store`, the `objects`, the `copies`, other `files` and the `cache`."""
    kept: list[Message] = field(default_factory=list)
    """What is old enough and stays, each with its reason."""


def remove_old(ws: Workspace, days: int, *, dry_run: bool) -> Pruned:
    # The daily caps count today's calls.
    if days < 1:
        raise UserError(Message("prune.too-few-days"))
    locks = (lock for folder in (ws.repo.folder, folder_of(ws)) for lock in folder.glob("locks/*"))
    if any(is_held(lock) for lock in locks):
        raise UserError(Message("prune.busy"))
    before, result = max(0, time.time() - min(days, 100_000) * 86_400), Pruned(days, dry_run)
    ageing = Ageing(ws.db, ws.repo.key, before)
    of_batches = _batches(ws, before, result)
    with ws.db.transaction():
        staying, going = _rounds(ws, ageing, result)
        awaited = ageing.awaited()
        needed = awaited.union(*(each.requests + each.runs for each in staying))
        requests, runs = ageing.requests() - needed, ageing.runs() - needed
        if awaited or of_batches != []:
            # Nothing says which calls and runs a batch, a fix or a discussion will replay when it goes on.
            theirs = {name for each in going for name in each.requests + each.runs}
            requests, runs = requests & theirs, runs & theirs
        result.calls, result.runs = len(requests), len(runs)
        result.bytes["store"] = ageing.remove(result.reviews, requests, runs, dry_run=dry_run)
        texts = [*ageing.findings(), *(json.dumps(plain(each)) for each in staying), *(of_batches or [])]
        texts += [json.dumps(ws.calls.body(request)) for request in awaited]
        shown = {name for text in (*texts, *ageing.with_pictures(requests, runs)) for name in re.findall(ID, text)}
        if not (dry_run or awaited):
            ws.scripts.forget(before)
    if result.bytes["store"] and not dry_run:
        ws.db.rows("VACUUM")
    trees = {oid for text in texts for oid in _OBJECT_ID.findall(text)}
    result.bytes["objects"] = 0 if of_batches is None else _objects(ws, trees, before, dry_run=dry_run)
    copies = [] if awaited else _old(ws.repo.folder.glob("copies/*"), before)
    result.bytes["copies"] = _delete(copies, dry_run=dry_run)
    named = needed.union(*((each.review, each.head[:8]) for each in staying))
    files = _old((file for pattern in _FILES for file in ws.repo.folder.glob(pattern)), before)
    files = [file for file in files if named.isdisjoint(file.stem.split("-"))]
    pictures = [] if of_batches is None else _old(ws.repo.folder.glob("pictures/*"), before)
    files += [file for file in pictures if file.name not in shown]
    result.bytes["files"] = _delete(files + [folder_of(ws)] * bool(result.batches), dry_run=dry_run)
    result.bytes["cache"] = _cache(folders.cache_folder() / ws.repo.key, before, dry_run=dry_run)
    return result


def _rounds(ws: Workspace, ageing: Ageing, result: Pruned) -> tuple[list[Round], list[Round]]:
    """Those that stay, and those that go. A review goes as a whole."""
    rounds = ws.reviews.all_rounds()
    last = {each.review: each for each in reversed(rounds)}
    latest = {each.thread: each.review for each in reversed(rounds)}
    findings = (finding for scope in {each.scope for each in rounds} for finding in ws.reviews.findings(scope))
    holding = {review for finding in findings if finding.is_open for review in finding.history.reviews[-1:]}
    halted = {each.review for each in rounds if each.halted}
    for review in sorted(ageing.reviews()):
        current = last[review]
        goes_on = latest[current.thread] == review and not (current.thread.startswith(ASIDE) and current.complete)
        if review in halted or (current.verdict != "pass" and (goes_on or review in holding)):
            result.kept.append(Message("prune.not-passed", review=review))
        else:
            result.reviews.append(review)
    gone = set(result.reviews)
    return [each for each in rounds if each.review not in gone], [each for each in rounds if each.review in gone]


def _batches(ws: Workspace, before: float, result: Pruned) -> list[str] | None:
    """The records of those that stay; None if one cannot be read. They share a database, so all go or none."""
    texts, stay, known = [], False, control.known(ws)
    for batch, note in known.items():
        if note.database:
            result.kept.append(Message("prune.shared-batch", batch=batch, database=note.database))
            return None
        with control.opened(ws, batch, None) as board:
            entries = board.entries()
            texts.append(json.dumps([plain(board.spec), *map(plain, entries)]))
            ended = state_of(board, entries).has_ended
        is_old = bool(_old([folder_of(ws) / f"{batch}.json"], before))
        result.kept += [Message("prune.open-batch", batch=batch)] * (is_old and not ended)
        stay = stay or not (is_old and ended)
    result.batches = [] if stay else sorted(known)
    return texts if stay else []


def _objects(ws: Workspace, needed: set[str], before: float, *, dry_run: bool) -> int:
    # Its refs would promise a later fetch objects that are gone.
    _delete(ws.repo.folder.glob("whole.git"), dry_run=dry_run)
    return sweep(ws.repo, needed, before, dry_run=dry_run)


def _cache(folder: Path, before: float, *, dry_run: bool) -> int:
    """Builds and packages are large and can be made again, so they go whatever their age, unless a run uses them."""
    size = _delete(_old(folder.glob("notes/*"), before), dry_run=dry_run)
    for entry in (entry for kind in folder.glob("*/") for entry in Cache(kind, kept=0).spare()):
        size += _delete([entry], dry_run=True)
        if not dry_run:
            discard(entry)
    return size


def _old(paths: Iterable[Path], before: float) -> list[Path]:
    return [path for path in paths if path.lstat().st_mtime < before]


def _delete(paths: Iterable[Path], *, dry_run: bool) -> int:
    size = 0
    for path in paths:
        size += sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file())
        if dry_run:
            continue
        if path.is_dir() and not path.is_symlink():
            remove(path)
        else:
            path.unlink()
    return size
